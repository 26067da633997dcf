"""The keeper: creator of every console and job, and starter of daemons.

A pseudoconsole lives only as long as its creator. Threads do the waiting, and post all else to the
main thread. The daemon's standard input and output are its link.
"""

import _winapi
import contextlib
import msvcrt
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from queue import Empty, SimpleQueue

from termkeep.host.keeper import wire
from termkeep.host.keeper.restart import START_LIMIT
from termkeep.host.keeper.supervisor import Supervisor, open_errors_file
from termkeep.host.windows import address, process, win32
from termkeep.host.windows.channel import read_frames
from termkeep.host.windows.children import Children
from termkeep.host.windows.command_line import join

if sys.platform != "win32":
    raise ImportError("Windows only")

_LOCK_ATTEMPTS = 50


def main(arguments: list[str]) -> None:
    home, *daemon_argv = arguments
    # Programs inherit it if this process ignores Ctrl-C, as it may have from its client.
    win32.SetConsoleCtrlHandler(None, False)
    for _ in range(_LOCK_ATTEMPTS):  # a client that looks at the lock holds it for a moment
        if lock := address.take_lock(home):
            Keeper(home, lock, daemon_argv).run()
            break
        time.sleep(0.002)
    os._exit(0)


class Keeper(Supervisor):
    def __init__(self, home: str, lock: int, daemon_argv: list[str]) -> None:
        super().__init__(daemon_argv)
        self._home = home
        self._lock = lock
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._children = Children(self._tell, self._calls.put)
        self._daemon: int | None = None
        self._outgoing: SimpleQueue[bytes] | None = None

    def run(self) -> None:
        while self._daemon or not self._leaving:
            left = None if self._deadline is None else max(self._deadline - time.monotonic(), 0)
            try:
                call = self._calls.get(timeout=left)
            except Empty:
                call = self._end_hung_daemon if self._daemon else self._start_daemon
            call()

    def _end_hung_daemon(self) -> None:
        self._deadline = None
        with contextlib.suppress(OSError):
            _winapi.TerminateProcess(self._daemon or 0, 1)

    def _start_daemon(self) -> None:
        self._policy.starting(time.monotonic())
        try:
            self._daemon, incoming, outgoing = self._spawn_daemon(self._policy.command)
        except (OSError, ValueError):
            self._daemon_gone()
            return
        self._deadline = time.monotonic() + START_LIMIT
        self._outgoing = SimpleQueue()
        threading.Thread(target=_write_all, args=(self._outgoing, outgoing), daemon=True).start()
        threading.Thread(target=self._listen, args=(self._daemon, incoming), daemon=True).start()
        hello = {"op": "hello", "version": wire.VERSION, "pid": os.getpid(), "lock": self._lock}
        self._tell(hello, self._blob)
        self._children.introduce()
        self._tell({"op": "ready"})

    def _spawn_daemon(self, argv: list[str]) -> tuple[int, int, int]:
        """Its handle, and the descriptors from it and to it."""
        with contextlib.ExitStack() as theirs, contextlib.ExitStack() as ours:
            (source, outgoing), (incoming, sink) = os.pipe(), os.pipe()
            errors = open_errors_file(self._home)
            for stack, descriptors in (
                (theirs, (source, sink, errors)),
                (ours, (incoming, outgoing)),
            ):
                for descriptor in descriptors:
                    stack.callback(os.close, descriptor)
            first, second, third = map(msvcrt.get_osfhandle, (source, sink, errors))
            try:
                # With no console at all, each program that it starts would open a window.
                started = process.create(
                    argv[0],
                    join(argv),
                    os.getcwd(),
                    os.environ,
                    flags=_winapi.CREATE_NO_WINDOW,
                    streams=(first, second, third),
                )
            except OSError as error:
                os.write(errors, f"Cannot start the daemon: {error}\n".encode())
                raise
            ours.pop_all()
        return started.handle, incoming, outgoing

    def _listen(self, daemon: int, incoming: int) -> None:
        for message, payload in read_frames(incoming):
            self._calls.put(partial(self._obey, message, payload))
        process.wait(daemon)
        self._calls.put(self._daemon_gone)

    def _daemon_gone(self) -> None:
        if self._daemon and self._outgoing:
            _winapi.CloseHandle(self._daemon)
            self._outgoing.put(b"")
        self._daemon = self._outgoing = None
        self._plan_restart(bool(self._children.running))

    def _obey(self, message: "wire.Message", payload: bytes) -> None:
        if message["op"] == "spawn":
            self._children.spawn(message, payload)
        elif message["op"] == "conpty":
            self._children.conpty_library = message["library"]
        elif "key" in message:
            self._children.obey(message)
        else:
            super()._obey(message, payload)

    def _tell(self, message: "wire.Message", payload: bytes = b"") -> None:
        if self._outgoing:
            self._outgoing.put(wire.encode(message, payload))


def _write_all(frames: "SimpleQueue[bytes]", descriptor: int) -> None:
    with contextlib.suppress(OSError), open(descriptor, "wb", buffering=0) as pipe:
        while frame := frames.get():
            pipe.write(frame)
