"""`termkeep mcp`: passes lines between a client and the MCP server in the daemon.

It imports the standard library only, so that it starts at once and stays small. When the link
drops it reconnects, repeats the handshake and sends the unanswered requests again; the daemon
knows which of those are safe to carry out.
"""

import os
import sys
import threading
from typing import Any

from termkeep.api import wire
from termkeep.api.errors import OutcomeUnknown, TermkeepError, TooLarge
from termkeep.api.limits import MAX_FRAME, MAX_INPUT, MIB
from termkeep.client.connection import Connection, Route

_HANDSHAKE = ("initialize", "notifications/initialized")
_INTERNAL_ERROR = -32603
_LAST_ANSWERS_TIME = 5.0


def main(route: Route, argv: list[str]) -> int:
    hello = {"reader": f"mcp-{os.urandom(6).hex()}"}
    if argv:
        from termkeep.cli.arguments import Parser

        parser = Parser("mcp", ["Serve MCP on stdin and stdout."], ("mcp", "--via 'ssh host' mcp"))
        parser.add_argument("--workspace", metavar="NAME", help="Instead of this directory's.")
        parser.add_argument("--reader", metavar="NAME", help="Whose unread output it is.")
        hello |= {key: value for key, value in vars(parser.parse_args(argv)).items() if value}
    Relay(route, hello).run()
    return 0


class Relay:
    def __init__(self, route: Route, hello: dict[str, str]) -> None:
        self._connection = Connection(route, mode="mcp", interface="mcp", **hello)
        self._linking = threading.Lock()  # held to send, and to replace the link
        self._printing = threading.Lock()
        self._idle = threading.Event()
        self._handshake: dict[str, bytes] = {}
        self._unanswered: dict[Any, bytes] = {}
        self._replayed: Any = None  # the id of a repeated `initialize`, whose answer is not wanted
        self._linked = False

    def run(self) -> None:
        while line := sys.stdin.buffer.readline(MAX_FRAME):
            if len(line) == MAX_FRAME:
                while (rest := sys.stdin.buffer.readline(MIB)) and not rest.endswith(b"\n"):
                    pass
                self._fail(None, TooLarge(f"Input is limited to {MAX_INPUT // MIB} MiB."))
            elif line.strip():
                self._from_client(line if line.endswith(b"\n") else line + b"\n")
        # A client that pipes in its requests still gets the answers that come promptly.
        self._idle.clear()
        if self._unanswered:
            self._idle.wait(_LAST_ANSWERS_TIME)

    def _from_client(self, line: bytes) -> None:
        message = _peek(line)
        id, method, params = _id(message, "id"), message.get("method"), message.get("params")
        with self._linking:
            error = None if self._linked else self._link(start=True)
            if error:
                if method and id is not None:
                    self._fail(id, error)
                return
            if method and id is not None:
                self._unanswered[id] = line
            if method in _HANDSHAKE:
                self._handshake[method] = line
            if method == "notifications/cancelled" and isinstance(params, dict):
                self._unanswered.pop(_id(params, "requestId"), None)
            self._connection.send(line)

    def _link(self, start: bool) -> TermkeepError | None:
        unanswered = dict(self._unanswered)
        try:
            self._connection.open(start, resent=[str(id) for id in unanswered])
        except TermkeepError as error:
            return error
        self._linked = True
        repeated = [line for line in self._handshake.values() if line not in unanswered.values()]
        self._replayed = _id(_peek(repeated[0]), "id") if repeated else None
        threading.Thread(target=self._from_daemon, daemon=True).start()
        self._connection.send(b"".join([*repeated, *unanswered.values()]))
        return None

    def _from_daemon(self) -> None:
        while line := self._connection.receive():
            message = _peek(line)
            id = None if "method" in message else _id(message, "id")
            if id is not None and id == self._replayed:
                self._replayed = None
                continue
            # Before the client can see the answer and use its id again.
            self._unanswered.pop(id, None)
            self._print(line)
        with self._linking:
            self._linked = False
            # A daemon that was stopped stays stopped until there is something to ask it.
            if error := self._link(start=False):
                lost = OutcomeUnknown(f"The call was cut off. {error.message}", error.hint)
                while self._unanswered:
                    self._fail(self._unanswered.popitem()[0], lost)

    def _fail(self, id: Any, error: TermkeepError) -> None:
        failure = {"code": _INTERNAL_ERROR, "message": f"{error.code}: {error}"}
        self._print(wire.encode({"jsonrpc": "2.0", "id": id, "error": failure}))

    def _print(self, line: bytes) -> None:
        with self._printing:
            try:
                sys.stdout.buffer.write(line)
                sys.stdout.buffer.flush()
            except OSError:  # the client has gone
                os._exit(0)
        if not self._unanswered:
            self._idle.set()


def _peek(line: bytes) -> wire.Frame:
    """What is no message is passed on all the same, for the server to refuse."""
    try:
        return wire.decode(line)
    except TermkeepError:
        return {}


def _id(message: wire.Frame, key: str) -> str | int | None:
    id = message.get(key)
    return id if isinstance(id, str | int) else None
