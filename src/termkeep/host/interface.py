"""What the daemon needs from an operating system."""

import asyncio
import socket
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol


@dataclass(slots=True)
class Launch:
    """A program to start on a new PTY. `argv[0]` is looked up on `env`'s PATH."""

    argv: list[str]
    cwd: str
    env: dict[str, str]
    cols: int
    rows: int
    umask: int | None = None
    limits: dict[str, list[int]] = field(default_factory=dict)
    # When set, standard input is these bytes and then end of file, instead of the PTY.
    stdin: bytes | None = None
    # The program collects every child that ends, also those that it did not start.
    reaps: bool = False


@dataclass(slots=True, frozen=True)
class Modes:
    """How the line discipline treats what is typed."""

    canonical: bool
    echo: bool
    signals: bool = True  # Ctrl-C is a signal, and not a key


@dataclass(slots=True, frozen=True)
class Process:
    pid: int
    argv: list[str]


# It serves others, it takes no signal from this user, or it may be another terminal's.
Why = Literal["serves", "refuses", "unclaimed"]


@dataclass(slots=True, frozen=True)
class Survivor(Process):
    """A process that was not ended."""

    why: Why


@dataclass(slots=True, frozen=True)
class Page:
    """The whole screen."""

    rows: list[str] = field(default_factory=list)  # but for the empty ones at the end
    row: int = 0  # the cursor's
    new_rows: int = 0  # how many of those above the cursor were printed since the last input

    def above(self) -> list[str]:
        """The rows above the cursor's, nearest first."""
        rows = self.rows[: self.row]
        return [""] * (self.row - len(rows)) + rows[::-1]


@dataclass(slots=True, frozen=True)
class Scene:
    """What the terminal shows, as evidence for or against a prompt."""

    prompt: str  # the cursor's line, up to the cursor
    alternate_screen: bool
    cursor_visible: bool
    bracketed_paste: bool
    quiet: float  # seconds since the last output or input
    answered: bool  # there has been output since the last input
    remote: bool  # the command runs in an inner shell that is behind a relay
    # Called only where the cursor's line leaves the verdict open, as a REPL's does not.
    page: Callable[[], Page] = Page
    command: str = ""  # the text of the command that runs
    listening: bool = False  # the terminal's processes had a port open at the latest look


@dataclass(slots=True, frozen=True)
class Asking:
    """The foreground job waits to be answered."""

    kind: Literal["line", "password", "keys"]
    certain: bool
    reader: Process | None = None  # the process that reads the terminal, where known


class InputProbe(Protocol):
    def typing(self) -> None:
        """Input is about to be written: until the job has taken it, its state is stale."""

    def check(self, scene: Scene) -> Asking | None:
        """The verdict at this moment. Cheap enough to call on the loop."""


class Pty(Protocol):
    """The daemon's end of one launch. `key` names it to the keeper, across daemons."""

    key: str
    pid: int
    probe: InputProbe

    def watch(self, on_readable: Callable[[], object]) -> None:
        """Call back on the loop whenever `read` has something to say."""

    def read(self, limit: int = 65536) -> bytes | None:
        """About `limit` bytes at most, without blocking: empty if none yet, None at the end."""

    @property
    def unwritten(self) -> int:
        """Bytes of input that are still queued here."""

    def write(self, data: bytes) -> None:
        """Queue input. Lines longer than the canonical limit arrive whole."""

    async def written(self) -> None:
        """Return once the queue is empty, or can never be."""

    def has_unread_input(self) -> bool:
        """Whether what was written still waits for the program. False where that cannot be told."""

    def modes(self) -> Modes | None:
        """None where the system does not tell."""

    def resize(self, cols: int, rows: int) -> None: ...

    def interrupt(self) -> None:
        """Ctrl-C, also when the input queue is full. Input that is still queued is dropped."""

    def foreground(self) -> list[Process]:
        """The foreground job, leader first. At a shell's prompt that is the shell."""

    def signal_foreground(self, name: str, spare: int | None = None) -> None:
        """Signal the foreground job but for the process `spare`. Raises InvalidArgs."""

    async def ports(self, spare: int | None = None) -> list[int]:
        """The TCP ports on which this launch's processes but `spare` listen, in order."""

    def close(self) -> None:
        """Give up the PTY, here and in the keeper."""


class Keeper(Protocol):
    """The daemon's link to the process that holds the PTYs and outlives it."""

    pid: int
    # Leads to this daemon's own home, also once that has been deleted or moved and another daemon
    # has the name. It may be relative, so it is not for other processes or for people.
    own_home: Path
    ptys: dict[str, Pty]  # by key; at first, those that an earlier daemon left
    exits: dict[str, int]  # until `listen`: the codes that no earlier daemon has acknowledged
    blob: bytes  # what an earlier daemon gave to `keep_blob`
    port: socket.socket | None  # what `hold_port` was last given, where the system can pass it on

    def listen(self, on_exit: Callable[[str, int], None], on_lost: Callable[[], None]) -> None:
        """Report each first program's exit (key, code or 128+N), and the keeper's death."""

    def acknowledge(self, key: str) -> None:
        """The exit is stored. Until then the keeper tells every new daemon of it."""

    async def spawn(self, key: str, launch: Launch) -> Pty:
        """Raises TooManyTerminals, or SpawnFailed, which names the program or the directory."""

    async def processes(self, keys: list[str]) -> dict[str, list[Process]]:
        """Every live process that these launches started, also after their PTYs were closed."""

    async def end(self, keys: list[str], grace: float) -> list[Survivor]:
        """HUP and TERM, then KILL after `grace` seconds. Returns all that may still run.

        Detached servers that serve others are spared, unless there is no `grace`.
        """

    def keep_blob(self, blob: bytes) -> None:
        """Hold these bytes, in memory only, for the next daemon."""

    async def hold_port(self, listening: socket.socket | None) -> None:
        """Keep a copy of this socket, so that nobody else can take its port between daemons."""

    def set_daemon_command(self, argv: list[str]) -> None:
        """How the keeper starts the daemon from now on."""

    async def shut_down(self) -> None:
        """The keeper exits when this daemon does, instead of starting another."""

    async def serve(self, protocol: Callable[[], asyncio.Protocol]) -> Callable[[], None]:
        """Accept this user's clients. Returns the function that stops accepting."""
