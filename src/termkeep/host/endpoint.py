"""How a client reaches the daemon. Standard library only, and quick to import."""

from termkeep.host.posix.endpoint import Link, connect
from termkeep.host.posix.limits import inherited

__all__ = ["Link", "connect", "inherited"]
