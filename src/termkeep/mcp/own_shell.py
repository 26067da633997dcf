"""The terminal that an MCP call means when it names none."""

from itertools import count

from termkeep.daemon.call import Call


def own_shell(call: Call, claim: bool) -> str:
    """`main`, or the first of `main-2`, `main-3`... that no other client has or has left busy."""
    caller = call.caller
    if caller.own_shell:
        return caller.own_shell
    for number in count(1):
        name = "main" if number == 1 else f"main-{number}"
        terminal = call.registry.find(caller.workspace, name)
        if not terminal or terminal.record.creator == caller.reader:
            break
        record = terminal.record
        idle = record.launch and terminal.at_prompt and len(record.stack.shells) == 1
        free = idle and not terminal.keyboard.holder and not terminal.turn.locked()
        if record.creator not in call.daemon.connected and (free or record.exited):
            if claim:
                record.creator = caller.reader
                terminal.ledger.save()
            if claim and free:
                call.notes.append("adopted a shell that was already there, with its state")
            break
    if claim:
        caller.own_shell = name
    return name
