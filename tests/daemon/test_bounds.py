"""What misbehaves slows only itself, and what is kept stays within its caps."""

import json
import subprocess

import psutil
import pytest
from support.harness import TERMKEEP

from termkeep.api.limits import MAX_INPUT, MIB
from termkeep.host import endpoint


@pytest.fixture
def daemon(tk):
    """Under a cap on memory, so that a missing bound fails the test and not the machine."""
    process = psutil.Process(tk.status()["pid"])
    if hasattr(process, "rlimit"):
        process.rlimit(psutil.RLIMIT_AS, (3000 * MIB, 3000 * MIB))
    return process


def pour(tk, name, size):
    while tk.read(name, tail=0).offset < size:
        assert tk.run("main", "echo prompt").output == "prompt\n"


FLOODS = {
    "lines": "yes",
    "one endless line": "yes | tr -d '\\n'",
    "an endless title": "printf '\\033]0;'; yes | tr -d '\\n'",
    "endless graphics": "printf '\\033_G'; yes | tr -d '\\n'",
}


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_with_no_reader(tk, daemon, flood):
    (tk.home / "config.toml").write_text('max_output = "4 MiB"\n')
    name = tk.start("flood", FLOODS[flood].replace("yes", f"yes {'y' * 79}"), timeout=0).id
    pour(tk, name, 10 * MIB)
    memory = daemon.memory_info().rss
    pour(tk, name, 50 * MIB)
    assert daemon.memory_info().rss < memory + 15 * MIB
    assert tk.interrupt("flood").why == "exit"
    assert sum(one.stat().st_size for one in (tk.home / "terminals" / name).rglob("*")) < 5 * MIB
    assert tk.read("flood", since=0, max_bytes=100).dropped > 45 * MIB


@pytest.mark.parametrize("sequence", ["\\033[6n", "\\033c", "x\\033[65535b"])
def test_a_flood_of_costly_sequences_from_a_program_that_never_reads(tk, daemon, sequence):
    tk.start("flood", f"stty raw -echo; yes \"$(printf '{sequence}')\"", timeout=0)
    memory = daemon.memory_info().rss
    pour(tk, "flood", MIB // 4)
    assert daemon.memory_info().rss < memory + 30 * MIB
    assert tk.stop(["flood"]).stopped == ["flood"]


def test_a_client_that_stops_reading(tk, daemon):
    tk.run("main", "seq 500000", max_bytes=1)
    hello = {"version": "0", "reader": "stuck", "env": {}, "workspace": str(tk.project)}
    request = {"id": "1", "op": "read", "args": {"terminal": "main", "since": 0}}
    memory = daemon.memory_info().rss
    link = endpoint.connect(str(tk.home), None)
    link.send("".join(json.dumps(one) + "\n" for one in [hello, *[request] * 300]).encode())
    for _ in range(5):
        assert len(tk.read("main", command=1).output) > 3_000_000
    assert daemon.memory_info().rss < memory + 300 * MIB
    link.close()


def test_a_pathological_pattern(tk, daemon):
    name = tk.exec("python3 -c \"print('a' * 100000 + 'b')\"", max_bytes=1).terminal
    assert tk.read(name, grep="^(a+)+$").output == ""
    assert tk.another("new").wait([name], until="^(a|aa)*$x").why == "exit"


def test_input_at_the_limit_goes_through_and_past_it_is_refused(tk, daemon):
    assert tk.exec("wc -c", stdin="x" * MAX_INPUT).output.split() == [str(MAX_INPUT)]
    endless = f"ulimit -v 1000000; yes | '{TERMKEEP}' run main - --json"
    refused = subprocess.run(["bash", "-c", endless], capture_output=True, timeout=60)
    assert (refused.returncode, json.loads(refused.stderr)["error"]["code"]) == (125, "too_large")


def test_the_total_cap_takes_the_oldest_output_first(tk):
    tk.home.mkdir(mode=0o700)
    (tk.home / "config.toml").write_text('max_total_output = "12 MiB"\n')
    names = [tk.exec(f"yes {'y' * 99} | head -n 50000", max_bytes=1).terminal for _ in range(4)]
    dropped = [tk.read(name, since=0, max_bytes=1).dropped for name in names]
    assert dropped[0] == 5_050_000 and dropped[-1] == 0
    assert sum(one.stat().st_size for one in (tk.home / "terminals").rglob("*")) < 13 * MIB


def test_exited_terminals_expire(tk):
    tk.exec("true"), tk.start("live")
    (tk.home / "config.toml").write_text("keep_days = 0\n")
    tk.call("daemon_restart")
    while len(names := [one.name for one in tk.list().terminals]) > 1:
        pass
    assert names == ["live"]


@pytest.mark.slow
@pytest.mark.parametrize("limit", ["-Sn 256", "-n 1024"])
def test_every_terminal_fits_under_a_default_descriptor_limit(tk, limit):
    subprocess.run(["bash", "-c", f"ulimit {limit}; '{TERMKEEP}' list"], check=True)
    for number in range(512):
        tk.start(str(number), "cat", args=[], timeout=0)
    assert tk.cli("start", "one-more").stderr.startswith("termkeep: too_many_terminals")
    tk.kill_daemon()
    for name in ("0", "255", "511"):
        assert tk.send(name, "hello", until="hello").output.startswith("hello")


def test_a_huge_colourful_screen_keeps_its_output_and_its_text(tk, daemon):
    cell = r"f'\033[38;5;{(r + c) % 256};48;5;{c % 256}m{r % 10}'"
    (tk.project / "heat.py").write_text(
        f"for r in range(600): print(''.join({cell} for c in range(1000)))"
    )
    reply = tk.start("heat", "python3 heat.py", cols=1000, rows=500, quiet=100, timeout=100)
    assert (reply.why, reply.dropped, reply.output.count("\n")) == ("exit", 0, 600)
    before = tk.screen("heat").text
    assert tk.cli("daemon", "restart").returncode == 0
    assert tk.screen("heat").text == before


def test_many_keys_for_a_program_that_reads_none_end_at_the_timeout(tk):
    tk.run("main", "echo busy; sleep 100", until="busy")
    assert tk.send("main", keys=["Down"] * 10, repeat=1000).why == "quiet"
