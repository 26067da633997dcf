"""Runs sections one after another, each under a time limit, and leaves no process behind."""

import importlib
import random
import signal
import sys
import time
import traceback

import psutil

from benchmarks import report, sandbox
from benchmarks.results import OURS
from benchmarks.sections import SECTIONS

_SECTION_SECONDS = 400


def _overdue(*_):
    raise RuntimeError(f"the section took more than {_SECTION_SECONDS} s")


def run(names, seed, write):
    """The exit status: 1 if a section broke or termkeep answered wrongly."""
    sandbox.adopt_orphans()
    signal.signal(signal.SIGALRM, _overdue)
    # A background job ignores SIGINT, and the peers would pass that on to what they run.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    results, broken = {}, False
    for name in names:
        print(f"\n## {SECTIONS[name]}\n", flush=True)
        began = time.monotonic()
        signal.alarm(_SECTION_SECONDS)
        rows = []
        try:
            section = importlib.import_module(f"benchmarks.sections.{name}")
            rows.extend(section.measure(random.Random(seed)))
            results[name] = rows
        except Exception:
            traceback.print_exc()
            broken = True
        finally:
            signal.alarm(0)
            sandbox.end(psutil.Process().children(recursive=True))
        print(report.tables(rows), flush=True)
        for row in rows:
            for contender, answer in row.figures.items():
                if isinstance(answer, str):
                    print(f"wrong: {contender}: {answer}", file=sys.stderr)
                    broken |= contender == OURS or name == "matrix"
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    if write:
        report.write(results, seed)
    return int(broken)
