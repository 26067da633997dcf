"""The way to a daemon. This and the next layers import the standard library only."""

import os
import sys
import time
from typing import Protocol

from termkeep.api import wire
from termkeep.api.errors import Unreachable
from termkeep.host import endpoint, paths

_LAST_WORDS = 500
_OFFER_PAUSE = 10.0  # seconds in which another failed start is taken for this installation's own


class Gone(Unreachable):
    """The far container has ended, so dialling again is of no use."""


class Link(Protocol):
    """A byte stream. One thread may send while another receives, and a third closes it."""

    def send(self, data: bytes, /) -> None:
        """Raises OSError only if the last byte has not gone."""

    def receive(self) -> bytes:
        """Empty at the end."""

    def close(self) -> None: ...


class Route(Protocol):
    patience: float  # seconds to go on dialling after a link has dropped
    by_port: bool  # it depends on the port and token of `serve`

    def dial(self, start: bool) -> Link:
        """Raises Unreachable. With `start`, a daemon is started if there is none."""

    def context(self) -> wire.Frame:
        """What the greeting tells the daemon of this process."""

    def check_start(self, dialled: float) -> None:
        """After a link has ended unanswered: raises Unreachable if the daemon cannot come up."""


class Local:
    """This user's daemon on this machine."""

    patience = 0.0  # the keeper holds the socket open between daemons
    by_port = False

    def __init__(self, home: str | None = None) -> None:
        self.home = os.path.abspath(os.path.expanduser(home)) if home else paths.home()
        # -P: a project's own `termkeep` folder must not be taken for the package.
        self.daemon_argv = [sys.executable, "-P", "-m", "termkeep.daemon.main"]
        self._offered_until = 0.0

    def dial(self, start: bool) -> Link:
        return endpoint.connect(self.home, self.daemon_argv if start else None)

    def context(self) -> wire.Frame:
        umask, limits = endpoint.inherited()
        return {
            "daemon_argv": self.daemon_argv,
            "cwd": paths.directory(),
            "env": {name: value for name, value in os.environ.items() if name != "TERMKEEP_TOKEN"},
            "umask": umask,
            "limits": limits,
            "written": time.time(),
        }

    def check_start(self, dialled: float) -> None:
        """The keeper's installation may be gone, so this one is offered before the call fails."""
        if time.monotonic() > self._offered_until:
            endpoint.offer(self.home, self.daemon_argv)
            self._offered_until = time.monotonic() + _OFFER_PAUSE
            return
        # A keeper that tries again moves the file aside first; one that gives up leaves it.
        path = paths.daemon_errors(self.home)
        try:
            with open(path, "rb") as file:
                status = os.fstat(file.fileno())
                file.seek(max(status.st_size - _LAST_WORDS, 0))
                said = file.read(_LAST_WORDS).decode(errors="replace").strip()
        except OSError:
            return
        if said and status.st_mtime >= dialled:
            raise Unreachable(
                f"The daemon did not start. It said: {said.splitlines()[-1]}",
                f"See {path}. `termkeep daemon stop` ends what is left, for a fresh start.",
            )
