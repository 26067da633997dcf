"""Picking the terminals up where an earlier daemon left them."""

import asyncio
import logging
import math
import shutil
import time

from termkeep.daemon.asking import asking_in
from termkeep.daemon.registry import Registry
from termkeep.daemon.terminal import Terminal
from termkeep.shells import last_status

# For a shell to act on what the last daemon typed, before its silence counts for anything.
_SETTLE_TIME = 1.1

logger = logging.getLogger(__name__)


def recover(registry: Registry) -> None:
    storage, keeper = registry.storage, registry.keeper
    ptys = dict(keeper.ptys)
    for record in sorted(storage.database.terminals(), key=lambda record: record.started):
        terminal = registry.add(record)
        pty = ptys.pop(terminal.key(record.launch), None)
        if record.input_queued:
            record.input_queued, record.input_lost = False, True
        if terminal.live:
            registry.live.add(terminal)
            terminal.output.last_time -= max(
                time.time() - (terminal.log.newest_time or math.inf), 0
            )
            for event in terminal.output.missed_events():
                terminal.stack.apply(event)
        if storage.flight.interrupted == record.id or (terminal.live and not pty):
            terminal.log.note_gap()
            logger.warning("%s may have lost output at %d", record.id, terminal.log.end)
        if pty:
            terminal.adopt(pty)
        if terminal.live and not pty:
            registry.close(terminal, None)  # a reboot, or the keeper's death
        elif terminal.live:
            _mend_lost_marks(terminal, lost_output=storage.flight.interrupted == record.id)
            terminal.changed()
    # Programs that were spawned and never recorded have nobody to answer for them.
    for pty in ptys.values():
        pty.close()
    for folder in storage.terminals.glob("t" + "[0-9]" * 6):
        if folder.name not in registry.terminals:
            shutil.rmtree(folder, ignore_errors=True)


def _mend_lost_marks(terminal: Terminal, lost_output: bool) -> None:
    """The read that a crash lost may have held marks, and a recorded command may be untyped."""
    stack, offset = terminal.stack, terminal.log.end
    # Before the PTY is drained: the hooks write it just before they print the end mark.
    status = last_status(terminal.shell_folder)
    terminal.drain()
    outermost = stack.state.shells[0].command
    if lost_output and status and outermost and outermost.number == status[0]:
        _close_command(terminal, offset, status[1], status[2])
    shell, command = terminal.shell, terminal.shell.command
    if not shell.dialect or shell.phase in ("ready", "running"):
        return
    prompts, inputs = stack.state.prompts, terminal.record.inputs

    def settle() -> None:
        terminal.recovering = False
        terminal.drain()
        moved_on = stack.state.prompts != prompts or terminal.record.inputs != inputs
        if not terminal.live or terminal.shell is not shell or moved_on:
            return
        if shell.phase not in ("ready", "running") and _reads_itself(terminal):
            _close_command(terminal, offset, None, shell.cwd)
        elif shell.phase == "submitted" and command and lost_output:
            command.start, shell.phase = offset, "running"
            stack.show_output(terminal.log.end)
        terminal.changed()

    terminal.recovering = True
    delay = _SETTLE_TIME
    if shell.phase == "submitted" and command and not lost_output:
        # Silence under earlier daemons counts too, or a series of crashes would never get this far.
        delay -= min(terminal.quiet, time.time() - command.started)
    asyncio.get_running_loop().call_later(delay, settle)


def _reads_itself(terminal: Terminal) -> bool:
    asking = asking_in(terminal)
    if not asking or not asking.reader or terminal.shell.relayed:
        return bool(asking)
    return asking.reader.pid == terminal.shell.pid


def _close_command(terminal: Terminal, offset: int, status: int | None, cwd: str | None) -> None:
    stack = terminal.stack
    while status is not None and stack.front is not stack.state.shells[0]:
        stack.finish(stack.state.shells.pop(), status, offset, cut_short=True)
    stack.finish(stack.front, status, offset)
    stack.front.cwd, stack.front.phase = cwd, "ready"
    stack.show_output(terminal.log.end)
