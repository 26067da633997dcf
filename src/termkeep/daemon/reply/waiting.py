"""Waiting for a terminal to do something.

Output, the end of a command and an exit are events. A blocked read and a new port raise none, so a
waiting call also probes for them, less often the longer the terminal has been quiet.
"""

import asyncio
import math
from collections.abc import Callable

from termkeep.api.replies import Why
from termkeep.core.commands import Command
from termkeep.core.frames import Piece, pieces_of
from termkeep.core.ranges import Range
from termkeep.daemon import timing
from termkeep.daemon.input.detection import probe
from termkeep.daemon.input.shell_prompts import looks_like_shell, mimics_shell
from termkeep.daemon.reply.conditions import Conditions
from termkeep.daemon.reply.matching import Until
from termkeep.daemon.reply.settling import Reaction
from termkeep.daemon.terminal.terminal import Terminal
from termkeep.daemon.waker import Waker
from termkeep.host.interface import Asking


class Watch:
    """One call's interest in one terminal. Make it before the input whose effect it awaits.

    Checking types nothing. At an inner shell that has no hooks yet it answers `shell`, with
    `asking` set, and leaves the hooking to a call that may type.
    """

    def __init__(
        self,
        terminal: Terminal,
        conditions: Conditions,
        ranges: Callable[[], list[Range]],
        seen: list[Piece] | None = None,
    ) -> None:
        """`seen` is what the caller knows of a full screen, if not all that is on it now."""
        self.terminal = terminal
        self.conditions = conditions
        self.ranges = ranges  # the output that this call is about
        self.command: Command | None = terminal.shell.command
        self.asking: Asking | None = None
        self.known_ports: list[int] | None = None  # when set, any other port ends the wait
        self.at_prompt = False  # a shell that is back at editing its line counts as asking
        self.needs_prompt = False  # a shell is done only once its prompt is drawn
        self.probe_from = 0.0
        self.due = 0.0  # when to look again if nothing happens
        self._launch = terminal.record.launch
        self._now = terminal.clock.now
        self._began = self._now()
        self._saw_hooking = False
        self._ports_due = 0.0
        if seen is None:
            follows = conditions.until or conditions.settle is not None
            painted = follows and terminal.full_screen
            seen = pieces_of(terminal.output.screen.text()) if painted else []
        self._until = conditions.until and Until(terminal, conditions.until, ranges, seen)
        self._reaction = Reaction(terminal, ranges, seen)
        self.typed = ""  # by this call; its echo may be on the screen

    async def check(self) -> Why | None:
        self.due, self.asking = math.inf, None
        if self._until:
            if self._until.found(self.typed):
                return "match"
            self.due = self._until.due
            if self._until.undecided:
                return None
        if why := self.ended():
            return why
        if self.conditions.until_done:
            return None
        if await self._port_opened():
            return "port"
        return await self._asks() or self.is_quiet() or self._has_settled()

    def ended(self) -> Why | None:
        terminal = self.terminal
        if not terminal.live or terminal.record.launch != self._launch:
            return "exit"
        if self.command:
            return "done" if self.command.end is not None else None
        idle = terminal.shell.phase == "ready" if self.needs_prompt else terminal.at_prompt
        return "done" if idle and not self.at_prompt else None

    def is_worth_checking(self) -> bool:
        """Before the first probe is due, output can only end a wait for a pattern."""
        return bool(self._until or self._now() >= self.probe_from or self.ended())

    def is_news(self, asking: Asking) -> bool:
        return True

    async def _port_opened(self) -> bool:
        port = self.conditions.port
        if not self.terminal.pty or (port is None and self.known_ports is None):
            return False
        if self._now() >= self._ports_due:
            ports = await self.terminal.scan_ports()
            self._ports_due = self._now() + timing.PORT_POLL
            if port in ports if port else set(ports) - set(self.known_ports or ()):
                return True
        self.due = min(self.due, self._ports_due)
        return False

    async def _asks(self) -> Why | None:
        terminal, now = self.terminal, self._now()
        if now < self.probe_from:
            self.due = min(self.due, self.probe_from)
            return None
        if terminal.machine.hooking or self._saw_hooking:  # another call is at it
            self._saw_hooking = terminal.machine.hooking
            self.due = min(self.due, now + timing.FAST_POLL)
            return "shell" if terminal.at_prompt and not self._saw_hooking else None
        end = terminal.log.end
        asking = probe(terminal, self.at_prompt)
        if terminal.log.end != end:  # the probe took pending output, which may end the wait itself
            self.due = 0
            return None
        if terminal.shell.phase != "ready" or self.at_prompt:
            quiet = terminal.quiet
            longest = timing.FAST_POLL if quiet < timing.LONG_SILENCE else timing.SLOW_POLL
            self.due = min(self.due, now + min(quiet / 4, longest))
        if not (asking and self.is_news(asking)):
            return None
        shell = looks_like_shell(terminal, asking)
        if not shell and (mimics_shell(terminal, asking) or self._outranks(asking)):
            return None
        self.asking = asking
        return "shell" if shell else "input"

    def _outranks(self, asking: Asking) -> bool:
        """Whether the caller's condition goes before this question."""
        own = self.terminal.prompts.at_own or self.terminal.shell.phase == "ready"
        return self.conditions.given and (own or not asking.certain)

    def is_quiet(self) -> Why | None:
        if self.conditions.quiet is None:
            return None
        return self._quiet_at(
            max(self._began, self.terminal.output.last_time) + self.conditions.quiet
        )

    def _has_settled(self) -> Why | None:
        if self.conditions.settle is None:
            return None
        last_change = self._reaction.last_change(self.typed)
        self.due = min(self.due, self._reaction.due)
        return self._quiet_at(last_change + self.conditions.settle)

    def _quiet_at(self, time: float) -> Why | None:
        self.due = min(self.due, time)
        return "quiet" if self._now() >= time else None


async def wait(watch: Watch, deadline: float) -> Why:
    found = await first_of([watch], deadline)
    return found[1] if found else "timeout"


async def first_of(
    watches: list[Watch], deadline: float, waker: Waker | None = None, crowd: int = 0
) -> tuple[Watch, Why] | None:
    """The first of these whose wait ends in time. Whoever owns `waker` may add to them.

    The `crowd` of other machines in the same wait may share our processors, so it slows the polls.
    """
    events, clock = watches[0].terminal.events, watches[0].terminal.clock
    with waker or Waker(events, clock) as waker:
        waker.listen(*(watch.terminal.id for watch in watches))
        while True:
            last_round = clock.now() >= deadline
            for watch in watches:
                if why := await watch.check():
                    return watch, why
            if last_round:
                return None
            due = min(watch.due for watch in watches)
            if (pause := timing.POLL_PER_TERMINAL * len(watches)) > timing.FAST_POLL:
                await clock.sleep(min(pause, deadline - clock.now()))
            if due:
                due = max(due, clock.now() + timing.POLL_PER_TERMINAL * crowd)
                alone = watches[0].is_worth_checking if len(watches) == 1 else None
                await waker.sleep(min(due, deadline), alone)
            else:
                await asyncio.sleep(0)
