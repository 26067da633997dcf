"""A scratch home for one contender, and the end of every process that was started in it."""

import contextlib
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

import termkeep
from benchmarks import install
from benchmarks.rounds import check

COLS, ROWS = 120, 40
BASH = shutil.which("bash")
PROMPT = r"[#$] $"
_MEMORY_CAP = 4 << 30
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    """Daemons that detach stay our descendants, so they can be measured and ended by pid."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end(processes):
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(processes, timeout=5)


class Sandbox(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.home = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bench-")))
        self.callback(lambda: end(self.processes()))
        for name in (".bashrc", ".bash_profile", ".hushlogin", ".vimrc"):
            (self.home / name).touch()
        # A version manager's shims would add their own start-up to every `python3`.
        path = [f"{sys.base_prefix}/bin", *os.environ["PATH"].split(os.pathsep)]
        self.env = {
            "HOME": str(self.home),
            "PATH": os.pathsep.join(path),
            "SHELL": BASH,
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
            "TMPDIR": str(self.home),
            "TMUX_TMPDIR": str(self.home),
            "TERMKEEP_HOME": str(self.home / "termkeep"),
            "FASTMCP_CHECK_FOR_UPDATES": "off",
            "FASTMCP_SHOW_SERVER_BANNER": "false",
        }

    def spawn(self, *argv, **options):
        """A process to exchange lines with."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        place = {"env": self.env, "cwd": self.home}
        process = self.enter_context(subprocess.Popen(argv, **place, **pipes | options))
        self.callback(process.kill)
        return process

    def run(self, *argv):
        # No timeout: with one, `subprocess` polls for the exit and adds a millisecond.
        pipes = {"stdin": subprocess.DEVNULL, "capture_output": True}
        ended = subprocess.run(argv, env=self.env, cwd=self.home, text=True, **pipes)
        check(ended.returncode == 0, ended.stderr)
        return ended.stdout

    def cli(self, *argv):
        return self.run(install.program("termkeep"), *argv)

    def client(self, **options):

        client = termkeep.Client(
            home=self.env["TERMKEEP_HOME"], cwd=self.home, env=self.env, **options
        )
        return self.enter_context(client)

    def processes(self):
        found = []
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == self.env["HOME"]:
                    found.append(process)
        return found

    def servers(self):
        """Its processes, shells aside."""
        return [process for process in self.processes() if process.name() != "bash"]

    def cap_memory(self):
        for process in self.processes():
            process.rlimit(psutil.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))

    def daemon_and_keeper(self):
        status = json.loads(self.cli("daemon", "status", "--json"))
        return [psutil.Process(status[key]) for key in ("pid", "keeper_pid")]

    def resident(self):
        """Megabytes, of the daemon and keeper."""
        return sum(process.memory_info().rss for process in self.daemon_and_keeper()) / 1e6
