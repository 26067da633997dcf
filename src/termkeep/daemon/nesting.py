"""Hooking a shell that a command has opened, so that later commands run inside it."""

import asyncio
import time

from termkeep.core.commands import Shell
from termkeep.core.marks import Mark
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waker import until
from termkeep.host.interface import Asking
from termkeep.shells import DIALECTS, identify, is_relay, recognise

_ANSWER_TIME = 10.0


def behind_relay(terminal: Terminal) -> bool:
    job = terminal.pty.foreground() if terminal.pty else []
    return terminal.shell.relayed or any(is_relay(process.argv) for process in job)


def looks_like_shell(terminal: Terminal, asking: Asking, for_run: bool = False) -> bool:
    """Whether to hook the prompt in front. A person's shell is left alone until a `run`."""
    command = terminal.shell.command
    if not command or asking.kind == "password" or terminal.full_screen:
        return False
    if command.unhookable or terminal.keyboard.holder or (command.who == "person" and not for_run):
        return False
    screen = terminal.output.screen
    reader = asking.reader.argv if asking.reader else None
    return recognise(command.text, screen.before_cursor(), reader, screen.bracketed_paste)


async def enter_shell(terminal: Terminal) -> bool:
    """Whether the prompt in front is now a hooked shell's. Callers share one attempt."""
    if not terminal.entering:
        terminal.entering = asyncio.create_task(_enter(terminal))
    return await asyncio.shield(terminal.entering)


async def _enter(terminal: Terminal) -> bool:
    stack, outer, command = terminal.stack, terminal.shell, terminal.shell.command
    stack.state.last_shell += 1
    shell_id, nonce = stack.state.last_shell, terminal.record.nonce
    deadline = time.monotonic() + _ANSWER_TIME
    marks: list[Mark] = []
    relayed = behind_relay(terminal)

    def on_mark(mark: Mark) -> None:
        if mark.kind == "hello" and mark.shell == shell_id:
            marks.append(mark)

    terminal.on_mark = on_mark
    try:
        stack.hide_echo(terminal.log.end)
        terminal.write(identify(nonce, shell_id))
        await until(terminal.listeners, lambda: marks or outer.command is not command, deadline)
        dialect = DIALECTS.get(marks[0].dialect or "") if marks else None
        if not dialect or outer.command is not command:
            if command:
                command.unhookable = True
            stack.show_output(terminal.log.end)
            return False
        hello = marks[0]
        where = hello.where if relayed else f"{dialect.name} (inner)"
        shell = Shell(shell_id, dialect.name, None, hello.pid, where, relayed)
        replaces = hello.pid == outer.pid and relayed == outer.relayed
        stack.push(shell, terminal.log.end, replaces)
        delivery = dialect.install(nonce, shell_id)
        terminal.payload = delivery.payload
        terminal.write(delivery.keys)
        await until(
            terminal.listeners, lambda: shell.phase == "ready" or not stack.has(shell_id), deadline
        )
        return shell.phase == "ready"
    finally:
        terminal.on_mark = terminal.entering = None
        terminal.changed()
