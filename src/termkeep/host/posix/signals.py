"""Signals by name."""

import contextlib
import os
import signal

from termkeep.api.errors import InvalidArgs

_SIGNALS = {name.removeprefix("SIG"): each for name, each in signal.Signals.__members__.items()}
_NUMBERS = {str(each.value): each for each in signal.Signals}


def parse_signal(text: str) -> signal.Signals:
    word = text.strip().upper().removeprefix("SIG")
    if found := _SIGNALS.get(word) or _NUMBERS.get(word):
        return found
    names = ", ".join(each.name.removeprefix("SIG") for each in sorted(signal.Signals))
    raise InvalidArgs(f"There is no signal {text!r}.", f"The signals are {names}.")


def signal_name(text: str) -> str:
    """`sigterm`, `TERM` and `15` all give `TERM`."""
    return parse_signal(text).name.removeprefix("SIG")


def drop_line(shell: int) -> None:
    """Make a shell that waits for a job give up the rest of its list or loop."""
    with contextlib.suppress(OSError):
        os.kill(shell, signal.SIGINT)
