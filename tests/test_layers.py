"""Imports point down, and the thin clients stay thin."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import termkeep

SOURCE = Path(termkeep.__file__).parent
MAY_IMPORT = {
    "api": set(),
    "core": {"api"},
    "host": {"api"},
    "shells": {"api", "core", "host"},
    "store": {"api", "core", "host"},
    "client": {"api", "host"},
    "install": {"api", "host"},
    "daemon": {"api", "core", "host", "shells", "store"},
}


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("termkeep."):
            yield node.module.split(".")[1]


def test_imports_point_down():
    upward = {
        (str(path.relative_to(SOURCE)), imported)
        for layer, allowed in MAY_IMPORT.items()
        for path in (SOURCE / layer).rglob("*.py")
        for imported in imported_layers(path)
        if imported not in {layer, "version", *allowed}
    }
    assert upward == set()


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
