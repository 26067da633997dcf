"""Input on its way into a pseudoconsole."""

import _winapi
import asyncio
import contextlib
import sys
from typing import Any

from termkeep.host.windows.loop import abandon, completed

if sys.platform != "win32":
    raise ImportError("Windows only")

_PIECE = 16384


class Writer:
    def __init__(self, pipe: int) -> None:
        self.queue = bytearray()
        self.emptied = asyncio.Event()
        self.emptied.set()
        self._pipe = pipe
        self._waiting: asyncio.Task[None] | None = None
        self._writing: Any = None

    def write(self, data: bytes) -> None:
        self.queue += data
        if not self._waiting:
            self._pump()

    def close(self) -> None:
        self.queue.clear()
        self.emptied.set()
        if self._waiting:
            self._waiting.cancel()
            abandon(self._writing)
        _winapi.CloseHandle(self._pipe)

    def _pump(self) -> None:
        while self.queue:
            piece = bytes(self.queue[:_PIECE])
            del self.queue[:_PIECE]
            try:
                self._writing, status = _winapi.WriteFile(self._pipe, piece, overlapped=True)
            except OSError:
                self.queue.clear()  # nobody is left to read it
                break
            if status == _winapi.ERROR_IO_PENDING:
                self.emptied.clear()
                self._waiting = asyncio.create_task(self._go_on_when_written())
                return
            self._writing.GetOverlappedResult(True)
        self.emptied.set()

    async def _go_on_when_written(self) -> None:
        with contextlib.suppress(OSError):
            await completed(self._writing)
        self._waiting = None
        self._pump()
