"""Programs on PTYs: how they start, and what gets in and out."""

import hashlib
import os
import resource
import sys

import psutil
import pytest
from support.polling import eventually
from support.rig import alive, launch, one_configuration, python

from termkeep.api.errors import InvalidArgs, SpawnFailed

pytestmark = one_configuration

NO_ECHO = """
import hashlib, os, signal, sys, termios, tty
modes = termios.tcgetattr(0)
modes[3] &= ~termios.ECHO
termios.tcsetattr(0, termios.TCSANOW, modes)
def show(data): print("sum", hashlib.md5(data).hexdigest())
def read(size):
    data = bytearray()
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit("end of file")
    return data
"""


def letters(size):
    return ("abcdefghijklmnopqrstuvw" * (size // 23 + 1))[:size]


def assert_received(rig, text):
    assert rig.call("expect", "t", r"sum (\w{32})") == [hashlib.md5(text.encode()).hexdigest()]


def test_a_program_gets_a_controlling_terminal_and_nothing_else(rig):
    source = """
import os, termios
print(os.getsid(0) == os.getpid() == os.tcgetpgrp(os.open("/dev/tty", os.O_RDWR)))
print(bool(termios.tcgetattr(0)[0] & 0x4000), tuple(os.get_terminal_size()))
print(sorted(os.listdir("/dev/fd")))
"""
    assert rig.output_of(python(source), cols=91, rows=17).splitlines() == [
        "True",
        "True (91, 17)",
        "['0', '1', '2', '3', '4']",
    ]


def test_a_program_gets_the_callers_environment_directory_umask_and_limits(rig, tmp_path):
    env = {"PATH": os.environ["PATH"], "WORD": "naïve \udcff"}
    output = rig.output_of(
        'printf %s "$WORD" | wc -c; echo "${HOME-none}"; pwd -P; umask; ulimit -Sn; ulimit -Hn',
        env=env,
        cwd=str(tmp_path),
        umask=0o027,
        limits={"NOFILE": [100, 200], "UNHEARD_OF": [1, 1]},
    )
    assert output.split() == ["8", "none", str(tmp_path.resolve()), "0027", "100", "200"]


def test_a_key_restarts_output_that_ctrl_s_has_stopped(rig):
    rig.spawn("t", python("print('ready'); print('got', input())"))
    rig.call("expect", "t", "ready")
    rig.call("write", "t", "\x13")
    rig.call("write", "t", "on\r")
    assert rig.call("expect", "t", r"got (\w\w)") == ["on"]


def test_a_limit_past_what_is_allowed_is_clamped(rig):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    output = rig.output_of("ulimit -Sn; ulimit -Hn", limits={"NOFILE": [99, 1 << 40]})
    assert output.split() == ["99", str(min(hard, 1 << 40))]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"argv": ["no-such-program"]}, "no-such-program.*No such file"),
        ({"argv": ["/etc/passwd"]}, "/etc/passwd.*Permission denied"),
        ({"argv": ["true", "a\0b"]}, "true"),
        ({"argv": ["true", "x" * 3_000_000]}, "too long"),
        ({"argv": ["true"], "env": {"PATH": "/nowhere"}}, "true"),
        ({"argv": ["true"], "cwd": "/no/such/folder"}, "directory '/no/such/folder'"),
    ],
)
def test_a_failed_start_names_its_cause_and_leaves_nothing(rig, fields, named):
    with pytest.raises(SpawnFailed, match=named):
        rig.spawn("t", **fields)
    assert rig.output_of("echo fine") == "fine\n"
    status = rig.call("status")
    assert status["ptys"] == {}
    assert "t" not in status["codes"]


def test_a_cancelled_start_is_ended(rig):
    """By a kill, since a hang-up can be missed. Each round races the program's first moments."""
    for key in map(str, range(100)):
        rig.call("abandon_spawn", key, launch("sleep 600"))
        assert rig.call("exit", key)[0] == 137
    eventually(lambda: not rig.call("status")["ptys"])


@pytest.mark.parametrize("size", [0, 3_000_000])
def test_stdin_arrives_byte_for_byte(rig, size):
    data = (bytes(range(256)) * (size // 256 + 1))[:size]
    source = "import hashlib, sys; print(hashlib.md5(sys.stdin.buffer.read()).hexdigest())"
    output = rig.output_of(python(source), stdin=data.decode("latin-1"))
    assert output.strip() == hashlib.md5(data).hexdigest()


def test_stdin_that_is_never_read_holds_up_nothing(rig):
    rig.spawn("t", "sleep 600", stdin="x" * 1_000_000)
    assert rig.output_of("echo fine", stdin="y" * 1_000_000) == "fine\n"


def test_all_output_is_readable_once_the_exit_is_reported(rig, tmp_path):
    text = letters(65536)
    (tmp_path / "text").write_text(text)
    for _ in range(300):
        assert rig.output_of(["cat", str(tmp_path / "text")]) == text


def test_the_exit_is_reported_while_a_background_job_holds_the_terminal(rig):
    rig.spawn("t", "trap '' HUP; sleep 600 & echo last; exit 3")
    assert rig.call("exit", "t") == [3, "last\n"]
    rig.call("on_keeper", "end", ["t"], 0)
    assert rig.call("end_of_output", "t")


def test_a_program_that_closed_its_terminal_can_open_it_again(rig):
    rig.spawn("t", "exec </dev/null >/dev/null 2>&1; sleep 0.2; echo again >/dev/tty")
    assert rig.call("exit", "t") == [0, "again\n"]
    assert rig.call("end_of_output", "t")


def test_an_exit_that_the_keeper_has_not_told_of_costs_no_descriptor(rig):
    rig.spawn("t", "echo pid $$ up; exec sleep 600")
    program = psutil.Process(int(rig.call("expect", "t", " up").split()[1]))
    daemon, keeper = psutil.Process(rig.daemon), psutil.Process(rig.keeper)
    before = daemon.num_fds()
    keeper.suspend()
    try:
        program.kill()
        eventually(lambda: not alive(program.pid))
        rig.call("status"), rig.call("status")  # the loop has had a whole turn since
        assert daemon.num_fds() <= before
    finally:
        keeper.resume()
    assert rig.call("exit", "t")[0] == 137 and rig.call("end_of_output", "t")


@pytest.mark.parametrize("size", [999, 1000, 1001, 3999, 4000, 4001, 4096, 8000, 8001, 100_000])
def test_a_long_line_arrives_whole_in_canonical_mode(rig, size):
    rig.spawn("t", python(NO_ECHO + "print('ready'); show(input().encode() + input().encode())"))
    rig.call("expect", "t", "ready")
    rig.call("write", "t", letters(size) + "\rnext\r")
    assert_received(rig, letters(size) + "next")


def test_a_long_line_typed_in_small_writes_arrives_whole(rig):
    rig.spawn("t", python(NO_ECHO + "print('ready'); show(input().encode())"))
    rig.call("expect", "t", "ready")
    for _ in range(100):
        rig.call("write", "t", letters(100))
    rig.call("write", "t", "\r")
    assert_received(rig, letters(100) * 100)


def test_a_long_line_survives_a_change_to_canonical_mode(rig):
    source = """
tty.setcbreak(0); print("ready")
first = read(10)
termios.tcsetattr(0, termios.TCSANOW, modes)
show(first + read(49_991))
"""
    rig.spawn("t", python(NO_ECHO + source))
    rig.call("expect", "t", "ready")
    rig.call("write", "t", letters(50_000) + "\n")
    assert_received(rig, letters(50_000) + "\n")


def test_a_long_line_typed_ahead_survives_a_change_to_raw_mode(rig):
    source = """
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1]); print("ready")
signal.sigwait([signal.SIGUSR1])
tty.setraw(0, termios.TCSANOW)
show(read(50_000))
"""
    rig.spawn("t", python(NO_ECHO + source))
    rig.call("expect", "t", "ready")
    rig.call("write", "t", letters(50_000))
    rig.call("on_pty", "t", "signal_foreground", "USR1")
    assert_received(rig, letters(50_000))


@pytest.mark.parametrize("mode", ["", "tty.setraw(0)"], ids=["canonical", "raw"])
@pytest.mark.parametrize("line", [1024, 16 << 20])
def test_sixteen_mebibytes_go_through(rig, mode, line):
    text = (letters(line - 1) + "\n") * ((16 << 20) // line)
    rig.spawn("t", python(f"{NO_ECHO}{mode}\nprint('ready'); show(read({len(text)}))"))
    rig.call("expect", "t", "ready")
    rig.call("write", "t", text)
    rig.call("on_pty", "t", "written")
    assert_received(rig, text)


def test_interrupt_gets_past_a_full_queue_and_drops_it(rig):
    source = """
try: print("ready"); signal.pause()
except KeyboardInterrupt: print("interrupted"); show(input().encode())
"""
    rig.spawn("t", python(NO_ECHO + source))
    rig.call("expect", "t", "ready")
    assert rig.call("write", "t", "stale\n" * 200_000) > 0
    rig.call("on_pty", "t", "interrupt")
    rig.call("expect", "t", "interrupted")
    rig.call("write", "t", "fresh\n")
    assert_received(rig, "fresh")


def test_interrupt_is_a_byte_to_a_program_in_raw_mode(rig):
    rig.spawn("t", python(NO_ECHO + "tty.setraw(0); print('ready'); show(read(1))"))
    rig.call("expect", "t", "ready")
    assert rig.call("on_pty", "t", "modes") == {"canonical": False, "echo": False, "signals": False}
    rig.call("on_pty", "t", "interrupt")
    assert_received(rig, "\x03")


def test_input_that_can_never_be_read_is_given_up(rig):
    pid = rig.spawn("t", ["sleep", "600"])
    assert rig.call("write", "t", "line\n" * 200_000) > 0
    os.kill(pid, 9)
    rig.call("on_pty", "t", "written")
    assert rig.call("write", "t", "more\n" * 200_000) == 0


def test_resize_tells_the_program(rig):
    rig.spawn("t", "trap 'stty size; exit' WINCH; echo ready; while :; do sleep 0.05; done")
    rig.call("expect", "t", "ready")
    rig.call("on_pty", "t", "resize", 132, 50)
    assert rig.call("exit", "t")[1] == "ready\n50 132\n"


def test_an_unknown_signal_is_refused(rig):
    pid = rig.spawn("t", ["sleep", "600"])
    with pytest.raises(InvalidArgs, match="TERM"):
        rig.call("on_pty", "t", "signal_foreground", "STERN")
    assert alive(pid)


def test_closing_hangs_up(rig):
    rig.spawn("t", [sys.executable, "-c", "import signal; signal.pause()"])
    rig.call("on_pty", "t", "close")
    assert rig.call("exit", "t")[0] == 129
