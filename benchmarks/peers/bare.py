"""bash on a bare PTY, whose output is read and dropped: the limit for everyone."""

import os
import pty
import re
import termios

from benchmarks.rounds import check
from benchmarks.sandbox import BASH, COLS, PROMPT, ROWS

_PROMPT = re.compile(PROMPT.encode())


class BarePty:
    def __init__(self, sandbox):
        pid, self._fd = pty.fork()
        if not pid:
            termios.tcsetwinsize(0, (ROWS, COLS))
            os.chdir(sandbox.home)
            os.execve(BASH, [BASH, "-i"], sandbox.env)
        sandbox.callback(os.close, self._fd)
        self._to_the_prompt()

    def run(self, command):
        """The end of its output."""
        os.write(self._fd, command.encode() + b"\r")
        return self._to_the_prompt().decode(errors="replace")

    def _to_the_prompt(self):
        tail = b""
        while not (tail.endswith(b" ") and _PROMPT.search(tail[-2:])):
            data = os.read(self._fd, 65536)
            check(data, tail)
            tail = tail[-500:] + data[-500:]
        return tail
