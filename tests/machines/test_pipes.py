"""`exec` without a terminal."""

import hashlib
import random
import signal
import subprocess
from pathlib import Path

import pytest
from support import remotes
from support.harness import TERMKEEP
from support.polling import eventually
from support.programs import need

from termkeep.daemon.terminal.pipes import Ends


def piped(tk, command, *options, **given):
    return tk.cli("exec", "--no-tty", command, *options, text=False, **given)


def test_the_streams_are_apart_and_unrendered(tk):
    command = (
        r"[ -t 0 -o -t 1 -o -t 2 ] || printf 'a\r\nb\rc\e[1m\e[6n\0\377'; echo err >&2; cat; exit 3"
    )
    reply = tk.exec(command, tty=False)
    assert reply.output.encode("utf-8", "surrogateescape") == b"a\r\nb\rc\x1b[1m\x1b[6n\0\xff"
    assert (reply.stderr, reply.exit_code) == ("err\n", 3)
    assert tk.exec("cat", tty=False, stdin="é\r\n").output == "é\r\n"
    assert "err" in tk.read(reply.id, since=0).output
    assert tk.exec("echo err >&2").stderr is None
    arguments = {"command": r"printf '\377'", "tty": False}
    assert remotes.request(remotes.serve(tk), "POST", "/api/exec", arguments)[0] == 200


def test_long_output_keeps_its_ends_and_says_so(tk):
    reply = tk.exec("seq 100000", tty=False, max_bytes=1000)
    assert reply.output.startswith("1\n2\n") and reply.output.endswith("\n100000\n")
    assert reply.omitted == 588895 - 1000 and f"{reply.omitted} bytes omitted" in reply.output


def test_the_cause_of_a_failure_is_named_if_it_is_omitted(tk):
    command = "seq 3000; echo 'error: boom'; seq {}; exit 1"
    assert "error: boom" in tk.exec(command.format(3000), tty=False, max_bytes=1000).notes[0]
    assert tk.exec(command.format(3), tty=False, max_bytes=1000).notes == []


def test_ends_are_exact_while_they_fit_however_the_data_comes():
    chance = random.Random(3)
    for _ in range(300):
        data, ends = chance.randbytes(chance.randrange(60)).hex().encode(), Ends(40)
        for start in range(0, len(data), step := chance.randrange(1, 50)):
            ends.add(data[start : start + step])
        text = ends.text().encode()
        assert ends.omitted == max(len(data) - 40, 0)
        assert (text[:10], text[-30:]) == (data[:10], data[-30:]) if ends.omitted else text == data


@pytest.mark.parametrize("far", [False, True])
def test_the_cli_passes_more_than_any_limit_both_ways(tk, machine, far):
    data = random.Random(1).randbytes(1 << 20) * 20
    options = ["--machine", "box"] if far and machine("box") else []
    done = piped(tk, "tee /dev/stderr; exit 5", "--stdin", "-", *options, input=data)
    digests = {hashlib.sha256(one).digest() for one in (data, done.stdout, done.stderr)}
    assert (done.returncode, len(digests)) == (5, 1)


def test_a_transfer_survives_cuts_of_the_link(tk, machine):
    far, data = machine("box", flaky=True), random.Random(2).randbytes(3 << 20)
    for direction in "up", "down":
        far.relay.cut_after(2 << 20, direction)
        assert piped(tk, "cat", "--stdin", "-", "--machine", "box", input=data).stdout == data
    assert far.relay.cuts == 2


def test_a_patch_of_a_crlf_file_applies(tk):
    git = need("git")
    Path("f").write_bytes(b"one\r\ntwo\r\n")
    subprocess.run(f"{git} init -q && {git} add f", shell=True, check=True)
    Path("f").write_bytes(b"one\r\n\tthree \r\n")
    patch = piped(tk, "git diff").stdout
    assert piped(tk, "git apply -R", "--stdin", "-", input=patch).returncode == 0
    assert Path("f").read_bytes() == b"one\r\ntwo\r\n"


def test_secrets_are_masked_across_writes(tk):
    tk.call("secret_set", secret="k", value="hunter2hunter2")
    command = "printf hunter2; sleep 0.1; printf hunter2; echo $K >&2; printf hun"
    done = piped(tk, command, "--env", "K=secret:k")
    assert (done.stdout, done.returncode) == (b"********hun", 0)
    assert done.stderr.startswith(b"********\n") and b"is not exact" in done.stderr
    assert "is not exact" in tk.exec("echo $K", tty=False, env={"K": "secret:k"}).notes[0]
    assert piped(tk, "printf hunter2").stderr == b""


def test_a_secret_of_this_machine_is_masked_in_a_remotes_streams_and_exports(tk, machine):
    far = machine("box")
    tk.call("secret_set", secret="k", value="hunter2hunter2")
    command = "printf hunter2; until [ -e go ]; do sleep 0.02; done; printf 'hunter2 hun'"
    argv = [TERMKEEP, "exec", "--no-tty", "--machine", "box", f"printf a; {command}"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as cli:
        assert cli.stdout.read(1) == b"a"
        (far.project / "go").touch()
        output, errors = cli.communicate()
    assert output == b"******** hun" and b"is not exact" in errors
    assert tk.cli("export", "box/exec").stdout.rstrip() == "a******** hun"
    assert "is not exact" in tk.exec(command, tty=False, machine="box").notes[0]
    clean = piped(tk, "printf hunter2", "--machine", "box")
    assert (clean.stdout, clean.stderr) == (b"hunter2", b"")


def test_a_stream_is_no_news_to_its_caller_and_leaves_other_news_for_later(tk):
    tk.cli("start", "job", "until [ -e go ]; do sleep 0.02; done; exit 7", "--timeout", "0")
    Path("go").touch()
    tk.wait(["job"])
    assert piped(tk, "exit 3").stderr == b""
    others = tk.cli_json("run", "main", "true")["others"]
    assert [(one["terminal"], one["exit_code"]) for one in others] == [("job", 7)]


def test_input_is_streamed_and_the_command_ends_with_its_caller(tk):
    argv = [TERMKEEP, "exec", "--no-tty", "cat; sleep 600", "--stdin", "-"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as cli:
        cli.stdin.write(b"first\n")
        assert cli.stdout.readline() == b"first\n"
        cli.send_signal(signal.SIGKILL)
    done = subprocess.run(
        f"{TERMKEEP} exec --no-tty yes | head -1", shell=True, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"y\n", b"")
    assert eventually(lambda: {one.state for one in tk.list().terminals} == {"exited"})


def test_a_timeout_or_a_question_leaves_it_running_also_over_a_restart(tk):
    done = piped(tk, "until [ -e go ]; do sleep 0.02; done; seq 50000", "--timeout", "0.1")
    assert done.returncode == 124
    tk.kill_daemon()
    Path("go").touch()
    reply = tk.wait(["exec"])
    assert (reply.exit_code, reply.output.split()[-1]) == (0, "50000")

    asked = piped(tk, "read -sp 'Password: ' x </dev/tty 2>/dev/tty; echo ${#x}")
    assert asked.returncode == 124 and b"(password)" in asked.stderr
    tk.send("exec-2", "abc")
    assert tk.wait(["exec-2"]).exit_code == 0
    assert "3" in tk.read("exec-2", since=0).output
