"""Who has a terminal's keyboard: agents, unless a person has taken it."""

from collections.abc import Callable


class Keyboard:
    """`daemon/takeover.py` makes the changes, as they reach beyond the terminal."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.holder: object | None = None  # the viewer through which a person holds it
        self.request: str | None = None  # what a standing `handoff` asks for
        self.agents_size: tuple[int, int] | None = None  # to go back to when the person leaves
        self._on_change = on_change

    def reset(self) -> None:
        self.holder = self.request = self.agents_size = None
        self._on_change()
