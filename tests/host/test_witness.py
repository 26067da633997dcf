"""The keeper reads for the daemon what Yama would hide from it."""

import os
import select
import socket
import subprocess
import sys
import threading

import pytest

from termkeep.host.posix import witness
from termkeep.host.probe import threads


@pytest.fixture
def asking(monkeypatch):
    monkeypatch.setattr(witness, "_PATIENCE", 30)
    asked, asking = socket.socketpair(type=socket.SOCK_DGRAM)
    stop, stopper = socket.socketpair()

    def serve():
        while stop not in select.select([asked, stop], [], [])[0]:
            witness.testify(asked)

    (thread := threading.Thread(target=serve)).start()
    yield witness.Witness(asking.detach())
    stopper.close()
    thread.join()


def test_a_poll_is_decoded_through_the_witness(asking, monkeypatch):
    monkeypatch.setattr(threads, "read_thread", asking.read_thread)
    master, slave = os.openpty()
    code = "import select; select.select([0], [], [])"
    with subprocess.Popen([sys.executable, "-c", code], stdin=slave) as child:
        while not isinstance(
            seen := threads.look_at(child.pid, child.pid, os.ttyname(slave)), threads.Reading
        ):
            assert child.poll() is None
        os.write(master, b"\n")
    assert seen == threads.Reading(polls=True)
    with pytest.raises(FileNotFoundError):
        asking.read_thread(child.pid, child.pid, 0, 256)
