"""The first client's job: take the lock, listen, and hand both to a detached keeper."""

import _socket
import contextlib
import fcntl
import os
import sys
from collections.abc import Iterator

from termkeep.api.errors import Unreachable
from termkeep.host import paths
from termkeep.host.keeper.command import keeper_command, keeper_environment
from termkeep.host.posix import address

if sys.platform == "win32":
    raise ImportError("POSIX only")

_BACKLOG = 4096  # clients wait here while a daemon starts


def start_keeper(home: str, daemon_argv: list[str]) -> _socket.socket | None:
    """A connection that waits for the new daemon. None if someone else has the lock."""
    os.makedirs(home, 0o700, exist_ok=True)
    os.makedirs(paths.run_folder(home), 0o700, exist_ok=True)
    address.check_private(paths.run_folder(home))
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as until_started:
        lock = stack.enter_context(
            _passable(os.open(paths.lock_path(home), os.O_RDWR | os.O_CREAT, 0o600))
        )
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        import subprocess  # large, and needed only by the one client that gets the lock

        listener = stack.enter_context(_passable(_listen(home)))
        # First, since a keeper whose daemon fails at once removes the socket.
        connection = address.dial(home)
        until_started.callback(connection.close)
        # The keeper forks once it has started; the process that is waited for here then exits.
        started = subprocess.run(
            keeper_command(home, str(lock), str(listener), *daemon_argv),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            cwd="/",
            env=keeper_environment(home),
            pass_fds=(lock, listener),
            start_new_session=True,
        )
        if started.returncode:
            raise Unreachable(
                f"The keeper did not start: {started.stderr.decode(errors='replace').strip()}",
                "Install termkeep again.",
            )
        until_started.pop_all()
        return connection


def _listen(home: str) -> int:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(address.socket_path(home))
    listener = _socket.socket(_socket.AF_UNIX)
    with contextlib.closing(listener), address.Address(home) as path:
        listener.bind(path)
        os.chmod(path, 0o600)
        listener.listen(_BACKLOG)
        return listener.detach()


@contextlib.contextmanager
def _passable(descriptor: int) -> Iterator[int]:
    """Move it clear of the standard streams, where it lands in a client that has closed those."""
    moved = fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 3)
    os.close(descriptor)
    try:
        yield moved
    finally:
        os.close(moved)
