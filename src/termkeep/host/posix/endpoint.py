"""A client's connection to the daemon."""

import _socket
import time

from termkeep.host import reaching
from termkeep.host.paths import run_folder
from termkeep.host.posix.address import check_private, dial

_PATIENCE = 15.0  # seconds for another client's start, or an old daemon's exit
_NO_SIGPIPE = getattr(_socket, "MSG_NOSIGNAL", 0)


class Link:
    """A byte stream. One thread may send while another receives."""

    def __init__(self, connection: _socket.socket) -> None:
        self._socket = connection

    def send(self, data: bytes) -> None:
        self._socket.sendall(data, _NO_SIGPIPE)

    def receive(self) -> bytes:
        """Empty at the end."""
        return self._socket.recv(65536)

    def close(self) -> None:
        try:  # noqa: SIM105 (contextlib is slow to import)
            self._socket.shutdown(_socket.SHUT_RDWR)  # wakes a thread that is blocked receiving
        except OSError:
            pass
        self._socket.close()


def connect(home: str, daemon_argv: list[str] | None) -> Link:
    """Connect to the daemon of `home`. With `daemon_argv`, start it if none runs.

    The connection may be made before the daemon is up. If it never comes up, the link ends.
    """
    deadline = time.monotonic() + _PATIENCE
    try:
        while (connection := _dial(home)) is None:
            if daemon_argv is None:
                raise reaching.no_daemon()
            if time.monotonic() > deadline:
                raise reaching.no_answer(home)
            from termkeep.host.posix.autostart import start_keeper

            if connection := start_keeper(home, daemon_argv):
                break
            time.sleep(0.01)
    except OSError as error:
        raise reaching.unusable(home, error) from error
    return Link(connection)


def _dial(home: str) -> _socket.socket | None:
    """None if nobody listens."""
    try:
        check_private(run_folder(home))
        return dial(home)
    except (FileNotFoundError, ConnectionError):
        return None
