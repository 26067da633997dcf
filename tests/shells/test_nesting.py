"""Shells inside shells, and what must never be taken for one."""

import getpass
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.programs import need
from support.shells import BASH, BUSYBOX, DASH, FISH, OTHER_FISHES, PWSH, ZSH, each, settle_in

from termkeep.api.errors import Busy, Exited, NotAShell
from termkeep.shells.programs import opens_shell

HERE = f"{getpass.getuser()}@{socket.gethostname()}"


@each(BASH, ZSH, FISH, *OTHER_FISHES, DASH, BUSYBOX, PWSH)
def test_each_shell_inside_itself_and_over_ssh(shell, sshd):
    program = need(shell.setup.program) + (" ash" if shell.setup is BUSYBOX else "")
    settle_in(sshd.home)
    far = f"{sshd.command} -t 'POWERSHELL_TELEMETRY_OPTOUT=1 POWERSHELL_UPDATECHECK=Off {program}'"
    for command, where in [(program, f"{HERE} (inner {shell.syntax})"), (far, HERE)]:
        reply = shell.run(command)
        assert (reply.why, reply.state, reply.exit_code) == ("shell", "ready", None), reply
        assert reply.where == where
        assert "printf" not in reply.output and reply.output[-1:] in "\n"
        reply = shell.run("cd /usr; sh -c 'printf é; exit 3'")
        assert (reply.output, reply.exit_code, reply.cwd) == ("é", 3, "/usr")
    assert shell.run("exit 7").exit_code == 7
    reply = shell.run("exit 0")
    assert (reply.why, reply.where, reply.cwd) == ("done", None, str(shell.tk.project))


def test_exec_replaces_the_shell(tk):
    (tk.user / ".zshrc").touch()
    other = tk.another("other")
    other.run("main", "export KEPT=yes")
    for program in ("bash", need("zsh")):
        assert tk.run("main", f"exec {program}").where is None
        reply = other.run("main", "echo $KEPT $0")
        assert (reply.output, reply.exit_code) == (f"yes {program}\n", 0)
    assert tk.run("main", "exit 4").why == "exit"


def test_where_follows_an_exec_in_an_inner_shell(tk):
    tk.run("main", "bash")
    assert tk.run("main", f"exec {need('dash')}").where == f"{HERE} (inner sh)"


def test_a_shell_behind_a_relay_with_a_terminal_of_its_own(tk):
    # As root, the real sudo needs no password. `script` relays in the same way.
    as_root = os.geteuid() == 0
    command = (
        f"{need('sudo')} HOME=$HOME bash" if as_root else f"{need('script')} -qc bash /dev/null"
    )
    tk.run("main", "outer=yes")
    assert tk.run("main", command).why == "shell"
    assert tk.run("main", "echo $outer; (exit 2)").exit_code == 2
    assert tk.run("main", "python3 -q").why == "input"
    assert tk.send("main", "exit()").why == "done"
    tk.run("main", "exit")
    assert tk.run("main", "echo $outer").output == "yes\n"


def test_a_shell_opened_by_send_or_start_takes_run(tk, sshd):
    tk.start("main")
    assert tk.send("main", sshd.command).why == "shell"
    assert tk.start("far", sshd.command, quiet=30).why == "shell"
    for name in ("main", "far"):
        assert tk.run(name, "echo $HOME").output == f"{sshd.home}\n"


def test_the_users_shell_may_be_asked_for_by_its_variable(tk, sshd):
    assert tk.run("main", f"{sshd.command} -t 'cd /usr; exec $SHELL'").why == "shell"
    assert tk.run("main", "pwd").output == "/usr\n"


def test_variables_given_to_sudo_are_not_a_command():
    assert opens_shell(["sudo", "-i", "LANG=C"])
    assert not opens_shell(["sudo", "-i", "LANG=C", "python3"])


def test_a_connection_that_drops_during_a_command_gives_sshs_code(tk, sshd):
    tk.run("main", sshd.command)
    tk.run("main", "echo up; sleep 100", until="up")
    sshd.drop()
    reply = tk.wait(["main"])
    assert (reply.why, reply.exit_code, reply.where) == ("done", 255, None)


@pytest.mark.parametrize("then", ["", "; python3 -q"])
def test_after_a_drop_between_commands_nothing_runs_locally(tk, sshd, then):
    tk.run("main", "PS1='local$ '")
    assert tk.run("main", sshd.command + then).why == "shell"
    sshd.drop()
    # The next prompt shows that ssh has gone.
    watcher = tk.another("watcher")
    while not watcher.screen("main").text.endswith(">>>" if then else "local$"):
        watcher.read("main", timeout=0.05)
    with pytest.raises(Exited):
        tk.run("main", f"touch {tk.project}/ran")
    assert not (tk.project / "ran").exists()


@pytest.mark.parametrize(
    "command",
    [
        "python3 -q",
        "sqlite3",
        "python3 -c 'input(\"me@box:~$ \")'",
        "read -p 'me@box:~$ ' line",
        ". ./ask",
        "bash ./ask",
    ],
)
def test_nothing_is_typed_at_another_prompt(tk, sshd, command):
    need("sqlite3")
    (tk.project / "ask").write_text("read -p '$ ' line\n")
    tk.run("far", sshd.command)
    tk.run("far", f"cd {tk.project}")
    for name in ("main", "far"):
        assert tk.run(name, command).why == "input"
        before = tk.screen(name).text
        with pytest.raises(Busy) as refusal:
            tk.run(name, "echo hi")
        assert "assume_shell" in refusal.value.hint
        assert tk.screen(name).text == before


def test_assume_shell_is_for_what_cannot_be_told(tk):
    relay = "import pty; pty.spawn(['env', 'PS1=? ', 'sh'])"
    tk.start("odd", "python3", args=["-c", relay], until=r"\? ")
    with pytest.raises(NotAShell):
        tk.run("odd", "echo hi")
    reply = tk.run("odd", "echo hi; (exit 3)", assume_shell=True)
    assert (reply.output, reply.exit_code, reply.where) == ("hi\n", 3, HERE)


def test_an_unknown_shell_takes_send_and_not_run(tk):
    (tk.project / "oddsh").symlink_to(need("dash"))
    tk.start("odd", shell="./oddsh")
    with pytest.raises(NotAShell):
        tk.run("odd", "echo hi")
    assert tk.send("odd", "echo $((6 * 7))", until="42").output.startswith("42\n")


@each(BASH, DASH)
def test_a_wrapper_that_reaches_the_wrong_shell_is_given_nothing(shell):
    """As when ssh drops just as a command is submitted."""
    shell("echo once >>count", env={"A": "1"})
    shell.tk.send("main", 'eval "$__tk_fed"', until="never")
    assert shell("cat count; stty -a | grep -c -e '-echo '") == ("once\n0\n", 1)


@pytest.mark.parametrize("inner", [False, True])
def test_a_queued_run_does_not_outlive_the_shell_that_it_was_meant_for(tk, inner):
    os.mkfifo("fifo")
    tk.run("main", "bash" if inner else "true")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(tk.run, "main", "cat fifo; exit 3")
        with open("fifo", "w"):  # opens once the first call is running
            queued = pool.submit(tk.run, "main", "touch ran")
            # This call's whole timeout passes behind that one in the queue.
            with pytest.raises(Busy):
                tk.run("main", "true", timeout=1)
        assert first.result().exit_code == 3
        with pytest.raises(Exited, match="exit code 3"):
            queued.result()
    assert not (tk.project / "ran").exists()


@each(PWSH)
def test_a_shell_that_powershell_starts_from_a_late_thread(shell):
    assert shell.run("bash").why == "shell"
