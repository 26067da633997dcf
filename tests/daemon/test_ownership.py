"""Nothing is left behind."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.harness import is_alive, wait_gone
from support.programs import need

ESCAPERS = """
nohup sh -c 'echo $$; exec sleep 100' > nohup 2>/dev/null &
setsid sh -c 'trap "" HUP TERM; echo $$; exec sleep 100' > setsid &
( (sh -c 'echo $$; exec sleep 100' > forked &) & )
until [ -s nohup -a -s setsid -a -s forked ]; do sleep 0.01; done
"""


def escapers(tk):
    need("setsid")
    assert tk.run("main", ESCAPERS).exit_code == 0
    files = ("nohup", "setsid", "forked")
    return [psutil.Process(int((tk.project / name).read_text())) for name in files]


def test_stop_ends_every_escaper_and_nothing_else(tk):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        neighbour = psutil.Process(tk.start("other", "sleep 100", timeout=0).pid)
        ours = escapers(tk)
        assert tk.stop(["main"]).stopped == tk.stop(["main"]).stopped == ["main"]
        assert not any(map(is_alive, ours))
        assert stranger.poll() is None and is_alive(neighbour)
    assert tk.read("main", since=0).state == "exited"


def test_list_shows_what_outlived_its_shell_even_under_a_new_one(tk):
    nohup, setsid, _ = escapers(tk)
    tk.run("main", "exit")
    tk.run("main", "true")
    (listed,) = tk.list().terminals
    assert {nohup.pid, setsid.pid} <= {one.pid for one in listed.survivors}
    tk.stop(["main"], force=True)
    assert tk.list().terminals[0].survivors == [] and not is_alive(setsid)


def test_list_names_the_port_of_a_server_that_outlived_its_shell(tk):
    tk.run("main", "nohup python3 -m http.server 0 --bind 127.0.0.1 >/dev/null 2>&1 &")
    ports = tk.wait(["main"], port=0).ports
    tk.run("main", "disown; exit")
    assert ports and tk.list().terminals[0].ports == ports


def test_all_spares_what_another_connected_client_made(tk):
    other, gone = tk.another("other"), tk.another("gone")
    other.start("theirs"), gone.start("abandoned"), tk.start("mine"), tk.exec("true")
    gone.disconnect()
    assert tk.stop(exited=True, remove=True).removed == ["exec"]
    stopped = tk.stop(all=True)
    assert (stopped.stopped, stopped.spared) == (["abandoned", "mine"], ["theirs"])


def test_twenty_clients_at_once_make_one_daemon(tk):
    with ThreadPoolExecutor(20) as pool:
        replies = list(pool.map(lambda n: tk.cli_json("run", f"t{n}", f"echo {n}"), range(20)))
    assert [reply["output"] for reply in replies] == [f"{n}\n" for n in range(20)]
    assert len(tk.list().terminals) == 20
    assert (tk.home / "daemon.log").read_text().count("version") == 1


def test_with_nothing_to_do_daemon_and_keeper_exit(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_IDLE_EXIT", "0.3")
    os.mkfifo("go")
    tk.start("job", "cat go", timeout=0)
    both = [psutil.Process(tk.status()[key]) for key in ("pid", "keeper_pid")]
    tk.disconnect()
    assert not wait_gone(both, seconds=1)
    (tk.project / "go").write_text("last words\n")
    assert wait_gone(both)
    assert tk.read("job").output == "last words\n"


@pytest.mark.slow
def test_two_thousand_terminals_leave_nothing(tk):
    def churn(count):
        for _ in range(count // 20):
            tk.stop([tk.start(command="true", args=[]).id for _ in range(20)], remove=True)
        tk.list()
        both = [psutil.Process(tk.status()[key]) for key in ("pid", "keeper_pid")]
        return (
            [one.num_fds() for one in both],
            len(both[1].children()),
            os.listdir(tk.home / "terminals"),
            both[0].num_threads(),
            sum(one.memory_info().rss for one in both),
            sum(one.stat().st_size for one in tk.home.glob("termkeep.db")),
        )

    *counts, threads, memory, disk = churn(100)
    *later_counts, later_threads, later_memory, later_disk = churn(1900)
    assert later_counts == counts and later_threads <= threads + 2
    assert later_memory < memory + 8_000_000 and later_disk < disk + 100_000


def test_all_with_exited_means_all_that_have_exited(tk):
    tk.start("live")
    tk.exec("true")
    tk.stop(all=True, exited=True, remove=True)
    assert [(one.name, one.state) for one in tk.list().terminals] == [("live", "ready")]
