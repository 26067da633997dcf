"""Real line editors: every answer comes, and no echo with it."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.programs import need

PROMPT_TOOLKIT = """
from prompt_toolkit import PromptSession
session = PromptSession()
while True:
    print(eval(session.prompt("calc> ", rprompt="[right]")))
"""
# The command, the line that multiplies, and the lines that answer it.
REPLS = {
    "python3": ("python3 -q", "{} * 7", ["{}"]),
    "python3.13": ("python3.13 -q", "{} * 7", ["{}"]),
    "ipython": ("ipython --no-banner", "{} * 7", [r"Out\[\d+\]: {}", ""]),
    "node": ("node", "{} * 7", ["{}"]),
    "irb": ("irb", "{} * 7", ["=> {}"]),
    "rdbg": ("rdbg3.1 program.rb", "p {} * 7", ["=> {}"]),
    "psql": ("psql", "select {} * 7 as n;", [" +n +", "-+", " {}", r"\(1 row\)", ""]),
    "sqlite3": ("sqlite3", "select {} * 7;", ["{}"]),
    "gdb": ("gdb -q", "print {} * 7", [r"\$\d+ = {}"]),
    "prompt_toolkit": ("python3 calc.py", "{} * 7", ["{}"]),
}


@pytest.fixture(scope="module")
def postgres():
    """The command that reaches a server of this module's own, through its socket."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
    pg_ctl = need(str(found[-1]) if found else "pg_ctl")
    user = "nobody" if os.getuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*argv):
            options = {"cwd": folder, "user": user, "stdout": subprocess.DEVNULL}
            subprocess.run([pg_ctl, "-D", "data", "-t", "300", *argv], check=True, **options)

        control("init", "-o", "--no-sync --auth trust --username me")
        control("start", "-l", "log", "-o", f"-k {folder} -c listen_addresses= -c fsync=off")
        yield f"psql -q -h {folder} -U me postgres"
        control("stop", "-m", "immediate")


@pytest.fixture
def repl(tk, request):
    def start(name):
        command = REPLS[name][0]
        need(command.split()[0])
        (tk.project / "calc.py").write_text(PROMPT_TOOLKIT)
        (tk.project / "program.rb").write_text("x = 41\nbinding.break\nputs x\n")
        command = request.getfixturevalue("postgres") if name == "psql" else command
        assert tk.run("main", command, timeout=100).why == "input"

    return start


@pytest.mark.parametrize("name", REPLS)
def test_twenty_answers_and_no_echo(tk, repl, name):
    repl(name)
    _, line, answer = REPLS[name]
    for number in range(20, 40):
        reply = tk.send("main", line.format(number))
        prompt = re.escape(reply.input.prompt) + r"( +\[right\])?"
        expected = "\n".join([*answer, ""]).format(number * 7) + prompt
        assert re.fullmatch(expected, reply.output), reply.output
    assert tk.read("main").output.strip() in ("", reply.output.rpartition("\n")[2].strip())


@pytest.mark.parametrize("name", ["ipython", "node", "irb", "prompt_toolkit"])
def test_an_answer_that_repeats_a_long_input(tk, repl, name):
    repl(name)
    for text in ("7", "1234567890" * 2 + "7" * 280 if name != "node" else f"'{'a' * 300}'"):
        assert tk.send("main", text).output.count(text) == 1


def test_rdbg_shows_its_locals(tk, repl):
    repl("rdbg")
    assert tk.send("main", "continue").output.startswith("[1, 3] in program.rb\n")
    assert tk.send("main", "info locals").output == "%self = main\nx = 41\n(rdbg) "


def test_a_method_of_several_lines_in_irb(tk, repl):
    repl("irb")
    assert "=> :answer\n" in tk.send("main", "def answer\n  42\nend").output
    assert tk.send("main", "answer").output.startswith("=> 42\n")


def test_several_lines_to_gdb_come_each_with_its_result(tk, repl):
    repl("gdb")
    reply = tk.send("main", "print 1\nset $a = 2\nprint $a")
    assert reply.output == "print 1\n$1 = 1\n(gdb) print $a\n$2 = 2\n(gdb) "
    assert tk.send("main", "set $a = 3\nprint $a").output == "$3 = 3\n(gdb) "
    reply = tk.send("main", "print 4\nprint 5", until=r"print 5|= 5\n\(gdb\) ")
    assert reply.why == "match" and reply.output.endswith("= 5\n(gdb) ")


def test_several_lines_to_psql_leave_their_tables_aligned(tk, repl):
    repl("psql")
    table = " {} \n---\n {}\n(1 row)\n\npostgres=# ".format
    reply = tk.send("main", "select 1 as a;\nselect 2 as b;")
    assert reply.output == f"select 1 as a;\n{table('a', 1)}select 2 as b;\n{table('b', 2)}"
    assert tk.send("main", "select 3\nas c;").output == table("c", 3)
