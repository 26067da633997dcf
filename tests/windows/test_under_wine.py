"""Runs the scenarios in native/ against the wheel that .ci/wine has installed."""

import os
import re
import subprocess
import warnings
from pathlib import Path

import pytest
from support.programs import need

ROOT = Path(__file__).parents[2]
OPTIONS = (
    *("tests/windows/native", "--ignore=tests/windows/native/test_beyond_wine.py", "-q"),
    *("--color=no", "--disable-plugin-autoload", "-p", "pytest_timeout"),
)
# Debian's Wine has no preloader, so a heap at a random address can be where Wine's own pages go.
FIXED_ADDRESSES = ("setarch", "--addr-no-randomize")
# How Python's launcher exits when Wine fails to start a process. Only that gets a second try.
NO_PROCESS = rb"exit 101\b|exit_code=101\b"


@pytest.mark.timeout(900)
def test_the_scenarios_pass_under_wine(tmp_path):
    cache = os.environ.get("TERMKEEP_TEST_WINE") or pytest.skip("wine is not set up: see .ci/wine")
    python = f"{cache}/venv/Scripts/python.exe"
    options = (*OPTIONS, f"--basetemp=Z:{tmp_path}/run", f"-ocache_dir=Z:{tmp_path}/cache")

    def scenarios(*more):
        return subprocess.run(
            [*FIXED_ADDRESSES, need("wine"), python, "-m", "pytest", *options, *more],
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # every process that it starts would hold a pipe here open
        )

    run = scenarios()
    if run.returncode == 1 and re.search(NO_PROCESS, run.stdout):
        warnings.warn(run.stdout.decode(errors="replace"), stacklevel=1)
        run = scenarios("--last-failed")
    report = run.stdout.decode(errors="replace")
    assert run.returncode == 0 and " passed" in report and " skipped" not in report, report
