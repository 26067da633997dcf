"""Pipes to other processes. Standard library only."""

import os
import select
import sys


def uninterrupted(argv: list[str]) -> tuple[list[str], int]:
    """The argv and creation flags for a child that may ask for a password but ignores Ctrl-C."""
    if sys.platform == "win32":
        return argv, 0x200  # CREATE_NEW_PROCESS_GROUP
    return ["/bin/sh", "-c", 'trap "" INT; exec "$@"', "sh", *argv], 0


def has_reader(descriptor: int) -> bool:
    """False once nobody can read what is written here. Windows tells only on a write."""
    if sys.platform == "win32":
        return True
    poller = select.poll()
    poller.register(descriptor, 0)  # errors and hang-ups are always reported
    # macOS cannot poll a device, and calls its descriptor invalid.
    return not any(events & ~select.POLLNVAL for _, events in poller.poll(0))


def shows_colour(descriptor: int) -> bool:
    """Whether it is a terminal that obeys escape sequences, as Windows' own may not."""
    if sys.platform == "win32" and os.isatty(descriptor):
        from termkeep.host.windows.console import obeys_escapes

        return obeys_escapes(descriptor)
    return os.isatty(descriptor)
