"""`run`, `exec` and `start` with cmd."""

import json

import pytest

from termkeep.api.errors import SpawnFailed
from termkeep.host.windows.wine import UNDER_WINE

COMMANDS = [
    ("echo hi", "hi\n", 0),
    ("cmd /c exit 7", "", 7),
    ("echo after a failure", "after a failure\n", 0),
    ('python -c "import sys; sys.exit(300)"', "", 300),
    ('python -c "import os; os._exit(-5)"', "", -5),
    ("python -c \"print(end='no line end')\"", "no line end", 0),
    ("echo é漢", "é漢\n", 0),
    ("echo 100% of %h", "100% of %h\n", 0),
    ("echo a^&b (c)", "a&b (c)\n", 0),
    ("for %i in (1 2) do @echo %i", "1\n2\n", 0),
    ("if 1==2 echo never", "", 0),
    ("rem nothing", "", 0),
    ("", "", 0),
    ('echo "open', '"open\n', 0),
    ("set A=1\necho %A%\nexit /b 4", "1\n", 4),
    ("echo %A%", "1\n", 0),
    ("prompt $G", "", 0),
    ("echo off", "", 0),
    ("echo still here", "still here\n", 0),
]


def test_each_command_has_its_exact_output_and_code(tk):
    replies = [(command, tk.run("main", command)) for command, _, _ in COMMANDS]
    assert [(command, reply.output, reply.exit_code) for command, reply in replies] == COMMANDS
    unknown = tk.run("main", "no-such-program")
    assert unknown.exit_code == 9009 and "no-such-program" in unknown.output


def test_a_batch_file_that_echoes_its_prompt_is_one_command(tk):
    (tk.project / "loud.cmd").write_text('echo one\npython -c "print(2)"\nexit /b 3\n')
    reply = tk.run("main", "loud.cmd")
    assert reply.exit_code == 3
    assert {"one", "2"} <= set(reply.output.split("\n"))


def test_cd_persists_and_a_commands_own_directory_and_variables_do_not(tk):
    odd = tk.project / "a & b; é"
    odd.mkdir()
    tk.run("main", "set KEPT=old")
    show = "python -c \"import os; print(*map(os.getenv, ['KEPT', 'NEW']), os.getcwd()[-1])\""
    env = {"KEPT": "new", "NEW": "a&b<c>"}
    assert tk.run("main", show, cwd=str(odd), env=env).output == "new a&b<c> é\n"
    assert "NEW=a" not in tk.read("main", since=0, raw=True).output
    assert tk.run("main", show).output == "old None t\n"
    assert tk.run("main", f'cd "{odd.name}"').cwd == str(odd)


def test_a_typed_command_ends_at_the_prompt_with_no_code(tk):
    tk.run("main", "echo")
    reply = tk.send("main", "echo typed")
    assert (reply.why, reply.output.strip(), reply.exit_code) == ("done", "typed", None)
    tk.send("main", "half a line", enter=False, timeout=0)
    assert tk.run("main", "echo whole").output == "whole\n"


def test_exit_ends_the_terminal_with_its_code(tk):
    reply = tk.run("main", "exit 5")
    assert (reply.why, reply.exit_code) == ("exit", 5)


def test_exec_passes_stdin_and_keeps_the_last_output(tk):
    code = (
        "import sys; print(sys.stdin.buffer.read().hex()); print(*range(500), sep=chr(10)); exit(3)"
    )
    reply = tk.exec(f'python -c "{code}"', stdin="a\r\n\x1a\n")
    assert (reply.output.split(), reply.exit_code) == (["610d0a1a0a", *map(str, range(500))], 3)


@pytest.mark.parametrize("program", ["python", "shim"])
def test_arguments_arrive_intact(tk, program):
    (tk.project / "record.py").write_text(
        "import json, sys; json.dump(sys.argv[1:], open('argv.json', 'w'))"
    )
    (tk.project / "shim.cmd").write_text("@python %*\n")
    arguments = ["two words", "", 'say "hi"', "back\\", "a b\\", "a&b|c", "^", "é漢"]
    if program == "python" or not UNDER_WINE:  # whose cmd expands a line twice
        arguments.append("%PATH%")
    name = program if program == "python" else ".\\shim"
    tk.start("p", name, args=["record.py", *arguments], until="never")
    assert json.loads((tk.project / "argv.json").read_text()) == arguments


def test_a_missing_program_is_named(tk):
    with pytest.raises(SpawnFailed, match="no-such-program"):
        tk.start("p", "no-such-program", args=[])
