"""Finding, and ending, every process that a launch started."""

import asyncio
import contextlib
import os
import sys
import time

from termkeep.host.features import HAS_PROC
from termkeep.host.interface import Process, Survivor
from termkeep.host.ports import LastPorts, listening_ports
from termkeep.host.posix import ending
from termkeep.host.posix.marks import is_mark, mark_of, process_clock
from termkeep.host.posix.procfs import children_of, holds_socket, read_proc
from termkeep.host.posix.servers import detached_trees
from termkeep.host.posix.table import (
    Row,
    Session,
    Table,
    describe,
    is_running,
    list_pids,
    living,
    read_mark,
)

if sys.platform == "win32":
    raise ImportError("POSIX only")

GRACE = 2.0  # seconds, where no daemon is there to say otherwise
_HOLDER_EXIT_LIMIT = 0.5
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
        self._leaders: set[int] = set()  # the first programs that still run, and their holders
        self._table: Table | None = None
        self._scanned = 0.0
        self._updating = asyncio.Lock()
        self._orphans: dict[int, tuple[bytes, list[int]]] = {}  # by reaper, with all its children

    @property
    def keys(self) -> list[str]:
        return list(self._sessions)

    def started(self, key: str, session: Session) -> None:
        self._sessions.pop(key, None)
        self._sessions[key] = session
        if session.ended is None:
            self._leaders |= {session.leader, session.reaper}
        if len(self._sessions) > _MAX_SESSIONS + len(self._leaders):
            del self._sessions[next(k for k, s in self._sessions.items() if s.ended is not None)]

    def exited(self, key: str, ended: float, adopted: tuple[int, ...] = ()) -> None:
        if (session := self._sessions.get(key)) and session.ended is None:
            self._sessions[key] = session._replace(ended=ended, adopted=adopted)
            self._leaders -= {session.leader, session.reaper}

    def keeper_lost(self) -> None:
        """Exits go unreported from now on, so a first program's pid no longer proves anything."""
        self.keeper = 0
        for key in self._sessions:
            self.exited(key, process_clock())

    async def of(self, keys: list[str]) -> dict[str, list[Process]]:
        def look() -> dict[str, list[Process]]:
            return {
                key: [describe(row.pid) for row in living(rows)]
                for key, rows in self._survey(keys).items()
            }

        return await asyncio.to_thread(look)

    async def end(self, keys: list[str], grace: float) -> list[Survivor]:
        own = [session for key in keys if (session := self._sessions.get(key))]
        leaders = {session.leader for session in own}
        shells = {session.leader for session in own if session.orphans == "program"}
        survivors = await ending.end(
            lambda: [row for rows in self._survey(keys).values() for row in rows],
            lambda rows: detached_trees(rows, leaders, shells),
            grace,
        )
        table = self._table
        assert table
        if not survivors:
            # A holder goes once it has reaped the last of them, and reported the exit.
            holders = list(filter(None, (self._holder(table, key) for key in keys)))
            await ending.until_gone(holders, time.monotonic() + _HOLDER_EXIT_LIMIT)
        others = list(self._sessions.values())
        strays = {row for session in own for row in table.strays(session, others)}
        return survivors + [ending.survivor(row, "unclaimed") for row in living(list(strays))]

    def job(self, key: str, group: int) -> list[int]:
        """The live members of one of the launch's process groups, leader first."""
        members = []
        for pid in self._walk(key, None) or list_pids():
            with contextlib.suppress(OSError):
                if os.getpgid(pid) == group and is_running(pid):
                    members.append(pid)
        return sorted(members, key=lambda pid: (pid != group, pid))

    async def ports(self, key: str, last: LastPorts, spare: int | None) -> list[int]:
        pids = self._walk(key, _SMALL_TREE)
        if pids is None:
            pids = [row.pid for row in self._started_by(await self._recent_table(), key)]
            # The table may have caught the first program before it had its session and its mark.
            if (session := self._sessions.get(key)) and session.ended is None:
                pids = list({session.leader, *pids})
        elif pids == last.pids or any(
            holds_socket(pid, _FEW_DESCRIPTORS) for pid in pids if pid != spare
        ):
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
        rows = table.started_by(mark_of(self.home_identity, key), self._sessions.get(key))
        holder = self._holder(table, key)
        return [row for row in rows if row is not holder]

    def _holder(self, table: Table, key: str) -> Row | None:
        return table.holder_of(mark_of(self.home_identity, key), self._sessions.get(key))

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
        mark = mark_of(self.home_identity, key)
        if session.orphans == "program" and session.ended is None:
            pids = [session.leader]
        elif session.orphans != "holder":
            pids = [session.leader] if session.ended is None else []
            pids += [
                pid
                for pid in self._orphans_of(session.reaper)
                if pid not in pids and self._is_launchs(pid, mark, session)
            ]
        elif read_mark(session.reaper) == mark:
            pids = children_of(session.reaper)
        elif session.ended is not None:
            return []  # a holder outlives all its descendants
        else:
            return None
        for pid in pids:
            if most is not None and len(pids) > most:
                return None
            pids += children_of(pid)
        return pids

    @staticmethod
    def _is_launchs(orphan: int, mark: int, session: Session) -> bool:
        found = read_mark(orphan)
        return found == mark or (orphan in session.adopted and not is_mark(found))

    def _orphans_of(self, reaper: int) -> list[int]:
        children = read_proc(f"{reaper}/task/{reaper}/children")
        known, orphans = self._orphans.get(reaper, (b"", []))
        if children != known:
            orphans = list(set(map(int, children.split())) - self._leaders - {os.getpid()})
            self._orphans[reaper] = children, orphans
        return orphans


def end_descendants(keepers: set[int], daemons: set[int]) -> list[Survivor]:
    """For a client that has to do without a daemon, and so knows no launch."""

    def survey() -> list[Row]:
        table = Table(keepers | daemons | {os.getpid()}, None)
        rows = table.with_descendants([row for pid in keepers for row in table.children(pid)])
        return [row for row in rows if not row.holder]

    def detached(rows: list[Row]) -> list[list[Row]]:
        return detached_trees(rows, (), [row.pid for row in rows if row.parent in keepers])

    return asyncio.run(ending.end(survey, detached, GRACE))
