"""What only Windows can show. Wine has no PowerShell, cannot resize, and names no port's owner."""

import pytest
from support.programs import need

COMMANDS = [
    ("'é漢'", "é漢\n", 0),
    ("cmd /c exit 7", "", 7),
    ("cmd /c 'echo progress >&2' 2>$null", "", 0),
    ("'after a failure'", "after a failure\n", 0),
    ("$kept = 'x' * 300", "", 0),
    ('[Console]::Write("$kept`t.")', "x" * 300 + "\t.", 0),
]


@pytest.mark.parametrize("shell", ["pwsh", "powershell"])
def test_output_and_codes_are_exact(tk, shell):
    tk.start("main", shell=need(shell))
    replies = [(command, tk.run("main", command)) for command, _, _ in COMMANDS]
    assert [(command, reply.output, reply.exit_code) for command, reply in replies] == COMMANDS
    for failing in "Get-Item no-such-file", "throw 'no'":
        assert tk.run("main", failing).exit_code == 1
    tk.run("main", "8 * 8; Start-Sleep 600", until="64")
    assert tk.interrupt("main").why == "done"
    assert tk.run("main", "$kept.Length").output == "300\n"


def test_a_port_ends_the_wait(tk):
    code = (
        "import socket, time; s = socket.socket(); s.bind(('127.0.0.1', 0));"
        "print(s.getsockname()[1], flush=True); s.listen(); time.sleep(600)"
    )
    reply = tk.start("server", "python", args=["-c", code], port=0)
    printed = tk.read("server", since=0, timeout=10).output
    assert (reply.why, reply.ports) == ("port", [int(printed)])


def test_a_program_sees_a_new_size(tk):
    tk.run("main", "echo")
    tk.resize("main", 90, 20)
    size = 'python -c "import os; print(*os.get_terminal_size())"'
    assert tk.run("main", size).output == "90 20\n"
