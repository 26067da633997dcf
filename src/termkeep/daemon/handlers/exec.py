"""`exec`: one command in a terminal of its own."""

import asyncio

from termkeep.api.internal import NOT_EXACT, StreamBegin
from termkeep.api.operations import Exec
from termkeep.api.replies import Reply, Why
from termkeep.daemon.call import Call, outcome_unknown
from termkeep.daemon.reply.building import reply_to_wait
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.reply.waiting import Watch
from termkeep.daemon.shell.inner import wait_and_enter
from termkeep.daemon.terminal.pipes import Piping
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.store.records import Program


async def handle(call: Call, exec: Exec) -> Reply:
    terminal = (call.orphaned and _launched_earlier(call)) or await launch(call, exec)
    conditions = Conditions(until_done=exec.until_done, given=exec.until_done)
    watch = Watch(terminal, conditions, lambda: [(0, terminal.log.end)])
    try:
        why = await wait_and_enter(watch, call.deadline(exec.timeout))
    finally:
        ends = terminal.pipes.take_ends() if terminal.pipes else {}
    if not ends:
        if not exec.tty:
            call.notes.append("after a restart of the daemon, stdout and stderr are merged")
        return await reply(call, watch, why, exec.max_bytes)
    # The streams stand in for the log's text.
    call.cursor(terminal).mark_read([(0, terminal.log.end)])
    answer = await reply(call, Watch(terminal, conditions, list), why, None)
    answer.output, answer.stderr = ends["stdout"].text(), ends["stderr"].text()
    answer.omitted = sum(one.omitted for one in ends.values())
    if terminal.pipes and terminal.pipes.has_masked:
        answer.notes.append(NOT_EXACT)
    if answer.omitted and answer.exit_code:
        find = terminal.output.transcript.failure_line
        cause = await asyncio.to_thread(find, [(0, terminal.log.end)])
        if cause.removesuffix("…") not in answer.output + answer.stderr:
            answer.notes.append(f"among the omitted lines: {cause}")
    return answer


async def reply(call: Call, watch: Watch, why: Why, max_bytes: int | None) -> Reply:
    terminal, kill_at = watch.terminal, watch.terminal.record.kill_at
    if why == "exit" and kill_at and call.clock.wall() >= kill_at:
        call.notes.append("ended by kill_after")
        async with terminal.life.changing:  # held until the whole tree is gone
            pass
    return await reply_to_wait(call, watch, why, max_bytes)


async def launch(call: Call, exec: Exec) -> Terminal:
    registry, caller = call.registry, call.caller
    plan = await call.services.planner.plan(
        caller, Program(exec.command, cwd=exec.cwd), exec.env or {}
    )
    plan.stdin, plan.kill_after = exec.stdin, exec.kill_after
    if isinstance(exec, StreamBegin):
        plan.piping = Piping(streams=True, stdin=exec.piped_stdin)
    elif not exec.tty:
        plan.piping = Piping(budget=call.max_bytes(exec.max_bytes))
    terminal = registry.create(caller, registry.free_name(caller.workspace, "exec"))
    async with terminal.life.changing:
        await call.launch(terminal, plan)
    return terminal


def _launched_earlier(call: Call) -> Terminal | None:
    """By the daemon that first had this call. None only if it is certain that it was not."""
    for terminal in reversed(call.registry.of(call.caller.workspace)):
        first = terminal.history.commands(1, 1) if terminal.name.startswith("exec") else []
        if first and first[0].request == call.request:
            return call.use(terminal)
    if not call.services.storage.is_complete_since(call.clock.wall() - call.seconds):
        raise outcome_unknown()
    return None
