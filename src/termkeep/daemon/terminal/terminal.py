"""One terminal: its PTY's traffic, and the state that follows from it."""

import asyncio
import copy
import logging
import math
import shutil
from collections.abc import Callable

from termkeep.api.replies import Input, State
from termkeep.core.commands import Shell
from termkeep.core.marks import Mark, ScreenSwitch
from termkeep.core.readers import Target
from termkeep.core.shell import messages, visibility
from termkeep.core.shell.machine import ShellMachine
from termkeep.core.shell.reading import entered_line, read_mark
from termkeep.daemon import events, timing
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal.history import History
from termkeep.daemon.terminal.intake import Intake
from termkeep.daemon.terminal.keyboard import Keyboard
from termkeep.daemon.terminal.lifecycle import Lifecycle
from termkeep.daemon.terminal.output import Output
from termkeep.daemon.terminal.pace import Pace
from termkeep.daemon.terminal.pipes import Pipes, Piping
from termkeep.daemon.terminal.plan import Plan
from termkeep.daemon.terminal.prompts import Prompts
from termkeep.daemon.vault import Vault
from termkeep.daemon.waker import Waker
from termkeep.host.interface import Modes, Process, Pty
from termkeep.shells import DIALECTS, Dialect, is_relay
from termkeep.store.records import TerminalRecord

_MAX_UNWRITTEN_ANSWERS = 64 * 1024
_FREQUENT = (messages.Typed, messages.Marked)
_PTY_BYTES = 128 * 1024  # more than a PTY holds, so that draining a flood has an end

logger = logging.getLogger(__name__)


class Terminal:
    """Takes a PTY's output to the log, the screen and the shell machine, and carries out what the
    machine asks for. It is the only writer of its record, and publishes each change."""

    def __init__(
        self,
        record: TerminalRecord,
        storage: Storage,
        vault: Vault,
        stream: events.Events,
        clock: timing.Clock,
    ) -> None:
        self.record, self.id, self.name, self.stack = record, record.id, record.name, record.stack
        self.events, self.clock = stream, clock
        self.folder = storage.terminals / record.id
        self.shell_folder = storage.shell_folder(record.id)
        self.output = Output(record, self.folder / "log", clock)
        self.log = self.output.log
        self.intake = Intake(self.id, self.output, self._take, storage.pending_read, vault, clock)
        self.history = History(record, storage)
        self.machine = ShellMachine(record.stack, vault.mask)
        stored: events.LifeState = "live" if record.exited is None else "exited"
        self.life = Lifecycle(record.id, stored if record.launch else "new", stream)
        self.keyboard = Keyboard(record.id, stream)
        self.pace = Pace(clock)
        self.pty: Pty | None = None
        self.pipes: Pipes | None = None  # if its program has those in place of the PTY
        self.question: Input | None = None  # as of the latest probe
        self.prompts = Prompts()
        self.ports: list[int] = []  # as of the latest scan
        self.last_input = 0.0
        self.input_offset = 0  # where the log ended at the last input
        self.turn = asyncio.Lock()  # the queue of `run` calls
        self.typing = asyncio.Lock()  # keeps one `send` in one piece
        self._vault = vault
        self._emptying: asyncio.Task[None] | None = None  # the loop holds a task only weakly
        self._echo_timer = timing.Timer(clock, timing.ECHO, self._end_echo)

    # Looking. None of these changes anything.

    @property
    def live(self) -> bool:
        return self.life.state in ("live", "stopping")

    @property
    def removed(self) -> bool:
        return self.life.state == "removed"

    @property
    def shell(self) -> Shell:
        return self.stack.shells[-1]

    @property
    def at_prompt(self) -> bool:
        return self.live and self.shell.phase in ("ready", "prompting")

    @property
    def full_screen(self) -> bool:
        return self.stack.alternate

    @property
    def target(self) -> Target | None:
        if not self.live:
            return None
        shell = self.shell
        return Target(self.record.launch, shell.id, shell.command.number if shell.command else None)

    @property
    def quiet(self) -> float:
        """Seconds since the last output or input."""
        return self.clock.now() - max(self.output.last_time, self.last_input)

    def key(self, launch: int | None = None) -> str:
        """The keeper's name for one of its launches, by default the latest."""
        return f"{self.id}.{launch or self.record.launch}"

    def state(self, asks: bool) -> State:
        if not self.live:
            return "exited"
        if self.at_prompt and not (asks and self.shell.phase == "prompting"):
            return "ready"
        return "input" if asks else "running"

    def job(self) -> list[Process]:
        return self.pty.foreground() if self.pty else []

    def modes(self) -> Modes | None:
        return self.pty.modes() if self.pty else None

    def behind_relay(self) -> bool:
        return self.shell.relayed or any(is_relay(process.argv) for process in self.job())

    async def until(
        self, condition: Callable[[], object], seconds: float, poll: float = math.inf
    ) -> bool:
        """Whether `condition` came true in time. `poll` is for one that raises no event."""
        deadline = self.clock.now() + seconds
        with Waker(self.events, self.clock, self.id) as waker:
            while not condition():
                if (now := self.clock.now()) >= deadline:
                    return False
                await waker.sleep(min(deadline, now + poll))
        return True

    # The life cycle.

    def as_launched(self, plan: Plan, dialect: str | None) -> TerminalRecord:
        """A copy of the record as `launched` will leave it, but for the pid."""
        record = copy.copy(self.record)
        record.owning, record.stack = list(record.owning), copy.copy(record.stack)
        record.stack.shells = []
        event = self._begin_launch(record, None, plan, dialect)
        ShellMachine(record.stack, self._vault.mask).step(event, record.started)
        return record

    def launched(self, pty: Pty, plan: Plan, dialect: str | None) -> None:
        self.release()
        event = self._begin_launch(self.record, pty.pid, plan, dialect)
        self.log.limit = self.record.output_limit
        self.output.begin_launch()
        self.step(event)
        self.adopt(pty)
        self.life.step("spawn")
        self.events.publish(events.ScreenReset(self.id))

    def _begin_launch(
        self, record: TerminalRecord, pid: int | None, plan: Plan, dialect: str | None
    ) -> messages.Launched:
        now, offset = self.clock.wall(), self.log.end
        record.launch += 1
        record.owning.append(record.launch)
        record.pid, record.started, record.creator = pid, now, plan.caller.reader
        record.exited, record.exit_code, record.input_lost = None, None, False
        record.kill_at = None if plan.kill_after is None else now + plan.kill_after
        record.cols, record.rows = plan.cols or record.cols, plan.rows or record.rows
        record.description = plan.description or record.description
        record.program, record.launch_offset = plan.stored, offset
        record.output_limit = plan.caller.settings.max_output
        shell = Shell(0, dialect, self._vault.mask(plan.cwd), pid)
        return messages.Launched(shell, offset, plan.title, plan.caller.who, plan.request)

    def note_lost_input(self) -> None:
        """What was queued for the program has died with the last daemon."""
        record = self.record
        record.input_queued, record.input_lost, record.lost_at = False, True, record.inputs

    def adopt(self, pty: Pty) -> None:
        self.pty = pty
        pty.watch(self._read)
        if self.pipes:
            self.pipes.start()

    def open_pipes(self, piping: Piping) -> None:
        self.pipes = Pipes(self.shell_folder, piping, self._vault, self.intake.pass_on)

    def finish_pipes(self) -> None:
        if self.pipes:
            self.pipes.finish()

    def exited(self, exit_code: int | None) -> None:
        self.finish_pipes()
        self.drain(math.inf)
        self.intake.flush()
        self.record.exited, self.record.exit_code = self.clock.wall(), exit_code
        self.step(messages.Exited(self.log.end, exit_code))
        self.keyboard.end("exited")
        self.note_question(None)
        self.life.step("exit")
        self.drain()  # finds the end of output, unless a background job holds the PTY
        shutil.rmtree(self.shell_folder, ignore_errors=True)
        logger.info("%s exited with %s", self.id, exit_code)

    def release(self) -> None:
        """Close the PTY, with all its output taken."""
        self.drain(math.inf)
        if pty := self.pty:
            self.pty = None
            pty.close()
        self.intake.flush()

    def disown(self, launches: list[int]) -> None:
        """These launches have no process left."""
        self.record.owning = [launch for launch in self.record.owning if launch not in launches]
        self.save()
        self.events.publish(events.Disowned(self.id))

    def give_to(self, reader: str) -> None:
        self.record.creator = reader
        self.save()

    def save(self, delay: float = timing.FLUSH) -> None:
        self.record.scanned = self.output.scanned
        self.record.unwritten_spans = self.log.unwritten_spans
        self.history.save(delay)

    # Input.

    def type(self, keys: bytes, who: str | None = None) -> None:
        """`who` is None for termkeep's own lines. Anyone else's may become a command."""
        if not self.pty:
            return
        if who not in (None, "person") and not self.keyboard.holders:
            self.keyboard.end("moved_on")
        self.last_input, self.input_offset = self.clock.now(), self.log.end
        self.step(messages.Typed(self.input_offset, keys, who))
        self.pty.probe.typing()
        if keys == b"\x03":
            # A shell that marks its own commands also knows when one was interrupted.
            if self.shell.by_echo and [one.pid for one in self.job()] == [self.shell.pid]:
                self.step(messages.Notice.BUILT_IN_INTERRUPTED)
            self.pty.interrupt()
        else:
            self.pty.write(keys)
        self.record.inputs += 1
        self.pace.reset()
        self.log.note_input()
        self.prompts.typing()
        self.note_question(None)
        if who and self.stack.at_prompt and self.shell.phase != "entered":
            self._echo_timer.restart()
        if self.pty.unwritten and not self.record.input_queued:
            self.record.input_queued = True
            self.save()
            self._emptying = asyncio.create_task(self._note_written(self.pty))

    def resize(self, cols: int, rows: int) -> None:
        self.drain()
        report = self.output.resize(cols, rows)
        self.record.cols, self.record.rows = cols, rows
        if self.pty:
            self.pty.resize(cols, rows)
            self._answer(report)
        self.save()
        self.events.publish(events.ScreenReset(self.id))

    def fit(self, cols: int, rows: int) -> None:
        if (cols, rows) != (self.record.cols, self.record.rows):
            self.resize(cols, rows)

    # What the PTY and the operating system tell.

    def step(self, event: messages.Event) -> None:
        """Tell the shell machine, and carry out its actions."""
        # Keys and marks are many, and most leave the phase as it was.
        was = self.shell.phase if isinstance(event, _FREQUENT) else None
        for action in self.machine.step(event, self.clock.wall()):
            match action:
                case messages.Store(command):
                    self.history.store(command)
                    self.events.publish(events.CommandChanged(self.id, command))
                case messages.Feed(payload, name):
                    self.type(payload or (DIALECTS[name] if name else Dialect).no_payload)
                case messages.View() | messages.HideLine() | messages.ShowBackground():
                    visibility.apply(action, self.stack, self.log)
        if (phase := self.shell.phase) != was:
            self.save(timing.MARKS_FLUSH if isinstance(event, messages.Marked) else timing.FLUSH)
            self.events.publish(events.ShellChanged(self.id, phase))

    def note_question(self, question: Input | None, reader: Process | None = None) -> None:
        paints = bool(question) and (self.full_screen or self.output.screen.application_keys)
        self.prompts.show(question, self.target, reader.pid if reader else None, paints)
        if question != self.question:
            self.question = question
            self.events.publish(events.Asked(self.id, question))

    async def scan_ports(self) -> list[int]:
        # Away from its prompt, a shell may have become any program by `exec`.
        shell = self.shell
        idle = self.at_prompt and not shell.relayed
        portless = idle and shell.dialect and not DIALECTS[shell.dialect].listens
        ports = await self.pty.ports(shell.pid if portless else None) if self.pty else []
        if ports != self.ports:
            self.ports = ports
            self.events.publish(events.PortsChanged(self.id, ports))
        return ports

    def drain(self, seconds: float = timing.DRAIN) -> None:
        """Take the output that is waiting in the PTY, ahead of the loop's next turn."""
        enough, deadline = self.log.end + _PTY_BYTES, self.clock.now() + seconds
        while self._read() and self.log.end < enough and self.clock.now() < deadline:
            pass

    def _read(self) -> bool:
        if not (pty := self.pty):
            return False
        data = self.intake.read(pty, self.pace.batch)
        if data is None and not self.live:
            self.pty = None
            pty.close()
        return bool(data)

    def _take(self, data: bytes) -> None:
        self.pace.begin(len(data))
        answers, marks = self.output.take(data)
        self._answer(answers)
        self.pace.took(len(data), self.output.last_time)
        self.events.publish(events.Printed(self.id, data, self.pace.flooding))
        if self.live:
            self.follow_marks(marks)
            # In a shell that does not mark typed commands, the end of the echo starts one.
            shell, typed = self.shell, (self.machine.line_keys, self.machine.typed_ahead)
            if shell.by_echo and (line := entered_line(shell, self.log.end, self.log.read, *typed)):
                self.step(line)

    def follow_marks(self, marks: list[Mark | ScreenSwitch]) -> None:
        for mark in marks:
            if isinstance(mark, Mark):
                self.output.echoes.forget()
                shell = self.machine.find(mark.shell)
                command = shell.command if shell else None
                typed = self.machine.line_keys, self.machine.typed_ahead
                self.step(read_mark(mark, shell, self.log.read, *typed))
                if shell and self.pty and mark.end == self.log.end:
                    self.intake.undo_modes(mark, command, shell.dialect)
            else:
                self.step(messages.View(mark.start, alternate=mark.alternate))
        if marks:
            self.save(timing.MARKS_FLUSH)

    def _answer(self, answers: bytes) -> None:
        # A program that asks and never reads gets no more answers, rather than all our memory.
        if answers and self.pty and self.pty.unwritten < _MAX_UNWRITTEN_ANSWERS:
            self.pty.probe.typing()
            self.pty.write(answers)

    async def _note_written(self, pty: Pty) -> None:
        await pty.written()
        self.record.input_queued = False
        self.save()

    def _end_echo(self) -> None:
        if self.live:
            self.step(messages.TypingPaused(self.log.end))
