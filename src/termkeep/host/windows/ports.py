"""Listening ports on Windows: one table of all listeners, where psutil lists every connection."""

import ctypes
import socket
import struct
import sys
from collections.abc import Iterator

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

_OWNER_PID_LISTENERS = 3
_INSUFFICIENT_BUFFER = 122
# Of MIB_TCPROW_OWNER_PID and MIB_TCP6ROW_OWNER_PID: the local port (big-endian), and the pid.
_ROWS = {socket.AF_INET: struct.Struct("<8x2s10xI"), socket.AF_INET6: struct.Struct("<20x2s30xI")}

_iphlpapi = ctypes.WinDLL("iphlpapi")


def listening_ports(pids: list[int]) -> list[int]:
    """Blocks."""
    wanted = set(pids)
    return sorted({port for family in _ROWS for port, pid in listeners(family) if pid in wanted})


def listeners(family: socket.AddressFamily) -> Iterator[tuple[int, int]]:
    """The port and pid of each."""
    size, status = win32.DWORD(16384), _INSUFFICIENT_BUFFER
    while status == _INSUFFICIENT_BUFFER:
        table = ctypes.create_string_buffer(size.value)
        status = _iphlpapi.GetExtendedTcpTable(
            table, ctypes.byref(size), False, family, _OWNER_PID_LISTENERS, 0
        )
    if not status:
        row, count = _ROWS[family], win32.DWORD.from_buffer(table).value
        for port, pid in row.iter_unpack(table.raw[4 : 4 + count * row.size]):
            yield int.from_bytes(port, "big"), pid
