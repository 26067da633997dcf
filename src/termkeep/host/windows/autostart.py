"""Starting a keeper that outlives the client, and the job that the client was put in.

MCP clients put their servers in a job whose processes all end with the connection.
"""

import _winapi
import contextlib
import ctypes
import os
import sys
from functools import partial

from termkeep.api.errors import Unreachable
from termkeep.host.keeper.command import keeper_command, keeper_environment
from termkeep.host.paths import run_folder
from termkeep.host.windows import process, security, win32
from termkeep.host.windows.command_line import join

if sys.platform != "win32":
    raise ImportError("Windows only")

_RIGHTS_OVER_PARENT = 0x80 | 0x400  # to create a process, and to query information


def start_keeper(home: str, daemon_argv: list[str]) -> int:
    """Returns its handle. It exits if another keeper has the lock."""
    if sys.version_info.minor < 13:
        raise Unreachable(
            "On Windows the daemon needs Python 3.13 or later.", "Install termkeep with that."
        )
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(run_folder(home), 0o700, exist_ok=True)
    argv = keeper_command(home, *daemon_argv)
    start = partial(
        process.create, argv[0], join(argv), os.environ["SYSTEMROOT"], keeper_environment(home)
    )
    detached = _winapi.DETACHED_PROCESS
    if _is_in_job(_winapi.GetCurrentProcess()):
        # Breaking away leaves only those of several nested jobs that allow it, but a process that
        # is given another parent is in that parent's jobs alone.
        with contextlib.ExitStack() as handles:
            parent = _freest_ancestor(handles)
            for flags in detached | _winapi.CREATE_BREAKAWAY_FROM_JOB, detached:
                with contextlib.suppress(PermissionError):
                    return start(flags=flags, parent=parent).handle
    return start(flags=detached).handle


def _freest_ancestor(handles: contextlib.ExitStack) -> int | None:
    """The nearest that is in no job, else the eldest. It has the same rights as this process."""
    import psutil

    found = None
    with contextlib.suppress(psutil.Error):
        for ancestor in psutil.Process().parents():
            with contextlib.suppress(OSError):
                handle = _winapi.OpenProcess(_RIGHTS_OVER_PARENT, False, ancestor.pid)
                handles.callback(_winapi.CloseHandle, handle)
                if security.identity(handle) == security.identity():
                    found = handle
                    if not _is_in_job(handle):
                        break
    return found


def _is_in_job(handle: int) -> bool:
    answer = win32.BOOL()
    win32.IsProcessInJob(handle, None, ctypes.byref(answer))
    return bool(answer)
