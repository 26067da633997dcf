"""Decides which of a terminal's bytes are text: not prompts, their echo, or a full screen."""

import re
import zlib
from typing import Protocol

from termkeep.core.commands import Shell, StackState
from termkeep.core.ranges import Range
from termkeep.core.shell import background
from termkeep.core.shell.messages import (
    HideLine,
    ShowBackground,
    ShowBackgroundAmidTheme,
    ShowBackgroundAmidTyping,
    View,
)

MAX_ECHO = 16 * 1024
_THEME_END = 1024  # how far before the first mark a theme's last line can end
_THEME_LINES = 20
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_MAX_BACKGROUND = 1024 * 1024  # of output amid one line's echo


class HidingLog(Protocol):
    def read(self, start: int, stop: int) -> bytes: ...
    def hide(self, offset: int) -> None: ...
    def show(self, offset: int) -> None: ...


def apply(action: View | HideLine | ShowBackground, state: StackState, log: HidingLog) -> None:
    """Hide or show part of the log. Only this writes the fields of `state` that say which."""
    match action:
        case View(offset, at_prompt, alternate):
            was_hidden = state.at_prompt or state.alternate
            state.at_prompt = state.at_prompt if at_prompt is None else at_prompt
            state.alternate = state.alternate if alternate is None else alternate
            if (state.at_prompt or state.alternate) != was_hidden:
                state.view_changed_at = max(offset, state.view_changed_at)
                (log.show if was_hidden else log.hide)(state.view_changed_at)
        case HideLine(offset, floor) if not state.at_prompt:
            start = min(max(floor, state.view_changed_at, offset - MAX_ECHO), offset)
            apply(View(start + log.read(start, offset).rfind(b"\n") + 1, True), state, log)
        case ShowBackground() if state.at_prompt:
            start = max(action.start, state.view_changed_at)
            data = log.read(start, min(action.stop, start + _MAX_BACKGROUND))
            if isinstance(action, ShowBackgroundAmidTyping):
                enter = None if action.entered_at is None else max(action.entered_at - start, 0)
                lines = background.amid_typing(data, enter, action.echo)
            else:
                lines = background.amid_wrapper(data)
            if isinstance(action, ShowBackgroundAmidTheme):
                shell = state.shells[-1]
                # At zsh's first prompt the theme has run before our hooks, so it teaches nothing.
                unhooked = shell.dialect == "zsh" and not shell.ready_at
                if unhooked and b"\n" in log.read(max(start - _THEME_END, 0), start):
                    return
                lines = _beside_theme(shell, data, lines)
            for low, high in lines:
                apply(View(start + low, False), state, log)
                apply(View(start + high, True), state, log)


def _beside_theme(shell: Shell, data: bytes, found: list[Range]) -> list[Range]:
    """A theme that prints does so at every prompt, so only more lines than usual hold a job's."""
    lines = [line.span() for start, stop in found for line in _LINE.finditer(data, start, stop)]
    sums = [zlib.crc32(data[start:stop]) for start, stop in lines]
    if shell.theme is None or len(lines) <= len(shell.theme):
        shell.theme = sums[:_THEME_LINES]
        return []
    return [line for line, checksum in zip(lines, sums, strict=True) if checksum not in shell.theme]
