"""What an agent does, through the official client."""

import asyncio
import base64
import json
import os
import re
import subprocess
import urllib.request

import psutil
import pytest
from support.harness import TERMKEEP, wait_gone
from support.mcp_client import agent
from support.programs import need

from termkeep.api.operations import OPERATIONS

pytestmark = [pytest.mark.anyio, pytest.mark.usefixtures("tk")]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_tool_list_is_small_flat_and_annotated(mode):
    async with agent(mode=mode) as call:
        tools = (await call.client.list_tools()).tools
        assert "terminal_wait" in call.client.instructions
    listed = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(listed) <= 8000
    assert not re.search(r"anyOf|\$defs|\"null\"", listed)
    assert [tool.name for tool in tools] == [f"terminal_{name}" for name in OPERATIONS]
    read_only = {
        tool.name for tool in tools if tool.annotations and tool.annotations.read_only_hint
    }
    assert read_only == {
        f"terminal_{name}" for name in ("wait", "read", "screen", "list", "history")
    }


async def test_answers_a_prompt():
    async with agent() as call:
        asked = await call("run", command="read -p 'Overwrite? [y/N] ' x; echo got $x; (exit 3)")
        assert asked == ("[main: waiting for input (line)]", "Overwrite? [y/N] ")
        assert await call("send", text="y") == ("[main: exit 3]", "got y\n")


async def test_a_changed_directory_is_named_once(tk):
    async with agent() as call:
        assert (await call("run", command="mkdir a; cd a"))[0].endswith(f"cwd {tk.project}/a]")
        assert await call("run", command="echo hi") == ("[main: exit 0]", "hi\n")
        await call("run", terminal="stayed", command="true")
        _, moved, stayed = (await call("list"))[1].split("\n")
        assert f"| {tk.project}/a"[:100] in moved and re.search(r"\| \.( \||$)", stayed)


async def test_a_killed_client_leaves_the_repl_as_it_was():
    relay = subprocess.Popen([TERMKEEP, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def request(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        relay.stdin.write(json.dumps(message).encode() + b"\n")
        relay.stdin.flush()
        return json.loads(relay.stdout.readline())["result"]

    client = {"name": "test", "version": "1"}
    request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
    repl = {"terminal": "py", "command": "python3", "args": ["-q"], "until": ">>> "}
    request("tools/call", name="terminal_start", arguments=repl)
    function = {"terminal": "py", "text": "def double(x):\n    return 2 * x\n"}
    request("tools/call", name="terminal_send", arguments=function)
    # As some clients do: the server and every descendant of it.
    doomed = [psutil.Process(relay.pid), *psutil.Process(relay.pid).children(recursive=True)]
    for process in doomed:
        process.kill()
    relay.communicate()

    async with agent() as call:
        assert re.search(r"^py \| t\d+ \| input", (await call("list"))[1], re.MULTILINE)
        assert (await call("send", terminal="py", text="double(21)"))[1] == "42\n>>> "


async def test_a_dev_server_its_new_log_lines_and_its_restart():
    def fetch(status, path):
        port = re.search(r"ports (\d+)", status)[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"http://127.0.0.1:{port}/?{path}").close()

    async with agent() as call:
        serve = "python3 -m http.server 0 --bind 127.0.0.1"
        status, log = await call("start", terminal="dev", command=serve, until="Serving HTTP.*\n")
        assert "matched" in status and log.startswith("Serving HTTP")
        fetch(status, "first")
        _, log = await call("read", terminal="dev", timeout=30)
        assert re.fullmatch(r'.*"GET /\?first HTTP/1.1" 200 -\n', log)

        status, log = await call("start", terminal="dev", replace=True, until="Serving HTTP.*\n")
        assert log.startswith("Serving HTTP")
        fetch(status, "second")
        _, log = await call("read", terminal="dev", timeout=30)
        assert re.fullmatch(r'.*"GET /\?second HTTP/1.1" 200 -\n', log)


async def test_edits_and_saves_in_vim(tk):
    need("vim")
    (tk.project / "a.txt").write_text("first\n")
    async with agent() as call:
        status, screen = await call("run", command="vim -u NONE -N a.txt")
        assert "waiting for input (keys)" in status and "first\n~" in screen
        _, screen = await call("send", keys=["o", "text:second", "Esc"])
        assert "first\nsecond\n~" in screen
        assert (await call("send", text=":wq"))[0] == "[main: exit 0]"
    assert (tk.project / "a.txt").read_text() == "first\nsecond\n"


async def test_a_wait_delays_no_other_call_and_cancelling_ends_only_the_wait():
    os.mkfifo("go")
    async with agent() as call:
        await call("run", terminal="slow", command="echo began; cat go", until="began")
        waiting = asyncio.create_task(call("wait", terminals=["slow"]))
        assert await call("run", terminal="quick", command="echo hi") == ("[quick: exit 0]", "hi\n")
        assert not waiting.done()
        waiting.cancel()
        await call("list")
        await call("run", terminal="quick", command="echo late > go")
        assert await call("wait", terminals=["slow"]) == ("[slow: exit 0]", "late\n")


async def test_a_cancelled_run_leaves_the_queue(tk):
    os.mkfifo("go")
    async with agent() as call:
        await call("run", command="true")
        first = asyncio.create_task(call("run", command="touch began; cat go"))
        await call("run", terminal="other", command="until [ -e began ]; do sleep 0.01; done")
        queued = asyncio.create_task(call("run", command="touch never"))
        await call("list")
        queued.cancel()
        await asyncio.wait([queued])
        await call("run", terminal="other", command="echo > go")
        await first
        assert (await call("run", command="ls"))[1].split() == ["began", "go"]


@pytest.mark.parametrize("first_call", [True, False])
async def test_progress_flows_during_a_long_wait(first_call):
    os.mkfifo("go")
    async with agent() as call:
        if not first_call:
            await call("list")
        progressed = asyncio.Event()

        async def on_progress(*_):
            progressed.set()

        run = call.client.call_tool(
            "terminal_run", {"command": "cat go"}, progress_callback=on_progress
        )
        running = asyncio.create_task(run)
        await progressed.wait()
        await call("run", terminal="other", command="echo done > go")
        assert (await running).content[0].text == "[main: exit 0]\ndone\n"


async def test_each_connection_has_its_own_shell_and_a_later_one_adopts_it(tk):
    async with agent() as first, agent() as second:
        assert (await first("run", command="X=first"))[0] == "[main: exit 0]"
        assert (await second("run", command="read -p 'Sure? ' x"))[0].startswith("[main-2: waiting")
    tk.call("daemon_status")
    async with agent() as third, agent() as fourth:
        status, output = await third("run", command="echo $X")
        assert status.startswith("[main: exit 0; adopted") and output == "first\n"
        assert (await fourth("run", command="true"))[0] == "[main-3: exit 0]"


async def test_arguments_as_models_really_send_them():
    async with agent() as call:
        loose = {"timeout": "20", "until": None, "env": '{"N": 5}', "wait_for_previous": True}
        assert await call("run", command="read -p 'Sure? ' x; echo $N$x", **loose)
        await call("send", text=7, enter="false")
        assert await call("send", keys="Enter") == ("[main: exit 0]", "57\n")
        assert (await call("stop", terminal="main"))[0] == "[stopped main]"


async def test_errors_are_marked_and_say_what_exists():
    async with agent() as call:
        await call("run", terminal="build", command="true")
        result = await call.result("read", terminal="biuld")
        assert result.is_error
        assert re.fullmatch(r"\[error: not_found\] .*\n.*build.*", result.content[0].text)


async def test_long_output_is_cut_to_the_budget_and_its_errors_are_named():
    async with agent() as call:
        noisy = "seq 50000; echo 'error: it broke'; seq 50000"
        _, output = await call("run", command=noisy)
        assert len(output.encode()) <= 8000
        assert output.startswith("1\n2\n") and output.endswith("49999\n50000\n")
        count, since, shown = re.search(
            r"(\d+) bytes omitted; read since=(\d+)\]\n([^[]*)", output
        ).groups()
        _, page = await call("read", since=int(since) + int(count), max_bytes=len(output))
        assert "50000\nerror: it broke\n1\n" in shown and page.startswith(shown)


async def test_a_png_is_an_image_block_and_no_file_is_overwritten(tk):
    (tk.project / "precious").write_text("mine")
    async with agent() as call:
        await call("run", command="echo hi")
        _, image = (await call.result("screen", format="png", width=400)).content
        assert image.mime_type == "image/png" and base64.b64decode(image.data)[:4] == b"\x89PNG"
        assert (await call.result("screen", output="precious")).is_error
    assert (tk.project / "precious").read_text() == "mine"


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_a_client_carries_on_over_a_daemons_death(tk, mode):
    os.mkfifo("go")
    async with agent(mode=mode) as call:
        await call("run", command="X=kept")
        running = asyncio.create_task(call("run", command="echo once >> count; cat go; echo $X"))
        await call("run", terminal="other", command="until [ -e count ]; do sleep 0.01; done")
        daemon = psutil.Process(tk.status()["pid"])
        daemon.kill()
        assert wait_gone([daemon])
        await call("list")
        await call("run", terminal="other", command="echo resumed > go")
        status, output = await running
        assert status.startswith("[main: exit 0") and output == "resumed\nkept\n"
    assert (tk.project / "count").read_text() == "once\n"


async def test_calls_sent_together_take_effect_in_order():
    async with agent() as call:
        start = call("start", terminal="echo", command="read x; echo got $x", timeout=0)
        _, (_, output) = await asyncio.gather(start, call("send", terminal="echo", text="it"))
        assert output == "got it\n"


async def test_the_shortcut_answers_a_stateless_client_just_as_the_sdk_did():
    async with agent(mode="auto") as call:
        by_sdk, by_shortcut = [await call.result("run", command="echo hi") for _ in range(2)]
        assert by_shortcut == by_sdk
        assert (await call.result("read", terminal="nosuch")).is_error
        assert not (await call.result("list")).is_error


async def test_a_burst_of_runs_keeps_its_order(tk):
    async with agent() as call:
        await asyncio.gather(*(call("run", command=f"echo {n} >> order") for n in range(40)))
    assert (tk.project / "order").read_text().split() == [str(n) for n in range(40)]
