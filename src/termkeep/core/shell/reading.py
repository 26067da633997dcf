"""Adds to a mark what only the log can tell, so that the shell machine needs no log."""

import re
from collections.abc import Callable

from termkeep.core.commands import Shell
from termkeep.core.echo import squeeze
from termkeep.core.marks import Mark
from termkeep.core.shell.messages import Echoed, Marked
from termkeep.core.shell.visibility import MAX_ECHO
from termkeep.core.text import render

Read = Callable[[int, int], bytes]

READING = ("ready", "continuing")  # the phases in which a shell waits for a line
# These stand for the text of a command where its echo does not show it.
_UNSEEN, _REDRAWN = "(typed ahead)", "(edited)"


def read_mark(mark: Mark, shell: Shell | None, read: Read, keys: bytes, ahead: bytes) -> Marked:
    """`shell` is the one that printed the mark, if it is still known.

    `keys` were typed on its present line, and `ahead` for a later one.
    """
    marked, at = Marked(mark), mark.start
    if shell and mark.kind == "start" and not (shell.command or mark.text):
        mark.text = _text_of(shell, at, read, keys)
    elif shell and mark.kind == "end":
        # These shells have the end mark in their prompt, so a redraw prints it too.
        if shell.by_echo and shell.typed_from is not None:
            marked.redrawn = b"\n" not in read(max(shell.typed_from, at - MAX_ECHO), at)
        marked.line = entered_line(shell, at, read, keys, ahead) or unseen_line(shell, ahead)
        # PowerShell asks where the cursor is and ends a partial line, before any hook runs.
        if shell.dialect == "pwsh" and read(max(at - 6, 0), at) == b"\x1b[6n\r\n":
            marked.trailer = 2
    return marked


def entered_line(shell: Shell, end: int, read: Read, keys: bytes, ahead: bytes) -> Echoed | None:
    """The line at which Enter was pressed, or one typed ahead, if its echo is complete by `end`."""
    if shell.phase == "entered":
        return _echoed(shell, shell.entered_at, end, read, keys)
    due = _lines_due(shell, ahead)
    if due and (line := _echoed(shell, shell.ready_at, end, read, keys)):
        return line if squeeze(line.text) in due else None  # else a background job printed it
    return None


def unseen_line(shell: Shell, ahead: bytes) -> Echoed | None:
    """Stands for a line that was typed ahead and that the shell runs with no echo, as dash does.

    The keys are no guide to its text: a command may have read some of them, as a password.
    """
    due = shell.dialect != "cmd" and _lines_due(shell, ahead)  # cmd shows each line as typed
    return Echoed(shell.ready_at, _UNSEEN) if due else None


def _lines_due(shell: Shell, ahead: bytes) -> set[str]:
    """Those typed ahead, if the shell may now take one without a mark."""
    if not (ahead and shell.by_echo and shell.phase in READING and shell.typed_from is None):
        return set()
    *lines, _ = re.split(r"[\r\n]", ahead.decode(errors="replace"))
    return set(map(squeeze, lines)) - {""}


def _echoed(shell: Shell, start: int, end: int, read: Read, keys: bytes) -> Echoed | None:
    stop = start + read(start, min(end, start + MAX_ECHO)).find(b"\n") + 1
    return Echoed(stop, _text_of(shell, stop, read, keys)) if stop > start else None


def _text_of(shell: Shell, stop: int, read: Read, keys: bytes) -> str:
    """An editor may draw its prompt again and leave the line standing, which is no empty one."""
    redrawn = shell.typed_from is not None and shell.typed_from < shell.ready_at
    return echo_of(shell, stop, read) or (_REDRAWN if redrawn and not keys.isspace() else "")


def echo_of(shell: Shell, stop: int, read: Read) -> str:
    """The line that is being typed. One that was typed ahead is drawn right after the prompt."""
    start = max(shell.ready_at, shell.typed_from or 0, stop - MAX_ECHO)
    return render(read(start, stop)).strip()
