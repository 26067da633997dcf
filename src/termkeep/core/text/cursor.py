"""What printing, moving and erasing do to rows of text."""

from termkeep.api.limits import MAX_COLS, MAX_ROWS
from termkeep.core.text import cells
from termkeep.core.text.rows import MAX_EDITABLE, Rows, text_of

# Rows below the text exist only if it began in the middle of a frame.
_MAX_ROWS_BELOW = 50
_UNFINISHED_LINE_SIGNS = "%#⏎¶"
_PADDING = " " * 19


class Cursor(Rows):
    """The rows, and a place in them."""

    def __init__(self) -> None:
        super().__init__()
        self._col: int | None = None  # None is the end of the row, whatever its width
        self._saved: tuple[int, int] | None = None
        self._jumped = False  # the cursor is at a place on the screen that is no known row
        self._screen_row: int | None = None  # where on the screen the current row is, if known
        self._unfinished: tuple[int, str] | None = None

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
            if text_of(row[self._col - 1 : self._col]) == " ":
                self._rows[self._index()] = unfinished[1]
                self.write("\n")
        elif text_of(row[-len(_PADDING) :]) == _PADDING:
            line = text_of(row).rstrip(" ")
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
            self._drop_rows_below()

    def replace_with_blanks(self, removed: int, blanks: int) -> None:
        """Inserts, deletes or erases characters at the cursor."""
        self._col = self._column()
        self._splice(self._col, self._col + min(removed, MAX_COLS), min(blanks, MAX_COLS))

    def _move_to_row(self, row: int) -> None:
        self._row = max(self._bottom - MAX_ROWS + 1, min(row, self._bottom + _MAX_ROWS_BELOW))
        self._screen_row = None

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
            self._append_to_row(index, text_of(edited) + text[MAX_EDITABLE:])

    def _append_to_row(self, index: int, text: str) -> None:
        self._rows[index] = text
        self._col = None
        if len(text) > MAX_EDITABLE:
            self._settle_long_row(index, text)

    def _append_rows(self, text: str) -> None:
        """Starts a row below the last one, with text of any number of lines."""
        # All but the last lines stay one string, which is what makes plain text fast.
        lines = text.rsplit("\n", MAX_ROWS)
        last = lines.pop()
        if len(lines) == MAX_ROWS:
            self._settle_with(lines.pop(0))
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

    def _land(self) -> None:
        """Starts a new line after a jump, and puts all earlier text out of reach."""
        self._jumped = False
        self._saved = None
        self._begin_afresh()


def _covers(text: str, row: str) -> bool:
    return len(text) >= len(row) and cells.is_narrow(text) and cells.is_narrow(row)
