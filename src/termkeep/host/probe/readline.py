"""Programs that read with GNU Readline, which hands them a paste of many lines as one line."""

import contextlib
from pathlib import Path

from termkeep.host.interface import Process
from termkeep.host.probe.relays import program_of

_PROMPTS = ("(gdb) ", "sqlite> ")  # for where the process cannot be seen
_OWN_EDITORS = ("python", "pypy", "ruby", "irb")  # they may load the library all the same


def uses_readline(reader: Process | None, prompt: str) -> bool:
    if prompt in _PROMPTS:
        return True
    if reader and not program_of(reader.argv).startswith(_OWN_EDITORS):
        with contextlib.suppress(OSError):
            return b"/libreadline." in Path(f"/proc/{reader.pid}/maps").read_bytes()
    return False
