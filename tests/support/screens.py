"""Real programs that draw on a screen through a bare PTY."""

import fcntl
import os
import select
import struct
import subprocess
import termios
from contextlib import contextmanager

import pytest

from termkeep.core.keys import parse_keys
from termkeep.core.screen import Screen


class Program:
    def __init__(self, screen, pty):
        self.screen = screen
        self._pty = pty

    def type(self, *chunks):
        os.write(self._pty, b"".join(chunks))

    def press(self, *names):
        self.type(*self.screen.encode_keys(parse_keys(list(names))))

    def until(self, holds):
        """Feed the screen until `holds(screen)`."""
        while not holds(self.screen):
            if not select.select([self._pty], [], [], 30)[0]:
                pytest.fail(f"{self.screen.highlights()} on:\n{self.screen.text()}")
            self.type(self.screen.feed(os.read(self._pty, 65536)))


@contextmanager
def drawing(argv, home, cols=80, rows=24):
    pty, program_side = os.openpty()
    fcntl.ioctl(pty, termios.TIOCSWINSZ, struct.pack("4H", rows, cols, 0, 0))
    env = {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", "HOME": str(home), "PATH": os.defpath}
    process = subprocess.Popen(
        argv, cwd=home, env=env, preexec_fn=lambda: os.login_tty(program_side)
    )
    os.close(program_side)
    try:
        yield Program(Screen(cols, rows), pty)
    finally:
        process.kill()
        os.close(pty)
        process.wait()
