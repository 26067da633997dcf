"""`exec --no-tty`: the command's three streams joined to this process's own, at any size."""

import os
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Iterator
from contextlib import closing
from queue import Queue, SimpleQueue
from threading import Thread

from termkeep.api import wire
from termkeep.api.errors import TermkeepError
from termkeep.api.internal import MAX_PIECE, NOT_EXACT
from termkeep.cli import console
from termkeep.client.connection import Connection

_READ = 1 << 16


def stream(connection: Connection, arguments: wire.Frame, passes_stdin: bool) -> wire.Frame:
    """The command's last reply, once all of its output has been passed on."""
    given = {name: value for name, value in arguments.items() if name != "timeout"}
    given |= {"stdin": None, "piped_stdin": True} if passes_stdin else {}
    begun = connection.call("stream_begin", given)
    where = {"terminal": begun["id"]}
    # Three calls run side by side, and the first to fail ends them all.
    outcomes: SimpleQueue[wire.Frame | BaseException | None] = SimpleQueue()
    notes: list[str] = []

    def pass_input() -> None:
        for data in _pieces_of_stdin() if passes_stdin else ():
            piece = b2a_base64(data, newline=False).decode()
            if not connection.call("stream_write", where | {"data": piece})["open"]:
                return
        connection.call("stream_write", where | {"end": True})

    def pass_output() -> None:
        piece: wire.Frame = {"more": True}
        while piece["more"]:
            piece = connection.call("stream_read", where)
            console.write(a2b_base64(piece["stdout"]))
            console.write(a2b_base64(piece["stderr"]), sys.stderr)
        notes.extend([NOT_EXACT] if piece.get("masked") else [])
        outcomes.put(None)

    def await_end() -> None:
        outcomes.put(connection.call("stream_end", where | {"timeout": arguments.get("timeout")}))

    def guarded(job: Callable[[], None]) -> None:
        try:
            job()
        except (TermkeepError, OSError) as error:
            outcomes.put(error)

    for job in await_end, pass_output, pass_input:
        Thread(target=guarded, args=(job,), daemon=True).start()
    reply: wire.Frame = {}
    # If this process ends early, the daemon ends the command, as a pipeline would end.
    with closing(connection):
        for _ in await_end, pass_output:
            if isinstance(outcome := outcomes.get(), BaseException):
                raise outcome
            reply = outcome or reply
    return reply | {"notes": reply["notes"] + notes}


def _pieces_of_stdin() -> Iterator[bytes]:
    """All that has come while the last piece was on its way. A pipe gives little at a time."""
    reads: Queue[bytes | OSError] = Queue(MAX_PIECE // _READ)

    def read() -> None:
        try:
            while data := os.read(0, _READ):
                reads.put(data)
            reads.put(b"")
        except OSError as error:
            reads.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        parts = []
        for _ in range(max(reads.qsize(), 1)):
            if isinstance(part := reads.get(), OSError):
                raise part
            parts.append(part)
        yield b"".join(parts)
        if not parts[-1]:
            return
