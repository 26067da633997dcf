"""`wait`: on one terminal until it needs the caller, on several for the first with news."""

import time

import psutil

from termkeep.api.errors import NotFound
from termkeep.api.operations import Wait
from termkeep.api.replies import Reply, Why
from termkeep.core.ranges import Range, within
from termkeep.daemon import takeover
from termkeep.daemon.call import Call
from termkeep.daemon.replying import reply_to_wait
from termkeep.daemon.terminal import Terminal
from termkeep.daemon.waiting import Conditions, Watch, first_of, wait
from termkeep.daemon.waker import Waker, until
from termkeep.host.interface import Asking

_IDLE_PAUSE = 0.1


async def handle(call: Call, operation: Wait) -> Reply:
    conditions, deadline = Conditions.of(operation), call.deadline(operation.timeout)
    named = list(dict.fromkeys(call.terminal(name) for name in operation.terminals or ()))
    if len(named) == 1:
        return await wait_on_one(call, named[0], conditions, deadline, operation.max_bytes)
    terminals = named or call.registry.of(call.caller.workspace)
    if not terminals:
        raise NotFound("This workspace has no terminal to wait for.", "`run` or `start` makes one.")
    if not named:
        terminals = [terminal for terminal in terminals if _concerns(call, terminal)] or terminals
    watches: list[Watch] = [_News(call, terminal, conditions) for terminal in terminals]
    if not any(terminal.live for terminal in terminals):
        deadline = 0
    waker = Waker()

    def join(terminal: Terminal) -> None:
        if not named and terminal.record.workspace == call.caller.workspace:
            if all(watch.terminal is not terminal for watch in watches):
                watches.append(_News(call, terminal, conditions))
                waker.listen(terminal.listeners)
            waker.wake()

    call.registry.on_launch.add(join)
    try:
        found = await first_of(watches, deadline, waker)
    finally:
        call.registry.on_launch.discard(join)
    live = [watch for watch in watches if watch.terminal.live]
    unread = (
        [] if found else [watch for watch in live if watch.terminal.output.has_text(watch.ranges())]
    )
    first, why = found or ((unread or live or watches)[0], "timeout")
    if others := [watch.terminal.name for watch in unread[1:]]:
        call.notes.append(f"there is unread output in {', '.join(others)} too")
    elif not (found or unread):
        call.notes.append("no terminal has news" if live else "every terminal has exited")
    for watch in watches:
        if watch is not first and found and await watch.check():
            call.news.append(watch.terminal.name)
    if isinstance(first, _News) and first.handed_back:
        call.notes.append(takeover.account(first.terminal, first.reader))
    return await reply_to_wait(call, first, why, operation.max_bytes)


async def wait_on_one(
    call: Call, terminal: Terminal, conditions: Conditions, deadline: float, max_bytes: int | None
) -> Reply:
    watch = _Unread(call, terminal, conditions)
    keyboard = terminal.keyboard
    why: Why
    if keyboard.request is None and not (watch.reader.saw_request and terminal.live):
        if conditions.exact and watch.is_over_and_told():
            watch.background = await _background(call, terminal)
        why = await wait(watch, deadline)
    elif await until(terminal.listeners, lambda: keyboard.request is None, deadline):
        watch = _Unread(call, terminal, conditions)
        why = await watch.check() or "handback"
        call.notes.append(takeover.account(terminal, watch.reader))
    else:
        why = "timeout"
    return await reply_to_wait(call, watch, why, max_bytes)


async def _background(call: Call, terminal: Terminal) -> list[int]:
    key, shells = terminal.key(terminal.record.launch), terminal.record.stack.shells
    processes = (await call.registry.keeper.processes([key])).get(key, [])
    return [one.pid for one in processes if len(shells) == 1 and one.pid != shells[0].pid]


def _concerns(call: Call, terminal: Terminal) -> bool:
    """What ended before this reader came, and without it, is no news to it."""
    exited = terminal.record.exited
    if exited is None or exited >= call.caller.since:
        return True
    reader = terminal.ledger.readers.get(call.caller.reader)
    return bool(reader and reader.told_exit != terminal.record.launch)


class _Unread(Watch):
    def __init__(self, call: Call, terminal: Terminal, conditions: Conditions) -> None:
        self.reader = call.reader(terminal)
        super().__init__(terminal, conditions, self._unread)
        self.command = terminal.ledger.latest
        self.old_rows &= set(self.reader.told_rows)
        self.background: list[int] = []  # a pattern or port may yet come from these processes

    def is_over_and_told(self) -> bool:
        end = self.command.end if self.command else None
        return self.terminal.at_prompt and end is not None and end <= self.reader.told_end

    def ended(self) -> Why | None:
        why = super().ended()
        if why == "done" and any(map(psutil.pid_exists, self.background)):
            self.due = time.monotonic() + _IDLE_PAUSE
            return None
        return why

    def _unread(self) -> list[Range]:
        return self.reader.unread(self.terminal.log.end)


class _News(_Unread):
    """Ends only on an event that its reader has not been told of."""

    def __init__(self, call: Call, terminal: Terminal, conditions: Conditions) -> None:
        super().__init__(call, terminal, conditions)
        self.command = None
        self._requested = terminal.keyboard.request is not None or self.reader.saw_request
        if terminal.live and not conditions.port:
            self.known_ports = self.reader.told_ports
        elif conditions.port in self.reader.told_ports:
            self.conditions = Conditions(conditions.until, None, conditions.quiet)

    def _unread(self) -> list[Range]:
        ranges = super()._unread()
        later = self.command and self.command is not self.terminal.ledger.latest
        return within(ranges, 0, self.command.end or 0) if self.command and later else ranges

    def ended(self) -> Why | None:
        terminal, reader = self.terminal, self.reader
        for command in terminal.ledger.finished:
            if (command.end or 0) > reader.told_end and not command.cut_short:
                self.command = command
                return "done"
        if not terminal.live and reader.told_exit != terminal.record.launch:
            return "exit"
        return "handback" if self.handed_back else None

    @property
    def handed_back(self) -> bool:
        return self._requested and self.terminal.keyboard.request is None

    def is_quiet(self) -> Why | None:
        quiet = super().is_quiet()
        if quiet and not self.terminal.output.has_text(self.ranges()):
            self.due = time.monotonic() + _IDLE_PAUSE
            return None
        return quiet

    def is_news(self, asking: Asking) -> bool:
        told = (self.reader.told_input, self.reader.told_prompt)
        terminal = self.terminal
        same_prompt = terminal.full_screen or told[1] == terminal.output.screen.before_cursor()
        return terminal.keyboard.request is None and not (
            told[0] == terminal.record.inputs and same_prompt
        )
