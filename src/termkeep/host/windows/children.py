"""The keeper's launches: it starts them, holds their consoles and jobs, and keeps their exits."""

import _winapi
import contextlib
import errno
import os
import sys
import threading
from collections.abc import Callable

from termkeep.host.keeper import wire
from termkeep.host.windows import command_line, process, security, wine
from termkeep.host.windows.conpty import Conpty
from termkeep.host.windows.job import create_job, pids_in

if sys.platform != "win32":
    raise ImportError("Windows only")


class Child:
    def __init__(self, key: str, pid: int, job: int, console: Conpty) -> None:
        self.key = key
        self.pid = pid
        self.job = job
        self.console: Conpty | None = console
        self.background: list[int] = []
        self.code: int | None = None
        self.acknowledged = False


class Children:
    def __init__(
        self, tell: "Callable[[wire.Message], None]", post: Callable[[Callable[[], None]], None]
    ) -> None:
        """`tell` sends to the daemon, if there is one. `post` runs a call on the main thread."""
        self._tell = tell
        self._post = post
        self._security = security.private()
        self._all: dict[str, Child] = {}
        self.conpty_library: str | None = None

    @property
    def running(self) -> bool:
        return any(child.code is None for child in self._all.values())

    def introduce(self) -> None:
        """Tell a new daemon all that it has to take over."""
        for child in self._all.values():
            self._describe(child, {"op": "launch"})
            self._report_exit(child)

    def spawn(self, request: "wire.Message", stdin: bytes) -> None:
        step = "cwd"
        try:
            with contextlib.ExitStack() as undo:
                if not os.path.isdir(request["cwd"]):
                    raise FileNotFoundError(errno.ENOENT, request["cwd"])
                step = "program"
                line = command_line.prepare(request["argv"], request["cwd"], request["env"])
                step = "pty"
                job = create_job()
                undo.callback(_winapi.CloseHandle, job)
                size = request["cols"], request["rows"]
                console = Conpty(*size, self.conpty_library, self._security)
                undo.callback(console.close)
                step = "program"
                started = _start(request, line, stdin, console, job)
                undo.pop_all()
        except (OSError, ValueError) as error:
            number = getattr(error, "errno", None) or errno.EINVAL
            self._tell({"op": "reply", "id": request["id"], "failed": step, "errno": number})
            return
        console.end_with_last_program()
        child = self._all[request["key"]] = Child(request["key"], started.pid, job, console)
        self._describe(child, {"op": "reply", "id": request["id"]})
        threading.Thread(target=self._await_exit, args=(child, started.handle), daemon=True).start()

    def obey(self, message: "wire.Message") -> None:
        """The messages about one launch."""
        if not (child := self._all.get(message["key"])):
            return
        match message["op"]:
            case "resize" if child.console:
                child.console.resize(message["cols"], message["rows"])
            case "hang_up" if child.console:
                child.console.hang_up()
            case "background":
                child.background = message["pids"]
            case "close" if child.console:
                child.console.close()
                child.console = None
                self._forget_finished()
            case "acknowledge" if child.code is not None:
                child.acknowledged = True
                self._forget_finished()

    def _await_exit(self, child: Child, handle: int) -> None:
        code = process.wait(handle)

        def exited() -> None:
            child.code = code
            if child.console and self._is_last(child):
                child.console.hang_up()  # a program's exit alone does not end the output
            self._report_exit(child)
            _winapi.CloseHandle(handle)

        self._post(exited)

    def _is_last(self, child: Child) -> bool:
        return not set(pids_in(child.job)) - {child.pid}

    def _forget_finished(self) -> None:
        for child in list(self._all.values()):
            if child.acknowledged and not child.console and not pids_in(child.job):
                _winapi.CloseHandle(self._all.pop(child.key).job)
                self._tell({"op": "forget", "key": child.key})

    def _describe(self, child: Child, message: "wire.Message") -> None:
        console = child.console
        message["launch"] = {
            "key": child.key,
            "pid": child.pid,
            "job": child.job,
            "pipes": console and [console.input, console.output],
            "background": child.background,
        }
        self._tell(message)

    def _report_exit(self, child: Child) -> None:
        if child.code is not None and not child.acknowledged:
            last = self._is_last(child)
            self._tell({"op": "exit", "key": child.key, "code": child.code, "last": last})


def _start(
    request: "wire.Message", line: command_line.CommandLine, stdin: bytes, console: Conpty, job: int
) -> process.Started:
    with wine.console_streams() as (source, sink), contextlib.ExitStack() as stack:
        if request["stdin"]:
            source, feeder = _winapi.CreatePipe(None, 0)
            stack.callback(_winapi.CloseHandle, source)
            threading.Thread(target=_feed, args=(feeder, stdin), daemon=True).start()
        return process.create(
            line.program,
            line.line,
            request["cwd"],
            request["env"] | line.env,
            streams=(source, sink, sink),
            console=console.handle,
            job=job,
        )


def _feed(pipe: int, data: bytes) -> None:
    with contextlib.suppress(OSError):  # the program did not read it all
        if data:
            _winapi.WriteFile(pipe, data)
    _winapi.CloseHandle(pipe)
