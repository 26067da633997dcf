"""A pseudoconsole.

The one in Windows 10 and 11 paints a program's output on a screen of its own and sends pictures of
that: tabs, long lines and the order of marks and text do not survive. Microsoft's separate
conpty.dll passes output on as it was written, so it comes first.
"""

import _winapi
import contextlib
import ctypes
import sys
import threading

from termkeep.host.windows import pipes, win32

if sys.platform != "win32":
    raise ImportError("Windows only")


class Conpty:
    def __init__(
        self, cols: int, rows: int, library: str | None, security: win32.SecurityAttributes
    ) -> None:
        """`library` is the path of conpty.dll."""
        self._handle = win32.HANDLE()
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            ends = []
            for _ in range(2):
                our_end, their_end = pipes.pair(security)
                ours.callback(_winapi.CloseHandle, our_end)
                theirs.callback(_winapi.CloseHandle, their_end)
                ends.append((our_end, win32.HANDLE(their_end)))
            (self.input, their_input), (self.output, their_output) = ends
            arguments = _size(cols, rows), their_input, their_output, 0, ctypes.byref(self._handle)
            try:
                self._library = ctypes.OleDLL(library or "kernel32")
                self._library.CreatePseudoConsole(*arguments)
            except OSError:
                self._library = ctypes.OleDLL("kernel32")
                self._library.CreatePseudoConsole(*arguments)
            ours.pop_all()

    @property
    def handle(self) -> int | None:
        return self._handle.value

    def end_with_last_program(self) -> None:
        """Output then ends by itself, also where the last is a background program."""
        with contextlib.suppress(AttributeError):  # Windows has this from 11 24H2 on
            self._library.ReleasePseudoConsole(self._handle)

    def resize(self, cols: int, rows: int) -> None:
        if self._handle:
            with contextlib.suppress(OSError):
                self._library.ResizePseudoConsole(self._handle, _size(cols, rows))

    def hang_up(self) -> None:
        """Its programs get CTRL_CLOSE_EVENT, and its output ends."""
        handle, self._handle = self._handle, win32.HANDLE()
        if handle:
            close = self._library["ClosePseudoConsole"]
            close.restype = None
            # The call may block until all output has been read.
            threading.Thread(target=close, args=(handle,), daemon=True).start()

    def close(self) -> None:
        _winapi.CloseHandle(self.input)
        _winapi.CloseHandle(self.output)
        self.hang_up()


def _size(cols: int, rows: int) -> win32.DWORD:
    """A COORD, which is passed like a number."""
    return win32.DWORD(cols | rows << 16)
