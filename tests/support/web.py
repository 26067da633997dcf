"""The daemon's port, as a browser or another program meets it."""

import http.client
import json
import re
import time
from urllib.parse import urlsplit

from websockets.sync.client import connect

from termkeep.core.screen import Screen

PATIENCE = 30


def fetch(url, key=None, method="GET", body=None, headers=(), tls=None):
    """The response, with its body as `text`."""
    place = urlsplit(url)
    if tls:
        connection = http.client.HTTPSConnection(place.netloc, timeout=PATIENCE, context=tls)
    else:
        connection = http.client.HTTPConnection(place.netloc, timeout=PATIENCE)
    sent = dict(headers) | ({"Authorization": f"Bearer {key}"} if key else {})
    connection.request(method, place.path, None if body is None else json.dumps(body), sent)
    response = connection.getresponse()
    response.text = response.read().decode(errors="replace")
    connection.close()
    return response


def origin_of(url):
    return "://".join(urlsplit(url)[:2])


def follow(link):
    """The origin that a link leads to, and the key that a browser gets there."""
    return origin_of(link), re.search(r'data-key="(\w+)"', fetch(link).text)[1]


def open_socket(origin, path, key, **options):
    protocols = ["termkeep", f"key.{key}"] if key else None
    url = origin.replace("http", "ws", 1) + path
    return connect(url, subprotocols=protocols, proxy=None, max_size=None, **options)


class Watcher:
    """A page's WebSocket, with an emulator that would answer any query that reached it."""

    def __init__(self, origin, key, terminal, person=""):
        self.socket = open_socket(origin, f"/ui/view/{terminal}?person={person}", key).__enter__()
        self.status, self.screen = {}, None
        self.received, self.answers = bytearray(), b""
        self.until(lambda: self.status)

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def type(self, text):
        self.send("input", data=text)

    def take(self):
        self.send("take")
        self.until(lambda: self.status["keyboard"] == "you")

    def sees(self, text):
        self.until(lambda: text in self.screen.text(whole_lines=True))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            message = self.socket.recv(max(deadline - time.monotonic(), 0))
            if isinstance(message, bytes):
                self.received += message
                self.answers += self.screen.feed(message)
                self.send("ack", bytes=len(message))
            elif (frame := json.loads(message))["type"] == "screen":
                self.screen = Screen(frame["cols"], frame["rows"])
            else:
                self.status = frame

    def close(self):
        self.socket.close()


def listed(tk, name):
    return next(one for one in tk.list(all=True).terminals if name in (one.name, one.id))


def files_holding(folder, text):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]
