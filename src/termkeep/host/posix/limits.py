"""The umask and resource limits that a program takes over from the client that asked for it."""

import os
import resource
import sys

if sys.platform == "win32":
    raise ImportError("POSIX only")

_NAMES = (
    "AS CORE CPU DATA FSIZE MEMLOCK MSGQUEUE NICE NOFILE NPROC RSS RTPRIO RTTIME SIGPENDING STACK"
)
_RESOURCES = {
    name: number
    for name in _NAMES.split()
    if (number := getattr(resource, f"RLIMIT_{name}", None)) is not None
}
# macOS calls its hard limit on descriptors unlimited, yet may refuse a soft one above OPEN_MAX.
_MAX_DESCRIPTORS = 10240 if sys.platform == "darwin" else 65536


def inherited() -> tuple[int | None, dict[str, list[int]]]:
    """This process's umask and limits."""
    # Reading the umask means setting it. A file that another thread makes meanwhile is private.
    umask = os.umask(0o077)
    os.umask(umask)
    return umask, {name: list(resource.getrlimit(number)) for name, number in _RESOURCES.items()}


def apply_limits(limits: dict[str, list[int]]) -> None:
    """Take on these limits, as far as this process is allowed to."""
    for name, (soft, hard) in limits.items():
        number = _RESOURCES.get(name)
        if number is None or _set(number, soft, hard):
            continue
        allowed = resource.getrlimit(number)[1]
        _set(number, _lower(soft, allowed), _lower(hard, allowed))


def raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if _lower(soft, _MAX_DESCRIPTORS) == soft:
        _set(resource.RLIMIT_NOFILE, _lower(hard, _MAX_DESCRIPTORS), hard)


def _set(number: int, soft: int, hard: int) -> bool:
    try:
        resource.setrlimit(number, (soft, hard))
    except (OSError, ValueError, OverflowError):
        return False
    return True


def _lower(*limits: int) -> int:
    return min(limits, key=lambda limit: (limit == resource.RLIM_INFINITY, limit))
