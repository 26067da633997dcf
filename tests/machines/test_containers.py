"""The bundle, in runc containers with no Python and behind sshd."""

import io
import json
import os
import random
import shlex
import subprocess
import tarfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from support.flaky import Flaky
from support.polling import eventually
from support.programs import need
from support.rpc import StdioMcp

import termkeep

INSTALLED = ".local/share/termkeep"
SERVER = """perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(Listen => 1, LocalPort => 8123,
LocalAddr => "127.0.0.1"); sleep 600'"""

pytestmark = pytest.mark.slow


def add(tk, name, via, *options):
    return tk.cli("remote", "add", name, "--via", via, *options)


def test_from_a_debian_with_no_python_to_a_stop_that_leaves_nothing(
    tk, container, bundle, monkeypatch
):
    assert bundle.archive.stat().st_size <= 40_000_000
    monkeypatch.setenv("XDG_CACHE_HOME", str(bundle.cache))
    box = container("box")
    assert box.sh("command -v python3 python termkeep || echo none") == "none\n"
    assert add(tk, "box", box.via).returncode == 0
    assert "--install" in tk.cli("run", "box/main", "true").stderr
    assert os.listdir(box.home) == []

    assert add(tk, "box", box.via, "--install").returncode == 0
    asked = tk.run("box/main", 'echo "$HOSTNAME $PWD $FROM_IMAGE ${PATH%%:*}"; read -p "Who? " x')
    assert asked.output == "box /srv yes /app/bin\nWho? "
    assert (asked.terminal, asked.input.kind, asked.input.certain) == ("box/main", "line", True)
    tk.stop(["box/main"])
    before = set(box.pids())
    assert tk.start("box/web", f"setsid nohup sleep 600 & {SERVER}", port=0).ports == [8123]
    assert len(set(box.pids()) - before) >= 2
    assert tk.stop(["box/web"]).survivors == []
    assert eventually(lambda: set(box.pids()) <= before)

    tk.run("box/main", "true")
    with termkeep.Client(via=box.via) as direct, ThreadPoolExecutor() as pool:
        waiting = pool.submit(tk.run, "box/main", "touch began; sleep 600", timeout=600)
        eventually(lambda: "began" in direct.exec("ls").output)
        box.remove()
        assert "is gone" in str(waiting.exception())
        with pytest.raises(termkeep.TermkeepError, match="is gone"):
            direct.run("main", "true", timeout=600)
    with pytest.raises(termkeep.TermkeepError, match="is gone"):
        tk.run("box/main", "true", timeout=600)
    assert "box" in tk.cli("list").stderr


def test_fifty_cuts_of_ssh_and_of_runc_exec_lose_and_double_nothing(tk, container, bundle, sshd):
    relay = Flaky(sshd.port)
    boxes = {name: container(name, bundle.folder) for name in ("ssh", "runc")}
    *ssh, host = sshd.argv
    through_relay = shlex.join([*ssh, "-p", str(relay.port), host])
    tk.call("remote_add", remote="ssh", via=f"{through_relay} {boxes['ssh'].via}")
    tk.call("remote_add", remote="runc", via=boxes["runc"].via)
    of_link = {"ppid": tk.status()["pid"], "name": "runc"}

    def cut_ssh(caller, chance, line):
        size, direction = chance.choice([(len(line), "up"), (100, "down")])
        relay.cut_after(chance.randrange(size), direction, half_open=chance.random() < 0.5)
        caller.send("ssh/sink", line)

    def kill_runc(caller, chance, line):
        caller.read("runc/sink", tail=0)  # so that there is a link
        (link,) = [one for one in psutil.process_iter(list(of_link)) if one.info == of_link]
        sending = pool.submit(caller.send, "runc/sink", line)
        time.sleep(chance.random() * 0.004)  # before the input, amid it, or before its answer
        link.kill()
        sending.result()

    def type_through_cuts(name, cut):
        chance, caller = random.Random(name), tk.another(name)
        caller.start(f"{name}/sink", "cat > typed")
        lines = [f"{number} {'x' * chance.randrange(600, 3000)}" for number in range(50)]
        for line in lines:
            cut(caller, chance, line)
        caller.send(f"{name}/sink", keys=["C-d"])
        assert caller.wait([f"{name}/sink"]).exit_code == 0
        assert (boxes[name].workdir / "typed").read_text().splitlines() == lines

    with relay, ThreadPoolExecutor(3) as pool:
        list(pool.map(type_through_cuts, boxes, [cut_ssh, kill_runc]))
        assert relay.cuts == 50
        tk.close()  # first, or it would go on dialling


def test_a_read_only_mount_has_all_of_termkeep(tk, container, bundle):
    box = container("box", bundle.folder)
    with StdioMcp("--via", box.via) as mcp:
        assert mcp.tool("run", command="mkdir é; cd é; ls ..") == "[main: exit 0; cwd /srv/é]\né\n"
        assert mcp.ask({"jsonrpc": "2.0", "id": 9, "method": "prompts/list"})["id"] == 9
    with termkeep.Client(via=box.via) as client:
        assert client.screen("main", format="png").png
        assert client.read("main", grep="é").output == "é\n"
        client.daemon_restart()
        assert client.run("main", "pwd").output == "/srv/é\n"


def test_the_bundle_serves_the_page_and_passes_itself_on(tk, bundle, container):
    program = bundle.folder / "termkeep"
    link = json.loads(subprocess.check_output([program, "web", "--json"]))["url"]
    handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    assert b"termkeep" in urllib.request.build_opener(*handlers).open(link).read()
    assert add(tk, "box", container("box").via, "--install").returncode == 0
    assert tk.exec("hostname", machine="box").output == "box\n"


def test_an_install_over_ssh_survives_being_cut_off_and_done_twice(tk, sshd, bundle):
    install = ("--install", "--bundle", bundle.archive)
    script = Path("cut")
    script.write_text(f'#!/bin/sh\ndd bs=64k count=50 2>/dev/null | {sshd.command} "$@"\n')
    script.chmod(0o755)
    cut = add(tk, "far", "./cut", *install)
    assert cut.returncode == 125 and "did not arrive whole" in cut.stderr
    assert os.listdir(sshd.home / INSTALLED) == []
    assert tk.call("remote_list")["remotes"] == []

    with ThreadPoolExecutor() as pool:
        both = pool.map(lambda name: add(tk, name, sshd.command, *install), ["far", "same"])
        assert [done.returncode for done in both] == [0, 0]
    assert len(os.listdir(sshd.home / INSTALLED)) == 2  # one bundle, and `current`
    try:
        assert tk.run("far/main", "echo $HOME").output == f"{sshd.home}\n"
        assert add(tk, "far", sshd.command, *install).returncode == 0
        assert len(tk.history("far/main").commands) == 1
    finally:
        for name in "far", "same":
            tk.call("remote_remove", remote=name)
        tk.cli(
            "--via",
            f"{sshd.command} {sshd.home / INSTALLED}/current/termkeep pipe",
            "daemon",
            "stop",
        )


@pytest.mark.parametrize(
    ("program", "says", "mentions"),
    [
        ("uname", "Linux riscv64", ["riscv64", "--bundle", "uv tool install"]),
        ("uname", "Darwin arm64", ["Darwin", "uv tool install"]),
        ("ldd", "musl libc (x86_64)", ["musl", "inner shell"]),
    ],
)
def test_where_it_cannot_run_nothing_is_sent(tk, tmp_path, program, says, mentions):
    (far := tmp_path / "far").mkdir()
    (far / program).write_text(f"#!/bin/sh\necho '{says}'\n")
    (far / program).chmod(0o755)
    done = add(
        tk, "far", shlex.join(["env", f"HOME={far}", f"PATH={far}:/usr/bin:/bin"]), "--install"
    )
    assert done.returncode == 125 and all(words in done.stderr for words in mentions), done.stderr
    assert os.listdir(far) == [program]


def test_a_bundle_that_is_none_or_does_not_start_is_refused(tk, tmp_path, bundle):
    via = f"env HOME={tmp_path}"
    Path("text.tar.gz").write_text("no archive")
    assert "is not a bundle" in add(tk, "far", via, "--install", "--bundle", "text.tar.gz").stderr
    with tarfile.open("bad.tar.gz", "w:gz") as packed:
        packed.add(bundle.folder / "machine.txt", "termkeep/machine.txt")
        content = b"#!/bin/sh\necho GLIBC_9 not found >&2; exit 1\n"
        member = tarfile.TarInfo("termkeep/termkeep")
        member.size, member.mode = len(content), 0o755
        packed.addfile(member, io.BytesIO(content))
    assert "GLIBC_9" in add(tk, "far", via, "--install", "--bundle", "bad.tar.gz").stderr
    assert os.listdir(tmp_path / INSTALLED) == []
    assert "there already" in tk.cli("bundle", tk.project).stderr


def test_the_sandbox_of_the_manual_writes_only_the_project(tk, bundle):
    need("bwrap")
    manual = (Path(__file__).parents[2] / "docs/remote.md").read_text("utf-8")
    recipe = manual.partition("### A bubblewrap sandbox")[2].split("```")[1].removeprefix("sh\n")
    recipe = recipe.replace("/opt/termkeep", str(bundle.folder))
    done = subprocess.run(["bash", "-ec", recipe], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outside = tk.user / "outside"
    assert tk.run("sandbox/main", "touch inside").exit_code == 0
    assert tk.run("sandbox/main", f"touch {outside} /usr/outside").exit_code == 1
    assert tk.run("sandbox/main", f"test -e {tk.home}/run").exit_code == 1
    assert Path("inside").exists() and not outside.exists()
