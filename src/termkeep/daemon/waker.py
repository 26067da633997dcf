"""Sleeping until something happens."""

import asyncio
import math
from collections.abc import Callable

from termkeep.daemon import timing
from termkeep.daemon.events import Event, Events, Printed, Topic


class Waker:
    """While open, remembers every event, so that none slips in between a check and a sleep."""

    def __init__(self, events: Events, clock: timing.Clock, *topics: Topic) -> None:
        self._events = events
        self._clock = clock
        self._topics: list[Topic] = []
        self._woken = False
        self._matters: Callable[[], object] | None = None
        self._sleeper: asyncio.Future[None] | None = None
        self._flood_timer: asyncio.TimerHandle | None = None
        self.listen(*topics)

    def __enter__(self) -> "Waker":
        return self

    def __exit__(self, *_: object) -> None:
        self._events.unsubscribe(self.hear, *self._topics)

    def listen(self, *topics: Topic) -> None:
        self._topics += topics
        self._events.subscribe(self.hear, *topics)

    def hear(self, event: Event) -> None:
        if self._matters and not self._matters():
            return
        if not (isinstance(event, Printed) and event.flooding):
            self.wake()
        elif not self._flood_timer:
            self._flood_timer = self._clock.later(timing.FLOOD_NOTICE, self.wake)

    def wake(self) -> None:
        self._woken, self._flood_timer = True, None
        if self._sleeper and not self._sleeper.done():
            self._sleeper.set_result(None)

    async def sleep(
        self, until: float = math.inf, matters: Callable[[], object] | None = None
    ) -> None:
        """Return at the next event that `matters`, or at this time on the clock."""
        if self._woken:
            await asyncio.sleep(0)
        else:
            self._sleeper = asyncio.get_running_loop().create_future()
            delay = max(until - self._clock.now(), timing.TICK)
            timer = self._clock.later(delay, self.wake) if delay < math.inf else None
            self._matters = matters
            try:
                await self._sleeper
            finally:
                self._matters = None
                if timer:
                    timer.cancel()
        self._woken = False
