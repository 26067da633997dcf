"""The terminal that the person who runs `termkeep attach` sits at."""

import sys

if sys.platform == "win32":
    from termkeep.host.windows.console import Console
else:
    from termkeep.host.posix.console import Console

__all__ = ["Console"]
