"""The daemon's end of a PTY."""

import asyncio
import contextlib
import fcntl
import io
import os
import signal
import sys
import termios
from collections.abc import Callable

from termkeep.api.errors import InvalidArgs
from termkeep.host.features import HAS_PROC
from termkeep.host.interface import Modes, Process
from termkeep.host.ports import LastPorts
from termkeep.host.posix.processes import Processes
from termkeep.host.posix.procfs import is_exiting
from termkeep.host.posix.signals import parse_signal
from termkeep.host.posix.spawn import set_size
from termkeep.host.posix.table import describe
from termkeep.host.posix.writer import Writer, has_unread, open_slave, opened_slave
from termkeep.host.probe import make_probe

if sys.platform == "win32":
    raise ImportError("POSIX only")

_READ = 4096  # no kernel gives more at a time
_TIOCSIG = 0x2000745F if sys.platform == "darwin" else 0x40045436
_CTRL_C = b"\x03"


class PosixPty:
    def __init__(
        self,
        key: str,
        pid: int,
        tty: str,
        master: int,
        processes: Processes,
        release: Callable[[str], None],
    ) -> None:
        self.key = key
        self.pid = pid
        self.probe = make_probe(master, tty, pid)
        self._tty = tty
        self._master = master
        self._file = io.FileIO(master, "r")  # reports "nothing yet" without raising
        self._processes = processes
        self._last_ports = LastPorts()
        self._release = release
        self._loop = asyncio.get_running_loop()
        self._writer = Writer(master, tty)
        self._running = True
        self._at_end = False
        self._slave: int | None = None
        self._on_readable: Callable[[], object] | None = None

    def watch(self, on_readable: Callable[[], object]) -> None:
        self._on_readable = on_readable
        if not self._at_end:
            self._loop.add_reader(self._master, on_readable)

    def read(self, limit: int = 65536) -> bytes | None:
        if self._at_end:
            return None
        pieces = []
        read = self._file.read
        piece: bytes | None = None
        try:
            for _ in range(max(limit // _READ, 1)):
                if not (piece := read(min(limit, _READ))):
                    break
                pieces.append(piece)
        except OSError:  # Linux's end of file, where macOS gives an empty read
            piece = b""
        if pieces or piece is None:
            return b"".join(pieces)
        if self._hold_open():
            return b""
        self._stop()
        return None

    def program_exited(self) -> None:
        self._running = False
        self._writer.clear()
        self._close_slave()
        if self._on_readable:
            self.watch(self._on_readable)

    @property
    def unwritten(self) -> int:
        return len(self._writer.queue)

    def write(self, data: bytes) -> None:
        if self._running and not self._at_end:
            self._writer.write(data)

    async def written(self) -> None:
        await self._writer.emptied.wait()

    def has_unread_input(self) -> bool:
        with contextlib.suppress(OSError), opened_slave(self._tty) as slave:
            return bool(self.unwritten) or has_unread(slave)
        return False

    def modes(self) -> Modes | None:
        flags = self._local_flags()
        if flags is None:
            return None
        return Modes(*(bool(flags & flag) for flag in (termios.ICANON, termios.ECHO, termios.ISIG)))

    def resize(self, cols: int, rows: int) -> None:
        if not self._at_end:
            with contextlib.suppress(OSError):
                set_size(self._master, cols, rows)

    def interrupt(self) -> None:
        flags = self._local_flags()
        if flags is None:
            return
        self._writer.clear()
        with contextlib.suppress(OSError, termios.error), opened_slave(self._tty) as slave:
            termios.tcflush(slave, termios.TCIFLUSH)
        if flags & termios.ISIG:
            # Typing the character would also make the kernel discard output not yet read here.
            # On macOS so would TIOCSIG, which is left for a job that is another user's.
            if not HAS_PROC and (group := self._group()):
                with contextlib.suppress(OSError):
                    os.killpg(group, signal.SIGINT)
                    return
            with contextlib.suppress(OSError):
                fcntl.ioctl(self._master, _TIOCSIG, signal.SIGINT)
                return
        self.write(_CTRL_C)

    def foreground(self) -> list[Process]:
        return [describe(pid) for pid in self._job()]

    def signal_foreground(self, name: str, spare: int | None = None) -> None:
        number = parse_signal(name)
        group = self._group()  # read once, as the shell may take the terminal back at any moment
        job = self._processes.job(self.key, group) if group else []
        targets = [pid for pid in job if pid != spare]
        if job and spare not in job:
            targets = [-group]  # reaches a child that is being forked, too
        refused = []
        for target in filter(None, targets):
            try:
                os.kill(target, number)
            except ProcessLookupError:
                pass
            except PermissionError:
                refused.append(target)
        if refused and refused == targets:
            raise InvalidArgs(
                f"The foreground job (pid {job[0]}) belongs to another user and takes no signal.",
                "Interrupt it without a signal, which is Ctrl-C.",
            )

    async def ports(self, spare: int | None = None) -> list[int]:
        return await self._processes.ports(self.key, self._last_ports, spare)

    def close(self) -> None:
        if not self._file.closed:
            self._stop()
            self._file.close()
            self._release(self.key)

    def _hold_open(self) -> bool:
        """A program that has closed its terminal can open /dev/tty again, to ask for a password."""
        if self._running and self._slave is None and sys.platform == "linux":
            if is_exiting(self.pid):
                # Reading goes on once the keeper has told of the exit. Hundreds can come before
                # that, as at a `stop`, and there is no descriptor to spare for each.
                self._loop.remove_reader(self._master)
                return True
            with contextlib.suppress(OSError):
                self._slave = open_slave(self._tty)
                return True
        return False

    def _close_slave(self) -> None:
        if self._slave is not None:
            os.close(self._slave)
            self._slave = None

    def _stop(self) -> None:
        if not self._at_end:
            self._at_end = True
            self._loop.remove_reader(self._master)
            self._writer.clear()
            self._close_slave()

    def _local_flags(self) -> int | None:
        if self._at_end:
            return None
        try:
            return int(termios.tcgetattr(self._master)[3])
        except termios.error:
            return None

    def _group(self) -> int:
        """The foreground process group, or 0."""
        if self._at_end:
            return 0
        try:
            return max(os.tcgetpgrp(self._master), 0)
        except OSError:
            return 0

    def _job(self) -> list[int]:
        group = self._group()
        return self._processes.job(self.key, group) if group else []
