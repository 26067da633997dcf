"""The home folder as the terminals use it."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from termkeep.daemon import timing
from termkeep.daemon.vault import Vault
from termkeep.store.database import Database, decode, encode
from termkeep.store.pending_read import PendingRead
from termkeep.store.records import TerminalRecord

LAUNCH_FILE = "launch.json"


class Storage:
    """Gathers the changes of one moment into one write.

    What a full disk has no room for is left with the keeper, so that the next daemon has it too.
    """

    def __init__(self, home: Path, own_home: Path, vault: Vault, clock: timing.Clock) -> None:
        """`home` is the name to give out. Files are made through `own_home`, as in `Keeper`."""
        self.home, self._vault, self._clock = home, vault, clock
        self.terminals = own_home / "terminals"
        with suppress(OSError):  # each log makes it when there is room
            os.makedirs(self.terminals, mode=0o700, exist_ok=True)
        self.database = Database(own_home / "termkeep.db")
        self.database.take_over(vault.slots.get("unwritten", []))
        self.pending_read = PendingRead(own_home / "flight")
        self._closed_in_order = vault.slots.get("closed", False)
        self._timers: dict[float, asyncio.TimerHandle] = {}  # by their delay
        vault.keep_slot("closed", False)
        if self.database.take_loss() or "complete" not in vault.slots:
            self.forget_until(clock.wall())

    def lost_output(self, terminal: str) -> bool:
        """Whether the last daemon may have read output that it did not store."""
        interrupted = self.pending_read.interrupted
        return not self._closed_in_order if interrupted is None else terminal in interrupted

    def is_complete_since(self, time: float) -> bool:
        """Whether all that was begun since then is on record, so that what is not never ran."""
        self._note_loss()
        return bool(time > self._vault.slots["complete"])

    def forget_until(self, time: float) -> None:
        """Something that was begun at this time is no longer on record."""
        if time > self._vault.slots.get("complete", 0):
            self._vault.keep_slot("complete", time)

    def shell_folder(self, terminal: str) -> Path:
        """By the name under which the terminal's programs find it."""
        return self.home / "terminals" / terminal / "shell"

    def make_shell_folder(self, terminal: str) -> None:
        os.makedirs(self.terminals / terminal / "shell", mode=0o700, exist_ok=True)

    def keep_launch(self, record: TerminalRecord) -> None:
        """Beside its log, a terminal's record as of its launch, for when the database has none."""
        folder, text = self.terminals / record.id, encode(record)
        try:
            os.makedirs(folder, mode=0o700, exist_ok=True)
            (folder / LAUNCH_FILE).write_text(text, "utf-8")
        except OSError:
            self._vault.keep_slot("launches", self._launches() | {record.id: text})

    def launch_is_recorded(self, terminal: str) -> None:
        if terminal in (launches := self._launches()):
            del launches[terminal]
            self._vault.keep_slot("launches", launches)

    def has_launch(self, terminal: str) -> bool:
        return (self.terminals / terminal / LAUNCH_FILE).exists()

    def kept_launch(self, terminal: str) -> TerminalRecord | None:
        with suppress(OSError):
            path = self.terminals / terminal / LAUNCH_FILE
            return decode(self._launches().get(terminal) or path.read_bytes(), TerminalRecord)
        return None

    def flush_soon(self, delay: float = timing.FLUSH) -> None:
        if delay not in self._timers:
            self._timers[delay] = self._clock.later(delay, self.flush)

    def flush(self) -> None:
        while self._timers:
            self._timers.popitem()[1].cancel()
        self.database.flush()
        if self.database.failing:
            self.flush_soon(timing.FLUSH_RETRY)
        if self.database.failing or self._vault.slots.get("unwritten"):
            self._vault.keep_slot("unwritten", self.database.unwritten())
        self._note_loss()

    def close(self) -> None:
        self.flush()
        self.database.close()
        self._vault.keep_slot("closed", True)

    def _note_loss(self) -> None:
        if self.database.take_loss():
            self.forget_until(self._clock.wall())

    def _launches(self) -> dict[str, str]:
        return dict(self._vault.slots.get("launches", {}))
