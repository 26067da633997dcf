"""One terminal's screen: output goes in; views of it, and input for the program, come out."""

import re
from functools import partial

from termkeep.api.errors import InvalidArgs, NotFound
from termkeep.core.keys import Key, Mouse, Target
from termkeep.core.screen import encoding
from termkeep.core.screen.backlog import Backlog
from termkeep.core.screen.engine import SCROLLBACK_ROWS, Engine, load_engine
from termkeep.core.screen.grid import Cells
from termkeep.core.screen.guard import Guard
from termkeep.core.screen.highlights import Highlight, find_highlights
from termkeep.core.screen.leftovers import undo_modes
from termkeep.core.screen.markup import to_ansi, to_html
from termkeep.core.screen.snapshot import find_place, private_state, take_snapshot
from termkeep.core.text import Place

# Room for the answers to a query of every colour in the palette.
MAX_ANSWER_BYTES = 16 * 1024
# How far up a wrapped line is followed from the cursor.
_PROMPT_ROWS = 4
_ARROWS_PER_SCROLL = 3
# Some programs paint a layout by letting full rows wrap. Its edges are padding, boxes or blocks.
_LAYOUT = re.compile(r"  |[\u2500-\u259f]")


def _collect(answers: bytearray, answer: bytes) -> None:
    # A title report would let output type whatever it likes into the program.
    if len(answers) + len(answer) <= MAX_ANSWER_BYTES and not answer.startswith(b"\x1b]l"):
        answers += answer


def _top(scrollback: int) -> int:
    """The engine may hold more rows, but above these the backlog has left some out."""
    return -min(scrollback, SCROLLBACK_ROWS)


class Screen:
    """Rows and columns count from 0. Use it from one thread."""

    def __init__(self, cols: int, rows: int, binding: str | None = None) -> None:
        self.cols = cols
        self.rows = rows
        self._guard = Guard(cols)
        self._answers = bytearray()
        self._backlog = Backlog()
        self._before_cursor: str | None = None  # every probe for input asks for it
        self._behind: Engine = load_engine(binding)(cols, rows, partial(_collect, self._answers))

    def feed(self, data: bytes) -> bytes:
        """Take a program's output, and return the answers to its queries."""
        self._before_cursor = None
        data, plain = self._guard.admit(data)
        if not plain:
            self._engine.write(data)
            return self._take_answers()
        for piece in self._backlog.add(data, self.rows + SCROLLBACK_ROWS):
            self._behind.write(piece)
        return b""

    @property
    def scrolling(self) -> bool:
        """Whether plain lines have been pouring in since anyone last looked."""
        return self._backlog.lines > self.rows

    @property
    def _engine(self) -> Engine:
        """The engine, with all the output so far."""
        if self._backlog.pieces:
            self._behind.write(self._backlog.take())
        return self._behind

    def resize(self, cols: int, rows: int) -> bytes:
        """Returns the report of the new size, if the program asked for those."""
        self._before_cursor = None
        self._engine.resize(cols, rows)
        self.cols = self._guard.cols = cols
        self.rows = rows
        return self._take_answers()

    def close(self) -> None:
        """Free the screen's memory now. Any later use but `close` raises AttributeError."""
        if hasattr(self, "_behind"):
            self._behind.close()
            del self._behind

    def close_at_place(self) -> Place:
        """Where the output has got to. Finding out moves the cursor, so this closes the screen."""
        place = find_place(self._engine, self.cols, self.rows)
        self.close()
        return place

    @property
    def alternate(self) -> bool:
        return self._engine.alternate()

    @property
    def cursor_visible(self) -> bool:
        return self._engine.mode(25)

    @property
    def bracketed_paste(self) -> bool:
        return self._engine.mode(2004)

    @property
    def application_keys(self) -> bool:
        return self._engine.mode(1)

    @property
    def synchronizing(self) -> bool:
        """Whether the program has said that it is in the middle of a redraw."""
        return self._engine.mode(2026)

    @property
    def mouse_tracking(self) -> bool:
        return any(map(self._engine.mode, (1000, 1002, 1003, 9)))

    @property
    def cursor(self) -> tuple[int, int]:
        return self._engine.cursor()

    def text(self, scrollback: int = 0, *, whole_lines: bool = False) -> str:
        """The rows. A full-screen program has no other text, so its lines are always whole.

        A whole line is on its first row. Its other rows are empty, so that all keep their number.
        """
        rows = self._engine.text(_top(scrollback)).split("\n")
        if whole_lines or self.alternate:
            self._join_wrapped(rows, _top(scrollback))
        return "\n".join(row.rstrip(" ") for row in rows).rstrip("\n")

    def rows_as_text(self) -> list[str]:
        return self._engine.text(0).split("\n")

    def _join_wrapped(self, rows: list[str], top: int) -> None:
        def runs_on(row: str, below: str) -> bool:
            full = len(row) == self.cols or (2 * len(row) >= self.cols - 1 and not row.isascii())
            return full and not _LAYOUT.search(row[-2:] + below[:2]) and bool(below.strip())

        joins = list(map(runs_on, rows, rows[1:]))
        if any(joins):
            wraps = self._engine.wraps(top, self.rows)
            for number in reversed(range(len(joins))):
                if joins[number] and wraps[number]:
                    rows[number : number + 2] = rows[number] + rows[number + 1], ""

    def before_cursor(self) -> str:
        """The cursor's line, from where it began before wrapping, up to the cursor."""
        if self._before_cursor is None:
            self._before_cursor = self._read_before_cursor()
        return self._before_cursor

    def _read_before_cursor(self) -> str:
        row, col = self.cursor
        first = row
        while row - first + 1 < _PROMPT_ROWS and any(self._engine.wraps(first - 1, first)):
            first -= 1
        stop = col + self._engine.wrap_pending()
        if first == row and (line := self._engine.text(row).partition("\n")[0]).isascii():
            return line.ljust(stop)[:stop]  # one column a character, so no need to read cells
        *above, last = self._engine.rows(first, row + 1)
        return "".join(earlier.text() for earlier in above) + last.text(0, stop)

    def highlights(self) -> list[Highlight]:
        return find_highlights(self.cells(), self.cursor[0], self.alternate)

    def find(self, text: str) -> tuple[int, int] | None:
        """The cell at which the text first appears within a row."""
        for number, line in enumerate(self._engine.text(0).split("\n")):
            if (index := line.ljust(self.cols).find(text)) >= 0:
                return number, self._engine.rows(number, number + 1)[0].column(index)
        return None

    def ansi(self, scrollback: int = 0) -> str:
        return to_ansi(self._engine.rows(_top(scrollback), self.rows))

    def html(self, scrollback: int = 0) -> str:
        return to_html(self._engine.rows(_top(scrollback), self.rows), self._engine.theme())

    def cells(self) -> Cells:
        rows = tuple(self._engine.rows(0, self.rows))
        return Cells(rows, self._engine.theme(), self.cursor if self.cursor_visible else None)

    def snapshot(
        self, scrollback: int = 0, *, checkpoint: bool = False, styled: bool = True
    ) -> bytes:
        """Bytes that rebuild this screen on a fresh terminal of the same size.

        If the output stopped inside a sequence they end with its start, so that the rest of the
        output can follow. A `checkpoint` is for a `Screen` only: it also has changed colours, and
        the modes that make a terminal send reports. Without `styled` the text has no colours, and
        costs next to nothing however many it had.
        """
        out = take_snapshot(self._engine, self.cols, self.rows, -_top(scrollback), styled)
        if checkpoint:
            out += private_state(self._engine)
        return out.encode() + self._guard.unfinished

    def undo_modes(self, application_keys: bool) -> bytes:
        return undo_modes(self._engine, application_keys)

    def encode_keys(self, keys: list[Key]) -> list[bytes]:
        encoded = {key: encoding.encode_key(self._engine, key) for key in set(keys)}
        return [encoded[key] for key in keys]

    def encode_paste(self, text: str) -> bytes:
        return encoding.encode_paste(text, self.bracketed_paste)

    def encode_mouse(self, mouse: Mouse) -> list[bytes]:
        cells = [self._locate(target) for target in mouse.targets]
        if self.mouse_tracking:
            middle = self.rows // 2, self.cols // 2
            if events := encoding.encode_mouse(self._engine, mouse.action, cells or [middle]):
                return events
            raise InvalidArgs(
                "The mouse protocol that the program chose cannot express that action or cell.",
                "Use keys, or resize the terminal to at most 223 columns and rows.",
            )
        if mouse.action.startswith("scroll") and self.alternate:
            arrow = Key("Up" if mouse.action == "scroll-up" else "Down")
            return self.encode_keys([arrow] * _ARROWS_PER_SCROLL)
        raise InvalidArgs(
            "The program in front does not track the mouse.",
            "Use keys instead; `screen` with `scrollback` shows earlier lines.",
        )

    def _locate(self, target: Target) -> tuple[int, int]:
        if isinstance(target, str):
            if cell := self.find(target):
                return cell
            raise NotFound(
                f"The text {target[:60]!r} is not on the screen.",
                "Look at `screen`, then give text from one row in the same case, or ROW,COL.",
            )
        row, col = target
        if not (0 <= row < self.rows and 0 <= col < self.cols):
            raise InvalidArgs(
                f"The cell {row},{col} is off the screen.",
                f"Give ROW,COL with a row from 0 to {self.rows - 1} "
                f"and a column from 0 to {self.cols - 1}.",
            )
        return target

    def _take_answers(self) -> bytes:
        if not self._answers:
            return b""
        answers = bytes(self._answers)
        self._answers.clear()
        return answers
