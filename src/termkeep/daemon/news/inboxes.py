"""Which of the journal's entries each reader has still to be told."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import cast

from termkeep.api.replies import NewsKind, Other, Reply
from termkeep.core.ranges import within
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.news.visits import Visit, Visits
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal.registry import Registry
from termkeep.store.records import Entry, Inbox, Left

MAX_INBOXES = 1024
MAX_FOLLOWED = 1024  # terminals for one reader
MAX_PENDING = 1024
_MAX_ERRORS = 2  # from one terminal in one reply; the others are counted
_KINDS = ("exit", "done", "input", "error")  # those that are news, the most pressing first
_ENDS = ("exit", "done")


class Inboxes:
    """The only writer of an `Inbox`. A reader follows the terminals that it has started or used."""

    def __init__(
        self, registry: Registry, storage: Storage, journal: Journal, visits: Visits
    ) -> None:
        self._terminals, self._storage = registry.terminals, storage
        self._journal, self._visits = journal, visits
        self._inboxes = storage.database.inboxes()  # the one that was used last comes last

    def followed(self, reader: str) -> dict[str, bool]:
        return self._inbox(reader).terminals

    def follow(self, reader: str, id: str) -> None:
        """What happened there before is no news."""
        inbox = self._inbox(reader)
        if id not in inbox.terminals:
            self._collect(reader, inbox)
            inbox.terminals[id] = True
            if len(inbox.terminals) > MAX_FOLLOWED:
                del inbox.terminals[min(inbox.terminals, key=self._worth_following)]
            self._save(reader, inbox)

    def pending(self, reader: str) -> list[Entry]:
        """What the reader has not been told and is still so, oldest first. It stays pending."""
        inbox = self._inbox(reader)
        self._collect(reader, inbox)
        entries = self._journal.numbered(inbox.pending)
        return [entry for entry in entries if not self._is_stale(reader, entry)]

    def leave_running(self, reader: str, id: str) -> None:
        """Until the reader has been told of its end, what runs there may wake it."""
        inbox = self._inbox(reader)
        inbox.left_running = (inbox.left_running & inbox.terminals.keys()) | {id}
        self._save(reader, inbox)

    def is_left_running(self, reader: str, id: str) -> bool:
        return id in self._inbox(reader).left_running

    def has_left_running(self, reader: str) -> bool:
        return reader in self._inboxes and bool(self._inbox(reader).left_running)

    def wakes(self, reader: str) -> list[Entry]:
        """The pending entries that an idle reader is woken for."""
        if not self.has_left_running(reader):
            return []
        # A call that a client has moved to the background tells of its own terminal.
        attended = {id for one in self._visits if one.reader == reader for id in one.terminals}
        return [
            entry
            for entry in self.pending(reader)
            if entry.kind != "error" and self.is_left_running(reader, entry.id)
            if entry.id not in attended and not self._is_unsure(entry)
        ]

    def take_wakes(self, reader: str) -> list[Entry]:
        entries, inbox = self.wakes(reader), self._inbox(reader)
        told = {entry.seq for entry in entries}
        inbox.pending = [seq for seq in inbox.pending if seq not in told]
        self._note_ends(inbox, entries)
        self._save(reader, inbox)
        return entries

    def end_running(self, reader: str, id: str) -> None:
        if id in (inbox := self._inbox(reader)).left_running:
            inbox.left_running.discard(id)
            self._save(reader, inbox)

    def far_left(self) -> Iterator[tuple[str, str, Left]]:
        """Each with its reader and its terminal's id."""
        for reader, inbox in self._inboxes.items():
            for id, left in inbox.far_left.items():
                yield reader, id, left

    def set_far_left(self, reader: str, id: str, left: Left | None) -> None:
        inbox = self._inbox(reader)
        inbox.far_left.pop(id, None)
        if left:
            inbox.far_left[id] = left
        if len(inbox.far_left) > MAX_FOLLOWED:
            del inbox.far_left[next(iter(inbox.far_left))]
        self._save(reader, inbox)

    def take(
        self, visit: Visit, reply: Reply | None, room: Callable[[list[Other]], int]
    ) -> tuple[list[Other], list[Entry]]:
        """The news for a reply, and the entries of the terminal that the reply is about.

        Both then count as told. `room` says how many items fit; the rest waits for the next reply.
        """
        entries = self.pending(visit.reader)
        inbox = self._inbox(visit.reader)
        if not inbox.pending:
            return [], []
        # Another call of this reader is about to tell of these itself.
        visits = (one for one in self._visits if one.reader == visit.reader and one is not visit)
        elsewhere = {id for one in visits if one.acts for id in one.terminals}
        about = reply and reply.id
        own = [entry for entry in entries if entry.id == about]
        missed = [entry for entry in own if reply and self._misses(reply, entry)]
        entries = [entry for entry in entries if entry.id != about]
        later = [entry for entry in entries if entry.id in elsewhere or self._is_unsure(entry)]
        now = [entry for entry in entries if entry not in later]
        groups = _grouped(sorted(now, key=lambda entry: _KINDS.index(entry.kind)))
        others = [_other(group) for group in groups]
        told = room(others)
        later += [entry for group in groups[told:] for entry in group]
        if (pending := sorted(entry.seq for entry in later + missed)) != inbox.pending:
            inbox.pending = pending
            self._note_ends(inbox, [entry for group in groups[:told] for entry in group])
            self._save(visit.reader, inbox)
        in_order = sorted(zip(groups[:told], others, strict=False), key=lambda pair: pair[0][0].seq)
        return [other for _, other in in_order], own

    def _note_ends(self, inbox: Inbox, told: list[Entry]) -> None:
        inbox.left_running -= {entry.id for entry in told if entry.kind in _ENDS}

    def _worth_following(self, id: str) -> tuple[bool, bool]:
        """Of another machine's terminal, only the journal can say whether it has ended."""
        terminal = self._terminals.get(id)
        return bool(terminal and terminal.live), not self._journal.has_exited(id)

    def _is_stale(self, reader: str, entry: Entry) -> bool:
        """Whether a reply has shown this error or question, or the question has been answered."""
        if not (terminal := self._terminals.get(entry.id)):
            return False
        told, question = terminal.history.readers.get(reader), terminal.question
        if entry.kind == "error" and told and entry.offset:
            return not within(told.unread(terminal.log.end), entry.offset - 1, entry.offset)
        if entry.kind != "input":
            return False
        if entry.inputs != terminal.record.inputs:
            return True
        if not (told and question):
            return False
        return (told.told_input, told.told_prompt) == (entry.inputs, question.prompt)

    def _misses(self, reply: Reply, entry: Entry) -> bool:
        """Whether a reply about the entry's own terminal does not tell of it.

        It may be a search or one page of the output, and much can happen while it is rendered.
        """
        match entry.kind:
            case "exit":
                return reply.state != "exited" and self._journal.has_exited(entry.id)
            case "done":
                is_open = reply.exit_code is None and reply.state in ("running", "input")
                return is_open and entry.command == reply.command
            case "input":
                return reply.state == "running"
        shown = entry.text.removesuffix("…") in " ".join(reply.output.split())
        return not (shown or entry.far_seq)  # only its own machine knows what has been read there

    def _is_unsure(self, entry: Entry) -> bool:
        """Whether this is a question that is not being asked just now, though nobody answered."""
        terminal = self._terminals.get(entry.id)
        return entry.kind == "input" and terminal is not None and terminal.question is None

    def _inbox(self, reader: str) -> Inbox:
        inbox = self._inboxes.pop(reader, None) or Inbox(self._journal.last)
        self._inboxes[reader] = inbox
        if len(self._inboxes) > MAX_INBOXES:
            del self._inboxes[oldest := next(iter(self._inboxes))]
            self._storage.database.delete_inbox(oldest)
        return inbox

    def _collect(self, reader: str, inbox: Inbox) -> None:
        if inbox.seq == self._journal.last:
            return
        new = [entry for entry in self._journal.since(inbox.seq) if entry.id in inbox.terminals]
        self._note_ends(inbox, [entry for entry in new if entry.by == reader])
        current = _not_replaced(self._journal.numbered(inbox.pending) + new)
        news = [entry for entry in current if entry.kind in _KINDS and entry.by != reader]
        # However many errors come, they push out nothing else.
        kept = sorted(news, key=lambda entry: entry.kind != "error")[-MAX_PENDING:]
        inbox.seq, inbox.pending = self._journal.last, sorted(entry.seq for entry in kept)

    def _save(self, reader: str, inbox: Inbox) -> None:
        self._storage.database.put_inbox(reader, inbox)
        self._storage.flush_soon()


def _not_replaced(entries: list[Entry]) -> list[Entry]:
    """An end says more than what was logged or asked before it, and one question ends another."""
    ends = {one.id: one.seq for one in entries if one.kind in _ENDS}
    questions = {one.id: one.seq for one in entries if one.kind == "input"}
    return [
        one
        for one in entries
        if one.kind in _ENDS or one.seq > ends.get(one.id, 0)
        if one.kind != "input" or one.seq == questions[one.id]
    ]


def _grouped(entries: list[Entry]) -> list[list[Entry]]:
    """One group for each item. A terminal's further errors join the last one that is shown."""
    groups: list[list[Entry]] = []
    errors: Counter[str] = Counter()
    last: dict[str, list[Entry]] = {}
    for entry in entries:
        errors[entry.id] += entry.kind == "error"
        if entry.kind == "error" and errors[entry.id] > _MAX_ERRORS:
            last[entry.id].append(entry)
        else:
            last[entry.id] = [entry]
            groups.append(last[entry.id])
    return groups


def _other(group: list[Entry]) -> Other:
    entry, more = group[0], len(group) - 1
    text = entry.counted + (f" (and {more} more)" if more else "")
    return Other(entry.terminal, cast(NewsKind, entry.kind), entry.exit_code, text)
