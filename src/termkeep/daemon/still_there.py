"""Keeps input from going to something other than what its reader last saw."""

from termkeep.api.errors import Exited
from termkeep.core.readers import Front
from termkeep.daemon.call import Call
from termkeep.daemon.nesting import drop_ended_shells
from termkeep.daemon.terminal import Terminal


def check_still_there(
    call: Call, terminal: Terminal, program: bool, saw: Front | None = None
) -> None:
    """Fail, once, if the shell that this reader last saw has ended, or its `program` has.

    `saw` stands in for what the reader last saw, which changes while a call is queued.
    """
    terminal.drain()
    drop_ended_shells(terminal)
    reader = call.reader(terminal)
    saw, record = saw or reader.saw, terminal.record
    if not saw:
        return
    finished = terminal.ledger.finished
    running = {shell.command.number for shell in record.stack.shells if shell.command}
    if saw.launch != record.launch:
        what, exit_code = "What you last saw has been restarted", None
    elif not terminal.live:
        what, exit_code = "The terminal has exited", record.exit_code
    elif not terminal.stack.has(saw.shell):
        what = "The inner shell has ended"
        # Its code is that of the command that held it, which may still be running.
        exit_code = finished[-1].exit_code if finished and not terminal.shell.command else None
    elif program and saw.command is not None and saw.command not in running:
        what = "The command has ended"
        exit_code = terminal.ledger.command(saw.command).exit_code
    else:
        return
    reader.saw = terminal.front
    terminal.ledger.save_reader(call.caller.reader)
    code = "" if exit_code is None else f" with exit code {exit_code}"
    if not terminal.live:
        hint = "`read` has its last output. Another `run` starts a new shell."
    else:
        place = terminal.shell.where or "what is in front now"
        hint = f"`read` has its last output. Call again only if this is meant for {place}."
    raise Exited(f"{what}{code} in {terminal.name}. Nothing was typed.", hint)


def check_live(terminal: Terminal) -> None:
    if not terminal.live:
        code = terminal.record.exit_code
        raise Exited(
            f"{terminal.name} has exited{'' if code is None else f' with exit code {code}'}.",
            "`read` has its output, and `start` with replace brings it back.",
        )
