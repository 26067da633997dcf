"""Terminals, commands, readers and events in SQLite. The format is in docs/storage.md."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from termkeep.core.commands import Command
from termkeep.core.readers import Reader
from termkeep.store.database_file import FORMAT, DatabaseFile, is_damage
from termkeep.store.records import Entry, Inbox, TerminalRecord

__all__ = ["FORMAT", "MAX_COMMANDS", "Database"]

# By names that the next daemon knows too, since it may be given changes to carry out.
_CHANGES = {
    # REPLACE would write the index's page as well.
    "terminal": "INSERT INTO terminals VALUES (?, ?) "
    "ON CONFLICT (id) DO UPDATE SET record = excluded.record",
    "command": "REPLACE INTO commands VALUES (?, ?, ?)",
    "reader": "REPLACE INTO readers VALUES (?, ?, ?)",
    "entry": "REPLACE INTO events VALUES (?, ?)",
    "inbox": "REPLACE INTO inboxes VALUES (?, ?)",
    "no entry": "DELETE FROM events WHERE seq = ?",
    "no inbox": "DELETE FROM inboxes WHERE reader = ?",
    "no terminal": "DELETE FROM terminals WHERE id = ?",
    "no commands": "DELETE FROM commands WHERE terminal = ?",
    "no readers": "DELETE FROM readers WHERE terminal = ?",
    "no command": "DELETE FROM commands WHERE terminal = ? AND number = ?",
    "no reader": "DELETE FROM readers WHERE terminal = ? AND reader = ?",
}
_KINDS: dict[str, type[msgspec.Struct]] = {
    "terminal": TerminalRecord,
    "command": Command,
    "reader": Reader,
    "entry": Entry,
    "inbox": Inbox,
}
_UNWRITTEN_HISTORY = 256 << 10  # bytes of commands and events
_MAX_PENDING = 100_000
MAX_COMMANDS = 100_000  # in one terminal's history


T = TypeVar("T")
logger = logging.getLogger(__name__)


class Database:
    """Changes gather in memory until `flush`, and stay there while the disk is full.

    Damage is mended wherever it is met, and a row that cannot be read counts as missing.
    """

    def __init__(self, path: Path) -> None:
        self._file = DatabaseFile(path)
        self._pending: dict[tuple[Any, ...], Any] = {}
        self.failing = False

    def take_loss(self) -> bool:
        """Whether rows may have been lost since this was last asked, or the file was not there."""
        lost, self._file.intact = not self._file.intact, True
        return lost

    def put_terminal(self, record: TerminalRecord) -> None:
        self._pending["terminal", record.id] = record

    def put_command(self, terminal: str, command: Command) -> None:
        if len(self._pending) >= _MAX_PENDING:  # the disk has been full for very long
            self._pending.pop(next((key for key in self._pending if key[0] == "command"), ()), None)
        self._pending["command", terminal, command.number] = command
        if command.number > MAX_COMMANDS:
            self._pending["no command", terminal, command.number - MAX_COMMANDS] = None

    def put_reader(self, terminal: str, name: str, reader: Reader) -> None:
        self._pending.pop(("no reader", terminal, name), None)
        self._pending["reader", terminal, name] = reader

    def delete_reader(self, terminal: str, name: str) -> None:
        self._pending.pop(("reader", terminal, name), None)
        self._pending["no reader", terminal, name] = None

    def put_entry(self, entry: Entry) -> None:
        self._pending["entry", entry.seq] = entry

    def delete_entry(self, seq: int) -> None:
        self._pending.pop(("entry", seq), None)
        self._pending["no entry", seq] = None

    def put_inbox(self, reader: str, inbox: Inbox) -> None:
        self._pending.pop(("no inbox", reader), None)
        self._pending["inbox", reader] = inbox

    def delete_inbox(self, reader: str) -> None:
        self._pending.pop(("inbox", reader), None)
        self._pending["no inbox", reader] = None

    def delete_terminal(self, terminal: str) -> None:
        self._pending = {key: value for key, value in self._pending.items() if key[1] != terminal}
        for change in "no terminal", "no commands", "no readers":
            self._pending[change, terminal] = None

    def flush(self) -> None:
        if not self._pending:
            return
        try:
            self._write()
        except (OSError, sqlite3.Error) as error:
            if not self.failing:
                logger.warning("cannot write the database: %s", error)
            self.failing = True
        else:
            self._pending.clear()
            self.failing = False

    def unwritten(self) -> list[tuple[tuple[Any, ...], str | None]]:
        """What `flush` could not write, for `take_over`. Of history, only the latest."""
        changes, room = [], _UNWRITTEN_HISTORY
        for key, record in reversed(self._pending.items()):
            is_history = key[0] in ("command", "entry", "no command", "no entry")
            if room > 0 or not is_history:
                changes.append((key, text := record and encode(record)))
                room -= len(text or str(key)) if is_history else 0
        return changes[::-1]

    def take_over(self, unwritten: list[tuple[list[Any], str | None]]) -> None:
        for key, text in unwritten:
            record = text and decode(text, _KINDS[key[0]])
            if record or not text:
                self._pending[tuple(key)] = record

    def terminals(self) -> list[TerminalRecord]:
        return list(self._select("terminal", "SELECT id, record FROM terminals").values())

    def entries(self) -> list[Entry]:
        found = self._select("entry", "SELECT seq, record FROM events")
        return [found[seq] for seq in sorted(found)]

    def inboxes(self) -> dict[str, Inbox]:
        """The one that was written last comes last."""
        return self._select("inbox", "SELECT reader, record FROM inboxes ORDER BY rowid")

    def readers(self, terminal: str) -> dict[str, Reader]:
        query = "SELECT reader, record FROM readers WHERE terminal = ?"
        return self._select("reader", query, terminal)

    def commands(self, terminal: str, first: int, last: int) -> Iterator[Command]:
        """Those numbered from `first` to `last`, in order."""
        query = "SELECT number, record FROM commands WHERE terminal = ? AND number BETWEEN ? AND ?"
        found = self._select("command", query, terminal, first, last)
        return (found[number] for number in sorted(found) if first <= number <= last)

    def last_command(self, terminal: str) -> int:
        query = (
            "SELECT number, record FROM commands WHERE terminal = ? ORDER BY number DESC LIMIT 1"
        )
        return int(max(self._select("command", query, terminal), default=0))

    def close(self) -> None:
        self.flush()
        self._file.sql.close()

    def _write(self) -> None:
        def write() -> None:
            self._file.attach()
            with self._file.sql as sql:
                # Spelt out, as the module would have SQLite parse its own two anew each time.
                sql.execute("BEGIN")
                for (change, *key), record in self._pending.items():
                    sql.execute(_CHANGES[change], [*key, encode(record)] if record else key)
                sql.execute("COMMIT")
            if removed := {key[1] for key in self._pending if key[0] == "no terminal"}:
                self._file.erase(removed)

        self._mending(write)

    def _select(self, kind: str, query: str, *values: str | int) -> dict[Any, Any]:
        """The records by the last part of their key, with those that are still to be written."""
        rows = self._mending(lambda: self._file.sql.execute(query, values).fetchall())
        found = {key: record for key, text in rows if (record := decode(text, _KINDS[kind]))}
        for key, record in self._pending.items():
            if values and key[1] != values[0]:
                continue
            if key[0] == kind:
                found[key[-1]] = record
            elif key[0] == f"no {kind}":
                found.pop(key[-1], None)
        return found

    def _mending(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        self._file.rebuild()
        return action()


def encode(record: msgspec.Struct) -> str:
    try:
        return msgspec.json.encode(record).decode()
    except UnicodeEncodeError:
        # Ten times slower, but it keeps the surrogates that stand for bytes in odd file names.
        return json.dumps(msgspec.to_builtins(record), separators=(",", ":"))


def decode(text: str | bytes, kind: type[T]) -> T | None:
    """None for a record that is damaged."""
    with suppress(ValueError, TypeError):
        return msgspec.convert(json.loads(text), kind)
    return None
