"""Pipes for a command's standard streams, in place of its terminal.

They are FIFOs that the command opens itself. So they need nothing of the keeper, which may be an
old one, and a new daemon can open them again.
"""

import asyncio
import contextlib
import os
import sys
from collections.abc import Callable

from termkeep.api.errors import InvalidArgs

OUTPUTS = ("stdout", "stderr")

_PIECE = 1 << 16
_MAX_PIECES = 16  # the most that a pipe can hold on Linux


def make(folder: str, stdin: bool) -> list[str]:
    """Make the FIFOs. Gives the words that run a command line after them on these."""
    if sys.platform == "win32":
        raise InvalidArgs(
            "On Windows a command always has a terminal.",
            "Leave `tty` on, and redirect the command's output to a file.",
        )
    for name in (*OUTPUTS, *["stdin"] * stdin):
        os.mkfifo(os.path.join(folder, name), 0o600)
    # Opened to read as well, a FIFO opens at once, and gives no SIGPIPE between two daemons.
    redirect = '1<>"$0/stdout" 2<>"$0/stderr"' + ' 3<>"$0/stdin" <"$0/stdin" 3<&-' * stdin
    return ["/bin/sh", "-c", f'exec "$@" {redirect}', folder]


def exist(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, OUTPUTS[0]))


def _open_both_ends(path: str) -> tuple[int, int]:
    """While we hold the other end too, it does not matter when the command opens its own."""
    if sys.platform == "win32":
        raise NotImplementedError
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK), os.open(path, os.O_WRONLY | os.O_NONBLOCK)


class Source:
    """One of a command's outputs. It begins paused."""

    def __init__(self, folder: str, name: str, on_data: Callable[[bytes], None]) -> None:
        self._reading, self._writing = _open_both_ends(os.path.join(folder, name))
        self._on_data: Callable[[bytes], None] | None = on_data
        self._loop = asyncio.get_running_loop()

    def pause(self) -> None:
        if self._on_data:
            self._loop.remove_reader(self._reading)

    def resume(self) -> None:
        if self._on_data:
            self._loop.add_reader(self._reading, self._read)

    def finish(self) -> None:
        """Take what the command has left. What outlives it may write on, and is not heard."""
        if self._on_data:
            for _ in range(_MAX_PIECES):
                self._read()
            self.resume()
            self._on_data = None
            os.close(self._writing)

    def _read(self) -> None:
        try:
            data = os.read(self._reading, _PIECE)
        except BlockingIOError:
            return
        if not data:
            self._loop.remove_reader(self._reading)
            os.close(self._reading)
        elif self._on_data:
            self._on_data(data)


class Sink:
    """A command's input."""

    def __init__(self, folder: str) -> None:
        self._reading, self._writing = _open_both_ends(os.path.join(folder, "stdin"))
        self._loop = asyncio.get_running_loop()
        self._room = asyncio.Event()
        self.open = True

    async def write(self, data: bytes) -> None:
        """Returns once the pipe has taken it all, or has been closed."""
        rest = memoryview(data)
        while rest and self.open:
            with contextlib.suppress(BlockingIOError):
                rest = rest[os.write(self._writing, rest) :]
                continue
            self._room.clear()
            self._loop.add_writer(self._writing, self._wake)
            await self._room.wait()

    def end(self) -> None:
        """The command reads what is in the pipe, and then end of file."""
        if self.open:
            self._wake()
            self.open = False
            os.close(self._writing)

    def close(self) -> None:
        self.end()
        os.close(self._reading)

    def _wake(self) -> None:
        self._loop.remove_writer(self._writing)
        self._room.set()
