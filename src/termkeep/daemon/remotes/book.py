"""Every named remote. They are kept in `remotes.json`, which may hold tokens."""

import asyncio
import contextlib
import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from termkeep.api.errors import InvalidArgs, NotFound, TermkeepError
from termkeep.core import jsonc
from termkeep.daemon import timing
from termkeep.daemon.events import Events, RemotesChanged
from termkeep.daemon.news.inboxes import MAX_INBOXES, Inboxes
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.remotes.address import Address
from termkeep.daemon.remotes.names import split
from termkeep.daemon.remotes.unfinished import Unfinished
from termkeep.daemon.vault import Vault

if TYPE_CHECKING:
    from termkeep.daemon.remotes.machine import Machine

_NAMES_IN_HINT = 30

logger = logging.getLogger(__name__)


class Remotes:
    def __init__(
        self,
        home: Path,
        journal: Journal,
        inboxes: Inboxes,
        vault: Vault,
        events: Events,
        clock: timing.Clock,
    ) -> None:
        self.machines: dict[str, Machine] = {}
        self._file, self._vault, self._clock = home / "remotes.json", vault, clock
        self._shown = self._file.absolute()
        self._journal, self._inboxes, self._events = journal, inboxes, events
        self.unfinished = Unfinished(inboxes, events)
        self._resumed: set[str] = set()  # readers
        self._unreadable: InvalidArgs | None = None
        try:
            for name, address in self._read()[1].items():
                self._make(name, address)
        except InvalidArgs as error:
            logger.error("%s", error.message)
            self._unreadable = error

    def get(self, name: str) -> "Machine":
        if machine := self.machines.get(name):
            return machine
        self.check_readable()
        names = ", ".join(list(self.machines)[:_NAMES_IN_HINT]) or "none"
        # With no remote at all, the caller more likely meant a name than a machine.
        raise (NotFound if self.machines else InvalidArgs)(
            f"There is no remote {name[:100]!r}; a slash in a terminal's name means one.",
            f"Remotes: {names}. The person adds one with `termkeep remote add`.",
        )

    def add(self, name: str, address: Address) -> "Machine":
        self._save(name, address)
        if earlier := self.machines.get(name):
            earlier.close()
        self._events.publish(RemotesChanged(""))
        return self._make(name, address)

    def remove(self, name: str) -> None:
        machine = self.get(name)
        self._save(name, None)
        del self.machines[name]
        self.unfinished.forget(name)
        self._events.publish(RemotesChanged(""))
        machine.close()
        machine.mirror.erase_all()

    def resume_news(self, reader: str) -> None:
        """Open the links that this reader's news came by under an earlier daemon."""
        if reader not in self._resumed:
            if len(self._resumed) >= MAX_INBOXES:
                self._resumed.clear()
            if self._vault.is_loaded:  # until then, a locked keyring can end the following
                self._resumed.add(reader)
            for id in self._inboxes.followed(reader):
                if machine := self.machines.get(split(id)[0] or ""):
                    machine.follow()

    async def follow_all(self) -> None:
        tried = [machine.follow() for machine in self.machines.values()]
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timing.REMOTE_LIST):
                for event in tried:
                    await event.wait()

    async def have_work(self) -> bool:
        """Whether terminals live behind an open link. Some, as in a sandbox, end with it."""
        for machine in list(self.machines.values()):
            with contextlib.suppress(TermkeepError):
                if machine.line.state == "up":
                    status = await machine.call({"op": "daemon_status"}, self._clock.now())
                    if status["terminals"]:
                        return True
        return False

    def check_readable(self) -> None:
        if self._unreadable:
            raise self._unreadable.with_traceback(None)

    def close(self) -> None:
        """It holds the loop, so that no caller is told of a failure: each will call again."""
        for closing in [machine.close() for machine in self.machines.values()]:
            closing.join()

    def _make(self, name: str, address: Address) -> "Machine":
        # Not at the top: a daemon in a container has no remotes, and little memory to spare.
        from termkeep.daemon.remotes.machine import Machine

        self.machines[name] = Machine(name, address, self._journal, self._vault, self._clock)
        return self.machines[name]

    def _read(self) -> tuple[str, dict[str, Address]]:
        try:
            text = self._file.read_bytes().decode("utf-8-sig")
            return text, msgspec.convert(jsonc.parse(text), dict[str, Address])
        except FileNotFoundError:
            return "", {}
        except (OSError, ValueError, msgspec.MsgspecError) as error:
            raise InvalidArgs(
                f"{self._shown} cannot be read: {error}.",
                "Mend or delete it, and run `termkeep daemon restart`.",
            ) from None

    def _save(self, name: str, address: Address | None) -> None:
        """Changes this one entry, so that what a person has written there stays."""
        self.check_readable()
        text, stored = self._read()
        if address:
            text = jsonc.put(text, (name,), msgspec.to_builtins(address))
        elif name in stored:
            text = jsonc.drop(text, (name,))
        partial = self._file.with_suffix(".partial")
        try:
            with open(
                partial, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)
            ) as file:
                file.write(text.encode())
            partial.replace(self._file)
        except (OSError, UnicodeError) as error:
            raise InvalidArgs(f"Cannot write {self._shown}: {error}.", "Check its disk.") from None
