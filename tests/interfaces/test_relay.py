"""`termkeep mcp`, as a stream of messages."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import remotes
from support.polling import eventually
from support.rpc import StdioMcp, text_of

GATED = "until [ -e go ]; do sleep 0.02; done; echo ended"


def commands(tk, terminal):
    made = terminal in [one.name for one in tk.list().terminals]
    return [one.text for one in tk.history(terminal).commands] if made else []


@pytest.fixture(params=["local", "via"])
def mcp(tk, request):
    far = request.param == "via"
    route = ("--via", remotes.via(tk, request.getfixturevalue("sshd"))) if far else ()
    with StdioMcp(*route, options=("--workspace", str(tk.project))) as client:
        client.tool("run", command="true", cwd=str(tk.project))
        yield client


def test_what_is_cancelled_or_abandoned_never_runs(tk, mcp):
    mcp.tell(mcp.tool_call("run", {"command": GATED}))
    eventually(lambda: GATED in commands(tk, "main"))
    mcp.tell(mcp.tool_call("run", {"command": "echo cancelled"}, id="second"))
    mcp.tell(mcp.tool_call("run", {"command": "echo kept"}, id="third"))
    mcp.tool("list")
    cancel = {"method": "notifications/cancelled", "params": {"requestId": "second"}}
    mcp.tell({"jsonrpc": "2.0"} | cancel)
    mcp.tool("list")
    (tk.project / "go").touch()
    assert [text_of(mcp.hear()).split("\n")[1] for _ in range(2)] == ["ended", "kept"]

    (tk.project / "go").unlink()
    mcp.tell(mcp.tool_call("run", {"command": GATED}))
    mcp.tell(mcp.tool_call("run", {"command": "echo abandoned"}))
    eventually(lambda: len(commands(tk, "main")) == 4)
    mcp.close()  # both pipes, as when the client is killed
    tk.list()
    (tk.project / "go").touch()
    tk.wait(["main"])
    assert commands(tk, "main") == ["true", GATED, "echo kept", GATED]
    with StdioMcp() as heir:
        assert heir.tool("run", command="true").startswith("[main: exit 0; ")


def test_a_client_keeps_its_shell_through_a_crash(tk):
    with StdioMcp() as first, StdioMcp() as second:
        assert "not_found" in first.tool("send", text="claims main, though it is not there")
        assert second.tool("run", command="ME=second").startswith("[main-2:")
        first.close()
        second.tell(second.tool_call("run", {"command": f"{GATED} $ME"}))
        eventually(lambda: len(commands(tk, "main-2")) == 2)
        tk.kill_daemon()
        (tk.project / "go").touch()
        assert text_of(second.hear()).endswith("]\nended second\n")


def test_large_requests_and_replies_cross(tk):
    text = "0123456789abcde\n" * 200_000
    arguments = {"command": "cat", "stdin": text, "max_bytes": len(text)}
    with ThreadPoolExecutor() as pool, StdioMcp() as client:
        calls = [client.tool_call("exec", arguments) for _ in range(3)]
        pool.submit(lambda: [client.tell(call) for call in calls])
        assert [text_of(client.hear()).endswith(text) for _ in calls] == [True] * 3


def test_an_unreachable_daemon_is_an_answer(tk):
    asked = {"jsonrpc": "2.0", "id": 5, "method": "ping"}
    done = tk.cli("--via", "no-such-ssh host", "mcp", input=json.dumps(asked))
    answer = json.loads(done.stdout)
    assert answer["id"] == 5
    assert answer["error"]["message"].startswith("unreachable: There is no program")
