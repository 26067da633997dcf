"""The processes of a job, and which of them are in the foreground.

Windows has no such notion. Here they are those that have appeared since the shell's last prompt,
unless one of the older ones, which are in the background, started them.
"""

import _winapi
import contextlib
import sys
from collections.abc import Collection

import psutil

from termkeep.host.interface import Process

if sys.platform != "win32":
    raise ImportError("Windows only")

_TERMINATE = 0x1


def describe(pids: list[int]) -> list[Process]:
    """Oldest first. Those that have ended meanwhile are left out."""
    found = []
    for pid in pids:
        try:
            process = psutil.Process(pid)
            found.append((process.create_time(), Process(pid, process.cmdline() or [""])))
        except psutil.NoSuchProcess:
            pass
        except (psutil.Error, OSError):
            found.append((0.0, Process(pid, [""])))
    return [process for _, process in sorted(found, key=lambda each: each[0])]


def foreground_of(pids: list[int], older: Collection[int], shells: Collection[int]) -> list[int]:
    parents = {}
    for pid in pids:
        if pid not in older:
            with contextlib.suppress(psutil.Error, OSError):
                parents[pid] = psutil.Process(pid).ppid()
    background = set(older).intersection(pids).difference(shells)
    while more := {pid for pid in parents.keys() - background if parents[pid] in background}:
        background |= more
    return [pid for pid in parents if pid not in background]


def terminate(pid: int, code: int) -> None:
    with contextlib.suppress(OSError):  # it has ended
        handle = _winapi.OpenProcess(_TERMINATE, False, pid)
        try:
            _winapi.TerminateProcess(handle, code)
        finally:
            _winapi.CloseHandle(handle)
