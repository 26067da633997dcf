"""A person watching through the dashboard's WebSocket."""

from benchmarks import viewers
from benchmarks.results import OURS, Row


def measure(random):
    measured = viewers.measure()
    for work, key, unit, target in [
        ("A key's echo, median", "echo_median_ms", "ms", 5),
        ("A key's echo, p99", "echo_p99_ms", "ms", None),
        ("A stalled viewer slows a 50 MB flood by", "slowdown_percent", "%", 10),
        ("It catches up to the right screen in", "catch_up_ms", "ms", None),
    ]:
        yield Row(work, unit, {OURS: [measured[key]]}, target, "value")
