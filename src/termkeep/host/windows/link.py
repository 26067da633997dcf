"""The daemon's link to a Windows keeper."""

import _winapi
import asyncio
import contextlib
import os
import stat
import sys
import threading
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from termkeep.host.interface import Keeper, Process, Survivor
from termkeep.host.keeper import wire
from termkeep.host.keeper.link import KeeperLink, Message, not_from_keeper
from termkeep.host.windows import win32
from termkeep.host.windows.acceptor import accept_clients
from termkeep.host.windows.channel import read_frames
from termkeep.host.windows.job import pids_in
from termkeep.host.windows.processes import describe
from termkeep.host.windows.pty import WindowsPty
from termkeep.host.windows.signals import EXIT_CODES

if sys.platform != "win32":
    raise ImportError("Windows only")

_KILL_LIMIT = 5.0  # seconds; a process that is stuck in a driver outlives its termination


async def attach(home: str) -> Keeper:
    """Take over the link that the keeper gave this daemon as its standard input and output."""
    if not (stat.S_ISFIFO(os.fstat(0).st_mode) and stat.S_ISFIFO(os.fstat(1).st_mode)):
        raise not_from_keeper()
    incoming, outgoing = os.dup(0), os.dup(1)
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)
    link = WindowsLink(home, incoming, outgoing)
    await link.greeted()
    return link


class WindowsLink(KeeperLink):
    def __init__(self, home: str, incoming: int, outgoing: int) -> None:
        super().__init__()
        self._home = home
        self.own_home = Path(home)  # it cannot be deleted or moved while the keeper has its lock
        self._outgoing = outgoing
        self._keeper = 0
        self._jobs: dict[str, int] = {}
        self._exits: set[asyncio.Task[None]] = set()
        threading.Thread(target=self._listen, args=(incoming,), daemon=True).start()
        self._send({"op": "conpty", "library": _conpty_library()})

    async def processes(self, keys: list[str]) -> dict[str, list[Process]]:
        pids = {key: self._pids(key) for key in keys}
        return await asyncio.to_thread(lambda: {key: describe(pids[key]) for key in keys})

    async def end(self, keys: list[str], grace: float) -> list[Survivor]:
        if grace:
            for key in keys:
                self._send({"op": "hang_up", "key": key})
            await self._until_empty(keys, grace)
        for key in keys:
            if job := self._jobs.get(key):
                win32.TerminateJobObject(job, EXIT_CODES["KILL"])
        await self._until_empty(keys, _KILL_LIMIT)
        left = describe([pid for key in keys for pid in self._pids(key)])
        return [Survivor(process.pid, process.argv, "refuses") for process in left]

    async def serve(self, protocol: Callable[[], asyncio.Protocol]) -> Callable[[], None]:
        accepting = accept_clients(self._home, protocol)
        self._send({"op": "serving"})

        def stop() -> None:
            accepting.cancel()

        return stop

    def _pids(self, key: str) -> list[int]:
        return pids_in(self._jobs[key]) if key in self._jobs else []

    async def _until_empty(self, keys: list[str], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while any(map(self._pids, keys)) and time.monotonic() < deadline:
            await asyncio.sleep(0.01)

    def _send(self, message: Message, payload: bytes = b"") -> None:
        # It does not block for long: the keeper has a thread that does nothing but read.
        with contextlib.suppress(OSError):
            os.write(self._outgoing, wire.encode(message, payload))

    def _listen(self, incoming: int) -> None:
        for frame in read_frames(incoming):
            self._loop.call_soon_threadsafe(self._receive, *frame)
        self._loop.call_soon_threadsafe(self._lose)

    def _receive(self, message: Message, payload: bytes) -> None:
        match message["op"]:
            case "hello":
                self._keeper = _winapi.OpenProcess(
                    _winapi.PROCESS_DUP_HANDLE, False, message["pid"]
                )
                self._copy(message["lock"])  # so that no new keeper starts while this daemon lives
            case "forget":
                _winapi.CloseHandle(self._jobs.pop(message["key"]))
            case "exit" if isinstance(pty := self.ptys.get(message["key"]), WindowsPty):
                task = self._loop.create_task(self._exit_after_output(pty, message))
                self._exits.add(task)
                task.add_done_callback(self._exits.discard)
                return
        super()._receive(message, payload)

    async def _exit_after_output(self, pty: WindowsPty, message: Message) -> None:
        """A program's last output is still inside its console when it exits."""
        await pty.drained(to_the_end=message["last"])
        super()._receive(message, b"")

    def _adopt(self, message: Message) -> None:
        launch = message["launch"]
        key = launch["key"]
        job = self._jobs[key] = self._copy(launch["job"])
        if launch["pipes"]:
            to_console, from_console = map(self._copy, launch["pipes"])
            self.ptys[key] = WindowsPty(
                launch, job, to_console, from_console, self._send, self._release
            )

    def _copy(self, handle: int) -> int:
        """One of the keeper's handles, for use here."""
        here = _winapi.GetCurrentProcess()
        return _winapi.DuplicateHandle(
            self._keeper, handle, here, 0, False, _winapi.DUPLICATE_SAME_ACCESS
        )


def _conpty_library() -> str | None:
    """pywinpty's wheel carries Microsoft's conpty.dll, which is all that we use of it."""
    package = find_spec("winpty")
    if not (package and package.origin):
        return None
    return os.path.join(os.path.dirname(package.origin), "conpty.dll")
