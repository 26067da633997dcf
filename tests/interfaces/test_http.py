"""Who is calling, where there is no connection to say: the HTTP API, and MCP over HTTP."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import quote

import jsonschema
from support import remotes
from support.polling import eventually
from support.remotes import TOKEN
from support.rpc import STATELESS, HttpMcp

from termkeep.api.operations import OPERATIONS


def test_the_api_agrees_with_its_document(tk):
    url = remotes.serve(tk)
    document = json.loads(remotes.request(url, "GET", "/openapi.json")[2])
    assert set(document["paths"]) == {f"/api/{name}" for name in OPERATIONS}

    def post(name, body=None, query="", headers=None):
        status, _, text = remotes.request(url, "POST", f"/api/{name}{query}", body, headers)
        described = document["paths"][f"/api/{name}"]["post"]
        response = described["responses"][str(status)]
        if "$ref" in response:
            response = document["components"]["responses"][str(status)]
        else:
            jsonschema.validate(body or {}, schema_of(described["requestBody"]))
        jsonschema.validate(json.loads(text), schema_of(response))
        return status, json.loads(text)

    def schema_of(part):
        return part["content"]["application/json"]["schema"] | {
            "components": document["components"]
        }

    def refusal(*call, **options):
        status, answer = post(*call, **options)
        return status, answer["error"]["code"]

    main = {"terminal": "main"}
    assert post("run", main | {"command": "pwd"})[1]["output"] == f"{tk.user}\n"
    for name in ("screen", "history"):
        assert post(name, main)[0] == 200
    assert [one["workspace"] for one in post("list")[1]["terminals"]] == [str(tk.user)]

    assert post("read", main)[1]["output"] == ""
    assert post("read", main, "?reader=" + quote("Zoë"))[1]["output"] == f"{tk.user}\n"
    assert post("read", main, headers={"Termkeep-Reader": "Zoë".encode()})[1]["output"] == ""
    assert refusal("read", main, headers={"Termkeep-Workspace": "other"}) == (404, "not_found")

    assert refusal("start", main) == (409, "name_taken")
    assert refusal("start", {"command": "/nowhere", "args": []}) == (422, "spawn_failed")
    assert refusal("list", headers={"Authorization": ""}) == (401, "unauthorized")
    for body in (b"[1]", b"\xff", b"{", {"colour": "red"}, {"all": "perhaps"}):
        assert refusal("list", body) == (400, "invalid_args")
    assert "/api/list?workspace=" in post("list", {"workspace": "other"})[1]["error"]["hint"]
    for query in ("?all=true", "?reader=%00", "?workspace=/%00"):
        assert refusal("list", query=query) == (400, "invalid_args")
    assert remotes.request(url, "POST", "/api/daemon_stop")[0] == 404
    status, headers, text = remotes.request(url, "GET", "/api/list")
    assert (status, headers["allow"]) == (405, "POST") and "POST" in json.loads(text)["error"][
        "hint"
    ]

    # A caller that hangs up ends its wait, and with it its turn, but not its command.
    body = json.dumps(main | {"command": "sleep 600", "timeout": 600})
    host = url.removeprefix("http://")
    head = f"Host: {host}\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", remotes.port_of(url))) as caller:
        caller.sendall(f"POST /api/run HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        eventually(lambda: len(post("history", main)[1]["commands"]) == 2)
    assert refusal("run", main | {"command": "true", "timeout": 600}) == (409, "busy")
    assert post("stop", {"all": True})[1]["stopped"] == ["main"]


def test_each_mcp_caller_has_its_own_shell_and_unread_output(tk):
    url = remotes.serve(tk)
    callers = [
        HttpMcp(url),
        HttpMcp(url),
        HttpMcp(url, STATELESS, "one"),
        HttpMcp(url, STATELESS, "two"),
        HttpMcp(url, STATELESS, "two", "?reader=three"),
    ]
    names = ["main", "main-2", "main-3", "main-4", "main-5"]
    for caller, name in zip(callers, names, strict=True):
        assert caller.tool("run", command=f"ME={name}").startswith(f"[{name}: exit 0")
    callers[0].tool("start", terminal="shared", command="echo news")
    for caller, name in zip(callers, names, strict=True):
        assert caller.tool("run", command="echo $ME").endswith(f"]\n{name}\n")
        assert caller is callers[0] or caller.tool("read", terminal="shared").endswith("]\nnews\n")
        assert caller.tool("read", terminal="shared").endswith("]")

    callers[1].close()
    adopted = HttpMcp(url).tool("run", command="echo $ME")
    assert "adopted" in adopted
    assert adopted.endswith("]\nmain-2\n")
    assert HttpMcp(url, query="?workspace=other").tool("list") == "[0 terminals]"

    # A stateless caller has nothing that a restart could lose.
    tk.kill_daemon()
    tk.status()
    eventually(lambda: socket.socket().connect_ex(("127.0.0.1", remotes.port_of(url))) == 0)
    assert callers[3].tool("run", command="echo $ME").endswith("]\nmain-4\n")
    assert callers[3].tool("read", terminal="shared").endswith("]")


def test_an_mcp_call_ends_when_its_caller_hangs_up(tk):
    url = remotes.serve(tk)
    caller = HttpMcp(url)
    caller.tool("run", terminal="main", command="true")
    arguments = {"terminal": "main", "command": "sleep 600", "timeout": 600}
    params = {"name": "terminal_run", "arguments": arguments}
    body = json.dumps({"jsonrpc": "2.0", "id": "cut", "method": "tools/call", "params": params})
    headers = caller.headers | {"Authorization": f"Bearer {TOKEN}"}
    with closing(HTTPConnection(url.removeprefix("http://"))) as link:
        link.request("POST", "/mcp", body, headers)
        eventually(lambda: "sleep 600" in caller.tool("history", terminal="main"))
    # It would wait for its turn, were the first call still there.
    with ThreadPoolExecutor() as pool:
        second = pool.submit(remotes.request, url, "POST", "/api/run", arguments)
        assert second.result(timeout=30)[0] == 409
