"""The user's shell and environment. Names are upper case, as Python gives them on Windows."""

import _winapi
import ctypes
import os
import shutil
import sys
from collections.abc import Mapping

from termkeep.host.windows import security, win32, wine

if sys.platform != "win32":
    raise ImportError("Windows only")

# Git and gh take `cat` to mean none. Others would try to run it, and Windows has no such program.
_NO_PAGERS = {"GIT_PAGER": "cat", "GH_PAGER": "cat", "AWS_PAGER": ""}

_TOKEN_RIGHTS = 0xE  # duplicate, impersonate, query

# MCP clients pass on few variables, and without these many programs do not even start.
_ESSENTIAL = (
    *("COMSPEC", "PATH", "PATHEXT", "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"),
    *("SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "WINDIR", "OS"),
)


def default_shell(env: Mapping[str, str]) -> str:
    """SHELL is left alone: Git Bash sets it, to a path that only Git Bash understands."""
    found = (name for name in ("pwsh", "powershell") if shutil.which(name, path=env.get("PATH")))
    return "cmd" if wine.UNDER_WINE else next(found, "cmd")  # Wine's powershell is a stub


def account_environment() -> dict[str, str]:
    """What a program started from the desktop would get now."""
    userenv, block = ctypes.WinDLL("userenv", use_last_error=True), win32.POINTER()
    create = win32.bind(userenv, "CreateEnvironmentBlock", win32.POINTER, win32.HANDLE, win32.BOOL)
    token = security.open_token(rights=_TOKEN_RIGHTS)
    try:
        create(ctypes.byref(block), token, False)
    finally:
        _winapi.CloseHandle(token)
    env, at = {}, block.value or 0
    while entry := ctypes.wstring_at(at):
        at += len(entry.encode("utf-16-le", "surrogatepass")) + 2
        name, _, value = entry.partition("=")
        if name:
            env[name.upper()] = value
    userenv.DestroyEnvironmentBlock(block)
    return env


def has_bare_path(env: Mapping[str, str]) -> bool:
    """The desktop has the user's whole PATH, so it is bare only where there is none."""
    return not env.get("PATH")


def terminal_variables(env: Mapping[str, str]) -> dict[str, str]:
    """What a terminal's program gets on top of its client's variables."""
    account = dict(os.environ) | account_environment()
    return _NO_PAGERS | {
        name: account[name] for name in _ESSENTIAL if name in account and name not in env
    }


async def login_environment(shell: str, env: dict[str, str]) -> dict[str, str]:
    """No shell has a say in it."""
    return {name: value for name, value in env.items() if value and name != "SHELL"}
