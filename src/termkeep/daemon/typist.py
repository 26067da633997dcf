"""Types as a person does: the text, and Enter once the program has taken it."""

import asyncio
import contextlib
import itertools
import re
import time
from collections import deque
from typing import Literal

from termkeep.api.errors import Busy
from termkeep.api.limits import MAX_INPUT
from termkeep.api.wire import to_bytes, to_text
from termkeep.core.echo import squeeze
from termkeep.daemon.asking import asking_in
from termkeep.daemon.nesting import behind_relay
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waker import until
from termkeep.host.interface import Asking
from termkeep.host.probe.readline import uses_readline

_TAKE_TIME = 0.25  # for a program that was asking to take a piece of input
_KEY_TIME = 0.03
_DRAW_TIME = 2.0
_SETTLE_TIME = 0.5
# Programs tell a typed Enter from a pasted one, and Esc from Alt, by a pause before the next byte.
_PAUSE = 0.05
_LONG_LINE = 100
_UNASKED_KEYS = 20  # pressed singly for a program that may not be reading at all
# A program that has asked for this many lines, with a prompt or without, gets the rest at once.
_MAX_PROMPTS, _MAX_BARE_READS = 2000, 100
_LEAST_LINES_TIME = 2.0
_SLOW_LINE_TIME = 10.0
_GLANCE_TIME = 0.3
_READING = ("ready", "continuing")  # the phases in which a shell waits for a line
_LINE_END = re.compile(r"\r\n?")
_PLAIN_KEYS = re.compile(rb"[^\x00-\x0c\x0e-\x1f\x7f]+")


async def let_prompt_settle(terminal: Terminal) -> None:
    """For Ctrl-C, which a shell that is still setting up its prompt may never get over."""
    await until(
        terminal.listeners,
        lambda: not terminal.at_prompt or asking_in(terminal, at_prompt=True),
        time.monotonic() + _SETTLE_TIME,
        recheck=0.001,
    )


def _ends_in_python_string(text: str) -> bool:
    return bool(text.count('"""') % 2 or text.count("'''") % 2)


def _ends_in_python_block(text: str) -> bool:
    in_string = _ends_in_python_string(text)
    return not in_string and ":\n" in text and text.rpartition("\n")[2].startswith((" ", "\t"))


class Typist:
    """One `send`. It stops typing if what it is typing into ends."""

    def __init__(self, terminal: Terminal, who: str, deadline: float) -> None:
        self.untyped = 0  # lines that were left out as their program did not ask for them
        self._terminal = terminal
        self._who = who
        self._deadline = deadline
        self._patience = min(deadline, time.monotonic() + _DRAW_TIME)
        self._front = terminal.front
        self._look(asking_in(terminal, at_prompt=True))

    def _look(self, asked: Asking | None) -> None:
        """Take note of the question that the next text answers."""
        terminal = self._terminal
        self.asked = asked
        self._shell_asks = terminal.shell.phase in _READING
        self._password = bool(asked and asked.kind == "password")
        self._prompt = terminal.output.screen.before_cursor()
        modes = terminal.pty.modes() if terminal.pty else None
        self._modes_known = modes is not None
        self._canonical = bool(modes and modes.canonical)
        self._kernel_echoes = bool(modes and modes.echo)
        terminal.output.echoes.forget()

    async def text(self, text: str, paste: bool | None, enter: bool) -> None:
        terminal, screen = self._terminal, self._terminal.output.screen
        if terminal.pty and terminal.pty.unwritten > MAX_INPUT:
            raise Busy(
                f"The program in {terminal.name} is not reading what was sent before.",
                "`wait` for it, or `interrupt` it, which drops that input.",
            )
        lines = _LINE_END.sub("\n", text)
        automatic, insists = paste is None, paste is True
        if automatic:
            # Line editors redraw for every key, which takes seconds on a long line.
            paste = "\n" in lines or (len(lines) > _LONG_LINE and not terminal.full_screen)
            paste = paste and not (terminal.full_screen and lines.startswith(":"))  # vi's commands
        pasted = bool(paste) and screen.bracketed_paste
        in_turns = "\n" in lines and not terminal.full_screen
        if in_turns and pasted:
            in_turns = automatic and not terminal.at_prompt and self._readline()
        elif in_turns:
            # A line that is typed ahead can reach the shell, or show at a password prompt.
            in_turns = time.monotonic() < self._deadline and not insists
        if in_turns:
            await self._line_by_line(lines, pasted, enter)
        else:
            await self._piece(text, pasted, enter)

    async def _line_by_line(self, text: str, pasted: bool, enter: bool) -> None:
        """Each further line waits for its question. `pasted` says that this is Readline."""
        terminal, screen = self._terminal, self._terminal.output.screen
        closes_block = enter and _ends_in_python_block(text)
        if text.endswith("\n") and (pasted or terminal.at_prompt or not enter):
            text, enter = text[:-1], True  # to gdb an empty line means the last command again
        lines = deque(text.split("\n"))
        deadline = max(self._deadline, time.monotonic() + _LEAST_LINES_TIME)
        for count in itertools.count(1):
            line = lines.popleft()
            if not lines and line and closes_block and self._prompt == "... ":
                lines.append("")
            as_paste = (
                pasted and screen.bracketed_paste and ("\t" in line or len(line) > _LONG_LINE)
            )
            await self._piece(line, as_paste, enter or bool(lines))
            if not lines:
                return
            inputs = terminal.record.inputs
            turn = await self._next_turn(min(deadline, time.monotonic() + _SLOW_LINE_TIME))
            undisturbed = terminal.record.inputs == inputs and self._still_there()
            if not (turn and undisturbed and time.monotonic() < deadline):
                self.untyped = len(lines) - (not lines[-1])
                return
            if turn == "unseen" or count >= (_MAX_PROMPTS if self._prompt else _MAX_BARE_READS):
                await self._piece("\n".join(lines), pasted, enter)
                return

    async def _next_turn(self, deadline: float) -> Literal["asked", "unseen"] | None:
        """Wait for the next question. `unseen`: the program reads with no sign that it does."""
        terminal, was_seen = self._terminal, self._sees_question()
        if was_seen:
            asked = await self.taken(deadline - time.monotonic(), entered=True)
        else:
            asked = await self.taken(_GLANCE_TIME)
            if not asked and terminal.pty and terminal.pty.has_unread_input():
                was_seen = True  # it is not reading yet
                asked = await self.taken(deadline - time.monotonic(), entered=True)
        self._look(asked)
        if self._sees_question():
            return "asked"
        return "unseen" if asked or not was_seen else None

    def _sees_question(self) -> bool:
        return self._shell_asks or bool(self.asked and (self.asked.certain or self._prompt))

    def _readline(self) -> bool:
        reader = self.asked.reader if self.asked else None
        return self._sees_question() and uses_readline(reader, self._prompt)

    async def _piece(self, text: str, pasted: bool, enter: bool) -> None:
        if not (text or enter):
            return
        terminal, screen = self._terminal, self._terminal.output.screen
        lines = _LINE_END.sub("\n", text)
        if pasted:
            # A REPL takes Enter after an indented line as a wish to add another, and Python's does
            # after any line but the first.
            open_end = r"\n.+\Z" if self._prompt == ">>> " else r"\n[ \t].*\Z"
            closes = enter and not (terminal.full_screen or _ends_in_python_string(lines))
            block = closes and re.search(open_end, lines)
            data = screen.encode_paste(lines + "\n" if block else lines)
        else:
            data = to_bytes(text if self._canonical else lines.replace("\n", "\r"))

        start = terminal.log.end
        self._expect_echo(lines)
        if self.asked and self.asked.kind == "line" and self._prompt and not self._canonical:
            terminal.repl = self._front
        if not enter:
            terminal.type(data, self._who)
        elif self._canonical or self._password or not data:
            terminal.type(data + b"\r", self._who)
        else:
            terminal.type(data, self._who)
            await self._enter_after(lines, start, pasted)

    async def keys(self, keys: list[bytes]) -> None:
        """Press keys one at a time, as many programs take one read for one key."""
        if _PLAIN_KEYS.fullmatch(typed := b"".join(keys)):
            self._expect_echo(to_text(typed).removesuffix("\r").replace("\r", "\n"))
        deadline = max(self._deadline, time.monotonic() + _TAKE_TIME)
        for number, key in enumerate(keys, 1):
            if not self._still_there():
                return
            if time.monotonic() > deadline or (not self.asked and number > _UNASKED_KEYS):
                self._terminal.type(b"".join(keys[number - 1 :]), self._who)
                return
            if key == b"\x03":
                await let_prompt_settle(self._terminal)
            self._terminal.type(key, self._who)
            if number < len(keys):
                await (asyncio.sleep(_PAUSE) if key == b"\x1b" else self.taken(_KEY_TIME))

    async def taken(self, seconds: float, entered: bool = False) -> Asking | None:
        """Wait for the program to read what was typed, or `entered`, and to want more."""
        terminal = self._terminal
        if terminal.pty and terminal.pty.unwritten:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(max(self._deadline - time.monotonic(), seconds)):
                    await terminal.pty.written()
        asking = None

        def wants_more() -> bool:
            nonlocal asking
            asking = asking_in(terminal, at_prompt=True)
            back_at_prompt = entered and terminal.shell.phase in _READING
            return bool(asking) or back_at_prompt or not self._still_there()

        # One that was asking and is now drawing is still taking it.
        while not await until(terminal.listeners, wants_more, time.monotonic() + seconds, 0.001):
            if not self.asked or terminal.quiet > seconds / 2 or time.monotonic() > self._patience:
                break
        return asking

    def _expect_echo(self, text: str) -> None:
        terminal = self._terminal
        if self._password or terminal.shell.phase == "ready" or terminal.full_screen:
            return
        # With no prompt there is no line editor, and what repeats the input is an answer.
        if self._kernel_echoes or (
            not self._canonical
            and (self._prompt or not self._modes_known or behind_relay(terminal))
        ):
            terminal.output.echoes.expect(terminal.log.end, text, self._prompt, self._kernel_echoes)

    async def _enter_after(self, text: str, start: int, pasted: bool) -> None:
        terminal = self._terminal
        tail = squeeze(text.rpartition("\n")[2])[-20:]

        def drawn() -> bool:
            line = squeeze(terminal.output.screen.before_cursor())
            return terminal.log.end > start and (pasted or line.endswith(tail))

        asking = self.asked
        if asking and not asking.certain and asking.kind == "line" and not pasted:
            # Where questions are guessed, the echo is the quickest sign that the text was taken.
            await until(terminal.listeners, drawn, time.monotonic() + _TAKE_TIME)
        else:
            asking = await self.taken(_TAKE_TIME if asking else _KEY_TIME)
        kinds = {one.kind for one in (asking, self.asked) if one}
        if asking and "line" in kinds and drawn() and self._prompt and not terminal.full_screen:
            if self.asked and (pasted or "\n" not in text) and terminal.shell.phase == "running":
                terminal.output.echoes.confirm(start, terminal.log.end, text)
        else:
            await asyncio.sleep(_PAUSE)
            terminal.drain()
            if self._one_key_answered(text):
                return
        if self._still_there():
            terminal.type(b"\r", self._who)

    def _one_key_answered(self, text: str) -> bool:
        """After `read -n1`, Enter would answer whatever is asked next."""
        terminal = self._terminal
        if len(text) != 1 or terminal.full_screen or not (self.asked and self.asked.kind == "keys"):
            return False
        modes = terminal.pty.modes() if terminal.pty else None
        line = terminal.output.screen.before_cursor()
        return bool(modes and modes.canonical) or line not in (self._prompt, self._prompt + text)

    def _still_there(self) -> bool:
        """A shell's prompt takes anything; a program's input is for that program alone."""
        front, terminal = self._front, self._terminal
        if not (front and terminal.live):
            return False
        return terminal.stack.has(front.shell) if front.command is None else terminal.front == front
