"""MCP as its makers' own tools see it. They need Node 24, and `npm ci` in this folder."""

import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import remotes
from support.harness import TERMKEEP
from support.programs import need

from termkeep.api.operations import OPERATIONS

HERE = Path(__file__).parent
TOOLS = [f"terminal_{name}" for name in OPERATIONS]
SCENARIOS = (
    "server-initialize",
    "ping",
    "tools-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
)


@pytest.fixture
def node(tk, monkeypatch):
    program = need(os.environ.get("TERMKEEP_TEST_NODE", "node"))
    need(str(HERE / "node_modules/.bin/conformance"))
    monkeypatch.setenv("TERMKEEP_TOKEN", remotes.TOKEN)
    return program


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, timeout=150, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_typescript_clients(node, tk, transport):
    url = transport == "http" and remotes.serve(tk)

    def drive(major, mode):
        workspace = f"{major}-{mode}"
        target = f"{url}/mcp?workspace={workspace}" if url else TERMKEEP
        env = os.environ | {"TERMKEEP_WORKSPACE": workspace}
        return json.loads(run(node, HERE / "client.js", major, mode, target, env=env).stdout)

    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(drive, "122", ["legacy", "legacy", "auto"]))
    assert [seen["era"] for seen in reports] == ["legacy", "legacy", "modern"]
    for seen in reports:
        # In a session, the SDK closes a cancelled request's stream with an answer that says so.
        assert [error for error in seen["errors"] if "Request cancelled" not in error] == []
        assert seen["tools"] == TOOLS
        assert "terminal_run" in seen["instructions"]
        assert seen["asked"] == "[main: waiting for input (line)]\nName? "
        assert seen["answered"] == "[main: exit 3]\nhi Zoë\n"
        assert "\n" not in seen["unread"]
        assert (seen["picture"], seen["failed"], seen["cancelled"]) == ("image/png", True, True)
        assert seen["interrupted"].startswith("[main: exit 130")


def test_the_inspector_in_strict_mode(node, tk):
    inspector = (node, HERE / "node_modules/.bin/mcp-inspector", "--cli")
    over_stdio = (TERMKEEP, "mcp", "-e", f"TERMKEEP_HOME={tk.home}")
    over_http = (f"{remotes.serve(tk)}/mcp", "--header", f"Authorization: Bearer {remotes.TOKEN}")
    for target in (over_stdio, over_http):
        done = run(*inspector, *target, "--method", "tools/list", "--strict")
        assert [tool["name"] for tool in json.loads(done.stdout)["tools"]] == TOOLS
        assert done.stderr == ""


def test_the_conformance_scenarios(node, tk):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([node, HERE / "add-token.js"], **pipes) as proxy:
        host = f"127.0.0.1:{int(proxy.stdout.readline())}"
        print(remotes.port_of(remotes.serve(tk, allow_host=[host])), file=proxy.stdin, flush=True)
        checker = (node, HERE / "node_modules/.bin/conformance", "server")
        for scenario in SCENARIOS:
            report = run(*checker, "--url", f"http://{host}/mcp", "--scenario", scenario).stdout
            assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", report), report
