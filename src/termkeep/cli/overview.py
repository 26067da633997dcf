"""The list of commands."""

import difflib

from termkeep.api.errors import InvalidArgs
from termkeep.api.management import MANAGEMENT
from termkeep.api.operations import OPERATIONS
from termkeep.cli.commands import GROUPS, PROGRAMS

_HEAD = """\
usage: termkeep [--url URL | --via COMMAND] COMMAND [ARGS]

Persistent, interactive terminals for AI agents and the people who watch them.
"""
_EXAMPLES = """
examples:
  termkeep run main 'make test'
  termkeep start dev 'npm run dev' --port 0
  termkeep read dev --follow
  termkeep start py -- python3 -q && termkeep send py '6 * 7'

`termkeep COMMAND --help` says more. With --json, an operation prints its whole reply.
"""


def operations() -> dict[str, str]:
    return {name: first_sentence(one.summary()) for name, one in OPERATIONS.items()}


def commands() -> dict[str, str]:
    """Every command but the operations, with a line about it."""
    single = {
        name: first_sentence(call.summary()) for name, call in MANAGEMENT.items() if "_" not in name
    }
    return {name: summary for name, (_, summary) in PROGRAMS.items()} | single | GROUPS


def overview(group: str | None) -> str:
    if group:
        return f"usage: termkeep {group} COMMAND\n\n{_listing(members(group))}"
    first, more = _listing(operations()), _listing(commands())
    return f"{_HEAD}\noperations:\n{first}\nmore:\n{more}{_EXAMPLES}"


def unknown_command(command: str) -> InvalidArgs:
    group = command.partition("_")[0]
    if group in GROUPS:
        return InvalidArgs(
            f"`{group}` needs one of: {', '.join(members(group))}.",
            f"See `termkeep {group} --help`.",
        )
    if command.startswith("-"):
        return InvalidArgs(
            f"{command!r} cannot come before the command.",
            "Options follow the command's name. Only one of --url and --via goes first.",
        )
    close = difflib.get_close_matches(command, [*OPERATIONS, *commands()], 1)
    hint = f"Did you mean `{close[0]}`?" if close else "See `termkeep --help`."
    return InvalidArgs(f"There is no command {command!r}.", hint)


def members(group: str) -> dict[str, str]:
    return {
        name.partition("_")[2]: call.summary()
        for name, call in MANAGEMENT.items()
        if name.startswith(f"{group}_")
    }


def first_sentence(text: str) -> str:
    for ending in (". ", "; ", ": returns", " (", ", for "):
        text = text.partition(ending)[0]
    return text.rstrip(".") + "."


def _listing(summaries: dict[str, str]) -> str:
    return "".join(f"  {name:<12}{summary}\n" for name, summary in summaries.items())
