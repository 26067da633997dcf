"""`termkeep serve`."""

import contextlib
import os
import signal

from termkeep.api import wire
from termkeep.api.errors import InvalidArgs, Unreachable
from termkeep.api.management import Serve
from termkeep.api.present import Json
from termkeep.cli import console
from termkeep.cli.arguments import parse, parser_for
from termkeep.client.connection import Connection, Route


def main(route: Route, argv: list[str]) -> int:
    # The token is never an argument, where `ps` would show it.
    parser = parser_for(Serve, hidden=("token", "wait"))
    parser.add_argument(
        "--foreground",
        action="store_true",
        help="Stay until the port closes, and close it on TERM or Ctrl-C: for containers, systemd.",
    )
    arguments, options = parse(parser, Serve, argv)
    check_not_by_port(route)
    connection = Connection(route, reader=options.reader, workspace=options.workspace)
    if options.stop:
        return stop(connection, options.json)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    answer = connection.call(
        "serve", arguments | {"token": os.environ.get("TERMKEEP_TOKEN") or None}
    )
    try:
        if options.json:
            console.write_json(answer)
        else:
            console.write(_describe(answer))
        if options.foreground:
            _stay(connection)
    except KeyboardInterrupt:
        connection.close()
        _stop(connection)
    return 0


def check_not_by_port(route: Route) -> None:
    """The answer, and with it a new token, would be lost with the link that the change ends."""
    if route.by_port:
        raise InvalidArgs(
            "The port and its token cannot be changed through that port.",
            "Run this on that machine, or with --via.",
        )


def stop(connection: Connection, as_json: bool) -> int:
    answer = _stop(connection)
    if as_json:
        console.write_json(answer)
    else:
        console.write("The port is closed.\n" if answer["stopped"] else "No port was open.\n")
    return 0


def _stop(connection: Connection) -> Json:
    if not connection.open_if_running():
        return {"stopped": False}
    return connection.call("serve", {"stop": True})


def _stay(connection: Connection) -> None:
    """Through restarts of the daemon, and without starting one that was stopped."""
    request = wire.encode({"id": "wait", "op": "serve", "args": {"wait": True}})
    with contextlib.suppress(Unreachable):
        while not (connection.send(request) and connection.receive()):
            connection.open(start=False)


def _describe(answer: Json) -> str:
    url = answer["url"]
    if answer["token"]:
        token = f"{answer['token']}  (shown only now)"
    elif os.environ.get("TERMKEEP_TOKEN"):
        token = "the one in TERMKEEP_TOKEN"
    else:
        token = "as before; --rotate makes a new one"
    lines = [f"Serving on {url}", f"  token      {token}", f"  MCP        {url}/mcp"]
    lines.append(f"  HTTP API   {url}/api/NAME")
    if answer["web"]:
        lines.append("  dashboard  run `termkeep web` for a link")
    return "\n".join(lines) + "\n"
