"""The home folder as the terminals use it."""

import asyncio
import os
from pathlib import Path

from termkeep.store.database import Database
from termkeep.store.flight import Flight

# Long enough for a reply to leave first, and too short for a client to act on it.
_FLUSH_DELAY = 0.002
_RETRY_DELAY = 1.0


class Storage:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.terminals = home / "terminals"
        os.makedirs(self.terminals, mode=0o700, exist_ok=True)
        self.database = Database(home / "termkeep.db")
        self.flight = Flight(home / "flight")
        self._timer: asyncio.TimerHandle | None = None

    def flush_soon(self) -> None:
        if not self._timer:
            delay = _RETRY_DELAY if self.database.failing else _FLUSH_DELAY
            self._timer = asyncio.get_running_loop().call_later(delay, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self.database.flush()
        if self.database.failing:
            self.flush_soon()
