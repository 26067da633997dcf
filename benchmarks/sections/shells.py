"""What `run` adds to `echo hi` in each shell that is installed."""

from benchmarks import shells
from benchmarks.results import OURS, Row


def measure(random):
    runs = [shells.measure() for _ in range(3)]
    for shell in runs[0]:
        figures = {
            name: [run[shell][key] for run in runs]
            for name, key in [(OURS, "run"), ("bare PTY", "bare"), ("hooks alone", "hooks")]
        }
        yield Row(f"Python `run` of `echo hi` in {shell}", "ms", figures, 1, "gap", ["bare PTY"])
