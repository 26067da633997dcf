"""Types as a person does: the text, and Enter once the program has taken it."""

import asyncio
import contextlib
import itertools
import re
from collections import deque
from typing import Literal

from termkeep.api.errors import Busy
from termkeep.api.limits import MAX_INPUT
from termkeep.api.wire import to_bytes, to_text
from termkeep.core.echo import squeeze
from termkeep.core.shell.messages import Notice
from termkeep.core.shell.reading import READING
from termkeep.daemon import timing
from termkeep.daemon.input import repls
from termkeep.daemon.input.detection import probe
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host.interface import Asking
from termkeep.host.probe.readline import uses_readline

_LONG_LINE = 100
_UNASKED_KEYS = 20  # pressed singly for a program that may not be reading at all
# A program that has asked for this many lines, with a prompt or without, gets the rest at once.
_MAX_PROMPTS, _MAX_BARE_READS = 2000, 100
_LINE_END = re.compile(r"\r\n?")
_PLAIN_KEYS = re.compile(rb"[^\x00-\x0c\x0e-\x1f\x7f]+")


async def let_prompt_finish(terminal: Terminal) -> None:
    """For Ctrl-C, from which a shell that is still setting up its prompt may never recover."""
    await terminal.until(
        lambda: not terminal.at_prompt or probe(terminal, at_prompt=True),
        timing.PROMPT_BEFORE_CTRL_C,
        timing.TICK,
    )


class Typist:
    """One `send`. It stops typing if what it is typing into ends."""

    def __init__(self, terminal: Terminal, who: str, deadline: float) -> None:
        self.untyped = 0  # lines that were left out as their program did not ask for them
        self.pasted_keys = False  # text went in as a paste, unasked, where it might have been keys
        self.ended_on_escape = False
        self._terminal, self._clock = terminal, terminal.clock
        self._who = who
        self._deadline = deadline
        self._patience = min(deadline, self._clock.now() + timing.DRAW_INPUT)
        self._target = terminal.target
        self._look(probe(terminal, at_prompt=True))

    def _look(self, asked: Asking | None) -> None:
        """Take note of the question that the next text answers."""
        terminal = self._terminal
        self.asked = asked
        self._shell_asks = terminal.shell.phase in READING
        self._password = bool(asked and asked.kind == "password")
        self._prompt = terminal.output.screen.before_cursor()
        modes = terminal.modes()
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
        self.pasted_keys = pasted and automatic and terminal.full_screen
        in_turns = "\n" in lines and not terminal.full_screen
        if in_turns and pasted:
            in_turns = automatic and not terminal.at_prompt and self._readline()
        elif in_turns:
            # A line that is typed ahead can reach the shell, or show at a password prompt.
            in_turns = self._clock.now() < self._deadline and not insists
        if in_turns:
            await self._line_by_line(lines, pasted, enter)
        else:
            await self._piece(text, pasted, enter)

    async def _line_by_line(self, text: str, pasted: bool, enter: bool) -> None:
        """Each further line waits for its question. `pasted` says that this is Readline."""
        terminal, screen = self._terminal, self._terminal.output.screen
        block = text if enter else ""
        if text.endswith("\n") and (pasted or terminal.at_prompt or not enter):
            text, enter = text[:-1], True  # to gdb an empty line means the last command again
        lines = deque(text.split("\n"))
        deadline = max(self._deadline, self._clock.now() + timing.ALL_LINES)
        for count in itertools.count(1):
            line = lines.popleft()
            if not lines and line and repls.lines_stay_open(block, self._prompt):
                lines.append("")
            as_paste = (
                pasted and screen.bracketed_paste and ("\t" in line or len(line) > _LONG_LINE)
            )
            terminal.output.echoes.take_turn(
                terminal.log.end, self._prompt, first=count == 1, edited=not self._canonical
            )
            await self._piece(line, as_paste, enter or bool(lines))
            if not lines:
                return
            inputs = terminal.record.inputs
            turn = await self._next_turn(min(deadline, self._clock.now() + timing.ONE_LINE))
            undisturbed = terminal.record.inputs == inputs and self._target_lives()
            if not (turn and undisturbed and self._clock.now() < deadline):
                self.untyped = len(lines) - (not lines[-1])
                return
            if turn == "unseen" or count >= (_MAX_PROMPTS if self._prompt else _MAX_BARE_READS):
                await self._piece("\n".join(lines), pasted, enter)
                return

    async def _next_turn(self, deadline: float) -> Literal["asked", "unseen"] | None:
        """Wait for the next question. `unseen`: the program reads with no sign that it does."""
        terminal, was_seen = self._terminal, self._sees_question()
        if was_seen:
            asked = await self.taken(deadline - self._clock.now(), entered=True)
        else:
            asked = await self.taken(timing.UNSEEN_LINE)
            if not asked and terminal.pty and terminal.pty.has_unread_input():
                was_seen = True  # it is not reading yet
                asked = await self.taken(deadline - self._clock.now(), entered=True)
        self._look(asked)
        if self._sees_question():
            return "asked"
        return "unseen" if asked or not was_seen else None

    def _sees_question(self) -> bool:
        return self._shell_asks or bool(self.asked and (self.asked.certain or self._prompt))

    def _at_line_editor(self) -> bool:
        asks_line = self.asked and self.asked.kind == "line"
        return bool(asks_line and self._prompt and not self._canonical)

    def _readline(self) -> bool:
        reader = self.asked.reader if self.asked else None
        return self._sees_question() and uses_readline(reader, self._prompt)

    async def _piece(self, text: str, pasted: bool, enter: bool) -> None:
        if not (text or enter):
            return
        terminal, screen = self._terminal, self._terminal.output.screen
        lines = _LINE_END.sub("\n", text)
        if pasted:
            block = (
                enter and not terminal.full_screen and repls.paste_stays_open(lines, self._prompt)
            )
            data = screen.encode_paste(lines + "\n" if block else lines)
        else:
            data = to_bytes(text if self._canonical else lines.replace("\n", "\r"))

        start = terminal.log.end
        self._expect_echo(lines)
        if self._at_line_editor():
            terminal.step(Notice.LINE_EDITED)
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
        self.ended_on_escape = keys[-1:] == [b"\x1b"]
        deadline = max(self._deadline, self._clock.now() + timing.TAKE_TEXT)
        for number, key in enumerate(keys, 1):
            if not self._target_lives():
                return
            if self._clock.now() > deadline or (not self.asked and number > _UNASKED_KEYS):
                self._terminal.type(b"".join(keys[number - 1 :]), self._who)
                return
            if key == b"\x03":
                await let_prompt_finish(self._terminal)
            self._terminal.type(key, self._who)
            if number < len(keys):
                await (
                    self._clock.sleep(timing.KEY_GAP)
                    if key == b"\x1b"
                    else self.taken(timing.TAKE_KEY)
                )

    async def taken(self, seconds: float, entered: bool = False) -> Asking | None:
        """Wait for the program to read what was typed, or `entered`, and to want more."""
        terminal = self._terminal
        if terminal.pty and terminal.pty.unwritten:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(max(self._deadline - self._clock.now(), seconds)):
                    await terminal.pty.written()
        asking = None

        def wants_more() -> bool:
            nonlocal asking
            asking = probe(terminal, at_prompt=True)
            back_at_prompt = entered and terminal.shell.phase in READING
            return bool(asking) or back_at_prompt or not self._target_lives()

        # A program that was asking, and now keeps drawing, is still busy taking the input.
        while not await terminal.until(wants_more, seconds, timing.TICK):
            if not self.asked or terminal.quiet > seconds / 2 or self._clock.now() > self._patience:
                break
        return asking

    def _expect_echo(self, text: str) -> None:
        terminal = self._terminal
        if self._password or terminal.shell.phase == "ready" or terminal.full_screen:
            return
        # With no prompt there is no line editor, and what repeats the input is an answer.
        if self._at_line_editor() and not self._kernel_echoes and "\n" not in text:
            terminal.output.echoes.expect_drawn(terminal.log.end, text, terminal.output.screen)
        elif self._kernel_echoes or (
            not self._canonical
            and (self._prompt or not self._modes_known or terminal.behind_relay())
        ):
            terminal.output.echoes.expect(terminal.log.end, text, self._prompt, self._kernel_echoes)

    async def _enter_after(self, text: str, start: int, pasted: bool) -> None:
        terminal = self._terminal
        tail = squeeze(text.rpartition("\n")[2])[-20:]

        def drawn() -> bool:
            screen = terminal.output.screen
            if terminal.log.end == start or pasted:
                return terminal.log.end > start
            row, col = screen.cursor
            # Between two repaints irb parks the cursor at the start of the row.
            line = screen.before_cursor() if col else "".join(screen.rows_as_text()[row : row + 1])
            return squeeze(line).endswith(tail)

        asking = self.asked
        guessed = asking and not asking.certain and asking.kind == "line"
        if guessed and not pasted and not repls.works_in_line_mode(self._prompt):
            # Where questions are guessed, the echo is the quickest sign that the text was taken.
            await terminal.until(drawn, timing.TAKE_TEXT)
        else:
            asking = await self.taken(timing.TAKE_TEXT if asking else timing.TAKE_KEY)
        kinds = {one.kind for one in (asking, self.asked) if one}
        edited = "line" in kinds and bool(self._prompt) and not terminal.full_screen
        if not (asking and edited and drawn()):
            await self._clock.sleep(timing.KEY_GAP)
            terminal.drain()
            if self._one_key_answered(text):
                return
            if edited and "\n" not in text:
                # Some editors pause for more keys before they draw, or amid a menu or a preview.
                await terminal.until(drawn, timing.TAKE_TEXT)
        # A REPL that was busy for a moment was not seen to ask, but it drew the text at its prompt.
        if not (edited and self.asked) and self._prompt and not terminal.full_screen:
            line = terminal.output.screen.before_cursor()
            edited = not self._kernel_echoes and line.startswith(self._prompt)
        one_input = pasted or "\n" not in text
        if edited and one_input and drawn() and terminal.shell.phase == "running":
            terminal.output.echoes.confirm(start, terminal.log.end, text, terminal.output.screen)
        if self._target_lives():
            terminal.type(b"\r", self._who)

    def _one_key_answered(self, text: str) -> bool:
        """After `read -n1`, Enter would answer whatever is asked next."""
        terminal = self._terminal
        if len(text) != 1 or terminal.full_screen or not (self.asked and self.asked.kind == "keys"):
            return False
        modes = terminal.modes()
        line = terminal.output.screen.before_cursor()
        return bool(modes and modes.canonical) or line not in (self._prompt, self._prompt + text)

    def _target_lives(self) -> bool:
        """A shell's prompt takes anything; a program's input is for that program alone."""
        target, terminal = self._target, self._terminal
        if target and terminal.live and target.command is None:
            return bool(terminal.machine.find(target.shell))
        return bool(target) and terminal.target == target
