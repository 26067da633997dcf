"""The shell machine: `step(event, now)` returns actions, and touches no log, PTY or clock.

Shells form a stack, because `ssh host` is a command that stays open while others run inside it. A
terminal that runs a program has that program at the bottom, as a shell with no dialect.

The state has two parts. Each shell has a phase, which is stored, and which its marks move round
from prompt to prompt. The terminal has a mode, which says what termkeep itself is in the middle of.
A mode ends with the daemon, as the work that it stands for does.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, get_args

from termkeep.api.wire import to_bytes
from termkeep.core.commands import MAX_KEPT_TEXT, Command, Phase, Shell, StackState
from termkeep.core.marks import Mark
from termkeep.core.shell import messages as m
from termkeep.core.shell.messages import Action, Event, HideLine, Notice, ShowBackground, View
from termkeep.core.shell.reading import READING
from termkeep.core.shell.visibility import MAX_ECHO
from termkeep.core.transitions import Table, follow

Mode = Literal[
    "plain",
    "identifying",  # the prompt in front has been asked which shell it is
    "installing",  # it has answered, and is getting its hooks
    "interrupted",  # Ctrl-C came before the prompt was drawn, and some shells then draw none
    "recovering",  # a crash may have left the phase out of date
]

PHASES: Table[str, Phase] = {
    "draw": (("starting", "prompting"), "ready"),
    "enter": (("ready", "continuing"), "entered"),
    "continue": (("entered",), "continuing"),
    # Where the echo starts commands, one may have been started before its last line.
    "retract": (("entered", "running"), "continuing"),
    "clear": (("entered",), "ready"),
    "submit": (("ready",), "submitted"),
    "start": (get_args(Phase), "running"),
    "end": (get_args(Phase), "prompting"),
    "hook": (get_args(Phase), "starting"),
}
MODES: Table[str, Mode] = {
    "identify": (("plain", "interrupted", "recovering"), "identifying"),
    "answer": (("identifying",), "installing"),
    "stop hooking": (("identifying", "installing"), "plain"),
    "interrupt": (("plain", "recovering"), "interrupted"),
    "type": (("interrupted", "recovering"), "plain"),
    "draw": (("interrupted",), "plain"),
    "recover": (("plain",), "recovering"),
    "recovered": (("recovering",), "plain"),
    "exit": (get_args(Mode), "plain"),
}

_INTERRUPTED = 130
_PLAIN_LINE = re.compile(rb"[^\x00-\x1f]*\r?")
_ENTER = re.compile(rb"[\r\n]")


class ShellMachine:
    """The only writer of a terminal's shells and commands. `mask` takes secrets out of a text."""

    def __init__(self, state: StackState, mask: Callable[[str], str]) -> None:
        self.state = state
        self.mode: Mode = "plain"
        self.hello: Mark | None = None  # the answer to the latest "which shell are you?"
        self.payload = b""  # typed when the shell asks for it
        # Keys may be a password, so they are not part of the state that is stored.
        self.typed_ahead = b""  # those for the next prompt, unless a command reads them first
        self.line_keys = b""  # those of the line that is being typed at a prompt
        # A command, the code that its shell will wrongly give it, and the right one.
        self._miscoded: tuple[Command | None, int, int] = None, 0, 0
        self._mask = mask
        self._now = 0.0

    @property
    def current(self) -> Shell:
        """The innermost shell."""
        return self.state.shells[-1]

    @property
    def hooking(self) -> bool:
        return self.mode in ("identifying", "installing")

    def find(self, id: int) -> Shell | None:
        for shell in self.state.shells:
            if shell.id == id:
                return shell
        return None

    def step(self, event: Event, now: float) -> list[Action]:
        """`now` is in seconds since the epoch."""
        self._now = now
        return list(self._on(event))

    def _on(self, event: Event) -> Iterator[Action]:
        shells = self.state.shells
        match event:
            case m.Marked():
                yield from self._on_mark(event)
            case m.Typed():
                yield from self._on_typed(event)
            case m.Submitted():
                yield from self._on_submitted(event)
            case m.Launched(shell, offset, text, who, request):
                shells[:], self.typed_ahead = [shell], b""
                yield View(offset, False, False)
                if not shell.dialect:
                    yield self._open(text, who, offset, request)
            case m.TypingPaused(offset) if self.current.phase in READING:
                yield from self._background(offset, ended=False)
                yield View(offset, False)
            case m.Echoed():
                yield from self._on_echoed(event)
            case View() | HideLine():
                yield event
            case m.Identified() if self.mode == "identifying":
                yield from self._on_identified(event)
            case m.Installing(offset, payload):
                self.payload, self.typed_ahead = payload, b""
                self._move("hook")
                yield View(offset, True)
            case m.Escalated(exit_code):
                # Any shell but bash forgets the job's code when its line is dropped.
                self._miscoded = self.current.command, _INTERRUPTED, exit_code
            case m.InnerEnded(offset):
                yield from self._unwind(shells[max(len(shells) - 2, 0)], None, offset)
            case m.Gap(offset) if (command := self.current.command) and command.start is None:
                command.start = offset  # unless its start mark is still to come
            case m.Repaired():
                yield from self._on_repaired(event)
            case m.Exited(offset, exit_code):
                yield from self._unwind(shells[0], exit_code, offset)
                yield from self._finish(exit_code, offset, cut_short=True)
                self.payload = b""
                self._switch("exit")
                yield View(offset, False)
            case Notice():
                self._on_notice(event)

    def _on_notice(self, notice: Notice) -> None:
        command = self.current.command
        match notice:
            case Notice.IDENTIFYING:
                self.state.last_shell += 1
                self.hello = None
                self._switch("identify")
            case Notice.UNANSWERED if command:
                command.unhookable = True
            case Notice.HOOKING_OVER:
                self._switch("stop hooking")
            case Notice.LINES_CLEARED:
                self._move("clear")
            case Notice.CAUGHT_UP:
                self.typed_ahead = b""
            case Notice.BUILT_IN_INTERRUPTED if command and not command.execs:
                if self.current.dialect == "bash":  # bash 3 gives such a command code 1
                    self._miscoded = command, 1, _INTERRUPTED
            case Notice.LINE_EDITED if command:
                command.repl = True
            case Notice.DIRECTORY_LOST:
                self.current.cwd = None
            case Notice.RECOVERING:
                self._switch("recover")
            case Notice.RECOVERED:
                self._switch("recovered")

    def _on_submitted(self, event: m.Submitted) -> Iterator[Action]:
        shell, self.payload, self.typed_ahead = self.current, event.payload, b""
        shell.entered_at, shell.disturbed = event.offset, False
        yield View(event.offset, True)
        yield self._open(event.text, event.who, None, event.request, event.cwd)

    def _on_typed(self, event: m.Typed) -> Iterator[Action]:
        """At a prompt, what follows someone's keys is echo and may become a command."""
        shell, keys = self.current, event.keys
        self._switch("interrupt" if keys == b"\x03" and shell.phase == "prompting" else "type")
        if keys == b"\x03":
            self.payload = self.typed_ahead = b""
        if event.who is None:
            return
        shell.disturbed, shell.typist = True, event.who
        self.line_keys = (self.line_keys + keys)[-MAX_ECHO:]
        if shell.phase not in READING:
            if shell.dialect and keys != b"\x03":
                self.typed_ahead = (self.typed_ahead + keys)[-MAX_ECHO:]
            return
        if shell.typed_from is None:
            shell.typed_from, self.line_keys = event.offset, keys[-MAX_ECHO:]
        yield HideLine(event.offset, shell.typed_from)  # a slow editor may have echoed late
        pasted = keys.startswith(b"\x1b[200~") and keys.endswith(b"\x1b[201~")
        if not pasted and (enter := _ENTER.search(keys)):
            shell.entered_at, self.typed_ahead = event.offset, keys[enter.end() :][-MAX_ECHO:]
            self._move("enter")

    def _on_mark(self, event: m.Marked) -> Iterator[Action]:
        mark, shell = event.mark, self.find(event.mark.shell)
        if mark.kind == "hello":
            self.hello = mark if mark.shell == self.state.last_shell else self.hello
        elif mark.kind == "feed":
            payload, self.payload = self.payload, b""
            yield m.Feed(payload, self.current.dialect if shell is self.current else None)
        elif shell and mark.kind == "prompt":
            if shell is self.current and shell.phase in ("starting", "prompting"):
                yield m.ShowBackgroundAmidTheme(0, mark.start)
            yield View(mark.start, True)
        elif shell:
            yield from self._unwind(shell, mark.status, mark.start)
            match mark.kind:
                case "ready":
                    yield from self._on_ready(shell, mark)
                case "more":
                    if shell.phase == "entered":
                        yield from self._background(mark.start)
                    if shell.by_echo and shell.typed_from is None:
                        shell.ready_at = mark.end  # the next line may have been typed ahead
                    self._move("retract" if shell.by_echo else "continue")
                    yield View(mark.end, False)
                case "start":
                    yield from self._on_start(shell, mark)
                case "end":
                    yield from self._on_end(shell, event)

    def _on_ready(self, shell: Shell, mark: Mark) -> Iterator[Action]:
        if shell.phase == "ready":
            yield HideLine(mark.start, shell.ready_at)  # only a prompt's last line is redrawn
        shell.by_echo, shell.ready_at = mark.by_echo, mark.end
        # Line editors redraw the prompt while they take a line, and its echo goes on after that.
        if shell.phase not in ("entered", "submitted") and shell.typed_from is None:
            yield View(mark.end, False)
        self._move("draw")
        self._switch("draw")

    def _on_start(self, shell: Shell, mark: Mark) -> Iterator[Action]:
        if shell.command and shell.phase == "submitted":
            if mark.number != shell.command.number:
                return
            yield ShowBackground(shell.entered_at, mark.start)
            yield self._start(shell.command, mark.end)
        elif shell.phase == "starting":
            return  # an old hook printed it, while the new ones are being installed
        elif not shell.command:
            # bash does not tell the text, so ours comes from the echo, a job's lines and all.
            told = "" if shell.dialect == "bash" else mark.text or ""
            yield from self._background(mark.start, text=told)
            yield self._open(mark.text or "", shell.typist, mark.end)
        yield View(mark.end, False, False)

    def _on_end(self, shell: Shell, event: m.Marked) -> Iterator[Action]:
        mark = event.mark
        if shell.command and shell.phase == "submitted":
            if mark.number != shell.command.number and not shell.disturbed:
                return  # it ends a line that was typed ahead of the wrapper
            if shell.command.start is not None:  # its start mark fell into a gap
                yield View(shell.command.start, False)
        elif event.redrawn:
            yield View(mark.start, True)
            return
        elif shell.phase in ("running", "prompting"):  # fish or zsh has marked a partial line
            yield ShowBackground(0, mark.start)
        if event.line:  # the shell refused to run it, so no start mark came
            yield from self._on_echoed(event.line)
        if event.trailer:
            yield View(mark.start - event.trailer, True)
        yield from self._finish(mark.status, mark.start - event.trailer)
        self.state.prompts += 1
        shell.cwd = mark.cwd or shell.cwd
        self._switch("recovered")
        # A full-screen program that was killed never gives the screen back.
        yield View(mark.start, False, False)

    def _on_echoed(self, line: m.Echoed) -> Iterator[Action]:
        shell = self.current
        yield from self._background(line.offset)
        if shell.command:
            shell.command.text += f"\n{line.text}"
            yield self._start(shell.command, line.offset)
        elif line.text:
            yield self._open(line.text, shell.typist, line.offset)
        else:
            return
        yield View(line.offset, False)

    def _on_identified(self, event: m.Identified) -> Iterator[Action]:
        outer, command = self.current, self.current.command
        self._switch("answer")
        if not event.replaces:
            self.state.shells.append(event.shell)
            return
        # It keeps its id, so that no reader is told that its shell has ended. Without an `exec`,
        # the command only removed the hooks, and its code is the one that the shell reports.
        lost_hooks = outer.dialect and command and not command.execs
        yield from self._finish(event.status if lost_hooks else None, event.offset)
        if outer.where and not outer.relayed:
            outer.where = event.shell.where
        outer.dialect, outer.by_file = event.shell.dialect, False
        self._move("hook")

    def _on_repaired(self, event: m.Repaired) -> Iterator[Action]:
        if (command := self.current.command) and command.start is not None:
            yield View(command.start, False)
        if event.end:
            if event.status is not None:  # only the outermost shell leaves its status in a file
                yield from self._unwind(self.state.shells[0], event.status, event.offset)
            yield from self._finish(event.status, event.offset)
            self.current.cwd = event.cwd
            self._move("draw")
        elif command:
            yield self._start(command, event.offset if command.start is None else command.start)
        yield View(event.log_end, False)

    def _background(self, stop: int, ended: bool = True, text: str = "") -> Iterator[Action]:
        shell = self.current
        if shell.typed_from is not None:
            entered_at = shell.entered_at if ended else None
            keys = self.line_keys
            # Only a paste or an edit draws newlines of its own. It may have recalled the text.
            echo = b"" if _PLAIN_LINE.fullmatch(keys) else keys + b"\n" + to_bytes(text)
            yield m.ShowBackgroundAmidTyping(shell.typed_from, stop, entered_at, echo)

    def _open(
        self,
        text: str,
        who: str,
        start: int | None,
        request: str | None = None,
        cwd: str | None = None,
    ) -> m.Store:
        """A new command. With no `start`, its wrapper has still to run."""
        shell = self.current
        self.state.last_command += 1
        text = text if len(text) <= MAX_KEPT_TEXT else text[:MAX_KEPT_TEXT] + "…"
        cwd = self._mask(cwd) if cwd else shell.cwd
        shell.command = Command(self.state.last_command, text, who, cwd, shell.where, self._now)
        shell.command.request = request
        return self._start(shell.command, start)

    def _start(self, command: Command, offset: int | None) -> m.Store:
        command.start, self.current.typed_from = offset, None
        self._move("submit" if offset is None else "start")
        return self._store(command)

    def _finish(self, status: int | None, offset: int, cut_short: bool = False) -> Iterator[Action]:
        shell = self.current
        command, shell.command, shell.typed_from = shell.command, None, None
        self._move("end")
        if command:
            if command is self._miscoded[0] and status == self._miscoded[1]:
                status = self._miscoded[2]
            command.start = offset if command.start is None else command.start
            command.end, command.exit_code = max(offset, command.start), status
            command.duration, command.cut_short = round(self._now - command.started, 4), cut_short
            self.payload = b""  # or an outer shell could be fed what was meant for this one
            yield self._store(command)

    def _unwind(self, outer: Shell, status: int | None, offset: int) -> Iterator[Action]:
        """Every shell inside `outer` has ended."""
        while self.current is not outer:
            yield from self._finish(status, offset, cut_short=True)
            self.state.shells.pop()
            yield View(offset, False)

    def _store(self, command: Command) -> m.Store:
        command.text = self._mask(command.text)
        return m.Store(command)

    def _move(self, trigger: str) -> None:
        shell = self.current
        shell.phase = follow(PHASES, shell.phase, trigger)

    def _switch(self, trigger: str) -> None:
        self.mode = follow(MODES, self.mode, trigger)
