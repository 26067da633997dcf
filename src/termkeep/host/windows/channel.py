"""The frames that arrive on a pipe between keeper and daemon."""

import contextlib
from collections.abc import Iterator

from termkeep.host.keeper import wire

_CHUNK = 65536


def read_frames(descriptor: int) -> "Iterator[tuple[wire.Message, bytes]]":
    """Blocks between frames. At the pipe's end it closes the descriptor."""
    decoder = wire.Decoder()
    with contextlib.suppress(OSError), open(descriptor, "rb", buffering=0) as pipe:
        while data := pipe.read(_CHUNK):
            yield from decoder.feed(data)
