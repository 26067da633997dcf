"""Links that are cut, that fall silent, and whose daemon goes."""

import os
import random
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from support import remotes
from support.flaky import Flaky
from support.harness import TERMKEEP
from support.polling import eventually
from support.remotes import TOKEN
from support.rpc import StdioMcp, text_of

import termkeep

GATED = "echo began; until [ -e go ]; do sleep 0.02; done; echo x >> count; echo ended"


@pytest.fixture
def flaky(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_TOKEN", TOKEN)
    with Flaky() as relay:
        relay.target = remotes.port_of(remotes.serve(tk, allow_host=[f"127.0.0.1:{relay.port}"]))
        relay.url = f"http://127.0.0.1:{relay.port}"
        yield relay


@pytest.fixture
def far(tk, flaky):
    with termkeep.Client(url=flaky.url, workspace=tk.project) as client:
        yield client


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as executor:
        yield executor


def began(tk, terminal):
    eventually(lambda: terminal in [one.name for one in tk.list().terminals])
    eventually(lambda: "began" in tk.read(terminal, since=0).output)


def type_through_cuts(tk, relay, send, count):
    """Cuts fall in the request, in the reply, and between them; the daemon may not notice."""
    chance = random.Random(7)
    tk.start("sink", "cat > typed")
    lines = [f"{number} {'x' * chance.randrange(600, 3000)}" for number in range(count)]
    for number, line in enumerate(lines):
        cuts = relay.cuts
        size, direction = [(len(line), "up"), (1, "down"), (100, "down")][number % 3]
        relay.cut_after(chance.randrange(size), direction, half_open=chance.random() < 0.5)
        send(line)
        assert relay.cuts == cuts + 1
    tk.send("sink", keys=["C-d"])
    assert tk.wait(["sink"]).exit_code == 0
    assert (tk.project / "typed").read_text().splitlines() == lines


def test_a_send_that_is_cut_a_hundred_times_is_typed_exactly_once(tk, flaky, far):
    far.list()
    type_through_cuts(tk, flaky, lambda line: far.send("sink", line), 100)


def test_the_same_over_ssh_and_mcp_with_one_id_for_every_request(tk, sshd):
    with Flaky(remotes.sshd_port(sshd)) as relay:
        route = ("--via", remotes.via(tk, sshd, relay.port))
        with StdioMcp(*route, options=("--workspace", str(tk.project))) as mcp:

            def send(line):
                response = mcp.ask(mcp.tool_call("send", {"terminal": "sink", "text": line}, id=1))
                assert text_of(response).startswith("[sink: waiting for input")

            type_through_cuts(tk, relay, send, 9)


def test_calls_and_reads_go_on_across_an_outage(tk, flaky, far, pool):
    running = pool.submit(far.run, "job", GATED, cwd=tk.project)
    began(tk, "job")
    streaming = pool.submit(lambda: "".join(far.terminal("job").stream()))
    far.list()

    flaky.open.clear()
    flaky.cut()
    (tk.project / "go").touch()
    assert tk.wait(["job"]).exit_code == 0
    flaky.open.set()

    assert (running.result().exit_code, running.result().output) == (0, "began\nended\n")
    assert streaming.result() == "began\nended\n"
    assert (tk.project / "count").read_text() == "x\n"

    # Far more than any buffer, in both directions at once, and all of it sent again.
    flaky.cut_after(3_000_000, "up")
    text = "0123456789abcde\n" * 150_000
    jobs = [pool.submit(far.exec, "cat", stdin=text) for _ in range(3)]
    assert [job.result().output == text for job in jobs] == [True] * 3
    assert flaky.cuts == 1
    assert len(tk.list().terminals) == 1 + 3


def test_a_silent_link_is_replaced_and_a_quiet_one_is_not(tk, flaky, far, pool, monkeypatch):
    monkeypatch.setenv("TERMKEEP_LINK_TIMEOUT", "2")
    running = pool.submit(far.run, "job", GATED, cwd=tk.project)
    began(tk, "job")
    assert far.read("job", since=tk.read("job").offset, timeout=2.5).output == ""
    assert flaky.connections == 1

    flaky.mute()
    (tk.project / "go").touch()
    assert running.result().output == "began\nended\n"
    assert flaky.connections > 1
    assert (tk.project / "count").read_text() == "x\n"


def test_input_is_not_repeated_to_a_daemon_that_cannot_know(tk, flaky, far, pool):
    tk.start("sink", "head -n 1 > typed; exec sleep 600")
    running = pool.submit(far.run, "job", GATED, cwd=tk.project)
    began(tk, "job")
    sending = pool.submit(far.send, "sink", "once", until="never", timeout=600)
    tk.run("watch", "until [ -s typed ]; do sleep 0.02; done")
    tk.kill_daemon()
    (tk.project / "go").touch()
    assert running.result().output == "began\nended\n"
    assert isinstance(sending.exception(), termkeep.OutcomeUnknown)
    assert tk.screen("sink").text.split() == ["once"]
    assert "3 live terminals" in tk.cli("--url", flaky.url, "daemon", "restart").stdout
    assert (tk.project / "count").read_text() == "x\n"


def test_ctrl_c_cancels_a_far_call_though_ssh_gets_it_too(tk, sshd):
    route = ("--via", remotes.via(tk, sshd))
    argv = [TERMKEEP, *route, "run", "job", GATED, "--cwd", tk.project, "--workspace", tk.project]
    with subprocess.Popen(argv, start_new_session=True, stdin=subprocess.DEVNULL) as caller:
        began(tk, "job")
        os.killpg(caller.pid, signal.SIGINT)
    assert caller.returncode == 130
    sshd.sessions[0].wait(30)
    tk.list()
    (tk.project / "go").touch()
    assert tk.wait(["job"]).exit_code == 0
    assert tk.cli("read", "job").stdout == "began\nended\n"


def test_many_threads_lose_and_repeat_nothing_while_the_link_keeps_dropping(tk, flaky, far, pool):
    chance = random.Random(11)

    def count(name):
        return [far.run(name, "echo $((N += 1))", timeout=600).output for _ in range(25)]

    far.list()
    counters = [pool.submit(count, f"counter-{number}") for number in range(6)]
    while wait(counters, timeout=0).not_done:
        direction = chance.choice(["up", "down"])
        flaky.cut_after(chance.randrange(1500, 4000), direction, chance.random() < 0.5)
        cuts = flaky.cuts
        eventually(lambda cuts=cuts: flaky.cuts > cuts or all(one.done() for one in counters))
    assert flaky.cuts >= 3
    assert [one.result() for one in counters] == [[f"{n}\n" for n in range(1, 26)]] * 6
