"""Creating a process, with the options that `subprocess` does not offer."""

import _winapi
import ctypes
import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

_SUSPENDED = 0x4
_UNICODE_ENVIRONMENT = 0x400
_EXTENDED_STARTUP_INFO = 0x80000
_PARENT_PROCESS, _HANDLE_LIST, _PSEUDOCONSOLE = 0x20000, 0x20002, 0x20016


class Started(NamedTuple):
    pid: int
    handle: int


def create(
    program: str,
    line: str,
    cwd: str,
    env: Mapping[str, str],
    *,
    flags: int = 0,
    streams: tuple[int, int, int] = (0, 0, 0),
    console: int | None = None,
    parent: int | None = None,
    job: int | None = None,
) -> Started:
    """The process inherits `streams` and no other handle. A stream of 0 is its console's."""
    inherited = [handle for handle in dict.fromkeys(streams) if handle]
    handles = (win32.HANDLE * len(inherited))(*inherited)
    parents = (win32.HANDLE * 1)(parent)
    attributes: list[tuple[int, object, int]] = []
    if inherited:
        attributes.append((_HANDLE_LIST, handles, ctypes.sizeof(handles)))
    if parent:
        attributes.append((_PARENT_PROCESS, parents, ctypes.sizeof(parents)))
    if console:
        attributes.append((_PSEUDOCONSOLE, console, ctypes.sizeof(win32.HANDLE)))
    for handle in inherited:
        os.set_handle_inheritable(handle, True)

    room = ctypes.create_string_buffer(1024)
    win32.InitializeProcThreadAttributeList(room, 3, 0, ctypes.byref(win32.SIZE(len(room))))
    info = win32.StartupInfoEx(
        size=ctypes.sizeof(win32.StartupInfoEx),
        flags=_winapi.STARTF_USESTDHANDLES,
        streams=streams,
        attributes=ctypes.addressof(room),
    )
    made = win32.ProcessInformation()
    try:
        for attribute, value, size in attributes:
            win32.UpdateProcThreadAttribute(room, 0, attribute, value, size, None, None)
        win32.CreateProcess(
            program,
            ctypes.create_unicode_buffer(line),
            None,
            None,
            bool(inherited),
            flags | _SUSPENDED | _UNICODE_ENVIRONMENT | _EXTENDED_STARTUP_INFO,
            _environment_block(env),
            cwd,
            ctypes.byref(info),
            ctypes.byref(made),
        )
    finally:
        win32.DeleteProcThreadAttributeList(room)
    try:
        if job:  # before its first instruction, so that no child of it is ever outside
            win32.AssignProcessToJobObject(job, made.process)
        win32.ResumeThread(made.thread)
    except OSError:
        _winapi.TerminateProcess(made.process, 1)
        _winapi.CloseHandle(made.process)
        raise
    finally:
        _winapi.CloseHandle(made.thread)
    return Started(made.pid, made.process)


def wait(handle: int) -> int:
    """Blocks until the process ends. Its code is signed, as cmd and PowerShell show it."""
    _winapi.WaitForSingleObject(handle, _winapi.INFINITE)
    return ctypes.c_int32(_winapi.GetExitCodeProcess(handle)).value


def _environment_block(env: Mapping[str, str]) -> bytes:
    # Names have no case, so of `Path` and `PATH` the later counts. Windows wants them sorted.
    entries = {name.upper(): f"{name}={value}\0" for name, value in env.items()}
    block = "".join(entries[name] for name in sorted(entries))
    return f"{block}\0\0".encode("utf-16-le", "surrogatepass")
