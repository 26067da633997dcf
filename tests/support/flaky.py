"""A TCP relay on loopback that can be told to cut its connections, or to fall silent."""

import contextlib
import socket
import threading


class Flaky:
    def __init__(self, target=None):
        self.target = target  # the port that it leads to
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.connections = 0
        self.cuts = 0
        self.open = threading.Event()  # while clear, new connections are refused
        self.open.set()
        self._links = []
        self._muted = set()
        self._fuse = None
        self._lock = threading.Lock()
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_after(self, size, direction, half_open=False):
        """Once `size` more bytes have gone "up" or "down". `half_open` tells only the client."""
        self._fuse = [size, direction, half_open]

    def cut(self):
        for link in self._links:
            _hang_up(*link)

    def mute(self):
        """Swallow all that the present connections carry, as a lost route does."""
        self._muted.update(self._links)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self._listener.close()
        self.cut()
        for link in self._links:
            for end in link:
                end.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                try:
                    if not self.open.is_set():
                        raise ConnectionRefusedError
                    server = socket.create_connection(("127.0.0.1", self.target))
                except OSError:
                    client.close()
                    continue
                link = (client, server)
                self._links.append(link)
                self.connections += 1
                for direction, ends in (("up", link), ("down", link[::-1])):
                    ends[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    arguments = (link, direction, *ends)
                    threading.Thread(target=self._carry, args=arguments, daemon=True).start()

    def _carry(self, link, direction, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if link in self._muted:
                    continue
                if blown := self._blown(direction, len(data)):
                    size, _, half_open = blown
                    self.cuts += 1
                    if half_open:
                        self._muted.add(link)
                    sink.sendall(data[:size])
                    _hang_up(link[0])
                    break
                sink.sendall(data)
        if link not in self._muted:
            _hang_up(*link)

    def _blown(self, direction, size):
        with self._lock:
            fuse = self._fuse
            if not fuse or fuse[1] != direction:
                return None
            if fuse[0] > size:
                fuse[0] -= size
                return None
            self._fuse = None
            return fuse


def _hang_up(*ends):
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
