"""The daemon's end of a pseudoconsole."""

import _winapi
import asyncio
import contextlib
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

from termkeep.host.interface import Asking, InputProbe, Modes, Process, Scene
from termkeep.host.keeper.command import bare_python
from termkeep.host.keeper.link import Message
from termkeep.host.probe.guess import guess
from termkeep.host.windows import wine
from termkeep.host.windows.cmd_marks import CmdMarks
from termkeep.host.windows.job import pids_in
from termkeep.host.windows.loop import abandon, completed
from termkeep.host.windows.ports import listening_ports
from termkeep.host.windows.processes import describe, foreground_of, terminate
from termkeep.host.windows.signals import EXIT_CODES, signal_name
from termkeep.host.windows.writer import Writer

if sys.platform != "win32":
    raise ImportError("Windows only")

_CTRL_C = b"\x03"
_CTRL_BREAK = b"\x1c"  # what that key is encoded as; no byte means it to a console
_CTRL_C_EVENT, _CTRL_BREAK_EVENT = 0, 1
_READY_MARK = b"\x1b]133;ready;"
# A viewer's terminal would obey it, and send keys in a form that only ConPTY understands.
_ASK_FOR_WIN32_KEYS = b"\x1b[?9001h"
_FRAME = 0.05  # seconds within which a console passes on what was written to it
_DRAIN_LIMIT = 2.0


class _Guesser:
    def typing(self) -> None:
        """Nothing to note: a guess needs quiet since the last input, which the scene has."""

    def check(self, scene: Scene) -> Asking | None:
        return guess(scene, None)


class WindowsPty:
    def __init__(
        self,
        launch: Message,
        job: int,
        to_console: int,
        from_console: int,
        tell_keeper: Callable[[Message], None],
        release: Callable[[str], None],
    ) -> None:
        self.key: str = launch["key"]
        self.pid: int = launch["pid"]
        self.probe: InputProbe = _Guesser()
        self._background: list[int] = launch["background"]  # the processes at the last prompt
        self._job = job
        self._output = from_console
        self._tell_keeper = tell_keeper
        self._release = release
        self._loop = asyncio.get_running_loop()
        self._writer = Writer(to_console)
        self._marks = CmdMarks()
        self._released = b""
        self._on_readable: Callable[[], object] = lambda: None
        self._watching: asyncio.Task[None] | None = None
        self._empty_read: Any = None
        self._silence: asyncio.TimerHandle | None = None
        self._last_read = 0.0
        self._at_end = asyncio.Event()
        self._closed = False

    def watch(self, on_readable: Callable[[], object]) -> None:
        self._on_readable = on_readable
        self._watching = self._loop.create_task(self._watch())

    def read(self, limit: int = 65536) -> bytes | None:
        data, self._released = self._released, b""
        if not self._at_end.is_set():
            try:
                data += self._read_waiting(limit)
            except OSError:
                self._at_end.set()
                data += self._marks.release()
        if _READY_MARK in data and not self._closed:
            self._note_background()
        return data or (None if self._at_end.is_set() else b"")

    async def drained(self, to_the_end: bool) -> None:
        """Return when the output has ended or, if programs are left that can add to it, pauses."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_LIMIT):
                if to_the_end:
                    await self._at_end.wait()
                    return
                await asyncio.sleep(_FRAME)
                while self._loop.time() - self._last_read < _FRAME:
                    await asyncio.sleep(_FRAME)

    @property
    def unwritten(self) -> int:
        return len(self._writer.queue)

    def write(self, data: bytes) -> None:
        if self._closed:
            return
        if data == _CTRL_BREAK:
            self._raise_event(_CTRL_BREAK_EVENT)
        else:
            self._writer.write(data)

    async def written(self) -> None:
        await self._writer.emptied.wait()

    def has_unread_input(self) -> bool:
        return bool(self.unwritten)

    def modes(self) -> Modes | None:
        return None

    def resize(self, cols: int, rows: int) -> None:
        self._tell_keeper({"op": "resize", "key": self.key, "cols": cols, "rows": rows})

    def interrupt(self) -> None:
        self._writer.queue.clear()
        # Typed, it is a key to a program that reads keys, and it ends a read that is under way.
        if wine.UNDER_WINE:
            self._raise_event(_CTRL_C_EVENT)
        else:
            self.write(_CTRL_C)

    def foreground(self) -> list[Process]:
        return describe(self._foreground(self.pid))

    def signal_foreground(self, name: str, spare: int | None = None) -> None:
        name = signal_name(name)
        if name == "INT":
            self.interrupt()
        elif name == "BREAK":
            self.write(_CTRL_BREAK)
        else:
            for pid in self._foreground(spare or self.pid):
                if pid != spare:
                    terminate(pid, EXIT_CODES[name])

    async def ports(self, spare: int | None = None) -> list[int]:
        pids = [pid for pid in self._pids() if pid != spare]
        return await asyncio.to_thread(listening_ports, pids) if pids else []

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._at_end.set()
            for pending in self._watching, self._silence:
                if pending:
                    pending.cancel()
            self._writer.close()
            if self._empty_read:
                abandon(self._empty_read)
            _winapi.CloseHandle(self._output)
            self._release(self.key)

    async def _watch(self) -> None:
        """A read of nothing waits for output and takes none, so a daemon's death loses none."""
        while not self._at_end.is_set():
            with contextlib.suppress(OSError):  # the end, which `read` finds too
                self._empty_read = _winapi.ReadFile(self._output, 0, overlapped=True)[0]
                await completed(self._empty_read)
            self._on_readable()

    def _read_waiting(self, limit: int) -> bytes:
        waiting = _winapi.PeekNamedPipe(self._output)[0]
        if not waiting:
            return b""
        assert isinstance(waiting, int)
        reading = _winapi.ReadFile(self._output, min(waiting, limit), overlapped=True)[0]
        reading.GetOverlappedResult(True)
        self._last_read = self._loop.time()
        data = self._marks.feed((reading.getbuffer() or b"").replace(_ASK_FOR_WIN32_KEYS, b""))
        if self._silence:
            self._silence.cancel()
        if patience := self._marks.patience:
            self._silence = self._loop.call_later(patience, self._on_silence)
        return data

    def _on_silence(self) -> None:
        last_read = self._last_read
        self._on_readable()  # the loop may have been too busy to see what came in time
        if self._last_read == last_read and not self._closed:
            self._released += self._marks.release()
            self._on_readable()

    def _note_background(self) -> None:
        if (pids := self._pids()) != self._background:
            self._background = pids
            self._tell_keeper({"op": "background", "key": self.key, "pids": pids})

    def _pids(self) -> list[int]:
        return [] if self._closed else pids_in(self._job)

    def _foreground(self, shell: int) -> list[int]:
        pids = self._pids()
        job = foreground_of(pids, self._background, (self.pid, shell))
        return job or [pid for pid in pids if pid == shell]

    def _raise_event(self, event: int) -> None:
        if wine.UNDER_WINE:
            wine.raise_event(event, {each.pid: each.argv[0] for each in self.foreground()})
            return
        script = os.path.join(os.path.dirname(__file__), "raise_event.py")
        # The first program may have left; any other that is still attached will do.
        pids = [self.pid, *self._pids()[:64]]
        argv = [*bare_python(), script, *map(str, (event, *pids))]
        with contextlib.suppress(OSError):
            subprocess.Popen(argv, creationflags=subprocess.DETACHED_PROCESS)
