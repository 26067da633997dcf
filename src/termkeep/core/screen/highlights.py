"""Which menu row or button is selected, judged from how the screen looks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from termkeep.core.screen.grid import Cells, Rgb, Row, Style, Theme

MAX_HIGHLIGHTS = 16
# A row with this many patches of one colour is a legend of keys.
_LEGEND = 5
# An inline menu is live only this close to the cursor; further up it is old output.
_NEAR = 3

_WORD = re.compile(r"\w")
_POINTER = re.compile(r"[ │┃║]*(?P<pointer>[❯›>▶▸►→➜➤»▌●◉]) {0,3}(?=\S)")
_MARGIN = " │┃║"
_UNSELECTED = _MARGIN + "○◯↑↓"


class Highlight(NamedTuple):
    row: int
    col: int
    text: str


class _Patch(NamedTuple):
    """A stretch of one row with one background."""

    start: int
    stop: int
    paper: Rgb
    inverse: bool


def find_highlights(cells: Cells, cursor_row: int, alternate: bool) -> list[Highlight]:
    live = range(len(cells.rows))
    if not alternate:
        live = live[max(0, cursor_row - _NEAR) : cursor_row + _NEAR + 1]
    patched = list(_by_background(cells))
    inline = list(_by_pointer(cells, live))
    if not (patched or inline or cells.cursor):
        inline = list(_by_text_style(cells.rows, live))
    taken = {highlight.row for highlight in patched}
    found = patched + [highlight for highlight in inline if highlight.row not in taken]
    found.sort(key=lambda highlight: abs(highlight.row - cursor_row))
    return sorted(found[:MAX_HIGHLIGHTS])


def _highlight(number: int, row: Row, start: int, stop: int | None = None) -> Highlight:
    text = row.text(start, stop)
    indent = len(text) - len(text.lstrip(" "))
    return Highlight(number, start + indent, text.strip(" ").rstrip(_MARGIN))


def _by_background(cells: Cells) -> Iterator[Highlight]:
    patches = [_patches(row, cells.theme) for row in cells.rows]
    for number, row in enumerate(cells.rows):
        chosen = [
            patch
            for patch in patches[number]
            if _WORD.search(row.text(patch.start, patch.stop))
            and (patch.inverse or not _in_panel(patch, patches, number))
        ]
        uses = Counter(patch.paper for patch in chosen)
        joined: list[_Patch] = []
        for patch in chosen:
            if uses[patch.paper] >= _LEGEND:
                continue
            last = joined[-1] if joined else None
            if last and last.paper == patch.paper and not row.text(last.stop, patch.start).strip():
                joined[-1] = last._replace(stop=patch.stop)
            else:
                joined.append(patch)
        yield from (_highlight(number, row, patch.start, patch.stop) for patch in joined)


def _patches(row: Row, theme: Theme) -> list[_Patch]:
    found: list[_Patch] = []
    for start, stop, style in row.runs():
        if style.background is None and not style.inverse:
            continue
        paper = theme.colors(style)[1]
        if found and (found[-1].stop, found[-1].paper) == (start, paper):
            found[-1] = found[-1]._replace(stop=stop)
        elif paper != theme.background:
            found.append(_Patch(start, stop, paper, style.inverse))
    return found


def _in_panel(patch: _Patch, patches: list[list[_Patch]], number: int) -> bool:
    """Whether its colour goes on above or below, if need be beyond a list's selected row."""
    for step in (-1, 1):
        near, far = (
            patches[at] if 0 <= at < len(patches) else []
            for at in (number + step, number + 2 * step)
        )
        shared = sum(
            max(0, min(other.stop, patch.stop) - max(other.start, patch.start))
            for other in near
            if other.paper == patch.paper
        )
        if 2 * shared > patch.stop - patch.start:
            return True
        if patch in far and any(other.start == patch.start for other in near):
            return True
    return False


def _by_pointer(cells: Cells, live: range) -> Iterator[Highlight]:
    """Rows that start with a pointer, among rows that are indented to match and have none."""
    texts = [row.text().rstrip() for row in cells.rows]
    typed_on = _POINTER.match(texts[cells.cursor[0]] + " _") if cells.cursor else None
    for number, text in enumerate(texts):
        match = _POINTER.match(text)
        # The pointer in front of a visible cursor is a shell's prompt, and so are its like.
        if not match or (typed_on and typed_on["pointer"] == match["pointer"]):
            continue
        indent = match.end()
        items = [
            len(other) > indent and other[indent] != " " and not other[:indent].strip(_UNSELECTED)
            for other in texts
        ]
        menu = _block(items, number)
        if len(menu) > 1 and _meet(menu, live):
            yield _highlight(number, cells.rows[number], cells.rows[number].column(indent))


def _by_text_style(rows: Sequence[Row], live: range) -> Iterator[Highlight]:
    """The one row of a list whose text has another style than all the rest."""
    looks = [_look(row) for row in rows]
    number = 0
    while number < len(rows):
        look = looks[number]
        if look is None:
            number += 1
            continue
        menu = _block([other is not None and other[0] == look[0] for other in looks], number)
        number = menu.stop
        uses = Counter(looks[at] for at in menu)
        if len(uses) == 2 and _meet(menu, live):
            odd = [at for at in menu if uses[looks[at]] == 1 and _stands_out(looks[at])]
            if len(odd) == 1:
                yield _highlight(odd[0], rows[odd[0]], look[0])


def _look(row: Row) -> tuple[int, Style] | None:
    """The indent and style of a row whose text is all in one style."""
    text = row.text()
    indent = len(text) - len(text.lstrip(_MARGIN))
    cells = zip(row.graphemes[indent:], row.styles[indent:], strict=True)
    styles = {style for grapheme, style in cells if grapheme != " "} if text.strip() else set()
    return (indent, styles.pop()) if len(styles) == 1 else None


def _stands_out(look: tuple[int, Style] | None) -> bool:
    return look is not None and look[1] != Style() and not look[1].faint


def _block(belongs: list[bool], number: int) -> range:
    """The unbroken run of rows around this one that belong with it."""
    start, stop = number, number + 1
    while start > 0 and belongs[start - 1]:
        start -= 1
    while stop < len(belongs) and belongs[stop]:
        stop += 1
    return range(start, stop)


def _meet(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop
