"""Copies a remote's events into this daemon's journal, where they are news like any other."""

import msgspec

from termkeep.api import wire
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.remotes.names import near_reader, rename, split
from termkeep.store.records import Entry


class Mirror:
    def __init__(self, machine: str, journal: Journal) -> None:
        self._machine, self._journal = machine, journal
        self._last = next(reversed(self._entries()), None)
        self.seq = self._last and self._last.far_seq  # the far journal has been read up to here
        self.erased_at: float | None = None  # and its removals have been followed up to then
        self._removed = False  # answers may still be on their way

    def take(self, page: wire.Frame) -> None:
        """Answers that were on their way together bring the same events."""
        for event in () if self._removed else page["events"]:
            far, last = msgspec.convert(rename(self._machine, event), Entry), self._last
            # A machine that has been made anew counts from 1 again, but later.
            if last and far.seq <= (last.far_seq or 0) and far.time <= last.time:
                continue
            by = far.by and near_reader(far.by)
            self._last = msgspec.structs.replace(far, far_seq=far.seq, by=by, command=None)
            self._journal.add(self._last)
        self.seq, self.erased_at = page["seq"], page["erased_at"]
        if removed := {f"{self._machine}/{id}" for id in page["erased"]}:
            self._erase(removed & self._with_text())

    def erase_all(self) -> None:
        """The remote is removed."""
        self._removed = True
        self._erase(self._with_text())

    def _erase(self, ids: set[str]) -> None:
        if ids:
            self._journal.erase(*ids)

    def _with_text(self) -> set[str]:
        return {entry.id for entry in self._entries() if not entry.erased}

    def _entries(self) -> list[Entry]:
        return [entry for entry in self._journal.since(0) if split(entry.id)[0] == self._machine]
