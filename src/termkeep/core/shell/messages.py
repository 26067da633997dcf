"""What the shell machine is told, and what it asks its terminal to do. Offsets are the log's."""

from enum import Enum, auto

from msgspec import Struct

from termkeep.core.commands import Command, Shell
from termkeep.core.marks import Mark


class Launched(Struct):
    """The terminal's first program has started. Unless it is a shell, it is a command too."""

    shell: Shell
    offset: int
    text: str = ""
    who: str = ""
    request: str | None = None


class Submitted(Struct):
    """The wrapper of a `run` is about to be typed. The shell will then ask for the payload."""

    offset: int
    text: str
    who: str
    request: str | None = None
    cwd: str | None = None
    payload: bytes = b""


class Typed(Struct):
    """Keys go to the PTY. `who` is None for termkeep's own."""

    offset: int
    keys: bytes
    who: str | None


class TypingPaused(Struct):
    """No key has come for a while, so what is printed from here on is not echo."""

    offset: int


class Echoed(Struct):
    """The echo of an entered line is complete, and output starts at `offset`."""

    offset: int
    text: str


class Marked(Struct):
    """A hook printed a mark. The other fields are what the log shows just before it."""

    mark: Mark
    line: Echoed | None = None
    redrawn: bool = False  # no line was entered: the editor only drew its prompt again
    trailer: int = 0  # bytes that the shell, and not the command, printed last


class Identified(Struct):
    """The shell in front has answered. It `replaces` the outer one if it has the same process."""

    offset: int
    shell: Shell
    replaces: bool
    status: int | None


class Installing(Struct):
    """The line that installs the hooks is about to be typed."""

    offset: int
    payload: bytes


class Escalated(Struct):
    """The line is about to be dropped, and its job to get the signal that gives this code."""

    exit_code: int


class InnerEnded(Struct):
    """The inner shell in front is gone, and no mark has said so."""

    offset: int


class Gap(Struct):
    """A crash may have lost output here."""

    offset: int


class Repaired(Struct):
    """A crash lost marks: the command's `end`, or else its start. They were due at `offset`."""

    offset: int
    log_end: int
    end: bool
    status: int | None = None
    cwd: str | None = None


class Exited(Struct):
    """The terminal's first program has ended."""

    offset: int
    exit_code: int | None


class Notice(Enum):
    """Events that carry no facts."""

    IDENTIFYING = auto()  # the prompt in front is about to be asked which shell it is
    UNANSWERED = auto()  # and it turned out to be none that can be hooked
    HOOKING_OVER = auto()
    LINES_CLEARED = auto()  # the next wrapper will drop the lines of an unfinished command
    CAUGHT_UP = auto()  # the shell waits for a line, so nothing that was typed ahead is left
    BUILT_IN_INTERRUPTED = auto()  # Ctrl-C goes to the shell itself, which runs no program
    LINE_EDITED = auto()  # the command took a line through an editor, so it is a REPL
    DIRECTORY_LOST = auto()
    RECOVERING = auto()
    RECOVERED = auto()


class Store(Struct):
    """Put a new or changed command into the history."""

    command: Command


class Feed(Struct):
    """Type the payload that a shell has asked for, or tell it that there is none."""

    payload: bytes
    dialect: str | None


class View(Struct):
    """From here on a prompt is being drawn or is not, and likewise a full screen. None: as was."""

    offset: int
    at_prompt: bool | None = None
    alternate: bool | None = None


class HideLine(Struct):
    """The line that `offset` is in, back to `floor` at most, has turned out to be a prompt."""

    offset: int
    floor: int


class ShowBackground(Struct):
    """Bring back what background jobs printed amid a prompt or `run`'s wrapper."""

    start: int
    stop: int


class ShowBackgroundAmidTheme(ShowBackground):
    """The same, while the user's theme worked on the prompt. It may print lines of its own."""


class ShowBackgroundAmidTyping(ShowBackground):
    """The same, while someone typed a line."""

    entered_at: int | None
    echo: bytes  # the lines that may be drawn with a newline


Event = (Launched | Submitted | Typed | TypingPaused | Echoed | Marked | View | HideLine) | (
    Identified | Installing | Escalated | InnerEnded | Gap | Repaired | Exited | Notice
)
Action = Store | Feed | View | HideLine | ShowBackground
