"""Who may open a pipe of ours, and whose a pipe is."""

import _winapi
import ctypes
import sys

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

_TOKEN_QUERY = 0x8
_TOKEN_USER, _TOKEN_INTEGRITY_LEVEL = 1, 25
_OWNER = 0x1
_ROOM = 512  # bytes; a SID has at most 68


def open_token(process: int | None = None, rights: int = _TOKEN_QUERY) -> int:
    token = win32.HANDLE()
    win32.OpenProcessToken(process or _winapi.GetCurrentProcess(), rights, ctypes.byref(token))
    return token.value or 0


def identity(process: int | None = None) -> tuple[str, str]:
    """The SIDs of a process's user and integrity level. By default, of this process."""
    token = open_token(process)
    try:
        return _token_sid(token, _TOKEN_USER), _token_sid(token, _TOKEN_INTEGRITY_LEVEL)
    finally:
        _winapi.CloseHandle(token)


def private() -> win32.SecurityAttributes:
    """For this user alone, and not for their less trusted processes if this one is elevated."""
    user, level = identity()
    descriptor = win32.POINTER()  # never freed: each process makes one
    rules = f"O:{user}D:P(A;;GA;;;{user})S:(ML;;NWNR;;;{level})"
    win32.ParseSecurityDescriptor(rules, 1, ctypes.byref(descriptor), None)
    return win32.SecurityAttributes(ctypes.sizeof(win32.SecurityAttributes), descriptor, False)


def is_own(handle: int) -> bool:
    """No other user can name this one as the owner of an object that they make."""
    descriptor, owner = ctypes.create_string_buffer(_ROOM), win32.POINTER()
    win32.GetKernelObjectSecurity(handle, _OWNER, descriptor, _ROOM, ctypes.byref(win32.DWORD()))
    win32.GetSecurityDescriptorOwner(descriptor, ctypes.byref(owner), ctypes.byref(win32.BOOL()))
    return bool(owner) and _text_of(owner) == identity()[0]


def _token_sid(token: int, kind: int) -> str:
    answer = ctypes.create_string_buffer(_ROOM)
    win32.GetTokenInformation(token, kind, answer, _ROOM, ctypes.byref(win32.DWORD()))
    return _text_of(win32.POINTER.from_buffer(answer))


def _text_of(sid: win32.POINTER) -> str:
    text = win32.TEXT()
    win32.ConvertSidToStringSid(sid, ctypes.byref(text))
    try:
        return text.value or ""
    finally:
        win32.LocalFree(text)
