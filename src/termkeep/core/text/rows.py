"""The rows of text that a cursor can still reach, and which of them have been delivered."""

from termkeep.api.limits import MAX_ROWS

# Only this many characters at the end of a line stay editable, which bounds the cost of an edit.
MAX_EDITABLE = 8192
_NO_ROW = -(1 << 62)

# Text that has only been appended to; cells once it was edited; None if the cursor skipped it.
Row = str | list[str] | None


class Rows:
    """Lines of any length. Rows are numbered from where the text began.

    Unlike on a screen there is no top edge: a program that moves up to rows that were printed
    before the text began gets new rows there, and overwrites nothing else.

    A cursor moves up no further than the largest terminal is high, so rows above that can never
    change. They are settled: joined into plain text, which waits for `drain`.
    """

    def __init__(self) -> None:
        self._rows: list[Row] = [""]
        self._top = 0  # the number of the first of them
        self._row = 0  # the number of the cursor's, which may be outside them
        self._settled: list[str] = []
        self._delivered_row = 0
        self._delivered_chars = 0  # of that row
        self._redrawn: set[int] = set()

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
        self._delivered_chars = len(text_of(self._rows[last]))

    @property
    def _bottom(self) -> int:
        return self._top + len(self._rows) - 1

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

    def _note_redrawn(self) -> None:
        if self._row <= self._delivered_row:
            self._redrawn.add(self._row)

    def _drop_rows_below(self) -> None:
        self._redrawn.update(range(self._row + 1, min(self._bottom, self._delivered_row) + 1))
        del self._rows[self._index() + 1 :]

    def _begin_afresh(self) -> None:
        """Settles all the text, and leaves the cursor on a new row."""
        del self._rows[self._shown_count() :]
        if self._rows[-1]:
            self._rows.append("")
        self._settle(len(self._rows) - 1)
        self._row = self._top
        self._delivered_row = _NO_ROW

    def _settle_with(self, lines: str) -> None:
        """Settles every row, and after them these lines, which count as one."""
        self._settle(len(self._rows))
        self._settled += (lines, "\n")
        self._top += 1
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
            text_of(self._rows[row - self._top])
            for row in sorted(self._redrawn)
            if 0 <= row - self._top < known
        ]
        last_known = self._top + known - 1
        if known and last_known not in self._redrawn:
            if last_known == self._delivered_row:
                lines.append(text_of(self._rows[known - 1])[self._delivered_chars :])
            elif count == self._shown_count():
                lines.append("")
        lines += [
            row if type(row) is str else "".join(row)
            for row in self._rows[known:count]
            if row is not None
        ]
        return "\n".join(lines) + "\n" if lines else ""


def text_of(row: Row) -> str:
    return row if isinstance(row, str) else "".join(row or ())
