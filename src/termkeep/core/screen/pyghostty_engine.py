"""The engine on Linux and macOS: the C library in the pyghostty package."""

import weakref
from collections.abc import Callable
from ctypes import byref, c_bool, c_int, c_size_t, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from ctypes import pointer as pointer_to
from ctypes import string_at as bytes_at
from functools import lru_cache
from typing import Any

from termkeep.core.screen import engine
from termkeep.core.screen import libghostty as c
from termkeep.core.screen.engine import CELL_HEIGHT, CELL_WIDTH, KeyEvent, MouseEvent
from termkeep.core.screen.grid import PLAIN, Color, Row, Style, Theme
from termkeep.core.screen.libghostty import check, filled, get, lib, made, sized

# Reading the whole viewport costs about this much less, for each cell, than asking for one.
_VIEWPORT_SPEEDUP = 40


class Ghostty:
    def __init__(self, cols: int, rows: int, answer: Callable[[bytes], None]) -> None:
        size = self._size = c.SizeReportSize(rows, cols, CELL_WIDTH, CELL_HEIGHT)

        def report_size(_terminal: int, _userdata: int, out: Any) -> bool:
            out[0] = size
            return True

        self._terminal = c_void_p()
        check(lib.ghostty_terminal_new(None, byref(self._terminal), cols, rows))
        self._free = weakref.finalize(self, lib.ghostty_terminal_free, self._terminal)
        self._on_answer = c.WritePtyFn(lambda _t, _u, data, length: answer(bytes_at(data, length)))
        self._on_size = c.SizeFn(report_size)
        self._set(c.TerminalOpt.WRITE_PTY, self._on_answer)
        self._set(c.TerminalOpt.SIZE, self._on_size)
        self._set(c.TerminalOpt.COLOR_FOREGROUND, c.ColorRgb(*engine.FOREGROUND))
        self._set(c.TerminalOpt.COLOR_BACKGROUND, c.ColorRgb(*engine.BACKGROUND))
        self._set(c.TerminalOpt.COLOR_PALETTE, engine.PALETTE)
        limit = c_size_t(engine.scrollback_bytes(cols, rows))
        self._set(c.TerminalOpt.SCROLLBACK_MAX_BYTES, byref(limit))

    def write(self, data: bytes) -> None:
        lib.ghostty_terminal_vt_write(self._terminal, data, len(data))

    def resize(self, cols: int, rows: int) -> None:
        check(lib.ghostty_terminal_resize(self._terminal, cols, rows, CELL_WIDTH, CELL_HEIGHT))
        self._size.columns, self._size.rows = cols, rows

    def mode(self, number: int) -> bool:
        return bool(self._get(c.TerminalData.MODE, c.TerminalModeConfig(number)))

    def set_mode(self, number: int, value: bool) -> None:
        self._set(c.TerminalOpt.MODE, byref(c.TerminalModeConfig(number, value)))

    def alternate(self) -> bool:
        return bool(self._get(c.TerminalData.ACTIVE_SCREEN, c_int()))

    def cursor(self) -> tuple[int, int]:
        row = self._get(c.TerminalData.CURSOR_Y, c_uint16())
        return row, self._get(c.TerminalData.CURSOR_X, c_uint16())

    def wrap_pending(self) -> bool:
        return bool(self._get(c.TerminalData.CURSOR_PENDING_WRAP, c_bool()))

    def rows(self, start: int, stop: int) -> list[Row]:
        wanted, height = self._lines(start, stop), self._size.rows
        if len(wanted) * _VIEWPORT_SPEEDUP < height:
            return [_read_row(self._cells_one_by_one(line), self._ref(line)) for line in wanted]
        last_top = self._lines(0, 1).start
        found: list[Row] = []
        # A render state hands over a whole row at a time, but only of the viewport.
        with made("render_state") as state, made("render_state_row_iterator") as rows:
            for first in wanted[::height]:
                top = min(first, last_top)
                self._scroll_viewport(c.SCROLL_VIEWPORT_ROW, top)
                check(lib.ghostty_render_state_update(state, self._terminal))
                get(lib.ghostty_render_state_get, state, c.RenderStateData.ROW_ITERATOR, rows)
                for line in range(top, min(top + height, wanted.stop)):
                    lib.ghostty_render_state_row_iterator_next(rows)
                    if line >= first:
                        found.append(_read_row(_cells_at_once(rows), self._ref(line)))
        self._scroll_viewport(c.SCROLL_VIEWPORT_BOTTOM)
        return found

    def wraps(self, start: int, stop: int) -> list[bool]:
        row, found = c_uint64(), []
        for line in self._lines(start, stop):
            check(lib.ghostty_grid_ref_row(byref(self._ref(line)), byref(row)))
            found.append(get(lib.ghostty_row_get, row, c.ROW_DATA_WRAP, c_bool()).value)
        return found

    def text(self, start: int) -> str:
        return self._format(c.FORMATTER_FORMAT_PLAIN, self._lines(start, self._size.rows), False)

    def state(self) -> str:
        return self._format(c.FORMATTER_FORMAT_VT, self._lines(0, 1), True)

    def theme(self) -> Theme:
        with made("render_state") as state:
            check(lib.ghostty_render_state_update(state, self._terminal))
            foreground, background, palette = (
                get(lib.ghostty_render_state_get, state, what, value)
                for what, value in (
                    (c.RenderStateData.COLOR_FOREGROUND, c.ColorRgb()),
                    (c.RenderStateData.COLOR_BACKGROUND, c.ColorRgb()),
                    (c.RenderStateData.COLOR_PALETTE, (c.ColorRgb * 256)()),
                )
            )
        return Theme(tuple(foreground), tuple(background), bytes(palette))

    def encode_key(self, event: KeyEvent) -> bytes:
        text = event.text.encode()
        with made("key_encoder") as encoder, made("key_event") as key:
            lib.ghostty_key_encoder_setopt_from_terminal(encoder, self._terminal)
            as_alt = byref(c_int(True))
            lib.ghostty_key_encoder_setopt(encoder, c.KEY_ENCODER_OPT_MACOS_OPTION_AS_ALT, as_alt)
            lib.ghostty_key_event_set_action(key, event.action)
            lib.ghostty_key_event_set_key(key, event.key)
            lib.ghostty_key_event_set_mods(key, event.mods)
            lib.ghostty_key_event_set_consumed_mods(key, event.consumed_mods)
            lib.ghostty_key_event_set_utf8(key, text, c_size_t(len(text)))
            lib.ghostty_key_event_set_unshifted_codepoint(key, ord(event.unshifted or "\0"))
            return filled(lib.ghostty_key_encoder_encode, encoder, key)

    def encode_mouse(self, event: MouseEvent) -> bytes:
        size = sized(
            c.MouseEncoderSize,
            screen_width=self._size.columns * CELL_WIDTH,
            screen_height=self._size.rows * CELL_HEIGHT,
            cell_width=CELL_WIDTH,
            cell_height=CELL_HEIGHT,
        )
        held = byref(c_bool(event.button_held))
        with made("mouse_encoder") as encoder, made("mouse_event") as mouse:
            lib.ghostty_mouse_encoder_setopt_from_terminal(encoder, self._terminal)
            lib.ghostty_mouse_encoder_setopt(encoder, c.MOUSE_ENCODER_OPT_SIZE, byref(size))
            lib.ghostty_mouse_encoder_setopt(encoder, c.MOUSE_ENCODER_OPT_ANY_BUTTON_PRESSED, held)
            lib.ghostty_mouse_event_set_action(mouse, event.action)
            lib.ghostty_mouse_event_set_button(mouse, event.button)
            lib.ghostty_mouse_event_set_position(mouse, c.MousePosition(event.x, event.y))
            return filled(lib.ghostty_mouse_encoder_encode, encoder, mouse)

    def close(self) -> None:
        self._free()

    def _set(self, option: int, value: Any) -> None:
        check(lib.ghostty_terminal_set(self._terminal, option, value))

    def _get(self, what: int, into: Any) -> int:
        value: int = get(lib.ghostty_terminal_get, self._terminal, what, into).value
        return value

    def _lines(self, start: int, stop: int) -> range:
        """The same rows, counted from the top of the scrollback."""
        above = self._get(c.TerminalData.SCROLLBACK_ROWS, c_size_t())
        return range(max(0, above + start), above + stop)

    def _ref(self, line: int, col: int = 0) -> Any:
        ref, point = sized(c.GridRef), c.Point(c.POINT_TAG_SCREEN, (line << 32 | col, 0))
        check(lib.ghostty_terminal_grid_ref(self._terminal, point, byref(ref)))
        return ref

    def _cells_one_by_one(self, line: int) -> list[int]:
        ref, cell, cells = self._ref(line), c_uint64(), []
        for col in range(self._size.columns):
            ref.x = col
            lib.ghostty_grid_ref_cell(byref(ref), byref(cell))
            cells.append(cell.value)
        return cells

    def _scroll_viewport(self, how: int, line: int = 0) -> None:
        where = c.TerminalScrollViewport(how, (line, 0))
        lib.ghostty_terminal_scroll_viewport(self._terminal, where)

    def _format(self, emit: int, lines: range, state: bool) -> str:
        cols = self._size.columns
        part = sized(c.Selection, start=self._ref(lines[0]), end=self._ref(lines[-1], cols - 1))
        screen = sized(
            c.FormatterScreenExtra,
            **dict.fromkeys(("style", "protection", "kitty_keyboard", "charsets"), state),
        )
        extra = sized(
            c.FormatterTerminalExtra,
            **dict.fromkeys(("modes", "scrolling_region", "tabstops", "keyboard"), state),
            screen=screen,
        )
        options = sized(
            c.FormatterTerminalOptions, emit=emit, extra=extra, selection=pointer_to(part)
        )
        with made("formatter", self._terminal, options, new="terminal_new") as formatter:
            size = 2 * len(lines) * cols
            return filled(lib.ghostty_formatter_format_buf, formatter, size=size).decode()


def _cells_at_once(rows: c_void_p) -> list[int]:
    view = get(
        lib.ghostty_render_state_row_get, rows, c.RENDER_STATE_ROW_DATA_CELLS_RAW, c.CellsView()
    )
    return list(view.ptr[: view.len])


def _read_row(cells: list[int], ref: Any) -> Row:
    # A row has few distinct cells, and the library is asked about each only once.
    grapheme_of, style_of, styles, clusters = {}, {}, {0: PLAIN}, set()
    for cell in set(cells):
        grapheme_of[cell], is_cluster, style_id, fill = _read_cell(cell)
        if style_id not in styles:
            ref.x = cells.index(cell)
            style = sized(c.Style)
            check(lib.ghostty_grid_ref_style(byref(ref), byref(style)))
            styles[style_id] = _read_style(bytes(style))
        style_of[cell] = fill or styles[style_id]
        if is_cluster:
            clusters.add(cell)
    graphemes = list(map(grapheme_of.__getitem__, cells))
    for col, cell in enumerate(cells if clusters else ()):
        if cell in clusters:
            ref.x = col
            graphemes[col] = filled(lib.ghostty_grid_ref_graphemes, byref(ref), unit=4).decode(
                "utf-32-le"
            )
    return Row(tuple(graphemes), tuple(map(style_of.__getitem__, cells)))


@lru_cache(maxsize=8192)
def _read_cell(cell: int) -> tuple[str, bool, int, Style | None]:
    """Its first character, whether more follow, its style's id, and the style of an erased cell."""

    def field(what: int, into: Any) -> Any:
        return get(lib.ghostty_cell_get, c_uint64(cell), what, into)

    content = field(c.CellData.CONTENT_TAG, c_int()).value
    if content == c.CELL_CONTENT_BG_COLOR_PALETTE:
        return " ", False, 0, Style(background=field(c.CellData.COLOR_PALETTE, c_uint8()).value)
    if content == c.CELL_CONTENT_BG_COLOR_RGB:
        return " ", False, 0, Style(background=tuple(field(c.CellData.COLOR_RGB, c.ColorRgb())))
    is_tail = field(c.CellData.WIDE, c_int()).value == c.CELL_WIDE_SPACER_TAIL
    character = "" if is_tail else chr(field(c.CellData.CODEPOINT, c_uint32()).value or 32)
    style_id = field(c.CellData.STYLE_ID, c_uint16()).value
    return character, content == c.CELL_CONTENT_CODEPOINT_GRAPHEME, style_id, None


@lru_cache(maxsize=1024)
def _read_style(raw: bytes) -> Style:
    style = c.Style.from_buffer_copy(raw)
    return Style(
        _read_color(style.fg_color),
        _read_color(style.bg_color),
        _read_color(style.underline_color),
        *(getattr(style, name) for name in Style._fields[3:]),
    )


def _read_color(color: Any) -> Color:
    first, green, blue = int.to_bytes(color.value, 8, "little")[:3]
    if color.tag == c.STYLE_COLOR_RGB:
        return first, green, blue
    return first if color.tag == c.STYLE_COLOR_PALETTE else None
