"""A pytest plugin, for testing command-line and full-screen programs in real terminals.

pytest loads it in every project that has termkeep installed, so it imports nothing until used.
"""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

import termkeep

if TYPE_CHECKING:
    from termkeep import Client, Terminal

_END_TIME = 10.0
_MAX_SCREENS = 8
_CLIENT = pytest.StashKey["Client"]()


@pytest.fixture
def termkeep_home(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """TERMKEEP_HOME for one test. Its daemon, with all that it started, ends with the test."""
    home = tmp_path_factory.mktemp("termkeep") / "home"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TERMKEEP_HOME", str(home))
        yield home
    if home.exists():
        _stop_daemon(home)


@pytest.fixture
def termkeep_client(termkeep_home: Path, request: pytest.FixtureRequest) -> Iterator["Client"]:
    """A client of a private daemon. If the test fails, its report shows every screen."""
    with termkeep.Client(home=termkeep_home) as client:
        request.node.stash[_CLIENT] = client
        yield client
        del request.node.stash[_CLIENT]


@pytest.fixture
def termkeep_terminal(termkeep_client: "Client") -> "Terminal":
    """A handle on a terminal of that daemon, for `start` or `run` to fill."""
    return termkeep_client.terminal("test")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and (client := item.stash.get(_CLIENT, None)):
        try:
            for terminal in client.list(all=True).terminals[-_MAX_SCREENS:]:
                title = f"screen of {terminal.name} ({terminal.state})"
                report.sections.append((title, client.screen(terminal.id).text.rstrip()))
        except termkeep.TermkeepError as error:
            report.sections.append(("screens", str(error)))
    return report


def _stop_daemon(home: Path) -> None:
    import psutil

    from termkeep.client.connection import Connection, Local

    connection = Connection(Local(str(home)), reader="pytest")
    if not connection.open_if_running():
        return
    daemon = psutil.Process(connection.call("daemon_status", {})["pid"])
    connection.call("daemon_stop", {})
    connection.close()
    psutil.wait_procs([daemon], _END_TIME)
