"""A job object: a launch's processes, from which none can leave."""

import ctypes
import sys

from termkeep.host.windows import win32

if sys.platform != "win32":
    raise ImportError("Windows only")

_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9
_KILL_ON_JOB_CLOSE = 0x2000
_MORE_DATA = 234


def create_job() -> int:
    """Its processes end with its last handle, so not even a keeper's crash leaves any."""
    job: int = win32.CreateJobObject(None, None)
    limits = win32.JobLimits(flags=_KILL_ON_JOB_CLOSE)
    win32.SetInformationJobObject(
        job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits)
    )
    return job


def pids_in(job: int) -> list[int]:
    room = 64
    while True:
        # Two 32-bit counts, then the pids.
        answer = ctypes.create_string_buffer(8 + room * ctypes.sizeof(win32.SIZE))
        try:
            win32.QueryInformationJobObject(job, _PROCESS_ID_LIST, answer, len(answer), None)
        except OSError as error:
            if error.winerror != _MORE_DATA:
                raise
        else:
            count = win32.DWORD.from_buffer(answer, 4).value
            if count < room:  # a list that was cut short need not come with an error
                return list((win32.SIZE * count).from_buffer(answer, 8))
        room *= 4
