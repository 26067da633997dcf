"""The person's own terminal, on POSIX."""

import contextlib
import os
import select
import signal
import sys
import termios
import tty
from types import FrameType

if sys.platform == "win32":
    raise ImportError("POSIX only")

_ENDING = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_DEFAULT_SIZE = 80, 24


class Console:
    """Raw inside `with`, which is left also when a signal ends the process. Main thread only,
    but for `write` and `wake`."""

    def __enter__(self) -> "Console":
        self._woken, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._modes = termios.tcgetattr(0)
        for number in _ENDING:
            signal.signal(number, _leave)
        signal.signal(signal.SIGWINCH, lambda *_: None)
        # Stopped from outside, it would leave the shell a raw terminal.
        signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        signal.set_wakeup_fd(self._waker, warn_on_full_buffer=False)
        tty.setraw(0, termios.TCSADRAIN)
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(termios.error):  # it has hung up
            termios.tcsetattr(0, termios.TCSADRAIN, self._modes)

    def size(self) -> tuple[int, int]:
        """Columns and rows."""
        with contextlib.suppress(OSError):
            cols, rows = os.get_terminal_size(0)
            if cols and rows:
                return cols, rows
        return _DEFAULT_SIZE

    def read(self) -> bytes | None:
        """Blocks for keys. Empty after `wake` or a change of size; None once it has hung up."""
        if self._woken in select.select([0, self._woken], [], [])[0]:
            os.read(self._woken, 4096)
            return b""
        try:
            return os.read(0, 65536) or None
        except OSError:
            return None

    def write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):  # `read` reports the hang-up
            while data:
                select.select([], [1], [])  # another program may have left it non-blocking
                with contextlib.suppress(BlockingIOError):
                    data = data[os.write(1, data) :]

    def wake(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._waker, b"\0")


def _leave(number: int, _: FrameType | None) -> None:
    for ending in _ENDING:  # a second one must not cut the restoring short
        signal.signal(ending, signal.SIG_IGN)
    raise SystemExit(128 + number)
