"""The keeper's event loop."""

import select
import sys
from collections.abc import Callable

if sys.platform == "win32":
    raise ImportError("POSIX only")


class Poller:
    def __init__(self) -> None:
        self._poll = select.poll()
        self._callbacks: dict[int, Callable[[], None]] = {}

    def watch(self, descriptor: int, events: int, callback: Callable[[], None]) -> None:
        self._poll.register(descriptor, events)
        self._callbacks[descriptor] = callback

    def forget(self, descriptor: int | None) -> None:
        if descriptor is not None and descriptor in self._callbacks:
            del self._callbacks[descriptor]
            self._poll.unregister(descriptor)

    def run_once(self, timeout: float | None) -> None:
        ready = self._poll.poll(None if timeout is None else max(timeout, 0) * 1000)
        for descriptor, callback in [(each, self._callbacks[each]) for each, _ in ready]:
            # An earlier callback may have closed it, and another file may have its number.
            if self._callbacks.get(descriptor) == callback:
                callback()
