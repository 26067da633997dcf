"""Routes to a daemon on another machine."""

from termkeep.api.errors import Unreachable
from termkeep.client.connection import Route


def remote_route(url: str | None = None, via: str | None = None, token: str | None = None) -> Route:
    raise Unreachable(f"There is no route to {url or via}.", "Run termkeep on that machine.")
