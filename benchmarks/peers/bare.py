"""bash on a bare PTY, whose output is read and dropped: the limit for everyone."""

import os
import re
import termios

from benchmarks.rounds import check
from benchmarks.sandbox import BASH, COLS, PROMPT, ROWS

_PROMPT = re.compile(PROMPT.encode())


class BarePty:
    def __init__(self, sandbox):
        self._fd, terminal = os.openpty()
        termios.tcsetwinsize(terminal, (ROWS, COLS))
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
        # Forking this large process would slow the start. bash takes the terminal by itself.
        sandbox.spawn(BASH, "-i", start_new_session=True, **streams)
        os.close(terminal)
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
