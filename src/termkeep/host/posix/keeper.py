"""The keeper: parent of every program, holder of every PTY, and starter of daemons.

It imports all that it needs at its start, since its files may be replaced while it runs, and as
little as it can, since each megabyte slows every fork. It waits nowhere but in its poller.
"""

import ctypes
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress

from termkeep.host import paths
from termkeep.host.features import HAS_PROC
from termkeep.host.keeper import wire
from termkeep.host.keeper.restart import START_LIMIT
from termkeep.host.keeper.supervisor import Supervisor, open_errors_file
from termkeep.host.posix import address
from termkeep.host.posix.channel import Channel
from termkeep.host.posix.children import Children
from termkeep.host.posix.limits import raise_descriptor_limit
from termkeep.host.posix.marks import identify_home
from termkeep.host.posix.poller import Poller
from termkeep.host.posix.procfs import children_of
from termkeep.host.posix.spawn import CAUGHT, IGNORED, reset_signals
from termkeep.host.posix.witness import testify

if sys.platform == "win32":
    raise ImportError("POSIX only")

_PR_SET_CHILD_SUBREAPER = 36


def main(arguments: list[str]) -> None:
    home, lock, listener, *daemon_argv = arguments
    if os.fork():
        os._exit(0)
    os.setsid()
    os.dup2(1, 2)  # the client waits for the end of this pipe
    if HAS_PROC:
        # Orphans come here instead of to init, which in a container may never reap them.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    Keeper(home, int(lock), int(listener), daemon_argv).run()


class Keeper(Supervisor):
    def __init__(self, home: str, lock: int, listener: int, daemon_argv: list[str]) -> None:
        super().__init__(daemon_argv)
        self._home = home
        self._lock = lock
        self._listener = socket.socket(fileno=listener)
        self._listener.setblocking(False)
        os.set_inheritable(lock, False)
        os.set_inheritable(listener, False)
        self._poller = Poller()
        self._children = Children(identify_home(home, lock), self._poller)
        self._daemon_pid: int | None = None
        self._daemon_reaped = False
        self._channel: Channel | None = None
        self._port: int | None = None
        self._asked, self._asking = socket.socketpair(type=socket.SOCK_DGRAM)
        self._signals, self._signalled = os.pipe()

    def run(self) -> None:
        os.umask(0o077)
        raise_descriptor_limit()
        self._catch_signals()
        self._poller.watch(self._asked.fileno(), select.POLLIN, lambda: testify(self._asked))
        while True:
            if self._daemon_reaped:
                self._daemon_gone()
            if self._leaving and not self._daemon_pid:
                break
            if channel := self._channel:
                events = select.POLLIN | (select.POLLOUT if channel.backlogged else 0)
                self._poller.watch(channel.fileno(), events, self._exchange)
            if self._deadline is None:
                self._poller.run_once(None)
            elif (left := self._deadline - time.monotonic()) > 0:
                self._poller.run_once(left)
            elif self._daemon_pid:
                self._deadline = None
                os.kill(self._daemon_pid, signal.SIGKILL)
            else:
                self._start_daemon()
        if self._home_exists():
            with suppress(OSError):
                os.unlink(address.socket_path(self._home))
        else:
            self._kill_programs()

    def _catch_signals(self) -> None:
        # The client that started the keeper may have ignored or blocked any of them.
        reset_signals(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP})
        os.set_blocking(self._signalled, False)
        signal.set_wakeup_fd(self._signalled, warn_on_full_buffer=False)
        for number in CAUGHT:
            signal.signal(number, lambda *_: None)
        for number in IGNORED:
            signal.signal(number, signal.SIG_IGN)
        self._poller.watch(self._signals, select.POLLIN, self._on_signals)

    def _on_signals(self) -> None:
        if signal.SIGTERM in os.read(self._signals, 4096):
            self._leaving = True
            if self._daemon_pid:
                os.kill(self._daemon_pid, signal.SIGTERM)
        self._reap()

    def _reap(self) -> None:
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if pid == 0:
                return
            if pid == self._daemon_pid:
                # Dealt with by the loop, since some of its messages may still be being obeyed.
                self._daemon_pid = None
                self._daemon_reaped = True
            else:
                self._children.reaped(pid, status)

    def _start_daemon(self) -> None:
        self._policy.starting(time.monotonic())
        try:
            self._daemon_pid, channel = self._spawn_daemon(self._policy.command)
        except (OSError, ValueError):
            self._daemon_gone()
            return
        self._channel = channel
        self._deadline = time.monotonic() + START_LIMIT
        channel.send({"op": "hello", "version": wire.VERSION, "pid": os.getpid()}, self._blob)
        channel.send({"op": "lock"}, descriptor=self._lock)
        channel.send({"op": "listener"}, descriptor=self._listener.fileno())
        channel.send({"op": "witness"}, descriptor=self._asking.fileno())
        if self._port is not None:
            channel.send({"op": "port"}, descriptor=self._port)
        self._children.introduce(channel)
        channel.send({"op": "ready"})

    def _spawn_daemon(self, argv: list[str]) -> tuple[int, Channel]:
        """Its standard input is its link to the keeper."""
        with suppress(OSError):
            errors = open_errors_file(self._home)
            os.dup2(errors, 2)
            os.close(errors)
        ours, theirs = socket.socketpair()
        try:
            link = (os.POSIX_SPAWN_DUP2, theirs.fileno(), 0)
            pid = os.posix_spawnp(argv[0], argv, os.environ, file_actions=[link])
        except (OSError, ValueError) as error:
            ours.close()
            print(f"Cannot start the daemon: {error}", file=sys.stderr, flush=True)
            raise
        finally:
            theirs.close()
        return pid, Channel(ours)

    def _daemon_gone(self) -> None:
        self._daemon_reaped = False
        while self._receive():  # its last words may be `shut_down`
            pass
        self._hang_up()
        self._plan_restart(bool(self._children.running))
        if not self._home_exists():
            self._leaving = True
        elif self._policy.failing and not self._leaving:
            self._turn_clients_away()

    def _exchange(self) -> None:
        if channel := self._channel:
            channel.flush()
            self._receive()
            if channel.ended:
                self._hang_up()

    def _receive(self) -> bool:
        frames = self._channel.receive() if self._channel else None
        for message, payload in frames or ():
            self._obey(message, payload)
        return frames is not None

    def _hang_up(self) -> None:
        if self._channel:
            self._children.forget_daemon()
            self._poller.forget(self._channel.fileno())
            self._channel.close()
            self._channel = None

    def _obey(self, message: "wire.Message", payload: bytes) -> None:
        match message["op"]:
            case "spawn":
                self._children.spawn(message, payload)
                return
            case "sync":
                self._reap()
            case "close":
                self._children.close(message["key"])
            case "acknowledge":
                self._children.acknowledge(message["key"])
            case "port":
                if self._port is not None:
                    os.close(self._port)
                self._port = message.get("descriptor")
        super()._obey(message, payload)

    def _tell(self, message: "wire.Message", payload: bytes = b"") -> None:
        if self._channel:
            self._channel.send(message, payload)

    def _turn_clients_away(self) -> None:
        with suppress(OSError):
            while True:
                self._listener.accept()[0].close()

    def _home_exists(self) -> bool:
        """A home that was deleted and made again has another lock, and another keeper."""
        try:
            return os.path.samestat(os.stat(paths.lock_path(self._home)), os.fstat(self._lock))
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            return True

    def _kill_programs(self) -> None:
        """No client can ever reach them again."""
        for group in self._children.groups():
            with suppress(OSError):
                os.killpg(group, signal.SIGKILL)
        # Each death hands the next generation to the subreaper.
        deadline = time.monotonic() + 5
        while HAS_PROC and (pids := children_of(os.getpid())) and time.monotonic() < deadline:
            for pid in pids:
                with suppress(OSError):
                    os.kill(pid, signal.SIGKILL)
            self._poller.run_once(0.1)
