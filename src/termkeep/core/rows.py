"""The rows of text that a cursor can still reach, and which of them have been delivered."""

from termkeep.core import cells

# The largest terminal. The cursor moves no further, so rows above these can never change.
MAX_ROWS = 500
MAX_COLS = 1000
# Only this many characters at the end of a line stay editable, which bounds the cost of an edit.
MAX_EDITABLE = 8192
# Rows below the text exist only if it began in the middle of a frame.
_MAX_ROWS_BELOW = 50
_NO_ROW = -(1 << 62)
_UNFINISHED_LINE_SIGNS = "%#⏎¶"
_PADDING = " " * 19

# Text that has only been appended to; cells once it was edited; None if the cursor skipped it.
Row = str | list[str] | None


class Rows:
    """Lines of any length under a cursor. Rows are numbered from where the text began.

    Unlike on a screen there is no top edge: a program that moves up to rows that were printed
    before the text began gets new rows there, and overwrites nothing else.
    """

    def __init__(self) -> None:
        self._rows: list[Row] = [""]
        self._top = 0
        self._row = 0
        self._col: int | None = None  # None is the end of the row, whatever its width
        self._saved: tuple[int, int] | None = None
        self._jumped = False  # the cursor is at a place on the screen that is no known row
        self._screen_row: int | None = None  # where on the screen the current row is, if known
        self._unfinished: tuple[int, str] | None = None
        self._settled: list[str] = []
        self._delivered_row = 0
        self._delivered_chars = 0
        self._redrawn: set[int] = set()

    @property
    def appending(self) -> bool:
        """Whether the cursor is at the very end of the text."""
        return self._col is None and self._row == self._bottom and not self._jumped

    def write(self, text: str) -> None:
        """Prints text whose only control characters are tabs and newlines."""
        if self._jumped:
            self._land()
        start = 0
        while (stop := text.find("\n", start)) >= 0:
            self._write_in_row(text[start:stop])
            self._screen_row = None
            start = stop + 1
            if self._row >= self._bottom:
                self._append_rows(text[start:])
                return
            self._row += 1
            self._col = 0
        self._write_in_row(text[start:])

    def repeat(self, count: int) -> None:
        if 0 < (col := self._column()) <= len(row := self._cells()) and not self._jumped:
            self.write(row[col - 1] * min(count, MAX_COLS - col))

    def carriage_return(self) -> None:
        # Before a prompt, zsh and fish print a sign and a screen's width of blanks, which wrap
        # only after an unfinished line; then they return, blank the sign and return again.
        # Rows here do not wrap, so that would overwrite the line.
        if self._col == 0:
            return
        row = self._current() or ""
        unfinished, self._unfinished = self._unfinished, None
        if unfinished and unfinished[0] == self._row and self._col in (1, 2):
            if _text(row[self._col - 1 : self._col]) == " ":
                self._rows[self._index()] = unfinished[1]
                self.write("\n")
        elif _text(row[-len(_PADDING) :]) == _PADDING:
            line = _text(row).rstrip(" ")
            if len(line) > 1 and line[-1] in _UNFINISHED_LINE_SIGNS:
                self._unfinished = (self._row, line[:-1])
        self._col = 0

    def move_to_column(self, col: int) -> None:
        self._col = min(col, MAX_COLS)

    def move_right(self, count: int) -> None:
        col = self._column()
        self._col = max(0, min(col + count, max(col, MAX_COLS)))

    def move_down(self, count: int) -> None:
        if not self._jumped:
            self.move_to_column(self._column())
            self._move_to_row(self._row + count)

    def jump(self, screen_row: int | None, col: int) -> None:
        """Moves to a place on the screen. What is printed there starts a new line."""
        if screen_row is None or screen_row != self._screen_row:
            self._jumped = True
        self._screen_row = screen_row
        self.move_to_column(col)

    def save_cursor(self) -> None:
        self._saved = None if self._jumped else (self._row, self._column())

    def restore_cursor(self) -> None:
        if self._saved is None:
            self.jump(None, 0)
        else:
            self._jumped = False
            self._move_to_row(self._saved[0])
            self._col = self._saved[1]

    def erase_right(self) -> None:
        if self._col is not None:
            self._splice(self._col, None, 0)

    def erase_left(self) -> None:
        stop = self._column() + 1
        self._splice(0, stop, stop)

    def erase_row(self) -> None:
        self._col = self._column()
        self._splice(0, None, 0)

    def erase_below(self) -> None:
        if not self._jumped and self._row <= self._bottom:
            self.erase_right()
            self._redrawn.update(range(self._row + 1, min(self._bottom, self._delivered_row) + 1))
            del self._rows[self._index() + 1 :]

    def replace_with_blanks(self, removed: int, blanks: int) -> None:
        """Inserts, deletes or erases characters at the cursor."""
        self._col = self._column()
        self._splice(self._col, self._col + min(removed, MAX_COLS), min(blanks, MAX_COLS))

    def drain(self) -> str:
        """Hands over the text that can no longer change."""
        text = "".join(self._settled)
        self._settled.clear()
        return text

    def peek(self) -> str:
        """The undelivered text of the rows that can still change."""
        return self._undelivered(self._shown_count())[:-1]

    def mark_delivered(self) -> None:
        self._settled.clear()
        self._redrawn.clear()
        last = self._shown_count() - 1
        self._delivered_row = self._top + last
        self._delivered_chars = len(_text(self._rows[last]))

    @property
    def _bottom(self) -> int:
        return self._top + len(self._rows) - 1

    def _move_to_row(self, row: int) -> None:
        self._row = max(self._bottom - MAX_ROWS + 1, min(row, self._bottom + _MAX_ROWS_BELOW))
        self._screen_row = None

    def _index(self) -> int:
        """Where the cursor's row is in the list, which grows to hold it."""
        index = self._row - self._top
        if index < 0:
            self._rows[:0] = [None] * -index
            self._top = self._row
            return 0
        if index >= len(self._rows):
            self._rows += [None] * (index + 1 - len(self._rows))
            self._settle_unreachable()
            return len(self._rows) - 1
        return index

    def _current(self) -> Row:
        index = self._row - self._top
        return self._rows[index] if 0 <= index < len(self._rows) else None

    def _cells(self) -> list[str]:
        row = self._current()
        if isinstance(row, list):
            return row
        converted: list[str] = []
        if row:
            cells.write(converted, 0, row)
            self._rows[self._row - self._top] = converted
        return converted

    def _column(self) -> int:
        if self._col is not None:
            return self._col
        row = self._current()
        return len(row if isinstance(row, str) and cells.is_narrow(row) else self._cells())

    def _write_in_row(self, text: str) -> None:
        index = self._index()
        row = self._rows[index] = self._rows[index] or ""
        if not text:
            return
        if self._row < self._delivered_row:
            self._redrawn.add(self._row)
        if isinstance(row, str) and (self._col is None or (self._col == 0 and not row)):
            self._append_to_row(index, row + text)
            return
        if self._col == 0 and isinstance(row, str) and _covers(text, row):
            self._note_redrawn()
            self._append_to_row(index, text)
            return
        edited = self._rows[index] = self._cells()
        if (col := self._column()) < len(edited):
            self._note_redrawn()
        self._col = cells.write(edited, col, text[:MAX_EDITABLE])
        if len(text) > MAX_EDITABLE or len(edited) > 2 * MAX_EDITABLE:
            self._append_to_row(index, _text(edited) + text[MAX_EDITABLE:])

    def _append_to_row(self, index: int, text: str) -> None:
        self._rows[index] = text
        self._col = None
        if len(text) > MAX_EDITABLE:
            self._settle_long_row(index, text)

    def _append_rows(self, text: str) -> None:
        """Starts a row below the last one, with text of any number of lines."""
        lines = text.rsplit("\n", MAX_ROWS)
        last = lines.pop()
        if len(lines) == MAX_ROWS:
            # All but the last lines stay one string, which is what makes plain text fast.
            self._settle(len(self._rows))
            self._settled += (lines.pop(0), "\n")
            self._top += 1
            self._delivered_row = _NO_ROW
            self._saved = None
        self._rows += lines
        self._rows.append("")
        self._row = self._bottom
        self._append_to_row(len(self._rows) - 1, last)
        self._settle_unreachable()

    def _splice(self, start: int, stop: int | None, blanks: int) -> None:
        if self._jumped or not self._current():
            return
        if start == 0 and stop is None:
            self._rows[self._row - self._top] = ""
            self._note_redrawn()
        elif start < len(row := self._cells()):
            self._col = self._column()
            cells.splice(row, start, len(row) if stop is None else stop, blanks)
            if blanks:
                del row[2 * MAX_EDITABLE :]
            self._note_redrawn()

    def _note_redrawn(self) -> None:
        if self._row <= self._delivered_row:
            self._redrawn.add(self._row)

    def _land(self) -> None:
        """Starts a new line after a jump, and puts all earlier text out of reach."""
        self._jumped = False
        self._saved = None
        del self._rows[self._shown_count() :]
        if self._rows[-1]:
            self._rows.append("")
        self._settle(len(self._rows) - 1)
        self._row = self._top
        self._delivered_row = _NO_ROW

    def _settle_unreachable(self) -> None:
        if len(self._rows) > 2 * MAX_ROWS:
            self._settle(len(self._rows) - MAX_ROWS)

    def _settle_long_row(self, index: int, text: str) -> None:
        self._settle(index)
        cut = (len(text) - 1) // MAX_EDITABLE * MAX_EDITABLE
        delivered = 0
        if self._row == self._delivered_row and self._row not in self._redrawn:
            delivered = self._delivered_chars
            self._delivered_chars = max(0, delivered - cut)
        self._settled.append(text[delivered:cut])
        self._rows[0] = text[cut:]

    def _settle(self, count: int) -> None:
        self._settled.append(self._undelivered(count))
        del self._rows[:count]
        self._top += count
        if self._top > self._delivered_row:
            # Rows that are later made above the top take these numbers again, and are new.
            self._delivered_row = _NO_ROW

    def _shown_count(self) -> int:
        """The number of rows, less the blank ones below both the cursor and the last newline."""
        rows, count = self._rows, len(self._rows)
        while count > max(self._row - self._top + 1, 1) and not any(rows[count - 2 : count]):
            count -= 1
        return count

    def _undelivered(self, count: int) -> str:
        """What is new or redrawn in the first `count` rows, each followed by a newline."""
        known = min(max(self._delivered_row - self._top + 1, 0), count)
        lines = [
            _text(self._rows[row - self._top])
            for row in sorted(self._redrawn)
            if 0 <= row - self._top < known
        ]
        last_known = self._top + known - 1
        if known and last_known not in self._redrawn:
            if last_known == self._delivered_row:
                lines.append(_text(self._rows[known - 1])[self._delivered_chars :])
            elif count == self._shown_count():
                lines.append("")
        lines += [
            row if type(row) is str else "".join(row)
            for row in self._rows[known:count]
            if row is not None
        ]
        return "\n".join(lines) + "\n" if lines else ""


def _text(row: Row) -> str:
    return row if isinstance(row, str) else "".join(row or ())


def _covers(text: str, row: str) -> bool:
    return len(text) >= len(row) and cells.is_narrow(text) and cells.is_narrow(row)
