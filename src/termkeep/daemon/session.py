"""One client's connection: its greeting, and each of its requests applied at most once."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from msgspec import Struct

from termkeep.api import wire
from termkeep.api.errors import TooLarge
from termkeep.api.limits import MAX_FRAME, MIB
from termkeep.daemon.call import Call
from termkeep.daemon.caller import Caller
from termkeep.daemon.dispatch import dispatch
from termkeep.daemon.service import Daemon


class Hello(Struct):
    """A client's first frame. One on another machine leaves out its directory and environment."""

    version: str
    reader: str
    mode: Literal["calls", "mcp", "view"] = "calls"
    interface: Literal["cli", "mcp", "python", "attach"] = "cli"
    daemon_argv: list[str] | None = None
    workspace: str | None = None
    cwd: str | None = None
    env: dict[str, str] | None = None
    umask: int | None = None
    limits: dict[str, list[int]] = {}
    # On reconnecting: the daemon that it spoke to, and the requests that it is about to send again.
    instance: str | None = None
    resent: list[str] = []


class Session:
    def __init__(
        self,
        daemon: Daemon,
        hello: Hello,
        caller: Caller,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self.daemon = daemon
        self.hello = hello
        self.caller = caller
        self.writer = writer
        self._reader = reader
        self._orphans = set(hello.resent if hello.instance != daemon.instance else ())

    async def receive(self) -> bytes:
        """The next line, or nothing at the end. A client that reads no replies is not heard."""
        await self.writer.drain()
        return await read_line(self._reader)

    async def send(self, line: bytes) -> None:
        self.writer.write(line)
        await self.writer.drain()

    def call(self, request: str) -> Call:
        call = Call(self.daemon, self.caller, f"{self.caller.reader}/{request}")
        call.orphaned = request in self._orphans
        self._orphans.discard(request)
        return call

    async def perform(
        self,
        request: str,
        name: str,
        arguments: dict[str, Any],
        emit: Callable[[str], Awaitable[None]] | None = None,
    ) -> Any:
        call = self.call(request)
        call.emit = emit
        return await dispatch(call, name, arguments, manage=True)

    async def send_frame(self, frame: wire.Frame) -> None:
        await self.send(wire.encode(frame))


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
