"""Answers ordinary tool calls without the SDK's layers, which cost half as much as a command."""

import asyncio
import contextlib
from typing import Literal

import msgspec
from msgspec import Struct, field

from termkeep.api import wire
from termkeep.api.errors import TermkeepError
from termkeep.api.operations import OPERATIONS
from termkeep.api.present import Json
from termkeep.api.wording import PREFIX
from termkeep.daemon.call import Call
from termkeep.daemon.rpc.leases import MAX_CALLS
from termkeep.daemon.rpc.session import Session
from termkeep.mcp.callers import Callers
from termkeep.mcp.calls import Progress, ToolCall, failure
from termkeep.mcp.opening import ENVELOPE, STATELESS, Offer, claims_protocol, stateless_offer

_TOOLS = {PREFIX + name: name for name in OPERATIONS}


class _Params(Struct, forbid_unknown_fields=True):
    name: str
    arguments: Json = field(default_factory=dict)
    meta: Json = field(default_factory=dict, name="_meta")


class _Request(Struct, forbid_unknown_fields=True):
    jsonrpc: Literal["2.0"]
    method: Literal["tools/call"]
    id: str  # the relay's
    params: _Params


_decode = msgspec.json.Decoder(_Request).decode


class Shortcut:
    """As in the SDK, the first request decides whether the connection is a stateless one."""

    def __init__(self, session: Session, callers: Callers) -> None:
        self._session, self._callers = session, callers
        self.offer: Offer | None = None  # the first
        self.opening: list[bytes] = []  # what brings the SDK to the same point
        self._is_sdks = False  # the SDK has had the first request, and so has all of them
        self._ahead: str | None = None  # on its way through the SDK, and not to be overtaken

    def open(self, offer: Offer, message: Json) -> None:
        self.offer = offer
        messages = [message, {"method": "notifications/initialized"}]
        if offer.version == STATELESS:
            params = {"_meta": message["params"]["_meta"]}
            messages = [{"method": "server/discover", "params": params}]
        messages[0] = messages[0] | {"id": "termkeep-replay"}
        self.opening = [wire.encode({"jsonrpc": "2.0"} | one) for one in messages]

    def is_open_to(self, stateless: Offer | None) -> bool:
        """Whether a request that has this offer, or has none, belongs on this connection."""
        return self.offer is not None and (self.offer.version == STATELESS) == bool(stateless)

    def leave_to_sdk(self) -> None:
        self._is_sdks = self.offer is None

    def take(self, line: bytes) -> bool:
        """Whether this line is answered here."""
        try:
            request = _decode(line)
        except (ValueError, RecursionError):
            return False
        params, answering = request.params, self._session.answering
        if not (name := _TOOLS.get(params.name)):
            return False
        stateless = stateless_offer(params.meta)
        if stateless and not (self.offer or self._is_sdks):  # as after a restart of the daemon
            self.open(stateless, {"params": {"_meta": params.meta}})
        is_usual = self.is_open_to(stateless) and (stateless or not claims_protocol(params.meta))
        if not (is_usual and (offer := stateless or self.offer)):
            return False
        tool_call = ToolCall(name, params.arguments, params.meta, offer)
        if name == "handoff" and "elicitation" in offer.capabilities:
            return False
        if self._ahead or len(answering) >= MAX_CALLS or self._callers.must_ask_roots(tool_call):
            self._ahead = request.id
            return False
        call = self._session.call(request.id)
        answering[request.id] = asyncio.create_task(self._answer(call, tool_call, request.id))
        return True

    def begun(self, request: str) -> None:
        if request == self._ahead:
            self._ahead = None

    async def _answer(self, call: Call, tool_call: ToolCall, id: str) -> None:
        token = tool_call.meta.get("progressToken")

        async def report(progress: int, message: str) -> None:
            params = {"progressToken": token, "progress": progress, "message": message}
            await self._send({"method": "notifications/progress", "params": params})

        try:
            with Progress(call.clock, None if token is None else report):
                result = await self._callers.answer(call, tool_call)
        except TermkeepError as error:
            result = failure(error)
        finally:
            self._session.answering.pop(id, None)
        envelope = ENVELOPE if tool_call.offer.version == STATELESS else {}
        await self._send({"id": id, "result": result | envelope})

    async def _send(self, message: Json) -> None:
        with contextlib.suppress(OSError, RuntimeError):  # the client has gone
            await self._session.send(msgspec.json.encode({"jsonrpc": "2.0"} | message) + b"\n")
