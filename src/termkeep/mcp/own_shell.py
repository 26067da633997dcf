"""The terminal that an MCP call means when it names none."""

import re
from functools import cache
from itertools import count

from termkeep.daemon.call import Call
from termkeep.daemon.service import Daemon
from termkeep.daemon.terminal import Terminal

_OWN_NAME = re.compile(r"main(-\d+)?")


def own_shell(call: Call, claim: bool) -> str:
    """`main`, or the first of `main-2`, `main-3`... that no other client has or has left busy."""
    caller, claims = call.caller, _claims_of(call.daemon)
    if caller.own_shell and claims.get((caller.workspace, caller.own_shell)) == caller.reader:
        return caller.own_shell
    for key in [key for key, reader in claims.items() if reader not in call.daemon.connected]:
        del claims[key]
    name = _earlier_shell(call) or next(
        name
        for name in ("main" if number == 1 else f"main-{number}" for number in count(1))
        if _is_available(call, name)
    )
    if claim:
        caller.own_shell, claims[caller.workspace, name] = name, caller.reader
        terminal = call.registry.find(caller.workspace, name)
        if terminal and terminal.record.creator != caller.reader:
            terminal.record.creator = caller.reader
            terminal.ledger.save()
            if terminal.live:
                call.notes.append("adopted a shell that was already there, with its state")
    return name


@cache
def _claims_of(_: Daemon) -> dict[tuple[str, str], str]:
    """The reader by workspace and name. A name is claimed before its terminal exists."""
    return {}


def _earlier_shell(call: Call) -> str | None:
    """The one that this reader had before a restart, even if a lower number is free by now."""
    for terminal in call.registry.of(call.caller.workspace):
        own = terminal.record.creator == call.caller.reader and _OWN_NAME.fullmatch(terminal.name)
        if own and _is_available(call, terminal.name):
            return terminal.name
    return None


def _is_available(call: Call, name: str) -> bool:
    workspace, reader = call.caller.workspace, call.caller.reader
    if _claims_of(call.daemon).get((workspace, name), reader) != reader:
        return False
    terminal = call.registry.find(workspace, name)
    if not terminal or terminal.record.creator == reader:
        return True
    abandoned = terminal.record.creator not in call.daemon.connected
    return abandoned and (terminal.record.exited is not None or _is_idle(terminal))


def _is_idle(terminal: Terminal) -> bool:
    record = terminal.record
    at_outermost_prompt = record.launch and terminal.at_prompt and len(record.stack.shells) == 1
    return bool(at_outermost_prompt) and not (terminal.keyboard.holder or terminal.turn.locked())
