"""TLS on which one thread can send while another receives, as the WebSocket library has them do.

OpenSSL allows one call at a time on a connection. Two at once can lose what is sent.
"""

import selectors
import ssl
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

_RECHECK_TIME = 1.0  # closing a socket wakes nobody who waits on it
_TURN = threading.Lock()  # never held while waiting, so one does for all connections


def client_context() -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.sslsocket_class = _SharedSocket
    return context


class _SharedSocket(ssl.SSLSocket):
    def recv(self, buflen: int = 1024, flags: int = 0) -> bytes:
        return self._in_turn(partial(super().recv, buflen, flags))

    def send(self, data: Any, flags: int = 0) -> int:
        return self._in_turn(partial(super().send, data, flags))

    def shutdown(self, how: int) -> None:
        self._in_turn(partial(super().shutdown, how))

    def _in_turn(self, call: Callable[[], T]) -> T:
        while True:
            try:
                with _TURN:
                    self.setblocking(False)
                    return call()
            except ssl.SSLWantReadError:
                wanted = selectors.EVENT_READ
            except ssl.SSLWantWriteError:
                wanted = selectors.EVENT_WRITE
            with selectors.DefaultSelector() as selector:
                selector.register(self, wanted)
                selector.select(_RECHECK_TIME)
