"""Who is calling. Every transport fills in one of these."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from termkeep.api.errors import InvalidArgs
from termkeep.core.masking import Masker
from termkeep.daemon.settings import Settings


@dataclass(slots=True)
class Caller:
    """A reader, with the directory, environment and settings that its calls bring."""

    interface: str  # cli, mcp, python, http, web or attach
    workspace: str
    reader: str
    cwd: str
    env: dict[str, str]
    since: float  # when it connected, in seconds since the epoch
    umask: int | None = None
    limits: dict[str, list[int]] = field(default_factory=dict)
    person: bool = False
    input_guard: bool = True
    relayed: bool = False  # by another machine's daemon, so its calls go no further
    is_sub: bool = False  # an agent that another has started for one task
    settings: Settings = field(default_factory=Settings)
    # Large replies are made one at a time, each once the client has taken those before it.
    rendering: asyncio.Lock = field(default_factory=asyncio.Lock)
    drain: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0)
    default_shell: str | None = None  # over MCP, the terminal meant when none is named
    told_cwds: dict[str, str] = field(default_factory=dict)  # by terminal id, to name only a change
    # For each remote terminal whose streams it is reading, a masker for each stream.
    far_streams: dict[str, dict[str, Masker]] = field(default_factory=dict)

    @property
    def who(self) -> str:
        """Its name in a terminal's history."""
        return "person" if self.person else self.interface

    def path(self, path: str) -> str:
        """`path` as the caller means it: from its directory, with its own home for `~`."""
        if (path == "~" or path.startswith("~/")) and "HOME" in self.env:
            path = self.env["HOME"] + path[1:]
        return os.path.normpath(os.path.join(self.cwd, os.path.expanduser(path)))

    def directory(self, path: str) -> str:
        found = self.path(path)
        if not os.path.isdir(found):
            raise InvalidArgs(
                f"The directory {found!r} does not exist.",
                f"Create it, or give another cwd. A relative one starts from {self.cwd}.",
            )
        return found


def workspace_of(cwd: str) -> str:
    """The git root of a directory, else the directory."""
    folder = cwd = os.path.realpath(cwd)
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return cwd
    return folder
