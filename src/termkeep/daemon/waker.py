"""Sleeping until something changes."""

import asyncio
import time
from collections.abc import Callable

Listeners = set[Callable[[], None]]


class Waker:
    """While open, remembers every change, so that none slips in between a check and a sleep."""

    def __init__(self, *sources: Listeners) -> None:
        self._sources: list[Listeners] = []
        self.listen(*sources)
        self._woken = False
        self._sleeper: asyncio.Future[None] | None = None

    def __enter__(self) -> "Waker":
        return self

    def __exit__(self, *_: object) -> None:
        for listeners in self._sources:
            listeners.discard(self.wake)

    def listen(self, *sources: Listeners) -> None:
        self._sources += sources
        for listeners in sources:
            listeners.add(self.wake)

    def wake(self) -> None:
        self._woken = True
        if self._sleeper and not self._sleeper.done():
            self._sleeper.set_result(None)

    async def sleep(self, until: float) -> None:
        """Return at the next change, or at this time on the monotonic clock."""
        if self._woken:
            await asyncio.sleep(0)
        else:
            loop = asyncio.get_running_loop()
            self._sleeper = loop.create_future()
            # Timers count whole milliseconds; a shorter one would spin.
            timer = loop.call_later(max(until - time.monotonic(), 0.001), self.wake)
            try:
                await self._sleeper
            finally:
                timer.cancel()
        self._woken = False


async def until(
    listeners: Listeners, condition: Callable[[], object], deadline: float, recheck: float = 3600
) -> bool:
    """Whether `condition` came true in time. `recheck` is for one that raises no event."""
    with Waker(listeners) as waker:
        while not condition():
            now = time.monotonic()
            if now >= deadline:
                return False
            await waker.sleep(min(deadline, now + recheck))
    return True
