"""`handoff` for a client that can show its user a link.

The link goes to the client and never into a tool's result, which a model reads. It works once, and
opens only the terminal in question.
"""

import asyncio
import contextlib
import secrets
from typing import Any

import mcp.types as types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from termkeep.api.errors import TermkeepError
from termkeep.api.internal import AwaitPerson, Summon
from termkeep.api.operations import Handoff
from termkeep.api.present import Json, printable
from termkeep.api.validation import validate
from termkeep.daemon import timing
from termkeep.daemon.call import Call
from termkeep.daemon.dispatch import dispatch
from termkeep.daemon.handlers.handoff import summon
from termkeep.daemon.remotes.names import split
from termkeep.daemon.routing.router import route

_Context = ServerRequestContext[Any, Any]

_KEY = "handoff"
_REFUSALS = ("decline", "cancel")  # the second is what Esc gives

_outlasting: set[asyncio.Task[None]] = set()  # the loop holds a task only weakly


class AskFirst(Exception):
    """Has a stateless client answer a request of ours, and then call again."""

    def __init__(self, key: str, request: types.InputRequest) -> None:
        self.result = types.InputRequiredResult(input_requests={key: request}, request_state=key)


def can_elicit(context: _Context, call: Call, nearby: bool) -> bool:
    """A link to this machine's loopback is of use only to a client that is `nearby`."""
    capabilities, site = context.session.client_capabilities, call.services.port.site
    if not (capabilities and capabilities.elicitation) or capabilities.elicitation.url is None:
        return False
    reachable = nearby or context.request is not None
    can_ask = _is_modern(context) or context.session.can_send_request
    return reachable and can_ask and (site is None or site.web)


async def hand_off(
    context: _Context,
    params: types.CallToolRequestParams,
    call: Call,
    arguments: dict[str, Any],
) -> Any:
    handoff = validate(Handoff, arguments)
    if params.request_state == _KEY:
        answer = (params.input_responses or {}).get(_KEY)
        if getattr(answer, "action", None) in _REFUSALS:
            await _summon(call, handoff.terminal, "decline")
        return await _go_on(call, handoff)
    asked = await _summon(call, handoff.terminal, "ask", handoff.reason)
    if asked["held"] or not asked["request"]:
        return await _go_on(call, handoff)
    question = await _question(context, call, asked)
    if _is_modern(context):
        raise AskFirst(_KEY, types.ElicitRequest(params=question))
    return await _ask_and_wait(context, call, handoff, question)


async def _ask_and_wait(
    context: _Context,
    call: Call,
    handoff: Handoff,
    question: types.ElicitRequestURLParams,
) -> Any:
    """Side by side, as the person may come another way and leave the question open."""
    id = secrets.token_hex(8)
    waiting = asyncio.create_task(_go_on(call, handoff))

    async def declines() -> bool:
        with contextlib.suppress(MCPError):
            answer = await context.session.elicit_url(
                question.message, question.url, id, context.request_id
            )
            return answer.action in _REFUSALS
        return False

    asking = asyncio.create_task(declines())
    try:
        await asyncio.wait([waiting, asking], return_when=asyncio.FIRST_COMPLETED)
        if asking.done() and asking.result() and not waiting.done():
            await _summon(call, handoff.terminal, "decline")
            return await waiting
        reply = await waiting
        if reply.why != "timeout":
            await context.session.send_elicit_complete(id, context.request_id)
        return reply
    finally:
        waiting.cancel()
        asking.cancel()


async def _go_on(call: Call, handoff: Handoff) -> Any:
    return await dispatch(call, AwaitPerson.name, handoff.given, manage=True)


async def _summon(call: Call, terminal: str, step: str, reason: str | None = None) -> Json:
    state: Json = await route(call, Summon(terminal=terminal, step=step, reason=reason), summon)
    call.notes += [note for note in state["notes"] if note not in call.notes]
    return state


async def _question(context: _Context, call: Call, asked: Json) -> types.ElicitRequestURLParams:
    port, id = call.services.port, asked["id"]
    site = await call.services.tasks.finish(port.dashboard())
    base = site.link_base
    if context.request is not None and not site.public_url:
        base = str(context.request.base_url).removesuffix("/")
    # A client on this machine gives the link to a browser as an argument.
    own = context.request is None and site.loopback and not site.public_url
    code, _ = port.grants.issue("code", timing.CODE_LIFE, id, own=own)
    if split(id)[0]:
        _outlasting.add(task := asyncio.create_task(_end_link_with_request(call, id)))
        task.add_done_callback(_outlasting.discard)
    return types.ElicitRequestURLParams(
        message=printable(f"The terminal {asked['terminal']} needs you: {asked['request']}"),
        url=f"{base}/open/{code}",
    )


async def _end_link_with_request(call: Call, id: str) -> None:
    """Only its own machine sees a request end. If that cannot be asked, the link ends too."""
    with contextlib.suppress(TimeoutError):  # it has expired by then
        async with asyncio.timeout(timing.CODE_LIFE + timing.HANDOFF_LIFE):
            with contextlib.suppress(TermkeepError):
                await _summon(Call(call.services, call.caller), id, "outlast")
        call.services.port.grants.end_handoff(id)


def _is_modern(context: _Context) -> bool:
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS
