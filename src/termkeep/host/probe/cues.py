"""What the text in front of the cursor says about a prompt."""

import re
from enum import Enum, auto
from typing import Literal

from termkeep.host.interface import Modes, Scene

Kind = Literal["line", "password", "keys"]


class Cue(Enum):
    COMMAND = auto()  # a shell's, REPL's or debugger's prompt: ">>> "
    QUESTION = auto()  # "Overwrite? [y/N] ", "Press any key"
    LABEL = auto()  # "Name: ", which is also how "Downloading: " looks
    TEXT = auto()  # anything else
    NOTHING = auto()  # an empty line, or a report of progress


# Only the end of a line is matched, which bounds the cost of every pattern here.
_TAIL = 200

# Node's REPL asks so for a further line. A spinner has this frame too, so it is no cue by itself.
BAR = "| "

_COMMAND = re.compile(
    r"""(?: (?<![-=>])>+ | ^\S*\w[-=]> | (?<!\#)\# | \$ | [❯➜λ»›]
          | ^[A-Za-z][\w.@-]*% | [^\d\s]\ ?%
          | ^\ *\.\.\.:? | ^In\ \[\d+\]: | ^\(+[A-Za-z][\w+-]*\)+ )\ +$
      | ^(?:PS\ )?[A-Z]:\\[^>]*>$""",
    re.VERBOSE,
)
_QUESTION = re.compile(
    r"""\?\s*(?:[(\[].*[)\]])?[\s:›»]*$ | ^\?\ \S
      | [(\[]\s*y(?:es)?\s*[/,|]\s*no?\b.*[)\]][\s:]*$""",
    re.VERBOSE | re.IGNORECASE,
)
_ONE_KEY = re.compile(
    r"\b(?:press|hit) (?:any|a) key|--more--|^\(END\)|^:$|^lines \d+-\d+", re.IGNORECASE
)
_ENTER = re.compile(r"\b(?:press|hit) \W?(?:enter|return)\b", re.IGNORECASE)
_LABEL = re.compile(r"[:：]\s*(?:[(\[].*[)\]]\s*)?$|\w \[[^\]]*\] $")
_PROGRESS = re.compile(
    r"(?:\.\.|…)\s*$|\d ?%|\d/\d|\d ?[kMG]i?B\b|[\u2800-\u28ff█▏▎▍▌▋▊▉━]|[=#]{3}|^\W*$"
)
_SECRET = re.compile(
    r"(?:pass(?:word|phrase|code|wort)|\bpin\b|secret|token|api.key|verification code)"
    r".*[:：?›][\s*•]*$",
    re.IGNORECASE,
)


def cue_of(prompt: str) -> Cue:
    tail = prompt[-_TAIL:]
    if _COMMAND.search(tail):
        return Cue.COMMAND
    if _QUESTION.search(tail) or _ONE_KEY.search(tail) or _ENTER.search(tail):
        return Cue.QUESTION
    if _LABEL.search(tail) or _SECRET.search(tail):
        return Cue.LABEL
    return Cue.NOTHING if _PROGRESS.search(tail) else Cue.TEXT


def names_secret(prompt: str) -> bool:
    return _SECRET.search(prompt[-_TAIL:]) is not None


def in_window(prompt: str) -> bool:
    """Inside a drawn box: `dialog` takes the screen without switching to the alternate one."""
    return prompt.startswith(" ") and prompt.lstrip(" ").startswith(("│", "┃", "║"))


def kind_of(scene: Scene, modes: Modes | None, raw_default: Kind = "line") -> Kind:
    """What a program that is asking asks for. `raw_default` settles what the scene leaves open."""
    if modes and modes.canonical:
        return "line" if modes.echo else "password"
    # Line editors and hidden prompts turn the echo off.
    if scene.alternate_screen or (modes and modes.echo):
        return "keys"
    if names_secret(scene.prompt):
        return "password"
    if (
        not scene.cursor_visible
        or in_window(scene.prompt)
        or _ONE_KEY.search(scene.prompt[-_TAIL:])
    ):
        return "keys"
    if scene.bracketed_paste or cue_of(scene.prompt) is Cue.COMMAND:
        return "line"
    return raw_default if scene.prompt else "keys"
