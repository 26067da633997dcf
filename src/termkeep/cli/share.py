"""`termkeep share`."""

import time

from termkeep.api.management import Share
from termkeep.api.present import Json, duration, printable
from termkeep.cli import console
from termkeep.cli.arguments import parse, parser_for
from termkeep.client.connection import Connection, Route


def main(route: Route, argv: list[str]) -> int:
    arguments, options = parse(parser_for(Share), Share, argv)
    connection = Connection(route, reader=options.reader, workspace=options.workspace)
    answer = connection.call("share", arguments)
    if options.json:
        console.write_json(answer)
    elif "revoked" in answer:
        console.write(f"Revoked: {', '.join(answer['revoked']) or 'nothing'}.\n")
    elif "url" in answer:
        id, terminal, access, left = _row(answer)
        console.write(f"{answer['url']}\n")
        console.status(f"{terminal}, {access}, for {left}. To end it: termkeep share --revoke {id}")
    elif answer["shares"]:
        console.table([["ID", "TERMINAL", "ACCESS", "EXPIRES IN"], *map(_row, answer["shares"])])
    else:
        console.status("No terminal is shared.")
    return 0


def _row(share: Json) -> list[str]:
    access = "can type" if share["write"] else "read-only"
    left = duration(max(share["expires"] - time.time() + 1, 0))
    return [share["id"], printable(share["terminal"]), access, left]
