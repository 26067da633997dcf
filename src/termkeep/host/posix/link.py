"""The daemon's link to a POSIX keeper."""

import asyncio
import atexit
import os
import socket
import stat
import sys
from collections.abc import Callable

from termkeep.host import probe
from termkeep.host.interface import Keeper, Process
from termkeep.host.keeper.link import KeeperLink, Message, not_from_keeper
from termkeep.host.posix.acceptor import Acceptor
from termkeep.host.posix.channel import Channel
from termkeep.host.posix.marks import identify_home
from termkeep.host.posix.processes import Processes
from termkeep.host.posix.pty import PosixPty

if sys.platform == "win32":
    raise ImportError("POSIX only")

_LAST_WORDS_LIMIT = 2.0


async def attach(home: str) -> Keeper:
    """Take over the link that the keeper gave this daemon as its standard input."""
    if not stat.S_ISSOCK(os.fstat(0).st_mode):
        raise not_from_keeper()
    connection = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    link = PosixLink(home, Channel(connection))
    await link.greeted()
    return link


class PosixLink(KeeperLink):
    def __init__(self, home: str, channel: Channel) -> None:
        super().__init__()
        self._channel = channel
        self._home = home
        self._processes = Processes()
        self._listener = -1
        self._loop.add_reader(channel.fileno(), self._on_readable)
        atexit.register(channel.drain, _LAST_WORDS_LIMIT)

    async def processes(self, keys: list[str]) -> dict[str, list[Process]]:
        return await self._processes.of(keys)

    async def end(self, keys: list[str], grace: float) -> list[Process]:
        survivors = await self._processes.end(keys, grace)
        await self._sync()  # so the dead are reaped, and their exits known
        return survivors

    async def serve(self, protocol: Callable[[], asyncio.Protocol]) -> Callable[[], None]:
        self._send({"op": "serving"})
        return Acceptor(socket.socket(fileno=os.dup(self._listener)), protocol).close

    async def hold_port(self, listening: socket.socket | None) -> None:
        if self.port:
            self.port.close()
        self.port = listening.dup() if listening else None
        self._send({"op": "port"}, descriptor=self.port.fileno() if self.port else None)
        await self._sync()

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
        if message["op"] == "lock":
            # Its descriptor is never closed, so no new keeper starts while this daemon lives.
            self._processes.home_identity = identify_home(self._home, message["descriptor"])
        elif message["op"] == "listener":
            self._listener = message["descriptor"]
        elif message["op"] == "witness":
            probe.use_witness(message["descriptor"])
        elif message["op"] == "port":
            self.port = socket.socket(fileno=message["descriptor"])
        elif message["op"] == "hello":
            self._processes.keeper = message["pid"]
        elif message["op"] == "exit":
            self._exited(message)
        super()._receive(message, payload)

    def _adopt(self, message: Message) -> None:
        launch = message["launch"]
        key, pid = launch["key"], launch["pid"]
        self._processes.started(key, pid, launch["ended"])
        if (master := message.get("descriptor")) is not None:
            pty = PosixPty(key, pid, launch["tty"], master, self._processes, self._release)
            self.ptys[key] = pty
            if launch["ended"] is not None:
                pty.program_exited()

    def _exited(self, message: Message) -> None:
        self._processes.exited(message["key"], message["ended"])
        if isinstance(pty := self.ptys.get(message["key"]), PosixPty):
            pty.program_exited()

    def _lose(self) -> None:
        self._loop.remove_reader(self._channel.fileno())
        self._loop.remove_writer(self._channel.fileno())
        self._channel.close()
        atexit.unregister(self._channel.drain)
        self._processes.keeper_lost()
        super()._lose()
