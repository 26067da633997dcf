"""The daemon's side of its link to the keeper, apart from how the frames travel."""

import asyncio
import contextlib
import errno
import itertools
import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from termkeep.api.errors import SpawnFailed, TermkeepError, TooManyTerminals, Unreachable
from termkeep.host.interface import Launch, Pty, Survivor

Message = dict[str, Any]

# Each start that is under way costs the keeper spare descriptors and a copy of its stdin.
_SPAWNS_AT_ONCE = 32
_SYNC_LIMIT = 2.0
_SPAWN_LIMIT = 10.0


class KeeperLink(ABC):
    """`interface.Keeper`, but for `processes`, `end`, `serve` and the transport."""

    def __init__(self) -> None:
        self.pid = 0
        self.version = 0
        self.ptys: dict[str, Pty] = {}
        self.exits: dict[str, int] = {}
        self.blob = b""
        self.port: socket.socket | None = None
        self._loop = asyncio.get_running_loop()
        self._ready = asyncio.Event()
        self._lost = False
        self._ids = itertools.count()
        self._replies: dict[int, asyncio.Future[Message]] = {}
        self._spawns = asyncio.Semaphore(_SPAWNS_AT_ONCE)
        self._unwanted: set[asyncio.Task[None]] = set()
        self._on_exit: Callable[[str, int], None] | None = None
        self._on_lost: Callable[[], None] | None = None

    @abstractmethod
    def _send(self, message: Message, payload: bytes = b"") -> None:
        """Queue a frame. Does nothing once the keeper is gone."""

    @abstractmethod
    def _adopt(self, message: Message) -> None:
        """Take over the message's `launch`. If it is open and can be held, put it in `ptys`."""

    @abstractmethod
    async def end(self, keys: list[str], grace: float) -> list[Survivor]: ...

    async def greeted(self) -> None:
        """Return once `ptys` and `blob` hold what earlier daemons left."""
        await self._ready.wait()
        if self._lost:
            raise ConnectionError("The keeper went away while the daemon was starting.")

    def listen(self, on_exit: Callable[[str, int], None], on_lost: Callable[[], None]) -> None:
        self._on_exit, self._on_lost = on_exit, on_lost
        for key, code in self.exits.items():
            self._loop.call_soon(on_exit, key, code)
        self.exits.clear()
        if self._lost:
            self._loop.call_soon(on_lost)

    def acknowledge(self, key: str) -> None:
        self._send({"op": "acknowledge", "key": key})

    def keep_blob(self, blob: bytes) -> None:
        self._send({"op": "blob"}, blob)

    async def hold_port(self, listening: socket.socket | None) -> None:  # noqa: B027
        """Only a link that carries descriptors can."""

    def set_daemon_command(self, argv: list[str]) -> None:
        self._send({"op": "command", "argv": argv})

    async def shut_down(self) -> None:
        with contextlib.suppress(ConnectionError):
            await self._request({"op": "shut_down"})

    async def spawn(self, key: str, launch: Launch) -> Pty:
        request = {
            "op": "spawn",
            "key": key,
            "argv": launch.argv,
            "cwd": launch.cwd,
            "env": launch.env,
            "cols": launch.cols,
            "rows": launch.rows,
            "umask": launch.umask,
            "limits": launch.limits,
            "stdin": launch.stdin is not None,
            "reaps": launch.reaps,
        }
        async with self._spawns:
            try:
                async with asyncio.timeout(_SPAWN_LIMIT):
                    reply = await self._request(request, launch.stdin or b"")
            except TimeoutError:
                self._discard(key)
                raise SpawnFailed(
                    f"{launch.argv[0]!r} did not start within {_SPAWN_LIMIT:.0f} seconds.",
                    "Its disk may hang, or the keeper: `termkeep daemon restart` wakes that.",
                ) from None
            except ConnectionError:
                raise SpawnFailed(
                    f"Cannot start {launch.argv[0]!r}: the keeper has gone.", "Try again."
                ) from None
            except asyncio.CancelledError:
                if key in self.ptys:  # or else it is discarded when the reply comes
                    self._discard(key)
                raise
        if "failed" in reply:
            raise _spawn_failed(launch, reply["failed"], reply["errno"])
        if key not in self.ptys:
            self._discard(key)
            raise _spawn_failed(launch, "pty", errno.EMFILE)
        return self.ptys[key]

    async def _sync(self) -> None:
        """Return once the keeper has acted on all that it was sent, and reported every exit."""
        with contextlib.suppress(ConnectionError, TimeoutError):
            await asyncio.wait_for(self._request({"op": "sync"}), _SYNC_LIMIT)

    def _release(self, key: str) -> None:
        self.ptys.pop(key, None)
        self._send({"op": "close", "key": key})

    def _discard(self, key: str) -> None:
        """End a launch that no caller will ever hold."""

        async def discard() -> None:
            await self._sync()
            await self.end([key], 0)
            if pty := self.ptys.get(key):
                pty.close()
            else:
                self._release(key)
            self.acknowledge(key)

        task = self._loop.create_task(discard())
        self._unwanted.add(task)
        task.add_done_callback(self._unwanted.discard)

    async def _request(self, message: Message, payload: bytes = b"") -> Message:
        if self._lost:
            raise ConnectionError
        number = next(self._ids)
        reply: asyncio.Future[Message] = self._loop.create_future()
        self._replies[number] = reply
        try:
            self._send({**message, "id": number}, payload)
            return await reply
        finally:
            del self._replies[number]

    def _receive(self, message: Message, payload: bytes) -> None:
        if "launch" in message:
            self._adopt(message)
        match message["op"]:
            case "hello":
                self.pid, self.version, self.blob = message["pid"], message["version"], payload
            case "ready":
                self._ready.set()
            case "reply":
                reply = self._replies.get(message["id"])
                if reply and not reply.done():
                    reply.set_result(message)
                elif "launch" in message:
                    # Its caller has given up. Only now are its processes sure to be found.
                    self._discard(message["launch"]["key"])
            case "exit":
                if self._on_exit:
                    # Queued behind the wake-up of `spawn`, whose caller so has its Pty first.
                    self._loop.call_soon(self._on_exit, message["key"], message["code"])
                else:
                    self.exits[message["key"]] = message["code"]

    def _lose(self) -> None:
        self._lost = True
        self._ready.set()
        for reply in self._replies.values():
            if not reply.done():
                reply.set_exception(ConnectionError())
        if self._on_lost:
            self._loop.call_soon(self._on_lost)


def not_from_keeper() -> Unreachable:
    return Unreachable("Only a keeper can start the daemon.", "Any operation starts both.")


def no_room(limited: str) -> TooManyTerminals:
    return TooManyTerminals(
        f"The system's limit on {limited} leaves no room for another terminal.",
        "`stop` some (see `list` with all), or raise that limit.",
    )


def _spawn_failed(launch: Launch, step: str, number: int) -> TermkeepError:
    cause = os.strerror(number)
    if step == "pty" and number in (errno.EMFILE, errno.ENFILE, errno.ENOSPC):
        return no_room("pseudo-terminals" if number == errno.ENOSPC else "open files")
    if step == "cwd":
        return SpawnFailed(
            f"Cannot enter the directory {launch.cwd!r}: {cause}.",
            "Give a cwd that exists and that you may enter.",
        )
    if step == "limits":
        return SpawnFailed(
            "Nothing ran: the program would inherit another client's lower limit on file size, "
            "CPU time or memory, and this client is too restricted in other ways to lift it.",
            "The person runs `termkeep list` in an ordinary shell, which ends no terminal. "
            "`termkeep doctor` names the limit.",
        )
    if step != "program":
        hint = "Stop some terminals, or raise the limit on open files or processes."
    elif number == errno.E2BIG:
        hint = "Shorten the arguments or the environment, or pass the text in a file."
    elif number == errno.EILSEQ:
        hint = "An argument of a .cmd or .bat file cannot hold a line break."
    elif number == errno.EINVAL:
        hint = "Arguments and variables cannot hold NUL, nor a variable's name '='."
    else:
        hint = "Give the path of an executable file, or a name that is on PATH."
    return SpawnFailed(f"Cannot start {launch.argv[0]!r}: {cause}.", hint)
