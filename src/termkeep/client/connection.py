"""A blocking connection to a daemon, which reconnects. It imports the standard library only."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from termkeep.api import wire
from termkeep.api.errors import OutcomeUnknown, TermkeepError, TooLarge, Unreachable
from termkeep.api.limits import MAX_FRAME, MAX_INPUT, MIB
from termkeep.host import endpoint, paths
from termkeep.version import __version__

_GREETING_TIME = 20.0
_MAX_RESENDS = 100


class Link(Protocol):
    def send(self, data: bytes, /) -> None: ...
    def receive(self) -> bytes: ...
    def close(self) -> None: ...


class Route(Protocol):
    """The way to one daemon."""

    def dial(self, start: bool) -> Link:
        """Raises Unreachable. With `start`, a daemon is started if there is none."""

    def context(self) -> wire.Frame:
        """What the greeting tells the daemon of this process."""


class Local:
    """This user's daemon on this machine."""

    def __init__(self, home: str | None = None) -> None:
        self.home = home or paths.home()
        # -P: a project's own `termkeep` folder must not be taken for the package.
        self.daemon_argv = [sys.executable, "-P", "-m", "termkeep.daemon.main"]

    def dial(self, start: bool) -> Link:
        return endpoint.connect(self.home, self.daemon_argv if start else None)

    def context(self) -> wire.Frame:
        umask, limits = endpoint.inherited()
        try:
            cwd = os.getcwd()
        except OSError:  # deleted under us; the daemon names it if a call needs it
            cwd = os.environ.get("PWD", "")
        env = {name: value for name, value in os.environ.items() if name != "TERMKEEP_TOKEN"}
        return {"daemon_argv": self.daemon_argv, "cwd": cwd, "env": env} | {
            "umask": umask,
            "limits": limits,
        }


class Connection:
    """One call at a time. `hello` adds to the greeting: the reader, mode and interface."""

    def __init__(self, route: Route, **hello: Any) -> None:
        self.route = route
        self.link: Link | None = None
        self.instance: str | None = None
        self._hello = hello
        self._buffer = bytearray()

    def open(self, start: bool = True, resent: Sequence[str] = ()) -> None:
        """Connect and greet. `resent` names requests that an earlier link may have carried."""
        self.close()
        hello = {"version": __version__, "instance": self.instance, "resent": resent}
        greeting = wire.encode(hello | self.route.context() | self._hello)
        deadline = time.monotonic() + _GREETING_TIME
        while True:
            self.link = self.route.dial(start)
            if self.send(greeting) and (line := self.receive()):
                break
            # The daemon is ending, perhaps to make way for this version.
            self.close()
            if time.monotonic() > deadline:
                raise Unreachable("The daemon does not answer.", "Run `termkeep doctor`.")
            time.sleep(0.01)
        answer = wire.decode(line)
        if "error" in answer:
            self.close()
            raise TermkeepError.from_wire(answer["error"])
        self.instance = answer["instance"]

    def send(self, line: bytes) -> bool:
        """False if the link has dropped."""
        try:
            if link := self.link:
                link.send(line)
        except OSError:
            return False
        return link is not None

    def receive(self) -> bytes:
        """The next line, or nothing if the link has dropped."""
        buffer, searched = self._buffer, 0
        while (end := buffer.find(b"\n", searched) + 1) == 0:
            searched = len(buffer)
            try:
                data = link.receive() if (link := self.link) else b""
            except OSError:
                data = b""
            if not data:
                return b""
            buffer += data
        line = bytes(buffer[:end])
        del buffer[:end]
        return line

    def call(
        self, name: str, arguments: wire.Frame, on_text: Callable[[str], None] | None = None
    ) -> wire.Frame:
        """The reply. After a dropped link the daemon decides whether the call is safe to repeat."""
        request = os.urandom(8).hex()
        line = wire.encode({"id": request, "op": name, "args": arguments})
        if len(line) > MAX_FRAME:
            raise TooLarge(f"The input is larger than {MAX_INPUT // MIB} MiB.", "Use a file.")
        if not (self.link and self.send(line)):
            self.open()
            self.send(line)
        streamed = False
        for _ in range(_MAX_RESENDS):
            while answer := self.receive():
                frame = wire.decode(answer)
                if "error" in frame:
                    raise TermkeepError.from_wire(frame["error"])
                if "reply" in frame:
                    reply: wire.Frame = frame["reply"]
                    return reply
                streamed = True
                if on_text:
                    on_text(frame["text"])
            if streamed:
                break
            try:
                self.open(resent=[request])
            except Unreachable:
                break
            self.send(line)
        raise OutcomeUnknown(
            "The link to the daemon was lost during the call.",
            "Look with `read`, `history` or `list` before calling again.",
        )

    def close(self) -> None:
        link, self.link, self._buffer = self.link, None, bytearray()
        if link:
            link.close()
