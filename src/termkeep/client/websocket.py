"""`--url`: a link as the binary messages of a WebSocket, which proxies pass on."""

import contextlib
import json
import logging
import os
import selectors
import socket
import ssl
from urllib.parse import quote, urlsplit

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync import client

from termkeep.api.errors import InvalidArgs, TermkeepError, Unauthorized, Unreachable
from termkeep.client.route import Link
from termkeep.client.tls import client_context
from termkeep.client.watched import WatchedLink

_SCHEMES = {"http": ("ws", 80), "https": ("wss", 443)}
_PIECE = 16384
_DIAL_TIME = 10.0
_RECHECK_TIME = 1.0
# Every failure also raises. The library would print a traceback if a refusal outruns its reader.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


def checked(url: str, token: str) -> tuple[tuple[str, int], str, str]:
    """The host and port, the WebSocket's address, and the token."""
    (address, uri), token = _address(url), token.strip()
    if not (token and token.isascii() and token.isprintable()):
        raise Unauthorized(
            f"There is no {'valid ' if token else ''}token for {url}.",
            "Set TERMKEEP_TOKEN to the one that `termkeep serve` printed.",
        )
    return address, uri, token


def connect(url: str, token: str | None, silence: float) -> Link:
    target = checked(url, token or os.environ.get("TERMKEEP_TOKEN", ""))
    try:
        return WatchedLink(WebSocket(*target), silence)
    except InvalidStatus as refusal:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            raise TermkeepError.from_wire(json.loads(refusal.response.body)["error"]) from None
        raise Unreachable(
            f"{url} answered with HTTP status {refusal.response.status_code}.",
            "Run `termkeep serve` there. A proxy in front of it must pass WebSockets on.",
        ) from None
    except ssl.SSLCertVerificationError as error:
        raise Unreachable(
            f"The certificate of {url} is not trusted: {error.verify_message}.",
            "If you signed it yourself, name its file in SSL_CERT_FILE.",
        ) from None
    except (OSError, ValueError, WebSocketException) as error:
        raise Unreachable(
            f"Cannot reach {url}: {error}.",
            "Run `termkeep serve` there, and check the scheme, host and port.",
        ) from None


def _address(url: str) -> tuple[tuple[str, int], str]:
    with contextlib.suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname and not (parts.query or parts.username):
            scheme, port = _SCHEMES[parts.scheme]
            base = quote(parts.path.rstrip("/").removesuffix("/mcp"), "/%")
            return (parts.hostname, parts.port or port), f"{scheme}://{parts.netloc}{base}/link"
    raise InvalidArgs(
        "That is not the address of a `termkeep serve`.",
        "Give it as https://HOST:PORT, with the token in TERMKEEP_TOKEN.",
    )


class WebSocket:
    def __init__(self, address: tuple[str, int], uri: str, token: str) -> None:
        # Given a socket, the library takes the token to no proxy and after no redirect.
        dialled = socket.create_connection(address, _DIAL_TIME)
        dialled.settimeout(None)
        self._open = contextlib.ExitStack()
        self._connection = self._open.enter_context(
            client.connect(
                uri,
                sock=dialled,
                ssl=client_context() if uri.startswith("wss:") else None,
                open_timeout=_DIAL_TIME,
                additional_headers={"Authorization": f"Bearer {token}"},
                compression=None,
                ping_interval=None,  # the daemon's heartbeat does that job
                close_timeout=0,
                logger=_SILENT,
            )
        )

    def send(self, data: bytes) -> None:
        try:
            for start in range(0, len(data), _PIECE):
                self._await_room()
                self._connection.send(data[start : start + _PIECE])
        except (ConnectionClosed, ValueError):  # the latter from a closed socket
            raise BrokenPipeError from None

    def receive(self) -> bytes:
        with contextlib.suppress(ConnectionClosed):
            return self._connection.recv(decode=False)
        return b""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._connection.socket.shutdown(socket.SHUT_RDWR)  # wakes a thread that is sending
        self._open.close()

    def _await_room(self) -> None:
        """The library cannot read while a send blocks, and the daemon reads only if it is read."""
        while True:
            with selectors.DefaultSelector() as selector:
                selector.register(self._connection.socket, selectors.EVENT_WRITE)
                if selector.select(_RECHECK_TIME):
                    return
