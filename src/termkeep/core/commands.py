"""Follows a terminal's shells and commands from their marks, and decides which bytes are text.

Shells form a stack, because `ssh host` is a command that stays open while others run inside it. A
terminal that runs a program has that program at the bottom, as a shell with no dialect.
"""

import time
from collections.abc import Callable
from typing import Literal, Protocol

from msgspec import Struct

from termkeep.core.marks import Mark, ScreenSwitch
from termkeep.core.text import render

MAX_KEPT_TEXT = 64 * 1024  # of a command, in its history
_MAX_ECHO = 16 * 1024

Phase = Literal[
    "starting",  # start-up files run
    "prompting",  # a command has ended and the prompt is not drawn yet
    "ready",
    "entered",  # someone pressed Enter at the prompt
    "continuing",  # and the shell wants the rest of the line
    "submitted",  # `run` typed its wrapper
    "running",
]


class Command(Struct):
    number: int
    text: str
    who: str
    cwd: str | None
    where: str | None
    started: float
    start: int | None = None  # the offsets of its output
    end: int | None = None
    exit_code: int | None = None
    duration: float | None = None
    request: str | None = None  # of the `run` that submitted it
    # It ended because its shell did, and has the code of whatever held that shell.
    cut_short: bool = False
    unhookable: bool = False  # its prompt was taken for a shell's, and did not answer as one

    def span(self, log_end: int) -> tuple[int, int]:
        """Its output so far."""
        start = log_end if self.start is None else self.start
        return start, log_end if self.end is None else self.end


class Shell(Struct):
    id: int
    dialect: str | None
    cwd: str | None
    pid: int | None = None
    where: str | None = None
    relayed: bool = False
    phase: Phase = "starting"
    command: Command | None = None
    by_echo: bool = False  # typed commands get no start mark
    typist: str = "person"
    typed_from: int | None = None  # where the echo of the line being typed begins
    entered_at: int = 0


class StackState(Struct):
    """All that a new daemon needs to go on from a given offset."""

    shells: list[Shell] = []
    last_command: int = 0
    last_shell: int = 0
    prompts: int = 0  # how often a shell has finished with a line, be it an empty one
    at_prompt: bool = False  # a prompt or its echo is being drawn
    alternate: bool = False


class Output(Protocol):
    def read(self, start: int, stop: int) -> bytes: ...
    def hide(self, offset: int) -> None: ...
    def show(self, offset: int) -> None: ...


class ShellStack:
    def __init__(
        self, state: StackState, output: Output, on_command: Callable[[Command], None]
    ) -> None:
        self.state = state
        self._output = output
        self._on_command = on_command

    @property
    def front(self) -> Shell:
        return self.state.shells[-1]

    def has(self, shell_id: int) -> bool:
        return any(shell.id == shell_id for shell in self.state.shells)

    def launch(self, shell: Shell, offset: int) -> None:
        self.state.shells = [shell]
        self._view(offset, at_prompt=False, alternate=False)

    def open_command(self, text: str, who: str, start: int | None) -> Command:
        """A new command in the shell in front. With no `start`, its wrapper is still to run."""
        shell = self.front
        self.state.last_command += 1
        shell.command = command = Command(
            self.state.last_command, _kept(text), who, shell.cwd, shell.where, time.time(), start
        )
        shell.phase = "submitted" if start is None else "running"
        shell.typed_from = None
        self._on_command(command)
        return command

    def hide_echo(self, offset: int) -> None:
        self._view(offset, at_prompt=True)

    def show_output(self, offset: int) -> None:
        self._view(offset, at_prompt=False)

    def typed(self, offset: int, who: str, entered: bool) -> None:
        """Someone typed. At a prompt, what follows is echo and may become a command."""
        shell = self.front
        if shell.phase not in ("ready", "continuing"):
            return
        self.hide_echo(offset)
        shell.typist = who
        if shell.typed_from is None:
            shell.typed_from = offset
        if entered:
            shell.phase, shell.entered_at = "entered", offset

    def printed(self, end: int) -> None:
        """In a shell that does not mark typed commands, the echo's line end starts one."""
        shell = self.front
        if shell.phase == "entered" and shell.by_echo:
            self._start_after_echo(shell, end)

    def push(self, shell: Shell, offset: int, replaces: bool) -> None:
        """An inner shell opened, or by `exec` took the place of the one in front."""
        if replaces:
            self.finish(self.front, None, offset)
            shell.where, shell.relayed = self.front.where, self.front.relayed
            self.state.shells.pop()
        self.state.shells.append(shell)

    def apply(self, event: Mark | ScreenSwitch) -> None:
        if isinstance(event, ScreenSwitch):
            self._view(event.start, alternate=event.alternate)
        elif event.kind not in ("hello", "feed") and self.has(event.shell):
            while self.front.id != event.shell:
                self.finish(self.state.shells.pop(), event.status, event.start, cut_short=True)
            getattr(self, f"_on_{event.kind}")(self.front, event)

    def close(self, exit_code: int | None, offset: int) -> None:
        """The terminal's first program has exited."""
        for shell in reversed(self.state.shells):
            self.finish(shell, exit_code, offset, cut_short=True)
        del self.state.shells[1:]
        self.show_output(offset)

    def finish(
        self, shell: Shell, status: int | None, offset: int, cut_short: bool = False
    ) -> None:
        command, shell.command = shell.command, None
        shell.phase, shell.typed_from = "prompting", None
        if command:
            if command.start is None:
                command.start = offset
            command.end, command.exit_code = max(offset, command.start), status
            command.duration = round(time.time() - command.started, 4)
            command.cut_short = cut_short
            self._on_command(command)

    def _on_prompt(self, shell: Shell, mark: Mark) -> None:
        self.hide_echo(mark.start)

    def _on_ready(self, shell: Shell, mark: Mark) -> None:
        shell.by_echo = mark.by_echo
        # Line editors redraw the prompt while they take a line.
        if shell.phase not in ("entered", "submitted"):
            self.show_output(mark.end)
        if shell.phase in ("starting", "prompting"):
            shell.phase = "ready"

    def _on_more(self, shell: Shell, mark: Mark) -> None:
        if shell.phase == "entered":
            shell.phase = "continuing"
        self.show_output(mark.end)

    def _on_start(self, shell: Shell, mark: Mark) -> None:
        if shell.command and shell.phase == "submitted":
            if mark.number != shell.command.number:
                return
            shell.command.start, shell.phase = mark.end, "running"
            self._on_command(shell.command)
        elif not shell.command:
            self.open_command(mark.text or self._echo(shell, mark.start), shell.typist, mark.end)
        self._view(mark.end, at_prompt=False, alternate=False)

    def _on_end(self, shell: Shell, mark: Mark) -> None:
        if shell.phase == "entered":
            self._start_after_echo(shell, mark.start)  # a line that the shell refused to run
        if shell.command and mark.text:
            shell.command.text = _kept(mark.text)
        self.finish(shell, mark.status, mark.start)
        self.state.prompts += 1
        shell.cwd = mark.cwd or shell.cwd
        # A full-screen program that was killed never gives the screen back.
        self._view(mark.start, at_prompt=False, alternate=False)

    def _start_after_echo(self, shell: Shell, end: int) -> None:
        stop = min(end, shell.entered_at + _MAX_ECHO)
        line_end = self._output.read(shell.entered_at, stop).find(b"\n")
        if line_end >= 0:
            start = shell.entered_at + line_end + 1
            if text := self._echo(shell, start):
                self.open_command(text, shell.typist, start)
                self.show_output(start)

    def _echo(self, shell: Shell, stop: int) -> str:
        if shell.typed_from is None:
            return ""
        return render(self._output.read(max(shell.typed_from, stop - _MAX_ECHO), stop)).strip()

    def _view(
        self, offset: int, at_prompt: bool | None = None, alternate: bool | None = None
    ) -> None:
        state = self.state
        was_hidden = state.at_prompt or state.alternate
        state.at_prompt = state.at_prompt if at_prompt is None else at_prompt
        state.alternate = state.alternate if alternate is None else alternate
        if (state.at_prompt or state.alternate) != was_hidden:
            (self._output.show if was_hidden else self._output.hide)(offset)


def _kept(text: str) -> str:
    return text if len(text) <= MAX_KEPT_TEXT else text[:MAX_KEPT_TEXT] + "…"
