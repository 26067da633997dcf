"""Spares the engine the lines of a flood that scroll out of reach before anyone looks.

Output that is only text and colours asks nothing and sets no mode, so it can wait until the screen
is needed. Of a piece that has scrolled past the scrollback by then, only the colours matter.
"""

from collections import deque
from collections.abc import Iterator

from termkeep.core.patterns import compile_bytes

# Any sequence but a colour or an erase in the line; and enquiry, shift out and shift in.
_SEQUENCE = compile_bytes(rb"\x1b(?:[^\[]|\[[0-9;:]*[^0-9;:mK])")
_CONTROLS = (b"\x05", b"\x0e", b"\x0f")
_RESETS = (b"\x1b[0m", b"\x1b[m")
_MAX_BYTES = 1024 * 1024

WORTHWHILE = 512  # bytes; less is quicker to feed than to examine


def is_plain(data: bytes) -> bool:
    if any(control in data for control in _CONTROLS):
        return False
    return b"\x1b" not in data or not _SEQUENCE.search(data)


class Backlog:
    """Plain pieces, none of which ends inside a sequence or a character."""

    def __init__(self) -> None:
        self.pieces: deque[tuple[bytes, int]] = deque()  # each with its count of lines
        self.lines = 0
        self._bytes = 0

    def add(self, piece: bytes, reach: int) -> Iterator[bytes]:
        """Yields what the engine must have now, for the last `reach` lines to come out right."""
        self.pieces.append((piece, lines := piece.count(b"\n")))
        self.lines += lines
        self._bytes += len(piece)
        while self.lines - self.pieces[0][1] > reach:
            oldest = self._pop()
            if b"\x1b" in oldest:
                reset = oldest.rfind(_RESETS[0])
                yield oldest[max(reset if reset >= 0 else oldest.rfind(_RESETS[1]), 0) :]
        while self._bytes > _MAX_BYTES:
            yield self._pop()

    def take(self) -> bytes:
        return b"".join([self._pop() for _ in range(len(self.pieces))])

    def _pop(self) -> bytes:
        piece, lines = self.pieces.popleft()
        self.lines -= lines
        self._bytes -= len(piece)
        return piece
