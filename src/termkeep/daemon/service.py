"""The daemon as a whole: what its calls share, and how it ends."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from termkeep.daemon.caller import Caller, workspace_of
from termkeep.daemon.environment import login_environment
from termkeep.daemon.housekeeper import Housekeeper
from termkeep.daemon.registry import Registry
from termkeep.daemon.settings import Config
from termkeep.host import paths, system

T = TypeVar("T")
_LAST_WORK_TIME = 3.0


class Daemon:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.config = Config(Path(paths.config_file()))
        self.connected: Counter[str] = Counter()  # open connections, by reader
        self.housekeeper = Housekeeper(self)
        self.ending = asyncio.Event()
        self.closers: list[Callable[[], Awaitable[None]]] = []  # awaited as the daemon ends
        self._work: set[asyncio.Task[Any]] = set()

    async def caller(
        self,
        interface: str,
        reader: str,
        workspace: str | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        person: bool = False,
    ) -> Caller:
        """A caller with no `env` is on another machine, and gets this user's login and home."""
        if env is None:
            env = await login_environment(system.account_environment() | _own("HOME", "SHELL"))
        cwd = cwd or env.get("HOME") or str(Path.home())
        workspace = workspace or env.get("TERMKEEP_WORKSPACE") or workspace_of(cwd)
        if os.path.isabs(workspace):
            workspace = os.path.realpath(workspace)
        return Caller(interface, workspace, reader, cwd, env, time.time(), person=person)

    @contextmanager
    def connection(self, reader: str) -> Iterator[None]:
        """While one is open the daemon stays, and the reader's terminals are its own."""
        self.connected[reader] += 1
        try:
            yield
        finally:
            self.connected -= Counter([reader])
            self.housekeeper.note_activity()

    def begin(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that outlives its call, and that the daemon finishes before it ends."""
        task = asyncio.create_task(work)
        self._work.add(task)
        task.add_done_callback(self._work.discard)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Await work that must not stop halfway. Cancelling takes effect once it is done."""
        task = self.begin(work)
        try:
            return await asyncio.shield(task)
        except asyncio.CancelledError:
            await asyncio.wait([task])
            raise

    def restart(self) -> None:
        """End this daemon only. The keeper starts the next."""
        self.ending.set()

    async def shut_down(self) -> None:
        await self.registry.end(self.registry.of(None))
        await self.registry.keeper.shut_down()
        self.ending.set()

    async def close(self) -> None:
        """Leave everything as the next daemon needs it."""
        self.housekeeper.close()
        ptys = [terminal.pty for terminal in self.registry.live if terminal.pty]
        last = [*self._work, *(asyncio.create_task(pty.written()) for pty in ptys if pty.unwritten)]
        last += [asyncio.ensure_future(closer()) for closer in self.closers]
        if last:
            await asyncio.wait(last, timeout=_LAST_WORK_TIME)
        await asyncio.sleep(0.005)  # for the replies of that work to leave
        for terminal in self.registry.terminals.values():
            if terminal.pty:
                terminal.flush_masked()
                terminal.changed()
        self.registry.storage.database.close()


def _own(*names: str) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
