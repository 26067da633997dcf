"""What a viewer costs: `uv run python benchmarks/viewers.py`."""

import json
import re
import statistics
import tempfile
import time
import urllib.request
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
from websockets.sync.client import connect

from termkeep.client.connection import Connection, Local
from termkeep.core.screen import Screen

KEYS = 1000
ROUNDS = 7
FLOOD_BYTES = 50_000_000
LINE = b"10:00:00 INFO request %d served in 12 ms from 127.0.0.1 path=/index.html\n"


@contextmanager
def view(daemon, terminal):
    """The WebSocket that the page opens."""
    answer = daemon.call("web", {})
    page = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(answer["url"]).read()
    key = re.search(r'data-key="(\w+)"', page.decode())[1]
    url = f"ws://127.0.0.1:{answer['port']}/ui/view/{terminal}"
    with connect(url, subprotocols=["termkeep", f"key.{key}"], proxy=None, max_size=None) as socket:
        yield socket


def acknowledge(socket, message):
    socket.send(json.dumps({"type": "ack", "bytes": len(message)}))


def echo_times(daemon):
    terminal = daemon.call("start", {"terminal": "echo", "command": "cat", "timeout": 0})["id"]
    times = []
    with view(daemon, terminal) as socket:
        for _ in range(KEYS):
            began = time.perf_counter()
            socket.send(json.dumps({"type": "input", "data": "x"}))
            while not (isinstance(message := socket.recv(10), bytes) and b"x" in message):
                pass
            times.append(time.perf_counter() - began)
            acknowledge(socket, message)
    return times


def flood_times(daemon, path):
    """By the clock, and in the daemon's processor time, which other load disturbs far less."""
    process = psutil.Process(daemon.call("daemon_status", {})["pid"])
    began, used = time.perf_counter(), sum(process.cpu_times()[:2])
    arguments = {"terminal": "flood", "command": f"cat '{path}'", "max_bytes": 100, "timeout": 300}
    assert daemon.call("run", arguments)["exit_code"] == 0
    return time.perf_counter() - began, sum(process.cpu_times()[:2]) - used


def catch_up_time(daemon, socket, screen):
    """Until what the viewer is sent draws the terminal's own screen."""
    began = time.perf_counter()
    while screen.text() != daemon.call("screen", {"terminal": "flood"})["text"]:
        message = socket.recv(10)
        if isinstance(message, bytes):
            screen.feed(message)
            acknowledge(socket, message)
        elif (frame := json.loads(message))["type"] == "screen":
            screen = Screen(frame["cols"], frame["rows"])
    return time.perf_counter() - began


def measure():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Connection(Local(f"{folder}/home"), reader="benchmark")) as daemon,
    ):
        path = Path(folder, "flood")
        path.write_bytes(b"".join(LINE % n for n in range(100_000, 800_000))[:FLOOD_BYTES])
        try:
            echoes = echo_times(daemon)
            terminal = daemon.call("start", {"terminal": "flood", "shell": "sh"})["id"]
            alone, stalled, catching_up = [], [], []
            # In turns, so that a change in the machine's load falls on both.
            for _ in range(ROUNDS):
                alone.append(flood_times(daemon, path))
                daemon.call("run", {"terminal": "flood", "command": "echo between"})
                with view(daemon, terminal) as socket:
                    opening = json.loads(socket.recv(10))
                    stalled.append(flood_times(daemon, path))
                    screen = Screen(opening["cols"], opening["rows"])
                    catching_up.append(catch_up_time(daemon, socket, screen))
        finally:
            daemon.call("daemon_stop", {})
            daemon.receive()
    (alone_s, alone_cpu), (stalled_s, stalled_cpu) = (
        map(statistics.median, zip(*times, strict=True)) for times in (alone, stalled)
    )
    return {
        "echo_median_ms": statistics.median(echoes) * 1e3,
        "echo_p99_ms": statistics.quantiles(echoes, n=100)[-1] * 1e3,
        "flood_alone_s": alone_s,
        "flood_stalled_s": stalled_s,
        "slowdown_percent": (stalled_s / alone_s - 1) * 100,
        "extra_cpu_percent": (stalled_cpu / alone_cpu - 1) * 100,
        "catch_up_ms": statistics.median(catching_up) * 1e3,
    }


if __name__ == "__main__":
    for name, value in measure().items():
        print(f"{name:18} {value:8.2f}")
