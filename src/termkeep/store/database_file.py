"""The database's file, which may be damaged, deleted, or on a disk that is full."""

import json
import logging
import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from termkeep.api.errors import Unreachable
from termkeep.store import salvage

FORMAT = 1
SET_ASIDE = "set-aside"  # the folder, beside the database, for damaged ones

# 0.1.0 made a database without the last two tables, and passes over them.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS terminals (id TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS commands (
    terminal TEXT, number INTEGER, record TEXT NOT NULL, PRIMARY KEY (terminal, number)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS readers (
    terminal TEXT, reader TEXT, record TEXT NOT NULL, PRIMARY KEY (terminal, reader)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS events (seq INTEGER PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS inboxes (reader TEXT PRIMARY KEY, record TEXT NOT NULL);
"""
_FEW_PAGES, _QUICK_VACUUM = 8, 2048  # in the first no row has ever moved
_SUFFIXES = "", "-wal", "-shm"
_DAMAGE = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR

logger = logging.getLogger(__name__)


def is_damage(error: sqlite3.Error) -> bool:
    """As opposed to a full or failing disk. Text that is not UTF-8 comes with no code."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


class DatabaseFile:
    """`sql` always works for reading: it is in memory while the file cannot be made."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._wal = path.with_name(f"{path.name}-wal")
        self._aside = path.with_name(SET_ASIDE)
        self._identity: os.stat_result | None = None  # of the file that `sql` has open
        self.sql = _in_memory()
        self.intact = False  # no row has been lost, as far as can be told
        try:
            if not _size(path) and _size(self._wal):
                self.rebuild()  # SQLite would delete the log, which may hold every row
            elif _size(path) and (opened := self._open()):
                self.sql, self._identity = opened, path.stat()
                self.intact = True
        except sqlite3.Error as error:
            if not is_damage(error) and error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                raise Unreachable(
                    f"{path.absolute()} cannot be opened: {error}.",
                    "Check that it is yours, and that its disk has room and can be written to.",
                ) from None
            self.rebuild()

    def attach(self) -> None:
        """Make the file anew if it is not there. Raises OSError or sqlite3.Error."""
        with suppress(FileNotFoundError):
            if self._identity and os.path.samestat(self._path.stat(), self._identity):
                return
        if self._identity:
            logger.warning("the database was deleted or replaced, and is written again")
            self._use(_copy(self.sql, sqlite3.connect(":memory:")))
        draft = self._path.with_suffix(".new")
        try:
            draft.unlink(missing_ok=True)
            draft.touch(0o600)
            with closing(sqlite3.connect(draft)) as new:
                new.execute("PRAGMA journal_mode = OFF")
                _copy(self.sql, new)
            self._set_aside()
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)
        try:
            opened = self._open()
        except sqlite3.Error:
            self._path.unlink()  # it holds nothing that memory does not
            raise
        assert opened
        self._use(opened)
        self._identity = self._path.stat()

    def rebuild(self) -> None:
        """Go on with every row that can still be read. The damaged file is kept."""
        image = salvage.with_log(_contents(self._path), _contents(self._wal))
        rows = [row.values for row in salvage.rows_in(image)]
        self._use(_in_memory())
        self.intact = False
        with self.sql:
            for _, table, row in sorted(filter(None, map(_place, rows)), key=lambda one: one[0]):
                self.sql.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(row))})", row)
        logger.warning("the database was damaged; what can be read of it is carried over")
        with suppress(OSError, sqlite3.Error):
            self.attach()

    def erase(self, terminals: set[str]) -> None:
        """After their rows were deleted: leave their text in no other file either."""
        # Deleted rows are zeroed, but a row that once moved may have left a copy in a page's gap.
        if _FEW_PAGES < self.sql.execute("PRAGMA page_count").fetchone()[0] <= _QUICK_VACUUM:
            with suppress(sqlite3.OperationalError):  # no room for it
                self.sql.execute("VACUUM")
        self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        for path in self._aside.glob(f"*{self._path.name}*"):
            image = blanked = path.read_bytes()
            for terminal in terminals:
                if terminal.encode() in blanked:
                    blanked = salvage.without_terminal(blanked, terminal)
            if blanked != image:
                with path.open("r+b") as file:
                    file.write(blanked)

    def _use(self, sql: sqlite3.Connection) -> None:
        self.sql.close()
        self.sql, self._identity = sql, None

    def _open(self) -> sqlite3.Connection | None:
        """None for a file with no tables."""
        try:
            return self._connect("NORMAL")
        except sqlite3.OperationalError:
            # With a lock of its own, it needs no room for the index that connections share.
            return self._connect("EXCLUSIVE")

    def _connect(self, locking: str) -> sqlite3.Connection | None:
        sql = sqlite3.connect(self._path, timeout=0.5)
        try:
            sql.execute(f"PRAGMA locking_mode = {locking}")
            (found,) = sql.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise Unreachable(
                    f"{self._path.absolute()} is in storage format {found}; this termkeep reads "
                    f"up to {FORMAT}.",
                    "Upgrade termkeep, or set TERMKEEP_HOME to another folder.",
                )
            if not sql.execute("SELECT 1 FROM sqlite_master").fetchone():
                sql.close()
                return None
            sql.execute("PRAGMA journal_mode = WAL")
            sql.execute("PRAGMA synchronous = NORMAL")
            sql.execute("PRAGMA secure_delete = ON")
            sql.execute("PRAGMA temp_store = MEMORY")
            sql.executescript(_SCHEMA)
            sql.execute("SELECT 1 FROM sqlite_master").fetchone()  # opens the WAL
        except BaseException:
            sql.close()
            raise
        return sql

    def _set_aside(self) -> None:
        """Whatever lies where the database belongs."""
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        for suffix in _SUFFIXES:
            path = self._path.with_name(self._path.name + suffix)
            if suffix != "-shm" and _size(path):
                self._aside.mkdir(0o700, exist_ok=True)
                path.replace(self._aside / f"{stamp}-{path.name}")
            path.unlink(missing_ok=True)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _contents(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes()
    return b""


def _in_memory() -> sqlite3.Connection:
    sql = sqlite3.connect(":memory:")
    sql.execute("PRAGMA secure_delete = ON")
    sql.execute(f"PRAGMA page_size = {salvage.PAGE}")
    sql.executescript(f"{_SCHEMA} PRAGMA user_version = {FORMAT};")
    return sql


def _copy(source: sqlite3.Connection, target: sqlite3.Connection) -> sqlite3.Connection:
    source.backup(target)
    return target


def _place(row: list[str | int]) -> tuple[float, str, list[str | int]] | None:
    """A number that is higher for a later version of a row, its table, and its values there."""
    with suppress(ValueError, TypeError, AttributeError, LookupError):
        record = json.loads(text := str(row[-1]))
        progress = float(record.get("scanned") or record.get("end") or record.get("position") or 0)
        match row:
            case [int(), _]:  # its key is the rowid, which is not among the values
                return progress, "events", [int(record["seq"]), text]
            case [str(), _]:
                return progress, "inboxes" if "seq" in record else "terminals", row
            case [str(), key, _]:
                return progress, "commands" if isinstance(key, int) else "readers", row
    return None
