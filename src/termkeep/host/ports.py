"""The TCP ports on which processes listen."""

import contextlib
import sys

from termkeep.host import features


def listening_ports(pids: list[int]) -> list[int]:
    """Blocks. Processes that are gone, or closed to this user, count as having none."""
    if sys.platform == "linux" and features.HAS_PROC:
        from termkeep.host.ports_linux import ports_of

        return sorted(ports_of(pids))
    import psutil

    ports: set[int] = set()
    for pid in pids:
        with contextlib.suppress(psutil.Error, OSError, RuntimeError):  # all three on macOS
            connections = psutil.Process(pid).net_connections("tcp")
            ports.update(c.laddr.port for c in connections if c.status == psutil.CONN_LISTEN)
    return sorted(ports)
