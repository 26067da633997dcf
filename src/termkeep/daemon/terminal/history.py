"""A terminal's commands and readers: in memory as far as they are in use, and in the database."""

from collections import deque
from functools import cached_property

from termkeep.api.errors import NotFound
from termkeep.core.commands import Command
from termkeep.core.readers import Reader
from termkeep.daemon.storage import Storage
from termkeep.store.database import MAX_COMMANDS
from termkeep.store.records import TerminalRecord

_RECENT = 64
_MAX_READERS = 256


class History:
    """Also stores the terminal's record, and nothing more once the terminal is deleted."""

    def __init__(self, record: TerminalRecord, storage: Storage) -> None:
        self._record = record
        self._storage = storage
        self._database = storage.database
        self._deleted = False

    @cached_property
    def finished(self) -> deque[Command]:
        """The latest commands to end, in the order in which they did."""
        last = self._record.stack.last_command
        ended = [
            command for command in self.commands(last - _RECENT, last) if command.end is not None
        ]
        return deque(sorted(ended, key=lambda command: command.end or 0), maxlen=_RECENT)

    @cached_property
    def readers(self) -> dict[str, Reader]:
        """By name; the one that was last used comes last."""
        return self._database.readers(self._record.id)

    @property
    def latest(self) -> Command | None:
        """The command that runs in front, or else the last one of this launch to end."""
        if command := self._record.stack.shells[-1].command:
            return command
        last = self.finished[-1] if self.finished else None
        return last if last and last.started >= self._record.started else None

    def commands(self, first: int, last: int) -> list[Command]:
        return list(self._database.commands(self._record.id, first, last))

    def command(self, number: int) -> Command:
        """By its number, or counted back from the latest, which is -1."""
        last = self._record.stack.last_command
        wanted = last + 1 + number if number < 0 else number
        running = (shell.command for shell in self._record.stack.shells if shell.command)
        for command in (*running, *self.finished):
            if command.number == wanted:
                return command
        for command in self.commands(wanted, wanted):
            return command
        if max(last - MAX_COMMANDS, 0) < wanted <= last:
            raise NotFound(
                f"The record of command {wanted} was lost with a damaged or deleted database.",
                "Its output is still in the log: `read` with since or grep.",
            )
        raise NotFound(
            f"{self._record.name} has no command {number}.",
            f"Its commands are numbered up to {last}; see `history`."
            if last
            else "It has run none.",
        )

    def reader(self, name: str) -> Reader:
        reader = self.readers.pop(name, None)
        if reader is None:
            reader = self.new_reader()
            if len(self.readers) >= _MAX_READERS:
                oldest = next(iter(self.readers))
                del self.readers[oldest]
                self._database.delete_reader(self._record.id, oldest)
        self.readers[name] = reader
        return reader

    def new_reader(self) -> Reader:
        """It starts at the latest command."""
        latest = self.latest
        start = latest.start if latest and latest.start is not None else None
        told = [command.end or 0 for command in self.finished if command is not latest]
        return Reader(
            self._record.launch_offset if start is None else start,
            told_end=max(told, default=-1),
            told_loss=self._record.lost_at if self._record.inputs > self._record.lost_at else -1,
        )

    def store(self, command: Command) -> None:
        if command.end is not None and command not in self.finished:
            self.finished.append(command)
        self._database.put_command(self._record.id, command)

    def save(self, delay: float) -> None:
        if not self._deleted and self._record.launch:
            self._database.put_terminal(self._record)
            self._storage.flush_soon(delay)

    def save_reader(self, name: str) -> None:
        if not self._deleted and name in self.readers:
            self._database.put_reader(self._record.id, name, self.readers[name])
            self._storage.flush_soon()

    def delete(self) -> None:
        self._deleted = True
        self._database.delete_terminal(self._record.id)
        self._storage.flush_soon()
