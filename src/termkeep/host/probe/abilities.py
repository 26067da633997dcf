"""What this Linux kernel lets this user see."""

import functools
import os
import sys
import threading
import time

from termkeep.host.probe.job import read_proc
from termkeep.host.probe.threads import SYSCALLS

if sys.platform == "win32":
    raise ImportError("POSIX only")

_CAP_SYS_PTRACE = 19


def someone_reads(slave: int) -> bool:
    """A blocked reader holds the terminal's read lock, so even a read of nothing would block."""
    try:
        os.read(slave, 0)
    except BlockingIOError:
        return True
    return False


@functools.cache
def sees_blocked_reads() -> bool:
    """Whether `someone_reads` tells the truth here, tried on a PTY of our own."""
    master, slave = os.openpty()
    second = os.open(os.ttyname(slave), os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    reader = threading.Thread(target=os.read, args=(slave, 1), daemon=True)
    try:
        if someone_reads(second):
            return False
        reader.start()
        deadline = time.monotonic() + 0.25
        while not (seen := someone_reads(second)) and time.monotonic() < deadline:
            time.sleep(0.0002)
        os.write(master, b"\n")
        reader.join()
        return seen
    finally:
        for fd in (second, slave, master):
            os.close(fd)


def describe() -> tuple[bool, str]:
    if not SYSCALLS:
        obstacle = f"system calls are not decoded on {os.uname().machine}"
    elif yama_scope() > 1:
        obstacle = (
            "Yama hides other processes' system calls; "
            "`sudo sysctl kernel.yama.ptrace_scope=1` shows them to a program's ancestors"
        )
    else:
        return True, "/proc shows what each program waits for"
    if sees_blocked_reads():
        return False, f"plain prompts are certain, but REPLs and editors are guessed: {obstacle}"
    return False, f"prompts are guessed: {obstacle}"


def yama_scope() -> int:
    """As it applies to this process: 0 is no restriction, and 1 lets only ancestors look."""
    try:
        scope = int(read_proc("/proc/sys/kernel/yama/ptrace_scope"))
    except FileNotFoundError:
        return 0
    capabilities = int(read_proc("/proc/self/status").partition(b"CapEff:")[2].split()[0], 16)
    return 0 if scope < 3 and capabilities >> _CAP_SYS_PTRACE & 1 else scope
