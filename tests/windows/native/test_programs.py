"""Driving, interrupting and ending programs."""

import _winapi
import socket
import sys

import psutil
import pytest
from support.harness import is_alive, wait_gone

from termkeep.api.errors import InvalidArgs
from termkeep.host.windows import loop, pipes, security
from termkeep.host.windows.ports import listeners
from termkeep.host.windows.writer import Writer

LOOP = """
try:
    print("looping", flush=True)
    while True:
        pass
except KeyboardInterrupt:
    print("interrupted")
"""
STUBBORN = """
import signal, time
signal.signal(signal.SIGINT, signal.SIG_IGN)
print("stubborn", flush=True)
time.sleep(600)
"""
TREE = """
import subprocess, sys, time
if sys.argv[1:]:
    sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
    print("pid", subprocess.Popen(sleeper, creationflags=subprocess.DETACHED_PROCESS).pid)
else:
    subprocess.run([sys.executable, __file__, "leave an orphan"])
    print("grown", flush=True)
    time.sleep(600)
"""


def test_the_repl_is_driven_and_keeps_its_variables_over_an_interrupt(tk):
    reply = tk.run("main", "python -q", timeout=120)
    assert reply.why == "input", reply
    assert (reply.input.kind, reply.input.certain) == ("line", False)
    tk.send("main", "import traceback; x = 6")  # loading it could outlast an interrupt
    assert tk.send("main", "x * 7", until="^42$").why == "match"
    assert tk.send("main", "exec('print(8 * 8)\\nwhile 1: pass')", until="^64$").why == "match"
    reply = tk.interrupt("main")
    assert reply.why == "input" and "KeyboardInterrupt" in reply.output
    assert tk.send("main", "x + 1", until="^7$").why == "match"


def test_interrupt_ends_a_loop_and_spares_the_shell_and_its_background(tk):
    (tk.project / "loop.py").write_text(LOOP)
    (tk.project / "stubborn.py").write_text(STUBBORN)
    (tk.project / "tree.py").write_text(TREE)
    output = tk.run("main", "set KEPT=yes&python tree.py orphan").output
    background = psutil.Process(int(output.split()[1]))
    tk.run("main", "python loop.py", until="looping")
    assert tk.send("main", keys=["C-c"], until="^interrupted").why == "match"
    tk.wait(["main"])
    tk.run("main", "python stubborn.py", until="stubborn")
    assert tk.interrupt("main").why == "done"
    assert tk.run("main", "echo %KEPT%").output == "yes\n"
    assert is_alive(background)


def test_ctrl_break_and_signals(tk):
    for name in "broken", "p":
        tk.start(name, sys._base_executable, args=["-c", STUBBORN], until="stubborn")
    assert tk.send("broken", keys=["ctrl-break"], until="never").why == "exit"
    with pytest.raises(InvalidArgs, match="Windows has no signal"):
        tk.interrupt("p", signal="USR1")
    tk.interrupt("p", signal="sigterm")
    assert tk.wait(["p"]).exit_code == 143


@pytest.mark.parametrize("force", [False, True])
def test_stop_ends_the_whole_tree(tk, force):
    (tk.project / "tree.py").write_text(TREE)
    reply = tk.run("main", "python tree.py", until="grown")
    shell, orphan = psutil.Process(reply.pid), psutil.Process(int(reply.output.split()[1]))
    tree = [shell, orphan, *shell.children(recursive=True), *orphan.children(recursive=True)]
    assert tk.stop(["main"], force=force).stopped == ["main"]
    assert wait_gone(tree)


def test_the_table_of_listeners_is_read():
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert server.getsockname()[1] in dict(listeners(socket.AF_INET))


def test_closing_leaves_no_write_pending_on_a_pipe_that_the_keeper_holds():
    async def close_while_writing():
        here = _winapi.GetCurrentProcess()
        ours = _winapi.DuplicateHandle(here, kept, here, 0, False, _winapi.DUPLICATE_SAME_ACCESS)
        writer = Writer(ours)
        writer.write(bytes(4 * pipes.BUFFER))
        event = writer._writing.event
        assert _winapi.WaitForSingleObject(event, 0) == _winapi.WAIT_TIMEOUT
        writer.close()
        assert _winapi.WaitForSingleObject(event, 0) == _winapi.WAIT_OBJECT_0

    kept, theirs = pipes.pair(security.private())
    loop.run(close_while_writing())
    _winapi.CloseHandle(kept)
    _winapi.CloseHandle(theirs)
