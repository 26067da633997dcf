"""The private socket: greets each client and serves it in the mode that it asks for."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Awaitable, Callable
from importlib import import_module
from typing import Any, TypeVar

import msgspec

from termkeep.api import wire
from termkeep.api.errors import InvalidArgs, TermkeepError
from termkeep.daemon.service import Daemon
from termkeep.daemon.session import Hello, Session, read_line
from termkeep.version import __version__

T = TypeVar("T")
Serve = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]

_BUFFER = 1024 * 1024
_MAX_CALLS = 256  # in flight on one connection
_MAX_READER = 200
# Each has `async def serve(session)`. The MCP SDK takes a second to load, so they load on demand.
_MODES = {"mcp": "termkeep.mcp.server", "view": "termkeep.daemon.viewing"}

logger = logging.getLogger(__name__)


class Request(msgspec.Struct):
    id: str
    op: str
    args: dict[str, Any] = {}


def protocol_for(serve: Serve) -> Callable[[], asyncio.Protocol]:
    async def guarded(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await serve(reader, writer)
        except TermkeepError as error:
            writer.write(wire.encode({"error": error.to_wire()}))
        except (OSError, asyncio.CancelledError):
            pass
        except Exception:
            logger.exception("a connection failed")
        finally:
            writer.close()

    return lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader(_BUFFER), guarded)


async def serve_client(
    daemon: Daemon, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    line = await read_line(reader)
    if not line or daemon.ending.is_set():
        return
    hello = _parse(line, Hello)
    if not 0 < len(hello.reader) <= _MAX_READER or not hello.reader.isprintable():
        raise InvalidArgs("That is no name for a reader.", f"Use 1 to {_MAX_READER} characters.")
    if hello.daemon_argv and _release(hello.version) > _release(__version__):
        # Only a newer client does this, so two versions never restart each other in turn.
        logger.info("making way for version %s", hello.version[:50])
        daemon.registry.keeper.set_daemon_command(hello.daemon_argv)
        daemon.restart()
        return
    with daemon.connection(hello.reader):
        caller = await daemon.caller(
            hello.interface, hello.reader, hello.workspace, hello.cwd, hello.env
        )
        caller.umask, caller.limits = hello.umask, hello.limits
        session = Session(daemon, hello, caller, reader, writer)
        serve = _serve_calls if hello.mode == "calls" else await _load(hello.mode)
        await session.send_frame({"version": __version__, "instance": daemon.instance})
        await serve(session)


async def _load(mode: str) -> Callable[[Session], Awaitable[None]]:
    module = await asyncio.to_thread(import_module, _MODES[mode])
    serve: Callable[[Session], Awaitable[None]] = module.serve
    return serve


async def _serve_calls(session: Session) -> None:
    """Requests run side by side, and end with their connection."""
    calls: set[asyncio.Task[None]] = set()
    try:
        while line := await session.receive():
            call = asyncio.create_task(_answer(session, _parse(line, Request)))
            calls.add(call)
            call.add_done_callback(calls.discard)
            if len(calls) >= _MAX_CALLS:
                await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for call in calls:
            call.cancel()


async def _answer(session: Session, request: Request) -> None:
    async def emit(text: str) -> None:
        await session.send_frame({"id": request.id, "text": text})

    try:
        reply = await session.perform(request.id, request.op, request.args, emit)
        frame = {"id": request.id, "reply": msgspec.to_builtins(reply)}
    except TermkeepError as error:
        frame = {"id": request.id, "error": error.to_wire()}
    with contextlib.suppress(OSError, RuntimeError):  # the client has gone
        await session.send_frame(frame)


def _parse(line: bytes, kind: type[T]) -> T:
    try:
        return msgspec.convert(wire.decode(line), kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InvalidArgs(
            f"The frame is no {kind.__name__.lower()}: {error}.", "Use termkeep's own client."
        ) from None


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(number) for number in re.findall(r"\d{1,9}", version)[:3])
