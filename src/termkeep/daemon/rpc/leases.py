"""Lets a remote client's requests outlive its link, so that each is applied exactly once.

A lease holds every request that the client has not told it to forget. So a request that is sent
again under the same lease either is there, and is answered from there, or never arrived. A lease
is only ever given up whole, and a client that comes back to none is told `outcome_unknown`.
"""

import asyncio
import secrets
from collections.abc import Callable, Collection
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from termkeep.api.declare import Operation
from termkeep.api.errors import Busy, OutcomeUnknown
from termkeep.api.limits import MIB
from termkeep.api.management import Export
from termkeep.daemon import timing
from termkeep.daemon.call import Call, Handler
from termkeep.daemon.caller import Caller
from termkeep.daemon.clients import Clients

MAX_CALLS = 4096  # unanswered, for one client
MAX_UNLINKED = 1024
MAX_HELD_REPLIES = 256 * MIB  # in the replies that wait in leases with no link


@dataclass(slots=True)
class _Request:
    call: Call
    operation: Operation[Any]
    task: asyncio.Task[Any]

    @property
    def can_start_over(self) -> bool:
        return not self.task.done() and (self.operation.read_only or self.call.queued)

    @property
    def size(self) -> int:
        if not self.task.done() or self.task.cancelled() or self.task.exception():
            return 0
        texts = (getattr(self.task.result(), name, None) for name in ("output", "text", "png"))
        return sum(len(text) for text in texts if text)


class Leases:
    def __init__(self, clients: Clients, clock: timing.Clock) -> None:
        self.clients, self.clock = clients, clock
        self.by_token: dict[str, Lease] = {}
        self.unlinked: dict[Lease, asyncio.TimerHandle] = {}  # the oldest comes first

    def take(self, token: str | None, caller: Caller, resent: Collection[str]) -> "Lease":
        """The lease of this token if it still stands, else a new one."""
        return self.by_token.get(token or "") or Lease(self, caller, set(resent))

    def trim(self) -> None:
        sizes = {lease: lease.size for lease in self.unlinked}
        excess = sum(sizes.values()) - MAX_HELD_REPLIES
        # Every call from the CLI leaves an empty one, so those make way first.
        for lease in sorted(sizes, key=lambda lease: bool(lease.requests)):
            if len(self.unlinked) > MAX_UNLINKED or (excess > 0 and sizes[lease]):
                excess -= sizes[lease]
                lease.end()


class Lease:
    def __init__(self, leases: Leases, caller: Caller, orphans: set[str]) -> None:
        self.token = secrets.token_hex(16)
        self.caller = caller
        self.requests: dict[str, _Request] = {}
        self.orphans = orphans  # first sent under another lease
        self.link: Link | None = None
        self._leases = leases
        self._claims = ExitStack()
        leases.by_token[self.token] = self
        if caller.interface == "mcp":  # nobody adopts its shell while it dials again
            self._claims.enter_context(leases.clients.connection(caller.reader))

    @property
    def size(self) -> int:
        return sum(kept.size for kept in self.requests.values())

    def hold(self, wanted: Collection[str], hang_up: Callable[[], None]) -> "Link":
        """Pass to a new link. The last one may be dead without having said so."""
        if last := self.link:
            self._pause()
            last.hang_up()
        self._stop_clock()
        for request in self.requests.keys() - wanted:
            self.forget(request)
        for kept in self.requests.values():
            kept.call.visit.come_back()
        self.link = Link(self, hang_up)
        return self.link

    def unlink(self) -> None:
        self._pause()
        self._leases.unlinked[self] = self._leases.clock.later(timing.LEASE, self.end)
        self._leases.trim()

    def keep(self, request: str, kept: _Request) -> None:
        self.requests[request] = kept
        kept.task.add_done_callback(self._note_answer)

    def forget(self, request: str) -> None:
        if kept := self.requests.pop(request, None):
            kept.task.cancel()

    def end(self) -> None:
        self.link = None
        self._stop_clock()
        self._leases.by_token.pop(self.token, None)
        for request in list(self.requests):
            self.forget(request)
        self._claims.close()

    def _pause(self) -> None:
        """The client may be gone for good: begin no command, and take no output, in its name."""
        self.link = None
        for request in [request for request, kept in self.requests.items() if kept.can_start_over]:
            self.forget(request)
        for kept in self.requests.values():
            kept.call.visit.absent = True

    def _stop_clock(self) -> None:
        if clock := self._leases.unlinked.pop(self, None):
            clock.cancel()

    def _note_answer(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled():
            task.exception()  # an error that nobody comes back for is no fault to log
            if not self.link:
                self._leases.trim()


@dataclass(slots=True, eq=False)
class Link:
    """The connection through which a lease is held at present, or was."""

    lease: Lease
    hang_up: Callable[[], None]

    @property
    def current(self) -> bool:
        return self.lease.link is self

    def release(self) -> None:
        if self.current:
            self.lease.unlink()

    async def answer(self, call: Call, operation: Operation[Any], carry_out: Handler) -> Any:
        lease, request = self.lease, call.request or ""
        if not self.current:  # a straggler, which the new link brings again
            raise _withdrawn()
        if isinstance(operation, Export):  # its text goes to this link, ahead of the reply
            return await carry_out(call, operation)
        if request not in lease.requests:
            if len(lease.requests) >= MAX_CALLS:
                raise too_many_calls()
            task = asyncio.create_task(carry_out(call, operation))
            lease.keep(request, _Request(call, operation, task))
        task = lease.requests[request].task
        # Awaited directly, its cancellation would pass to the MCP SDK, which then ends all calls.
        await asyncio.wait([task])
        if task.cancelled():
            raise _withdrawn()
        return task.result()


def _withdrawn() -> OutcomeUnknown:
    """Nobody hears this: the client has cancelled the call, or left the link that brought it."""
    return OutcomeUnknown("The call was withdrawn.")


def too_many_calls() -> Busy:
    return Busy(
        f"This client has {MAX_CALLS} calls in flight. Nothing ran.", "Let some of them end first."
    )
