"""What the daemon answers ahead of the SDK. Over HTTP the SDK answers everything."""

import os
from pathlib import Path

import psutil
import pytest
from support import remotes
from support.rpc import HttpMcp, StdioMcp


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_the_answers_are_those_of_the_sdk(tk, version):
    def converse(mcp):
        listed = mcp.ask(mcp.message("tools/list", {}))
        calls = [("screen", {"terminal": "t"}), ("screen", {"terminal": "t", "format": "png"})]
        calls += [("read", {"terminal": "nosuch"}), ("run", {"terminal": "t", "command": None})]
        return mcp.welcome, listed, [mcp.ask(mcp.tool_call(*call)) for call in calls]

    tk.start("t", "echo hi")
    query = f"?workspace={tk.project}"
    with StdioMcp(version=version) as ours, HttpMcp(remotes.serve(tk), version, query=query) as sdk:
        assert converse(ours) == converse(sdk)


def test_an_unknown_revision_is_left_to_the_sdk(tk):
    with StdioMcp(version="1999-01-01") as mcp:
        assert mcp.welcome["protocolVersion"] > "2025"
        assert mcp.tool("run", command="echo hi").endswith("]\nhi\n")


def test_the_sdk_joins_in_at_the_first_message_that_needs_it(tk):
    def has_sdk():
        maps = psutil.Process(tk.status()["pid"]).memory_maps()
        return any("pydantic" in mapped.path for mapped in maps)

    with StdioMcp() as mcp:
        mcp.tool("run", command="echo once >>said")
        assert psutil.MACOS or not has_sdk()
        assert mcp.ask(mcp.message("ping", {}))["result"] == {}
        assert psutil.MACOS or has_sdk()
        assert mcp.ask(mcp.message("tools/list", {}))["result"]["tools"]
        assert mcp.tool("run", command="cat said") == "[main: exit 0]\nonce\n"


@pytest.mark.parametrize("loading", [False, True])
def test_cancelled_calls_leave_the_queue_before_the_sdk_is_there(tk, loading):
    os.mkfifo("go")
    with StdioMcp() as mcp:
        mcp.tell(mcp.tool_call("run", {"command": "cat go"}))
        if loading:
            mcp.tell(mcp.message("ping", {}))
        for number in range(50):
            mcp.tell(mcp.tool_call("run", {"command": "touch ran"}, f"queued-{number}"))
        for number in range(50):
            params = {"requestId": f"queued-{number}"}
            mcp.tell({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
        mcp.tell(mcp.tool_call("list", {}, "behind them"))
        while mcp.hear()["id"] != "behind them":
            pass
        Path("go").write_text("\n")
        assert tk.run("main", "ls").output.split() == ["go"]


def test_stdio_and_http_can_need_the_sdk_at_once(tk):
    url = remotes.serve(tk)
    with StdioMcp() as mcp:
        mcp.tell(mcp.message("ping", {}))
        with HttpMcp(url) as http:
            assert http.tool("list").startswith("[0 terminals]")
        assert mcp.hear()["result"] == {}
