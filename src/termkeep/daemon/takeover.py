"""Passing a terminal's keyboard between agents and a person, also across daemons."""

import asyncio

from termkeep.core.commands import Command
from termkeep.core.readers import Reader
from termkeep.daemon.registry import Registry
from termkeep.daemon.terminal import Terminal

_SLOT = "keyboards"
_MAX_COMMANDS = 10
# How long a holder whose connection has dropped may take to come back.
_SHORT_GRACE, _LONG_GRACE = 2.0, 10.0


def ask(registry: Registry, terminal: Terminal, reason: str | None) -> None:
    """Ask for a person, or with no reason stop asking."""
    terminal.keyboard.request = reason
    _changed(registry, terminal)


def take(registry: Registry, terminal: Terminal, viewer: object) -> None:
    keyboard = terminal.keyboard
    if terminal.live and keyboard.holder is not viewer:
        keyboard.holder = viewer
        keyboard.agents_size = keyboard.agents_size or (terminal.record.cols, terminal.record.rows)
        _changed(registry, terminal)


def release(registry: Registry, terminal: Terminal, viewer: object) -> None:
    """The person handed it back or left, which also answers a request."""
    if terminal.keyboard.holder is viewer:
        terminal.return_keyboard()
        _changed(registry, terminal)


def release_later(
    registry: Registry, terminal: Terminal, viewer: object, patient: bool = False
) -> None:
    """A reload or a dropped link looks like leaving, and must not be taken for a handoff's end."""
    if terminal.keyboard.holder is viewer:
        seconds = _LONG_GRACE if patient or terminal.keyboard.request else _SHORT_GRACE
        asyncio.get_running_loop().call_later(seconds, release, registry, terminal, viewer)


def account(terminal: Terminal, reader: Reader) -> str:
    """What an agent is told after a hand-back, beside the output."""
    if not terminal.live:
        return "the terminal ended before a hand-back"
    ran = [one for one in terminal.ledger.finished if (one.end or 0) > reader.told_end]
    ran += filter(None, [terminal.shell.command])
    told = [_describe(command) for command in ran if command.who == "person"]
    if len(told) > _MAX_COMMANDS:
        told[:-_MAX_COMMANDS] = ["earlier commands (see `history`)"]
    return "the person has handed the keyboard back" + (f" after {', '.join(told)}" if told else "")


def restore(registry: Registry) -> None:
    kept = registry.vault.slots.get(_SLOT, {})
    for terminal in registry.live:
        request, size = kept.get(terminal.key(terminal.record.launch), (None, None))
        terminal.keyboard.request = request
        if size:
            terminal.keyboard.agents_size = size[0], size[1]
            terminal.keyboard.holder = absent = object()
            release_later(registry, terminal, absent, patient=True)


def _describe(command: Command) -> str:
    outcome = "running" if command.end is None else f"exit {command.exit_code}"
    known = command.end is None or command.exit_code is not None
    return f"`{command.text[:80]}`" + (f" ({outcome})" if known else "")


def _changed(registry: Registry, terminal: Terminal) -> None:
    in_use = {
        one.key(one.record.launch): (one.keyboard.request, one.keyboard.agents_size)
        for one in registry.live
        if one.keyboard.request or one.keyboard.holder
    }
    registry.vault.keep_slot(_SLOT, in_use)
    terminal.changed()
