"""The calls in progress, as far as they decide what is news."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(slots=True, eq=False)
class Visit:
    """One call. What happens in its terminals meanwhile is for its own reply to tell."""

    reader: str
    began: float = 0.0  # in seconds since the epoch
    acts: bool = False  # it types or launches, and does not only look
    has_status: bool = False  # its reply's status is taken, and cannot tell of what follows
    terminals: set[str] = field(default_factory=set)  # by id
    launches: tuple[str, str | None] | None = None  # the workspace and name that it may create
    ending: set[str] = field(default_factory=set)  # those that it is ending
    absent: bool = False  # its client has no link, and may be gone for good
    _postponed: list[Callable[[], None]] = field(default_factory=list)

    def once_heard(self, action: Callable[[], None]) -> None:
        """For what counts something as told, which it is only if the reply can be sent."""
        if self.absent:
            self._postponed.append(action)
        else:
            action()

    def come_back(self) -> None:
        self.absent = False
        while self._postponed:
            self._postponed.pop(0)()


class Visits(set[Visit]):
    def attends(self, id: str, since: float = float("inf")) -> bool:
        """Whether a call that has acted on this terminal, from that time or before, will tell of
        what happens there now."""
        return any(
            id in one.terminals and one.began <= since
            for one in self
            if one.acts and not (one.has_status or one.absent)
        )

    def ender(self, id: str) -> str | None:
        """The reader whose call is ending this terminal."""
        return next((one.reader for one in self if id in one.ending), None)
