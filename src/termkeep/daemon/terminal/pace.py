"""How fast a terminal prints, so that a flood gets less attention than a prompt."""

from termkeep.daemon import timing

_FLOOD_BATCHES, _FLOOD_BYTES = 32, 32 * 1024
# A PTY buffers about 12 KiB, so a program blocks while any larger batch is dealt with.
_LARGEST_BATCH, _SMALLEST_BATCH = 12 * 1024, 256


class Pace:
    def __init__(self, clock: timing.Clock) -> None:
        self.batch = 4096  # how many bytes to read at a time
        self._batches = self._bytes = 0
        self._last = self._began = 0.0
        self._cpu = clock.cpu

    @property
    def flooding(self) -> bool:
        return self._batches > _FLOOD_BATCHES or self._bytes > _FLOOD_BYTES

    @property
    def patience(self) -> float:
        """How long it must be silent before it is worth asking whether it waits for input."""
        return timing.FLOOD_PAUSE if self.flooding else 0

    def reset(self) -> None:
        self._batches = self._bytes = 0

    def begin(self, size: int) -> None:
        """Reading the processor's time costs as much as a short piece does, so none is timed."""
        self._began = self._cpu() if size >= _SMALLEST_BATCH // 2 else 0

    def took(self, size: int, now: float) -> None:
        cpu_time = self._began and self._cpu() - self._began
        if now - cpu_time - self._last > timing.FLOOD_PAUSE:
            self.reset()
        self._last = now
        self._batches += 1
        self._bytes += size
        # Some sequences, such as a reset, cost the screen a thousand times more than text does.
        if cpu_time > timing.BATCH_TURN:
            self.batch = max(self.batch // 4, _SMALLEST_BATCH)
        elif size * 2 > self.batch and cpu_time < timing.BATCH_TURN / 4:
            self.batch = min(self.batch * 2, _LARGEST_BATCH)
