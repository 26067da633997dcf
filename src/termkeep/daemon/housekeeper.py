"""What happens by the clock: retention, `kill_after`, and the exit of a daemon with no work."""

import asyncio
import bisect
import logging
import os
import time
from typing import TYPE_CHECKING

from termkeep.api.errors import InvalidArgs
from termkeep.daemon.settings import Settings
from termkeep.daemon.terminal import Terminal

if TYPE_CHECKING:
    from termkeep.daemon.service import Daemon

_ROUND = 60.0
_DAY = 24 * 3600
_MAX_EXITED = 10_000

logger = logging.getLogger(__name__)


class Housekeeper:
    def __init__(self, daemon: "Daemon") -> None:
        self._daemon = daemon
        self._registry = daemon.registry
        self._active = time.monotonic()
        self._rounds: asyncio.Task[None] | None = None
        self._registry.on_allowance_spent = self._trim_output
        self._registry.listeners.add(self.note_activity)

    def start(self) -> None:
        for terminal in self._registry.of(None):
            if terminal.record.owning:  # its processes may have outlived its first program
                self.arm_kill(terminal)
        self._rounds = asyncio.create_task(self._make_rounds())

    def close(self) -> None:
        if self._rounds:
            self._rounds.cancel()

    def note_activity(self) -> None:
        self._active = time.monotonic()

    def arm_kill(self, terminal: Terminal) -> None:
        kill_at = terminal.record.kill_at

        async def kill() -> None:
            async with terminal.lifecycle:
                if terminal.record.kill_at == kill_at:
                    await self._registry.end([terminal])

        if kill_at is not None:
            # Rounded up, since timers count whole milliseconds.
            delay = max(kill_at - time.time(), 0) + 0.002
            asyncio.get_running_loop().call_later(delay, lambda: self._daemon.begin(kill()))

    def _settings(self) -> Settings | None:
        """None while the file is broken: the defaults might delete what it says to keep."""
        try:
            return self._daemon.config.settings(os.environ)
        except InvalidArgs:
            return None

    async def _make_rounds(self) -> None:
        registry = self._registry
        while True:
            settings = self._settings()
            survivors = await registry.survivors(registry.of(None))
            exited = [terminal for terminal in registry.of(None) if not terminal.live]
            for terminal in exited:
                terminal.output.rest()
            if settings:
                await self._expire([one for one in exited if one not in survivors], settings)
            self._trim_output()
            idle_exit = (settings or Settings()).idle_exit
            if registry.live or survivors or self._daemon.connected:
                self.note_activity()
            elif time.monotonic() - self._active >= idle_exit:
                logger.info("exiting, as there is nothing to do")
                await registry.keeper.shut_down()
                self._daemon.ending.set()
            await asyncio.sleep(min(_ROUND, idle_exit / 2))

    async def _expire(self, exited: list[Terminal], settings: Settings) -> None:
        exited.sort(key=lambda terminal: terminal.record.exited or 0, reverse=True)
        for count, terminal in enumerate(exited):
            age = time.time() - (terminal.record.exited or time.time())
            in_use = terminal.live or terminal.lifecycle.locked() or terminal.turn.locked()
            if not in_use and (count >= _MAX_EXITED or age > settings.keep_days * _DAY):
                self._registry.remove(terminal)
                await asyncio.sleep(0)

    def _trim_output(self) -> None:
        """Runs again when as much has been printed as there is room for."""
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
        self._registry.output_allowance = max(-excess, margin)
