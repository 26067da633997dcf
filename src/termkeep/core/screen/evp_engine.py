"""The engine on Windows: the evp package."""

import re
from collections.abc import Callable
from typing import Any

import evp

from termkeep.core.screen import engine
from termkeep.core.screen.engine import CELL_HEIGHT, CELL_WIDTH, KeyEvent, MouseEvent
from termkeep.core.screen.grid import Row, Style, Theme

_POSITION = re.compile(r"\x1b\[(\d+);(\d+)H")


class Ghostty:
    def __init__(self, cols: int, rows: int, answer: Callable[[bytes], None]) -> None:
        self._terminal = evp.Terminal(
            cols,
            rows,
            max_scrollback_bytes=engine.scrollback_bytes(cols, rows),
            on_write_pty=answer,
            on_size=lambda: (CELL_WIDTH, CELL_HEIGHT),
        )
        self._terminal.set_default_colors(engine.FOREGROUND, engine.BACKGROUND)
        self._terminal.set_default_palette(engine.PALETTE)

    def write(self, data: bytes) -> None:
        self._terminal.feed(data)

    def resize(self, cols: int, rows: int) -> None:
        self._terminal.resize(cols, rows, cell_width=CELL_WIDTH, cell_height=CELL_HEIGHT)

    def mode(self, number: int) -> bool:
        return bool(self._terminal.mode(number))

    def set_mode(self, number: int, value: bool) -> None:
        self._terminal.set_mode(number, value)

    def alternate(self) -> bool:
        return any(map(self.mode, (1049, 1047, 47)))

    def cursor(self) -> tuple[int, int]:
        # A frame has no cursor while it is hidden, and a position report is relative to the margin.
        if shown := self._frame().cursor:
            return shown[1], shown[0]
        row, col = _POSITION.findall(self._format(format=evp.FormatterFormat.VT, cursor=True))[-1]
        return int(row) - 1, int(col) - 1

    def wrap_pending(self) -> bool:
        return False  # evp does not tell

    def rows(self, start: int, stop: int) -> list[Row]:
        # A render state remembers every style that it has met, so none is kept for long.
        state = evp.RenderState(self._terminal)
        parts = [state.history(), state.frame()] if start < 0 else [state.frame()]
        styles = [
            Style(*(getattr(style, name) for name in Style._fields))
            for part in parts
            for style in part.new_styles
        ]
        rows = [row for part in parts for row in part.rows]
        above = len(rows) - len(parts[-1].rows)
        return [
            Row(row.graphemes, tuple(map(styles.__getitem__, row.styles)))
            for row in rows[max(0, above + start) : above + stop]
        ]

    def wraps(self, start: int, stop: int) -> list[bool]:
        # evp shows wraps only by joining rows. So, going up from the last row with text, a row
        # wraps if the joined line that the row below belongs to is not yet used up.
        joined = ("".join(line.split()) for line in self._format(unwrap=True).split("\n"))
        lines = list(filter(None, joined))
        found, unused = [], 0
        rows = self.rows(start, self._terminal.size()[1])
        for row in reversed(rows):
            found.append(unused > 0)
            if length := len("".join(row.text().split())):
                unused = (unused if unused > 0 else len(lines.pop()) if lines else 0) - length
        return found[self._terminal.size()[1] - stop :][::-1]

    def text(self, start: int) -> str:
        return "\n".join(row.text() for row in self.rows(start, self._terminal.size()[1]))

    def state(self) -> str:
        wanted = "modes scrolling_region tabstops keyboard style protection kitty_keyboard charsets"
        return self._format(format=evp.FormatterFormat.VT, **dict.fromkeys(wanted.split(), True))

    def theme(self) -> Theme:
        frame = self._frame()
        return Theme(frame.foreground, frame.background, frame.palette)

    def encode_key(self, event: KeyEvent) -> bytes:
        encoded: bytes = evp.KeyEncoder(self._terminal).encode(
            evp.Key(event.key),
            action=evp.KeyAction(event.action),
            mods=evp.Mods(event.mods),
            consumed_mods=evp.Mods(event.consumed_mods),
            text=event.text or None,
            unshifted_codepoint=event.unshifted or None,
        )
        return encoded

    def encode_mouse(self, event: MouseEvent) -> bytes:
        encoder = evp.MouseEncoder(self._terminal, cell_width=CELL_WIDTH, cell_height=CELL_HEIGHT)
        encoded: bytes = encoder.encode(
            evp.MouseAction(event.action),
            event.x,
            event.y,
            button=evp.MouseButton(event.button),
            any_button_pressed=event.button_held,
        )
        return encoded

    def close(self) -> None:
        del self._terminal

    def _frame(self) -> Any:
        return evp.RenderState(self._terminal).frame()

    def _format(self, **options: Any) -> str:
        return str(evp.Formatter(self._terminal, **options).format())
