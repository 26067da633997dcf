"""One client's connection: its greeting, its control frames, and the calls that it makes."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from termkeep.api import control, wire
from termkeep.api.errors import InvalidArgs, TooLarge
from termkeep.api.limits import MAX_FRAME, MIB
from termkeep.daemon.call import Call
from termkeep.daemon.caller import Caller, workspace_of
from termkeep.daemon.clients import Clients
from termkeep.daemon.rpc.leases import Leases, Link
from termkeep.daemon.services import Services
from termkeep.version import __version__

T = TypeVar("T")


class Context(Struct, kw_only=True):
    """What a program takes over from the client that starts it."""

    cwd: str | None = None
    env: dict[str, str] | None = None
    umask: int | None = None
    limits: dict[str, list[int]] = {}


class Hello(Context, kw_only=True):
    """A client's first frame."""

    version: str
    reader: str
    mode: Literal["calls", "mcp", "view"] = "calls"
    interface: Literal["cli", "mcp", "python", "attach"] = "cli"
    daemon_argv: list[str] | None = None
    workspace: str | None = None
    origin: str | None = None  # the directory that decides the workspace, if not `cwd`
    input_guard: bool = True
    remote: bool = False  # its requests outlive the link, and its context is that of `pipe`
    heartbeat: Annotated[float, Meta(ge=0.05, le=3600)] | None = None  # seconds between them
    # On reconnecting: its lease, and the age in seconds of each request that it will send again.
    lease: str | None = None
    resent: dict[str, Annotated[float, Meta(ge=0)]] = {}
    written: float | None = None  # by this machine's clock; it may wait while a daemon starts


class Control(Struct):
    control: Literal["forget", "moved", "goodbye", "ping", "tunnel"]
    request: str = ""
    context: Context | None = None
    frame: wire.Frame = {}


class Session:
    """Reads a connection's lines, obeys its control frames, and makes its calls."""

    def __init__(
        self,
        services: Services,
        hello: Hello,
        caller: Caller,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.services = services
        self.hello = hello
        self.caller = caller
        self.writer = writer
        self.link: Link | None = None
        self.answering: dict[str, asyncio.Task[None]] = {}  # by request, for a client to cancel
        self.tunnels: dict[str, asyncio.Queue[wire.Frame]] = {}  # what is sent in, by request
        self._reader = reader
        waited = services.clock.wall() - hello.written if hello.written else 0
        self._greeted = services.clock.now() - max(waited, 0)  # the ages count back from here

    async def welcome(self) -> None:
        lease = self.link.lease.token if self.link else None
        await self.send_frame({"version": __version__, "lease": lease})

    async def receive(self) -> bytes:
        """The next line, or nothing at the end. A client that reads no replies is not heard."""
        while True:
            await self.drain()
            line = await read_line(self._reader)
            if self.link and not self.link.current:
                return b""
            if not line.startswith(control.PREFIX):
                return line
            if not self._obey(parse(line, Control)):
                return b""

    async def send(self, line: bytes) -> None:
        if self.writer.is_closing():
            raise ConnectionResetError
        self.writer.write(line)
        await self.writer.drain()

    async def send_frame(self, frame: wire.Frame) -> None:
        await self.send(wire.encode(frame))

    async def drain(self) -> None:
        """Until the client has taken in what was sent, or has gone."""
        with suppress(OSError):
            await self.writer.drain()

    def call(self, request: str) -> Call:
        call = Call(self.services, self.caller, request)
        call.through = self.link.answer if self.link else None
        if (age := self.hello.resent.pop(request, None)) is not None:
            # It keeps its deadline, and is not taken for newer than a record that was lost.
            call.started = self._greeted - age
            call.orphaned = not self.link or request in self.link.lease.orphans
        return call

    def _obey(self, frame: Control) -> bool:
        """False once the client has left."""
        if frame.control == "ping":
            self.writer.write(control.HEARTBEAT)
            return True
        if frame.control == "tunnel":
            if frame.request in self.answering:
                self.tunnels.setdefault(frame.request, asyncio.Queue()).put_nowait(frame.frame)
            return True
        if frame.control == "goodbye":
            if self.link:
                self.link.lease.end()
            return False
        if task := self.answering.pop(frame.request, None):
            task.cancel()
        if self.link:
            self.link.lease.forget(frame.request)
        elif frame.context:
            moved = msgspec.structs.asdict(frame.context).items()
            given = {name: value for name, value in moved if value is not None}
            self.caller = dataclasses.replace(self.caller, **given)
        return True


@asynccontextmanager
async def open_session(
    services: Services,
    leases: Leases,
    hello: Hello,
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> AsyncIterator[Session]:
    beating = asyncio.create_task(_beat(writer, hello.heartbeat)) if hello.heartbeat else None
    link = None
    try:
        session = Session(services, hello, await _caller(services.clients, hello), reader, writer)
        if hello.remote:
            lease = leases.take(hello.lease, session.caller, hello.resent)
            session.caller = lease.caller
            session.link = link = lease.hold(hello.resent.keys(), writer.transport.abort)
        session.caller.drain = session.drain
        yield session
    finally:
        if beating:
            beating.cancel()
        if link:
            link.release()


async def _caller(clients: Clients, hello: Hello) -> Caller:
    workspace = hello.workspace or (hello.origin and workspace_of(hello.origin))
    caller = await clients.caller(hello.interface, hello.reader, workspace, hello.cwd, hello.env)
    caller.umask, caller.limits, caller.input_guard = hello.umask, hello.limits, hello.input_guard
    return caller


async def _beat(writer: asyncio.StreamWriter, pause: float) -> None:
    while not writer.is_closing():
        if not writer.transport.get_write_buffer_size():
            writer.write(control.HEARTBEAT)
        await asyncio.sleep(pause)


def parse(line: bytes, kind: type[T]) -> T:
    try:
        return msgspec.convert(wire.decode(line), kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidArgs(
            f"The frame is no {kind.__name__.lower()}: {error}.", "Use termkeep's own client."
        ) from None


async def read_line(reader: asyncio.StreamReader) -> bytes:
    """The stream's own limit stays small, as it is also how much is buffered for a busy daemon."""
    pieces, size = [], 0
    while size <= MAX_FRAME:
        try:
            pieces.append(await reader.readuntil(b"\n"))
            return b"".join(pieces)
        except asyncio.LimitOverrunError as overrun:
            pieces.append(await reader.readexactly(overrun.consumed))
            size += overrun.consumed
        except asyncio.IncompleteReadError:
            return b""
    raise TooLarge(f"A frame is larger than {MAX_FRAME // MIB} MiB.", "Send less in one call.")
