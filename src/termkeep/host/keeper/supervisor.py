"""What every keeper does for its daemons."""

import os
import time
from abc import ABC, abstractmethod
from contextlib import suppress

from termkeep.host import paths
from termkeep.host.keeper import wire
from termkeep.host.keeper.restart import RestartPolicy


class Supervisor(ABC):
    def __init__(self, daemon_argv: list[str]) -> None:
        self._policy = RestartPolicy(daemon_argv)
        self._blob = b""
        self._leaving = False
        # When to start the next daemon, or to give up on the one that is starting.
        self._deadline: float | None = 0.0

    @abstractmethod
    def _tell(self, message: "wire.Message", payload: bytes = b"") -> None:
        """Send to the daemon, if there is one."""

    def _obey(self, message: "wire.Message", payload: bytes) -> None:
        """The messages that are about no launch."""
        match message["op"]:
            case "blob":
                self._blob = payload
            case "command":
                self._policy.command = message["argv"] or self._policy.command
            case "serving":
                self._policy.came_up()
                self._deadline = None
            case "shut_down":
                self._leaving = True
        if "id" in message:
            self._tell({"op": "reply", "id": message["id"]})

    def _plan_restart(self, programs_run: bool) -> None:
        now = time.monotonic()
        self._deadline = now + self._policy.exited(now)
        if self._policy.failing and not programs_run:
            self._leaving = True


def open_errors_file(home: str) -> int:
    """For a new daemon's standard error. A crashed daemon's last words move to a second file."""
    path = paths.daemon_errors(home)
    with suppress(OSError):
        if os.path.getsize(path):
            os.replace(path, path + ".1")
    try:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
    except OSError:
        return os.open(os.devnull, os.O_WRONLY)
