"""`settle`: waiting for a reaction, and then for its end."""

import math
import re
from collections.abc import Callable

from termkeep.core.frames import Frame, Piece, pieces_of
from termkeep.core.ranges import Range, length, without
from termkeep.daemon.reply.redraw import Redraw
from termkeep.daemon.terminal.terminal import Terminal

_MORE_THAN_A_PROMPT = 16 * 1024
# An echo on a full screen may have this many letters beside what was typed, as in "You: hello".
_ECHO_LABEL = 8


class Reaction:
    """The echo of the input and the return of the prompt that it was typed at are no reaction."""

    def __init__(
        self, terminal: Terminal, ranges: Callable[[], list[Range]], seen: list[Piece]
    ) -> None:
        """`seen` is what the caller knows of a full screen."""
        self.due = math.inf  # when to look again if nothing happens
        self._terminal, self._ranges = terminal, ranges
        self._redraw = Redraw(terminal)
        self._seen, self._shown = Frame(seen), seen
        self._begun = self._only_echo = False
        self._examined, self._inputs = -1, terminal.record.inputs
        self._changed_at = math.inf

    def last_change(self, typed: str) -> float:
        """When the reaction last went on, or infinity if none has begun or it may be going on."""
        terminal, self.due = self._terminal, math.inf
        if terminal.log.end != self._examined:
            if terminal.full_screen and (drawn_at := self._redraw.pending()):
                self.due = drawn_at
                return math.inf
            self._examined = terminal.log.end
            if terminal.full_screen:
                self._follow_screen(typed)
            else:
                self._changed_at = terminal.output.last_time
                # Asked each time, as an echo is known for one only once its line has ended.
                self._begun = self._has_text()
        # To an editor that is surely done with it, showing what was typed is the whole reaction.
        done = self._only_echo and terminal.question and terminal.question.certain
        return self._changed_at if self._begun or done else math.inf

    def _has_text(self) -> bool:
        output = self._terminal.output
        ranges = without(self._ranges(), output.echoes.spans())
        if length(ranges) > _MORE_THAN_A_PROMPT:
            return output.has_text(ranges)
        text = output.transcript.excerpt(ranges, _MORE_THAN_A_PROMPT).text.strip()
        prompt = output.screen.before_cursor()
        if self._terminal.prompts.reads_like_own(prompt):
            text = text.removesuffix(prompt.strip())
        return bool(text.strip())

    def _follow_screen(self, typed: str) -> None:
        """Only a change of its text counts, as some programs paint a blinking cursor for ever."""
        terminal = self._terminal
        text = terminal.output.screen.text()
        pieces = pieces_of(text)
        # A key may move no more than a highlight.
        pressed = not typed and terminal.record.inputs > self._inputs
        moved = pressed and not self._begun and terminal.log.end > terminal.input_offset
        if pieces == self._shown and not moved:
            return
        self._shown, self._changed_at = pieces, terminal.output.last_time
        if typed and not self._begun:
            frame, rows = Frame(pieces), text.split("\n")
            worded = (one for one in pieces if one.hash >= 0 and frame.is_new(one, self._seen))
            new = [rows[piece.row][piece.start : piece.stop] for piece in worded]
            self._only_echo = _are_echo(new, typed)
        self._begun = self._begun or not (typed and self._only_echo)


def _are_echo(pieces: list[str], typed: str) -> bool:
    shown, sent = (re.sub(r"\W", "", text) for text in ("".join(pieces), typed))
    return shown in sent or (sent in shown and len(shown) - len(sent) <= _ECHO_LABEL)
