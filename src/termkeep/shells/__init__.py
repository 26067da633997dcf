"""The shells that take `run`: how each is started, hooked and given a command."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from termkeep.shells.bash import Bash
from termkeep.shells.cmd import Cmd
from termkeep.shells.dialect import Delivery, Dialect, Place, Submission
from termkeep.shells.fish import Fish
from termkeep.shells.hello import identify
from termkeep.shells.programs import (
    goes_elsewhere,
    is_local_shell,
    is_relay,
    last_command,
    program_name,
)
from termkeep.shells.prompts import is_shell_like, is_unmistakable, recognise
from termkeep.shells.pwsh import Pwsh
from termkeep.shells.sh import Sh
from termkeep.shells.zsh import Zsh

__all__ = [
    "DIALECTS",
    "Delivery",
    "Dialect",
    "Place",
    "Submission",
    "announce_end",
    "dialect_for",
    "goes_elsewhere",
    "identify",
    "is_local_shell",
    "is_relay",
    "is_shell_like",
    "is_unmistakable",
    "last_command",
    "last_status",
    "needs_file",
    "one_shot",
    "recognise",
]

DIALECTS: dict[str, Dialect] = {
    dialect.name: dialect for dialect in (Bash(), Zsh(), Fish(), Sh(), Pwsh(), Cmd())
}
_ALIASES = {"dash": "sh", "ash": "sh", "busybox": "sh", "powershell": "pwsh"}


def dialect_for(path: str) -> Dialect | None:
    name = program_name(path)
    if name == "sh":
        name = program_name(os.path.realpath(shutil.which(path) or path))
    return DIALECTS.get(_ALIASES.get(name, name))


def one_shot(shell_path: str, command: str, folder: Path) -> list[str]:
    """The argv that runs one line, with no prompt, in any shell."""
    return (dialect_for(shell_path) or Dialect).one_shot(shell_path, command, folder)


def needs_file(shell_path: str, command: str) -> bool:
    """Whether `one_shot` writes this command to disk."""
    return (dialect_for(shell_path) or Dialect).needs_file(command)


def announce_end(folder: Path) -> None:
    """bash cannot tell a hang-up from a failure under `set -e`, after which it starts again."""
    with suppress(OSError):
        (folder / "request").unlink()


def last_status(folder: Path) -> tuple[int, int, str] | None:
    """Number, status and directory of the last `run` command that the outermost shell ended."""
    try:
        record, ended, _ = (folder / "status").read_bytes().partition(b"\0")
        number, status, cwd = record.decode(errors="replace").split(" ", 2)
        return (int(number), int(status), cwd) if ended else None
    except (OSError, ValueError):
        return None
