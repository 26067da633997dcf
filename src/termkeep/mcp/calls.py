"""One tool call, from a model's arguments to its result."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from termkeep.api.errors import TermkeepError
from termkeep.api.operations import OPERATIONS
from termkeep.api.present import Json
from termkeep.daemon.call import Call
from termkeep.mcp.own_shell import own_shell
from termkeep.mcp.tools import error_text, reply_text

Report = Callable[[int, str], Awaitable[None]]

_FIRST_PROGRESS, _PROGRESS_PAUSE = 1.0, 2.0
_IGNORED = "wait_for_previous"  # Gemini CLI adds it to every call


def arguments_of(call: Call, name: str, given: Json) -> Json:
    arguments = {key: value for key, value in given.items() if key != _IGNORED}
    params = OPERATIONS[name].params
    if "terminal" in params and not arguments.get("terminal"):
        claims = name in ("run", "send")
        arguments["terminal"] = own_shell(call, claims) if params["terminal"].required else None
    if name in ("wait", "stop") and "terminal" in arguments:  # a natural slip
        arguments.setdefault("terminals", arguments.pop("terminal"))
    return arguments


def success(call: Call, name: str, arguments: Json, answer: Any) -> Json:
    caller, reply = call.caller, msgspec.to_builtins(answer)
    known_cwd = caller.told_cwds.get(reply.get("id", ""), caller.cwd)
    if reply.get("cwd") and reply["cwd"] != known_cwd:
        caller.told_cwds[reply["id"]] = reply["cwd"]
    content = [_text(reply_text(name, arguments, reply, known_cwd))]
    if reply.get("png"):
        content.append({"type": "image", "data": reply["png"], "mimeType": "image/png"})
    return {"content": content, "isError": False}


def failure(error: TermkeepError) -> Json:
    return {"content": [_text(error_text(error))], "isError": True}


def _text(text: str) -> Json:
    # A file name may hold bytes that are not UTF-8.
    return {"type": "text", "text": text.encode(errors="replace").decode()}


class Progress:
    """Tells a client that asked for it that a long wait goes on."""

    def __init__(self, report: Report | None) -> None:
        self._report = report
        self._pending: asyncio.TimerHandle | asyncio.Task[None] | None = None

    def __enter__(self) -> None:
        if self._report:
            loop = asyncio.get_running_loop()
            self._pending = loop.call_later(_FIRST_PROGRESS, self._begin, self._report)

    def __exit__(self, *_: object) -> None:
        if self._pending:
            self._pending.cancel()

    def _begin(self, report: Report) -> None:
        self._pending = asyncio.create_task(_keep_reporting(report))


async def _keep_reporting(report: Report) -> None:
    began = time.monotonic() - _FIRST_PROGRESS
    while True:
        seconds = round(time.monotonic() - began)
        await report(seconds, f"waited {seconds} s")
        await asyncio.sleep(_PROGRESS_PAUSE)
