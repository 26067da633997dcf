"""The shells that take `run`: how each is started, hooked and given a command."""

import os
from pathlib import Path

from termkeep.shells.bash import Bash
from termkeep.shells.dialect import Delivery, Dialect, Submission, to_bytes
from termkeep.shells.nesting import identify, is_relay, program_name, recognise
from termkeep.shells.posix import quote

__all__ = [
    "DIALECTS",
    "Delivery",
    "Dialect",
    "Submission",
    "dialect_for",
    "identify",
    "is_relay",
    "last_status",
    "one_shot",
    "recognise",
]

DIALECTS: dict[str, Dialect] = {dialect.name: dialect for dialect in (Bash(),)}
_LONGEST_ARGUMENT = 30_000


def dialect_for(path: str) -> Dialect | None:
    return DIALECTS.get(program_name(os.path.realpath(path)))


def one_shot(shell_path: str, command: str, folder: Path) -> list[str]:
    """The argv that runs one line, with no prompt, in any shell."""
    if len(to_bytes(command)) <= _LONGEST_ARGUMENT:
        return [shell_path, "-c", command]
    script = folder / "command"
    script.write_bytes(to_bytes(command))
    return [shell_path, "-c", f". {quote(str(script))}"]


def last_status(folder: Path) -> tuple[int, int, str] | None:
    """Number, status and directory of the last `run` command that the outermost shell ended."""
    try:
        record, ended, _ = (folder / "status").read_bytes().partition(b"\0")
        number, status, cwd = record.decode(errors="replace").split(" ", 2)
        return (int(number), int(status), cwd) if ended else None
    except (OSError, ValueError):
        return None
