"""Every terminal, by id and by name, from its making to its removal."""

import logging
import secrets
import shutil
import time
from collections.abc import Callable, Iterable

from termkeep.api.errors import InvalidArgs, NotFound
from termkeep.api.limits import MAX_NAME
from termkeep.daemon.caller import Caller
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.vault import Vault
from termkeep.daemon.waker import Listeners, until
from termkeep.host.interface import Keeper, Process
from termkeep.store.records import TerminalRecord

STOP_GRACE = 2.0
_EXIT_REPORT_TIME = 5.0
_NAMES_IN_HINT = 30

logger = logging.getLogger(__name__)


class Registry:
    def __init__(self, storage: Storage, keeper: Keeper) -> None:
        self.storage = storage
        self.keeper = keeper
        self.vault = Vault(keeper, storage.home)
        self.terminals: dict[str, Terminal] = {}
        self.live: set[Terminal] = set()  # counts those that are starting, too
        self.listeners: Listeners = set()  # called when any terminal's state changes
        self.on_launch: set[Callable[[Terminal], None]] = set()
        self.early_exits: dict[str, int] = {}  # reported before `spawn` returned
        self.output_allowance = 0
        self.on_allowance_spent: Callable[[], None] = lambda: None
        self._named: dict[str, dict[str, Terminal]] = {}

    def add(self, record: TerminalRecord) -> Terminal:
        terminal = self.terminals[record.id] = Terminal(record, self)
        self._named.setdefault(record.workspace, {})[record.name] = terminal
        return terminal

    def create(self, caller: Caller, name: str) -> Terminal:
        """A terminal with no program yet."""
        if not 0 < len(name) <= MAX_NAME or not name.isprintable() or {"/", "\\"} & set(name):
            raise InvalidArgs(
                f"{name[:MAX_NAME]!r} cannot be a terminal's name.",
                f"Use up to {MAX_NAME} characters, with no slash and no control character.",
            )
        # Ids are long enough that nobody picks one as a name by chance.
        while (id := f"t{100_000 + secrets.randbelow(900_000)}") in self.terminals:
            pass
        settings = caller.settings
        return self.add(
            TerminalRecord(
                id=id,
                workspace=caller.workspace,
                name=name,
                nonce=secrets.token_hex(6),
                creator=caller.reader,
                cols=settings.cols,
                rows=settings.rows,
                output_limit=settings.max_output,
            )
        )

    def find(self, workspace: str, name: str) -> Terminal | None:
        return self._named.get(workspace, {}).get(name) or self.terminals.get(name)

    def get(self, workspace: str, name: str) -> Terminal:
        terminal = self.find(workspace, name)
        if terminal and terminal.record.launch:
            return terminal
        names = [terminal.name for terminal in self.of(workspace)][-_NAMES_IN_HINT:]
        hint = f"Its terminals: {', '.join(names)}." if names else "`run` or `start` makes one."
        if other := next(
            (one.record for one in self.of(None) if one.live and one.name == name), None
        ):
            hint += f" There is one in {other.workspace}: its id {other.id} works from here."
        raise NotFound(f"There is no terminal {name[:MAX_NAME]!r} in {workspace}.", hint)

    def of(self, workspace: str | None) -> list[Terminal]:
        """One workspace's terminals, or everyone's, oldest first."""
        found = self.terminals if workspace is None else self._named.get(workspace, {})
        return [terminal for terminal in found.values() if terminal.record.launch]

    def free_name(self, workspace: str, stem: str) -> str:
        named, name, number = self._named.get(workspace, {}), stem, 1
        while name in named:
            number += 1
            name = f"{stem}-{number}"
        return name

    def notify(self) -> None:
        for listener in tuple(self.listeners):
            listener()

    def count_output(self, size: int) -> None:
        self.output_allowance -= size
        if self.output_allowance < 0:
            self.on_allowance_spent()

    def on_exit(self, key: str, exit_code: int) -> None:
        id, _, launch = key.partition(".")
        terminal = self.terminals.get(id)
        if terminal and int(launch) > terminal.record.launch:
            self.early_exits[key] = exit_code
            return
        if terminal and terminal.live and int(launch) == terminal.record.launch:
            self.close(terminal, exit_code)
        self.storage.flush()
        self.keeper.acknowledge(key)

    def close(self, terminal: Terminal, exit_code: int | None) -> None:
        terminal.exited(exit_code)
        self.live.discard(terminal)
        terminal.drain()  # finds the end of output, unless a background job holds the PTY
        shutil.rmtree(terminal.shell_folder, ignore_errors=True)
        logger.info("%s exited with %s", terminal.record.id, exit_code)

    async def survivors(self, terminals: Iterable[Terminal]) -> dict[Terminal, list[Process]]:
        """The processes that outlived their terminal's first program."""
        ended = {
            terminal.key(launch): (terminal, launch)
            for terminal in terminals
            for launch in terminal.record.owning
            if launch < terminal.record.launch or not terminal.live
        }
        processes = await self.keeper.processes(list(ended)) if ended else {}
        found: dict[Terminal, list[Process]] = {}
        for key, (terminal, launch) in ended.items():
            if processes.get(key):
                found.setdefault(terminal, []).extend(processes[key])
            elif launch in terminal.record.owning:
                terminal.record.owning.remove(launch)
                terminal.ledger.save()
        return found

    async def end(self, terminals: list[Terminal], force: bool = False) -> list[Process]:
        """End every process of these terminals. Returns those that cannot be signalled."""
        owned = [(terminal, list(terminal.record.owning)) for terminal in terminals]
        keys = [terminal.key(launch) for terminal, launches in owned for launch in launches]
        unsignalled = await self.keeper.end(keys, 0 if force else STOP_GRACE) if keys else []
        deadline = time.monotonic() + _EXIT_REPORT_TIME
        for terminal, launches in owned:
            if terminal.live and any(process.pid == terminal.record.pid for process in unsignalled):
                terminal.release()  # the hang-up is all that is left to try
            await until(terminal.listeners, lambda t=terminal: not t.live, deadline)  # type: ignore[misc]
            if not terminal.live:
                terminal.release()
                terminal.output.rest()
            if not unsignalled:
                terminal.record.owning = [n for n in terminal.record.owning if n not in launches]
                terminal.ledger.save()
        return unsignalled

    def remove(self, terminal: Terminal) -> None:
        if terminal.removed:
            return
        record = terminal.record
        terminal.release()
        terminal.removed = True
        del self.terminals[record.id], self._named[record.workspace][record.name]
        if not self._named[record.workspace]:
            del self._named[record.workspace]
        self.live.discard(terminal)
        self.vault.remember_env(record.id, {})
        terminal.ledger.delete()
        terminal.output.rest()
        terminal.log.delete()
        shutil.rmtree(terminal.folder, ignore_errors=True)
        terminal.changed()
