"""Crashes, restarts, upgrades and reboots."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from support.harness import is_alive, wait_gone
from support.polling import eventually
from support.programs import need

import termkeep
from termkeep.api.errors import Busy, OutcomeUnknown, Unreachable
from termkeep.store.pending_read import PendingRead

SAMPLE = Path(__file__).parent / "format-1"


def restart(tk):
    assert tk.cli("daemon", "restart").returncode == 0


def kill(tk):
    tk.kill_daemon()


@pytest.mark.parametrize("end_daemon", [restart, kill])
def test_everything_is_as_it_was(tk, end_daemon):
    need("vim")
    tk.cli("run", "main", "X=kept; echo had")
    tk.run("main", "echo not had")
    tk.run("vi", "seq 500 > lines; vim -u NONE -N lines")
    tk.send("vi", keys=["G"])

    def observe():
        terminals = [(one.name, one.pid, one.state, one.bytes) for one in tk.list().terminals]
        return terminals, tk.screen("vi"), tk.history("main"), tk.read("main", since=0).output

    before, daemon = observe(), tk.status()
    end_daemon(tk)
    assert observe() == before
    assert tk.status()["pid"] != daemon["pid"] and tk.status()["keeper_pid"] == daemon["keeper_pid"]
    assert tk.cli("read", "main").stdout == "not had\n"
    assert tk.run("main", "echo $X").output == "kept\n"
    assert tk.send("vi", keys=["Up", "text:dd"]).screen.split("\n")[37] == "500"
    assert tk.send("vi", ":q!").exit_code == 0


def test_what_ended_while_the_daemon_was_away_has_its_code(tk):
    os.mkfifo("a"), os.mkfifo("b")
    tk.run("main", "echo began; cat a; (exit 3)", until="began\n")
    program = psutil.Process(tk.start("job", "cat b; exit 4", timeout=0).pid)
    daemon = psutil.Process(tk.status()["pid"])
    daemon.suspend()
    Path("a").write_text("from a\n"), Path("b").write_text("from b\n")
    assert wait_gone([program])
    daemon.kill()
    ended = [tk.wait([name]) for name in ("main", "job")]
    assert [(one.output, one.exit_code) for one in ended] == [("from a\n", 3), ("from b\n", 4)]


@pytest.mark.parametrize(("status_file", "code"), [("kept", 3), ("lost", None)])
def test_a_command_ends_though_its_end_mark_was_lost_in_the_crash(tk, status_file, code):
    os.mkfifo("go")
    started = tk.run("main", "echo began; cat go; (exit 3)", until="began\n")
    restart(tk)
    # A copy of the home as it is now, put back later, loses all that was read in between.
    daemon, keeper = (psutil.Process(tk.status()[key]) for key in ("pid", "keeper_pid"))
    log, saved = tk.home / "terminals" / started.id / "log", tk.project / "saved"
    shutil.copytree(log, saved / "log")
    with sqlite3.connect(tk.home / "termkeep.db") as now, sqlite3.connect(saved / "db") as copy:
        now.backup(copy)
    Path("go").write_text("lost\n")
    assert tk.another("other").wait(["main"]).exit_code == 3
    tk.another("other").send("main", keys=["C-a"])  # the prompt has been read too
    keeper.suspend()
    daemon.kill()
    assert wait_gone([daemon])
    shutil.rmtree(log)
    shutil.copytree(saved / "log", log)
    with sqlite3.connect(tk.home / "termkeep.db") as now, sqlite3.connect(saved / "db") as copy:
        copy.backup(now)
    (tk.home / "flight").write_bytes(PendingRead.label(started.id))
    if status_file == "lost":
        (log.parent / "shell" / "status").unlink()
    keeper.resume()

    reply = tk.wait(["main"])
    assert (reply.why, reply.exit_code, reply.gaps) == ("done", code, [started.offset])
    assert tk.run("main", "echo alive").output == "alive\n"


@pytest.mark.parametrize("end_daemon", [restart, kill])
def test_an_exec_in_flight_is_resumed_and_runs_once(tk, end_daemon):
    os.mkfifo("go")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(tk.another("other").exec, "echo a | tee -a ran; cat go; exit 3")
        eventually(lambda: tk.list().terminals)
        tk.wait(["exec"], until="a")
        end_daemon(tk)
        Path("go").write_text("b\n")
    assert (running.result().output, running.result().exit_code) == ("a\nb\n", 3)
    assert Path("ran").read_text() == "a\n"


def test_a_resent_call_is_as_old_as_it_is(tk):
    """If it were taken for newer than a lost database, it would be run a second time."""
    os.mkfifo("go")
    with ThreadPoolExecutor() as pool:
        running = pool.submit(tk.another("other").run, "main", "cat go")
        with open("go", "w"):
            began = time.monotonic()
            kill(tk)
            tk.status()
            least = time.monotonic() - began
    assert running.result().seconds >= least


def test_a_restart_in_a_flood_loses_no_byte(tk):
    tk.start("flood", "seq 1500000", until="^1000$", max_bytes=100)
    for _ in range(3):
        restart(tk)
    tk.wait(["flood"], max_bytes=100)
    whole = tk.read("flood", since=0)
    assert whole.gaps == [] and whole.output.split() == [str(n) for n in range(1, 1500001)]


@pytest.mark.slow
def test_fifty_kills_under_traffic(tk):
    count = (
        "import itertools, time\nfor n in itertools.count(): print(n); n % 50 or time.sleep(0.002)"
    )
    tk.start("counter", "python3", args=["-c", count], timeout=0)
    tk.start("sink", "stty -echo; cat > typed", quiet=60)
    tk.start("main")
    programs = [psutil.Process(one.pid) for one in tk.list().terminals]
    done, certain, failures = threading.Event(), {"typed": [], "ran": []}, []

    def traffic(kind, act):
        caller = tk.another(kind)
        for number in range(10**9):
            if done.is_set():
                return
            try:
                act(caller, number)
                certain[kind].append(number)
            except (OutcomeUnknown, Busy):
                pass
            except BaseException as error:
                failures.append(error)
                return

    def run(caller, number):
        reply = caller.run("main", f"echo {number} | tee -a ran")
        assert reply.exit_code == 0 and (reply.output == f"{number}\n" or reply.gaps), reply

    threads = [
        threading.Thread(target=traffic, args=("typed", lambda one, n: one.send("sink", str(n)))),
        threading.Thread(target=traffic, args=("ran", run)),
    ]
    for thread in threads:
        thread.start()
    chance = random.Random(50)
    for _ in range(50):
        daemon = psutil.Process(tk.status()["pid"])
        tk.another("clock").wait(["counter"], timeout=chance.uniform(0, 0.15), max_bytes=1)
        daemon.kill()
        assert wait_gone([daemon])
    done.set()
    for thread in threads:
        thread.join()

    assert failures == [] and all(map(is_alive, programs))
    tk.send("sink", keys=["C-d"])
    tk.wait(["main"])
    for kind, numbers in certain.items():
        arrived = [int(line) for line in (tk.project / kind).read_text().split()]
        assert arrived == sorted(set(arrived)) and numbers and set(numbers) <= set(arrived)
    tk.stop(["counter"])
    gaps = tk.read("counter", since=0, max_bytes=2**24).gaps
    log = tk.read("counter", since=0, raw=True).output
    for start, stop in zip([0, *gaps], [*gaps, len(log)], strict=True):
        numbers = [int(line) for line in log[start:stop].split("\r\n")[1:-1]]
        assert numbers == list(range(numbers[0], numbers[-1] + 1) if numbers else ())


def test_a_newer_client_takes_over_and_an_older_one_does_not(tk, tmp_path):
    before = tk.run("main", "X=kept")
    newer = tmp_path / "newer"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", newer], check=True)
    (packages,) = newer.glob("lib/*/site-packages")
    shutil.copytree(Path(termkeep.__file__).parent, packages / "termkeep")
    (packages / "termkeep" / "version.py").write_text('__version__ = "99.0.0"\n')
    (packages / "libraries.pth").write_text(str(Path(psutil.__file__).parents[1]))
    command = [newer / "bin" / "python", "-m", "termkeep", "run", "main", "echo $X"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "kept\n"
    upgraded = tk.status()
    assert upgraded["version"] == "99.0.0"
    assert tk.cli_json("run", "main", "true")["pid"] == before.pid
    assert tk.status() == upgraded


@pytest.mark.parametrize("reboot", [False, True])
def test_after_the_keepers_death(tk, reboot):
    (tk.project / "app").mkdir()
    serve = "echo $WHO in $PWD; exec sleep 100"
    program = psutil.Process(tk.start("dev", serve, cwd="app", env={"PORT": "1"}, until="\n").pid)
    tk.run("main", "echo said")
    status = tk.status()
    daemon, keeper = psutil.Process(status["pid"]), psutil.Process(status["keeper_pid"])
    if reboot:
        daemon.suspend()
    keeper.kill()
    if reboot:
        daemon.kill()
    assert wait_gone([daemon, keeper, program])

    assert [(one.state, one.exit_code) for one in tk.list().terminals] == [("exited", None)] * 2
    assert tk.read("main", command=1).output == "said\n"
    assert [one.text for one in tk.history("main").commands] == ["echo said"]
    later = tk.another("later", env=dict(os.environ, WHO="the new caller"))
    back = later.start("dev", replace=True, until="\n")
    assert back.output == f"the new caller in {tk.project}/app\n" and "PORT" in back.notes[0]


def test_replace_keeps_the_variables_it_was_given_and_never_stores_them(tk):
    tk.start("dev", "echo ${#TOKEN}", env={"TOKEN": "plain-but-private"})
    restart(tk)
    assert tk.start("dev", replace=True).output == "17\n"
    files = [one for one in tk.home.rglob("*") if one.is_file()]
    assert not any(b"plain-but-private" in one.read_bytes() for one in files)


def test_the_stored_sample_opens(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_KEEP_DAYS", "36500")
    shutil.copytree(SAMPLE / "terminals", tk.home / "terminals")
    tk.home.chmod(0o700)
    with sqlite3.connect(tk.home / "termkeep.db") as database:
        database.executescript((SAMPLE / "termkeep.sql").read_text("utf-8"))
    database.close()
    reader = tk.another("cli", workspace="sample")
    assert [(one.name, one.exit_code) for one in reader.list().terminals] == [
        ("main", 5),
        ("job", 0),
    ]
    commands = reader.history("main").commands
    assert [(one.text, one.exit_code) for one in commands[:2]] == [("echo 漢字", 0), ("false", 1)]
    assert reader.read("main", command=1).output == "漢字\n"
    assert reader.read("job").output == "unread\n"
    assert reader.screen("job").text == "unread"


def test_a_newer_format_is_refused_and_left_alone(tk):
    tk.run("main", "true")
    tk.cli("daemon", "stop")
    with sqlite3.connect(tk.home / "termkeep.db") as database:
        database.execute("PRAGMA user_version = 99")
    database.close()
    stored = (tk.home / "termkeep.db").read_bytes()
    with pytest.raises(Unreachable, match=r"format 99.*Upgrade"):
        tk.another("new").list()
    assert "format 99" in tk.cli("doctor").stdout
    assert (tk.home / "termkeep.db").read_bytes() == stored
    assert wait_gone([one for one in psutil.process_iter() if keeps(one, tk.home)])


def keeps(process, home):
    try:
        return process.environ().get("TERMKEEP_HOME") == str(home) and process.pid != os.getpid()
    except psutil.Error:
        return False


def test_everything_stored_is_private_and_the_daemons_log_has_no_content(tk):
    previous = os.umask(0)
    try:
        tk.run("main", "echo confidential")
    finally:
        os.umask(previous)
    assert [one for one in [tk.home, *tk.home.rglob("*")] if one.stat().st_mode & 0o077] == []
    assert "started" in (log := (tk.home / "daemon.log").read_text()) and "confidential" not in log


def test_a_full_disk_keeps_terminals_running(tk):
    tk.run("main", "echo before")
    daemon = psutil.Process(tk.status()["pid"])
    _, hard = daemon.rlimit(psutil.RLIMIT_FSIZE)
    daemon.rlimit(psutil.RLIMIT_FSIZE, (1, hard))
    assert tk.run("main", "echo during").output == "during\n"
    flood = tk.run("main", "seq 200000; (exit 3)")
    assert (flood.exit_code, flood.dropped > 1_000_000, flood.output[-7:]) == (3, True, "200000\n")
    daemon.rlimit(psutil.RLIMIT_FSIZE, (hard, hard))
    tk.run("main", "echo after")
    restart(tk)
    assert [one.exit_code for one in tk.history("main").commands] == [0, 0, 3, 0]
    assert [tk.read("main", command=n).output for n in (1, 4)] == ["before\n", "after\n"]


def test_input_that_a_crash_took_is_reported_once(tk):
    tk.run("main", "echo busy; sleep 100", until="busy")
    assert "yet to read" in tk.send("main", "line\n" * 100_000, timeout=0).notes[0]
    tk.run("other", "true")
    tk.kill_daemon()
    assert "lost input" in tk.read("main").notes[0]
    assert tk.read("main").notes == []


def test_a_restart_in_the_middle_of_replace_lets_it_finish(tk):
    slow_end = "trap 'touch ending; sleep 0.5; exit' HUP TERM; echo up; while :; do sleep 0.1; done"
    old = tk.start("dev", slow_end, until="up")
    with ThreadPoolExecutor() as pool:
        pool.submit(tk.another("replacer").start, "dev", replace=True)
        eventually((tk.project / "ending").exists)
        tk.cli("daemon", "restart")
    [new] = tk.list().terminals
    assert new.state == "running" and new.pid != old.pid


def test_a_new_limit_on_output_holds_from_the_next_start(tk):
    tk.list()
    (tk.home / "config.toml").write_text('max_output = "64 KiB"')
    assert tk.start("count", "seq 100000", quiet=60).dropped
    (tk.home / "config.toml").unlink()
    assert not tk.start("count", replace=True, quiet=60).dropped
