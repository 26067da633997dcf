"""Words as one line, in the way of this system's shells."""

import sys

if sys.platform == "win32":
    from termkeep.host.windows.command_line import join, split
else:
    from shlex import join, split

__all__ = ["join", "split"]
