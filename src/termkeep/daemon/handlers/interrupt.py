"""`interrupt`: end what runs in front, and spare the shell."""

import time

from termkeep.api.operations import Interrupt
from termkeep.api.replies import Reply, Why
from termkeep.daemon.asking import asking_in
from termkeep.daemon.call import Call
from termkeep.daemon.nesting import behind_relay
from termkeep.daemon.replying import reply_to_wait
from termkeep.daemon.still_there import check_live
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.typist import let_prompt_settle
from termkeep.daemon.waiting import Conditions, Watch, wait
from termkeep.host import system
from termkeep.host.interface import Asking, Process

_STEP_TIME = 2.0
_JOB_PAUSE = 0.25
_SIGNAL_QUIET = 0.25
_ESCALATION = ("TERM", "KILL", "KILL")  # a shell that ignores Ctrl-C goes on to its next command


async def handle(call: Call, interrupt: Interrupt) -> Reply:
    signal = None if interrupt.signal is None else system.signal_name(interrupt.signal)
    terminal = call.terminal(interrupt.terminal)
    terminal.drain()
    await let_prompt_settle(terminal)
    terminal.check_free(call.caller)
    check_live(terminal)
    watch = _Interruption(terminal)
    if signal:
        watch.conditions.quiet = _SIGNAL_QUIET
        _signal(terminal, signal, spare_shell=signal != "INT" and _shares_job(terminal))
        return await reply_to_wait(call, watch, await _step(watch), None)

    was_asking = asking_in(terminal)
    terminal.payload = b""
    why = await _press_ctrl_c(call, watch)
    if why == "timeout" and terminal.shell.relayed and not watch.reacted():
        why = await _press_ctrl_c(call, watch)  # there, a change of job cannot be seen
    if why == "input" and was_asking and watch.command and not behind_relay(terminal):
        call.notes.append("it asks again; signal TERM ends it")
    elif why == "timeout" and behind_relay(terminal):
        call.notes.append("only Ctrl-C was sent, as the job is behind a relay")
    elif why == "timeout" and terminal.repl == terminal.front:
        call.notes.append("only Ctrl-C was sent, to keep the REPL's state; signal KILL ends it")
    elif why == "timeout" and watch.command:
        for name in _ESCALATION:
            _signal(terminal, name, spare_shell=True)
            if (why := await _step(watch)) != "timeout":
                call.notes.append(f"it ignored Ctrl-C and got {name}")
                break
        else:
            call.notes.append("the shell itself ignores Ctrl-C; `stop` ends it")
    return await reply_to_wait(call, watch, why, None)


async def _press_ctrl_c(call: Call, watch: Watch) -> Why:
    """Again if another job has come to the front, as one that is just being started misses it."""
    terminal, deadline = watch.terminal, time.monotonic() + _STEP_TIME
    hearers: list[Process] | None = None
    while True:
        job = _job(terminal)
        if hearers is None or (watch.command and job and not any(one in hearers for one in job)):
            terminal.type(b"\x03", call.caller.who)
            hearers = job
        why = await wait(watch, min(time.monotonic() + _JOB_PAUSE, deadline))
        if why != "timeout" or time.monotonic() >= deadline:
            return why


async def _step(watch: Watch) -> Why:
    return await wait(watch, time.monotonic() + _STEP_TIME)


def _job(terminal: Terminal) -> list[Process]:
    return terminal.pty.foreground() if terminal.pty else []


def _shares_job(terminal: Terminal) -> bool:
    """PowerShell has no job control, so it is in the foreground along with its programs."""
    job = [process.pid for process in _job(terminal)]
    return terminal.shell.pid in job and len(job) > 1


def _signal(terminal: Terminal, name: str, spare_shell: bool) -> None:
    shell = terminal.shell
    if terminal.pty:
        terminal.pty.signal_foreground(name, shell.pid if spare_shell and shell.dialect else None)


class _Interruption(Watch):
    def __init__(self, terminal: Terminal) -> None:
        since = terminal.log.end
        super().__init__(terminal, Conditions(), lambda: [(since, terminal.log.end)])
        self._since = since
        self._prompts = terminal.stack.state.prompts

    def ended(self) -> Why | None:
        why = super().ended()
        # At a prompt, Ctrl-C has done its work when the shell has dropped the line.
        fresh = self.terminal.stack.state.prompts > self._prompts or self.terminal.quiet > 0.1
        if why == "done" and not self.command and not fresh:
            self.due = time.monotonic() + 0.02
            return None
        return why

    def is_news(self, asking: Asking) -> bool:
        """A program that ignores Ctrl-C is still asking, but has not prompted again."""
        return self.reacted()

    def reacted(self) -> bool:
        log = self.terminal.log
        printed = log.read(self._since, min(log.end, self._since + 100))
        return self.terminal.full_screen or bool(printed.replace(b"^C", b""))
