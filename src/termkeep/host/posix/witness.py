"""Reads of a thread's system call and memory, made by the keeper where the daemon may not.

Under Yama's `ptrace_scope` of 1 only a process's ancestors may make them. PR_SET_PTRACER is no
way out, as it is not inherited. Only the keeper and its daemon hold the socket for this.
"""

import errno
import itertools
import os
import socket
import struct
import sys
from contextlib import suppress

if sys.platform == "win32":
    raise ImportError("POSIX only")

_QUESTION = struct.Struct("=QIIQI")  # number, pid, tid, address (0 for the system call), size
_ANSWER = struct.Struct("=QI")  # number, errno; the bytes follow
_MOST = 16384
_PATIENCE = 0.05  # seconds for which the daemon's loop waits for a busy keeper


def read_thread(pid: int, tid: int, address: int, size: int) -> bytes:
    descriptor = os.open(f"/proc/{pid}/task/{tid}/{'mem' if address else 'syscall'}", os.O_RDONLY)
    try:
        return os.pread(descriptor, min(size, _MOST), address)
    finally:
        os.close(descriptor)


def testify(connection: socket.socket) -> None:
    """The keeper's side: answer one question."""
    with suppress(OSError, struct.error):
        number, *question = _QUESTION.unpack(connection.recv(_QUESTION.size, socket.MSG_DONTWAIT))
        try:
            answer = _ANSWER.pack(number, 0) + read_thread(*question)
        except (OSError, OverflowError) as error:
            answer = _ANSWER.pack(number, getattr(error, "errno", errno.EFAULT))
        connection.send(answer, socket.MSG_DONTWAIT)


class Witness:
    """The daemon's side."""

    def __init__(self, descriptor: int) -> None:
        self._connection = socket.socket(fileno=descriptor)
        self._connection.settimeout(_PATIENCE)
        self._numbers = itertools.count(os.getpid() << 40)  # no earlier daemon's

    def read_thread(self, pid: int, tid: int, address: int, size: int) -> bytes:
        number = next(self._numbers)
        self._connection.send(_QUESTION.pack(number, pid, tid, address, size))
        while True:  # past the answers that came too late
            answer = self._connection.recv(_ANSWER.size + _MOST)
            answered, error = _ANSWER.unpack_from(answer)
            if answered == number and error:
                raise OSError(error, os.strerror(error))
            if answered == number:
                return answer[_ANSWER.size :]
