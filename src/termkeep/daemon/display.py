"""What a terminal shows, as far as it belongs in a reply."""

import re
import time

from termkeep.api.replies import Highlight, Input
from termkeep.core.commands import Command
from termkeep.core.ranges import without
from termkeep.daemon.asking import asking_in
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waker import until
from termkeep.host.interface import Asking

_PAINT_SEARCH = 64 * 1024
_REDRAW_PAUSE, _REDRAW_TIME, _SYNCHRONIZED_TIME = 0.015, 0.15, 1.0


async def settle(terminal: Terminal) -> None:
    """Let a redraw finish, so that no reply shows half of one."""
    if not terminal.live:
        return
    now, output = time.monotonic(), terminal.output
    if terminal.full_screen:
        await until(
            terminal.listeners,
            lambda: time.monotonic() - output.last_time >= _REDRAW_PAUSE or asking_in(terminal),
            now + _REDRAW_TIME,
            _REDRAW_PAUSE / 3,
        )
    if output.screen.synchronizing and terminal.quiet < _SYNCHRONIZED_TIME:
        await until(
            terminal.listeners, lambda: not output.screen.synchronizing, now + _SYNCHRONIZED_TIME
        )


def screen_text(terminal: Terminal, asked: Input | None, ended: Command | None) -> str | None:
    """The screen, if a full-screen program has it, or `ended` died there and may have said why."""
    screen_matters = terminal.full_screen or painting_since(terminal, asked) is not None
    if ended and terminal.live and terminal.output.screen.alternate:
        span = ended.span(terminal.log.end)
        screen_matters = bool(without([span], terminal.output.transcript.visible([span])))
    return terminal.output.screen.text() if screen_matters else None


def painting_since(terminal: Terminal, asked: Input | None) -> int | None:
    """Where a full-screen program took over the main screen, as `dialog` and `top` do.

    They are known by switching the cursor keys, which line editors alone have in common with them.
    """
    command = terminal.shell.command if terminal.live else None
    if not command or terminal.full_screen or (asked and asked.kind != "keys"):
        return None
    modes = terminal.pty.modes() if terminal.pty else None
    if not (terminal.output.screen.application_keys and modes and not modes.canonical):
        return None
    start, stop = command.span(terminal.log.end)
    for since in (max(start, stop - _PAINT_SEARCH), start):
        found = terminal.log.read(since, min(stop, since + _PAINT_SEARCH)).rfind(b"\x1b[?1h")
        if found >= 0:
            # PowerShell switches them after every program that it runs, and paints nothing.
            drawn = terminal.log.read(since + found, min(stop, since + found + _PAINT_SEARCH))
            return since + found if asked or re.search(rb"\x1b\[[\d;]*H", drawn) else None
    return None


def describe_input(terminal: Terminal, asking: Asking | None) -> Input | None:
    if not asking:
        return None
    return Input(asking.kind, terminal.output.screen.before_cursor(), asking.certain)


def highlights(terminal: Terminal) -> list[Highlight]:
    return [Highlight(*found) for found in terminal.output.screen.highlights()]
