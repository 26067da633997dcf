"""The one check in front of every route and WebSocket."""

import asyncio
import contextlib
import secrets

from starlette.datastructures import MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketDisconnect

from termkeep.api.errors import TermkeepError, TooLarge, Unauthorized
from termkeep.api.limits import MAX_FRAME, MIB
from termkeep.daemon.http.grants import Grant, Grants, refused
from termkeep.daemon.http.site import Site
from termkeep.host.browser import may_be_this_users
from termkeep.web import pages
from termkeep.web.responses import failure

# A browser cannot put a header on a WebSocket, so it offers its key as a subprotocol.
_KEY_PROTOCOL = "key."
_REFUSED, _BAD_FRAME = 1008, 1003  # the codes with which a WebSocket is closed
_PAGES = ("", "t", "timeline", "static")
_HEADERS = {
    "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, site: Site, grants: Grants) -> None:
        self._app = app
        self._site = site
        self._grants = grants
        # A preflight carries no token, and is answered without reaching any route.
        self._admit_with_cors = CORSMiddleware(
            self._admit,
            allow_origins=site.origins,
            allow_methods=("GET", "POST", "DELETE"),
            allow_headers=("*",),
            expose_headers=("mcp-session-id",),
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if stranger := self._stranger(HTTPConnection(scope)):
            await failure(stranger, 403)(scope, receive, send_with_headers)
        else:
            await self._admit_with_cors(scope, receive, send_with_headers)

    def _stranger(self, connection: HTTPConnection) -> Unauthorized | None:
        host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
        if not self._site.answers_to(host):
            return Unauthorized(
                f"This server does not answer to the host {host[:100]!r}.",
                "If that name and port are yours, serve with --allow-host.",
            )
        if origin is not None and not self._site.trusts(origin.lower(), host):
            return Unauthorized(
                f"Pages of {origin[:100]!r} may not call this server.",
                "If that origin is yours, serve with --allow-origin.",
            )
        return None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection, begun = HTTPConnection(scope), False

        async def send_noted(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            grant = scope["grant"] = self._grant(connection)
            lasting = grant and grant.kind != "code"
            async with self._grants.use(grant) if grant and lasting else contextlib.nullcontext():
                await self._app(scope, _bounded(connection, receive), send_noted)
        except (ClientDisconnect, WebSocketDisconnect, asyncio.CancelledError):
            pass  # one side has hung up, and the request's task ends here
        except TermkeepError as error:
            if not begun:
                shown = isinstance(error, Unauthorized) and pages.wants_page(connection)
                await (pages.locked() if shown else failure(error))(scope, receive, send)
            elif scope["type"] == "websocket":
                with contextlib.suppress(OSError, RuntimeError):  # it is closed already
                    await send({"type": "websocket.close", **_closing(error)})

    def _grant(self, connection: HTTPConnection) -> Grant | None:
        """What lets this request in: None for the cookie. Unknown paths need the full token."""
        scope, path = connection.scope, connection.scope["path"]
        area, _, rest = path.removeprefix("/").partition("/")
        in_link = {"open": "code", "share": "share"}.get(area)
        grant = self._grants.find(rest if in_link else _key(connection))
        if grant and grant.own and not may_be_this_users(scope["client"], scope["server"]):
            grant = None
        if grant and grant.kind == in_link:
            return grant
        # A used link gives the bare page too, and the key that the browser has then decides.
        bare = area in _PAGES or (area == "open" and pages.wants_page(connection))
        if bare and self._has_cookie(connection):
            return None
        if grant and not in_link and _opens(grant, path):
            return grant
        raise refused()

    def _has_cookie(self, connection: HTTPConnection) -> bool:
        cookie = connection.cookies.get(pages.cookie_name(self._site), "")
        return secrets.compare_digest(cookie.encode(), self._site.cookie.encode())


def _closing(error: TermkeepError) -> Message:
    if isinstance(error, Unauthorized):
        return {"code": _REFUSED, "reason": error.message}
    return {"code": _BAD_FRAME}


def _opens(grant: Grant, path: str) -> bool:
    if grant.kind in ("share", "handoff"):
        return path in ("/ui/grant", f"/ui/view/{grant.terminal}")
    return grant.kind == "token" or (grant.kind == "browser" and path.startswith("/ui/"))


def _key(connection: HTTPConnection) -> str:
    for protocol in connection.scope.get("subprotocols", ()):
        if protocol.startswith(_KEY_PROTOCOL):
            return str(protocol.removeprefix(_KEY_PROTOCOL))
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _bounded(connection: HTTPConnection, receive: Receive) -> Receive:
    size = 0

    def check(total: int) -> None:
        if total > MAX_FRAME:
            raise TooLarge(f"The body is larger than {MAX_FRAME // MIB} MiB.", "Send less at once.")

    async def receive_bounded() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        check(size)
        return message

    check(int(connection.headers.get("content-length", 0)))
    return receive_bounded
