"""The Win32 calls that the standard library's `_winapi` lacks. Those that fail raise OSError."""

import ctypes
import sys

if sys.platform != "win32":
    raise ImportError("Windows only")

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BOOL = ctypes.c_int
DWORD = ctypes.c_ulong
POINTER = ctypes.c_void_p
HANDLE = ctypes.c_void_p
TEXT = ctypes.c_wchar_p
SIZE = ctypes.c_size_t

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)


def bind(library: ctypes.CDLL, name: str, *parameters: "Any", result: "Any" = BOOL) -> "Any":
    """A function that reports failure by returning zero or, as ResumeThread does, -1."""

    def check(value: "Any", *_: object) -> "Any":
        if not value or value == -1:
            raise ctypes.WinError(ctypes.get_last_error())
        return value

    function = library[name]
    function.argtypes, function.restype, function.errcheck = parameters, result, check
    return function


class SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", POINTER), ("inherit", BOOL))


class StartupInfoEx(ctypes.Structure):
    _fields_ = (
        ("size", DWORD),
        ("texts", POINTER * 3),
        ("window", DWORD * 7),
        ("flags", DWORD),
        ("show", ctypes.c_ushort * 2),
        ("reserved", POINTER),
        ("streams", HANDLE * 3),
        ("attributes", POINTER),
    )


class ProcessInformation(ctypes.Structure):
    _fields_ = (("process", HANDLE), ("thread", HANDLE), ("pid", DWORD), ("tid", DWORD))


class JobLimits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", DWORD),
        ("working_set", SIZE * 2),
        ("most_processes", DWORD),
        ("affinity", SIZE),
        ("classes", DWORD * 2),
        ("io", ctypes.c_uint64 * 6),
        ("memory", SIZE * 4),
    )


CreateProcess = bind(
    kernel32, "CreateProcessW", TEXT, TEXT, POINTER, POINTER, BOOL, DWORD, POINTER, TEXT,
    POINTER, POINTER,
)  # fmt: skip
InitializeProcThreadAttributeList = bind(
    kernel32, "InitializeProcThreadAttributeList", POINTER, DWORD, DWORD, POINTER
)
UpdateProcThreadAttribute = bind(
    kernel32, "UpdateProcThreadAttribute", POINTER, DWORD, SIZE, POINTER, SIZE, POINTER, POINTER
)
DeleteProcThreadAttributeList = kernel32.DeleteProcThreadAttributeList
ResumeThread = bind(kernel32, "ResumeThread", HANDLE)

CreateJobObject = bind(kernel32, "CreateJobObjectW", POINTER, TEXT, result=HANDLE)
SetInformationJobObject = bind(kernel32, "SetInformationJobObject", HANDLE, DWORD, POINTER, DWORD)
QueryInformationJobObject = bind(
    kernel32, "QueryInformationJobObject", HANDLE, DWORD, POINTER, DWORD, POINTER
)
AssignProcessToJobObject = bind(kernel32, "AssignProcessToJobObject", HANDLE, HANDLE)
TerminateJobObject = bind(kernel32, "TerminateJobObject", HANDLE, DWORD)
IsProcessInJob = bind(kernel32, "IsProcessInJob", HANDLE, HANDLE, POINTER)

SetConsoleCtrlHandler = bind(kernel32, "SetConsoleCtrlHandler", POINTER, BOOL)
GetConsoleMode = bind(kernel32, "GetConsoleMode", HANDLE, POINTER)
SetConsoleMode = bind(kernel32, "SetConsoleMode", HANDLE, DWORD)
ReadConsoleInput = bind(kernel32, "ReadConsoleInputW", HANDLE, POINTER, DWORD, POINTER)
WriteConsole = bind(kernel32, "WriteConsoleW", HANDLE, POINTER, DWORD, POINTER, POINTER)
CreateEvent = bind(kernel32, "CreateEventW", POINTER, BOOL, BOOL, TEXT, result=HANDLE)
SetEvent = bind(kernel32, "SetEvent", HANDLE)

OpenProcessToken = bind(advapi32, "OpenProcessToken", HANDLE, DWORD, POINTER)
GetTokenInformation = bind(advapi32, "GetTokenInformation", HANDLE, DWORD, POINTER, DWORD, POINTER)
GetKernelObjectSecurity = bind(
    advapi32, "GetKernelObjectSecurity", HANDLE, DWORD, POINTER, DWORD, POINTER
)
GetSecurityDescriptorOwner = bind(advapi32, "GetSecurityDescriptorOwner", POINTER, POINTER, POINTER)
ConvertSidToStringSid = bind(advapi32, "ConvertSidToStringSidW", POINTER, POINTER)
ParseSecurityDescriptor = bind(
    advapi32, "ConvertStringSecurityDescriptorToSecurityDescriptorW", TEXT, DWORD, POINTER, POINTER
)
LocalFree = kernel32.LocalFree
CancelIoEx = kernel32.CancelIoEx
