"""`--via`: a link through a command, such as ssh, that runs `termkeep pipe` on another machine."""

import contextlib
import re
import shutil
import subprocess
import threading

from termkeep.api import control
from termkeep.api.errors import InvalidArgs, Unreachable
from termkeep.client.route import Link
from termkeep.client.watched import WatchedLink
from termkeep.host import quoting
from termkeep.host.streams import uninterrupted

# The second is where uv and pipx put it, which is seldom on the PATH of a command run by sshd.
_FAR_PROGRAMS = ("termkeep", ".local/bin/termkeep")
_NAMES_PIPE = re.compile(r"termkeep\S*\s+pipe\b")
_NOT_FOUND = (126, 127)
_LOGIN_TIME = 120.0  # a person may have a password to type
_REDIAL_TIME = 20.0
_EXIT_TIME = 1.0
_PIECE = 65536
_KEPT_ERRORS = 1000
_MAX_CHATTER = 1 << 20


class Via:
    def __init__(self, command: str) -> None:
        self._command = command
        self._working: list[str] | None = None

    def connect(self, silence: float) -> Link:
        failures = []
        for argv in [self._working] if self._working else self._candidates():
            process = _Process(argv)
            link = WatchedLink(process, silence)
            ready = False
            try:
                ready = _await_pipe(link, _REDIAL_TIME if self._working else _LOGIN_TIME)
            finally:
                if not ready:
                    link.close()
            if ready:
                self._working = argv
                return link
            failures.append(process)
            if not process.lacked_program:
                break
        raise self._unreachable(failures[0])

    def _candidates(self) -> list[list[str]]:
        try:
            argv = quoting.split(self._command)
        except ValueError:
            argv = []
        if not argv:
            raise InvalidArgs(
                f"{self._command!r} is no command.", 'Close its quotes, as in --via "ssh build1".'
            )
        if _NAMES_PIPE.search(self._command):
            return [argv]
        return [[*argv, program, "pipe"] for program in _FAR_PROGRAMS]

    def _unreachable(self, process: "_Process") -> Unreachable:
        said = f" It said: {process.errors}" if process.errors else ""
        if process.lacked_program:
            return Unreachable(
                f"termkeep was not found at the far end of `{self._command}`.{said}",
                "Install it there, or name its path: "
                '--via "ssh HOST /opt/termkeep/bin/termkeep pipe".',
            )
        ending = "did not answer" if process.code is None else f"ended with code {process.code}"
        return Unreachable(
            f"`{self._command}` {ending} before termkeep ran.{said}",
            "It must run the words added to it, with stdin and with no terminal: -i but not -t "
            "for `docker exec`, and a final -- too for `kubectl exec`.",
        )


def _await_pipe(link: WatchedLink, seconds: float) -> bool:
    heard = bytearray()
    while control.PIPE_READY not in heard[-_PIECE:]:
        link.allow(seconds)
        if len(heard) > _MAX_CHATTER or not (data := link.receive()):
            return False
        heard += data
    link.allow()
    return True


class _Process:
    def __init__(self, argv: list[str]) -> None:
        if not (program := shutil.which(argv[0])):
            raise Unreachable(
                f"There is no program {argv[0]!r} on this machine.",
                'Give a whole command, as in --via "ssh build1".',
            )
        # Ctrl-C is for the call, whose cancellation has yet to travel this link.
        argv, flags = uninterrupted([program, *argv[1:]])
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            argv, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, creationflags=flags
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self.code: int | None = None  # if it ended by itself
        self._errors = b""
        self._collector = threading.Thread(target=self._collect_errors, daemon=True)
        self._collector.start()

    @property
    def errors(self) -> str:
        self._collector.join(_EXIT_TIME)
        return " ".join(self._errors.decode(errors="replace").split())

    @property
    def lacked_program(self) -> bool:
        return self.code in _NOT_FOUND or "executable file not found" in self.errors

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._input.write(rest) :]
        except ValueError:  # closed by another thread
            raise BrokenPipeError from None

    def receive(self) -> bytes:
        data = self._output.read(_PIECE)
        if not data:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.code = self._process.wait(_EXIT_TIME)
        return data

    def close(self) -> None:
        self._input.close()
        self._process.terminate()
        try:
            self._process.wait(_EXIT_TIME)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._output.close()

    def _collect_errors(self) -> None:
        assert self._process.stderr
        with self._process.stderr as errors:
            while data := errors.read(_PIECE):
                self._errors = (self._errors + data)[-_KEPT_ERRORS:]
