"""Starting a program on a new PTY. Runs in the keeper, which has one thread and so may fork."""

import errno
import fcntl
import os
import signal
import struct
import sys
import termios
import warnings  # noqa: F401 (os.execvpe imports it, which must not read files after an upgrade)
from collections.abc import Iterable

from termkeep.host.keeper import wire
from termkeep.host.posix.limits import apply_limits
from termkeep.host.posix.marks import take_mark

if sys.platform == "win32":
    raise ImportError("POSIX only")

_IUTF8 = 0x4000
# The only signals whose disposition in the keeper is not the default.
CAUGHT = signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP
IGNORED = signal.SIGPIPE, signal.SIGXFSZ


class SpawnError(Exception):
    """Its arguments are the step that failed and the errno."""


class Child:
    """A launch, as the keeper knows it. A descriptor is None once it is closed."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.pid = 0
        self.tty = ""
        self.master: int | None = None
        self.slave: int | None = None
        self.report: int | None = None  # ends at the exec; before that, tells why it failed
        self.stdin: int | None = None
        self.unfed = memoryview(b"")
        self.request: int | None = None  # the `spawn` that awaits its reply
        self.code: int | None = None
        self.ended: float | None = None
        self.acknowledged = False

    def close(self, *names: str) -> None:
        for name in names:
            if (descriptor := getattr(self, name)) is not None:
                setattr(self, name, None)
                os.close(descriptor)


def set_size(pty: int, cols: int, rows: int) -> None:
    fcntl.ioctl(pty, termios.TIOCSWINSZ, struct.pack("HHHH", rows, cols, 0, 0))


def spawn(request: "wire.Message", mark: int, highest_descriptor: int) -> Child:
    """Fork, without waiting for the exec."""
    child = Child(request["key"])
    theirs = []
    step = "pty"
    try:
        child.master, child.slave = os.openpty()
        child.tty = os.ttyname(child.slave)
        os.set_blocking(child.master, False)
        set_size(child.slave, request["cols"], request["rows"])
        attributes = termios.tcgetattr(child.slave)
        # With IXANY, the next key undoes a stray Ctrl-S.
        attributes[0] |= _IUTF8 | termios.IXANY
        termios.tcsetattr(child.slave, termios.TCSANOW, attributes)
        child.report, report = os.pipe()
        theirs.append(report)
        stdin = None
        if request["stdin"]:
            stdin, child.stdin = os.pipe()
            theirs.append(stdin)
            os.set_blocking(child.stdin, False)
        step = "fork"
        # A signal that came before the child has reset its handlers would wake the keeper's loop.
        signal.pthread_sigmask(signal.SIG_SETMASK, CAUGHT)
        try:
            child.pid = os.fork()
            if child.pid == 0:
                _become(request, mark, child.slave, stdin, report, highest_descriptor)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
    except (OSError, termios.error, struct.error) as error:
        child.close("master", "slave", "report", "stdin")
        raise SpawnError(step, getattr(error, "errno", errno.EINVAL)) from None
    finally:
        for descriptor in theirs:
            os.close(descriptor)
    # macOS discards unread output at the slave's last close, so there it is held until the
    # daemon has stored the exit.
    if sys.platform != "darwin":
        child.close("slave")
    return child


def reset_signals(numbers: Iterable[int]) -> None:
    for number in numbers:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def _become(
    request: "wire.Message", mark: int, slave: int, stdin: int | None, report: int, highest: int
) -> None:
    """The child's side of the fork. Never returns."""
    step = "pty"
    try:
        os.login_tty(slave)
        if stdin is not None:
            os.dup2(stdin, 0)
        take_mark(mark, request["env"])
        # Now, and not only at the exec: a slow disk must not keep the lock or other PTYs open.
        os.closerange(3, report)
        os.closerange(report + 1, highest + 1)
        reset_signals(CAUGHT + IGNORED)
        os.umask(request["umask"])
        step = "cwd"
        os.chdir(request["cwd"])
        step = "program"
        apply_limits(request["limits"])
        os.execvpe(request["argv"][0], request["argv"], request["env"])
    except BaseException as error:
        os.write(report, f"{step} {getattr(error, 'errno', None) or errno.EINVAL}".encode())
    finally:
        os._exit(127)
