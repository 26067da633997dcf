"""Runs the scenarios in native/ against the wheel that .ci/wine has installed."""

import os
import subprocess
from pathlib import Path

import pytest
from support.programs import need

ROOT = Path(__file__).parents[2]
OPTIONS = (
    *("tests/windows/native", "--ignore=tests/windows/native/test_beyond_wine.py", "-q"),
    *("--color=no", "--disable-plugin-autoload", "-p", "pytest_timeout", "-p", "no:cacheprovider"),
)


@pytest.mark.timeout(900)
def test_the_scenarios_pass_under_wine(tmp_path):
    cache = os.environ.get("TERMKEEP_TEST_WINE") or pytest.skip("wine is not set up: see .ci/wine")
    python = f"{cache}/venv/Scripts/python.exe"
    run = subprocess.run(
        [need("wine"), python, "-m", "pytest", *OPTIONS, f"--basetemp=Z:{tmp_path}/run"],
        cwd=ROOT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # every process that it starts would hold a pipe here open
    )
    report = run.stdout.decode(errors="replace")
    assert run.returncode == 0 and " passed" in report and " skipped" not in report, report
