"""One terminal: its PTY's traffic, and the state that follows from it."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from termkeep.api.errors import Held
from termkeep.api.replies import State
from termkeep.core.commands import Command, Shell
from termkeep.core.marks import Mark
from termkeep.core.masking import Masker
from termkeep.core.readers import Front
from termkeep.core.shell_stack import ShellStack
from termkeep.daemon.caller import Caller
from termkeep.daemon.keyboard import Keyboard
from termkeep.daemon.ledger import Ledger
from termkeep.daemon.output import Output
from termkeep.daemon.pace import FLOOD_NOTICE, Pace
from termkeep.daemon.waker import Listeners
from termkeep.host.interface import Asking, Pty
from termkeep.shells import DIALECTS
from termkeep.shells.dialect import Dialect
from termkeep.store.flight import Flight
from termkeep.store.records import TerminalRecord

if TYPE_CHECKING:
    from termkeep.daemon.registry import Registry

_MASK_DELAY = 0.02  # how long output that may begin a secret is held back
_ECHO_TIME = 0.15  # how long after a key at a prompt output counts as its echo
_MAX_UNWRITTEN_ANSWERS = 64 * 1024
_PTY_BYTES = 128 * 1024  # more than a PTY holds; a flood never runs dry
_DRAIN_TIME = 0.01


class Terminal:
    def __init__(self, record: TerminalRecord, registry: "Registry") -> None:
        self.record = record
        self.folder = registry.storage.terminals / record.id
        self.shell_folder = self.folder / "shell"
        self.output = Output(record, self.folder / "log")
        self.log = self.output.log
        self.ledger = Ledger(record, registry.storage)
        self.stack = ShellStack(record.stack, self.log, self._on_command)
        self.keyboard = Keyboard(self.changed)
        self.pace = Pace()
        self.pty: Pty | None = None
        self.listeners: Listeners = set()  # called on output and on every change of state
        self.on_mark: Callable[[Mark], None] | None = None
        self.payload = b""  # typed when the shell asks for it
        self.last_input = 0.0
        self.input_offset = 0
        self.removed = False
        self.repl: Front | None = None  # the last command that edited a line for `send`
        self.prompt_interrupted = False  # the last input was Ctrl-C, before the prompt was drawn
        self.recovering = False  # a crash may have left its shell's phase out of date
        self.entering: asyncio.Task[bool] | None = None  # hooks an inner shell
        self.turn = asyncio.Lock()  # the queue of `run` calls
        self.typing = asyncio.Lock()  # keeps one `send` in one piece
        self.lifecycle = asyncio.Lock()  # held while programs are started or ended
        self._registry = registry
        self._masker = Masker()
        self._label = Flight.label(record.id)
        self._emptying: asyncio.Task[None] | None = None
        self._timers: dict[Callable[[], None], asyncio.TimerHandle] = {}

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def live(self) -> bool:
        return self.record.launch > 0 and self.record.exited is None

    @property
    def shell(self) -> Shell:
        return self.stack.front

    @property
    def at_prompt(self) -> bool:
        return self.live and self.shell.phase in ("ready", "prompting")

    @property
    def full_screen(self) -> bool:
        return self.record.stack.alternate

    @property
    def front(self) -> Front | None:
        if not self.live:
            return None
        command = self.shell.command
        return Front(self.record.launch, self.shell.id, command.number if command else None)

    @property
    def quiet(self) -> float:
        return time.monotonic() - max(self.output.last_time, self.last_input)

    def key(self, launch: int) -> str:
        return f"{self.record.id}.{launch}"

    def state(self, asking: Asking | None) -> State:
        if not self.live:
            return "exited"
        if self.at_prompt and not (asking and self.shell.phase == "prompting"):
            return "ready"
        return "input" if asking else "running"

    def check_free(self, caller: Caller) -> None:
        if self.keyboard.holder and not caller.person:
            raise Held(
                f"A person has the keyboard of {self.name}.",
                "Use `read` or `screen` meanwhile, or `handoff` to wait for them to hand it back.",
            )

    def adopt(self, pty: Pty) -> None:
        self.pty = pty
        pty.watch(self._read)

    def release(self) -> None:
        """Close the PTY, with all its output taken."""
        self.drain(math.inf)
        if pty := self.pty:
            self.pty = None
            pty.close()
        self.flush_masked()

    def write(self, data: bytes) -> None:
        if self.pty:
            self.record.inputs += 1
            self.prompt_interrupted = data == b"\x03" and self.shell.phase == "prompting"
            self.last_input, self.input_offset = time.monotonic(), self.log.end
            self.pace.reset()
            self.log.note_input()
            self.pty.probe.typing()
            if data == b"\x03":
                self.pty.interrupt()
            else:
                self.pty.write(data)
            if self.pty.unwritten and not self.record.input_queued:
                self.record.input_queued = True
                self.ledger.save()
                self._emptying = asyncio.create_task(self._note_written(self.pty))

    def type(self, data: bytes, who: str) -> None:
        """Input from `send` or a person, which at a prompt may become a command."""
        phase = self.shell.phase
        self.stack.typed(self.log.end, who, data)
        self.write(data)
        if self.shell.phase != phase:
            self.changed()
        elif self.record.stack.at_prompt:
            self._later(_ECHO_TIME, self._end_echo)

    def resize(self, cols: int, rows: int) -> None:
        self.drain()
        report = self.output.resize(cols, rows)
        self.record.cols, self.record.rows = cols, rows
        if self.pty:
            self.pty.resize(cols, rows)
            self._answer(report)
        self.changed()

    def fit(self, cols: int, rows: int) -> None:
        if (cols, rows) != (self.record.cols, self.record.rows):
            self.resize(cols, rows)

    def drain(self, seconds: float = _DRAIN_TIME) -> None:
        """Take the output that is waiting in the PTY."""
        enough, deadline = self.log.end + _PTY_BYTES, time.monotonic() + seconds
        while self._read() and self.log.end < enough and time.monotonic() < deadline:
            pass

    def flush_masked(self) -> None:
        if held := self._masker.flush():
            self._take(held)

    def exited(self, exit_code: int | None) -> None:
        self.drain(math.inf)
        self.flush_masked()
        self.record.exited, self.record.exit_code = time.time(), exit_code
        self.payload = b""
        self.stack.close(exit_code, self.log.end)
        self.return_keyboard()

    def return_keyboard(self) -> None:
        """To the agents, at the size that they had."""
        if self.keyboard.agents_size:
            self.fit(*self.keyboard.agents_size)
        self.keyboard.reset()

    def changed(self) -> None:
        """The state changed: store it, and tell everyone who waits or watches."""
        self.record.scanned = self.output.scanned
        self.ledger.save()
        self._notify()
        self._registry.notify()

    def _read(self) -> bool:
        if not self.pty:
            return False
        flight = self._registry.storage.flight
        flight.begin(self._label)
        data = self.pty.read(self.pace.batch)
        if data:
            self._take(self._masker.feed(data, self._registry.vault.secrets))
            if self._masker.holding:
                self._later(_MASK_DELAY, self.flush_masked)
        flight.end()
        if data is None and not self.live:
            pty, self.pty = self.pty, None
            pty.close()
        return bool(data)

    def _take(self, data: bytes) -> None:
        if not data:
            return
        began = time.thread_time()
        answers, events = self.output.take(data)
        self._answer(answers)
        self.pace.took(len(data), time.thread_time() - began, self.output.last_time)
        self._registry.count_output(len(data))
        if self.live:
            for event in events:
                self.stack.apply(event)
                if isinstance(event, Mark):
                    self._on_mark(event)
            self.stack.printed(self.log.end)
        if events:
            self.changed()
        elif not self.pace.flooding:
            self._notify()
        elif self.listeners and self._notify not in self._timers:
            self._later(FLOOD_NOTICE, self._notify)

    def _on_mark(self, mark: Mark) -> None:
        self.output.echoes.forget()
        if mark.kind == "feed":
            payload, self.payload = self.payload, b""
            name = self.shell.dialect if self.shell.id == mark.shell else None
            self.write(payload or (DIALECTS[name] if name else Dialect).no_payload)
        if self.on_mark:
            self.on_mark(mark)

    def _on_command(self, command: Command) -> None:
        command.text = self._registry.vault.secrets.mask_text(command.text)
        if command.end is not None:
            self.payload = b""  # or an outer shell could be fed what was meant for a dropped one
        self.ledger.note(command)

    def _answer(self, answers: bytes) -> None:
        # A program that asks and never reads gets no more answers, rather than all our memory.
        if answers and self.pty and self.pty.unwritten < _MAX_UNWRITTEN_ANSWERS:
            self.pty.probe.typing()
            self.pty.write(answers)

    async def _note_written(self, pty: Pty) -> None:
        await pty.written()
        self.record.input_queued = False
        self.ledger.save()

    def _end_echo(self) -> None:
        if self.live:
            self.stack.typing_paused(self.log.end)

    def _notify(self) -> None:
        for listener in tuple(self.listeners):
            listener()

    def _later(self, delay: float, action: Callable[[], None]) -> None:
        def fire() -> None:
            del self._timers[action]
            if not self.removed:
                action()

        if timer := self._timers.get(action):
            timer.cancel()
        self._timers[action] = asyncio.get_running_loop().call_later(delay, fire)
