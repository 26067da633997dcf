import os
import signal
import sys
from pathlib import Path

import pytest
from support.harness import Harness
from support.programs import need

# What a test must not inherit from the person who runs it.
PERSONAL = ("XDG_", "GIT_", "PYTHONSTARTUP", "BASH_ENV", "ENV", "ZDOTDIR", "INPUTRC", "NO_COLOR")
# A file that lists the tests which earlier runs passed. This run leaves them out, and adds its own.
PASSED = os.environ.get("TERMKEEP_TEST_PASSED") if sys.platform != "win32" else None

if sys.platform == "win32":
    # These drive POSIX shells and PTYs; windows/native has the scenarios for Windows.
    collect_ignore = [
        *("cli", "client", "daemon", "host", "interfaces", "mcp", "outside", "shells", "web"),
        *("core/test_screen_highlights.py", "core/test_screen_libghostty.py"),
        *("store/test_log.py", "test_docs.py", "test_needs.py", "agents", "faults", "machines"),
        "test_patterns.py",
    ]
else:
    # `&` in a script and nohup leave these ignored, and the programs under test would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture
def tk(tmp_path, monkeypatch):
    """A termkeep of this test's own, with an empty home, an empty project folder and bash."""
    for name in list(os.environ):
        is_setting = name.startswith("TERMKEEP_") and name != "TERMKEEP_PORTABLE"
        if (is_setting and not name.startswith("TERMKEEP_TEST_")) or name.startswith(PERSONAL):
            monkeypatch.delenv(name)
    harness = Harness(tmp_path.resolve())
    monkeypatch.setenv("TERMKEEP_HOME", str(harness.home))
    monkeypatch.setenv("HOME", str(harness.user))
    monkeypatch.setenv("SHELL", need("bash"))
    monkeypatch.delenv("CI", raising=False)  # many programs draw and ask nothing when they see it
    # As in a terminal. Any other client also gets the variables of this machine's login files.
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("SHLVL", "1")
    # So that `python3` and `termkeep` in a terminal are the ones under test.
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.chdir(harness.project)
    yield harness
    harness.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every outside program is meant to be installed, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("TERMKEEP_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


def pytest_terminal_summary(terminalreporter):
    if PASSED:
        with open(PASSED, "a") as file:
            reports = terminalreporter.stats.get("passed", ())
            file.writelines(f"{report.nodeid}\n" for report in reports)


def pytest_collection_modifyitems(items):
    if PASSED:
        passed = set(Path(PASSED).read_text().splitlines())
        items[:] = [item for item in items if item.nodeid not in passed]
    # The longest test starts first, or one worker would be left running it alone.
    items.sort(key=lambda item: item.path.name != "test_under_wine.py")
