"""Small reads of Linux's /proc."""

import os

_CHUNK = 65536
_PF_EXITING = 0x4


def read_proc(path: str) -> bytes:
    """Empty if the process is gone, or closed to this user."""
    try:
        descriptor = os.open(f"/proc/{path}", os.O_RDONLY)
        try:
            data = b""
            while piece := os.read(descriptor, _CHUNK):
                data += piece
            return data
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def list_proc(path: str) -> list[str]:
    try:
        return os.listdir(f"/proc/{path}")
    except OSError:
        return []


def threads_of(pid: int) -> list[int]:
    return list(map(int, list_proc(f"{pid}/task")))


def is_exiting(pid: int) -> bool:
    """True from before the process closes its files, which is earlier than it is a zombie."""
    stats = (read_proc(f"{pid}/task/{thread}/stat") for thread in threads_of(pid))
    return all(int(stat.rpartition(b")")[2].split()[6]) & _PF_EXITING for stat in stats if stat)


def children_of(pid: int, threads: list[int] | None = None) -> list[int]:
    """Those that these of its threads have started, by default all."""
    children: list[int] = []
    for thread in threads_of(pid) if threads is None else threads:
        children += map(int, read_proc(f"{pid}/task/{thread}/children").split())
    return children


def holds_socket(pid: int, most_descriptors: int) -> bool:
    """Also true if the process has too many descriptors to look through."""
    descriptors = list_proc(f"{pid}/fd")
    if len(descriptors) > most_descriptors:
        return True
    for descriptor in descriptors:
        try:
            if os.readlink(f"/proc/{pid}/fd/{descriptor}").startswith("socket:"):
                return True
        except OSError:
            continue
    return False
