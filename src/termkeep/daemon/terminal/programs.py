"""Starting and ending the programs of terminals, through the keeper."""

import logging
from collections.abc import Iterable

from termkeep.api.errors import TooManyTerminals
from termkeep.daemon import timing
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal.plan import Plan
from termkeep.daemon.terminal.registry import Registry
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.daemon.vault import Vault
from termkeep.host.interface import Keeper, Process
from termkeep.shells import announce_end

_REAPING_SHELLS = "bash", "zsh"  # they collect any child that ends, also at their prompt

logger = logging.getLogger(__name__)


class Programs:
    """Whoever calls `launch` or `end` holds the terminals' `life.changing`."""

    def __init__(self, registry: Registry, keeper: Keeper, storage: Storage, vault: Vault) -> None:
        self._registry = registry
        self._keeper = keeper
        self._storage = storage
        self._vault = vault
        self._early_exits: dict[str, int] = {}  # reported before `spawn` returned

    async def launch(self, terminal: Terminal, plan: Plan) -> None:
        """A new terminal that fails is removed. Do not cancel it: the program would be nobody's."""
        record, live = terminal.record, len(self._registry.live)
        key = terminal.key(record.launch + 1)
        try:
            if live >= plan.caller.settings.max_terminals:
                raise TooManyTerminals(
                    f"{live} terminals are live, which is the limit.",
                    "`stop` some (see `list` with all), or raise max_terminals in config.toml.",
                )
            terminal.life.step("launch")
            launch, dialect = plan.prepare(record, self._storage)
            launch.reaps = dialect in _REAPING_SHELLS
            self._storage.keep_launch(terminal.as_launched(plan, dialect))
            if plan.piping:  # first, as a FIFO that nobody holds forgets what was written to it
                terminal.open_pipes(plan.piping)
            pty = await self._keeper.spawn(key, launch)
        except BaseException:
            terminal.finish_pipes()
            if not record.launch:
                self._registry.remove(terminal)
            terminal.life.step("fail")
            self._storage.launch_is_recorded(terminal.id)
            raise
        self._vault.remember_env(terminal.id, plan.extra_env)
        terminal.launched(pty, plan, dialect)
        self._storage.flush()
        self._storage.launch_is_recorded(terminal.id)
        logger.info("%s started as process %d", terminal.id, pty.pid)
        if key in self._early_exits:
            self.on_exit(key, self._early_exits.pop(key))

    def on_exit(self, key: str, exit_code: int) -> None:
        id, _, launch = key.partition(".")
        terminal = self._registry.terminals.get(id)
        if terminal and int(launch) > terminal.record.launch:
            self._early_exits[key] = exit_code
            return
        if terminal and terminal.live and key == terminal.key():
            terminal.exited(exit_code)
        self._storage.flush()
        self._keeper.acknowledge(key)

    async def survivors(self, terminals: Iterable[Terminal]) -> dict[Terminal, list[Process]]:
        """The processes that outlived their terminal's first program."""
        ended = {
            terminal.key(launch): (terminal, launch)
            for terminal in terminals
            for launch in terminal.record.owning
            if launch < terminal.record.launch or not terminal.live
        }
        processes = await self._keeper.processes(list(ended)) if ended else {}
        found: dict[Terminal, list[Process]] = {}
        for key, (terminal, launch) in ended.items():
            if processes.get(key):
                found.setdefault(terminal, []).extend(processes[key])
            else:
                terminal.disown([launch])
        return found

    async def end(self, terminals: list[Terminal], force: bool = False) -> list[Process]:
        """End every process of these terminals. Returns those that may still run.

        Without `force`, a detached server that serves others is spared.
        """
        owned = [(terminal, list(terminal.record.owning)) for terminal in terminals]
        keys = [terminal.key(launch) for terminal, launches in owned for launch in launches]
        for terminal in terminals:
            terminal.life.step("stop")
            announce_end(terminal.shell_folder)
        try:
            left = await self._keeper.end(keys, 0 if force else timing.STOP_GRACE) if keys else []
        except OSError:
            for terminal in terminals:
                terminal.life.step("survive")
            raise
        clock = self._registry.clock
        deadline = clock.now() + timing.EXIT_REPORT
        for terminal, launches in owned:
            if terminal.live and any(process.pid == terminal.record.pid for process in left):
                terminal.release()  # the hang-up is all that is left to try
            await terminal.until(lambda t=terminal: not t.live, deadline - clock.now())  # type: ignore[misc]
            terminal.life.step("survive")
            if not terminal.live:
                terminal.release()
                terminal.output.rest()
            if not left:
                terminal.disown(launches)
        return list(left)
