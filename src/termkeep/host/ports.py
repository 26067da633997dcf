"""The TCP ports on which processes listen."""

import asyncio
import contextlib
import sys

from termkeep.host import features


class LastPorts:
    """Spares a look through all the descriptors of processes whose ports cannot have changed."""

    def __init__(self) -> None:
        self.pids: list[int] | None = None  # whose ports are known
        self._known: tuple[object, list[int]] = None, []

    async def of(self, pids: list[int]) -> list[int]:
        now, (then, ports) = _circumstances(pids), self._known
        if now is None or now != then:
            ports = await asyncio.to_thread(listening_ports, pids)
            if now is not None and now == _circumstances(pids):
                self.pids, self._known = pids, (now, ports)
        return list(ports)


def _circumstances(pids: list[int]) -> object:
    if sys.platform == "linux" and features.HAS_PROC:
        from termkeep.host.ports_linux import circumstances

        return circumstances(pids)
    return None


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
