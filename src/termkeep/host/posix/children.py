"""The keeper's launches: it starts them, feeds their stdin, and keeps their exits."""

import os
import select
import sys
from contextlib import suppress

from termkeep.host.keeper import wire
from termkeep.host.posix.channel import Channel
from termkeep.host.posix.limits import inherited
from termkeep.host.posix.marks import mark_of, process_clock
from termkeep.host.posix.poller import Poller
from termkeep.host.posix.spawn import Child, SpawnError, spawn

if sys.platform == "win32":
    raise ImportError("POSIX only")

# Finished launches are remembered for their sessions, in which processes may live on.
_MAX_FINISHED = 1024
# Besides its launches' descriptors the keeper has fewer than this many.
_OWN_DESCRIPTORS = 20


class Children:
    def __init__(self, home_identity: str, poller: Poller) -> None:
        self._home_identity = home_identity
        self._poller = poller
        self._umask, self._limits = inherited()
        self._daemon: Channel | None = None
        self._highest = 0
        self._current: dict[str, Child] = {}
        self._finished: dict[str, Child] = {}
        self.running: dict[int, Child] = {}

    def introduce(self, daemon: Channel) -> None:
        """Tell a new daemon all that it has to take over."""
        self._daemon = daemon
        for child in [*self._finished.values(), *self._current.values()]:
            child.request = None
            self._describe(child, {"op": "launch"})
            self._report_exit(child)

    def forget_daemon(self) -> None:
        self._daemon = None

    def spawn(self, request: "wire.Message", stdin: bytes) -> None:
        if request["umask"] is None:
            request["umask"] = self._umask
        request["limits"] = request["limits"] or self._limits
        # Numbers are given out lowest first, and a launch has at most five at a time.
        highest = _OWN_DESCRIPTORS + 5 * len(self._current)
        self._highest = max(self._highest, highest)
        try:
            child = spawn(request, mark_of(self._home_identity, request["key"]), self._highest)
        except SpawnError as error:
            self._refuse(request["id"], *error.args)
            return
        child.request = request["id"]
        self._finished.pop(child.key, None)
        self._current[child.key] = self.running[child.pid] = child
        assert child.report is not None
        self._poller.watch(child.report, select.POLLIN, lambda: self._conclude_exec(child))
        if child.stdin is not None:
            child.unfed = memoryview(stdin)
            self._poller.watch(child.stdin, select.POLLOUT, lambda: self._feed(child))

    def reaped(self, pid: int, status: int) -> None:
        if child := self.running.pop(pid, None):
            self._conclude_exec(child)
            code = os.waitstatus_to_exitcode(status)
            child.code = code if code >= 0 else 128 - code
            child.ended = process_clock()
            self._report_exit(child)

    def acknowledge(self, key: str) -> None:
        if (child := self._current.get(key)) and child.code is not None:
            child.acknowledged = True
            child.close("slave")
            self._retire_if_finished(child)

    def close(self, key: str) -> None:
        if child := self._current.get(key):
            self._stop_feeding(child)
            child.close("master", "slave")
            self._retire_if_finished(child)

    def groups(self) -> set[int]:
        """The process groups of the first programs, and of the foreground jobs."""
        groups = set(self.running)
        for child in self.running.values():
            if child.master is not None:
                with suppress(OSError):
                    groups.add(os.tcgetpgrp(child.master))
        return {group for group in groups if group > 1}

    def _conclude_exec(self, child: Child) -> None:
        if child.report is None:
            return
        failure = os.read(child.report, 64).decode().split()
        self._poller.forget(child.report)
        child.close("report")
        if child.request is None:
            return  # an earlier daemon asked; the present one learns of a failure as exit 127
        if failure:
            self.close(child.key)
            child.acknowledged = True
            self._current.pop(child.key, None)
            self._refuse(child.request, failure[0], int(failure[1]))
        else:
            self._describe(child, {"op": "reply", "id": child.request})

    def _feed(self, child: Child) -> None:
        assert child.stdin is not None
        try:
            child.unfed = child.unfed[os.write(child.stdin, child.unfed) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._stop_feeding(child)
        if not child.unfed:
            self._stop_feeding(child)

    def _stop_feeding(self, child: Child) -> None:
        child.unfed = memoryview(b"")
        self._poller.forget(child.stdin)
        child.close("stdin")

    def _retire_if_finished(self, child: Child) -> None:
        if child.acknowledged and child.master is None:
            self._finished[child.key] = self._current.pop(child.key)
            if len(self._finished) > _MAX_FINISHED:
                del self._finished[next(iter(self._finished))]

    def _refuse(self, request: int, step: str, number: int) -> None:
        self._tell({"op": "reply", "id": request, "failed": step, "errno": number})

    def _describe(self, child: Child, message: "wire.Message") -> None:
        message["launch"] = {
            "key": child.key,
            "pid": child.pid,
            "tty": child.tty,
            "open": child.master is not None,
            "ended": child.ended,
        }
        self._tell(message, child.master)

    def _report_exit(self, child: Child) -> None:
        if child.code is not None and not child.acknowledged:
            self._tell({"op": "exit", "key": child.key, "code": child.code, "ended": child.ended})

    def _tell(self, message: "wire.Message", descriptor: int | None = None) -> None:
        if self._daemon:
            self._daemon.send(message, descriptor=descriptor)
