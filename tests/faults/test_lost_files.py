"""Files of a running termkeep are deleted, emptied or damaged."""

import os
import shutil
from pathlib import Path

import psutil
import pytest
from support.harness import is_alive, wait_gone
from support.installs import first_release
from support.polling import eventually
from support.programs import need

from termkeep.api.errors import NotFound, SpawnFailed


def delete(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def files_with(tk, text):
    return [one for one in tk.home.rglob("*") if one.is_file() and text in one.read_bytes()]


@pytest.mark.parametrize("lost", ["run/socket", "run"])
@pytest.mark.parametrize("keeper", ["this", "first"])
def test_the_keeper_is_found_again(tk, tmp_path, keeper, lost):
    if keeper == "first":
        first_release(tmp_path / "old").cli("list")
    server = psutil.Process(tk.start("server", "sleep 600", timeout=0).pid)
    before = tk.status()
    delete(tk.home / lost)
    assert tk.cli_json("daemon", "status") == before
    if keeper == "this" or lost == "run/socket":
        assert tk.cli_json("daemon", "restart")["keeper_pid"] == before["keeper_pid"]
    assert is_alive(server)
    assert tk.cli_json("stop", "server")["stopped"] == ["server"] and not is_alive(server)


def test_a_first_release_that_nobody_can_reach_is_ended(tk, tmp_path):
    old = first_release(tmp_path / "old")
    server = old.cli_json("start", "server", "sleep 600", "--timeout", "0")["pid"]
    left = [psutil.Process(pid) for pid in (server, old.cli_json("daemon", "status")["keeper_pid"])]
    delete(tk.home / "run")
    assert [one.state for one in tk.list().terminals] == ["exited"]
    assert not any(map(is_alive, left))


def test_a_deleted_home_ends_its_terminals_and_leaves_the_next_alone(tk):
    need("setsid")
    escaper = tk.run("main", "setsid -w sh -c 'sleep 600 & echo $!'")
    status = tk.status()
    pids = int(escaper.output), escaper.pid, status["pid"], status["keeper_pid"]
    old = [psutil.Process(pid) for pid in pids]
    tk.home.rename(tk.project / "deleted")
    assert tk.cli("run", "main", "X=new").returncode == 0
    assert wait_gone(old)
    assert tk.run("main", "echo $X").output == "new\n"
    assert len(os.listdir(tk.home / "terminals")) == 1


@pytest.mark.parametrize("fault", ["deleted", "moved"])
def test_a_daemon_writes_nothing_in_the_place_of_its_lost_home(tk, fault):
    tk.run("main", "true")
    status = tk.status()
    daemon, keeper = psutil.Process(status["pid"]), psutil.Process(status["keeper_pid"])
    keeper.suspend()  # so that the daemon is not yet told of the loss
    try:
        tk.home.rename(tk.project / "moved")
        if fault == "deleted":
            eventually(lambda: shutil.rmtree("moved", True) or not os.path.exists("moved"))
        tk.home.mkdir(0o700)
        assert tk.run("main", "echo said").output == "said\n"
        with pytest.raises(SpawnFailed):
            tk.run("other", "true")
        assert os.listdir(tk.home) == []
    finally:
        keeper.resume()
        assert wait_gone([daemon, keeper])
    assert os.listdir(tk.home) == []


@pytest.mark.parametrize("fault", ["emptied", "moved", "garbage"])
def test_logs_outlive_the_database(tk, fault):
    tk.run("main", "echo said")
    tk.exec("echo done")
    tk.cli("daemon", "stop")
    database = tk.home / "termkeep.db"
    if fault == "moved":
        database.rename(tk.project / "moved")
    else:
        database.write_bytes(b"no database " * 999 if fault == "garbage" else b"")
    assert [one.name for one in tk.list().terminals] == ["main", "exec"]
    assert "said\n" in tk.read("main", since=0).output
    assert tk.read("exec", since=0).output == "done\n"
    assert bool(files_with(tk, b"no database")) == (fault == "garbage")


def test_the_first_releases_logs_are_adopted_by_their_id(tk, tmp_path):
    old = first_release(tmp_path / "old")
    id = old.cli_json("run", "main", "echo said")["id"]
    old.cli("daemon", "stop")
    (tk.home / "termkeep.db").unlink()
    assert "said\n" in tk.read(id, since=0).output


@pytest.mark.parametrize("written_again", [True, False])
def test_terminals_outlive_the_database(tk, written_again):
    os.mkfifo("go")
    tk.run("idle", "X=kept")
    tk.run("busy", "true")
    tk.run("busy", "echo began; cat go; (exit 3)", until="began\n")
    tk.cli("daemon", "restart")
    for path in tk.home.glob("termkeep.db*"):
        path.unlink()
    if written_again:
        tk.run("idle", "true")
    tk.kill_daemon()
    assert tk.run("idle", "echo $X").output == "kept\n"
    Path("go").write_text("ended\n")
    reply = tk.wait(["busy"])
    assert (reply.output.endswith("ended\n"), reply.exit_code, reply.command) == (True, 3, 2)
    assert tk.history("busy").lost == (0 if written_again else 1)


def test_a_damaged_page_costs_the_history_on_it_and_says_so(tk):
    tk.run("other", "echo untouched")
    for number in range(1, 41):
        tk.run("main", f"echo number{number}. # {'padding ' * 50}")
    tk.cli("daemon", "stop")
    image = bytearray((tk.home / "termkeep.db").read_bytes())
    page = image.index(b"echo number20.") // 4096 * 4096
    image[page : page + 64] = b"\xff" * 64
    (tk.home / "termkeep.db").write_bytes(image)

    history = tk.history("main")
    assert 0 < history.lost < 10 and len(history.commands) == 40 - history.lost
    assert f"{history.lost} commands" in tk.cli("history", "main").stderr
    with pytest.raises(NotFound, match="lost"):
        tk.read("main", command=20)
    assert "set-aside" in tk.cli("doctor").stdout
    assert tk.stop(["main"], remove=True).removed == ["main"]
    assert files_with(tk, b"echo number") == []
    assert tk.read("other", command=1).output == "untouched\n"
    assert tk.run("new", "echo on").output == "on\n"


def test_remove_leaves_the_text_in_no_file(tk):
    tk.run("other", "true")
    tk.run("main", "export K=plain-but-private")
    assert files_with(tk, b"plain-but-private")
    tk.stop(["main"], remove=True)
    assert files_with(tk, b"plain-but-private") == []


@pytest.mark.parametrize("restart", [False, True])
def test_deleted_logs_count_as_dropped_and_new_output_is_whole(tk, restart):
    numbers = "".join(f"{number}\n" for number in range(1, 20001))
    tk.run("main", "seq 20000")
    delete(tk.home / "terminals")
    if restart:
        tk.cli("daemon", "restart")
    earlier = tk.read("main", command=1, max_bytes=2**20)
    assert earlier.dropped > 100_000 and numbers.endswith(earlier.output)
    assert tk.run("main", "seq 20000", max_bytes=2**20).output == numbers
    tk.cli("daemon", "restart")
    assert tk.read("main", command=2, max_bytes=2**20).output == numbers


def test_a_piped_command_that_ends_between_daemons_has_its_gap(tk):
    os.mkfifo("go")
    program = psutil.Process(tk.exec("cat go; exit 3", tty=False, timeout=0).pid)
    eventually(program.children)
    daemon = psutil.Process(tk.status()["pid"])
    daemon.suspend()
    Path("go").write_text("unread\n")
    assert wait_gone([program])
    daemon.kill()
    reply = tk.wait(["exec"])
    assert (reply.exit_code, reply.gaps) == (3, [0])
