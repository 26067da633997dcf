"""Accepting clients on the keeper's listener, which must outlive the daemon as it is."""

import asyncio
import socket
from collections.abc import Callable

from termkeep.host.posix.address import is_own_user

_PAUSE = 0.1  # seconds, when out of descriptors


class Acceptor:
    def __init__(self, listener: socket.socket, protocol: Callable[[], asyncio.Protocol]) -> None:
        listener.setblocking(False)
        self._listener = listener
        self._protocol = protocol
        self._loop = asyncio.get_running_loop()
        self._greeting: set[asyncio.Task[None]] = set()
        self._closed = False
        self._resume()

    def close(self) -> None:
        """Later clients wait for the next daemon."""
        if not self._closed:
            self._closed = True
            self._loop.remove_reader(self._listener.fileno())
            self._listener.close()

    def _resume(self) -> None:
        if not self._closed:
            self._loop.add_reader(self._listener.fileno(), self._accept)

    def _accept(self) -> None:
        try:
            client, _ = self._listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return
        except OSError:
            self._loop.remove_reader(self._listener.fileno())
            self._loop.call_later(_PAUSE, self._resume)
            return
        task = self._loop.create_task(self._admit(client))
        self._greeting.add(task)
        task.add_done_callback(self._greeting.discard)

    async def _admit(self, client: socket.socket) -> None:
        try:
            if is_own_user(client):
                await self._loop.connect_accepted_socket(self._protocol, client)
                return
        except OSError:
            pass  # it has hung up already
        client.close()
