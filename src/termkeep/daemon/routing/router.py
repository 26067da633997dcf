"""Which machines a call is for."""

from typing import Any

import msgspec

from termkeep.api.declare import Operation
from termkeep.api.errors import InvalidArgs
from termkeep.api.internal import AwaitPerson, StreamEnd
from termkeep.api.management import MANAGEMENT, Events, Export, Share, Web
from termkeep.api.operations import OPERATIONS, Exec, List, Stop, Wait
from termkeep.api.replies import Reply, reply_type
from termkeep.daemon.call import Call, Handler
from termkeep.daemon.remotes.names import split
from termkeep.daemon.routing import listing, stopping, waiting
from termkeep.daemon.routing.forwarding import far_id, forward

_REPLIES = {name: reply_type(one) for name, one in OPERATIONS.items()}
_REPLIES |= {StreamEnd.name: Reply, AwaitPerson.name: Reply}

# A terminal's names on each machine, where None is this one.
Names = dict[str | None, list[str]]


async def route(call: Call, operation: Operation[Any], here: Handler) -> Any:
    """`here` carries an operation out on this machine."""
    given, remotes = operation.given, call.services.remotes
    if call.caller.relayed:
        return await here(call, operation)
    if remotes.machines and isinstance(operation, Events):
        await remotes.follow_all()
    elif remotes.machines:
        remotes.resume_news(call.caller.reader)
    if isinstance(operation, Web | Share) and split(operation.terminal or "")[0]:
        operation.terminal = await far_id(call, operation.terminal or "")
    if operation.name in MANAGEMENT and not isinstance(operation, Export):
        return await here(call, operation)
    names: Names = {}
    for name in given.get("terminals") or filter(None, [given.get("terminal")]):
        machine, rest = split(name)
        names.setdefault(machine and remotes.get(machine).name, []).append(rest)
    if isinstance(operation, Exec) and operation.machine:
        return await _on_one(call, operation.machine, operation, machine=None)
    if remotes.machines and isinstance(operation, List):
        return await listing.list_all(call, operation, here)
    if remotes.machines and isinstance(operation, Stop):
        return await stopping.stop_all(call, operation, names, here)
    if remotes.machines and isinstance(operation, Wait) and len(names) != 1:
        reply = await waiting.wait_on_all(call, operation, names, here)
        if split(reply.id)[0]:
            remotes.unfinished.note(call.caller.reader, reply)
        return reply
    if names.keys() <= {None}:
        return await here(call, operation)
    (machine, there), *others = names.items()
    if others or machine is None:
        raise InvalidArgs(f"{operation.name} takes terminals of one machine.", "Make a call each.")
    if "terminals" in given:
        return await _on_one(call, machine, operation, terminals=there)
    return await _on_one(call, machine, operation, terminal=there[0] or None)


async def _on_one(call: Call, name: str, operation: Operation[Any], **changed: Any) -> Any:
    if operation.given.get("output") is not None:
        raise InvalidArgs(
            "This call cannot write a file for a remote terminal.",
            "Leave `output` out, or use the command line or Python, which write it themselves.",
        )
    answer = await forward(call, name, operation, **changed)
    if operation.name not in _REPLIES:
        return answer
    reply = msgspec.convert(answer, _REPLIES[operation.name])
    if isinstance(reply, Reply):
        reply.notes += call.notes
        call.services.remotes.unfinished.note(call.caller.reader, reply)
    return reply
