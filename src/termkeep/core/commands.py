"""A terminal's commands and shells, as they are stored."""

import re
from typing import Literal

from msgspec import Struct, field

from termkeep.core.ranges import Range

MAX_KEPT_TEXT = 64 * 1024  # of a command, in its history

Phase = Literal[
    "starting",  # start-up files run
    "prompting",  # a command has ended and the prompt is not drawn yet
    "ready",
    "entered",  # someone pressed Enter at the prompt
    "continuing",  # and the shell wants the rest of the line
    "submitted",  # `run` typed its wrapper
    "running",
]


class Command(Struct):
    """One row of a terminal's history."""

    number: int
    text: str
    who: str
    cwd: str | None
    where: str | None
    started: float
    start: int | None = None  # the offsets of its output
    end: int | None = None
    exit_code: int | None = None
    duration: float | None = None
    request: str | None = None  # of the `run` that submitted it
    # It ended because its shell did, and has the code of whatever held that shell.
    cut_short: bool = False
    unhookable: bool = False  # its prompt was taken for a shell's, and did not answer as one
    repl: bool = False  # it has taken a line from `send` through a line editor

    @property
    def execs(self) -> bool:
        """Whether it may have put another program in its shell's place."""
        return bool(re.search(r"\bexec\s", self.text))

    def span(self, log_end: int) -> Range:
        """Its output so far."""
        start = log_end if self.start is None else self.start
        return start, log_end if self.end is None else self.end


class Shell(Struct):
    """One shell of a terminal's stack."""

    id: int
    dialect: str | None
    cwd: str | None
    pid: int | None = None
    where: str | None = None
    relayed: bool = False
    by_file: bool = True  # its hooks read commands from the terminal's folder
    holder: int | None = None  # the local process without which this inner shell is gone
    phase: Phase = "starting"
    command: Command | None = None
    by_echo: bool = False  # typed commands get no start mark
    typist: str = "person"
    typed_from: int | None = None  # where the echo of the line being typed begins
    # Checksums of the lines that its theme prints before a prompt, where it printed fewest.
    theme: list[int] | None = None
    ready_at: int = 0  # where its latest prompt ends
    entered_at: int = 0  # where Enter was pressed, or the wrapper typed
    disturbed: bool = False  # someone has typed since the wrapper


class StackState(Struct):
    """All that a new daemon needs to go on from a given offset."""

    at_prompt: bool = False  # a prompt or its echo is being drawn
    alternate: bool = False  # a program has the alternate screen
    view_changed_at: int = 0  # what lies before this is hidden or shown for good
    shells: list[Shell] = field(default_factory=list)
    last_command: int = 0
    last_shell: int = 0
    prompts: int = 0  # how often a shell has finished with a line, be it an empty one
