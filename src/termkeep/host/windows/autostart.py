"""Starting a keeper that outlives the client, and the job that the client was put in.

MCP clients put their servers in a job whose processes all end with the connection.
"""

import _winapi
import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator
from functools import partial

from termkeep.host.keeper.command import keeper_command, keeper_environment
from termkeep.host.paths import run_folder
from termkeep.host.windows import process, security, win32
from termkeep.host.windows.command_line import join

if sys.platform != "win32":
    raise ImportError("Windows only")

_CREATE_PROCESS, _QUERY_LIMITED_INFORMATION = 0x80, 0x1000


def start_keeper(home: str, daemon_argv: list[str]) -> int:
    """Returns its handle. It exits if another keeper has the lock."""
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(run_folder(home), 0o700, exist_ok=True)
    argv = keeper_command(home, *daemon_argv)
    start = partial(
        process.create, argv[0], join(argv), os.environ["SYSTEMROOT"], keeper_environment(home)
    )
    detached = _winapi.DETACHED_PROCESS
    # Breaking away leaves only those of several nested jobs that allow it, but a process that is
    # given another parent is in that parent's jobs alone.
    if _is_in_job(_winapi.GetCurrentProcess()):
        for ancestor in _ancestors():
            with contextlib.suppress(OSError):
                if not _is_in_job(ancestor) and security.identity(ancestor) == security.identity():
                    return start(flags=detached, parent=ancestor).handle
        with contextlib.suppress(PermissionError):
            return start(flags=detached | _winapi.CREATE_BREAKAWAY_FROM_JOB).handle
    return start(flags=detached).handle


def _ancestors() -> Iterator[int]:
    """Handles of those that this process may open, nearest first."""
    import psutil

    with contextlib.suppress(psutil.Error):
        for ancestor in psutil.Process().parents():
            try:
                rights = _CREATE_PROCESS | _QUERY_LIMITED_INFORMATION
                handle = _winapi.OpenProcess(rights, False, ancestor.pid)
            except OSError:
                continue
            try:
                yield handle
            finally:
                _winapi.CloseHandle(handle)


def _is_in_job(handle: int) -> bool:
    answer = win32.BOOL()
    win32.IsProcessInJob(handle, None, ctypes.byref(answer))
    return bool(answer)
