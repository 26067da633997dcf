"""tmux with no client attached: `send-keys`, `wait-for` and `capture-pane`, as one command."""

from benchmarks.sandbox import BASH, COLS, ROWS


class Tmux:
    def __init__(self, sandbox):
        self._run = sandbox.run
        self._run("tmux", "new-session", "-d", "-x", str(COLS), "-y", str(ROWS), BASH)

    def run(self, command):
        """The screen after it."""
        keys = ["send-keys", f"{command}; tmux wait-for -S ended", "Enter"]
        return self._run("tmux", *keys, ";", "wait-for", "ended", ";", "capture-pane", "-p")
