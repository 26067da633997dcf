"""How fast output is logged, rendered and searched: `uv run python benchmarks/text.py`."""

import tempfile
import time
from pathlib import Path

from termkeep.core.patterns import Pattern
from termkeep.store.export import export_text
from termkeep.store.log import Log
from termkeep.store.transcript import Transcript

BUDGET = 8000
LOG_LINE = b"10:00:00 INFO request %d served in 12 ms from 127.0.0.1 path=/index.html\r\n"
COLOURED_LINE = b"\x1b[2m10:00:00\x1b[0m \x1b[32mINFO\x1b[0m request %d served in 12 ms\r\n"
OUTPUTS = [
    ("log lines", LOG_LINE, 1),
    ("log lines", LOG_LINE, 100),
    ("seq", b"%d\r\n", 20),
    ("coloured lines", COLOURED_LINE, 20),
    ("progress bar", b"\r[" + b"#" * 50 + b"] %d", 5),
]


def best_seconds(job):
    times = []
    for _ in range(3):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def measure(folder, line, megabytes):
    log = Log(folder, 128 << 20, lambda: (120, 40, b""))
    block = b"".join(line % number for number in range(100_000, 101_000))
    while log.end < megabytes * 1e6:
        log.append(block)
    transcript, end = Transcript(log), log.end
    rates = [
        lambda: sum(map(len, export_text(transcript, 0, end))),
        lambda: transcript.grep(Pattern("timed? out"), 0, 0, end, BUDGET),
    ]
    costs = [
        lambda: transcript.excerpt([(0, end)], BUDGET),
        lambda: transcript.tail(20, 0, end, BUDGET),
    ]
    cells = [f"{end / 1e6 / best_seconds(job):.0f}" for job in rates]
    cells += [f"{best_seconds(job) * 1e3:.2f}" for job in costs]
    log.delete()
    return cells


def main():
    print("| output | text, MB/s | `grep`, MB/s | cut reply, ms | `tail` 20, ms |")
    print("|---|---|---|---|---|")
    for name, line, megabytes in OUTPUTS:
        with tempfile.TemporaryDirectory() as folder:
            cells = measure(Path(folder), line, megabytes)
        print(f"| {name}, {megabytes} MB |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
