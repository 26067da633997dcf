"""`until`: watching for a pattern in text that is new."""

import math
import re
from collections.abc import Callable

from termkeep.core.frames import Frame, Piece, pieces_of
from termkeep.core.patterns import Pattern
from termkeep.core.ranges import Range, within, without
from termkeep.daemon.reply.redraw import Redraw
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.store.transcript import Matcher

# A program that repaints what it printed earlier does so this soon, and reaches back no further.
_REPAINT_BYTES = 64 * 1024
_GOES_BACK = re.compile(rb"\x1b\[[\d;]*[AFH]")
_MOVES = re.compile(rb"\n|\x1b\[(\d{0,5})(?:;\d*)?([ABEFH])")
_CLEARS = re.compile(rb"\x1b(?:c|\[2J|\[(?:1;1)?H\x1b\[0?J)")


class Until:
    """Follows the log, and the screen of a program that repaints: a full-screen one, or one whose
    live area at the end of the output holds an old match."""

    def __init__(
        self,
        terminal: Terminal,
        pattern: Pattern,
        ranges: Callable[[], list[Range]],
        seen: list[Piece],
    ) -> None:
        """`seen` is what the caller knows of a full screen."""
        self.due = math.inf  # when to look again if nothing happens
        self.undecided = False  # the output so far may turn out to hold a match
        self._terminal, self._pattern, self._ranges = terminal, pattern, ranges
        self._matcher = Matcher(terminal.log, pattern, terminal.record.launch_offset)
        self._before = Frame(seen)
        self._redraw = Redraw(terminal)
        self._examined = -1  # the log's end at the latest whole frame
        self._reach, self._reach_examined = 0, 0
        self._repaints = False

    def found(self, typed: str) -> bool:
        """`typed` may be on the screen as an echo, which is no match."""
        terminal, self.due, self.undecided = self._terminal, math.inf, False
        ranges = within(self._ranges(), terminal.record.launch_offset, 2**63)
        if ranges and not (self._repaints or terminal.full_screen):
            self._look_for_repaint(ranges[-1][0])
        if not self._repaints:
            if self._matcher.advance(without(ranges, terminal.output.echoes.spans())) is not None:
                return True
            if self._matcher.behind:
                self.due, self.undecided = 0, True
                return False
        return (terminal.full_screen or self._repaints) and self._on_screen(typed)

    def _on_screen(self, typed: str) -> bool:
        terminal = self._terminal
        if terminal.log.end == self._examined:
            return False
        screen = terminal.output.screen
        text = screen.text()
        frame = Frame(pieces := pieces_of(text))
        if typed and self._pattern.search(typed) is not None:
            text = "\n".join(row.replace(typed, " " * len(typed), 1) for row in text.split("\n"))
        matched = list(frame.matched(self._pattern, text))
        if drawn_at := self._redraw.pending():
            self.due, self.undecided = drawn_at, bool(matched)
            torn = _line_at(text, screen.cursor[0])  # part new and part old, so like nothing before
            return any(piece.row != torn and not self._before.has(piece) for piece in matched)
        if any(frame.is_new(piece, self._before) for piece in matched):
            return True
        self._before = self._before.followed_by(pieces)
        self._examined = terminal.log.end
        return False

    def _look_for_repaint(self, start: int) -> None:
        """Whether the output from `start` on goes back over earlier lines that hold a match."""
        terminal = self._terminal
        command, stop = terminal.shell.command, min(terminal.log.end, start + _REPAINT_BYTES)
        if not command or (command.start or 0) >= start or stop <= self._reach_examined:
            return
        self._reach_examined = stop
        reach = _reach_of(terminal.log.read(start, stop))
        if reach > self._reach:
            self._reach = reach
            earlier = [(max(command.start or 0, start - _REPAINT_BYTES), start)]
            text = terminal.output.transcript.excerpt(earlier, _REPAINT_BYTES).text
            lines = text.split("\n")[-terminal.record.rows :]
            if self._pattern.search("\n".join(lines[-reach - 1 :])) is not None:
                self._repaints, self._before = True, Frame(pieces_of("\n".join(lines)))


def _line_at(text: str, row: int) -> int:
    """The last row with text up to this one, since a wrapped line is all on its first row."""
    return "\n".join(text.split("\n")[: row + 1]).rstrip("\n").count("\n")


def _reach_of(output: bytes) -> int:
    """How many rows above its beginning this output goes. After a clear, all text is new."""
    if not _GOES_BACK.search(output) or _CLEARS.search(output):
        return 0
    row = highest = 0
    for move in _MOVES.finditer(output):
        if move[2] == b"H":
            return _REPAINT_BYTES
        rows = int(move[1] or 1)
        row += -rows if move[2] in (b"A", b"F") else rows
        highest = min(highest, row)
    return -highest
