"""The part of libghostty-vt's C interface that we call, in the build that pyghostty ships.

Importing pyghostty parses the library's whole header, which would add a quarter of a second to
the daemon's start. The version is pinned, and a test holds these declarations to pyghostty's.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_bool, c_float, c_int, c_size_t, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from enum import IntEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_PACKAGE = find_spec("pyghostty")
assert _PACKAGE and _PACKAGE.origin
_FOLDER = Path(_PACKAGE.origin).with_name("_lib")
# PyDLL keeps the interpreter's lock: most calls take less time than giving it up would.
lib = ctypes.PyDLL(str(next(_FOLDER.glob("libghostty-vt.*"))))


class TerminalOpt(IntEnum):
    WRITE_PTY = 1
    SIZE = 6
    COLOR_FOREGROUND = 11
    COLOR_BACKGROUND = 12
    COLOR_PALETTE = 14
    SCROLLBACK_MAX_BYTES = 27
    MODE = 34


class TerminalData(IntEnum):
    CURSOR_X = 3
    CURSOR_Y = 4
    CURSOR_PENDING_WRAP = 5
    ACTIVE_SCREEN = 6
    SCROLLBACK_ROWS = 15
    MODE = 37


class RenderStateData(IntEnum):
    ROW_ITERATOR = 4
    COLOR_BACKGROUND = 5
    COLOR_FOREGROUND = 6
    COLOR_PALETTE = 9


class CellData(IntEnum):
    CODEPOINT = 1
    CONTENT_TAG = 2
    WIDE = 3
    STYLE_ID = 6
    COLOR_PALETTE = 10
    COLOR_RGB = 11


RENDER_STATE_ROW_DATA_CELLS_RAW = 5
ROW_DATA_WRAP = 1
CELL_CONTENT_CODEPOINT_GRAPHEME = 1
CELL_CONTENT_BG_COLOR_PALETTE = 2
CELL_CONTENT_BG_COLOR_RGB = 3
CELL_WIDE_SPACER_TAIL = 2
STYLE_COLOR_PALETTE = 1
STYLE_COLOR_RGB = 2
POINT_TAG_SCREEN = 2
SCROLL_VIEWPORT_BOTTOM = 1
SCROLL_VIEWPORT_ROW = 3
FORMATTER_FORMAT_PLAIN = 0
FORMATTER_FORMAT_VT = 1
KEY_ENCODER_OPT_MACOS_OPTION_AS_ALT = 6
MOUSE_ENCODER_OPT_SIZE = 2
MOUSE_ENCODER_OPT_ANY_BUTTON_PRESSED = 3


def _struct(name: str, **fields: Any) -> Any:
    return type(name, (ctypes.Structure,), {"_fields_": list(fields.items())})


def _each(kind: Any, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


ColorRgb = c_uint8 * 3
# Unions are declared as their widest member; a point's holds x, and y from bit 32.
Point = _struct("Point", tag=c_int, value=c_uint64 * 2)
TerminalScrollViewport = _struct("TerminalScrollViewport", tag=c_int, value=c_uint64 * 2)
StyleColor = _struct("StyleColor", tag=c_int, value=c_uint64)
Style = _struct(
    "Style",
    size=c_size_t,
    **_each(StyleColor, "fg_color bg_color underline_color"),
    **_each(c_bool, "bold italic faint blink inverse invisible strikethrough overline"),
    underline=c_int,
)
GridRef = _struct("GridRef", size=c_size_t, node=c_void_p, x=c_uint16, y=c_uint16)
Selection = _struct("Selection", size=c_size_t, start=GridRef, end=GridRef, rectangle=c_bool)
CellsView = _struct("CellsView", ptr=ctypes.POINTER(c_uint64), len=c_size_t)
TerminalModeConfig = _struct("TerminalModeConfig", mode=c_uint16, value=c_bool)
SizeReportSize = _struct(
    "SizeReportSize", **_each(c_uint16, "rows columns"), **_each(c_uint32, "cell_width cell_height")
)
FormatterScreenExtra = _struct(
    "FormatterScreenExtra",
    size=c_size_t,
    **_each(c_bool, "cursor style hyperlink protection kitty_keyboard charsets"),
)
FormatterTerminalExtra = _struct(
    "FormatterTerminalExtra",
    size=c_size_t,
    **_each(c_bool, "palette modes scrolling_region tabstops pwd keyboard"),
    screen=FormatterScreenExtra,
)
FormatterTerminalOptions = _struct(
    "FormatterTerminalOptions",
    size=c_size_t,
    emit=c_int,
    **_each(c_bool, "unwrap trim"),
    extra=FormatterTerminalExtra,
    selection=ctypes.POINTER(Selection),
)
MousePosition = _struct("MousePosition", x=c_float, y=c_float)
MouseEncoderSize = _struct(
    "MouseEncoderSize",
    size=c_size_t,
    **_each(c_uint32, "screen_width screen_height cell_width cell_height"),
    **_each(c_uint32, "padding_top padding_bottom padding_right padding_left"),
)

WritePtyFn = ctypes.CFUNCTYPE(None, c_void_p, c_void_p, c_void_p, c_size_t)
SizeFn = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p, ctypes.POINTER(SizeReportSize))

lib.ghostty_terminal_vt_write.argtypes = (c_void_p, ctypes.c_char_p, c_size_t)
lib.ghostty_render_state_row_iterator_next.restype = c_bool


def sized(struct: Any, **fields: Any) -> Any:
    """A structure of the kind that starts with its own size."""
    return struct(ctypes.sizeof(struct), **fields)


def check(result: int) -> None:
    if result:
        raise RuntimeError(f"libghostty-vt failed with code {result}")


def get(function: Any, handle: Any, what: int, value: Any) -> Any:
    """`value`, filled in by one of the library's getters."""
    check(function(handle, what, ctypes.byref(value)))
    return value


@contextmanager
def made(kind: str, *args: Any, new: str = "new") -> Iterator[c_void_p]:
    """One of the library's objects, freed afterwards."""
    handle = c_void_p()
    check(getattr(lib, f"ghostty_{kind}_{new}")(None, ctypes.byref(handle), *args))
    try:
        yield handle
    finally:
        getattr(lib, f"ghostty_{kind}_free")(handle)


def filled(function: Any, *args: Any, size: int = 128, unit: int = 1) -> bytes:
    """What a function writes into a buffer. If that is too small, it says how much it needs."""
    length = c_size_t()
    buffer = ctypes.create_string_buffer(size * unit)
    if function(*args, buffer, c_size_t(size), ctypes.byref(length)):
        buffer = ctypes.create_string_buffer(length.value * unit)
        check(function(*args, buffer, length, ctypes.byref(length)))
    return ctypes.string_at(buffer, length.value * unit)
