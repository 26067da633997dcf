"""Named pipes whose end here is overlapped, so that reading never holds up writing."""

import _winapi
import ctypes
import os
import sys

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

PREFIX = r"\\.\pipe\termkeep-"
BUFFER = 65536

_REJECT_REMOTE_CLIENTS = 0x8
# The server may learn who its client is, but not act as them.
_IDENTIFICATION_ONLY = 0x110000


def new_name() -> str:
    """Any user can take any free name, so ours cannot be foreseen."""
    return PREFIX + os.urandom(16).hex()


def listen(name: str, security: win32.SecurityAttributes, first: bool) -> int:
    """The server's end, for one client."""
    mode = _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
    return _winapi.CreateNamedPipe(
        name,
        mode | (_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE if first else 0),
        _REJECT_REMOTE_CLIENTS,
        _winapi.PIPE_UNLIMITED_INSTANCES,
        BUFFER,
        BUFFER,
        0,
        ctypes.addressof(security),
    )


def dial(name: str, overlapped: bool) -> int:
    flags = _IDENTIFICATION_ONLY | (_winapi.FILE_FLAG_OVERLAPPED if overlapped else 0)
    access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
    return _winapi.CreateFile(name, access, 0, 0, _winapi.OPEN_EXISTING, flags, 0)


def pair(security: win32.SecurityAttributes) -> tuple[int, int]:
    """Our end, and one that is not overlapped, which is all that ConPTY takes."""
    name = new_name()
    ours = listen(name, security, first=True)
    try:
        return ours, dial(name, overlapped=False)
    except OSError:
        _winapi.CloseHandle(ours)
        raise
