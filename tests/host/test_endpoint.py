"""Reaching the daemon, and starting it."""

import json
import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest
from support.rig import DAEMON, one_configuration

from termkeep.api.errors import Unreachable
from termkeep.host import endpoint, paths


def client(rig, **options):
    source = f"""
import sys
from termkeep.host import endpoint
print(flush=True); sys.stdin.read()
link = endpoint.connect({rig.home!r}, {DAEMON!r})
link.send(b'["status"]\\n')
print(link.receive().decode())
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", source], **pipes, **options)


@one_configuration
def test_twenty_racing_clients_make_one_keeper(rig):
    clients = [client(rig) for _ in range(20)]
    for each in clients:
        each.stdout.readline()
    for each in clients:
        each.stdin.close()
    # Reading to the end also shows that the keeper holds none of a client's pipes.
    seen = [json.loads(each.stdout.read())["result"] for each in clients]
    assert [(each.stderr.read(), each.wait()) for each in clients] == [(b"", 0)] * 20
    rig.connect()
    assert {(status["pid"], status["keeper"]) for status in seen} == {(rig.daemon, rig.keeper)}


@one_configuration
def test_the_keeper_is_detached_and_has_no_secrets(rig, monkeypatch):
    for name in "TERMKEEP_TOKEN", "TERMKEEP_WORKSPACE", "API_KEY", "TERMKEEP_COLS":
        monkeypatch.setenv(name, "99")
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    env = rig.connect()["env"]
    os.close(writer)
    assert os.read(reader, 1) == b""
    os.close(reader)

    keeper = psutil.Process(rig.keeper)
    assert psutil.Process() not in keeper.parents()
    assert (os.getsid(rig.keeper), keeper.cwd(), keeper.terminal()) == (rig.keeper, "/", None)
    assert [name for name, value in env.items() if value == "99"] == ["TERMKEEP_COLS"]
    assert env["TERMKEEP_HOME"] == rig.home


@one_configuration
def test_the_default_home_is_the_same_for_clients_with_stripped_variables(
    rig, tmp_path, monkeypatch
):
    monkeypatch.delenv("TERMKEEP_HOME")
    monkeypatch.setenv("HOME", str(tmp_path))
    rig.home, config = paths.home(), paths.config_file()
    for name in "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "TMPDIR":
        monkeypatch.setenv(name, "/elsewhere")
    assert (paths.home(), paths.config_file()) == (rig.home, config)
    assert Path(rig.home).is_relative_to(tmp_path)
    assert "TERMKEEP_HOME" not in rig.connect()["env"]


def test_a_home_of_any_length_works(rig, tmp_path, monkeypatch):
    rig.home = str(tmp_path / ("lông" * 40) / ("er " * 60))
    monkeypatch.setenv("TERMKEEP_HOME", rig.home)
    output, _ = client(rig).communicate()
    assert json.loads(output)["result"]["pid"] == rig.connect()["pid"]


@one_configuration
def test_the_socket_is_private_whatever_the_umask_and_the_folder_were(rig):
    run = Path(rig.home, "run")
    run.mkdir(parents=True)
    run.chmod(0o777)
    client(rig, umask=0).communicate()
    rig.connect()
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (run, run / "socket", run / "lock")]
    assert modes == [0o700, 0o600, 0o600]


def test_a_run_folder_that_leads_elsewhere_is_refused(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "run").symlink_to("elsewhere")
    with pytest.raises(Unreachable, match="not a folder that belongs to this user"):
        endpoint.connect(str(tmp_path), DAEMON)
    assert list((tmp_path / "elsewhere").iterdir()) == []


def test_a_home_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(Unreachable, match="file/home"):
        endpoint.connect(str(tmp_path / "file" / "home"), DAEMON)


def test_without_a_command_nothing_is_started_or_made(tmp_path):
    with pytest.raises(Unreachable, match="No daemon"):
        endpoint.connect(str(tmp_path / "home"), None)
    assert list(tmp_path.iterdir()) == []


@one_configuration
def test_closing_wakes_a_receiving_thread(rig):
    rig.connect()
    link = endpoint.connect(rig.home, None)
    received = []

    def receive():
        try:
            received.append(link.receive())
        except OSError:  # the close came first
            received.append(b"")

    thread = threading.Thread(target=receive, daemon=True)
    thread.start()
    rig.call("status")
    link.close()
    thread.join()
    assert received == [b""]
    with pytest.raises(OSError, match="Bad file descriptor"):
        link.send(b"late")


def test_connecting_imports_nothing_slow():
    source = f"""
import sys
sys.path.append({str(Path(endpoint.__file__).parents[2])!r})
from termkeep.host import endpoint, paths
endpoint.inherited()
print(*sys.modules)
"""
    modules = subprocess.check_output([sys.executable, "-S", "-c", source], text=True).split()
    slow = {"asyncio", "dataclasses", "enum", "hashlib", "pathlib", "re", "subprocess", "typing"}
    assert slow.isdisjoint(modules)
