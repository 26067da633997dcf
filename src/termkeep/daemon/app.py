"""Builds every service once, joins them up, and serves until the daemon ends."""

import asyncio
import gc
import logging
from pathlib import Path

from termkeep.daemon import timing
from termkeep.daemon.clients import Clients
from termkeep.daemon.default_shells import DefaultShells
from termkeep.daemon.events import Events
from termkeep.daemon.housekeeping import Housekeeper
from termkeep.daemon.http.links import Links
from termkeep.daemon.http.port import Port, Server
from termkeep.daemon.http.site import Site
from termkeep.daemon.input.multiplexers import Multiplexers
from termkeep.daemon.input.people import Subjects
from termkeep.daemon.input.prober import Prober
from termkeep.daemon.loading import load
from termkeep.daemon.news.handoffs import HandoffReporter
from termkeep.daemon.news.inboxes import Inboxes
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.news.reporter import Reporter
from termkeep.daemon.news.visits import Visits
from termkeep.daemon.news.wakeups import Wakeups
from termkeep.daemon.notifier import Notifier
from termkeep.daemon.remotes.book import Remotes
from termkeep.daemon.rpc.server import SocketServer, protocol_for
from termkeep.daemon.services import Services
from termkeep.daemon.settings import Config
from termkeep.daemon.shell.repair import repair
from termkeep.daemon.storage import Storage
from termkeep.daemon.tasks import Tasks
from termkeep.daemon.terminal.environment import Logins
from termkeep.daemon.terminal.plan import Planner
from termkeep.daemon.terminal.programs import Programs
from termkeep.daemon.terminal.recovery import recover
from termkeep.daemon.terminal.registry import Registry
from termkeep.daemon.terminal.starters import Starters
from termkeep.daemon.terminal.takeover import Takeovers
from termkeep.daemon.vault import Vault
from termkeep.host import paths, system
from termkeep.host.interface import Keeper

logger = logging.getLogger(__name__)


class App:
    """The only module that knows the adapters, `mcp` and `web`. They load when first needed."""

    def __init__(self, home: Path, keeper: Keeper, clock: timing.Clock) -> None:
        events, tasks, logins = Events(), Tasks(), Logins()
        vault = Vault(keeper, keeper.own_home)
        storage = Storage(home, keeper.own_home, vault, clock)
        registry, clients = Registry(storage, vault, events, clock), Clients(logins, clock)
        journal, visits = Journal(storage, vault, events, clock), Visits()
        inboxes = Inboxes(registry, storage, journal, visits)
        self._services = Services(
            clock=clock,
            events=events,
            tasks=tasks,
            config=Config(Path(paths.config_file())),
            keeper=keeper,
            storage=storage,
            vault=vault,
            registry=registry,
            planner=Planner(vault, logins),
            programs=Programs(registry, keeper, storage, vault),
            starters=Starters(vault, clock),
            clients=clients,
            default_shells=DefaultShells(registry, clients),
            journal=journal,
            visits=visits,
            reporter=Reporter(registry, vault, journal, visits, events),
            inboxes=inboxes,
            wakeups=Wakeups(inboxes, clock),
            remotes=Remotes(keeper.own_home, journal, inboxes, vault, events, clock),
            port=Port(keeper, vault, clock, keeper.own_home, self._web_server),
            ending=asyncio.Event(),
        )
        Multiplexers(registry, events)
        modes = {"mcp": "termkeep.mcp.connection", "view": "termkeep.daemon.view.attach"}
        self._socket = SocketServer(self._services, modes, "termkeep.web.tunnels")

    async def run(self) -> None:
        services = self._services
        keeper, registry, tasks = services.keeper, services.registry, services.tasks

        async def end_all() -> None:
            logger.error("the keeper has died")
            stop_accepting()
            for terminal in list(registry.live):
                terminal.exited(None)
            await services.programs.end(registry.of(None))
            services.ending.set()

        def on_keeper_lost() -> None:
            tasks.begin(end_all())

        # Calls make thousands of short-lived objects, and hardly a cycle.
        gc.freeze()
        gc.set_threshold(20_000)
        for terminal, lost_output in recover(registry, services.storage, keeper):
            repair(terminal, lost_output)
        # These follow the event stream, from the state that was just recovered.
        Takeovers(registry, services.vault, services.events, services.clock)
        HandoffReporter(registry, services.reporter, services.events)
        Subjects(registry, services.events, services.clock)
        Links(services.port.grants, registry, services.events)
        Notifier(services)
        Prober(registry, tasks, services.events, services.clock)
        housekeeping = asyncio.create_task(Housekeeper(services).run())
        tasks.begin(services.port.resume())
        stop_accepting = await keeper.serve(protocol_for(self._socket.serve))
        keeper.listen(services.programs.on_exit, on_keeper_lost)
        system.on_terminate(services.ending.set)
        await services.ending.wait()
        stop_accepting()
        housekeeping.cancel()
        await self._close()

    async def _web_server(self, site: Site) -> Server:
        web = await load("termkeep.web.server")
        server: Server = await asyncio.to_thread(web.Server, self._services, self._socket, site)
        return server

    async def _close(self) -> None:
        """Leave everything as the next daemon needs it."""
        services = self._services
        services.tasks.begin(services.port.stop_server())
        for terminal in services.registry.live:
            if terminal.pty and terminal.pty.unwritten:
                services.tasks.begin(terminal.pty.written())
        await asyncio.wait(services.tasks.running, timeout=timing.LAST_WORK)
        await services.clock.sleep(timing.LAST_REPLIES)
        for terminal in services.registry.terminals.values():
            if terminal.pty:
                terminal.intake.give_up()
                terminal.save()
        services.reporter.catch_up(services.registry.terminals)
        services.storage.close()
        services.remotes.close()
