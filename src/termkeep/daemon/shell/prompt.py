"""Bringing the shell in front to a prompt at which it takes a command, or saying why not."""

from termkeep.api.errors import Busy, NotAShell
from termkeep.api.operations import Run
from termkeep.api.replies import Reply
from termkeep.core.shell.messages import Notice
from termkeep.daemon import timing
from termkeep.daemon.call import Call
from termkeep.daemon.input.detection import probe
from termkeep.daemon.input.guard import check_free
from termkeep.daemon.input.shell_prompts import looks_like_shell
from termkeep.daemon.input.typed_ahead import follow_typed_ahead, let_typed_ahead_start
from termkeep.daemon.reply.building import reply_to_wait
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.reply.waiting import Watch
from termkeep.daemon.shell.inner import enter_shell, let_hooking_end, wait_and_enter
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.shells import DIALECTS


async def reach_prompt(call: Call, terminal: Terminal, run: Run, deadline: float) -> Reply | None:
    """Returns once the shell in front takes a command, or with the reply if it never will."""
    await let_hooking_end(terminal)
    follow_typed_ahead(terminal)
    if terminal.shell.phase in ("entered", "continuing"):
        await _drop_unfinished_line(call, terminal)
    if terminal.shell.phase == "running" and terminal.quiet < timing.COMMAND_END:
        # A caller that waited for a command's last line is often a moment ahead of its end.
        await terminal.until(
            lambda: terminal.shell.phase != "running" or probe(terminal), timing.COMMAND_END
        )
    await let_typed_ahead_start(terminal)
    if terminal.machine.mode == "interrupted" and terminal.shell.phase == "prompting":
        await _redraw_prompt(call, terminal)
    if terminal.shell.phase in ("starting", "prompting"):
        since = terminal.record.launch_offset if call.new else terminal.log.end
        watch = Watch(terminal, Conditions(), lambda: [(since, terminal.log.end)])
        watch.needs_prompt = True
        why = await wait_and_enter(watch, deadline)
        if why == "input" and _is_shell(terminal, run) and await enter_shell(terminal):
            return None
        if why in ("input", "exit"):
            call.notes.append("the command was not run: the shell has not reached its prompt")
            if watch.asking and watch.asking.kind == "line":
                call.notes.append("answer with `send`, or pass assume_shell if this is a shell")
            return await reply_to_wait(call, watch, why, run.max_bytes)
    elif terminal.shell.phase == "running" and _is_shell(terminal, run):
        check_free(terminal, call.caller)
        await enter_shell(terminal)
    if terminal.shell.phase == "ready":
        return None
    if terminal.shell.dialect is None:
        raise NotAShell(
            f"{terminal.name} runs {_what_runs(terminal)}, not a shell that takes `run`.",
            "Type into it with `send`, or `run` in another terminal. "
            "If its prompt is a POSIX shell's, pass assume_shell.",
        )
    raise busy(terminal)


async def _redraw_prompt(call: Call, terminal: Terminal) -> None:
    """Ctrl-C came while the prompt was being made, and some shells then give it up."""
    if not await terminal.until(
        lambda: terminal.machine.mode != "interrupted", timing.PROMPT_AFTER_CTRL_C
    ):
        check_free(terminal, call.caller)
        terminal.type(b"\r", call.caller.who)


async def _drop_unfinished_line(call: Call, terminal: Terminal) -> None:
    """Someone pressed Enter inside a quote or a loop, and the shell waits for the rest."""
    shell = terminal.shell
    await terminal.until(
        lambda: shell.phase != "entered" or probe(terminal), timing.LINE, timing.FAST_POLL
    )
    check_free(terminal, call.caller)
    if shell.phase == "continuing":
        terminal.type(b"\x03", call.caller.who)
        await terminal.until(lambda: shell.phase != "continuing", timing.LINE)
    elif shell.phase == "entered" and DIALECTS[shell.dialect or ""].clears_all_lines:
        terminal.step(Notice.LINES_CLEARED)


def _is_shell(terminal: Terminal, run: Run) -> bool:
    asking = probe(terminal)
    if not run.assume_shell:
        return bool(asking and looks_like_shell(terminal, asking, for_run=True))
    # Even on the caller's word, nothing is typed at a password or where there is no prompt.
    if terminal.full_screen or (asking and asking.kind == "password"):
        return False
    return bool(asking or terminal.output.screen.before_cursor())


def _what_runs(terminal: Terminal) -> str:
    command = terminal.shell.command if terminal.record.launch else None
    if not command:
        return "its shell"
    line = command.text.strip().partition("\n")[0]
    return f"`{line[:80]}{'…' if len(line) > 80 else ''}`"


def busy(terminal: Terminal) -> Busy:
    name, what = terminal.name, _what_runs(terminal)
    if terminal.record.launch and (asking := probe(terminal)):
        hint = f"Answer {what} with `send`, end it with `interrupt`, or use another terminal."
        if asking.kind != "password" and not terminal.full_screen:
            hint += " If that prompt is a POSIX shell's, pass assume_shell."
        if asking.certain:
            return Busy(f"{name} is busy: {what} is waiting for input. Nothing ran.", hint)
        return Busy(
            f"{name} is busy: {what} is probably waiting for input. Nothing ran.",
            f"{hint} If it is still at work, `wait` for it.",
        )
    return Busy(
        f"{name} is busy with {what}. Nothing ran.",
        f"`wait` for {what}, `send` it input, `interrupt` it, or use another terminal.",
    )
