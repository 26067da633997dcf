"""Where Wine 8 has to be treated otherwise than Windows. The tests run on it."""

import _winapi
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator

if sys.platform != "win32":
    raise ImportError("Windows only")

# There a typed Ctrl-C closes the console, so it is sent as an event.
UNDER_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def creation_flags(program: str) -> int:
    """Wine's cmd dies of Ctrl-C. This flag makes it deaf to that, and there not its children."""
    is_cmd = os.path.basename(program).lower() == "cmd.exe"
    return _winapi.CREATE_NEW_PROCESS_GROUP if UNDER_WINE and is_cmd else 0


@contextlib.contextmanager
def console_streams() -> Iterator[tuple[int, int]]:
    """A new program's input and output. Windows fills in its console's for 0, but Wine does not."""
    if not UNDER_WINE:
        yield 0, 0
        return
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    source, sink = (
        _winapi.CreateFile(rf"\\?\GLOBALROOT\Device\ConDrv\{name}", access, 3, 0, 3, 0, 0)
        for name in ("Input", "Output")
    )
    try:
        yield source, sink
    finally:
        _winapi.CloseHandle(source)
        _winapi.CloseHandle(sink)
