"""Carries out a terminal operation and prints its reply."""

import sys
from typing import Any

from termkeep.api import present
from termkeep.api.declare import Operation
from termkeep.api.errors import InvalidArgs
from termkeep.api.limits import MIB
from termkeep.api.present import Json
from termkeep.cli import console
from termkeep.cli.arguments import parse, parser_for, read_stdin
from termkeep.client.connection import Connection, Route

NOT_ENDED = 124
_FOLLOW_TIME = 3600


def perform(route: Route, operation: type[Operation[Any]], argv: list[str]) -> int:
    name, parser = operation.name, parser_for(operation)
    if name == "read":
        help = "Go on until the terminal exits."
        parser.add_argument("-f", "--follow", action="store_true", help=help)
    arguments, options = parse(parser, operation, argv)
    piped = [key for key in ("command", "stdin") if arguments.get(key) == "-" and name != "read"]
    if len(piped) > 1:
        raise InvalidArgs("The command and --stdin cannot both be `-`.", "Put one in a file.")
    arguments |= {key: read_stdin() for key in piped}
    connection = Connection(route, reader=options.reader, workspace=options.workspace)
    if name == "screen":
        return _screen(connection, arguments, options.json)
    if name == "read" and options.follow:
        return _follow(connection, arguments, options.json)
    reply = connection.call(name, arguments)
    if options.json:
        console.write_json(reply)
        return 0
    return _print(name, arguments, reply)


def _print(name: str, arguments: Json, reply: Json) -> int:
    if name == "list":
        _table(present.terminal_rows(reply["terminals"], "all" in arguments), "[no terminals]")
    elif name == "history":
        _table(present.command_rows(reply["commands"]), "[no commands]")
    elif name == "stop":
        console.status(present.stopped_line(reply))
    else:
        text = present.body(reply)
        console.write(text)
        asks, failed = reply["state"] == "input", reply["exit_code"]
        colour = console.YELLOW if asks else console.RED if failed else console.DIM
        console.status(present.status_line(reply, offset=name == "read"), colour, after=text)
        console.status(present.selection(reply))
        return _exit_code(name, arguments, reply)
    return 0


def _exit_code(name: str, arguments: Json, reply: Json) -> int:
    if name in ("run", "exec"):
        code: int | None = 0 if reply["why"] == "shell" else reply["exit_code"]
        return NOT_ENDED if code is None else code
    waits = float(arguments.get("timeout", 1)) > 0
    if name == "start" and waits and arguments.keys() & {"until", "port"}:
        # So that `start ... --port 0 && curl ...` goes on only with a server.
        return 0 if reply["why"] in ("match", "port") else reply["exit_code"] or NOT_ENDED
    return NOT_ENDED if name == "wait" and reply["why"] == "timeout" else 0


def _table(rows: list[list[str]], if_empty: str) -> None:
    if rows:
        console.table(rows)
    else:
        console.status(if_empty)


def _screen(connection: Connection, arguments: Json, as_json: bool) -> int:
    # The file belongs on this machine, which need not be the daemon's.
    path = arguments.pop("output", None)
    if arguments.get("format") == "png" and not (path or as_json) and sys.stdout.isatty():
        raise InvalidArgs("A PNG cannot be printed to a terminal.", "Add --output FILE.")
    screen = connection.call("screen", arguments)
    content = f"{screen['text']}\n".encode()
    if screen["png"]:
        from binascii import a2b_base64

        content = a2b_base64(screen["png"])
    if path:
        with console.create(path) as file:
            file.write(content)
        screen |= {"png": None, "path": path}
    if as_json:
        console.write_json(screen)
        return 0
    if not path:
        console.write(content)
    console.status(present.screen_line(screen))
    console.status(present.selection(screen))
    return 0


def _follow(connection: Connection, arguments: Json, as_json: bool) -> int:
    """After the first read it pages by offset, so that nothing is omitted however fast it comes."""
    page: Json = {key: arguments[key] for key in ("raw", "grep", "context") if key in arguments}
    reply = connection.call("read", arguments)
    page |= {"terminal": reply["id"], "max_bytes": MIB, "timeout": _FOLLOW_TIME}
    if one_command := "command" in arguments:
        page["command"] = reply["command"]
    printed = ""
    while True:
        if as_json:
            console.write_json(reply)
        elif reply["output"]:
            if reply["redrawn"] and printed[-1:] not in ("", "\n"):
                console.write("\r\x1b[K" if sys.stdout.isatty() else "\n")
            console.write(printed := reply["output"])
        if reply["dropped"]:
            console.status(f"[{reply['dropped']} bytes are no longer kept]")
        ended = reply["state"] == "exited" or (one_command and reply["exit_code"] is not None)
        if ended and not reply["more"]:
            console.status("" if as_json else present.status_line(reply), after=printed)
            return 0
        reply = connection.call("read", page | {"since": reply["offset"]})
