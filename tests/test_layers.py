"""Imports point down, and the thin clients stay thin."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import termkeep
from termkeep.api.internal import INTERNAL
from termkeep.api.lookups import LOOKUPS
from termkeep.api.management import MANAGEMENT, Wake
from termkeep.api.operations import OPERATIONS
from termkeep.daemon.handlers.table import HANDLERS

SOURCE = Path(termkeep.__file__).parent
MAY_IMPORT = {
    "api": set(),
    "core": {"api"},
    "host": {"api"},
    "shells": {"api", "core", "host"},
    "store": {"api", "core", "host"},
    "client": {"api", "host"},
    "agents": {"api", "client", "host"},
    "install": {"agents", "api", "core", "host"},
    "bundle": {"api", "client", "core", "host"},
    "daemon": {"api", "bundle", "client", "core", "host", "shells", "store"},
}


# The daemon's own parts, each of which may import only those before it.
DAEMON = [
    "",
    *("timing", "events", "waker", "tasks", "loading", "settings", "caller", "vault", "storage"),
    *(
        "terminal",
        "input",
        "http",
        "clients",
        "default_shells",
        "news",
        "remotes",
        "services",
        "call",
        "reply",
    ),
    *("shell", "handlers", "routing", "dispatch", "rpc", "view"),
    *("notifier", "housekeeping", "app", "main"),
]
MODULES = {
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
}


def imports_in(code):
    """Wherever they stand: under TYPE_CHECKING, in a function, or as a name in a string."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module
        elif isinstance(node, ast.Constant) and str(node.value).startswith("termkeep."):
            # The fixed start of an f-string stands for every module that it could name.
            partial = node.value.endswith(".")
            yield from (name for name in MODULES if partial and name.startswith(node.value))
            yield node.value


IMPORTS = {
    name: (set(imports_in(path.read_text("utf-8"))) & MODULES.keys()) - {name}
    for name, path in MODULES.items()
}
# A client starts the daemon as another process, by this name.
IMPORTS["termkeep.client.route"].discard("termkeep.daemon.main")


# The bundle's program is the command line.
IMPORTS["termkeep.bundle.entry"].discard("termkeep.cli.main")


def part(name, depth):
    return [*name.split("."), "", ""][depth]


@pytest.mark.parametrize(
    "code",
    [
        "if TYPE_CHECKING:\n    from termkeep.daemon.app import App",
        "def later():\n    from termkeep.daemon import app",
        "load('termkeep.daemon.app')",
        "load(f'termkeep.daemon.{name}')",
    ],
)
def test_a_hidden_import_is_seen(code):
    assert "termkeep.daemon.app" in imports_in(code)


def test_there_is_no_import_cycle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def test_imports_point_down():
    upward = {
        (name, imported)
        for name, imports in IMPORTS.items()
        for imported in imports
        if (layer := part(name, 1)) in MAY_IMPORT and name != "termkeep.daemon.app"
        if part(imported, 1) not in {layer, "version", *MAY_IMPORT[layer]}
    }
    assert upward == set()


def test_imports_point_down_within_the_daemon():
    upward = {
        (name, imported)
        for name, imports in IMPORTS.items()
        for imported in imports
        if part(name, 1) == part(imported, 1) == "daemon"
        if DAEMON.index(part(imported, 2)) > DAEMON.index(part(name, 2))
    }
    assert upward == set()


@pytest.mark.parametrize(
    ("pattern", "owners"),
    [
        (r"\brecord\.(?!msg|args|exc_)\w+(, [\w.]+)* [+-]?= ", {"daemon/terminal/terminal.py"}),
        (r"\.(phase|mode) = ", {"core/shell/machine.py"}),
        (r"\breader\.\w+(, [\w.]+)* = |reader\.mark_read", {"daemon/terminal/cursor.py"}),
        (r"\b(life|keyboard)\.\w+ = ", set()),
        (r"\btime\.(monotonic|time|thread_time)\b|call_later", {"daemon/timing.py"}),
    ],
)
def test_each_piece_of_state_has_one_writer_and_time_one_source(pattern, owners):
    parts = ("daemon", "core/shell", "mcp", "web")
    paths = [path for folder in parts for path in (SOURCE / folder).rglob("*.py")]
    found = {
        path.relative_to(SOURCE).as_posix()
        for path in paths
        if re.search(pattern, path.read_text("utf-8"))
    }
    # The relay is a client, in a process of its own.
    assert found - {"mcp/relay.py"} == owners


def test_every_declared_call_has_a_handler():
    declared = OPERATIONS | MANAGEMENT | LOOKUPS | INTERNAL
    assert HANDLERS.keys() == {*declared.values(), Wake}


def test_platform_checks_are_in_host_alone():
    check = re.compile(r"sys\.platform|os\.name\b|platform\.system")
    found = {
        path.relative_to(SOURCE).parts[0]
        for path in SOURCE.rglob("*.py")
        if check.search(path.read_text("utf-8"))
    }
    assert found == {"host"}


def test_the_cli_and_the_relay_import_the_standard_library_only():
    program = (
        "import sys; before = set(sys.modules);"
        "import termkeep.cli.main, termkeep.cli.operations, termkeep.mcp.relay;"
        "print(*set(sys.modules) - before)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    packages = {name.partition(".")[0] for name in loaded.stdout.split()}
    assert packages - sys.stdlib_module_names == {"termkeep"}
    assert packages.isdisjoint({"asyncio", "dataclasses", "subprocess", "ssl", "logging"})
