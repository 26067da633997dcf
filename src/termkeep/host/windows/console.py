"""The person's own console."""

import _winapi
import codecs
import contextlib
import ctypes
import msvcrt
import os
import signal
import sys

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

# Keys arrive as a terminal sends them, Ctrl-C included, and so do changes of size.
_RAW_INPUT = 0x200 | 0x8
# Escape sequences take effect, and a line feed does not also return the carriage.
_ESCAPES = 0x4
_RAW_OUTPUT = 0x1 | 0x2 | _ESCAPES | 0x8
_KEY_EVENT, _ALT_KEY = 1, 0x12
_RECORDS = 1024
_WRITE = 8192  # characters


class _InputRecord(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_ushort),
        ("pressed", win32.BOOL),
        ("repeats", ctypes.c_ushort),
        ("key", ctypes.c_ushort),
        ("scan_code", ctypes.c_ushort),
        ("character", ctypes.c_ushort),
        ("modifiers", win32.DWORD),
    )


class Console:
    """Raw inside `with`. Main thread only, but for `write` and `wake`."""

    def __init__(self) -> None:
        self._input = _winapi.GetStdHandle(_winapi.STD_INPUT_HANDLE)
        self._output = _winapi.GetStdHandle(_winapi.STD_OUTPUT_HANDLE)
        self._woken: int = win32.CreateEvent(None, False, False, None)
        self._keys = codecs.getincrementaldecoder("utf-16-le")("replace")
        self._text = codecs.getincrementaldecoder("utf-8")("replace")
        self._modes: dict[int, int] = {}

    def __enter__(self) -> "Console":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
        for handle, raw in (self._input, _RAW_INPUT), (self._output, _RAW_OUTPUT):
            self._modes[handle] = _mode_of(handle)
            win32.SetConsoleMode(handle, raw)
        return self

    def __exit__(self, *_: object) -> None:
        for handle, mode in self._modes.items():
            with contextlib.suppress(OSError):  # it has been closed
                win32.SetConsoleMode(handle, mode)

    def size(self) -> tuple[int, int]:
        """Columns and rows."""
        cols, rows = os.get_terminal_size(1)
        return cols, rows

    def read(self) -> bytes | None:
        """Blocks for keys. Empty after `wake` or a change of size; None once it has been closed."""
        records, count = (_InputRecord * _RECORDS)(), win32.DWORD()
        try:
            if _winapi.WaitForMultipleObjects([self._woken, self._input], False, _winapi.INFINITE):
                win32.ReadConsoleInput(self._input, records, _RECORDS, ctypes.byref(count))
        except OSError:
            return None
        units = b"".join(map(_typed, records[: count.value]))
        return self._keys.decode(units).encode()

    def write(self, data: bytes) -> None:
        text = self._text.decode(data)
        with contextlib.suppress(OSError):  # `read` reports the end
            for start in range(0, len(text), _WRITE):
                units = text[start : start + _WRITE].encode("utf-16-le")
                win32.WriteConsole(self._output, units, len(units) // 2, None, None)

    def wake(self) -> None:
        win32.SetEvent(self._woken)


def obeys_escapes(descriptor: int) -> bool:
    try:
        return bool(_mode_of(msvcrt.get_osfhandle(descriptor)) & _ESCAPES)
    except OSError:  # NUL passes for a terminal too
        return False


def _mode_of(handle: int) -> int:
    mode = win32.DWORD()
    win32.GetConsoleMode(handle, ctypes.byref(mode))
    return mode.value


def _typed(record: _InputRecord) -> bytes:
    # A character that is entered by its number comes with the release of Alt.
    counts = record.pressed or record.key == _ALT_KEY
    if record.kind != _KEY_EVENT or not counts or not record.character:
        return b""
    return int(record.character).to_bytes(2, "little") * max(int(record.repeats), 1)
