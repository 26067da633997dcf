"""The numbered events that `termkeep events` gives, kept across daemons."""

from collections import OrderedDict
from itertools import takewhile

from termkeep.daemon.events import Events, Journaled
from termkeep.daemon.storage import Storage
from termkeep.daemon.timing import Clock
from termkeep.daemon.vault import Vault
from termkeep.store.records import Entry

MAX_ENTRIES = 10_000
MAX_ERASED = 200  # entries of removed terminals, kept so that a follower still gets them


class Journal:
    """The only writer of an `Entry`. It takes one for any terminal, also another machine's."""

    def __init__(self, storage: Storage, vault: Vault, events: Events, clock: Clock) -> None:
        self._vault = vault
        self._storage, self._events, self._clock = storage, events, clock
        self._entries: OrderedDict[int, Entry] = OrderedDict()  # by `seq`
        self._by_shape: dict[tuple[str, str], Entry] = {}
        self._last_errors: dict[str, Entry] = {}  # by terminal id
        self._exits: dict[str, Entry] = {}  # of the terminals that have not started again
        self.erased_at = clock.wall()  # no terminal has been removed since
        for entry in storage.database.entries():
            self._index(entry)

    @property
    def last(self) -> int:
        return next(reversed(self._entries), 0)

    def since(self, seq: int) -> list[Entry]:
        """Those after this one, oldest first."""
        return list(takewhile(lambda one: one.seq > seq, reversed(self._entries.values())))[::-1]

    def numbered(self, seqs: list[int]) -> list[Entry]:
        """Those of these that are still kept."""
        return [self._entries[seq] for seq in seqs if seq in self._entries]

    def find(self, id: str, shape: str) -> Entry | None:
        return self._by_shape.get((id, shape))

    def last_error(self, id: str) -> Entry | None:
        """The latest failure or logged error since the terminal's last start or success."""
        return self._last_errors.get(id)

    def has_exited(self, id: str) -> bool:
        return id in self._exits

    def erased(self) -> set[str]:
        """The ids of the terminals that were removed last."""
        return {entry.id for entry in self._entries.values() if entry.erased}

    def add(self, entry: Entry) -> None:
        entry.seq, entry.time = self.last + 1, entry.time or round(self._clock.wall(), 3)
        if entry.far_seq:  # its own machine does not know our secrets
            entry.text, entry.shape = map(self._vault.mask, (entry.text, entry.shape))
        self._index(entry)
        if len(self._entries) > MAX_ENTRIES:
            self._drop(next(iter(self._entries.values())))
        self._store(entry)
        self._events.publish(Journaled(entry.id, entry))

    def repeat(self, entry: Entry, times: int) -> None:
        entry.count, entry.resolved = entry.count + times, False
        entry.repeated = self._clock.wall()
        self._last_errors[entry.id] = entry
        self._store(entry)

    def resolve(self, id: str) -> None:
        """A command has succeeded there, which need not be an event itself."""
        if entry := self._last_errors.pop(id, None):
            entry.resolved = True
            self._store(entry)

    def erase(self, *ids: str) -> None:
        """A removed terminal's events lose their text at once, and go when later ones have come."""
        erased, chosen, far, self.erased_at = [], set(ids), set(), self._clock.wall()
        for entry in self._entries.values():
            if entry.id in chosen:
                self._unindex(entry)
                entry.text, entry.shape, entry.erased = "", "", True
                self._store(entry)
                if entry.far_seq:
                    far.add(entry.id)
            if entry.erased:
                erased.append(entry)
        for entry in erased[:-MAX_ERASED]:
            self._drop(entry)
        for id in far:  # it has no row, but this also clears the files of old text
            self._storage.database.delete_terminal(id)

    def _drop(self, entry: Entry) -> None:
        del self._entries[entry.seq]
        self._unindex(entry)
        if self._exits.get(entry.id) is entry:
            del self._exits[entry.id]
        self._storage.database.delete_entry(entry.seq)

    def _store(self, entry: Entry) -> None:
        self._storage.database.put_entry(entry)
        self._storage.flush_soon()

    def _index(self, entry: Entry) -> None:
        self._entries[entry.seq] = entry
        if entry.shape:
            self._by_shape[entry.id, entry.shape] = entry
        if entry.resolved or entry.kind == "start" or entry.exit_code == 0:
            self._last_errors.pop(entry.id, None)
        elif entry.text and (entry.kind == "error" or entry.exit_code):
            self._last_errors[entry.id] = entry
        if entry.kind == "exit":
            self._exits[entry.id] = entry
        elif entry.kind == "start":
            self._exits.pop(entry.id, None)

    def _unindex(self, entry: Entry) -> None:
        """Its text is no longer found."""
        if self.find(entry.id, entry.shape) is entry:
            del self._by_shape[entry.id, entry.shape]
        if self.last_error(entry.id) is entry:
            del self._last_errors[entry.id]
