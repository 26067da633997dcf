"""The home's file system is full."""

import os
from pathlib import Path

import psutil
import pytest
from support.harness import is_alive
from support.programs import need

from termkeep.shells import last_status


def restart(tk):
    assert tk.cli("daemon", "restart").returncode == 0


def kill(tk):
    tk.kill_daemon()


@pytest.mark.parametrize("end_daemon", [restart, kill])
def test_terminals_and_history_outlast_a_restart(tk, disk, end_daemon):
    os.mkfifo("go")
    tk.run("main", "X=kept")
    disk.fill()
    job = psutil.Process(tk.start("job", "echo up; cat go; exit 4", until="up").pid)
    assert tk.run("main", "seq 5000; (exit 3)", max_bytes=2**20).output.count("\n") == 5000
    disk.fill()
    end_daemon(tk)

    assert is_alive(job)
    assert [(one.name, one.state) for one in tk.list().terminals] == [
        ("main", "ready"),
        ("job", "running"),
    ]
    assert tk.run("main", "echo $X").output == "kept\n"
    assert tk.read("main", command=2, max_bytes=2**20).dropped
    Path("go").write_text("ended\n")
    reply = tk.wait(["job"])
    assert (reply.output, reply.exit_code) == ("ended\n", 4)

    disk.free()
    tk.run("main", "echo after")
    end_daemon(tk)
    history = tk.history("main").commands
    assert [(one.text, one.who, one.exit_code) for one in history[1:]] == [
        ("seq 5000; (exit 3)", "python", 3),
        ("echo $X", "python", 0),
        ("echo after", "python", 0),
    ]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish", "dash"])
def test_a_shell_has_room_for_the_status_that_outlasts_a_crash(tk, disk, shell):
    need(shell)
    folder = tk.home / "terminals" / tk.start("main", shell=shell).id / "shell"
    assert last_status(folder) is None
    disk.fill()
    for number, code in (1, 3), (2, 4):
        assert tk.run("main", f"sh -c 'exit {code}'").exit_code == code
        assert last_status(folder) == (number, code, str(tk.project))


def test_the_first_daemon_starts_on_a_full_disk(tk, disk):
    disk.fill()
    reply = tk.exec("echo fine; exit 3")
    assert (reply.output, reply.exit_code) == ("fine\n", 3)
    kill(tk)
    assert [one.exit_code for one in tk.list().terminals] == [3]
    assert tk.cli("doctor").returncode == 1
    disk.free()
    assert tk.run("main", "echo room").output == "room\n"
    tk.cli("daemon", "stop")
    assert [one.name for one in tk.list().terminals] == ["exec", "main"]
