"""What `Screen` needs of libghostty-vt, whichever package brings it."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import product
from typing import NamedTuple, Protocol

from termkeep.core.screen.grid import Row, Theme

FOREGROUND = (0xD8, 0xDA, 0xDE)
BACKGROUND = (0x16, 0x18, 0x1D)
# Sixteen colours that can be read both on the background and on each other, as menus need;
# then xterm's colour cube and greys.
PALETTE = (
    bytes.fromhex("000000 d13b3b 2fb36b d7b53a 2f6fd6 b954c4 24adc4 cfd1d4")
    + bytes.fromhex("70747c ff6161 4fe08e ffe866 5c9dff e27bee 4fd9ef ffffff")
    + b"".join(map(bytes, product((0, 95, 135, 175, 215, 255), repeat=3)))
    + b"".join(bytes([grey] * 3) for grey in range(8, 248, 10))
)
# For programs that ask for sizes, or mouse positions, in pixels.
CELL_WIDTH, CELL_HEIGHT = 8, 16
SCROLLBACK_ROWS = 2000


class KeyEvent(NamedTuple):
    """Numbers are those of libghostty-vt's enumerations, here and in `MouseEvent`."""

    action: int
    key: int
    mods: int
    consumed_mods: int
    text: str
    unshifted: str


class MouseEvent(NamedTuple):
    action: int
    button: int
    x: int
    y: int
    button_held: bool


class Engine(Protocol):
    """Rows count from the top of the screen; those of the scrollback are negative."""

    def __init__(self, cols: int, rows: int, answer: Callable[[bytes], None]) -> None: ...
    def write(self, data: bytes) -> None: ...
    def resize(self, cols: int, rows: int) -> None: ...
    def mode(self, number: int) -> bool: ...
    def set_mode(self, number: int, value: bool) -> None:
        """Set a mode's flag, with none of the effects of its escape sequence."""

    def alternate(self) -> bool: ...
    def cursor(self) -> tuple[int, int]: ...
    def wrap_pending(self) -> bool: ...
    def rows(self, start: int, stop: int) -> list[Row]:
        """Those of the rows that exist."""

    def wraps(self, start: int, stop: int) -> list[bool]:
        """For each of `rows`, whether its line goes on in the next."""

    def text(self, start: int) -> str: ...
    def theme(self) -> Theme: ...
    def state(self) -> str:
        """VT output that ends in the pen, margins, tab stops, character sets and key modes."""

    def encode_key(self, event: KeyEvent) -> bytes: ...
    def encode_mouse(self, event: MouseEvent) -> bytes: ...
    def close(self) -> None: ...


def scrollback_bytes(cols: int, rows: int) -> int:
    """The engine spends about ten bytes a cell, and frees whole pages of them."""
    return 10 * max(cols, 120) * (SCROLLBACK_ROWS + rows)


@cache
def load_engine(binding: str | None) -> type[Engine]:
    """By default the one that this platform depends on: pyghostty has no build for Windows."""
    name = binding or ("pyghostty" if find_spec("pyghostty") else "evp")
    engine: type[Engine] = import_module(f"{__package__}.{name}_engine").Ghostty
    return engine
