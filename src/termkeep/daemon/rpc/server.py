"""The private socket: greets each client and serves it in the mode that it asks for."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import msgspec

from termkeep.api import wire
from termkeep.api.errors import InvalidArgs, TermkeepError
from termkeep.daemon.call import Call
from termkeep.daemon.dispatch import dispatch
from termkeep.daemon.loading import load
from termkeep.daemon.rpc import relayed
from termkeep.daemon.rpc.installation import Installation
from termkeep.daemon.rpc.leases import MAX_CALLS, Leases, too_many_calls
from termkeep.daemon.rpc.session import Hello, Session, open_session, parse, read_line
from termkeep.daemon.services import Services

Serve = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_BUFFER = 1024 * 1024
_MAX_READER = 200

logger = logging.getLogger(__name__)


class Request(msgspec.Struct):
    id: str
    op: str
    args: dict[str, Any] = {}


def protocol_for(serve: Serve) -> Callable[[], asyncio.Protocol]:
    async def guarded(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await serve(reader, writer)
        except* TermkeepError as group:  # the MCP SDK's tasks fail in groups
            if isinstance(error := group.exceptions[0], TermkeepError) and not writer.is_closing():
                writer.write(wire.encode({"error": error.to_wire()}))
        except* (OSError, asyncio.CancelledError):
            pass
        except* Exception:
            logger.exception("a connection failed")
        finally:
            writer.close()

    return lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(_BUFFER), guarded)


class SocketServer:
    """`modes` names, for each mode but `calls`, the module that has its `serve(session)`.

    `tunnels` names the one that serves the far end of a tunnel.
    """

    def __init__(self, services: Services, modes: dict[str, str], tunnels: str) -> None:
        self._serve_calls = partial(_serve_calls, tunnels=tunnels)
        self._services, self._modes = services, modes
        self._leases = Leases(services.clients, services.clock)
        self._installation = Installation(services)

    async def serve(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, port: bool = False
    ) -> None:
        """`port` says that the client came over the network, not through the private socket."""
        services, line = self._services, await read_line(reader)
        if not line or services.ending.is_set():
            return
        hello = parse(line, Hello)
        check_reader(hello.reader)
        if port:
            # Nothing that describes the caller's machine is used here.
            hello.remote, hello.daemon_argv, hello.origin = True, None, None
            hello.cwd, hello.env, hello.umask, hello.limits = None, None, None, {}
            hello.written = None
        if hello.daemon_argv and self._installation.make_way(hello.version, hello.daemon_argv):
            return
        with services.clients.connection(hello.reader):
            async with open_session(services, self._leases, hello, reader, writer) as session:
                module = self._modes.get(hello.mode)
                serve = (await load(module)).serve if module else self._serve_calls
                await session.welcome()
                await serve(session)


def check_reader(name: str) -> None:
    if not 0 < len(name) <= _MAX_READER or not name.isprintable():
        raise InvalidArgs("That is no name for a reader.", f"Use 1 to {_MAX_READER} characters.")


async def _serve_calls(session: Session, tunnels: str) -> None:
    """Requests run side by side, and end with their connection."""
    try:
        while line := await session.receive():
            request = parse(line, Request)
            call = session.call(request.id)
            if request.id not in session.answering:
                answer = _answer(
                    session, call, request, len(session.answering) >= MAX_CALLS, tunnels
                )
                session.answering[request.id] = asyncio.create_task(answer)
    finally:
        for task in session.answering.values():
            task.cancel()


async def _answer(
    session: Session, call: Call, request: Request, refused: bool, tunnels: str
) -> None:
    async def emit(text: str) -> None:
        try:
            await session.send_frame({"id": request.id, "text": text})
        except OSError:
            raise asyncio.CancelledError from None

    async def open_tunnel(call: Call, arguments: wire.Frame) -> None:
        incoming = session.tunnels.setdefault(request.id, asyncio.Queue())
        await (await load(tunnels)).serve(call, arguments, incoming)

    call.emit = emit
    try:
        if refused:
            raise too_many_calls()
        if request.op == "relayed":
            reply = await relayed.answer(call, request.args, open_tunnel)
        else:
            reply = await dispatch(call, request.op, request.args, manage=True)
        frame = {"id": request.id, "reply": msgspec.to_builtins(reply)}
    except TermkeepError as error:
        frame = {"id": request.id, "error": error.to_wire()}
    finally:
        session.answering.pop(request.id, None)
        session.tunnels.pop(request.id, None)
    with contextlib.suppress(OSError):
        await session.send_frame(frame)
