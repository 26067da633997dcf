"""Listening ports, by each of the ways in which they are found."""

import os
import socket
import subprocess
import sys

import pytest

from termkeep.host import features, ports_linux
from termkeep.host.ports import listening_ports

SERVER = """
import socket, sys
servers = [socket.create_server(("127.0.0.1", 0)), socket.create_server(("127.0.0.1", 0))]
try:
    servers.append(socket.create_server(("::1", 0), family=socket.AF_INET6))
except OSError:
    pass
client = socket.create_connection(servers[0].getsockname())
bound = socket.socket()
bound.bind(("127.0.0.1", 0))
datagrams = socket.socket(type=socket.SOCK_DGRAM)
datagrams.bind(("127.0.0.1", 0))
print(*(server.getsockname()[1] for server in servers), flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True, params=["netlink", "table", "psutil"])
def method(request, monkeypatch):
    monkeypatch.setattr(features, "HAS_PROC", request.param != "psutil")
    if request.param == "table":
        # No kernel has this protocol, just as some have no sock_diag.
        monkeypatch.setattr(ports_linux, "_NETLINK_SOCK_DIAG", 999)


@pytest.fixture
def server():
    argv = [sys.executable, "-c", SERVER]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process.pid, sorted(set(map(int, process.stdout.readline().split())))


def test_only_the_processes_tcp_listeners_count(server):
    pid, ports = server
    with socket.create_server(("127.0.0.1", 0)) as ours:
        assert listening_ports([pid]) == ports
        assert {*ports, ours.getsockname()[1]} <= set(listening_ports([pid, os.getpid()]))


def test_a_process_that_is_gone_has_none(server):
    pid, ports = server
    with subprocess.Popen(["true"]) as gone:
        gone.wait()
    assert listening_ports([gone.pid]) == listening_ports([]) == []
    assert listening_ports([gone.pid, pid, pid]) == ports


def test_more_listeners_than_one_netlink_message_holds():
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(500)]
    try:
        expected = {server.getsockname()[1] for server in servers}
        assert expected <= set(listening_ports([os.getpid()]))
    finally:
        for server in servers:
            server.close()
