"""The official SDK's server, which lives in the daemon, over the operations."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable
from typing import Any, cast

import mcp.types as types
import msgspec
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage

from termkeep.api.errors import TermkeepError
from termkeep.api.operations import OPERATIONS
from termkeep.api.present import Json
from termkeep.daemon.call import Call
from termkeep.daemon.caller import Caller
from termkeep.daemon.dispatch import dispatch
from termkeep.daemon.session import Session
from termkeep.mcp.elicitation import can_elicit, hand_off
from termkeep.mcp.own_shell import own_shell
from termkeep.mcp.tools import INSTRUCTIONS, PREFIX, TOOLS, error_text, reply_text
from termkeep.version import __version__

Context = ServerRequestContext[Any, Any]

_PROGRESS_PAUSE = 2.0
_IGNORED = "wait_for_previous"  # Gemini CLI adds it to every call
_LISTED = [types.Tool.model_validate(tool) for tool in TOOLS]


def make_server(call_for: Callable[[Context], Call], nearby: bool = False) -> Server[Any]:
    """`call_for` says who is behind a request, and `nearby` that they are on this machine."""

    async def list_tools(_context: Context, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_LISTED)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> Any:
        name = params.name.removeprefix(PREFIX)
        if name not in OPERATIONS:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {params.name[:100]}")
        with _Progress(context):
            try:
                call = call_for(context)
                arguments = _arguments(call, name, params.arguments or {})
                if name == "handoff" and can_elicit(context, call, nearby):
                    reply = await hand_off(context, params, call, arguments)
                else:
                    reply = await dispatch(call, name, arguments)
            except TermkeepError as error:
                return types.CallToolResult(content=[_text(error_text(error))], is_error=True)
        if isinstance(reply, types.InputRequiredResult):
            return reply
        content = _content(call.caller, name, arguments, msgspec.to_builtins(reply))
        return types.CallToolResult(content=content, is_error=False)

    server: Server[Any] = Server(
        "termkeep",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # tracing; termkeep has no telemetry
    return server


async def serve(session: Session) -> None:
    """One relay's connection."""
    server = make_server(
        lambda context: session.call(str(context.request_id)), nearby=not session.hello.remote
    )
    lines = cast(Any, _Lines(session))
    # The transport's own way out, through a queue and a task, serves its refusals only.
    async with stdio_server(lines, lines) as (incoming, refusals), refusals:
        await server.run(incoming, lines, server.create_initialization_options())


def _arguments(call: Call, name: str, given: Json) -> Json:
    arguments = {key: value for key, value in given.items() if key != _IGNORED}
    params = OPERATIONS[name].params
    if "terminal" in params and not arguments.get("terminal"):
        claims = name in ("run", "send")
        arguments["terminal"] = own_shell(call, claims) if params["terminal"].required else None
    if name in ("wait", "stop") and "terminal" in arguments:  # a natural slip
        arguments.setdefault("terminals", arguments.pop("terminal"))
    return arguments


def _content(caller: Caller, name: str, arguments: Json, reply: Json) -> list[types.ContentBlock]:
    known_cwd = caller.told_cwds.get(reply.get("id", ""), caller.cwd)
    if reply.get("cwd") and reply["cwd"] != known_cwd:
        caller.told_cwds[reply["id"]] = reply["cwd"]
    content: list[types.ContentBlock] = [_text(reply_text(name, arguments, reply, known_cwd))]
    if reply.get("png"):
        content.append(types.ImageContent(type="image", data=reply["png"], mime_type="image/png"))
    return content


def _text(text: str) -> types.TextContent:
    # A file name may hold bytes that are not UTF-8.
    return types.TextContent(type="text", text=text.encode(errors="replace").decode())


class _Progress:
    """Tells a client that asked for it that a long wait goes on."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._pending: asyncio.TimerHandle | asyncio.Task[None] | None = None

    def __enter__(self) -> None:
        if self._context.meta and self._context.meta.get("progress_token") is not None:
            self._pending = asyncio.get_running_loop().call_later(1, self._begin)

    def __exit__(self, *_: object) -> None:
        if self._pending:
            self._pending.cancel()

    def _begin(self) -> None:
        self._pending = asyncio.create_task(self._report(time.monotonic() - 1))

    async def _report(self, began: float) -> None:
        while True:
            seconds = round(time.monotonic() - began)
            await self._context.session.report_progress(seconds, message=f"waited {seconds} s")
            await asyncio.sleep(_PROGRESS_PAUSE)


class _Lines(contextlib.AsyncExitStack):
    """A session as the text file of the SDK's stdio transport, and as its write stream."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session

    async def __aiter__(self) -> AsyncIterator[str]:
        with contextlib.suppress(OSError):  # the client has gone
            while line := await self._session.receive():
                yield line.decode(errors="replace")

    async def send(self, item: SessionMessage) -> None:
        await self.write(item.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n")

    async def write(self, text: str) -> None:
        with contextlib.suppress(OSError, RuntimeError):
            await self._session.send(text.encode())

    async def flush(self) -> None:
        pass
