"""A `run` that a crash of the daemon caught before its command was on record."""

import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.polling import eventually

from termkeep.api.errors import Busy
from termkeep.shells import last_status


def test_a_queued_run_stays_queued_behind_a_resumed_one(tk):
    os.mkfifo("fifo")
    tk.start("main")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(tk.run, "main", "cat fifo")
        with open("fifo", "w"):  # opens once the first call is running
            queued = pool.submit(tk.run, "main", "echo second")
            with pytest.raises(Busy):
                tk.run("main", "true", timeout=1)
            tk.kill_daemon()
            tk.list()
        assert (first.result().exit_code, queued.result().output) == (0, "second\n")


def test_a_queued_run_is_carried_out_once_by_the_next_daemon(tk):
    os.mkfifo("fifo")
    tk.start("main")
    daemon = psutil.Process(tk.status()["pid"])
    with ThreadPoolExecutor() as pool:
        first = pool.submit(tk.run, "main", "cat fifo")
        with open("fifo", "w") as fifo:  # opens once the first call is running
            queued = pool.submit(tk.run, "main", "echo once >>ran; cat ran; (exit 3)")
            # This call's whole timeout passes behind that one in the queue.
            with pytest.raises(Busy):
                tk.run("main", "true", timeout=1)
            daemon.suspend()
            fifo.write("first\n")
        (folder,) = tk.home.rglob("shell")
        eventually(lambda: last_status(folder))
        daemon.kill()
        assert first.result().output == "first\n"
        assert (queued.result().output, queued.result().exit_code) == ("once\n", 3)
    assert len(tk.history("main").commands) == 2
