"""Calls that another machine's daemon passes on. One link carries those of all its callers."""

import dataclasses
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from termkeep.api import wire
from termkeep.api.errors import InvalidArgs
from termkeep.api.management import Events
from termkeep.api.validation import validate
from termkeep.daemon.call import Call, Handler
from termkeep.daemon.dispatch import dispatch
from termkeep.daemon.events import Journaled, LifeChanged
from termkeep.daemon.waker import Waker

_MAX_EVENTS = 1000
_FIRST_EVENTS = 100  # for a daemon that has had none yet


class Relayed(Struct):
    op: str
    reader: Annotated[str, Meta(min_length=1, max_length=200)]
    args: dict[str, Any] = {}
    interface: str = "cli"
    person: bool = False
    input_guard: bool = True
    age: float = 0.0  # seconds since its caller connected
    orphaned: bool = False
    seq: int | None = None  # the last of our events that the other daemon has
    erased_at: float | None = None  # it knows of our removals up to then


async def answer(call: Call, arguments: wire.Frame, open_tunnel: Handler) -> wire.Frame:
    """The reply comes with the events before it, so that none of those is later taken for news."""
    try:
        relayed = msgspec.convert(arguments, Relayed)
    except msgspec.ValidationError as error:
        raise InvalidArgs(f"Bad relayed call: {error}.", "Use termkeep's own client.") from None
    caller = dataclasses.replace(
        call.caller,
        reader=relayed.reader,
        interface=relayed.interface,
        person=relayed.person,
        input_guard=relayed.input_guard,
        since=call.clock.wall() - relayed.age,
        relayed=True,
    )
    call.act_for(caller)
    call.orphaned |= relayed.orphaned
    journal, seq = call.services.journal, relayed.seq
    if seq is None or seq > journal.last:  # the latter once this machine has been made anew
        seq = max(journal.last - _FIRST_EVENTS, 0)
    if relayed.op == "events":
        reply = None
        await _await_news(call, relayed, seq)
    elif relayed.op == "tunnel":
        call.through = None  # it ends with its link, and so does what it calls
        reply = await open_tunnel(call, relayed.args)
    else:
        reply = await dispatch(call, relayed.op, relayed.args, manage=True)
    if entries := journal.since(seq)[:_MAX_EVENTS]:
        call.services.storage.flush()  # or after a crash the next daemon could reuse a number
    return {
        "answer": reply,
        "events": [entry for entry in entries if entry.workspace == call.caller.workspace],
        "seq": entries[-1].seq if entries else seq,
        "erased": [] if relayed.erased_at == journal.erased_at else list(journal.erased()),
        "erased_at": journal.erased_at,
    }


async def _await_news(call: Call, relayed: Relayed, seq: int) -> None:
    """Until there is an event or a removal that the other daemon does not know of."""
    journal, deadline = call.services.journal, call.started + validate(Events, relayed.args).timeout
    with Waker(call.services.events, call.clock, Journaled, LifeChanged) as waker:
        while (journal.last, journal.erased_at) == (seq, relayed.erased_at):
            if call.clock.now() >= deadline:
                return
            await waker.sleep(deadline)
