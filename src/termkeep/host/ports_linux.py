"""Listeners and their clients on Linux: processes' socket inodes, matched to the kernel's lists."""

import contextlib
import ipaddress
import os
import socket
import struct
import sys
from collections.abc import Iterator

assert sys.platform == "linux"

# From sock_diag(7) and netlink(7).
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_REQUEST_DUMP = 0x301
_NLMSG_ERROR, _NLMSG_DONE = 2, 3
_TCP_ESTABLISHED, _TCP_LISTEN = 1, 10
_SHOW_NAME_AND_PEER = 0x1 | 0x4
_UNIX_NAME, _UNIX_PEER = 0, 2
_HEADER = struct.Struct("=IHHII")  # nlmsghdr
_REQUEST = struct.Struct("=BBxxI48x")  # inet_diag_req_v2: family, protocol, states
_LISTENER = struct.Struct("=4x2s62xI")  # inet_diag_msg: port (big-endian), inode
_UNIX_REQUEST = struct.Struct("=B3xI4xI8x")  # unix_diag_req: family, states, what to show
_UNIX_SOCKET = struct.Struct("=xB2xI8x")  # unix_diag_msg: type, inode; attributes follow
_ATTRIBUTE = struct.Struct("=HH")  # rtattr: length, kind


def ports_of(pids: list[int]) -> set[int]:
    # By network namespace: one process in it, and the sockets of all.
    namespaces: dict[str, tuple[int, set[int]]] = {}
    for pid in pids:
        with contextlib.suppress(OSError):
            if inodes := _socket_inodes(pid):
                namespaces.setdefault(_namespace(pid), (pid, set()))[1].update(inodes)
    return {
        port
        for namespace, (pid, inodes) in namespaces.items()
        for inode, port in _listeners(namespace, pid)
        if inode in inodes
    }


def circumstances(pids: list[int]) -> object:
    """Quick. While this stays equal so do the processes' ports; None where that cannot be told."""
    with contextlib.suppress(OSError):
        if {*map(_namespace, pids)} == {_namespace(os.getpid())}:
            return pids, {*_ask_netlink(socket.AF_INET), *_ask_netlink(socket.AF_INET6)}
    return None


def has_unix_client(pids: list[int]) -> bool:
    """Whether a process other than these is connected to a Unix socket on which they listen."""
    own: set[int] = set()
    for pid in pids:
        with contextlib.suppress(OSError):
            own |= _socket_inodes(pid)
    request = _UNIX_REQUEST.pack(socket.AF_UNIX, 1 << _TCP_ESTABLISHED, _SHOW_NAME_AND_PEER)
    for record in _dump(request) if own else ():
        kind, inode = _UNIX_SOCKET.unpack_from(record)
        attributes, at = {}, _UNIX_SOCKET.size
        while inode in own and at < len(record):
            length, name = _ATTRIBUTE.unpack_from(record, at)
            attributes[name] = record[at + _ATTRIBUTE.size : at + length]
            at += (length + 3) & ~3
        # An accepted socket has its listener's name. A peer that has closed its end is 0.
        peer = int.from_bytes(attributes.get(_UNIX_PEER, b""), sys.byteorder)
        if _UNIX_NAME in attributes and kind != socket.SOCK_DGRAM and peer and peer not in own:
            return True
    return False


def owner_of(near: tuple[str, int], far: tuple[str, int]) -> int | None:
    """The user who has the `near` end of a TCP connection open, if that is on this machine."""
    wanted = [(_as_ipv6(ipaddress.ip_address(host).packed), port) for host, port in (near, far)]
    for row in (*_rows("/proc/net/tcp"), *_rows("/proc/net/tcp6")):
        # A socket that has been closed has no inode, and is listed as root's.
        if [_address(row[1]), _address(row[2])] == wanted and int(row[9]):
            return int(row[7])
    return None


def _socket_inodes(pid: int) -> set[int]:
    inodes = set()
    for fd in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            name = os.readlink(f"/proc/{pid}/fd/{fd}")
            if name.startswith("socket:["):
                inodes.add(int(name[8:-1]))
    return inodes


def _namespace(pid: int) -> str:
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except FileNotFoundError:
        return ""  # a kernel without network namespaces


def _listeners(namespace: str, pid: int) -> list[tuple[int, int]]:
    """(inode, port) of each listener in the network namespace that `pid` is in."""
    # Netlink is far cheaper, but answers for our own namespace only, and not on every kernel.
    if namespace == _namespace(os.getpid()):
        with contextlib.suppress(OSError):
            return [*_ask_netlink(socket.AF_INET), *_ask_netlink(socket.AF_INET6)]
    return [*_read_table(f"/proc/{pid}/net/tcp"), *_read_table(f"/proc/{pid}/net/tcp6")]


def _ask_netlink(family: int) -> Iterator[tuple[int, int]]:
    for record in _dump(_REQUEST.pack(family, socket.IPPROTO_TCP, 1 << _TCP_LISTEN)):
        port, inode = _LISTENER.unpack_from(record)
        yield inode, int.from_bytes(port, "big")


def _dump(request: bytes) -> Iterator[bytes]:
    header = _HEADER.pack(_HEADER.size + len(request), _SOCK_DIAG_BY_FAMILY, _REQUEST_DUMP, 1, 0)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as link:
        link.settimeout(1)
        link.send(header + request)
        while True:
            messages, at = link.recv(65536), 0
            while at < len(messages):
                length, kind, *_ = _HEADER.unpack_from(messages, at)
                if kind in (_NLMSG_ERROR, _NLMSG_DONE):
                    # A dump that fails, as without the tcp_diag module, says so in its last word.
                    if error := -struct.unpack_from("=i", messages, at + _HEADER.size)[0]:
                        raise OSError(error, os.strerror(error))
                    return
                yield messages[at + _HEADER.size : at + length]
                at += (length + 3) & ~3


def _read_table(path: str) -> Iterator[tuple[int, int]]:
    for row in _rows(path):
        if int(row[3], 16) == _TCP_LISTEN:
            yield int(row[9]), _address(row[1])[1]


def _rows(path: str) -> Iterator[list[str]]:
    with contextlib.suppress(OSError), open(path, encoding="ascii") as table:
        next(table, None)
        yield from map(str.split, table)


def _address(field: str) -> tuple[bytes, int]:
    """The kernel prints each four bytes of a host as one native number."""
    host, _, port = field.partition(":")
    words = (int(host[at : at + 8], 16) for at in range(0, len(host), 8))
    return _as_ipv6(b"".join(word.to_bytes(4, sys.byteorder) for word in words)), int(port, 16)


def _as_ipv6(host: bytes) -> bytes:
    return host if len(host) == 16 else bytes(10) + b"\xff\xff" + host
