"""Finds questions and ports while no call is waiting.

The system raises no event for either. Both follow output or input, though, so a terminal is looked
at a few times after each, and one that stays silent costs nothing.
"""

import asyncio
import math
from functools import partial

from termkeep.daemon import timing
from termkeep.daemon.events import Asked, Event, Events, Printed, ShellChanged
from termkeep.daemon.input.detection import probe
from termkeep.daemon.input.typed_ahead import follow_typed_ahead
from termkeep.daemon.tasks import Tasks
from termkeep.daemon.terminal.registry import Registry


class Prober:
    """Probes at each of `timing.PROBES` in a silence, and scans for ports at some of them."""

    def __init__(
        self, registry: Registry, tasks: Tasks, events: Events, clock: timing.Clock
    ) -> None:
        self._registry = registry
        self._tasks = tasks
        self._clock = clock
        self._planned: dict[str, tuple[float, asyncio.TimerHandle]] = {}  # by terminal id
        self._port_scans: dict[str, float] = {}  # the time of each terminal's latest
        events.subscribe(self._hear, Printed, ShellChanged, Asked)
        for number, terminal in enumerate(registry.live):
            self._plan(terminal.id, timing.PROBES[0] + number * timing.RECOVERY_PROBE)

    def _hear(self, event: Event) -> None:
        if not (isinstance(event, Asked) and event.question):
            self._plan(event.terminal, timing.PROBES[0])

    def _plan(self, id: str, delay: float) -> None:
        """Look after this delay, unless an earlier look is planned."""
        due, planned = self._clock.now() + delay, self._planned.get(id)
        if planned and planned[0] <= due:
            return
        if planned:
            planned[1].cancel()
        self._planned[id] = due, self._clock.later(delay, partial(self._look, id))

    def _look(self, id: str) -> None:
        del self._planned[id]
        terminal, scanned = self._registry.terminals.get(id), self._port_scans.pop(id, -math.inf)
        if not (terminal and terminal.live):
            return
        follow_typed_ahead(terminal)
        probe(terminal)
        quiet, now = terminal.quiet, self._clock.now()
        idle = terminal.shell.phase == "ready" and quiet > timing.IDLE_SHELL
        later = [] if idle else [point for point in timing.PROBES if point > quiet]
        if not later or now - scanned >= timing.PORT_SCAN:
            scanned = now
            self._tasks.begin(terminal.scan_ports())
        if later:
            self._port_scans[id] = scanned
            self._plan(id, later[0] - quiet + timing.TICK)
