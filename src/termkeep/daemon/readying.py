"""Bringing the shell in front to a prompt at which it takes a command, or saying why not."""

import time

from termkeep.api.errors import Busy, NotAShell
from termkeep.api.operations import Run
from termkeep.api.replies import Reply
from termkeep.daemon.asking import asking_in
from termkeep.daemon.call import Call
from termkeep.daemon.nesting import enter_shell, looks_like_shell
from termkeep.daemon.replying import reply_to_wait
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waiting import Conditions, Watch, wait
from termkeep.daemon.waker import until
from termkeep.shells import DIALECTS

_LINE_TIME = 2.0  # for a shell to act on a line that someone entered, or on Ctrl-C
_REDRAW_TIME = 0.3
_ENDING_TIME = 0.05


async def reach_prompt(call: Call, terminal: Terminal, run: Run, deadline: float) -> Reply | None:
    """Returns once the shell in front takes a command, or with the reply if it never will."""
    if terminal.entering:
        await enter_shell(terminal)
    if terminal.shell.phase in ("entered", "continuing"):
        await _drop_unfinished_line(call, terminal)
    if terminal.shell.phase == "running" and terminal.quiet < _ENDING_TIME:
        await _let_command_end(terminal)
    if terminal.prompt_interrupted:
        await _redraw_prompt(call, terminal)
    if terminal.shell.phase in ("starting", "prompting"):
        since = terminal.record.launch_offset if call.new else terminal.log.end
        watch = Watch(terminal, Conditions(), lambda: [(since, terminal.log.end)])
        watch.needs_prompt = True
        why = await wait(watch, deadline)
        if why == "input" and _is_shell(terminal, run) and await enter_shell(terminal):
            return None
        if why in ("input", "exit"):
            call.notes.append("the command was not run: the shell has not reached its prompt")
            if watch.asking and watch.asking.kind == "line":
                call.notes.append("answer with `send`, or pass assume_shell if this is a shell")
            return await reply_to_wait(call, watch, why, run.max_bytes)
    elif terminal.shell.phase == "running" and _is_shell(terminal, run):
        terminal.check_free(call.caller)
        await enter_shell(terminal)
    if terminal.shell.phase == "ready":
        return None
    if terminal.shell.dialect is None:
        raise NotAShell(
            f"{terminal.name} runs {_in_front(terminal)}, not a shell that takes `run`.",
            "Type into it with `send`, or `run` in another terminal. "
            "If its prompt is a POSIX shell's, pass assume_shell.",
        )
    raise busy(terminal)


async def _let_command_end(terminal: Terminal) -> None:
    """A caller that waited for a command's last line is often a moment ahead of its end."""
    await until(
        terminal.listeners,
        lambda: terminal.shell.phase != "running" or asking_in(terminal),
        time.monotonic() + _ENDING_TIME,
    )


async def _redraw_prompt(call: Call, terminal: Terminal) -> None:
    """Ctrl-C came while the prompt was being made, and some shells then give it up."""
    shell, deadline = terminal.shell, time.monotonic() + _REDRAW_TIME
    drawn = await until(terminal.listeners, lambda: shell.phase != "prompting", deadline)
    if not drawn and terminal.prompt_interrupted:
        terminal.check_free(call.caller)
        terminal.type(b"\r", call.caller.who)


async def _drop_unfinished_line(call: Call, terminal: Terminal) -> None:
    """Someone pressed Enter inside a quote or a loop, and the shell waits for the rest."""
    shell = terminal.shell
    await until(
        terminal.listeners,
        lambda: shell.phase != "entered" or asking_in(terminal),
        time.monotonic() + _LINE_TIME,
        recheck=0.02,
    )
    terminal.check_free(call.caller)
    if shell.phase == "continuing":
        terminal.type(b"\x03", call.caller.who)
        deadline = time.monotonic() + _LINE_TIME
        await until(terminal.listeners, lambda: shell.phase != "continuing", deadline)
    elif shell.phase == "entered" and DIALECTS[shell.dialect or ""].clears_all_lines:
        shell.phase = "ready"


def _is_shell(terminal: Terminal, run: Run) -> bool:
    asking = asking_in(terminal)
    if not run.assume_shell:
        return bool(asking and looks_like_shell(terminal, asking, for_run=True))
    # Even on the caller's word, nothing is typed at a password or where there is no prompt.
    if terminal.full_screen or (asking and asking.kind == "password"):
        return False
    return bool(asking or terminal.output.screen.before_cursor())


def _in_front(terminal: Terminal) -> str:
    command = terminal.shell.command if terminal.record.launch else None
    if not command:
        return "its shell"
    line = command.text.strip().partition("\n")[0]
    return f"`{line[:80]}{'…' if len(line) > 80 else ''}`"


def busy(terminal: Terminal) -> Busy:
    name, front = terminal.name, _in_front(terminal)
    if terminal.record.launch and (asking := asking_in(terminal)):
        hint = f"Answer {front} with `send`, end it with `interrupt`, or use another terminal."
        if asking.kind != "password" and not terminal.full_screen:
            hint += " If that prompt is a POSIX shell's, pass assume_shell."
        return Busy(f"{name} is busy: {front} is waiting for input. Nothing ran.", hint)
    return Busy(
        f"{name} is busy with {front}. Nothing ran.",
        f"`wait` for {front}, `send` it input, `interrupt` it, or use another terminal.",
    )
