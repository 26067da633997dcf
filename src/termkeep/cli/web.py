"""`termkeep web`."""

from termkeep.api.management import Web
from termkeep.cli import console
from termkeep.cli.arguments import parse, parser_for
from termkeep.cli.serve import check_not_by_port, stop
from termkeep.client.connection import Connection, Local, Route
from termkeep.host.browser import has_desktop, open_in_browser


def main(route: Route, argv: list[str]) -> int:
    parser = parser_for(Web)
    parser.add_argument("--no-open", action="store_true", help="Only print the link.")
    arguments, options = parse(parser, Web, argv)
    connection = Connection(route, reader=options.reader, workspace=options.workspace)
    if options.stop:
        check_not_by_port(route)
        return stop(connection, options.json)
    answer = connection.call("web", arguments)
    if options.json:
        console.write_json(answer)
        return 0
    console.write(f"{answer['url']}\n")
    if not options.no_open and isinstance(route, Local) and has_desktop():
        open_in_browser(answer["own_url"])
        console.status("Opened in your browser.")
    else:
        port = answer["port"]
        console.status("This link signs one browser in, once, within five minutes.")
        console.status(f"From another machine, forward the port: ssh -L {port}:127.0.0.1:{port}")
    return 0
