"""Hooking a shell that a command has opened, so that later commands run inside it."""

import asyncio
import re
import time

import psutil

from termkeep.core.commands import Shell
from termkeep.core.marks import Mark
from termkeep.daemon.asking import asking_in
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waker import until
from termkeep.host.interface import Asking
from termkeep.shells import (
    DIALECTS,
    Place,
    dialect_for,
    identify,
    is_relay,
    is_unmistakable,
    recognise,
)

_ANSWER_TIME = 15.0
_SILENCE = 2.0  # after which a program that took our line is not going to answer it
_MIMICRY_TIME = 1.5
_EXEC = re.compile(r"\bexec\s")


def behind_relay(terminal: Terminal) -> bool:
    job = terminal.pty.foreground() if terminal.pty else []
    return terminal.shell.relayed or any(is_relay(process.argv) for process in job)


def place(terminal: Terminal) -> Place:
    screen = terminal.output.screen
    half_typed = terminal.stack.half_typed(terminal.log.end)
    return Place(max(screen.cursor[1] - len(half_typed), 0), screen.cols)


def looks_like_shell(terminal: Terminal, asking: Asking, for_run: bool = False) -> bool:
    """Whether to hook the prompt in front. A person's shell is left alone until a `run`."""
    shell, command, screen = terminal.shell, terminal.shell.command, terminal.output.screen
    if asking.kind != "line" or terminal.full_screen or terminal.keyboard.holder:
        return False
    reader, prompt = asking.reader, screen.before_cursor()
    if shell.phase == "starting" and reader and not shell.relayed:
        # A start-up file may hand over to another shell, as with `exec zsh`.
        other = dialect_for(reader.argv[0]) if reader.argv else None
        handed_over = other is not None and other.name != shell.dialect
        return handed_over and recognise("", prompt, reader.argv, screen.bracketed_paste)
    if not command or shell.phase != "running" or command.unhookable:
        return False
    if command.who == "person" and not for_run:
        return False
    if reader and shell.dialect and reader.pid == shell.pid and not _EXEC.search(command.text):
        # Either the command has removed the hooks, or it runs a script that asks something.
        modes = terminal.pty.modes() if terminal.pty else None
        asks = bool(modes and modes.canonical) and not shell.by_echo
        return not asks and recognise(command.text, prompt, reader.argv, False)
    # The relay to the shell in front says nothing about what runs in there.
    known = reader and not (shell.relayed and is_relay(reader.argv))
    argv = reader.argv if reader and known else None
    return recognise(command.text, prompt, argv, screen.bracketed_paste)


def mimics_shell(terminal: Terminal, asking: Asking) -> bool:
    """A shell's prompt from a command that opens no shell is more likely output, for a while."""
    if asking.certain or terminal.quiet > _MIMICRY_TIME:
        return False
    return is_unmistakable(terminal.output.screen.before_cursor())


def drop_ended_shells(terminal: Terminal) -> None:
    """After `ssh host; python3` no mark says that the inner shell has gone."""
    while (holder := terminal.shell.holder) and not psutil.pid_exists(holder):
        terminal.stack.drop_front(None, terminal.log.end)
        terminal.changed()


async def enter_shell(terminal: Terminal) -> bool:
    """Whether the prompt in front is now a hooked shell's. Callers share one attempt."""
    if not terminal.entering:
        terminal.entering = asyncio.create_task(_enter(terminal))
    return await asyncio.shield(terminal.entering)


async def _enter(terminal: Terminal) -> bool:
    command, stack = terminal.shell.command, terminal.stack
    try:
        asked_at = terminal.log.end
        hello = await _ask_who(terminal)
        if not hello or hello.dialect not in DIALECTS:
            if command:
                command.unhookable = True
            return False
        stack.hide_line(asked_at, (command and command.start) or terminal.record.launch_offset)
        shell = _take_in(terminal, hello)
        if await _install(terminal, shell):
            return True
        stack.show_output(terminal.log.end)
        return False
    finally:
        terminal.on_mark = terminal.entering = None
        terminal.changed()


async def _ask_who(terminal: Terminal) -> Mark | None:
    outer, command, log = terminal.shell, terminal.shell.command, terminal.log
    terminal.stack.state.last_shell += 1
    shell_id, asked_at = terminal.stack.state.last_shell, log.end
    answers: list[Mark] = []

    def on_mark(mark: Mark) -> None:
        if mark.kind == "hello" and mark.shell == shell_id:
            answers.append(mark)

    def gone() -> bool:
        return not terminal.live or terminal.shell is not outer or outer.command is not command

    def ignored() -> bool:
        return terminal.quiet > _SILENCE and log.end > asked_at and bool(asking_in(terminal))

    terminal.on_mark = on_mark
    prompt = terminal.output.screen.before_cursor()
    terminal.write(identify(terminal.record.nonce, shell_id, prompt, place(terminal)))
    deadline = time.monotonic() + _ANSWER_TIME
    await until(terminal.listeners, lambda: answers or gone() or ignored(), deadline, 0.1)
    return answers[0] if answers and not gone() else None


def _take_in(terminal: Terminal, hello: Mark) -> Shell:
    """Put the shell that answered on the stack, or in the place of the one that it replaced."""
    stack, outer = terminal.stack, terminal.shell
    job = terminal.pty.foreground() if terminal.pty else []
    relays = [process.pid for process in job if is_relay(process.argv)]
    relayed = outer.relayed or bool(relays) or all(hello.pid != process.pid for process in job)
    same_machine = hello.where == outer.where if outer.relayed else not relayed
    if same_machine and hello.pid == outer.pid:
        # It keeps its id, so that no reader is told that its shell has ended.
        lost_hooks = outer.dialect and outer.command and not _EXEC.search(outer.command.text)
        stack.finish(outer, hello.status if lost_hooks else None, terminal.log.end)
        if outer.where and not outer.relayed:
            outer.where = _inner(hello)
        outer.dialect, outer.by_file, outer.phase = hello.dialect, False, "starting"
        return outer
    shell = Shell(hello.shell, hello.dialect, None, hello.pid, hello.where, relayed, by_file=False)
    if not relayed:
        shell.where, shell.holder = _inner(hello), hello.pid
    elif relays and not outer.relayed:
        shell.holder = relays[0]
    stack.state.shells.append(shell)
    return shell


def _inner(hello: Mark) -> str:
    return f"{hello.where} (inner {hello.dialect})"


async def _install(terminal: Terminal, shell: Shell) -> bool:
    def gone() -> bool:
        return not terminal.live or terminal.shell is not shell

    # Typed before the next prompt, the line would be echoed twice and its Enter altered.
    await until(
        terminal.listeners,
        lambda: gone() or shell.phase == "ready" or asking_in(terminal),
        time.monotonic() + _SILENCE,
        0.002,
    )
    if gone():
        return False
    shell.phase = "starting"
    terminal.stack.hide_echo(terminal.log.end)
    dialect = DIALECTS[shell.dialect or ""]
    delivery = dialect.install(terminal.record.nonce, shell.id, place(terminal))
    terminal.payload = delivery.payload
    terminal.write(delivery.keys)
    deadline = time.monotonic() + _ANSWER_TIME
    hooked = await until(
        terminal.listeners,
        lambda: gone() or (shell.phase == "ready" and not terminal.payload),
        deadline,
    )
    return hooked and not gone()
