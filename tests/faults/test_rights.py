"""No client inherits another's restrictions."""

import os
import subprocess
from pathlib import Path

import psutil
import pytest
from support.harness import TERMKEEP, is_alive, wait_gone
from support.installs import first_release
from support.programs import need

RIGHTS = "ulimit -Hf -Hn -Hv; nice; grep NoNewPrivs /proc/self/status"
RESTRICTED = {
    "file size": ["prlimit", "--fsize=200000"],
    "nice": ["nice", "-n", "5"],
    "no-new-privs": ["setpriv", "--no-new-privs"],
}


@pytest.mark.parametrize("kind", RESTRICTED)
def test_an_ordinary_client_gets_its_own_rights(nobody, kind):
    under = RESTRICTED[kind]
    if kind == "nice" and os.getpriority(os.PRIO_PROCESS, 0) == 19:
        pytest.skip("the tests run at the lowest priority already")
    ordinary = subprocess.check_output(["bash", "-c", RIGHTS], text=True)
    first = nobody.cli("run", "first", f"X=kept; {RIGHTS}", under=under)
    assert first["output"] != ordinary
    assert nobody.cli("run", "second", RIGHTS)["output"] == ordinary
    status = nobody.cli("daemon", "status")
    assert nobody.cli("run", "first", "echo $X", under=under)["output"] == "kept\n"
    assert nobody.cli("daemon", "status") == status
    assert nobody.cli("run", "first", "exit 3")["exit_code"] == 3


def test_all_that_the_keeper_held_passes_to_the_next(tk):
    def restricted(*argv, **options):
        argv = [need("setpriv"), "--no-new-privs", TERMKEEP, *argv]
        return subprocess.run(argv, capture_output=True, text=True, check=True, **options).stdout

    os.mkfifo("go")
    restricted("secret", "set", "key", input="hunter2-hunter2")
    restricted("start", "job", "cat go; exit 4", "--timeout", "0")
    escaper = psutil.Process(int(restricted("exec", "trap '' HUP; sleep 600 & echo $!")))
    old = psutil.Process(int(restricted("daemon", "status").split()[5].rstrip(",")))

    assert "NoNewPrivs:\t0" in tk.run("main", RIGHTS).output
    assert tk.status()["keeper_pid"] != old.pid
    assert tk.exec("echo $K", env={"K": "secret:key"}).output == "********\n"
    Path("go").write_text("ended\n")
    reply = tk.wait(["job"])
    assert (reply.output, reply.exit_code) == ("ended\n", 4)
    assert tk.stop(["exec"]).survivors == [] and wait_gone([escaper, old])


@pytest.mark.parametrize("namespaces", ["--net", "--mount", "--pid --fork --mount-proc"])
def test_a_sandbox_holds_only_the_terminals_of_its_own_client(tk, root, leftovers, namespaces):
    where = "readlink /proc/self/ns/{net,mnt,pid}"
    script = f"{TERMKEEP} run inside '(sleep 600 &); {where}'; echo started; read line"
    argv = [need("unshare"), *namespaces.split(), "sh", "-c", script]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as box:
        leftovers.append(psutil.Process(box.pid))
        inside = "".join(iter(box.stdout.readline, "started\n"))
        outside = subprocess.check_output(["bash", "-c", where], text=True)
        assert tk.run("main", where).output == outside != inside
        assert tk.run("inside", where).output == inside

        # A client in a sandbox does not take the keeper back.
        status = tk.status()
        subprocess.run([*argv[:-1], f"{TERMKEEP} list"], check=True, capture_output=True)
        assert tk.status() == status
        shell = psutil.Process(tk.run("main", "true").pid)
        stopped = tk.stop(["inside"])
        assert (stopped.stopped, stopped.survivors) == (["inside"], []) and is_alive(shell)


def test_doctor_names_what_the_first_keeper_cannot_shed(tk, tmp_path):
    python = first_release(tmp_path / "old").python
    argv = [need("setpriv"), "--no-new-privs", python, "-P", "-m", "termkeep", "list"]
    subprocess.run(argv, check=True, capture_output=True)
    doctor = tk.cli("doctor")
    assert doctor.returncode == 1 and "inherit another client's no-new-privs" in doctor.stdout


def test_no_program_gets_another_clients_fatal_limit(nobody):
    small, confined = RESTRICTED["file size"], RESTRICTED["no-new-privs"]
    nobody.cli("run", "first", "true", under=small)
    with pytest.raises(AssertionError, match="doctor` names the limit"):
        nobody.cli("exec", "ulimit -Hf", under=confined)
    nobody.cli("list")
    assert nobody.cli("exec", "ulimit -Hf", under=confined)["output"] == "unlimited\n"
