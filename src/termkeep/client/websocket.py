"""`--url`: a link as the binary messages of a WebSocket (RFC 6455), which proxies pass on.

The framing is written out here because the CLI and the relay import the standard library only.
"""

import base64
import contextlib
import hashlib
import http.client
import json
import os
import selectors
import socket
import ssl
import struct
import threading
from collections.abc import Callable
from functools import partial
from typing import TypeVar
from urllib.parse import quote, urlsplit

from termkeep.api.errors import InvalidArgs, TermkeepError, Unauthorized, Unreachable
from termkeep.client.route import Link
from termkeep.client.watched import WatchedLink

T = TypeVar("T")

_SCHEMES: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}
_ACCEPT_SALT = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
_FINAL, _MASKED = 0x80, 0x80
_BINARY, _CLOSE, _PING, _PONG = 0x2, 0x8, 0x9, 0xA
_LENGTH_SIZES = {126: 2, 127: 8}
_PIECE = 0xFFFF
_MAX_PAYLOAD = 16 << 20
_DIAL_TIME = 10.0
_RECHECK_TIME = 1.0


def connect(url: str, token: str | None, silence: float) -> Link:
    token = (token or os.environ.get("TERMKEEP_TOKEN", "")).strip()
    connection, path = _address(url)
    if not (token and token.isascii() and token.isprintable()):
        raise Unauthorized(
            f"There is no {'valid ' if token else ''}token for {url}.",
            "Set TERMKEEP_TOKEN to the one that `termkeep serve` printed.",
        )
    try:
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(connection.close)
            _upgrade(connection, path, token, url)
            on_failure.pop_all()
    except ssl.SSLCertVerificationError as error:
        raise Unreachable(
            f"The certificate of {url} is not trusted: {error.verify_message}.",
            "If you signed it yourself, name its file in SSL_CERT_FILE.",
        ) from None
    except (OSError, UnicodeError, http.client.HTTPException) as error:
        raise Unreachable(
            f"Cannot reach {url}: {error}.",
            "Run `termkeep serve` there, and check the scheme, host and port.",
        ) from None
    return WatchedLink(WebSocket(connection.sock), silence)


def _address(url: str) -> tuple[http.client.HTTPConnection, str]:
    with contextlib.suppress(ValueError, http.client.InvalidURL):
        parts = urlsplit(url)
        if parts.scheme in _SCHEMES and parts.hostname and not (parts.query or parts.username):
            kind = _SCHEMES[parts.scheme]
            connection = kind(parts.hostname, parts.port or kind.default_port, timeout=_DIAL_TIME)
            base = parts.path.rstrip("/").removesuffix("/mcp")
            return connection, quote(base, "/%") + "/link"
    raise InvalidArgs(
        "That is not the address of a `termkeep serve`.",
        "Give it as https://HOST:PORT, with the token in TERMKEEP_TOKEN.",
    )


def _upgrade(connection: http.client.HTTPConnection, path: str, token: str, url: str) -> None:
    key = base64.b64encode(os.urandom(16)).decode()
    headers = {
        "Authorization": f"Bearer {token}",
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Key": key,
        "Sec-WebSocket-Version": "13",
    }
    connection.request("GET", path, headers=headers)
    # The daemon never speaks first, so the response's buffer swallows no frame.
    with connection.getresponse() as response:
        digest = hashlib.sha1((key + _ACCEPT_SALT).encode(), usedforsecurity=False).digest()
        accepted = response.getheader("Sec-WebSocket-Accept") == base64.b64encode(digest).decode()
        if response.status == http.client.SWITCHING_PROTOCOLS and accepted:
            return
        with contextlib.suppress(ValueError, LookupError, TypeError):
            raise TermkeepError.from_wire(json.loads(response.read(_PIECE))["error"])
        raise Unreachable(
            f"{url} answered with HTTP status {response.status}.",
            "Run `termkeep serve` there. A proxy in front of it must pass WebSockets on.",
        )


class WebSocket:
    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        self._socket = connected
        self._buffer = bytearray()
        self._framing = threading.Lock()  # frames must not interleave
        self._using = threading.Lock()  # TLS cannot read and write at once

    def send(self, data: bytes) -> None:
        for start in range(0, len(data), _PIECE):
            self._send_frame(_BINARY, data[start : start + _PIECE])

    def receive(self) -> bytes:
        while True:
            first, size = self._read(2)
            if size in _LENGTH_SIZES:
                size = int.from_bytes(self._read(_LENGTH_SIZES[size]))
            opcode = first & 0xF
            if opcode == _CLOSE or size > _MAX_PAYLOAD:
                return b""
            payload = self._read(size)
            if opcode == _PING:  # aside, since a reader that waited for a writer could deadlock
                threading.Thread(target=self._pong, args=(payload,), daemon=True).start()
            elif payload and opcode != _PONG:
                return payload

    def close(self) -> None:
        with self._using:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)  # wakes the threads that wait on it
            self._socket.close()

    def _pong(self, payload: bytes) -> None:
        with contextlib.suppress(OSError):
            self._send_frame(_PONG, payload)

    def _send_frame(self, opcode: int, payload: bytes) -> None:
        size, mask = len(payload), os.urandom(4)
        if size < 126:
            head = struct.pack("!BB", _FINAL | opcode, _MASKED | size)
        else:
            head = struct.pack("!BBH", _FINAL | opcode, _MASKED | 126, size)
        masked = int.from_bytes(payload) ^ int.from_bytes((mask * (size // 4 + 1))[:size])
        rest = memoryview(head + mask + masked.to_bytes(size))
        with self._framing:
            while rest:
                sent = self._when_ready(partial(self._socket.send, rest), selectors.EVENT_WRITE)
                rest = rest[sent:]

    def _read(self, size: int) -> bytes:
        while len(self._buffer) < size:
            data = self._when_ready(partial(self._socket.recv, _PIECE), selectors.EVENT_READ)
            if not data:
                raise ConnectionResetError
            self._buffer += data
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data

    def _when_ready(self, action: Callable[[], T], event: int) -> T:
        while True:
            with selectors.DefaultSelector() as selector:
                with self._using:
                    try:
                        return action()
                    except (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError):
                        selector.register(self._socket, event)
                # A TLS record meant for this thread may be taken in by the other one.
                selector.select(_RECHECK_TIME)
