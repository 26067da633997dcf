"""One call, carried out on one remote, and its reply in this machine's names."""

import math
from typing import Any

from termkeep.api import wire
from termkeep.api.declare import Operation
from termkeep.api.internal import StreamEnd, StreamRead, StreamWrite
from termkeep.api.operations import Exec, Interrupt, Read, Run, Stop, WithOutput
from termkeep.daemon import timing
from termkeep.daemon.call import Call
from termkeep.daemon.remotes.names import far_reader, rename, split
from termkeep.daemon.routing.masking import masked_reply, masked_text


async def forward(
    call: Call, name: str, operation: Operation[Any], patience: float | None = None, **changed: Any
) -> wire.Frame:
    """`changed` replaces arguments, and `patience` the time for which it waits out an outage.

    Nothing of the caller's environment goes along.
    """
    machine, caller = call.services.remotes.get(name), call.caller
    if not isinstance(operation, Stop | Interrupt):  # a locked keyring keeps nothing running
        await call.vault.load_saved()
    arguments, deadline = _with_defaults(call, operation, operation.given | changed)
    machine.use_agent(caller.env.get("SSH_AUTH_SOCK"))
    relayed = {
        "op": operation.name,
        "args": arguments,
        "reader": far_reader(caller),
        "interface": caller.interface,
        "person": caller.person,
        "input_guard": caller.input_guard,
        "age": call.clock.wall() - caller.since,
        "orphaned": call.orphaned,
    }
    begins = call.request and isinstance(operation, Run | Exec)
    request = f"{caller.reader} {call.request}" if begins else None
    deadline = deadline if patience is None else call.started + patience
    async with masked_text(call) as on_text:
        reply = await machine.call(relayed, deadline, request, on_text)
    return masked_reply(call, operation, rename(name, reply))


async def far_id(call: Call, name: str) -> str:
    """The id of the remote terminal that has this name, as this machine knows it."""
    machine, rest = split(name)
    id: str = (await forward(call, machine or "", Read(rest, tail=0)))["id"]
    return id


def _with_defaults(
    call: Call, operation: Operation[Any], arguments: wire.Frame
) -> tuple[wire.Frame, float]:
    """The caller's own defaults and limits hold on every machine. Also gives the deadline."""
    if isinstance(operation, StreamRead | StreamWrite | StreamEnd):
        return arguments, math.inf
    if isinstance(operation, WithOutput):
        arguments["max_bytes"] = call.max_bytes(arguments.get("max_bytes"))
    timeout = arguments.get("timeout")
    if "timeout" not in operation.params or (isinstance(operation, Read) and timeout is None):
        return arguments, call.started + timing.REMOTE_OUTAGE
    deadline = call.deadline(timeout)
    arguments["timeout"] = max(deadline - call.clock.now(), 0)
    return arguments, deadline
