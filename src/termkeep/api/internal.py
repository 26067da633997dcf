"""Calls that termkeep's own parts make. They are in no manual, and may change with any release."""

from typing import Any

from termkeep.api.declare import Operation, param
from termkeep.api.errors import OutcomeUnknown
from termkeep.api.limits import MIB
from termkeep.api.operations import COUNT, SECONDS, TERMINAL, Exec, Handoff, Wait

MAX_PIECE = MIB  # of a stream, in one call
NOT_EXACT = "a secret was masked, so the output is not exact"


def streams_lost(terminal: str) -> OutcomeUnknown:
    return OutcomeUnknown(
        f"The streams of {terminal} were lost with a restart of the daemon.",
        "Its output is incomplete. Run the command again.",
    )


class StreamBegin(Exec):
    """Start a command on pipes, for the calls below. Gives its terminal's `id`."""

    piped_stdin: bool = param("Its input will come by `stream_write`.", default=False)


class StreamWrite(Operation[Any]):
    """Returns once the command has taken this input. `open` is false if it takes no more."""

    terminal: str = param(TERMINAL)
    data: str = param("In base64.", default="")
    end: bool = param("Close its input.", default=False)


class StreamRead(Operation[Any]):
    """The next `stdout` and `stderr`, in base64, whether there is `more`, and whether a secret
    has been `masked` so far."""

    terminal: str = param(TERMINAL)


class StreamEnd(Operation[Any]):
    """The reply at the command's end. Cancelling this call ends the command."""

    terminal: str = param(TERMINAL)
    timeout: float | None = param("None by default.", default=None, bounds=SECONDS)


class WaitPart(Wait):
    """One machine's part in a `wait` across machines."""

    take: bool = param("Give the reply. Otherwise only say what it would be about.", default=False)
    crowd: int = param("How many other machines are waiting.", default=0, bounds=COUNT)


class Summon(Operation[Any]):
    """One step of a request for a person, with no reply about the terminal.

    Gives its `terminal` and `id`, the `request` that stands, whether it is `held`, and `notes`.
    """

    terminal: str = param(TERMINAL)
    step: str = param("`outlast` waits for its end.", choices=("ask", "decline", "outlast"))
    reason: str | None = param("For `ask`.", default=None)
    read_only = True  # each step is safe to take again


class AwaitPerson(Handoff):
    """The rest of a `handoff` that `summon` has begun. If the request is over, it asks nobody."""

    read_only = True


_ALL: tuple[type[Operation[Any]], ...] = (
    *(StreamBegin, StreamWrite, StreamRead, StreamEnd),
    *(WaitPart, Summon, AwaitPerson),
)
INTERNAL = {operation.name: operation for operation in _ALL}
