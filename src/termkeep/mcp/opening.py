"""The start of a relay's connection, which in a new daemon comes before the SDK has loaded.

That takes longer than all the rest of a cold start, and a client shows nothing until it has the
tool list. So the usual handshake and the list get the SDK's own answers from here meanwhile.
"""

from typing import Literal

import msgspec
from msgspec import Struct, field

from termkeep.api.present import Json
from termkeep.daemon.loading import load
from termkeep.daemon.session import Session
from termkeep.mcp.tools import INSTRUCTIONS, SERVER, TOOLS


class _Client(Struct):
    name: str
    version: str


class _Hello(Struct, rename="camel"):
    protocol_version: Literal["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
    capabilities: Json
    client_info: _Client


class _Message(Struct, tag_field="method"):
    jsonrpc: Literal["2.0"]


class _Initialize(_Message, tag="initialize"):
    id: str  # the relay's
    params: _Hello


class _Initialized(_Message, tag="notifications/initialized", forbid_unknown_fields=True):
    params: Json = field(default_factory=dict)


class _ListTools(_Message, tag="tools/list"):
    id: str
    params: dict[Literal["_meta"], dict[Literal["progressToken"], str | int]] | None = None


_STEPS = _Initialize, _Initialized, _ListTools


async def serve(session: Session) -> None:
    server = load("termkeep.mcp.server")
    heard = []  # the SDK has these too, and the relay drops a second answer
    for step in () if server.done() else _STEPS:
        heard.append(await session.receive())
        try:
            message = msgspec.json.decode(heard[-1], type=step)
        except (ValueError, RecursionError):
            break
        if isinstance(message, _Initialize | _ListTools):
            answer = {"jsonrpc": "2.0", "id": message.id, "result": _result(message)}
            await session.send_frame(answer)
    await (await server).serve(session, heard)


def _result(request: _Initialize | _ListTools) -> Json:
    if isinstance(request, _ListTools):
        return {"tools": TOOLS}
    return {
        "protocolVersion": request.params.protocol_version,
        "capabilities": {"tools": {"listChanged": False}},
        "serverInfo": SERVER,
        "instructions": INSTRUCTIONS,
    }
