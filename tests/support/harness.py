"""Drives a real daemon over its real socket."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import msgspec
import psutil

from termkeep.api.errors import Unreachable
from termkeep.api.operations import OPERATIONS
from termkeep.api.replies import reply_type
from termkeep.client.connection import Connection, Local

TERMKEEP = str(Path(sys.executable).with_name("termkeep"))


class Caller:
    """One reader, with a method for each operation. Unlike `termkeep.Client`, it adds nothing."""

    def __init__(self, home, **hello):
        self._connection = Connection(Local(str(home)), **hello)

    def call(self, name, **arguments):
        return self._connection.call(name, arguments)

    def __getattr__(self, name):
        if name not in OPERATIONS:
            raise AttributeError(name)
        operation = OPERATIONS[name]

        def method(*values, **named):
            reply = self.call(name, **operation(*values, **named).given)
            return msgspec.convert(reply, reply_type(operation))

        return method

    def disconnect(self):
        self._connection.close()


class Harness(Caller):
    """`home` is TERMKEEP_HOME, `user` is HOME and `project` is the current directory."""

    def __init__(self, root):
        self.home, self.user, self.project = root / "tk", root / "user", root / "project"
        self.user.mkdir()
        (self.project / ".git").mkdir(parents=True)
        super().__init__(self.home, reader="test", interface="python")
        self._others = []

    def another(self, reader, **hello):
        """A second client. `hello` may give it a `cwd`, `env` or `workspace` of its own."""
        self._others.append(Caller(self.home, reader=reader, interface="python", **hello))
        return self._others[-1]

    def cli(self, *argv, **options):
        options = {"capture_output": True, "text": True, "timeout": 120} | options
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        return subprocess.run([TERMKEEP, *map(str, argv)], **options)

    def cli_json(self, *argv, **options):
        done = self.cli(argv[0], *argv[1:], "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def status(self):
        return self.call("daemon_status")

    def kill_daemon(self):
        daemon = psutil.Process(self.status()["pid"])
        daemon.send_signal(signal.SIGKILL if os.name == "posix" else signal.SIGTERM)
        assert wait_gone([daemon])

    def close(self):
        for caller in (*self._others, self):
            caller.disconnect()
        connection = Connection(Local(str(self.home)), reader="teardown")
        try:
            connection.open(start=False)
        except Unreachable:
            return
        status = connection.call("daemon_status", {})
        keeper = psutil.Process(status["keeper_pid"])
        ours = [keeper, *keeper.children(recursive=True)]
        connection.call("daemon_stop", {})
        connection.close()
        assert wait_gone(ours), f"left behind: {[one for one in ours if is_alive(one)]}"
        log = (self.home / "daemon.log").read_text()
        assert '  File "' not in log, f"the daemon met an exception:\n{log}"


def is_alive(process):
    try:
        # One shows as a zombie while its other threads are still ending, with its sockets open.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or (psutil.LINUX and process.num_threads() > 1)
        )
    except psutil.NoSuchProcess:
        return False


def wait_gone(processes, seconds=20):
    """A detached process's zombie is for init to reap, so that counts as gone."""
    for _ in range(seconds * 50):
        processes = [process for process in processes if is_alive(process)]
        if not processes:
            return True
        psutil.wait_procs(processes[:1], timeout=0.02)
    return False
