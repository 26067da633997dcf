"""What Windows has in place of signals. It runs on any system."""

from termkeep.api.errors import InvalidArgs

# A process cannot refuse to be terminated. It gets the code that the signal would have given it.
EXIT_CODES = {"TERM": 143, "KILL": 137}

_NAMES = {
    **dict.fromkeys(("INT", "2"), "INT"),
    **dict.fromkeys(("BREAK", "21", "QUIT", "3"), "BREAK"),
    **dict.fromkeys(("TERM", "15"), "TERM"),
    **dict.fromkeys(("KILL", "9"), "KILL"),
}


def signal_name(text: str) -> str:
    """`sigterm`, `TERM` and `15` all give `TERM`."""
    if name := _NAMES.get(text.strip().upper().removeprefix("SIG")):
        return name
    raise InvalidArgs(
        f"Windows has no signal {text!r}.",
        "Use INT (Ctrl-C), BREAK or QUIT (Ctrl-Break), or TERM or KILL, which both end it at once.",
    )


def drop_line(shell: int) -> None:
    """Nothing to do: without job control, the shell has had the Ctrl-C itself."""
