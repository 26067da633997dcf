"""The streams of a command that has pipes in place of its terminal."""

import asyncio
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from termkeep.api.internal import MAX_PIECE
from termkeep.api.limits import MIB
from termkeep.api.wire import to_text
from termkeep.core.masking import Masker
from termkeep.daemon.vault import Vault
from termkeep.host import pipes

# Colours aside, nothing that goes down a pipe is an order to the terminal.
_ESCAPE = re.compile(rb"\x1b(?!\[[\d;]*[mK])")
_MAX_STREAM_LOGGED = MIB
_NOT_LOGGED = b"\r\n[termkeep: the rest goes only to the caller]\r\n"


class Ends:
    """The first and last bytes of a stream, within a budget."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._head = bytearray()
        self._tail = bytearray()
        self.omitted = 0

    def add(self, data: bytes) -> None:
        room = self._budget // 4 - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        if (excess := len(self._head) + len(self._tail) - self._budget) > 0:
            del self._tail[:excess]
            self.omitted += excess

    def text(self) -> str:
        cut = f"\n[… {self.omitted} bytes omitted; read since=0 has them …]\n" * bool(self.omitted)
        return to_text(bytes(self._head) + cut.encode() + bytes(self._tail))


class Piping(NamedTuple):
    """What is done with the streams, besides showing them in the terminal."""

    budget: int | None = None  # this much of each is kept for a reply
    streams: bool = False  # all is held for `take`; the command waits while a full piece is
    stdin: bool = False  # its input comes by a pipe too
    midway: bool = False  # an earlier daemon has read from them


class Pipes:
    """Masks a command's stdout and stderr, and passes them on."""

    def __init__(
        self, folder: Path, piping: Piping, vault: Vault, show: Callable[[bytes], None]
    ) -> None:
        budget, streams, stdin, midway = self.piping = piping
        self._vault, self._show = vault, show
        self._maskers = {name: Masker(redraws=False, midway=midway) for name in pipes.OUTPUTS}
        self._sources = {
            name: pipes.Source(str(folder), name, partial(self._hear, name))
            for name in pipes.OUTPUTS
        }
        self.stdin = pipes.Sink(str(folder)) if stdin else None
        self._ends = {name: Ends(budget) for name in pipes.OUTPUTS} if budget else {}
        self._held = {name: bytearray() for name in pipes.OUTPUTS} if streams else {}
        self._streaming = streams
        self._streamed = 0
        self._changed = asyncio.Event()

    @property
    def has_masked(self) -> bool:
        return any(masker.has_masked for masker in self._maskers.values())

    def start(self) -> None:
        for source in self._sources.values():
            source.resume()

    def finish(self) -> None:
        """The command has ended."""
        while self._sources:
            name, source = self._sources.popitem()
            source.finish()
            self._pass_on(name, self._maskers[name].flush())
        if self.stdin:
            self.stdin.close()
            self.stdin = None
        self.let_go()

    def let_go(self) -> None:
        """From now on output goes only to the terminal. What is held can still be taken."""
        self._streaming = False
        self._changed.set()
        self.start()

    def abandon(self) -> None:
        """Nobody will take what is held."""
        self._held = {}
        self.let_go()

    def take_ends(self) -> dict[str, Ends]:
        ends, self._ends = self._ends, {}
        return ends

    async def take(self) -> tuple[dict[str, bytes], bool]:
        """What is held, once there is something, and whether more may follow."""
        while self._streaming and not any(self._held.values()):
            self._changed.clear()
            await self._changed.wait()
        taken = {name: bytes(self._held.get(name, b"")) for name in pipes.OUTPUTS}
        for held in self._held.values():
            held.clear()
        self.start()
        return taken, self._streaming

    def _hear(self, name: str, data: bytes) -> None:
        self._pass_on(name, self._maskers[name].feed(data, self._vault.secrets))

    def _pass_on(self, name: str, data: bytes) -> None:
        if self._ends:
            self._ends[name].add(data)
        if self._streaming:
            self._held[name] += data
            self._changed.set()
            if len(self._held[name]) >= MAX_PIECE and name in self._sources:
                self._sources[name].pause()
            room = _MAX_STREAM_LOGGED - self._streamed
            self._streamed += len(data)
            if len(data) > room:
                data = data[:room] + _NOT_LOGGED if room >= 0 else b""
        self._show(_ESCAPE.sub(b"^[", data).replace(b"\n", b"\r\n"))
