"""What `run` adds to `echo hi` in each shell that is installed."""

from benchmarks import shells
from benchmarks.results import OURS, Row

_KEYS = {OURS: "run", "bare PTY": "bare", "hooks alone": "hooks"}


def measure(random):
    for shell, medians in shells.measure().items():
        figures = {name: [medians[key]] for name, key in _KEYS.items()}
        yield Row(f"Python `run` of `echo hi` in {shell}", "ms", figures, 1, "gap", ["bare PTY"])
