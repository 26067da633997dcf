"""When a screen that is being painted can be taken as whole."""

import math

from termkeep.daemon import timing
from termkeep.daemon.terminal.terminal import Terminal


class Redraw:
    """Halfway through one, old text may be missing, be there twice, or run into new text."""

    def __init__(self, terminal: Terminal) -> None:
        self._terminal = terminal
        self._began = math.inf

    def pending(self) -> float | None:
        """When to ask again, or None if the screen is whole. Ask whenever there is new output."""
        terminal, now = self._terminal, self._terminal.clock.now()
        began = self._began = min(self._began, now)
        drawn_at = min(terminal.output.last_time + timing.REDRAW_PAUSE, began + timing.REDRAW)
        if terminal.output.screen.synchronizing:
            drawn_at = began + timing.SYNCHRONIZED_REDRAW
        if now < drawn_at and terminal.live and not terminal.at_prompt:
            return drawn_at
        self._began = math.inf
        return None
