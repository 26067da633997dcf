"""A command line that still starts termkeep next month, from a GUI with a bare PATH."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

from termkeep.api.errors import InvalidArgs
from termkeep.host import quoting


def termkeep_command() -> list[str]:
    if _is_cached(sys.prefix):
        for folder in os.get_exec_path():
            if (other := shutil.which("termkeep", path=folder)) and not _is_cached(
                Path(other).resolve().parent.parent
            ):
                return [os.path.abspath(other)]
        if uvx := shutil.which("uvx"):
            return [os.path.abspath(uvx), "--from", _source(), "termkeep"]
        if pipx := shutil.which("pipx"):
            return [os.path.abspath(pipx), "run", "--spec", _source(), "termkeep"]
    # Links are not resolved: one in ~/.local/bin outlasts the versioned folder behind it.
    if Path(sys.argv[0]).stem == "termkeep" and (script := shutil.which(sys.argv[0])):
        return [os.path.abspath(script)]
    return [sys.executable, "-P", "-m", "termkeep"]


def checked_route(option: str, value: str) -> list[str]:
    """`--url` or `--via` and its value, fit to be kept in a file."""
    return [option, _checked_via(value) if option == "--via" else _checked_url(value)]


def _checked_via(command: str) -> str:
    try:
        program = quoting.split(command)[0]
    except (ValueError, IndexError):
        raise InvalidArgs(
            f"--via {command!r} cannot be split into words.", "Check its quotes."
        ) from None
    found = shutil.which(program)
    is_findable = os.sep not in program and shutil.which(program, path=os.defpath)
    if found and not is_findable and command.startswith(program):
        return quoting.join([os.path.abspath(found)]) + command.removeprefix(program)
    return command


def _checked_url(url: str) -> str:
    # A user name, query or fragment may be a token, which must not end up in a file.
    if not re.fullmatch(r"https?://[^\s/?#@]+(/[^\s?#]*)?", url, re.IGNORECASE):
        raise InvalidArgs(
            "--url takes a scheme, host, port and path, and nothing else.",
            "For instance https://build1:8443. The token goes in TERMKEEP_TOKEN.",
        )
    return url


def _is_cached(environment: str | Path) -> bool:
    """uvx and `pipx run` keep their environments inside a folder that is tagged as a cache."""
    return any((folder / "CACHEDIR.TAG").exists() for folder in Path(environment).parents)


def _source() -> str:
    """What this copy was installed from, as a requirement."""
    from importlib.metadata import distribution  # slow to import, and seldom needed

    origin = json.loads(distribution("termkeep").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        revision = vcs.get("requested_revision")
        return f"{vcs['vcs']}+{origin['url']}" + (f"@{revision}" if revision else "")
    return str(origin.get("url", "termkeep"))
