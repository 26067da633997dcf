"""What `run` adds to `echo hi` in each shell: `uv run python benchmarks/shells.py [SHELL...]`.

Three copies of a shell, with one start-up file, take turns: on a bare PTY, on a bare PTY with the
hooks, and through the daemon from the Python client. Each round lasts until the next prompt, or
for `run` until its reply, and the figures are medians.
"""

import contextlib
import os
import pty
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

import termkeep
from termkeep.core.screen import Screen
from termkeep.shells import Submission, dialect_for
from termkeep.shells.programs import shell_argv

SHELLS = ("bash", "zsh", "fish", "dash", "busybox", "pwsh")
ROUNDS, BATCH = 20, 25
PROMPT = "ready:"
START_UP = {
    ".bashrc": f"PS1={PROMPT}",
    ".zshrc": f"PS1={PROMPT}",
    ".shrc": f"PS1={PROMPT}",
    ".config/fish/config.fish": f"function fish_prompt; echo {PROMPT}; end",
    ".config/powershell/Microsoft.PowerShell_profile.ps1": f"function prompt {{ '{PROMPT}' }}",
}


class BarePty:
    def __init__(self, argv, env):
        began = time.perf_counter()
        self._pid, self._fd = pty.fork()
        if not self._pid:
            termios.tcsetwinsize(0, (40, 120))
            os.execve(argv[0], argv, env)
        self._screen = Screen(120, 40)  # some shells wait for answers to their queries
        self._await_prompt(b"")
        self.start_time = time.perf_counter() - began

    def enter(self, keys):
        os.write(self._fd, keys)
        self._await_prompt(b"hi\r\n")

    def _await_prompt(self, after):
        seen = b""
        while after not in seen or PROMPT.encode() not in seen[seen.rfind(after) if after else 0 :]:
            data = os.read(self._fd, 65536)
            seen += data
            if answers := self._screen.feed(data):
                os.write(self._fd, answers)

    def close(self):
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._fd)


def measure_shell(client, path, folder, env):
    dialect = dialect_for(path)
    with contextlib.ExitStack() as stack:
        bare = stack.enter_context(contextlib.closing(BarePty(shell_argv(path), env)))
        launch = dialect.launch(path, folder, "nonce", env)
        hooked = stack.enter_context(contextlib.closing(BarePty(*launch)))
        client.start("bench", shell=path, replace=True)

        def run():
            assert client.run("bench", "echo hi").output == "hi\n"

        ways = {
            "bare": lambda: bare.enter(b"echo hi\r"),
            "hooks": lambda: hooked.enter(dialect.submit(Submission(1, "echo hi"), folder).keys),
            "run": run,
        }
        times = {name: [] for name in ways}
        for _ in range(ROUNDS):
            for name, way in ways.items():
                for _ in range(BATCH):
                    began = time.perf_counter()
                    way()
                    times[name].append(time.perf_counter() - began)
    for name, argv, start_env in [("bare start", shell_argv(path), env), ("start", *launch)]:
        times[name] = []
        for _ in range(5):
            with contextlib.closing(BarePty(argv, start_env)) as shell:
                times[name].append(shell.start_time)
    return {name: statistics.median(seconds) * 1000 for name, seconds in times.items()}


def measure(shells=SHELLS):
    """Milliseconds, by shell: bare, hooks, run, bare start and start."""
    saved = dict(os.environ)
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        for name, code in START_UP.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(code + "\n")
        # Or fish would make them in the background, while we measure.
        for parent in (".cache", ".local/share"):
            (home / parent / "fish/generated_completions").mkdir(parents=True)
        env = {"HOME": temporary, "ENV": f"{home}/.shrc", "TERMKEEP_HOME": f"{home}/termkeep"}
        env |= {"PATH": saved["PATH"], "TERM": "xterm-256color", "LANG": "C.UTF-8"}
        env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        (home / "hooks").mkdir()
        os.environ.clear()
        os.environ.update(env)
        try:
            with termkeep.Client() as client:
                paths = {shell: path for shell in shells if (path := shutil.which(shell))}
                return {
                    shell: measure_shell(client, path, home / "hooks", env)
                    for shell, path in paths.items()
                }
        finally:
            program = Path(sys.executable).with_name("termkeep")
            subprocess.run([program, "daemon", "stop"], capture_output=True)
            os.environ.clear()
            os.environ.update(saved)


if __name__ == "__main__":
    for shell, ms in measure(sys.argv[1:] or SHELLS).items():
        print(
            f"{shell:8} bare {ms['bare']:5.2f} ms   hooks {ms['hooks'] - ms['bare']:+5.2f}"
            f"   run {ms['run'] - ms['bare']:+5.2f}"
            f"   start {ms['bare start']:6.1f} ms {ms['start'] - ms['bare start']:+6.1f}"
        )
