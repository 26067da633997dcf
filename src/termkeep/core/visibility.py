"""Decides which of a terminal's bytes are text: not prompts, their echo, or a full screen."""

import re
from typing import Protocol

from msgspec import Struct

MAX_ECHO = 16 * 1024
# The wrapper erases its echo, or a line editor redraws the prompt.
_REDRAW = re.compile(rb"\x1b\[\d+A\x1b\[\d+G\x1b\[J|\x1b\]133;prompt")
_PLAIN_LINE = re.compile(rb"(?m)^(?:[^\x1b\n]|\x1b\[[0-9;]*m)+\r\n")


class VisibilityState(Struct):
    at_prompt: bool = False  # a prompt or its echo is being drawn
    alternate: bool = False
    view_changed_at: int = 0  # what lies before this is hidden or shown for good


class HidingLog(Protocol):
    def read(self, start: int, stop: int) -> bytes: ...
    def hide(self, offset: int) -> None: ...
    def show(self, offset: int) -> None: ...


class Visibility:
    def __init__(self, state: VisibilityState, log: HidingLog) -> None:
        self._visibility = state
        self._log = log

    def hide_line(self, offset: int, floor: int) -> None:
        """The line that `offset` is in has turned out to be a prompt."""
        start = min(max(floor, self._visibility.view_changed_at, offset - MAX_ECHO), offset)
        self.hide_echo(start + self._log.read(start, offset).rfind(b"\n") + 1)

    def hide_echo(self, offset: int) -> None:
        self._view(offset, at_prompt=True)

    def show_output(self, offset: int) -> None:
        self._view(offset, at_prompt=False)

    def _show_background(self, start: int, stop: int, ended: bool = True) -> None:
        """Bring back what background jobs printed while a line was typed, and perhaps `ended`."""
        echo = _REDRAW.split(self._log.read(start, min(stop, start + MAX_ECHO)), 1)[0]
        for line in _PLAIN_LINE.finditer(
            echo, 0, max(echo.rfind(b"\n"), 0) if ended else len(echo)
        ):
            if b"__tk" not in line[0]:
                self.show_output(start + line.start())
                self.hide_echo(start + line.end())

    def _view(
        self, offset: int, at_prompt: bool | None = None, alternate: bool | None = None
    ) -> None:
        state = self._visibility
        was_hidden = state.at_prompt or state.alternate
        state.at_prompt = state.at_prompt if at_prompt is None else at_prompt
        state.alternate = state.alternate if alternate is None else alternate
        if (state.at_prompt or state.alternate) != was_hidden:
            state.view_changed_at = max(offset, state.view_changed_at)
            (self._log.show if was_hidden else self._log.hide)(state.view_changed_at)
