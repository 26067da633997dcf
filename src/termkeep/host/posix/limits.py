"""The umask, limits and niceness that a program takes over from the client that asked for it."""

import os
import resource
import sys

if sys.platform == "win32":
    raise ImportError("POSIX only")

# Those that harm a program most when they are too low come first.
_NAMES = (
    "FSIZE CPU AS DATA NPROC NOFILE STACK CORE MEMLOCK MSGQUEUE NICE RSS RTPRIO RTTIME SIGPENDING"
)
_FATAL, _LIFTED = _NAMES.split()[:4], _NAMES.split()[:5]
_PRIORITY = "PRIORITY"  # the niceness travels with the limits, as in limits.conf
RESOURCES = {
    name: number
    for name in _NAMES.split()
    if (number := getattr(resource, f"RLIMIT_{name}", None)) is not None
}
# As this process got them. One that someone lowers later, as with prlimit, is meant to hold.
_FROM_CLIENT = {name: resource.getrlimit(RESOURCES[name])[1] for name in _FATAL}
# macOS calls its hard limit on descriptors unlimited, yet may refuse a soft one above OPEN_MAX.
_MAX_DESCRIPTORS = 10240 if sys.platform == "darwin" else 65536


def inherited() -> tuple[int | None, dict[str, list[int]]]:
    """This process's umask and limits."""
    # Reading the umask means setting it. A file that another thread makes meanwhile is private.
    umask = os.umask(0o077)
    os.umask(umask)
    limits = {name: list(resource.getrlimit(number)) for name, number in RESOURCES.items()}
    return umask, limits | {_PRIORITY: [os.getpriority(os.PRIO_PROCESS, 0)] * 2}


def apply_limits(limits: dict[str, list[int]]) -> None:
    """Take on these limits, as far as this process is allowed to."""
    for name, (soft, hard) in limits.items():
        if name == _PRIORITY:
            _set_niceness(soft)
        number = RESOURCES.get(name)
        if number is None or _set(number, soft, hard):
            continue
        allowed = resource.getrlimit(number)[1]
        _set(number, _lower(soft, allowed), _lower(hard, allowed))


def falls_short_of(limits: dict[str, list[int]]) -> bool:
    """Whether this process has inherited a lower limit than these, of a kind that ends programs."""
    for name in limits.keys() & _FATAL:
        asked, given = limits[name][0], resource.getrlimit(RESOURCES[name])[1]
        if _lower(asked, given) != asked and given == _FROM_CLIENT[name]:
            return True
    return False


def lift_restrictions() -> None:
    """Undo what the client that started this process held back, as far as that is allowed."""
    for name in _LIFTED:
        hard = resource.getrlimit(RESOURCES[name])[1]
        _set(RESOURCES[name], hard, hard)
    _set_niceness(min(os.getpriority(os.PRIO_PROCESS, 0), 0))
    if sys.platform == "linux":
        try:
            os.sched_setaffinity(0, range(os.sysconf("SC_NPROCESSORS_CONF")))
            os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        except OSError:
            pass


def raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if _lower(soft, _MAX_DESCRIPTORS) == soft:
        _set(resource.RLIMIT_NOFILE, _lower(hard, _MAX_DESCRIPTORS), hard)


def descriptor_limit() -> int:
    return _lower(resource.getrlimit(resource.RLIMIT_NOFILE)[0], _MAX_DESCRIPTORS)


def _set_niceness(niceness: int) -> None:
    try:  # noqa: SIM105 (contextlib is slow to import)
        os.setpriority(os.PRIO_PROCESS, 0, niceness)
    except (OSError, OverflowError):
        pass


def _set(number: int, soft: int, hard: int) -> bool:
    try:
        resource.setrlimit(number, (soft, hard))
    except (OSError, ValueError, OverflowError):
        return False
    return True


def _lower(*limits: int) -> int:
    return min(limits, key=lambda limit: (limit == resource.RLIM_INFINITY, limit))
