"""Reading from a terminal that has printed much, through the Python API."""

from benchmarks import inputs
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, milliseconds, take_turns, timed
from benchmarks.sandbox import Sandbox

# "The same" allows for the noise in a call of under a millisecond.
SAME = 1.25


def measure(random):
    with Sandbox() as sandbox:
        client = sandbox.client()
        client.daemon_status()
        sandbox.cap_memory()
        last_lines = {
            terminal: inputs.fill(sandbox, terminal, random, megabytes)
            for terminal, megabytes in [("large", 100), ("small", 1)]
        }
        memory = sandbox.resident()

        def read(terminal, options):
            output = client.read(terminal, max_bytes=8000, **options).output
            check(output.rstrip().endswith(last_lines[terminal]), output)

        for work, options in [("`tail`", {"tail": 20}), ("Unread `read`", {"peek": True})]:
            trials = {
                OURS: timed(read, "large", options),
                "the same of 1 MB": timed(read, "small", options),
            }
            yield Row(f"{work} of 100 MB", "ms", take_turns(trials, turn=0.1), SAME)

        for pattern in ("finished", r"(?i)\b(fatal|finish\w+) \d+$"):
            trials = {
                OURS: lambda grep=pattern: 100e3 / milliseconds(read, "large", {"grep": grep})
            }
            work = f"`grep` of 100 MB for {'a word' if pattern.isalpha() else 'a pattern'}"
            yield Row(work, "MB/s", take_turns(trials, rounds=3), 200, "value")

        inputs.fill(sandbox, "large", random, 900)
        figures = {OURS: [sandbox.resident()], "after 100 MB": [memory]}
        yield Row("Memory after 1 GB of output", "MB", figures, 20, "gap")
