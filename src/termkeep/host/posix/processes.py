"""Finding, and ending, every process that a launch started."""

import asyncio
import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterable

from termkeep.host.features import HAS_PROC
from termkeep.host.interface import Process
from termkeep.host.ports import LastPorts, listening_ports
from termkeep.host.posix.marks import mark_of, process_clock
from termkeep.host.posix.procfs import children_of, holds_socket, read_proc
from termkeep.host.posix.table import (
    Row,
    Session,
    Table,
    describe,
    is_alive,
    is_running,
    list_pids,
    read_mark,
    read_row,
)

if sys.platform == "win32":
    raise ImportError("POSIX only")

_POLITE = signal.SIGHUP, signal.SIGTERM, signal.SIGCONT  # a stopped process acts on neither
_KILL_LIMIT = 5.0  # seconds; a process that waits on a dead disk outlives even KILL
_MAX_SESSIONS = 4096
_TABLE_LIFE = 10.0  # seconds for which `ports` trusts that a pid still means the same process
_SMALL_TREE = 16
_FEW_DESCRIPTORS = 32
_CAN_WALK = HAS_PROC and os.path.exists("/proc/thread-self/children")


class Processes:
    def __init__(self) -> None:
        self.keeper = 0  # its pid, while it lives
        self.home_identity = ""
        self._sessions: dict[str, Session] = {}
        self._leaders: set[int] = set()  # the first programs that still run
        self._table: Table | None = None
        self._scanned = 0.0
        self._updating = asyncio.Lock()
        self._keepers_children = b""
        self._orphans: list[int] = []

    def started(self, key: str, pid: int, ended: float | None) -> None:
        self._sessions.pop(key, None)
        self._sessions[key] = Session(pid, ended)
        if ended is None:
            self._leaders.add(pid)
        if len(self._sessions) > _MAX_SESSIONS + len(self._leaders):
            del self._sessions[next(k for k, s in self._sessions.items() if s.ended is not None)]

    def exited(self, key: str, ended: float) -> None:
        if (session := self._sessions.get(key)) and session.ended is None:
            self._sessions[key] = Session(session.leader, ended)
            self._leaders.discard(session.leader)

    def keeper_lost(self) -> None:
        """Exits go unreported from now on, so a first program's pid no longer proves anything."""
        self.keeper = 0
        for key in self._sessions:
            self.exited(key, process_clock())

    async def of(self, keys: list[str]) -> dict[str, list[Process]]:
        def look() -> dict[str, list[Process]]:
            return {
                key: [describe(row.pid) for row in _living(rows)]
                for key, rows in self._survey(keys).items()
            }

        return await asyncio.to_thread(look)

    async def end(self, keys: list[str], grace: float) -> list[Process]:
        kill_at = time.monotonic() + grace
        while True:
            found = await asyncio.to_thread(self._survey, keys)
            rows = [row for rows in found.values() for row in rows]
            living = _living(rows)
            if not living:
                # A zombie may be the last step of a process that forks faster than it is listed.
                _signal_all(rows, [signal.SIGKILL])
                return []
            if time.monotonic() < kill_at:
                await asyncio.to_thread(_signal_all, rows, _POLITE)
                # Those that refuse the signal are waited for too: sudo, for one, passes it on.
                await _until_gone(living, kill_at)
                continue
            killed = await asyncio.to_thread(_signal_all, rows, [signal.SIGKILL])
            if not killed or time.monotonic() > kill_at + _KILL_LIMIT:
                if left := [describe(row.pid) for row in living if is_alive(row)]:
                    return left
                if time.monotonic() > kill_at + _KILL_LIMIT:
                    return []
            await _until_gone(killed, kill_at + _KILL_LIMIT)

    def job(self, key: str, group: int) -> list[int]:
        """The live members of one of the launch's process groups, leader first."""
        members = []
        for pid in self._walk(key, None) or list_pids():
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == group and is_running(pid):
                    members.append(pid)
        return sorted(members, key=lambda pid: (pid != group, pid))

    async def ports(self, key: str, last: LastPorts) -> list[int]:
        pids = self._walk(key, _SMALL_TREE)
        if pids is None:
            pids = [row.pid for row in self._started_by(await self._recent_table(), key)]
            # The table may have caught the first program before it had its session and its mark.
            if (session := self._sessions.get(key)) and session.ended is None:
                pids = list({session.leader, *pids})
        elif pids == last.pids or any(holds_socket(pid, _FEW_DESCRIPTORS) for pid in pids):
            return await last.of(pids)
        else:
            return []
        if len(pids) <= 1 and not HAS_PROC:
            return listening_ports(pids)
        return await asyncio.to_thread(listening_ports, pids)

    def _survey(self, keys: list[str]) -> dict[str, list[Row]]:
        table = self._scan(only_new=False)
        return {key: self._started_by(table, key) for key in keys}

    def _scan(self, only_new: bool) -> Table:
        # This keeper bears a launch's mark if a client inside an earlier keeper's terminal made it.
        table = self._table = Table({self.keeper, os.getpid()}, self._table, only_new)
        if not only_new:
            self._scanned = time.monotonic()
        return table

    def _started_by(self, table: Table, key: str) -> list[Row]:
        return table.started_by(mark_of(self.home_identity, key), self._sessions.get(key))

    async def _recent_table(self) -> Table:
        """The last table will do unless a process has appeared since."""
        async with self._updating:
            fresh = time.monotonic() - self._scanned < _TABLE_LIFE
            if fresh and self._table and self._table.pids.issuperset(list_pids()):
                return self._table
            return await asyncio.to_thread(self._scan, only_new=fresh)

    def _walk(self, key: str, most: int | None) -> list[int] | None:
        """The launch's pids, without a pass over all. None if that cannot be, or past `most`."""
        session = self._sessions.get(key)
        if not (_CAN_WALK and self.keeper and session):
            return None
        pids = [session.leader] if session.ended is None else []
        if orphans := self._keepers_orphans():
            mark = mark_of(self.home_identity, key)
            pids += [pid for pid in orphans if pid not in pids and read_mark(pid) == mark]
        for pid in pids:
            if most is not None and len(pids) > most:
                return None
            pids += children_of(pid)
        return pids

    def _keepers_orphans(self) -> list[int]:
        children = read_proc(f"{self.keeper}/task/{self.keeper}/children")
        if children != self._keepers_children:
            self._keepers_children = children
            self._orphans = list(set(map(int, children.split())) - self._leaders - {os.getpid()})
        return self._orphans


def _living(rows: list[Row]) -> list[Row]:
    return sorted((row for row in rows if not row.zombie), key=lambda row: (row.started, row.pid))


def _signal_all(rows: list[Row], numbers: Iterable[int]) -> list[Row]:
    """Returns the living that took the signals."""
    # A signal to a group also reaches a child that is being forked, which no listing can. Groups
    # whose session is led by a stranger may hold strangers, and get theirs one by one.
    pids = {row.pid for row in rows}
    targets: dict[int, None] = {}
    reached = []
    for row in sorted(rows, key=lambda row: (row.started, row.pid)):
        now = read_row(row.pid)
        if now and now.started != row.started:
            continue
        whole = row.session in pids or read_row(row.session) is None
        if whole and row.session > 1 and row.group != os.getpgrp():
            targets[-row.group] = None
            if now and now.group != row.group:
                targets[row.pid] = None
        elif now:
            targets[row.pid] = None
        if now and not now.zombie and _send(row.pid, 0):
            reached.append(row)
    for number in numbers:
        for target in targets:
            _send(target, number)
    return reached


def _send(target: int, number: int) -> bool:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


async def _until_gone(rows: list[Row], deadline: float) -> None:
    """They are not the daemon's children, so their deaths raise no event here."""
    delay = 0.001
    rows = list(rows)
    while rows and (left := deadline - time.monotonic()) > 0:
        if is_alive(rows[-1]):
            await asyncio.sleep(min(delay, left))
            delay = min(delay * 1.5, 0.02)
        else:
            rows.pop()
