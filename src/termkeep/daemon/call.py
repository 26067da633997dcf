"""One call in progress."""

import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from termkeep.api.errors import OutcomeUnknown
from termkeep.api.limits import MCP_MAX_TIMEOUT
from termkeep.core.readers import Reader
from termkeep.daemon.caller import Caller
from termkeep.daemon.terminal import Terminal

if TYPE_CHECKING:
    from termkeep.daemon.leases import Tenure
    from termkeep.daemon.service import Daemon


class Call:
    def __init__(self, daemon: "Daemon", caller: Caller, request: str | None = None) -> None:
        self.daemon = daemon
        self.registry = daemon.registry
        self.caller = caller
        self.request = request  # the client's id for it
        self.orphaned = False  # it was sent before, and what became of it is not known
        self.tenure: Tenure | None = None  # a remote call outlives its link
        self.queued = False  # it waits for its turn, and has done nothing yet
        self.emit: Callable[[str], Awaitable[None]] | None = None  # streams text before the reply
        self.started = time.monotonic()
        # For the reply.
        self.new = False
        self.notes: list[str] = []
        self.news: list[str] = []

    def terminal(self, name: str) -> Terminal:
        return self.registry.get(self.caller.workspace, name)

    def reader(self, terminal: Terminal) -> Reader:
        return terminal.ledger.reader(self.caller.reader)

    def deadline(self, timeout: float | None) -> float:
        seconds = self.caller.settings.timeout if timeout is None else timeout
        if self.caller.interface == "mcp":
            seconds = min(seconds, MCP_MAX_TIMEOUT)
        return self.started + seconds

    def max_bytes(self, asked: int | None) -> int:
        settings = self.caller.settings
        default = settings.mcp_max_bytes if self.caller.interface == "mcp" else settings.max_bytes
        return asked or default


def outcome_unknown() -> OutcomeUnknown:
    return OutcomeUnknown(
        "The daemon restarted or the link was down during this call, which took effect once or "
        "not at all.",
        "The terminals are intact: look with `read`, `history` or `list` before calling again.",
    )
