"""`interrupt`: end what runs in front, and spare the shell."""

from typing import NamedTuple

from termkeep.api.operations import Interrupt
from termkeep.api.replies import Reply, Why
from termkeep.core.shell.messages import Escalated
from termkeep.daemon import timing
from termkeep.daemon.call import Call
from termkeep.daemon.input.detection import probe, question_of
from termkeep.daemon.input.guard import check_free, check_live
from termkeep.daemon.input.signalling import command_processes, drop_line, press_ctrl_c, send_signal
from termkeep.daemon.input.typist import let_prompt_finish
from termkeep.daemon.reply.building import reply_to_wait
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.reply.waiting import Watch
from termkeep.daemon.shell.inner import wait_and_enter
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host import system
from termkeep.host.interface import Asking

_ESCALATION = ("TERM", "KILL", "KILL")  # the last is for the next command of a list or loop
_CODES = {"TERM": 143, "KILL": 137}


class _Hearer(NamedTuple):
    """A job that is only just starting can miss Ctrl-C, so once started it counts as another."""

    pid: int | None
    started: bool


async def handle(call: Call, interrupt: Interrupt) -> Reply:
    signal = None if interrupt.signal is None else system.signal_name(interrupt.signal)
    terminal = call.terminal(interrupt.terminal)
    terminal.drain()
    await let_prompt_finish(terminal)
    check_free(terminal, call.caller)
    check_live(terminal)
    watch = _Interruption(terminal)
    if signal:
        watch.conditions.quiet = timing.SIGNAL_QUIET
        if not send_signal(terminal, signal):
            what = "the shell itself runs this" if watch.command else "no command is running"
            call.notes.append(f"no signal was sent, as {what}; `stop` ends the shell")
        return await reply_to_wait(call, watch, await _step(watch), None)

    asked = question_of(terminal, probe(terminal))
    why = await _press_ctrl_c(call, watch)
    if why == "timeout" and watch.reacted():
        why = await wait_and_enter(watch, call.clock.now() + timing.CLEAN_UP)
    asks = question_of(terminal, watch.asking)
    # Where no line was ended, the question comes again behind its last showing.
    again = asked and asks and asks.kind == asked.kind and asks.prompt.endswith(asked.prompt)
    if why == "input" and again and watch.command and not terminal.behind_relay():
        call.notes.append("it asks again; signal TERM ends it")
    elif why == "timeout" and terminal.behind_relay():
        call.notes.append("only Ctrl-C was sent, as the job is behind a relay")
    elif why == "timeout" and watch.command and watch.command.repl:
        call.notes.append("only Ctrl-C was sent, to keep the REPL's state; signal KILL ends it")
    elif why == "timeout" and watch.command:
        for name in _ESCALATION:
            terminal.step(Escalated(_CODES[name]))
            drop_line(terminal)
            send_signal(terminal, name)
            if (why := await _step(watch)) != "timeout":
                call.notes.append(f"it outlasted Ctrl-C and got {name}")
                break
        else:
            call.notes.append("the shell itself ignores Ctrl-C; `stop` ends it")
    return await reply_to_wait(call, watch, why, None)


async def _press_ctrl_c(call: Call, watch: "_Interruption") -> Why:
    """Press it again whenever something that has not heard it comes to the front."""
    deadline = watch.started + timing.SIGNAL_STEP
    while True:
        if (front := watch.front()).isdisjoint(watch.heard):
            press_ctrl_c(watch.terminal, call.caller.who)
            watch.heard |= front
        why = await wait_and_enter(watch, min(call.clock.now() + timing.JOB_START, deadline))
        if why != "timeout" or call.clock.now() >= deadline:
            return why


async def _step(watch: Watch) -> Why:
    return await wait_and_enter(watch, watch.terminal.clock.now() + timing.SIGNAL_STEP)


class _Interruption(Watch):
    def __init__(self, terminal: Terminal) -> None:
        since = terminal.log.end
        super().__init__(terminal, Conditions(), lambda: [(since, terminal.log.end)])
        self._since = since
        self._prompts = terminal.stack.prompts
        self.heard: set[_Hearer] = set()
        # When the job can be taken to have started. Behind a relay, only time tells that.
        unsure = terminal.shell.relayed and self.command and terminal.quiet < timing.JOB_START
        self.started = terminal.clock.now() + (timing.SIGNAL_STEP if unsure else 0)

    def front(self) -> set[_Hearer]:
        """Whom Ctrl-C would reach now: the shell's job or completion, or else the shell."""
        terminal, shell = self.terminal, self.terminal.shell
        if shell.relayed:
            # One that has reacted is the one that heard it. A bare newline is the far shell's.
            reacted = terminal.full_screen or self._printed().strip()
            changed = terminal.clock.now() >= self.started and not (self.heard and reacted)
            return {_Hearer(None, True)} if changed else self.heard or {_Hearer(None, False)}
        if not (shell.command or shell.phase == "ready"):
            return {_Hearer(shell.pid, True)}  # it may never recover from a second at its prompt
        # Between its fork and its exec, a job has the arguments of its shell.
        job, unstarted = command_processes(terminal)
        hearers = {_Hearer(process.pid, process.argv != unstarted) for process in job}
        return hearers or {_Hearer(shell.pid, True)}

    def ended(self) -> Why | None:
        why = super().ended()
        if why == "done" and not self.command and not self._dropped_line():
            self.due = self.terminal.clock.now() + timing.FAST_POLL
            return None
        return why

    def _dropped_line(self) -> bool:
        """At a prompt, that is the work of Ctrl-C. Not every shell then draws a new one."""
        if self.terminal.stack.prompts > self._prompts:
            return True
        silent = self.terminal.quiet > timing.DROP_LINE
        return silent and not (self.heard and self.front().isdisjoint(self.heard))

    def is_news(self, asking: Asking) -> bool:
        """A program that ignores Ctrl-C is still asking, but has not prompted again."""
        return self.reacted()

    def reacted(self) -> bool:
        return self.terminal.full_screen or bool(self._printed())

    def _printed(self) -> bytes:
        log = self.terminal.log
        return log.read(self._since, min(log.end, self._since + 100)).replace(b"^C", b"")
