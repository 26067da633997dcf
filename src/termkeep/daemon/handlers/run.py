"""`run`: one command in a terminal's shell."""

import asyncio
import os
import shutil
import time
from contextlib import nullcontext

from termkeep.api.errors import Exited, NotFound
from termkeep.api.limits import MIB
from termkeep.api.operations import Run
from termkeep.api.replies import Reply
from termkeep.daemon.call import Call, outcome_unknown
from termkeep.daemon.launching import launch, plan
from termkeep.daemon.nesting import place
from termkeep.daemon.readying import busy, reach_prompt
from termkeep.daemon.replying import reply_to_wait
from termkeep.daemon.still_there import check_still_there
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waiting import Conditions, Watch, wait
from termkeep.shells import DIALECTS, Submission
from termkeep.store.records import Program

# Most commands are over by then, and a probe would only delay their reply.
_PROBE_DELAY = 0.003
_SEARCHED_COMMANDS = 256
_PROMPT_TIME = 30.0  # what a timeout of 0 allows a shell for reaching its prompt


async def handle(call: Call, run: Run) -> Reply:
    conditions, deadline = Conditions.of(run), call.deadline(run.timeout)
    registry, caller = call.registry, call.caller
    if call.orphaned and not _never_ran(call, run):
        return await _resume(call, run, conditions, deadline)
    terminal = registry.find(caller.workspace, run.terminal) or registry.create(
        caller, run.terminal
    )
    arrived_at = terminal.front if terminal.turn.locked() else None
    call.queued = True
    await _take_turn(terminal, deadline)
    call.queued = False
    try:
        if terminal.removed:
            raise NotFound(
                f"{terminal.name} was removed. Nothing ran.", "Call again for a new one."
            )
        if terminal.record.launch:
            terminal.check_free(caller)
            check_still_there(call, terminal, program=False, saw=arrived_at)
        first = not terminal.record.launch
        if not terminal.live or terminal.lifecycle.locked():
            await _start_shell(call, terminal, run)
        if terminal.shell.phase != "ready":
            patience = call.deadline(_PROMPT_TIME) if run.timeout == 0 else deadline
            if reply := await reach_prompt(call, terminal, run, patience):
                return reply
        watch = await _submit(call, terminal, run, conditions, own_setup=not (first and call.new))
        return await reply_to_wait(call, watch, await wait(watch, deadline), run.max_bytes)
    finally:
        terminal.turn.release()
        if not terminal.record.launch and not terminal.lifecycle.locked():
            registry.remove(terminal)


def _never_ran(call: Call, run: Run) -> bool:
    """A command is on record before it is typed, so a whole record without it is proof."""
    terminal = call.registry.find(call.caller.workspace, run.terminal)
    began = time.time() - (time.monotonic() - call.started)
    if not (terminal and terminal.live and terminal.record.started < began):
        return False
    last = terminal.stack.state.last_command
    recent = terminal.ledger.commands(last - _SEARCHED_COMMANDS, last)
    whole = len(recent) == last or any(command.started < began for command in recent)
    recorded = shutil.disk_usage(call.registry.storage.home).free > MIB
    return whole and recorded and all(command.request != call.request for command in recent)


async def _resume(call: Call, run: Run, conditions: Conditions, deadline: float) -> Reply:
    """Go on waiting for the command that an earlier daemon typed. It is never typed again."""
    terminal = call.registry.find(call.caller.workspace, run.terminal)
    if not terminal:
        raise outcome_unknown()
    open_commands = [shell.command for shell in terminal.stack.state.shells if shell.command]
    known = (*open_commands, *terminal.ledger.finished)
    command = next((command for command in known if command.request == call.request), None)
    if not command:
        raise outcome_unknown()
    watch = Watch(terminal, conditions, lambda: [command.span(terminal.log.end)])
    watch.command = command
    # It takes its turn back, so that the calls that were queued behind it still are.
    async with nullcontext() if terminal.turn.locked() else terminal.turn:
        why = await wait(watch, deadline)
        if why == "done" and command.exit_code is None:
            raise outcome_unknown()
        return await reply_to_wait(call, watch, why, run.max_bytes)


async def _take_turn(terminal: Terminal, deadline: float) -> None:
    try:
        async with asyncio.timeout(max(deadline - time.monotonic(), 0.001)):
            await terminal.turn.acquire()
    except TimeoutError:
        raise busy(terminal) from None


async def _start_shell(call: Call, terminal: Terminal, run: Run) -> None:
    async with terminal.lifecycle:
        if terminal.live:
            return
        record = terminal.record
        program, env = Program(cwd=run.cwd), run.env or {}
        if record.launch:
            program = Program(shell=record.program.shell, cwd=_last_directory(call, terminal, run))
            env = call.registry.vault.envs.get(record.id, {})
            what = "the last one" if terminal.shell.dialect else "this terminal's program"
            call.notes.append(f"this is a new shell: {what} had exited")
        earlier = record.program if record.launch else None
        await launch(call, terminal, await plan(call, program, env))
        if earlier and earlier.command is not None:
            record.program = earlier  # what `start` with replace brings back


def _last_directory(call: Call, terminal: Terminal, run: Run) -> str | None:
    """Where a new shell starts. Fails once rather than run a command in another directory."""
    last = terminal.shell.cwd
    if last is None or os.path.isdir(last):
        return last
    terminal.shell.cwd = None
    if run.cwd is not None:
        return None
    raise Exited(
        f"The shell of {terminal.name} has exited, and its directory {last!r} is gone or holds a "
        "secret. Nothing ran.",
        f"Pass cwd, or call again to run in {call.caller.cwd}.",
    )


async def _submit(
    call: Call, terminal: Terminal, run: Run, conditions: Conditions, own_setup: bool
) -> Watch:
    vault, shell = call.registry.vault, terminal.shell
    env = await vault.resolve(run.env) if own_setup and run.env else {}
    cwd = run.cwd if own_setup else None
    if cwd is not None and not shell.relayed:
        cwd = call.caller.directory(cwd)
    terminal.check_free(call.caller)
    check_still_there(call, terminal, program=False)
    if terminal.shell is not shell or shell.phase != "ready" or not terminal.live:
        raise busy(terminal)

    number = terminal.stack.state.last_command + 1
    submission = Submission(number, run.command, cwd, env, place(terminal), not shell.disturbed)
    dialect = DIALECTS[shell.dialect or ""]
    # Inner shells share no folder with us, and neither variables nor secrets may touch the disk.
    by_file = shell.by_file and not env and not vault.secrets.occur_in(run.command)
    try:
        delivery = dialect.submit(submission, terminal.shell_folder if by_file else None)
    except OSError:  # a full disk
        delivery = dialect.submit(submission, None)

    command = terminal.stack.submit(run.command, call.caller.who, terminal.log.end)
    command.cwd = vault.secrets.mask_text(cwd) if cwd else command.cwd
    command.request = call.request
    terminal.changed()
    call.registry.storage.flush()  # on record before it is typed, whatever crashes
    watch = Watch(terminal, conditions, lambda: [command.span(terminal.log.end)])
    terminal.payload = delivery.payload
    terminal.write(delivery.keys)
    watch.probe_from = terminal.last_input + _PROBE_DELAY
    return watch
