"""`interrupt` ends the command, and nothing else."""

import os
from pathlib import Path

import psutil
import pytest
from support.harness import is_alive
from support.polling import eventually
from support.shells import BASH, DASH, FISH, OTHER_BASHES, OTHER_FISHES, SSH, ZSH, each

DEAF = """sh -c 'trap "" INT; echo deaf; exec sleep 100'"""
# Unlike most background jobs it would end at a Ctrl-C that reached it, as one in node does.
KEEN = "import signal as s, time; s.signal(2, s.SIG_DFL); open('up', 'w'); time.sleep(100)"
# Its clean-up outlasts the moment at which a job that has not heard Ctrl-C gets another.
SERVER = """
import subprocess, time
worker = subprocess.Popen(["sleep", "100"])
try:
    print("up", flush=True)
    while True:
        time.sleep(0.05)
except KeyboardInterrupt:
    print("stopping", flush=True)
    worker.wait()
    time.sleep(0.6)
    print("saved")
"""


def background_job(shell):
    os.mkfifo("up")
    shell(f'python3 -c "{KEEN}" &')
    open("up").close()
    return psutil.Process(int(shell.say(posix="echo $!", fish="echo $last_pid")[0]))


@each(*OTHER_BASHES, ZSH, FISH, *OTHER_FISHES, DASH)
def test_the_line_stops_at_a_job_that_had_to_be_terminated(shell, tk):
    shell.run(f"{DEAF}; touch ran", until="deaf")
    assert tk.interrupt("main").exit_code == 143
    assert shell("ls") == ("", 0)


@each(BASH, ZSH, FISH, SSH)
@pytest.mark.parametrize("signal", ["KILL", "HUP"])
def test_a_signal_after_the_command_has_ended_goes_nowhere(shell, tk, signal):
    job = background_job(shell)
    assert "no command is running" in tk.interrupt("main", signal=signal).notes[0]
    reply = shell.run("echo alive")
    assert (reply.output, reply.new, is_alive(job)) == ("alive\n", False, True)
    job.kill()


@each(SSH)
def test_a_far_job_that_misses_ctrl_c_but_for_a_newline_gets_another(shell, tk):
    job = "trap 'echo; trap - INT' INT; while :; do printf ' '; sleep 0.02; done"
    shell.run(f'sh -c "{job}"', until=" ")
    assert tk.interrupt("main").exit_code == 130


@each(BASH, ZSH, DASH)
def test_without_job_control_background_jobs_are_spared(shell, tk):
    shell("set +m")
    job = background_job(shell)
    for command, signal, code in [
        ("echo deaf; sleep 100", None, 130),
        (f"{DEAF}; touch ran", None, 143),
        (DEAF, "KILL", 137),
    ]:
        shell.run(command, until="deaf")
        tk.interrupt("main", signal=signal)
        tk.wait(["main"])
        assert tk.history("main").commands[-1].exit_code == code, command
    tk.interrupt("main")
    tk.interrupt("main", signal="KILL")
    assert shell("ls") == ("up\n", 0) and is_alive(job)


@each(BASH)
def test_a_signal_spares_a_shell_that_is_busy_itself_but_not_what_replaced_it(shell, tk):
    shell.run("read line")
    assert "the shell itself" in tk.interrupt("main", signal="KILL").notes[0]
    assert tk.send("main", "yes").exit_code == 0
    shell.run("exec python3 -c 'print(\"up\"); import time; time.sleep(100)'", until="up")
    tk.interrupt("main", signal="KILL")
    assert tk.wait(["main"]).exit_code == 137


@each(BASH)
def test_an_interrupt_ends_a_completion_and_drops_its_line(shell, tk):
    os.mkfifo("up")
    shell("slow() { sleep 0.5; sh -c 'echo $$ >up; exec sleep 100'; }; complete -F slow go")
    tk.send("main", "go ", keys=["Tab"], enter=False, timeout=0)
    with open("up") as pid:
        job = psutil.Process(int(pid.read()))
    tk.interrupt("main")
    eventually(lambda: not is_alive(job))
    assert tk.run("main", "echo next").output == "next\n"


def test_a_program_whose_child_has_ended_gets_no_second_ctrl_c_while_it_cleans_up(tk):
    Path("server.py").write_text(SERVER)
    tk.start("server", "python3", args=["server.py"], until="up")
    reply = tk.interrupt("server")
    assert (reply.exit_code, reply.output.split()[-1]) == (0, "saved")
