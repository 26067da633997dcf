"""The `termkeep` command: finds the subcommand and loads only that."""

import os
import sys

from termkeep.api.errors import InvalidArgs, TermkeepError
from termkeep.api.management import MANAGEMENT
from termkeep.api.operations import OPERATIONS
from termkeep.cli import console
from termkeep.client.connection import Local, Route
from termkeep.version import __version__

OWN_ERROR = 125

# Commands that are more than one call. Each module has `main(route, argv) -> int`.
PROGRAMS = {
    "mcp": ("termkeep.mcp.relay", "Serve MCP on stdin and stdout, for an agent's client."),
    "attach": ("termkeep.cli.attach", "Watch or type into a terminal from your own."),
    "web": ("termkeep.cli.web", "Open the dashboard in a browser."),
    "share": ("termkeep.cli.share", "Make, list or revoke a link to one terminal."),
    "serve": ("termkeep.cli.serve", "Serve MCP, the HTTP API and the dashboard on a port."),
    "pipe": ("termkeep.cli.pipe", "Join stdin and stdout to the daemon; the far end of --via."),
    "install": ("termkeep.cli.install", "Register termkeep with an MCP client."),
    "completion": ("termkeep.cli.completion", "Print the completion script for a shell."),
}
GROUPS = {
    "daemon": "status, stop or restart the daemon.",
    "secret": "set, list or remove secrets that a model never sees.",
}


def main() -> None:
    argv = sys.argv[1:]
    try:
        code = _run(argv)
        sys.stdout.flush()
    except TermkeepError as error:
        console.error(error, as_json="--json" in argv)
        code = OWN_ERROR
    except BrokenPipeError:
        code = 141
    except OSError as error:  # the links have errors of their own, so this is a file or a stream
        failure = InvalidArgs(f"Cannot read or write: {error}.", "Check the file and its disk.")
        console.error(failure, as_json="--json" in argv)
        code = OWN_ERROR
    except KeyboardInterrupt:
        code = 130
    # Tearing the interpreter down would add a tenth to every call's time.
    os._exit(code)


def _run(argv: list[str]) -> int:
    route, argv = _route(argv)
    command, rest = (argv[0], argv[1:]) if argv else ("--help", [])
    if command == "help":
        command, rest = (rest[0], [*rest[1:], "--help"]) if rest else ("--help", [])
    if command in ("--version", "-V"):
        console.write(f"termkeep {__version__}\n")
        return 0
    if command in ("--help", "-h") or (command in GROUPS and rest[:1] in (["--help"], ["-h"])):
        from termkeep.cli.overview import overview

        console.write(overview(command if command in GROUPS else None))
        return 0
    if command in PROGRAMS:
        code: int = __import__(PROGRAMS[command][0], fromlist=["main"]).main(route, rest)
        return code
    if command in GROUPS and rest:
        command, rest = f"{command}_{rest[0]}", rest[1:]
    if command in OPERATIONS:
        from termkeep.cli.operations import perform

        return perform(route, OPERATIONS[command], rest)
    if command in MANAGEMENT:
        from termkeep.cli.management import manage

        return manage(route, MANAGEMENT[command], rest)
    from termkeep.cli.overview import unknown_command

    raise unknown_command(command)


def _route(argv: list[str]) -> tuple[Route, list[str]]:
    """Takes `--url` or `--via` off the front."""
    option, has_value, value = argv[0].partition("=") if argv else ("", "", "")
    if option not in ("--url", "--via"):
        return Local(), argv
    rest = argv[1:]
    if not has_value and rest:
        value, *rest = rest
    if not value:
        raise InvalidArgs(
            f"{option} needs a value.", 'For instance: termkeep --via "ssh host" list'
        )
    from termkeep.client.remote import remote_route

    return remote_route(**{option[2:]: value}), rest
