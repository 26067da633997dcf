"""The terminal that the person who runs `termkeep attach` sits at."""

from termkeep.host.posix.console import Console

__all__ = ["Console"]
