import sys
from pathlib import Path

import pytest
from support.harness import Harness


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    """One for each file, as starting it is slow under Wine."""
    harness = Harness(tmp_path_factory.mktemp("tk").resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERMKEEP_HOME", str(harness.home))
        patch.setenv("TERMKEEP_SHELL", "cmd")
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=";")
        # Wine's console takes escape sequences for text, and so garbles the newer REPL.
        patch.setenv("PYTHON_BASIC_REPL", "1")
        patch.setenv("NO_COLOR", "1")
        patch.chdir(harness.project)
        yield harness
        harness.close()


@pytest.fixture
def tk(daemon):
    yield daemon
    if names := [terminal.name for terminal in daemon.list().terminals]:
        daemon.stop(names, force=True, remove=True)
