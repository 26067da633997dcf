"""One call in progress."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from termkeep.api.declare import Operation
from termkeep.api.errors import OutcomeUnknown
from termkeep.daemon.caller import Caller
from termkeep.daemon.news.visits import Visit
from termkeep.daemon.remotes.names import split
from termkeep.daemon.services import Services
from termkeep.daemon.settings import Settings
from termkeep.daemon.terminal.cursor import Cursor
from termkeep.daemon.terminal.plan import Plan
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.host.interface import Process

Handler = Callable[["Call", Any], Coroutine[Any, Any, Any]]


class Call:
    """What a handler works with: the caller, the services, and what the reply will mention."""

    def __init__(self, services: Services, caller: Caller, request: str | None = None) -> None:
        self.services = services
        self.registry, self.vault, self.clock = services.registry, services.vault, services.clock
        self.caller = caller
        self.request = request  # the client's id for it
        self.orphaned = False  # it was sent before, and what became of it is not known
        self.queued = False  # it waits for its turn, and has done nothing yet
        # A remote call is carried out through its lease, so that it outlives its link.
        self.through: Callable[[Call, Operation[Any], Handler], Awaitable[Any]] | None = None
        self.emit: Callable[[str], Awaitable[None]] | None = None  # streams text before the reply
        self.started = self.clock.now()
        self.visit = Visit(caller.reader)
        # In seconds: what suits its MCP client, and what its timeout was therefore cut to.
        self.default_wait: float | None = None
        self.longest_wait: float | None = None
        self.cut_to: float | None = None
        self.new = False  # it started the terminal's program
        self.notes: list[str] = []
        self.news: list[str] = []

    @property
    def seconds(self) -> float:
        return round(self.clock.now() - self.started, 4)

    def terminal(self, name: str) -> Terminal:
        return self.use(self.registry.get(self.caller.workspace, name))

    def id_of(self, name: str) -> str:
        """A remote terminal's name has become its id on the way here."""
        return name if split(name)[0] else self.terminal(name).id

    def use(self, terminal: Terminal) -> Terminal:
        """From now on the caller gets this terminal's news."""
        self.visit.terminals.add(terminal.id)
        if not self.caller.person:
            self.services.inboxes.follow(self.caller.reader, terminal.id)
        return terminal

    def cursor(self, terminal: Terminal) -> Cursor:
        return Cursor(terminal, self.caller.reader, self.caller.input_guard, self.visit.once_heard)

    async def launch(self, terminal: Terminal, plan: Plan) -> None:
        plan.request = self.request
        self.use(terminal)
        await self.services.tasks.finish(self.services.programs.launch(terminal, plan))
        self.services.starters.remember(terminal.id, plan.caller)
        self.new = True

    async def end(self, terminals: list[Terminal], force: bool = False) -> list[Process]:
        """End their processes, which is no news to this caller."""
        self.visit.ending |= {terminal.id for terminal in terminals}
        return await self.services.programs.end(terminals, force)

    def act_for(self, caller: Caller) -> None:
        """Before it is carried out: one connection may bring the calls of several agents."""
        self.caller, self.visit.reader = caller, caller.reader

    def deadline(self, timeout: float | None) -> float:
        settings = self.caller.settings
        seconds = settings.timeout if timeout is None else timeout
        if self.default_wait and timeout is None and seconds == Settings().timeout:
            seconds = self.default_wait
        if self.longest_wait and seconds > (cap := settings.mcp_max_timeout or self.longest_wait):
            seconds = self.cut_to = cap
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
