"""Who has a terminal's keyboard: agents, unless a person has taken it."""

from collections.abc import Callable


class Keyboard:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self.holder: object | None = None  # the viewer through which a person holds it
        self.request: str | None = None  # what a standing `handoff` asks for
        self._on_change = on_change

    def ask(self, reason: str) -> None:
        self.request = reason
        self._on_change()

    def take(self, viewer: object) -> None:
        self.holder = viewer
        self._on_change()

    def release(self, viewer: object) -> None:
        """The person handed it back or left, which also answers a request."""
        if self.holder is viewer:
            self.reset()

    def reset(self) -> None:
        self.holder = self.request = None
        self._on_change()
