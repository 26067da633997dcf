"""Frames, and the descriptors that travel with them, over a socket that never blocks."""

import os
import select
import socket
import sys
from collections import deque

from termkeep.host.keeper import wire

if sys.platform == "win32":
    raise ImportError("POSIX only")

_INT = 4
_CHUNK = 65536


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        self._socket = connection
        self._decoder = wire.Decoder()
        self._outgoing: deque[tuple[memoryview, int | None]] = deque()
        self._descriptors: deque[int | None] = deque()
        self.ended = False

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._outgoing.clear()
        self._socket.close()

    @property
    def backlogged(self) -> bool:
        """`flush` has more to do once the socket is writable."""
        return bool(self._outgoing)

    def send(
        self, message: "wire.Message", payload: bytes = b"", descriptor: int | None = None
    ) -> None:
        """The descriptor must stay open until the other side has it."""
        if descriptor is not None:
            message = {**message, "descriptor": True}
        self._outgoing.append((memoryview(wire.encode(message, payload)), descriptor))
        if len(self._outgoing) == 1:
            self.flush()

    def flush(self) -> None:
        while self._outgoing:
            data, descriptor = self._outgoing[0]
            rights = []
            if descriptor is not None:
                number = descriptor.to_bytes(_INT, sys.byteorder)
                rights.append((socket.SOL_SOCKET, socket.SCM_RIGHTS, number))
            try:
                sent = self._socket.sendmsg([data], rights)
            except ConnectionError:
                self._outgoing.clear()  # `receive` reports the end, after what is left to read
                return
            except OSError:
                # Full. With descriptors in flight that is also EMSGSIZE or ETOOMANYREFS.
                return
            if sent < len(data):
                self._outgoing[0] = data[sent:], None
            else:
                self._outgoing.popleft()

    def drain(self, patience: float) -> None:
        """Block until all is sent, or the other side takes nothing for `patience` seconds."""
        poller = select.poll()
        poller.register(self._socket, select.POLLOUT)
        while self._outgoing and poller.poll(patience * 1000):
            self.flush()

    def receive(self) -> "list[tuple[wire.Message, bytes]] | None":
        """The frames that one read completes; None if there was nothing to read.

        A message's `descriptor` becomes its number here, or None if there was no room for it.
        """
        try:
            data, rights, flags, _ = self._socket.recvmsg(_CHUNK, socket.CMSG_SPACE(_INT))
        except BlockingIOError:
            return None
        except OSError:
            data = b""
        if not data:
            self.ended = True
            return None
        # A read never goes past a descriptor, and the space above holds only that one.
        if rights and rights[0][2]:
            descriptor = int.from_bytes(rights[0][2][:_INT], sys.byteorder)
            os.set_inheritable(descriptor, False)
            self._descriptors.append(descriptor)
        elif flags & socket.MSG_CTRUNC:
            self._descriptors.append(None)
        frames = self._decoder.feed(data)
        for message, _ in frames:
            if "descriptor" in message:
                message["descriptor"] = self._descriptors.popleft()
        return frames
