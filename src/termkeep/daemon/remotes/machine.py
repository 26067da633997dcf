"""One named remote: calls to its daemon, over one link that all callers share."""

import asyncio
import contextlib
import hashlib
import math
from collections import deque
from collections.abc import Awaitable, Callable
from threading import Thread

from termkeep.api import control, wire
from termkeep.api.errors import InvalidArgs, OutcomeUnknown, TermkeepError, TooLarge, Unreachable
from termkeep.api.limits import MIB
from termkeep.api.replies import RemoteInfo, TerminalInfo
from termkeep.client.channel import Answer, Request
from termkeep.client.connection import Connection, new_id
from termkeep.client.route import Gone
from termkeep.daemon import timing
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.remotes.address import Address
from termkeep.daemon.remotes.line import Line
from termkeep.daemon.remotes.mirror import Mirror
from termkeep.daemon.vault import Vault
from termkeep.host.reaching import no_daemon

OnText = Callable[[str], Awaitable[None]]

_MAX_UNTAKEN = 256 * MIB  # of streamed text; the link cannot wait for one slow client
_SLOW_UPLOAD = 50_000  # bytes a second


class Machine:
    """The client's `Connection` does the dialling, and sends calls again exactly once. It runs in
    threads of its own, so a remote that hangs holds nothing on the loop."""

    def __init__(
        self, name: str, address: Address, journal: Journal, vault: Vault, clock: timing.Clock
    ) -> None:
        self.name, self.address = name, address
        self.line = Line(address, clock)
        self.mirror = Mirror(name, journal)
        self.rows: list[TerminalInfo] = []  # its terminals at the last `list`
        self.overdue: asyncio.Task[TermkeepError | None] | None = (
            None  # a `list` that came too late
        )
        self._following: asyncio.Task[None] | None = None
        self._tried = asyncio.Event()  # to fetch its events, since the following began
        self._linked = asyncio.Event()  # a call has got through
        self._vault, self._clock = vault, clock
        self._connection = Connection(self.line, reader="machine")

    def describe(self) -> RemoteInfo:
        failure, address = self.line.failure, self.address
        return RemoteInfo(
            self.name,
            address.via,
            address.url,
            self.line.state,
            failure.message if failure else None,
        )

    def use_agent(self, socket: str | None) -> None:
        """Each login has an ssh agent of its own, so the one that was stored does not last."""
        if socket and self.line.via:
            self.line.via.env = self.address.env | {"SSH_AUTH_SOCK": socket}

    def follow(self) -> asyncio.Event:
        """Keep the journal up with its events. What it gives is set after the first try."""
        if not self._following or self._following.done():
            self._tried = asyncio.Event()
            self._following = asyncio.create_task(self._follow())
        return self._tried

    async def call(
        self,
        relayed: wire.Frame,
        deadline: float,
        request: str | None = None,
        on_text: OnText | None = None,
    ) -> wire.Frame:
        """The far reply. Past the deadline it waits only for a daemon that shows that it is there.

        The same `request` gets the same id from every daemon here, so that the far one can tell
        which command an earlier one began.
        """
        id = _id_of(request) if request else None
        (sent, inbox), began = self._send(relayed, id), self._clock.now()
        try:
            while True:
                answer = await inbox.next(deadline - self._clock.now())
                if answer is None:
                    deadline = await self._extend(sent, began)
                elif isinstance(answer, TermkeepError):
                    raise self._named(answer)
                elif "reply" in answer:
                    await self._take(answer["reply"])
                    self._linked.set()
                    self.follow()
                    reply: wire.Frame = answer["reply"]["answer"]
                    return reply
                elif on_text:
                    await on_text(answer["text"])
        finally:
            self._connection.cancel(sent.id)

    def pass_into(self, request: str, frame: wire.Frame) -> None:
        """For the tunnel that a call with this `request` has opened."""
        self._connection.submit(Request(control.into_tunnel(_id_of(request), frame)))

    def close(self) -> Thread:
        """Calls in flight fail. The thread ends once the link's process has."""
        if self._following:
            self._following.cancel()
        closing = Thread(target=self._connection.close, daemon=True)
        closing.start()
        return closing

    def _send(
        self, relayed: wire.Frame, id: str | None = None, wakes: bool = True
    ) -> tuple[Request, "_Inbox"]:
        id = new_id() if not id or id in self._connection.pending else id
        known = {"seq": self.mirror.seq, "erased_at": self.mirror.erased_at}
        relayed = {"reader": "machine"} | known | relayed
        inbox = _Inbox()
        request = Request(wire.encode({"id": id, "op": "relayed", "args": relayed}), id, inbox.put)
        request.wakes = wakes
        self._connection.submit(request)
        self._connection.pump_in_background()
        return request, inbox

    async def _take(self, reply: wire.Frame) -> None:
        """The remote does not know our secrets, so no reply gets past before they can be masked."""
        await self._vault.load_saved(f"{self.name} has done it, but its reply is kept back")
        self.mirror.take(reply)

    async def _follow(self) -> None:
        with contextlib.suppress(InvalidArgs):  # the keyring is locked; the next call tries again
            await self._fetch_events()
        self._tried.set()

    async def _fetch_events(self) -> None:
        """It starts no far daemon, and ends when there is none."""
        timeout, pause = 0.0, 0.0
        while True:
            events = {"op": "events", "args": {"timeout": timeout}}
            _, inbox = self._send(events, wakes=False)
            answer = await inbox.next(math.inf)
            if isinstance(answer, dict):
                await self._take(answer["reply"])
                timeout, pause = timing.REMOTE_EVENTS, 0.0
            self._tried.set()
            if isinstance(answer, TermkeepError):
                if isinstance(self.line.failure, Gone) or no_daemon().message in answer.message:
                    return
                pause = min(max(2 * pause, timing.REMOTE_REDIAL), timing.REMOTE_LONGEST_REDIAL)
                self._linked.clear()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._linked.wait(), pause)

    async def _extend(self, request: Request, began: float) -> float:
        """A later deadline, unless the remote is down or silent."""
        asked, failure = self._clock.now(), self.line.failure
        if not failure:
            unsent = sum(len(one.line) for one in list(self._connection.pending.values()))
            patience = timing.REMOTE_ANSWER + unsent / _SLOW_UPLOAD
            if self.line.state != "up":
                patience = max(patience, began + timing.REMOTE_LOGIN - asked)
            ping, inbox = self._send({"op": "daemon_status"})
            try:
                await inbox.next(patience)
            finally:
                self._connection.cancel(ping.id)
            if self.line.heard >= asked:
                return self._clock.now() + timing.REMOTE_ANSWER
        cause = failure or Unreachable("It does not answer.", "Check the machine and the network.")
        if request.sent:
            cause = OutcomeUnknown(
                f"The call was cut off, and took effect once or not at all. {cause.message}",
                "Once it is back, look with `read`, `history` or `list` before calling again.",
            )
        raise self._named(cause)

    def _named(self, error: TermkeepError) -> TermkeepError:
        if "no operation 'relayed'" in error.message:
            return InvalidArgs(
                f"{self.name} runs termkeep 0.1, which cannot be a named remote.",
                "Upgrade it there, or add it again with --install.",
            )
        mask = self._vault.mask  # an error may quote a command
        return type(error)(f"{self.name}: {mask(error.message)}", mask(error.hint))


class _Inbox:
    """One request's answers, as they cross from the link's thread to the loop."""

    def __init__(self) -> None:
        self._answered = asyncio.Event()
        self._answers: deque[Answer] = deque()
        self._untaken = 0
        self._loop = asyncio.get_running_loop()

    async def next(self, seconds: float) -> Answer | None:
        """None if none comes in time."""
        if not self._answers:
            self._answered.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None if seconds == math.inf else seconds):
                    await self._answered.wait()
        if not self._answers:
            return None
        answer = self._answers.popleft()
        self._untaken -= _size(answer)
        return answer

    def put(self, answer: Answer) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._put, answer)

    def _put(self, answer: Answer) -> None:
        if self._untaken > _MAX_UNTAKEN:
            self._answers.clear()
            answer = TooLarge("Text came faster than it was taken.", "Use `termkeep --via`.")
        self._untaken += _size(answer)
        self._answers.append(answer)
        self._answered.set()


def _id_of(request: str) -> str:
    return hashlib.sha256(request.encode()).hexdigest()[:16]


def _size(answer: Answer) -> int:
    return 0 if isinstance(answer, TermkeepError) else len(answer.get("text", ""))
