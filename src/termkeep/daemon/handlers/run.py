"""`run`: one command in a terminal's shell."""

import asyncio
import os
from contextlib import nullcontext

from termkeep.api.errors import Exited, NotFound
from termkeep.api.operations import Run
from termkeep.api.replies import Reply
from termkeep.core.shell.messages import Notice
from termkeep.daemon import timing
from termkeep.daemon.call import Call, outcome_unknown
from termkeep.daemon.input.guard import check_free, check_target
from termkeep.daemon.reply.backlog import add_apart
from termkeep.daemon.reply.building import reply_to_wait
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.reply.waiting import Watch
from termkeep.daemon.shell.elsewhere import check_was_local
from termkeep.daemon.shell.inner import wait_and_enter
from termkeep.daemon.shell.prompt import busy, reach_prompt
from termkeep.daemon.shell.start_up import see_through
from termkeep.daemon.shell.submitting import submit
from termkeep.daemon.terminal.plan import Plan
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.store.records import Program

_SEARCHED_COMMANDS = 256


async def handle(call: Call, run: Run) -> Reply:
    conditions, deadline = Conditions.of(run), call.deadline(run.timeout)
    registry, caller = call.registry, call.caller
    if call.orphaned and not _never_ran(call, run):
        return await _resume(call, run, conditions, deadline)
    terminal = registry.find(caller.workspace, run.terminal) or registry.create(
        caller, run.terminal
    )
    call.use(terminal)
    arrived_at = terminal.target if terminal.turn.locked() else None
    call.queued = True
    await _take_turn(terminal, deadline)
    call.queued = False
    try:
        if terminal.removed:
            raise NotFound(
                f"{terminal.name} was removed. Nothing ran.", "Call again for a new one."
            )
        if terminal.record.launch:
            check_free(terminal, caller)
            check_was_local(terminal)
            check_target(call.cursor(terminal), program=False, saw=arrived_at)
        first = not terminal.record.launch
        patience = call.deadline(timing.PROMPT) if run.timeout == 0 else deadline
        needs_shell = not terminal.live or terminal.life.changing.locked()
        if needs_shell and (plan := await _start_shell(call, terminal, run)):
            await see_through(call, terminal, plan, Conditions(), patience)
        unready = terminal.shell.phase != "ready" or terminal.machine.typed_ahead
        if unready and (reply := await reach_prompt(call, terminal, run, patience)):
            return reply
        watch = await submit(call, terminal, run, conditions, own_setup=not (first and call.new))
        why = await wait_and_enter(watch, deadline)
        reply = await reply_to_wait(call, watch, why, run.max_bytes)
        if why == "done" and conditions.exact and run.command.rstrip().endswith("&"):
            reply.notes.append("`wait` can await them from the background job")
        add_apart(call, terminal, reply, watch.ranges()[0][0], call.max_bytes(run.max_bytes))
        return reply
    finally:
        terminal.turn.release()
        if not terminal.record.launch and not terminal.life.changing.locked():
            registry.remove(terminal)


def _never_ran(call: Call, run: Run) -> bool:
    """A command is on record before it is typed, so a whole record without it is proof."""
    terminal = call.registry.find(call.caller.workspace, run.terminal)
    began = call.clock.wall() - call.seconds
    last = terminal.stack.last_command if terminal else 0
    recent = terminal.history.commands(last - _SEARCHED_COMMANDS, last) if terminal else []
    whole = len(recent) == last or any(command.started < began for command in recent)
    unrecorded = whole and all(command.request != call.request for command in recent)
    return unrecorded and call.services.storage.is_complete_since(began)


async def _resume(call: Call, run: Run, conditions: Conditions, deadline: float) -> Reply:
    """Go on waiting for the command that an earlier daemon typed. It is never typed again."""
    terminal = call.registry.find(call.caller.workspace, run.terminal)
    if not terminal:
        raise outcome_unknown()
    call.use(terminal)
    open_commands = [shell.command for shell in terminal.stack.shells if shell.command]
    known = (*open_commands, *terminal.history.finished)
    command = next((command for command in known if command.request == call.request), None)
    if not command:
        raise outcome_unknown()
    watch = Watch(terminal, conditions, lambda: [command.span(terminal.log.end)])
    watch.command = command
    # It takes its turn back, so that the calls that were queued behind it still are.
    async with nullcontext() if terminal.turn.locked() else terminal.turn:
        why = await wait_and_enter(watch, deadline)
        if why == "done" and command.exit_code is None:
            raise outcome_unknown()
        return await reply_to_wait(call, watch, why, run.max_bytes)


async def _take_turn(terminal: Terminal, deadline: float) -> None:
    patience = max(deadline - terminal.clock.now(), timing.TICK)
    try:
        async with asyncio.timeout(patience) if terminal.turn.locked() else nullcontext():
            await terminal.turn.acquire()
    except TimeoutError:
        raise busy(terminal) from None


async def _start_shell(call: Call, terminal: Terminal, run: Run) -> Plan | None:
    async with terminal.life.changing:
        if terminal.live:
            return None
        check_was_local(terminal)
        record = terminal.record
        program, env = Program(cwd=run.cwd), run.env or {}
        if record.launch:
            program = Program(shell=record.program.shell, cwd=_last_directory(call, terminal, run))
            env = call.vault.envs.get(record.id, {})
            what = "the last one" if terminal.shell.dialect else "this terminal's program"
            call.notes.append(f"this is a new shell: {what} had exited")
        plan = await call.services.planner.plan(call.caller, program, env)
        if record.program.command is not None:
            plan.stored = record.program
        await call.launch(terminal, plan)
        return plan


def _last_directory(call: Call, terminal: Terminal, run: Run) -> str | None:
    """Where a new shell starts. Fails once rather than run a command in another directory."""
    last = terminal.shell.cwd
    if last is None or os.path.isdir(last):
        return last
    terminal.step(Notice.DIRECTORY_LOST)
    if run.cwd is not None:
        return None
    raise Exited(
        f"The shell of {terminal.name} has exited, and its directory {last!r} is gone or holds a "
        "secret. Nothing ran.",
        f"Pass cwd, or call again to run in {call.caller.cwd}.",
    )
