"""`handoff`: ask the person to take the keyboard."""

import math

from termkeep.api.internal import AwaitPerson, Summon
from termkeep.api.operations import Handoff, Read
from termkeep.api.present import Json
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call
from termkeep.daemon.handlers import read
from termkeep.daemon.handlers.wait import wait_on_one
from termkeep.daemon.input import people
from termkeep.daemon.input.guard import check_live
from termkeep.daemon.reply.building import reply_to_wait
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.shell.inner import enter_shell
from termkeep.daemon.terminal import handoffs
from termkeep.daemon.terminal.terminal import Terminal

_MAX_REASON = 500


async def handle(call: Call, handoff: Handoff) -> Reply:
    terminal = call.terminal(handoff.terminal)
    _ask(call, terminal, handoff.reason)
    deadline = call.deadline(handoff.timeout if terminal.keyboard.request else 0)
    watch, why = await wait_on_one(call, terminal, Conditions(), deadline)
    if why == "shell" and watch.asking:
        watch.asking, why = None, "shell" if await enter_shell(terminal) else "handback"
    reply = await reply_to_wait(call, watch, why, None)
    if reply.why == "timeout" and terminal.keyboard.holder:
        reply.notes.append("the person has the keyboard; `wait` ends when they hand it back")
    elif reply.why == "timeout" and terminal.keyboard.request:
        reply.notes.append(
            f"ask the person to run `termkeep attach {terminal.record.id}` or `termkeep web`, "
            "then `wait`"
        )
    return reply


async def await_person(call: Call, handoff: AwaitPerson) -> Reply:
    if call.terminal(handoff.terminal).keyboard.request:
        return await handle(call, handoff)
    return await read.handle(call, Read(handoff.terminal))


async def summon(call: Call, summon: Summon) -> Json:
    terminal = call.registry.get(call.caller.workspace, summon.terminal)
    keyboard = terminal.keyboard
    if summon.step == "ask":
        _ask(call, call.use(terminal), summon.reason)
    elif summon.step == "decline" and keyboard.request and not keyboard.holder:
        keyboard.end("declined")
    elif summon.step == "outlast":
        await terminal.until(lambda: not keyboard.request, math.inf)
    return {
        "terminal": terminal.name,
        "id": terminal.id,
        "request": keyboard.request,
        "held": bool(keyboard.holder),
        "notes": call.notes,
    }


def _ask(call: Call, terminal: Terminal, reason: str | None) -> None:
    """Nobody is asked for a password whose prompt has gone since the caller last looked."""
    check_live(terminal)
    keyboard, cursor = terminal.keyboard, call.cursor(terminal)
    people.review(terminal)
    subject = people.subject_of(terminal)
    missed = handoffs.has_lapsed(terminal, cursor.reader) or cursor.reader.saw_password
    if missed and not (keyboard.request or keyboard.holder or (subject and subject.password)):
        call.notes.append("nobody was asked, as the question is over; call again if need be")
        return
    reason = reason or keyboard.request or "An agent asks for your help."
    if keyboard.subject and keyboard.subject.password:
        subject = keyboard.subject
    keyboard.ask(call.vault.mask(reason)[:_MAX_REASON], subject)
    cursor.awaits_person()
