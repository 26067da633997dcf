"""A terminal's handle: `expect`, streams, and the `with` block."""

import re

import pytest
from support.programs import need

import termkeep

GATE = "until [ -e go ]; do sleep 0.02; done"


def missing(terminal, pattern, **options):
    with pytest.raises(termkeep.ExpectFailed) as caught:
        terminal.expect(pattern, **{"timeout": 0} | options)
    return str(caught.value)


def test_expect_takes_matches_in_order_and_each_once(client, tk):
    shell = client.terminal("main")
    shell.run("echo tick 1; echo tick 2")
    shell.run(f"{GATE}; echo tick 3; echo 'cost: $5 (net)'", timeout=0)
    assert [shell.expect(r"^tick (\d)$")[1] for _ in range(2)] == ["1", "2"]
    assert "was typed, or came before" in missing(shell, "tick")
    (tk.project / "go").touch()
    assert shell.expect(re.compile(r"TICK (\d)", re.IGNORECASE))[1] == "3"
    shell.wait()
    assert "exact=True" in missing(shell, "$5 (net)")
    assert shell.expect("$5", exact=True)
    missing(shell, r"^ \(net")
    with pytest.raises(termkeep.InvalidArgs):
        shell.expect("(")


def test_expect_sees_a_prompt_but_never_an_echo(client, tk):
    (tk.user / ".bashrc").write_text("PS1='on main> '\n")
    shell = client.terminal("main")
    shell.start()
    shell.send("true typed-word")
    assert shell.expect("main> $")
    missing(shell, "typed-word")
    missing(shell, "main")
    shell.run("python3 -q")
    shell.send("'ab' + 'cd'")
    assert shell.expect("^.abcd.$")
    missing(shell, "'ab'")


def test_expect_finds_what_came_before_its_handle(client, tk):
    client.start("first", "echo listening; cat")
    client.start("second", "echo other; cat")
    assert client.terminal("first").expect("listening", timeout=0)
    tk.start("theirs", "echo ready; cat")
    theirs = client.terminal("theirs")
    assert theirs.expect("rea", timeout=0)
    theirs.start("cat", replace=True)
    missing(theirs, "dy")


def test_expect_keeps_a_late_password_out_of_the_shell(client, tk):
    shell = client.terminal("main")
    shell.run("read -s -p 'Password: '")
    tk.interrupt("main")
    shell.expect("Password: ")
    with pytest.raises(termkeep.Exited):
        shell.send("hunter2")


def test_expect_on_a_full_screen_program(client, tk):
    (tk.project / "text").write_text("".join(f"line {number}\n" for number in range(100)))
    with client.terminal() as pager:
        pager.start(need("less"), args=["text"], rows=10)
        for shown in ("line 8", "line 2", "line 2"):
            assert pager.expect(shown)
        with pytest.raises(termkeep.ExpectFailed, match="still shown"):
            pager.expect_gone("line 2", timeout=0)
        pager.send(keys=["G"], timeout=0)
        pager.expect_gone("line 2")
        assert pager.expect("line 99")
        assert "\n| line 98\n| line 99\n" in missing(pager, "line 2", timeout=0.05)
    assert pager.read().state == "exited"


def test_expect_gives_up_at_the_exit(client):
    program = client.terminal("program")
    program.start("echo broken; exit 3", timeout=0)
    message = missing(program, "listening", timeout=3600)
    assert "before the exit (program: exited, exit code 3)" in message
    assert "| broken" in message


def test_a_stream_omits_nothing(client, tk):
    shell = client.terminal("main")
    shell.run("echo earlier")
    shell.run(f"seq 400000; {GATE}; printf 'last é'", timeout=0)
    lines = shell.lines()
    assert [next(lines) for _ in range(400_000)] == [str(n) for n in range(1, 400_001)]
    (tk.project / "go").touch()
    assert list(lines) == ["last é"]

    shell.run("sleep 0.2", timeout=0)
    assert list(shell.stream()) == []
    offset = shell.run("true").offset
    shell.run("echo one")
    assert "".join(shell.stream(since=offset, timeout=0.05)) == "one\n"
    shell.run("echo two; exit", timeout=0)
    assert list(shell.lines(since=offset))[:2] == ["one", "two"]


def test_a_stream_says_so_when_output_is_gone(client, monkeypatch):
    monkeypatch.setenv("TERMKEEP_MAX_OUTPUT", "64KiB")
    name = client.exec("seq 200000").terminal
    with pytest.raises(termkeep.NotFound, match="no longer kept"):
        list(client.terminal(name).stream())


def test_leaving_a_block_that_started_nothing_is_fine(client):
    with client.terminal("unused"):
        pass
    assert client.list().terminals == []


@pytest.mark.parametrize("pattern", [["yes", "no"], b"yes", re.compile(b"yes")])
def test_patterns_in_the_manner_of_pexpect_are_refused_with_a_hint(client, pattern):
    with pytest.raises(termkeep.InvalidArgs, match="join alternatives"):
        client.terminal().expect(pattern)
