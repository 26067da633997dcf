"""Picking the terminals up where an earlier daemon left them."""

import logging
from collections.abc import Iterator

from termkeep.core.ranges import length
from termkeep.core.shell.messages import Gap
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal.adoption import records_of_all
from termkeep.daemon.terminal.pipes import Piping
from termkeep.daemon.terminal.registry import Registry
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host import pipes
from termkeep.host.interface import Keeper, Pty

logger = logging.getLogger(__name__)


def recover(
    registry: Registry, storage: Storage, keeper: Keeper
) -> Iterator[tuple[Terminal, bool]]:
    """Yields each terminal that runs on, and whether the last daemon died with its output."""
    ptys = dict(keeper.ptys)
    for record in sorted(records_of_all(storage, keeper), key=lambda record: record.started):
        terminal = registry.add(record)
        pty, code = ptys.pop(terminal.key(), None), keeper.exits.get(terminal.key())
        vanished = terminal.live and not pty and code is None  # a reboot, or the keeper's death
        interrupted = vanished or (bool(pty) and storage.lost_output(record.id))
        lost_output = _resume(terminal, pty, interrupted)
        if lost_output:
            logger.warning("%s may have lost output at %d", record.id, terminal.log.end)
        if terminal.live and not pty:
            terminal.exited(code)  # the last daemon had read it to the end, if there is a code
        elif terminal.live:
            yield terminal, lost_output
    # What is left belongs to launches that a later one has replaced.
    for pty in ptys.values():
        pty.close()
    storage.flush()
    storage.pending_read.forget_interrupted()
    for id in registry.terminals:
        storage.launch_is_recorded(id)


def _resume(terminal: Terminal, pty: Pty | None, lost_output: bool) -> bool:
    """Go on from where the last daemon stopped. Returns whether output is missing here."""
    record, stack, log = terminal.record, terminal.stack, terminal.log
    if record.input_queued:
        terminal.note_lost_input()
    # Offsets never go back, also when the log's files are gone.
    readers = terminal.history.readers.values() if pty or not log.size else ()
    known_end = max([record.scanned, *(reader.position for reader in readers)])
    lost_output = log.restore(known_end, record.unwritten_spans) or lost_output
    if terminal.live:
        unscanned = record.scanned, log.end
        lost_output = lost_output or length(log.kept(*unscanned)) < length([unscanned])
        hidden = stack.at_prompt or stack.alternate
        (log.hide if hidden else log.show)(max(stack.view_changed_at, log.start))
        terminal.follow_marks(terminal.output.resume())
    # Nothing tracks reads from pipes, and a command that ends between daemons empties its own.
    piped = bool(pty) and terminal.live and pipes.exist(str(terminal.shell_folder))
    lost_output = lost_output or piped
    if lost_output and (pty or terminal.live):
        log.note_gap()
        terminal.step(Gap(log.end))
    if piped:
        terminal.open_pipes(Piping(midway=True))
    if pty:
        terminal.intake.resume()
        terminal.adopt(pty)
    return lost_output
