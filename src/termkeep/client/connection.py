"""Requests to a daemon, from any number of threads, over a link that may drop.

One thread at a time pumps: it reads answers for everybody, and it alone replaces the link. That is
one of the callers, so a lone call changes threads nowhere, or else a thread in the background.
Unanswered requests are sent again on the new link, and the daemon decides what is safe to repeat.
"""

import os
import time
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock, RLock, Thread
from typing import Any

from termkeep.api import control, wire
from termkeep.api.errors import OutcomeUnknown, TermkeepError, TooLarge, Unreachable
from termkeep.api.limits import MAX_FRAME, MAX_INPUT, MIB
from termkeep.client import patience
from termkeep.client.channel import Answer, Channel, OnText, Request, Silent, take
from termkeep.client.greeting import greet
from termkeep.client.route import Local, Route
from termkeep.host.reaching import no_daemon
from termkeep.version import __version__

__all__ = ["Connection", "Local", "Route", "new_id", "request_for"]

_MAX_LINKS = 100  # for one request, which may be what ends them
_SURELY_FITS = 4096
_FEW = 8


class Connection:
    """`hello` adds to the greeting: the reader, mode and interface."""

    def __init__(self, route: Route, **hello: Any) -> None:
        self.route = route
        self.hello = hello
        self.pending: dict[str, Request] = {}
        self.opening: list[bytes] = []  # sent first on each new link
        self.on_stray: Callable[[wire.Frame], None] = self._refused  # what answers no request
        self.may_start = True  # a daemon, if there is none
        self._channel: Channel | None = None
        self._lease: str | None = None  # under which a far daemon keeps our requests
        self._closings = 0
        self._patient_until = 0.0
        self._lock = RLock()  # for `pending` and `_channel`; never held over I/O
        self._pumping = Lock()
        self._waiting: set[SimpleQueue[Answer | None]] = set()

    def open(self, start: bool = True, patient: bool = False) -> None:
        """Connect and greet. For a mode that uses `send` and `receive`; calls need not.

        In place of an earlier link it waits out an outage, if it may `start` or is `patient`.
        """
        seconds = self.route.patience if self._channel and (start or patient) else 0
        self.close()
        self._channel, welcome = greet(
            self.route, self._greeting, start, seconds, gives_up=self._gives_up_greeting
        )
        self._lease = welcome.get("lease")

    def open_if_running(self) -> bool:
        """False if there is no daemon. Not reaching its machine is an error, and no such answer."""
        try:
            self.open(start=False)
        except Unreachable as error:
            if error.message != no_daemon().message:
                raise
            return False
        return True

    def send(self, line: bytes) -> bool:
        """False if the link has dropped."""
        return channel.send(line) if (channel := self._channel) else False

    def receive(self) -> bytes:
        """The next line, or nothing if the link has dropped."""
        return channel.receive() if (channel := self._channel) else b""

    def call(self, name: str, arguments: wire.Frame, on_text: OnText | None = None) -> wire.Frame:
        """The reply. An exception in this thread, such as Ctrl-C's, cancels the call."""
        inbox: SimpleQueue[Answer | None] = SimpleQueue()
        request = request_for(name, arguments, inbox.put)
        self._waiting.add(inbox)
        try:
            self.submit(request)
            while True:
                if inbox.empty():
                    self._pump_for(inbox)
                if (answer := inbox.get()) and (reply := take(answer, on_text)) is not None:
                    return reply
        finally:
            self._waiting.discard(inbox)
            self.cancel(request.id)

    def submit(self, request: Request, block: bool = False) -> None:
        """Lines go out in the order of these calls. Only `block` ever waits for the daemon."""
        with self._lock:
            channel = self._channel
            if request.on_answer or not channel:
                self.pending[request.id or new_id()] = request
            if channel:
                channel.outbox.append(request)
        if channel:
            channel.flush(block or self._surely_fits(channel, request))

    def tell(self, line: bytes) -> None:
        """A line for the present link, if any. A later one's greeting says as much."""
        if self._channel or self.pending:
            self.submit(Request(line))

    def cancel(self, id: str) -> None:
        if self.pending.pop(id, None) and self._channel:
            self.submit(Request(control.forget(id)))

    def pump_in_background(self) -> None:
        """For as long as there is a link or a request. Not to be mixed with `call`."""
        with self._lock:
            if self._pumping.acquire(blocking=False):
                Thread(target=self._pump_while_needed, daemon=True).start()

    def close(self) -> None:
        """Ends the calls in flight. A later one connects again."""
        with self._lock:
            channel, self._channel = self._channel, None
            lease, self._lease = self._lease, None
            self._closings += 1
            self._patient_until = 0.0
            requests = dict(self.pending)
        self._fail(requests, Unreachable("The client was closed.", "Call again to reconnect."))
        if channel:
            channel.close(control.GOODBYE if lease else None)

    def _surely_fits(self, channel: Channel, request: Request) -> bool:
        """Whether it can be written without waiting, and so without a thread of its own."""
        if len(self.pending) > _FEW or channel.unheard + len(request.line) > _SURELY_FITS:
            return False
        return sum(len(one.line) for one in list(self.pending.values())) <= _SURELY_FITS

    def _pump_for(self, inbox: "SimpleQueue[Answer | None]") -> None:
        if self._pumping.acquire(blocking=False):
            try:
                while inbox.empty():
                    self._pump()
            finally:
                self._pumping.release()
                for other in self._waiting - {inbox}:
                    other.put(None)  # one of them takes over

    def _pump_while_needed(self) -> None:
        while True:
            with self._lock:
                if not (self._channel or self.pending):
                    self._pumping.release()
                    return
            self._pump()

    def _pump(self) -> None:
        """Returns whenever a request has its answer, since it may be this thread's own."""
        channel = self._channel
        try:
            line = channel.receive(self._on_silence) if channel else b""
            if (frame := _frame_of(line)) is None:
                self._relink(channel)
            else:
                self._deliver(frame, len(line))
        except Silent:
            pass

    def _on_silence(self, seconds: float) -> bool:
        """Fails the requests that have waited enough. The others keep the link."""
        requests = list(self.pending.values())
        if requests and seconds and seconds % patience.PING_PAUSE == 0:
            self.submit(Request(control.PING))
        overdue = {request.id: request for request in patience.overdue(requests, seconds)}
        self._fail(overdue, patience.no_answer())
        for id in overdue:
            self.submit(Request(control.forget(id)))
        return bool(overdue)

    def _gives_up_greeting(self, seconds: float) -> bool:
        return patience.gives_up_greeting(list(self.pending.values()), seconds)

    def _deliver(self, frame: wire.Frame, size: int) -> None:
        id = frame.get("id")
        last = "text" not in frame
        request = self.pending.pop(str(id), None) if last else self.pending.get(str(id))
        if not (request and request.on_answer):
            self.on_stray(frame)
            return
        request.streamed = not last
        if last and self._lease and (channel := self._channel):
            # The daemon may keep a small reply until the next request, which saves waking it.
            channel.outbox.append(Request(control.forget(request.id)))
            if size > _SURELY_FITS:
                channel.flush(block=False)
        failed = "error" in frame and "jsonrpc" not in frame
        request.on_answer(TermkeepError.from_wire(frame["error"]) if failed else frame)

    def _refused(self, frame: wire.Frame) -> None:
        if "id" not in frame and "error" in frame:
            self._fail(dict(self.pending), TermkeepError.from_wire(frame["error"]))

    def _relink(self, dropped: Channel | None) -> None:
        with self._lock:
            if self._channel is not dropped or not (dropped or self.pending):
                return  # closed meanwhile
            self._channel, closings = None, self._closings
        if dropped:
            dropped.close()
            self._patient_until = time.monotonic() + self.route.patience
        requests = dict(self.pending)
        spent = {id: one for id, one in requests.items() if one.streamed or one.links >= _MAX_LINKS}
        if spent:
            self._fail(spent, Unreachable("The link has dropped.", "Run `termkeep doctor`."))
            return
        # A daemon that was stopped stays stopped until there is something to ask it.
        start = any(one.on_answer and one.wakes for one in requests.values())
        try:
            channel, welcome = greet(
                self.route,
                self._greeting,
                start and self.may_start,
                self._patient_until - time.monotonic() if start else 0,
                lambda why: closings == self._closings and self._still_wanted(why),
                self._gives_up_greeting,
            )
        except TermkeepError as error:
            self._fail(requests, error)
            return
        with self._lock:
            if wanted := closings == self._closings:
                self._channel, self._lease = channel, welcome.get("lease")
                self._load(channel, cancelled=requests.keys() - self.pending.keys())
        if wanted:
            channel.flush(sum(len(one.line) for one in list(channel.outbox)) <= _SURELY_FITS)
        else:
            channel.close(control.GOODBYE)

    def _still_wanted(self, failure: Unreachable | None) -> bool:
        """After a dial that has failed, no call waits for another beyond its own timeout."""
        if failure:
            late = {id: one for id, one in list(self.pending.items()) if patience.timed_out(one)}
            if late:
                self._fail(late, failure)
                raise Silent
        return bool(self.pending)

    def _load(self, channel: Channel, cancelled: set[str]) -> None:
        channel.outbox += map(Request, [*self.opening, *map(control.forget, cancelled)])
        for id, request in list(self.pending.items()):
            channel.outbox.append(request)
            if not request.on_answer:
                self.pending.pop(id, None)

    def _greeting(self) -> wire.Frame:
        now = time.monotonic()
        resent = {id: now - one.sent for id, one in list(self.pending.items()) if one.sent}
        own = {"version": __version__, "lease": self._lease, "resent": resent}
        return own | self.route.context() | self.hello

    def _fail(self, requests: dict[str, Request], cause: TermkeepError) -> None:
        for id, request in requests.items():
            if self.pending.pop(id, None) and request.on_answer:
                request.on_answer(_cut_off(cause) if request.sent else cause)


def new_id() -> str:
    return os.urandom(8).hex()


def request_for(name: str, arguments: wire.Frame, on_answer: Callable[[Answer], None]) -> Request:
    id = new_id()
    return Request(encode_within_limit({"id": id, "op": name, "args": arguments}), id, on_answer)


def encode_within_limit(frame: wire.Frame) -> bytes:
    if len(line := wire.encode(frame)) > MAX_FRAME:
        raise TooLarge(f"The input is larger than {MAX_INPUT // MIB} MiB.", "Use a file.")
    return line


def _frame_of(line: bytes) -> wire.Frame | None:
    """None if the link has dropped, or something else has written into it."""
    try:
        return wire.decode(line)
    except TermkeepError:
        return None


def _cut_off(cause: TermkeepError) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"The call was cut off, and took effect once or not at all. {cause.message}",
        "Look with `read`, `history` or `list` before calling again.",
    )
