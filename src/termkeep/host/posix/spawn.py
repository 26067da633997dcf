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
from contextlib import suppress

from termkeep.host.features import HAS_PROC
from termkeep.host.keeper import wire
from termkeep.host.posix.holder import close_others, hold
from termkeep.host.posix.limits import apply_limits, falls_short_of
from termkeep.host.posix.marks import process_clock, take_mark
from termkeep.host.posix.oneself import adopt_orphans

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

    # What passes from one keeper to the next.
    FACTS = (
        *("key", "serial", "pid", "tty", "started", "orphans", "reaper", "adopted"),
        *("code", "ended", "acknowledged"),
    )
    DESCRIPTORS = "master", "slave", "stdin"

    def __init__(self, key: str) -> None:
        self.key = key
        self.serial = int.from_bytes(os.urandom(8))  # names it in a holder's report
        self.pid = 0
        self.started = process_clock()
        self.orphans = "keeper"  # who gets them: the `keeper`, a `holder` or the `program`
        self.reaper = os.getpid()  # the program's parent
        self.adopted: list[int] = []  # the orphans that the program had when it ended
        self.tty = ""
        self.master: int | None = None
        self.slave: int | None = None
        # Ends at the exec. Before that it tells the pid under a holder, and why a start failed.
        self.report: int | None = None
        self.reported = b""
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


def spawn(request: "wire.Message", mark: int, exits: int, highest_descriptor: int) -> Child:
    """Fork, without waiting for the exec."""
    child = Child(request["key"])
    if HAS_PROC:
        child.orphans = "program" if request.get("reaps") else "holder"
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
                _become(request, child, mark, stdin, report, exits, highest_descriptor)
            if child.orphans == "holder":
                child.reaper = child.pid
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
    request: "wire.Message",
    child: Child,
    mark: int,
    stdin: int | None,
    report: int,
    exits: int,
    highest: int,
) -> None:
    """The child's side of the fork. Never returns."""
    step = "fork"
    try:
        if child.orphans == "holder":
            os.setsid()  # before the mark, which would make the keeper's session the launch's
            take_mark(mark, {})
            adopt_orphans()
            if pid := os.fork():
                with suppress(OSError):
                    os.write(report, b"pid %d\n" % pid)
                hold({pid: child.serial}, exits, highest)
        elif child.orphans == "program":
            adopt_orphans()
        step = "pty"
        assert child.slave is not None
        os.login_tty(child.slave)
        if stdin is not None:
            os.dup2(stdin, 0)
        take_mark(mark, request["env"])
        # Now, and not only at the exec: a slow disk must not keep the lock or other PTYs open.
        close_others([report], highest)
        reset_signals(CAUGHT + IGNORED)
        os.umask(request["umask"])
        step = "cwd"
        os.chdir(request["cwd"])
        step = "limits"
        apply_limits(request["limits"])
        if falls_short_of(request["limits"]):
            raise PermissionError(errno.EPERM, step)
        step = "program"
        os.execvpe(request["argv"][0], request["argv"], request["env"])
    except BaseException as error:
        os.write(report, f"{step} {getattr(error, 'errno', None) or errno.EINVAL}\n".encode())
    finally:
        os._exit(127)
