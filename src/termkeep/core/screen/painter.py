"""Draws a screen into a person's terminal of any size, changed rows only.

None of a program's bytes are passed on: the terminal gets text, styles and the modes that decide
what its keys send.
"""

import re
from typing import NamedTuple

from termkeep.core.screen.grid import Row
from termkeep.core.screen.markup import row_ansi
from termkeep.core.screen.screen import Screen

_MOUSE = "\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l"
PLAIN_INPUT = f"\x1b[?1l\x1b>\x1b[?2004l{_MOUSE}"
_KEY_MODES = re.compile(rb"\x1b(?:=|\[\?(?:1|2004)h)")
_KEY_AND_MOUSE_MODES = re.compile(rb"\x1b(?:=|\[\?(?:1|2004|9|1000|1002|1003|1006)h)")
_CONTROLS = dict.fromkeys([*range(0x1B), *range(0x1C, 0x20), *range(0x7F, 0xA0)], " ")


class Bar(NamedTuple):
    text: str  # printable
    urgent: bool  # worth hiding a row for


class Painter:
    def __init__(self, cols: int, rows: int) -> None:
        self._cols = cols
        self._shown: list[str | None] = [None] * rows
        self._modes = self._cursor = ""

    def paint(self, screen: Screen, bar: Bar, mouse: bool) -> bytes:
        """Nothing if nothing changed. A larger screen is cropped to show its cursor's row."""
        height, (row, col) = len(self._shown), screen.cursor
        rows = screen.cells().rows
        spare = screen.rows < height or (
            not screen.alternate and row < height - 1 and not rows[height - 1].text().strip()
        )
        barred = height > 1 and (spare or bar.urgent)
        room = height - barred
        top = max(row - room + 1, 0)
        lines = [self._line(one) for one in rows[top : top + room]]
        lines += [""] * (room - len(lines))
        if barred:
            lines.append(f"\x1b[7m {bar.text[: max(self._cols - 2, 0)]} \x1b[0m")

        # Cleared first: after a full row, an erase would take its last cell.
        out = [
            f"\x1b[{number}H\x1b[K{line}"
            for number, (line, shown) in enumerate(zip(lines, self._shown, strict=True), 1)
            if line != shown
        ]
        self._shown[:] = lines
        wanted = (_KEY_AND_MOUSE_MODES if mouse else _KEY_MODES).findall(screen.snapshot())
        if (modes := PLAIN_INPUT + b"".join(wanted).decode()) != self._modes:
            out.append(modes)
        visible = screen.cursor_visible and col < self._cols
        cursor = f"\x1b[{row - top + 1};{col + 1}H" + "\x1b[?25h" * visible
        if not out and cursor == self._cursor:
            return b""
        self._modes, self._cursor = modes, cursor
        return f"\x1b[?2026h\x1b[?25l{''.join(out)}{cursor}\x1b[?2026l".encode()

    def _line(self, row: Row) -> str:
        stop = self._cols
        graphemes = row.graphemes[:stop]
        if row.graphemes[stop : stop + 1] == ("",):  # half of a wide character cannot be drawn
            graphemes = (*graphemes[:-1], " ")
        return row_ansi(Row(graphemes, row.styles[:stop]).trimmed()).translate(_CONTROLS)
