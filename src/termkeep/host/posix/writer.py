"""Input on its way into a PTY.

In canonical mode the kernel drops what a line has past its limit. The end-of-file character after
a part of a line hands that part to the reader and adds nothing to it, so a long line goes in such
pieces. A program can change modes at any moment, and the kernel treats input by the mode of that
later moment. So, in either mode, a long line's next piece waits until the last has been read.
"""

import asyncio
import contextlib
import fcntl
import os
import select
import sys
import termios
from collections.abc import Iterator

if sys.platform == "win32":
    raise ImportError("POSIX only")

_LINUX = sys.platform == "linux"
_LINE_LIMIT = 4000 if _LINUX else 1000  # the kernels' are 4,095 and 1,024
_BATCH = 16  # writes in one turn of the loop
_SPINS = 200  # turns of the loop in which a quick reader takes a piece, before timers are used
# A piece that is handed over while nobody reads gains a stray byte if the mode then changes. So
# the first waits for a reader, but only this many seconds: one that polls cannot be seen.
_READER_PATIENCE = 2.0 if _LINUX else 0.1


@contextlib.contextmanager
def opened_slave(tty: str) -> Iterator[int]:
    slave = open_slave(tty)
    try:
        yield slave
    finally:
        os.close(slave)


def open_slave(tty: str) -> int:
    return os.open(tty, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)


class Writer:
    def __init__(self, master: int, tty: str) -> None:
        self.queue = bytearray()
        self.emptied = asyncio.Event()
        self.emptied.set()
        self._master = master
        self._tty = tty
        self._loop = asyncio.get_running_loop()
        self._column = 0  # at most this much of an unfinished line is in the kernel
        self._handing_over = False
        self._stalls = 0
        self._stalled_at = 0.0
        self._retry: asyncio.Handle | None = None
        self._awaiting_room = False

    def write(self, data: bytes) -> None:
        idle = not self.queue
        self.queue += data
        if idle:
            self._pump()

    def clear(self) -> None:
        self.queue.clear()
        self._stalls = 0
        self._handing_over = False
        self._stop_waiting()
        self.emptied.set()

    def _pump(self) -> None:
        self._stop_waiting()
        self.emptied.clear()
        try:
            for _ in range(_BATCH):
                if not self.queue:
                    self.clear()
                    return
                if not self._write_piece():
                    self._retry_later()
                    return
                self._stalls = 0
        except BlockingIOError:
            pass
        except (OSError, termios.error):
            self.clear()  # nobody is left to read it
            return
        self._awaiting_room = True
        self._loop.add_writer(self._master, self._pump)

    def _write_piece(self) -> bool:
        """False if the next piece has to wait for the program."""
        room = _LINE_LIMIT - self._column
        piece = self.queue[: max(room, 1)]
        input_flags, _, _, local_flags, _, _, characters = termios.tcgetattr(self._master)
        canonical = local_flags & termios.ICANON
        end_of_file = characters[termios.VEOF]
        ends = [b"\n", end_of_file] if canonical else [b"\n"]
        if input_flags & termios.ICRNL or not canonical:
            ends.append(b"\r")
        if whole_lines := max(map(piece.rfind, ends)) + 1:
            self._put(piece[:whole_lines], finishes_line=True)
        elif len(self.queue) <= room:
            self._put(piece, finishes_line=False)
        elif not self._ready_for_piece(canonical):
            return False
        elif termios.tcgetattr(self._master)[3] & termios.ICANON != canonical:
            pass  # the read that was waited for came with a change of mode
        elif canonical:
            # Never alone: on a line that happens to be empty it would mean the end of input.
            self._put(piece, finishes_line=True, suffix=end_of_file)
            self._handing_over = True
        elif self._column:
            self._column = 0  # all of it has been read
        else:
            self._put(piece, finishes_line=False)
            self._handing_over = False
        return True

    def _put(self, piece: bytearray, finishes_line: bool, suffix: bytes = b"") -> None:
        sent = os.write(self._master, piece + suffix)
        del self.queue[: min(sent, len(piece))]
        finished = finishes_line and sent == len(piece) + len(suffix)
        self._column = 0 if finished else self._column + sent

    def _ready_for_piece(self, canonical: bool) -> bool:
        try:
            with opened_slave(self._tty) as slave:
                if has_unread(slave):
                    return False
                if not canonical or self._handing_over:
                    return True
                os.read(slave, 0)  # Linux refuses this while another read is under way
        except OSError:  # also when the program has made the terminal exclusive
            return True
        return self._stalls > 0 and self._loop.time() - self._stalled_at > _READER_PATIENCE

    def _retry_later(self) -> None:
        """A program's read raises no event on this side."""
        if self._stalls == 0:
            self._stalled_at = self._loop.time()
        self._stalls += 1
        if self._stalls <= _SPINS:
            self._retry = self._loop.call_soon(self._pump)
        else:
            delay = min(0.001 * (self._stalls - _SPINS), 0.1)
            self._retry = self._loop.call_later(delay, self._pump)

    def _stop_waiting(self) -> None:
        if self._retry:
            self._retry.cancel()
            self._retry = None
        if self._awaiting_room:
            self._awaiting_room = False
            self._loop.remove_writer(self._master)


def has_unread(slave: int) -> bool:
    if _LINUX:
        # Unlike FIONREAD, this first lets through what is still on its way from the master.
        poller = select.poll()
        poller.register(slave, select.POLLIN)
        return bool(poller.poll(0))
    return any(fcntl.ioctl(slave, termios.FIONREAD, bytes(4)))
