"""A row of text as columns, for the rows that a program goes back and edits.

A wide character or a tab is its own cell followed by empty ones, so joining gives the text back.
"""

import re
import unicodedata
from functools import lru_cache

TAB_STOP = 8

# Latin, Greek, Cyrillic, arrows, boxes, blocks and Braille: what progress bars are drawn with.
_NOT_SURELY_NARROW = re.compile(
    "[^ -\u02ff\u0370-\u0482\u2010-\u2027\u2190-\u22ff\u2500-\u25fc\u2800-\u28ff\ufffd]"
)


def is_narrow(text: str) -> bool:
    """True only if every character takes one column."""
    return "\t" not in text if text.isascii() else not _NOT_SURELY_NARROW.search(text)


def write(cells: list[str], col: int, text: str) -> int:
    """Prints `text` over the cells from `col` on, and returns the column after it."""
    if is_narrow(text):
        return _put(cells, col, list(text))
    for char in text:
        if char == "\t":
            col = _tab(cells, col)
        elif width := _width(char):
            col = _put(cells, col, [char, ""][:width])
        else:
            _combine(cells, col, char)
    return col


def splice(cells: list[str], start: int, stop: int, blanks: int) -> None:
    """Replaces the columns from `start` to `stop` with that many blanks."""
    if start < len(cells):
        _split(cells, start)
        _split(cells, stop)
        cells[start:stop] = " " * blanks if stop < len(cells) else ""


def _put(cells: list[str], col: int, new: list[str]) -> int:
    stop = col + len(new)
    if col < len(cells):
        _split(cells, col)
        _split(cells, stop)
    else:
        cells += " " * (col - len(cells))
    cells[col:stop] = new
    return stop


def _tab(cells: list[str], col: int) -> int:
    width = TAB_STOP - col % TAB_STOP
    # Over existing text a tab only moves the cursor.
    return col + width if col < len(cells) else _put(cells, col, ["\t"] + [""] * (width - 1))


def _combine(cells: list[str], col: int, char: str) -> None:
    if not cells:
        cells.append(char)
        return
    base = max(min(col, len(cells)) - 1, 0)
    while not cells[base]:
        base -= 1
    if len(cells[base]) < 32:
        cells[base] += char


def _split(cells: list[str], col: int) -> None:
    """Turns a wide character or a tab that straddles the left edge of `col` into blanks."""
    if col < len(cells) and not cells[col]:
        start = stop = col
        while not cells[start]:
            start -= 1
        while stop < len(cells) and not cells[stop]:
            stop += 1
        cells[start:stop] = " " * (stop - start)


@lru_cache(maxsize=8192)
def _width(char: str) -> int:
    if is_narrow(char):
        return 1
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1
