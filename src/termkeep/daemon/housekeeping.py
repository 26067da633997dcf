"""What happens by the clock: retention, `kill_after`, and the exit of a daemon with no work."""

import asyncio
import bisect
import logging
import os

from termkeep.api.errors import InvalidArgs
from termkeep.daemon import timing
from termkeep.daemon.events import Event, LifeChanged, Printed
from termkeep.daemon.services import Services
from termkeep.daemon.settings import Settings
from termkeep.daemon.terminal.terminal import Terminal

_DAY = 24 * 3600
_MAX_EXITED = 10_000

logger = logging.getLogger(__name__)


class Housekeeper:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._registry, self._clock = services.registry, services.clock
        self._active = self._clock.now()
        self._room = 0  # for output, before the total has to be looked at again
        services.events.subscribe(self._hear, Printed, LifeChanged)
        for terminal in self._registry.of(None):
            if terminal.record.owning:  # its processes may have outlived its first program
                self._arm_kill(terminal)

    async def run(self) -> None:
        services, registry = self._services, self._registry
        while True:
            settings = self._settings()
            try:
                survivors = await services.programs.survivors(registry.of(None))
            except OSError:  # out of descriptors, which passes
                await self._clock.sleep(timing.HOUSEKEEPING)
                continue
            exited = [terminal for terminal in registry.of(None) if not terminal.live]
            for terminal in exited:
                terminal.output.rest()
            if settings:
                await self._expire([one for one in exited if one not in survivors], settings)
            self._trim_output()
            idle_exit, now = (settings or Settings()).idle_exit, self._clock.now()
            # A secret that went with the daemon would be printed unmasked under the next.
            holds = survivors or services.vault.has_unsaved
            busy = registry.live or holds or services.clients.connected
            if busy or (self._has_idled(idle_exit) and await services.remotes.have_work()):
                self._active = now
            elif self._has_idled(idle_exit):
                logger.info("exiting, as there is nothing to do")
                await services.keeper.shut_down()
                services.ending.set()
            await self._clock.sleep(min(timing.HOUSEKEEPING, idle_exit / 2))

    def _has_idled(self, seconds: float) -> bool:
        clients = self._services.clients
        since = max(self._active, clients.last_seen)
        return not clients.connected and self._clock.now() - since >= seconds

    def _hear(self, event: Event) -> None:
        if isinstance(event, Printed):
            self._room -= len(event.data)
            if self._room < 0:
                self._trim_output()
        elif isinstance(event, LifeChanged):
            self._active = self._clock.now()
            if event.launched:
                self._arm_kill(self._registry.terminals[event.terminal])

    def _arm_kill(self, terminal: Terminal) -> None:
        kill_at = terminal.record.kill_at

        async def kill() -> None:
            async with terminal.life.changing:
                if terminal.record.kill_at == kill_at:
                    await self._services.programs.end([terminal])

        if kill_at is not None:
            delay = max(kill_at - self._clock.wall(), 0) + 2 * timing.TICK
            self._clock.later(delay, lambda: self._services.tasks.begin(kill()))

    def _settings(self) -> Settings | None:
        """None while the file is broken: the defaults might delete what it says to keep."""
        try:
            return self._services.config.settings(os.environ)
        except InvalidArgs:
            return None

    async def _expire(self, exited: list[Terminal], settings: Settings) -> None:
        exited.sort(key=lambda terminal: terminal.record.exited or 0, reverse=True)
        now = self._clock.wall()
        for count, terminal in enumerate(exited):
            age = now - (terminal.record.exited or now)
            in_use = terminal.live or terminal.life.changing.locked() or terminal.turn.locked()
            if not in_use and (count >= _MAX_EXITED or age > settings.keep_days * _DAY):
                self._registry.remove(terminal)
                await asyncio.sleep(0)

    def _trim_output(self) -> None:
        """Drop the oldest output of any terminal until the total has a margin to its limit."""
        limit = (self._settings() or Settings(max_total_output=2**62)).max_total_output
        logs = [terminal.log for terminal in self._registry.of(None)]
        excess = sum(log.size for log in logs) - limit
        margin = min(limit // 16, 32 * 1024 * 1024)
        if excess > -margin:
            logs.sort(key=lambda log: log.oldest_time)
        while logs and excess > -margin:
            freed = logs[0].drop_oldest()
            excess -= freed
            oldest = logs.pop(0)
            if freed:
                bisect.insort(logs, oldest, key=lambda log: log.oldest_time)
        self._room = max(-excess, margin)
