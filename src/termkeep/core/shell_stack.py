"""Follows a terminal's shells and commands from their marks.

Shells form a stack, because `ssh host` is a command that stays open while others run inside it. A
terminal that runs a program has that program at the bottom, as a shell with no dialect.
"""

import re
import time
from collections.abc import Callable

from termkeep.core.commands import MAX_KEPT_TEXT, Command, Shell, StackState
from termkeep.core.marks import Mark, ScreenSwitch
from termkeep.core.text import render
from termkeep.core.visibility import MAX_ECHO, HidingLog, Visibility

_PLAIN_KEYS = re.compile(rb"[^\x00-\x1f]*\r?")


class ShellStack(Visibility):
    def __init__(
        self, state: StackState, log: HidingLog, on_command: Callable[[Command], None]
    ) -> None:
        super().__init__(state, log)
        self.state = state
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

    def submit(self, text: str, who: str, offset: int) -> Command:
        """A new command, whose wrapper is about to be typed."""
        self.hide_echo(offset)
        self.front.entered_at, self.front.disturbed = offset, False
        return self.open_command(text, who, None)

    def half_typed(self, offset: int) -> str:
        return self._echo(self.front, offset) if self.front.typed_from is not None else ""

    def typed(self, offset: int, who: str, keys: bytes) -> None:
        """Someone typed. At a prompt, what follows is echo and may become a command."""
        shell = self.front
        shell.disturbed, shell.typist = True, who
        if shell.phase not in ("ready", "continuing"):
            return
        if shell.typed_from is None:
            shell.typed_from, shell.one_line = offset, shell.phase == "ready"
        shell.one_line = shell.one_line and bool(_PLAIN_KEYS.fullmatch(keys))
        self.hide_line(offset, shell.typed_from)  # with any echo that a slow editor drew late
        pasted = keys.startswith(b"\x1b[200~") and keys.endswith(b"\x1b[201~")
        if not pasted and (b"\r" in keys or b"\n" in keys):
            shell.phase, shell.entered_at = "entered", offset

    def typing_paused(self, offset: int) -> None:
        """What comes long after the last key at a prompt is no echo."""
        if self.front.phase in ("ready", "continuing"):
            self._show_amid_typing(self.front, offset, ended=False)
            self.show_output(offset)

    def printed(self, end: int) -> None:
        """In a shell that does not mark typed commands, the echo's line end starts one."""
        shell = self.front
        if shell.phase == "entered" and shell.by_echo:
            self._start_after_echo(shell, end)

    def drop_front(self, status: int | None, offset: int) -> None:
        """The inner shell in front has ended."""
        self.finish(self.state.shells.pop(), status, offset, cut_short=True)
        self.show_output(offset)

    def apply(self, event: Mark | ScreenSwitch) -> None:
        if isinstance(event, ScreenSwitch):
            self._view(event.start, alternate=event.alternate)
        elif event.kind == "prompt" and self.has(event.shell):
            self.hide_echo(event.start)
        elif event.kind not in ("hello", "feed") and self.has(event.shell):
            while self.front.id != event.shell:
                self.drop_front(event.status, event.start)
            match event.kind:
                case "ready":
                    self._on_ready(self.front, event)
                case "more":
                    self._on_more(self.front, event)
                case "start":
                    self._on_start(self.front, event)
                case "end":
                    self._on_end(self.front, event)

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

    def _on_ready(self, shell: Shell, mark: Mark) -> None:
        shell.by_echo = mark.by_echo
        if shell.phase == "ready" and not self.state.at_prompt:
            self.hide_line(mark.start, shell.ready_at)  # only a prompt's last line is redrawn
        shell.ready_at = mark.end
        # Line editors redraw the prompt while they take a line.
        if shell.phase not in ("entered", "submitted") and shell.typed_from is None:
            self.show_output(mark.end)
        if shell.phase in ("starting", "prompting"):
            shell.phase = "ready"

    def _on_more(self, shell: Shell, mark: Mark) -> None:
        # Where the echo starts commands, this one may have been started too soon.
        if shell.phase == "entered" or (shell.phase == "running" and shell.by_echo):
            shell.phase = "continuing"
        self.show_output(mark.end)

    def _on_start(self, shell: Shell, mark: Mark) -> None:
        if shell.command and shell.phase == "submitted":
            if mark.number != shell.command.number:
                return
            self._show_background(shell.entered_at, mark.start)
            shell.command.start, shell.phase = mark.end, "running"
            self._on_command(shell.command)
        elif shell.phase == "starting":
            return  # what is left of old hooks, as new ones are put in
        elif not shell.command:
            self._show_amid_typing(shell, mark.start)
            self.open_command(mark.text or self._echo(shell, mark.start), shell.typist, mark.end)
        self._view(mark.end, at_prompt=False, alternate=False)

    def _on_end(self, shell: Shell, mark: Mark) -> None:
        if shell.command and shell.phase == "submitted":
            if mark.number != shell.command.number and not shell.disturbed:
                return  # it ends a line that was typed ahead of the wrapper
        elif shell.by_echo and shell.typed_from is not None:
            start = max(shell.typed_from, mark.start - MAX_ECHO)
            if b"\n" not in self._log.read(start, mark.start):
                self.hide_echo(mark.start)
                return  # these shells' prompt has an end mark in it, also when it is redrawn
        if shell.phase == "entered":
            self._start_after_echo(shell, mark.start)  # a line that the shell refused to run
        end = mark.start
        # PowerShell asks where the cursor is and ends a partial line, before any hook runs.
        if shell.dialect == "pwsh" and self._log.read(max(end - 6, 0), end) == b"\x1b[6n\r\n":
            end -= 2
            self.hide_echo(end)
        self.finish(shell, mark.status, end)
        self.state.prompts += 1
        shell.cwd = mark.cwd or shell.cwd
        # A full-screen program that was killed never gives the screen back.
        self._view(mark.start, at_prompt=False, alternate=False)

    def _show_amid_typing(self, shell: Shell, stop: int, ended: bool = True) -> None:
        if shell.typed_from is not None and shell.one_line and self.state.at_prompt:
            self._show_background(max(shell.typed_from, self.state.view_changed_at), stop, ended)

    def _start_after_echo(self, shell: Shell, end: int) -> None:
        stop = min(end, shell.entered_at + MAX_ECHO)
        line_end = self._log.read(shell.entered_at, stop).find(b"\n")
        if line_end >= 0:
            start = shell.entered_at + line_end + 1
            text = self._echo(shell, start)
            if shell.command:
                shell.command.text, shell.command.start = f"{shell.command.text}\n{text}", start
                shell.phase, shell.typed_from = "running", None
                self.show_output(start)
            elif text:
                self.open_command(text, shell.typist, start)
                self.show_output(start)

    def _echo(self, shell: Shell, stop: int) -> str:
        # A line that was typed ahead, or is redrawn, comes right after the prompt.
        start = max(shell.ready_at, shell.typed_from or 0)
        return render(self._log.read(max(start, stop - MAX_ECHO), stop)).strip()


def _kept(text: str) -> str:
    return text if len(text) <= MAX_KEPT_TEXT else text[:MAX_KEPT_TEXT] + "…"
