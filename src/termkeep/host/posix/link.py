"""The daemon's link to a POSIX keeper."""

import asyncio
import atexit
import json
import os
import socket
import stat
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from termkeep.host import probe
from termkeep.host.interface import Keeper, Launch, Process, Pty, Survivor
from termkeep.host.keeper.command import COMMAND_VARIABLE
from termkeep.host.keeper.link import KeeperLink, Message, no_room, not_from_keeper
from termkeep.host.posix import address
from termkeep.host.posix.acceptor import Acceptor
from termkeep.host.posix.channel import Channel
from termkeep.host.posix.limits import descriptor_limit
from termkeep.host.posix.marks import identify_home, mark_of, take_mark
from termkeep.host.posix.processes import GRACE, Processes
from termkeep.host.posix.pty import PosixPty
from termkeep.host.posix.run_folder import HomeLost, RunFolder, lock_home
from termkeep.host.posix.table import Session

if sys.platform == "win32":
    raise ImportError("POSIX only")

_LAST_WORDS_LIMIT = 2.0
_SPARE_DESCRIPTORS = 160  # that no terminal gets: they are for logs, clients and looks at processes


async def attach(home: str) -> Keeper:
    """Take over the link that the keeper gave this daemon as its standard input."""
    if not stat.S_ISSOCK(os.fstat(0).st_mode):
        raise not_from_keeper()
    connection = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    link = PosixLink(home, Channel(connection))
    await link.greeted()
    if link.version < 2:  # such a keeper does not send the folder
        os.chdir(home)
    if command := os.environ.pop(COMMAND_VARIABLE, None):
        link.set_daemon_command(json.loads(command))
    return link


class PosixLink(KeeperLink):
    def __init__(self, home: str, channel: Channel) -> None:
        super().__init__()
        self._channel = channel
        self._home, self.own_home = home, Path(os.curdir)
        self._processes = Processes()
        self._lock = self._listener = -1
        self._starting = 0
        self._protocol: Callable[[], asyncio.Protocol] | None = None  # while clients are served
        self._acceptor: Acceptor | None = None
        self._loop.add_reader(channel.fileno(), self._on_readable)
        atexit.register(channel.drain, _LAST_WORDS_LIMIT)

    async def spawn(self, key: str, launch: Launch) -> Pty:
        limit = descriptor_limit()
        if len(self.ptys) + self._starting >= max(limit - _SPARE_DESCRIPTORS, limit // 2):
            raise no_room(f"open files ({limit})")
        self._starting += 1
        try:
            return await super().spawn(key, launch)
        finally:
            self._starting -= 1

    async def processes(self, keys: list[str]) -> dict[str, list[Process]]:
        return await self._processes.of(keys)

    async def end(self, keys: list[str], grace: float) -> list[Survivor]:
        survivors = await self._processes.end(keys, grace)
        await self._sync()  # so the dead are reaped, and their exits known
        return survivors

    async def serve(self, protocol: Callable[[], asyncio.Protocol]) -> Callable[[], None]:
        self._send({"op": "serving"})
        self._protocol = protocol
        self._accept_on(self._listener)
        if self.version < 2:
            self._keep_home_for_old_keeper()
        return self._stop_accepting

    async def hold_port(self, listening: socket.socket | None) -> None:
        if self.port:
            self.port.close()
        self.port = listening.dup() if listening else None
        self._send({"op": "port"}, descriptor=self.port.fileno() if self.port else None)
        await self._sync()

    def _accept_on(self, listener: int) -> None:
        self._listener = listener
        if self._protocol:
            if self._acceptor:
                self._acceptor.close()
            self._acceptor = Acceptor(socket.socket(fileno=listener), self._protocol)

    def _stop_accepting(self) -> None:
        self._protocol = None
        if self._acceptor:
            self._acceptor.close()

    def _keep_home_for_old_keeper(self) -> None:
        """One of version 1 does not look after its folder."""
        home = self._home
        folder = RunFolder(home, lock_home(home) or os.open(home, os.O_RDONLY), self._lock)
        try:
            address.dial(home).close()
            folder.watch(address.DAEMON)
        except OSError:  # an earlier daemon made it anew, and the keeper never learnt of that
            folder.watch(address.DAEMON, listening=False)

        def check() -> None:
            try:
                for listener in folder.check().values():
                    self._accept_on(listener)
            except HomeLost:
                self._leave_lost_home()
            if self._protocol:
                self._loop.call_later(folder.pause, check)

        check()

    def _leave_lost_home(self) -> None:
        """The loop stands still from here on, since there is nowhere to store anything."""
        ending = self._processes.end(self._processes.keys, GRACE)
        ThreadPoolExecutor().submit(asyncio.run, ending).result()
        self._channel.send({"op": "shut_down"})
        self._channel.drain(_LAST_WORDS_LIMIT)
        os._exit(0)

    def _send(self, message: Message, payload: bytes = b"", descriptor: int | None = None) -> None:
        if not self._lost:
            self._channel.send(message, payload, descriptor)
            if self._channel.backlogged:
                self._loop.add_writer(self._channel.fileno(), self._on_writable)

    def _on_writable(self) -> None:
        self._channel.flush()
        if not self._channel.backlogged:
            self._loop.remove_writer(self._channel.fileno())

    def _on_readable(self) -> None:
        for message, payload in self._channel.receive() or ():
            self._receive(message, payload)
        if self._channel.ended:
            self._lose()

    def _receive(self, message: Message, payload: bytes) -> None:
        processes = self._processes
        match message["op"]:
            case "hello":
                processes.keeper, processes.home_identity = (
                    message["pid"],
                    message.get("identity", ""),
                )
            case "home":
                os.fchdir(message["descriptor"])
            case "lock":
                # Neither lock is ever closed, so no new keeper starts while this daemon lives.
                self._lock = message["descriptor"]
                identity = processes.home_identity or identify_home(self._home, self._lock)
                processes.home_identity = identity
                # So that a browser which this daemon opens is taken for no terminal's orphan.
                take_mark(mark_of(identity, "daemon"), {})
            case "listener" if message["descriptor"] is not None:
                self._accept_on(message["descriptor"])
            case "witness":
                probe.use_witness(message["descriptor"])
            case "port":
                self.port = socket.socket(fileno=message["descriptor"])
            case "exit":
                self._exited(message)
            case "home_lost":
                self._leave_lost_home()
        super()._receive(message, payload)

    def _adopt(self, message: Message) -> None:
        launch = message["launch"]
        key, pid = launch["key"], launch["pid"]
        session = Session(pid, launch["ended"], reaper=self.pid)
        if "orphans" in launch:
            told = launch["started"], launch["orphans"], launch["reaper"], tuple(launch["adopted"])
            session = Session(pid, launch["ended"], *told)
        self._processes.started(key, session)
        if (master := message.get("descriptor")) is not None:
            pty = PosixPty(key, pid, launch["tty"], master, self._processes, self._release)
            self.ptys[key] = pty
            if launch["ended"] is not None:
                pty.program_exited()

    def _exited(self, message: Message) -> None:
        self._processes.exited(message["key"], message["ended"], tuple(message.get("adopted", ())))
        if isinstance(pty := self.ptys.get(message["key"]), PosixPty):
            pty.program_exited()

    def _lose(self) -> None:
        self._loop.remove_reader(self._channel.fileno())
        self._loop.remove_writer(self._channel.fileno())
        self._channel.close()
        atexit.unregister(self._channel.drain)
        self._processes.keeper_lost()
        super()._lose()
