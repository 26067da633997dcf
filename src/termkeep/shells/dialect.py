"""What every supported shell provides, and the parts of that which they share."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import ClassVar

from termkeep.api.errors import InvalidArgs
from termkeep.api.wire import to_bytes
from termkeep.shells.programs import shell_argv

SCRIPTS = Path(__file__).parent
_LONGEST_ARGUMENT = 30_000
_SHOWN_LINES = 10
_SHOWN_CHARACTERS = 1000
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(slots=True)
class Place:
    """Where a prompt ends and how wide its terminal is, so that our lines can erase their echo."""

    column: int = 0
    cols: int = 120

    def rows(self, width: int) -> int:
        """A line that ends in the last column takes no further row."""
        return (self.column + width - 1) // self.cols + 1

    def type(self, line: str) -> bytes:
        """The keys that enter a line, in which ROWS stands for the height of its own echo."""
        if (self.column + len(line)) % self.cols == 0:
            line += " "  # shells differ in where such a line leaves the cursor
        return line.replace("ROWS", f"{self.rows(len(line)):04}").encode() + b"\r"


@dataclass(slots=True)
class Submission:
    """One command. `cwd` and `env` hold for it alone."""

    number: int
    command: str
    cwd: str | None = None
    env: dict[str, str] = field(default_factory=dict)
    place: Place = field(default_factory=Place)
    clean_line: bool = False  # nobody has typed since the last submission


@dataclass(slots=True)
class Delivery:
    """`keys` are typed at a ready prompt, and `payload` when the shell sends a `feed` mark."""

    keys: bytes
    payload: bytes = b""


class Dialect(ABC):
    """A shell's language. Its script defines the hooks; this class speaks to them."""

    name: ClassVar[str]
    script: ClassVar[str]  # the hooks' file
    # The keys that empty the line and run a request: from the folder, and from the payload.
    run_file: ClassVar[bytes]
    run_payload: ClassVar[bytes]
    wrapper_width: ClassVar[int]  # of the line that those keys leave on the screen
    # Whether they also drop the earlier lines of an unfinished command, as Ctrl-C would.
    clears_all_lines: ClassVar[bool] = False
    listens: ClassVar[bool] = False  # whether it can open a port itself
    no_payload: ClassVar[bytes] = b"\x03"  # for a shell that asks for one when there is none

    @abstractmethod
    def launch(
        self, path: str, folder: Path, nonce: str, env: dict[str, str], start_up: bool = True
    ) -> tuple[list[str], dict[str, str]]:
        """The argv and environment of the hooked interactive shell, whose id is 0.

        Without `start_up`, a shell that can start a multiplexer reads no file of the user's.
        """

    @abstractmethod
    def assign(self, **values: str) -> str:
        """Code that sets the hooks' variables of these names."""

    @abstractmethod
    def environment(self, env: dict[str, str]) -> str:
        """`env` in the form that the script takes."""

    @abstractmethod
    def encode(self, request: str) -> bytes:
        """A request as the payload that the script reads."""

    @abstractmethod
    def install(self, nonce: str, shell: int, place: Place) -> Delivery:
        """Hooks a shell that is already running, and leaves no file on its side."""

    def extras(self, submission: Submission) -> dict[str, str]:
        """Further variables for a request. A shell with older hooks passes over them."""
        return {}

    @staticmethod
    def needs_file(command: str) -> bool:
        """Whether a command is too much for the shell's command line."""
        return len(to_bytes(command)) > _LONGEST_ARGUMENT

    @classmethod
    def one_shot(cls, path: str, command: str, folder: Path) -> list[str]:
        """The argv that runs one line with no prompt, in the way that most shells take."""
        if not cls.needs_file(command):
            return [*shell_argv(path), "-c", command]
        (folder / "command").write_bytes(to_bytes(command))
        return [*shell_argv(path), str(folder / "command")]

    def submit(self, submission: Submission, folder: Path | None) -> Delivery:
        """With no folder, nothing touches the disk and nothing is echoed."""
        check_names(submission.env)
        request = self.assign(
            number=str(submission.number),
            command=submission.command,
            cwd=submission.cwd or "",
            env=self.environment(submission.env),
            banner=_banner(submission, self.wrapper_width),
            **self.extras(submission),
        )
        if folder is None:
            return Delivery(self.run_payload, self.encode(request))
        # In place: a new file costs more, and so does emptying the old one first.
        with open(f"{folder}/request", "r+b", buffering=0) as file:
            if file.write(data := to_bytes(request)) < len(data):
                raise OSError("the disk is full")
            if file.read(1):
                file.truncate(len(data))
        return Delivery(self.run_file)

    def hooks(self, nonce: str, shell: int, folder: Path | None) -> str:
        """The script, told who it is."""
        identity = self.assign(id=f"{nonce}.{shell}", folder=str(folder or ""))
        return identity + read_script(self.script)

    def prepare(self, path: Path, code: str) -> None:
        """Write the hooks for a launch."""
        renew(path, code)
        # Made by the shell, they would get the user's umask and not ours.
        renew(path.with_name("request"))
        renew_status(path.parent)


def renew(path: Path, text: str = "") -> None:
    """A new file, because some file systems flush to disk when an old one is emptied."""
    path.unlink(missing_ok=True)
    path.write_bytes(to_bytes(text))


def renew_status(folder: Path) -> None:
    """A blank line takes a block of the disk now, so that the hooks have room on a full one."""
    renew(folder / "status", "\n")


@cache
def read_script(name: str) -> str:
    """Without comments and indentation, which would only slow it on its way."""
    return re.sub(r"(?m)^\s*(#.*\n\s*)*", "", (SCRIPTS / name).read_text("ascii"))


def check_names(env: dict[str, str]) -> None:
    for name in env:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise InvalidArgs(
                f"A shell cannot set a variable named {name!r}.",
                "Use letters, digits and underscores, or put `env NAME=VALUE` before the command.",
            )


def _banner(submission: Submission, typed: int) -> str:
    """Erases the echo of the wrapper and shows the command there, for people who watch."""
    command = submission.command.rstrip()
    shown = "\n".join(command[:_SHOWN_CHARACTERS].split("\n")[:_SHOWN_LINES])
    if shown != command:
        shown += " ..."
    place = submission.place
    # Ends in NEL: at a newline bash would flush, and the mark would take a write of its own.
    return f"\x1b[{place.rows(typed)}A\x1b[{place.column + 1}G\x1b[J{_CONTROL.sub('?', shown)}\x1bE"
