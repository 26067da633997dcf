"""Where Wine 8 has to be treated otherwise than Windows. The tests run on it."""

import _winapi
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

UNDER_WINE = hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def raise_event(event: int, programs: dict[int, str]) -> None:
    """Runs each one's handlers for Ctrl-C or Ctrl-Break, as its console would.

    Wine's console closes on a typed Ctrl-C and has no Ctrl-Break, and its cmd dies of either.
    """
    routine = ctypes.cast(ctypes.WinDLL("kernelbase").CtrlRoutine, win32.POINTER)
    for pid, program in programs.items():
        if os.path.basename(program).lower() not in ("cmd", "cmd.exe"):
            with contextlib.suppress(OSError):  # it has ended
                handle = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid)
                start = win32.kernel32.CreateRemoteThread
                if thread := start(
                    handle, None, win32.SIZE(0), routine, win32.SIZE(event), 0, None
                ):
                    _winapi.CloseHandle(thread)
                _winapi.CloseHandle(handle)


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
