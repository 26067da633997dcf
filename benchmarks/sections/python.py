"""The Python API beside other libraries, each getting a command's output and exit code."""

from functools import partial

from benchmarks import install
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, take_turns
from benchmarks.sandbox import Sandbox


def turn(worker):
    worker.stdin.write(b"\n")
    worker.stdin.flush()
    answer = worker.stdout.readline()
    check(answer[:1].isdigit(), answer)
    return float(answer)


def measure(random):
    script = install.ROOT / "benchmarks/peers/libraries.py"
    with Sandbox() as sandbox:
        # -P keeps the script's neighbours, one of which is termkeep.py, off the import path.
        trials = {
            name: partial(turn, sandbox.spawn(install.program(name, "python"), "-P", script, name))
            for name in (OURS, "tui-test", "pexpect")
        }
        figures = take_turns(trials, rounds=9)
    yield Row("Python `run` of `echo hi`", "ms", figures, 1 / 2, against=["tui-test"])
