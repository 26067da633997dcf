"""The agent skill, for agents that use the command line instead of MCP."""

from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from termkeep.api.errors import InvalidArgs
from termkeep.install.config_file import write


def skill_text() -> str:
    return files("termkeep.install").joinpath("SKILL.md").read_text("utf-8")


def skill_path(skills: Path) -> Path:
    return skills / "termkeep" / "SKILL.md"


def add_skill(path: Path) -> bool:
    """False if it was there already."""
    content = skill_text().encode()
    with suppress(OSError):
        if path.read_bytes() == content:
            return False
    write(path, content)
    return True


def remove_skill(path: Path) -> bool:
    """False if it was not there."""
    try:
        path.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InvalidArgs(
            f"Cannot remove {path}: {error.strerror}.", "Remove it by hand."
        ) from None
    with suppress(OSError):  # the user's own files keep the folder
        path.parent.rmdir()
    return True
