"""What a new daemon answers while the SDK is still loading."""

import pytest
from support.rpc import StdioMcp


@pytest.mark.parametrize(
    "version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01"]
)
def test_a_new_daemon_opens_just_as_the_sdk_does(tk, version):
    def opening():
        with StdioMcp(version=version) as mcp:
            listed = mcp.ask(mcp.message("tools/list", {}))
            assert mcp.tool("run", terminal="t", command="echo hi").endswith("]\nhi\n")
            return mcp.welcome, listed

    cold, warm = opening(), opening()
    assert cold == warm
    assert cold[1]["result"]["tools"]


def test_a_call_that_comes_instead_of_the_list_is_carried_out_once(tk):
    with StdioMcp() as mcp:
        mcp.tool("run", command="echo once >>said")
        assert mcp.tool("run", command="cat said") == "[main: exit 0]\nonce\n"
