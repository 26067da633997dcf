"""`Client` and `AsyncClient`."""

import asyncio
import gc
import inspect
import os
import pydoc
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.polling import eventually

import termkeep

GATED = "until [ -e go ]; do sleep 0.02; done; echo ended"


def history(client, terminal):
    return [one.text for one in client.history(terminal).commands]


def test_threads_share_a_client_and_a_wait_holds_up_nobody(client, tk):
    client.start("gate", GATED, timeout=0)

    def work(number):
        return client.run(f"shell-{number % 3}", f"echo {number}; (exit {number})")

    with ThreadPoolExecutor(12) as pool:
        waiting = pool.submit(client.wait, ["gate"], timeout=600)
        replies = list(pool.map(work, range(120)))
        assert not waiting.done()
        (tk.project / "go").touch()
    assert [(one.output, one.exit_code) for one in replies] == [(f"{n}\n", n) for n in range(120)]
    assert waiting.result().output == "ended\n"


def test_ctrl_c_ends_only_the_wait(client, tk):
    client.run("main", "true")

    def press():
        eventually(lambda: GATED in history(tk, "main"))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with ThreadPoolExecutor() as pool, pytest.raises(KeyboardInterrupt):
        pool.submit(press)
        client.run("main", GATED, timeout=600)
    signal.signal(signal.SIGINT, before)
    assert client.read("main").state == "running"
    (tk.project / "go").touch()
    assert client.wait(["main"]).output == "ended\n"


def test_async_calls_keep_their_order_and_cancelling_ends_only_the_wait(tk):
    async def scenario():
        async with termkeep.AsyncClient() as client, client.terminal("main") as shell:
            replies = await asyncio.gather(
                *(shell.run(f"echo $((running_sum+={n}))") for n in range(20))
            )
            assert [int(one.output) for one in replies] == [sum(range(n + 1)) for n in range(20)]

            running = asyncio.create_task(shell.run(GATED, timeout=600))
            queued = asyncio.create_task(shell.run("echo never", timeout=600))
            while GATED not in [one.text for one in (await shell.history()).commands]:
                pass
            queued.cancel()
            running.cancel()
            await asyncio.wait([queued, running])
            assert (await shell.read()).state == "running"
            (tk.project / "go").touch()
            assert [line async for line in shell.lines()] == ["ended"]
            assert (await shell.expect("end(ed)"))[1] == "ed"
        assert history(tk, "main")[-1] == GATED
        assert tk.read("main").state == "exited"

    asyncio.run(scenario())


def test_closing_ends_the_calls_and_no_terminal(client, tk):
    client.run("main", "KEPT=yes")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(client.run, "main", GATED, timeout=600)
        eventually(lambda: GATED in history(tk, "main"))
        client.close()
        assert isinstance(running.exception(), termkeep.OutcomeUnknown)
    client.interrupt("main")
    assert client.run("main", "echo $KEPT").output == "yes\n"


def test_an_idle_client_is_not_troubled_by_a_restart(client, tk):
    client.start("count", "stty -echo; wc -l")
    assert client.daemon_restart()["terminals"] == 1
    assert client.send("count", "zero").state == "input"
    tk.kill_daemon()
    assert client.send("count", "one").state == "input"
    tk.kill_daemon()
    client.send("count", "a line of some length\n" * 5000, enter=False)
    assert client.send("count", keys=["C-d"], until=r"\d+\n").output.strip() == "5002"
    client.daemon_stop()
    assert client.run("main", "echo anew").output == "anew\n"


def test_new_terminals_follow_the_process_unless_pinned(client, tk, tmp_path, monkeypatch):
    show = 'echo "$PWD $WHO"'
    (tk.project / "sub").mkdir()
    pinned = termkeep.Client(cwd="sub", env={"WHO": "pinned", "PATH": os.environ["PATH"]})
    monkeypatch.setenv("WHO", "first")
    assert client.run("main", show).output == f"{tk.project} first\n"

    monkeypatch.setenv("WHO", "second")
    monkeypatch.chdir(tmp_path)
    assert client.exec(show).output == f"{tmp_path} second\n"
    assert client.exec(show, cwd=Path("project")).output == f"{tk.project} second\n"
    assert pinned.exec(show).output == f"{tk.project}/sub pinned\n"
    tk.kill_daemon()
    assert client.run("main", show).output == f"{tk.project} first\n"
    assert termkeep.Client().list().terminals == []
    assert termkeep.Client(workspace=Path("project")).read("main").state == "ready"


def test_readers_and_the_end_of_a_forgotten_client(client, tk):
    client.run("main", "echo hi")
    assert termkeep.Client().read("main").output == "hi\n"
    assert [termkeep.Client(reader="me").read("main").output for _ in range(2)] == ["hi\n", ""]

    other = termkeep.Client()
    other.start("theirs", "cat")
    assert client.stop(all=True, force=True).spared == ["theirs"]
    del other
    gc.collect()
    eventually(lambda: not client.stop(all=True, force=True).spared)


def test_bytes_paths_secrets_and_files(client, tk):
    assert client.exec("od -An -tx1", stdin=b"\xff\x00a").output.split() == ["ff", "00", "61"]
    client.start("p", Path(sys.executable), args=("-c", "print(1)"), until="never")
    client.secret_set("db", value="hunter2-hunter2")
    reply = client.run("main", 'echo ${#P} "$P"', env={"P": "secret:db"})
    assert reply.output.startswith("15 ")
    assert "hunter2" not in reply.output
    assert [one["name"] for one in client.secret_list()["secrets"]] == ["db"]

    assert client.export("p")["text"] == "1\n"
    assert Path(client.export("p", output="log.txt")["path"]).read_text() == "1\n"
    assert client.screen("p", format="png", output=tk.project / "p.png").png is None
    assert (tk.project / "p.png").read_bytes().startswith(b"\x89PNG")
    for bad in (
        lambda: client.run("main", object()),
        lambda: client.run("main", "true", timout=1),
        lambda: client.screen("p", output="no/such/folder"),
        lambda: termkeep.Client(via="ssh host", cwd="/"),
        lambda: termkeep.Client(via="").list(),
        lambda: termkeep.Client(url="").list(),
    ):
        with pytest.raises(termkeep.InvalidArgs):
            bad()


def test_a_forked_child_leaves_its_parent_connected(tk):
    program = """
import os, sys, termkeep
client = termkeep.Client()
client.run("main", "true")
child = os.fork()
name = "parent" if child else "child"
assert all(client.run(name, f"echo {name}").output == f"{name}\\n" for _ in range(20))
sys.exit(child and bool(os.wait()[1]) + client.run("main", "true").exit_code)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=100)


def test_help_and_signatures_come_from_the_declarations():
    client = termkeep.AsyncClient()
    assert str(inspect.signature(client.resize)).startswith("(terminal: str, cols: int, rows: int)")
    assert str(inspect.signature(client.terminal().resize)).startswith("(cols: int, rows: int)")
    assert inspect.iscoroutinefunction(client.run)
    assert not inspect.iscoroutinefunction(termkeep.Client().run)
    text = pydoc.render_doc(termkeep.Terminal, renderer=pydoc.plaintext)
    assert "until: Return when new output matches" in text
    assert "Wait for a regular expression" in text
    assert all(getattr(termkeep, name) for name in dir(termkeep))


def test_variables_may_be_bytes(client):
    assert client.exec("echo $WHO", env={b"WHO": b"me"}).output == "me\n"
