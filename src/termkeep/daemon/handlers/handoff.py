"""`handoff`: ask the person to take the keyboard."""

from termkeep.api.operations import Handoff
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call
from termkeep.daemon.guard import check_live
from termkeep.daemon.handlers.wait import wait_on_one
from termkeep.daemon.waiting import Conditions

_MAX_REASON = 500


async def handle(call: Call, handoff: Handoff) -> Reply:
    terminal = call.terminal(handoff.terminal)
    check_live(terminal)
    terminal.keyboard.ask((handoff.reason or "An agent asks for your help.")[:_MAX_REASON])
    reply = await wait_on_one(call, terminal, Conditions(), call.deadline(handoff.timeout), None)
    if reply.why == "timeout":
        reply.notes.append(
            f"ask the person to run `termkeep attach {terminal.record.id}`, then `wait`"
        )
    return reply
