"""Lines that were typed before their prompt, which the shell may be about to run or be running.

Whether an earlier command has read them instead shows only when the shell waits for a line again.
"""

from termkeep.core.shell.messages import Notice
from termkeep.core.shell.reading import READING, unseen_line
from termkeep.daemon import timing
from termkeep.daemon.input.detection import probe
from termkeep.daemon.terminal.terminal import Terminal


def follow_typed_ahead(terminal: Terminal) -> None:
    """Tell the shell machine if such a line is running unannounced, or if none is left."""
    machine, shell, end = terminal.machine, terminal.shell, terminal.log.end
    if not (machine.typed_ahead and terminal.live and shell.phase in READING):
        return
    asks = probe(terminal, at_prompt=True)  # first, as it may be the line's program that asks
    line = None if shell.relayed else unseen_line(shell, machine.typed_ahead)
    job = [process.pid for process in terminal.job()] if line else []
    if line and job and shell.pid not in job:
        terminal.drain()  # a mark may say more
        if line == unseen_line(shell, machine.typed_ahead):
            terminal.step(line)
    elif asks and terminal.log.end == end:
        terminal.step(Notice.CAUGHT_UP)


async def let_typed_ahead_start(terminal: Terminal) -> None:
    """Or the wrapper of a `run` would be typed into the program that such a line starts."""

    def is_clear() -> bool:
        follow_typed_ahead(terminal)
        return not (terminal.machine.typed_ahead and terminal.at_prompt)

    await terminal.until(is_clear, timing.LINE, timing.TICK)
