"""`handoff`: ask the person to take the keyboard."""

from termkeep.api.operations import Handoff
from termkeep.api.replies import Reply
from termkeep.daemon import takeover
from termkeep.daemon.call import Call
from termkeep.daemon.handlers.wait import wait_on_one
from termkeep.daemon.still_there import check_live
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waiting import Conditions

_MAX_REASON = 500


async def handle(call: Call, handoff: Handoff) -> Reply:
    terminal = ask(call, handoff)
    reply = await wait_on_one(call, terminal, Conditions(), call.deadline(handoff.timeout), None)
    if reply.why == "timeout" and terminal.keyboard.holder:
        reply.notes.append("the person has the keyboard; `wait` ends when they hand it back")
    elif reply.why == "timeout":
        reply.notes.append(
            f"ask the person to run `termkeep attach {terminal.record.id}` or `termkeep web`, "
            "then `wait`"
        )
    return reply


def ask(call: Call, handoff: Handoff) -> Terminal:
    terminal = call.terminal(handoff.terminal)
    check_live(terminal)
    reason = handoff.reason or terminal.keyboard.request or "An agent asks for your help."
    masked = call.registry.vault.secrets.mask_text(reason)
    takeover.ask(call.registry, terminal, masked[:_MAX_REASON])
    return terminal
