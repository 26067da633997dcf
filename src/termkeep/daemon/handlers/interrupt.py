"""`interrupt`: end what runs in front, and spare the shell."""

import time

import psutil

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
_CLEAN_UP_TIME = 3.0  # more, for a job that shows a reaction
_JOB_PAUSE = 0.25
_SIGNAL_QUIET = 0.25
_ESCALATION = ("TERM", "KILL", "KILL")  # the last is for the next command of a list or loop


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

    was_asking, may_be_starting = asking_in(terminal), terminal.quiet < _JOB_PAUSE
    terminal.payload = b""
    why = await _press_ctrl_c(call, watch)
    if why == "timeout" and watch.reacted():
        why = await wait(watch, time.monotonic() + _CLEAN_UP_TIME)
    elif why == "timeout" and terminal.shell.relayed and may_be_starting:
        why = await _press_ctrl_c(call, watch)  # there, a change of job cannot be seen
    if why == "input" and was_asking and watch.command and not behind_relay(terminal):
        call.notes.append("it asks again; signal TERM ends it")
    elif why == "timeout" and behind_relay(terminal):
        call.notes.append("only Ctrl-C was sent, as the job is behind a relay")
    elif why == "timeout" and terminal.repl == terminal.front:
        call.notes.append("only Ctrl-C was sent, to keep the REPL's state; signal KILL ends it")
    elif why == "timeout" and watch.command:
        first = {process.pid for process in _job(terminal)}
        for name in _ESCALATION:
            _drop_line(terminal, first)
            _signal(terminal, name, spare_shell=True)
            if (why := await _step(watch)) != "timeout":
                call.notes.append(f"it outlasted Ctrl-C and got {name}")
                break
        else:
            call.notes.append("the shell itself ignores Ctrl-C; `stop` ends it")
    return await reply_to_wait(call, watch, why, None)


async def _press_ctrl_c(call: Call, watch: Watch) -> Why:
    """Again if another job has come to the front, as one that is just being started misses it."""
    terminal, deadline = watch.terminal, time.monotonic() + _STEP_TIME
    hearers: dict[int, list[str]] | None = None
    unstarted = _argv_of(terminal.shell.pid)  # a job has its shell's until the exec

    def heard(process: Process) -> bool:
        argv = (hearers or {}).get(process.pid)
        return argv is not None and (argv == process.argv or argv != unstarted)

    while True:
        job = _job(terminal)
        if hearers is None or (watch.command and job and not any(map(heard, job))):
            terminal.type(b"\x03", call.caller.who)
            hearers = {process.pid: process.argv for process in job}
        why = await wait(watch, min(time.monotonic() + _JOB_PAUSE, deadline))
        if why != "timeout" or time.monotonic() >= deadline:
            return why


async def _step(watch: Watch) -> Why:
    return await wait(watch, time.monotonic() + _STEP_TIME)


def _job(terminal: Terminal) -> list[Process]:
    return terminal.pty.foreground() if terminal.pty else []


def _argv_of(pid: int | None) -> list[str]:
    try:
        return psutil.Process(pid).cmdline() if pid else []
    except psutil.Error:
        return []


def _drop_line(terminal: Terminal, first_job: set[int]) -> None:
    """Only bash keeps the job's code over that, so others get it once they have gone on."""
    shell, job = terminal.shell, {process.pid for process in _job(terminal)}
    went_on = bool(shell.dialect) and job.isdisjoint(first_job)
    if shell.pid and job and shell.pid not in job and (shell.dialect == "bash" or went_on):
        system.drop_line(shell.pid)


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
