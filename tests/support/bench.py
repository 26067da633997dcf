"""A real `Terminal` on a PTY and a clock that a test moves by hand. No daemon, no loop."""

import heapq
import itertools
from types import SimpleNamespace

from termkeep.daemon.caller import Caller
from termkeep.daemon.events import Event, Events
from termkeep.daemon.storage import Storage
from termkeep.daemon.terminal.plan import Plan
from termkeep.daemon.terminal.registry import Registry
from termkeep.daemon.vault import Vault
from termkeep.store.records import Program


class FakeClock:
    def __init__(self):
        self.time, self._timers, self._order = 1000.0, [], itertools.count()

    def now(self):
        return self.time

    def wall(self):
        return 1_800_000_000 + self.time

    def cpu(self):
        return 0.0

    def later(self, delay, action):
        pending = [action]
        heapq.heappush(self._timers, (self.time + delay, next(self._order), pending))
        return SimpleNamespace(cancel=pending.clear)

    def advance(self, seconds):
        end = self.time + seconds
        while self._timers and self._timers[0][0] <= end:
            due, _, pending = heapq.heappop(self._timers)
            self.time = max(self.time, due)
            for action in list(pending):
                action()
        self.time = end

    @property
    def pending(self):
        return sum(bool(timer[2]) for timer in self._timers)


class FakePty:
    """`verdict` is what its probe says, and `probes` counts how often it was asked."""

    pid, unwritten = 4242, 0

    def __init__(self):
        self.output, self.typed, self.verdict, self.probes = b"", [], None, 0
        self.probe = SimpleNamespace(typing=lambda: None, check=self._check)

    def watch(self, on_readable):
        self.on_readable = on_readable

    def read(self, limit):
        data, self.output = self.output[:limit], self.output[limit:]
        return data

    def write(self, data):
        self.typed.append(data)

    def interrupt(self):
        self.typed.append(b"\x03")

    def resize(self, cols, rows):
        pass

    def close(self):
        pass

    def _check(self, scene):
        self.probes += 1
        return self.verdict


class Bench:
    """One launched terminal. `heard` has every event since, and `dialect` None means a program."""

    def __init__(self, home, dialect="bash"):
        self.clock, self.events, self.heard = FakeClock(), Events(), []
        self.vault = Vault(SimpleNamespace(blob=b"", keep_blob=lambda blob: None), home)
        self.storage = Storage(home, home, self.vault, self.clock)
        self.registry = Registry(self.storage, self.vault, self.events, self.clock)
        self.caller = Caller("python", "/", "test", "/", {}, 0)
        self.launch("main", dialect)
        self.events.subscribe(self.heard.append, *Event.__subclasses__())

    def launch(self, name, dialect="bash"):
        self.terminal, self.pty = self.registry.create(self.caller, name), FakePty()
        program = Program(None if dialect else "serve")
        self.terminal.life.step("launch")
        plan = Plan(self.caller, program, program, "/", {}, {}, "sh")
        self.terminal.launched(self.pty, plan, dialect)

    def print(self, data):
        self.pty.output += data
        while self.pty.output:
            self.pty.on_readable()

    def encode(self, kind, shell=0, **fields):
        pairs = "".join(f";{key}={value}" for key, value in fields.items())
        return f"\x1b]133;{kind};tk={self.terminal.record.nonce}.{shell}{pairs}\a".encode()

    def mark(self, kind, shell=0, **fields):
        self.print(self.encode(kind, shell, **fields))

    def text(self, span=None):
        whole = [span or (0, self.terminal.log.end)]
        return self.terminal.output.transcript.excerpt(whole, 1 << 20).text

    def close(self):
        for terminal in list(self.registry.terminals.values()):
            self.registry.remove(terminal)
        self.storage.database.close()
