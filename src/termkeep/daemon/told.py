"""Notes what a reader has been shown, for the guard on its input and for `wait`."""

from termkeep.api.replies import Reply
from termkeep.core.readers import Front, Reader, row_hash
from termkeep.daemon.call import Call
from termkeep.daemon.terminal import Terminal
from termkeep.host.interface import Asking


def note_seen(call: Call, terminal: Terminal, asking: Asking | None, glance: bool) -> None:
    """A `glance`, such as `read --follow` on the side, never takes away a reader's guard."""
    reader, front = call.reader(terminal), terminal.front
    password, saw = bool(asking and asking.kind == "password"), reader.saw
    if not glance:
        reader.saw, reader.saw_password = front, password
    elif front and saw in (None, front, Front(front.launch, front.shell, None)):
        reader.saw, reader.saw_password = front, password or reader.saw_password


def note_told(terminal: Terminal, reader: Reader, reply: Reply) -> None:
    for command in reversed(terminal.ledger.finished):
        reported = command.number == reply.command and reply.exit_code == command.exit_code
        if reported or (command.end or 0) < reply.offset:
            reader.told_end = max(reader.told_end, command.end or 0)
            break
    if reply.state == "exited":
        reader.told_exit = terminal.record.launch
    if reply.input:
        reader.told_input, reader.told_prompt = terminal.record.inputs, reply.input.prompt
    reader.saw_request = terminal.keyboard.request is not None
    reader.told_ports = reply.ports
    reader.told_rows = [row_hash(row) for row in reply.screen.split("\n")] if reply.screen else []


def note_stopped(call: Call, terminal: Terminal) -> None:
    """Whoever ends a terminal needs no warning that it has ended."""
    reader = call.reader(terminal)
    reader.saw, reader.told_exit = None, terminal.record.launch
    terminal.ledger.save_reader(call.caller.reader)
