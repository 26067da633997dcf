"""What a command leaves for the next, and codes that some shells get wrong when left alone."""

import os
import subprocess

import pytest
from support.programs import need
from support.shells import (
    BASH,
    BASH_3,
    BUSYBOX,
    DASH,
    FISH,
    INNER_BASH,
    OTHER_BASHES,
    OTHER_FISHES,
    ZSH,
    each,
)

from termkeep.shells.syntax import takes_another_line

BASHES = (BASH, *OTHER_BASHES, BASH_3)


@each(*BASHES, INNER_BASH, ZSH, FISH, *OTHER_FISHES)
def test_a_pipelines_codes_last_to_the_next_command(shell):
    show = {"bash": "echo $? ${PIPESTATUS[@]}"}.get(shell.syntax, "echo $status $pipestatus")
    for command, shown in [
        ("false | true", "0 1 0"),
        ("true | sh -c 'exit 3' # note", "3 0 3"),
        ("sh -c 'exit 3' | sh -c 'exit 130'", "130 3 130"),
        ("! true | true", "1 0 0"),
        ("false", "1 1"),
    ]:
        shell(command)
        assert shell(show) == (f"{shown}\n", 0), command
    shell("false | true", cwd="/", env={"A": "1"})
    assert shell(show, env={"A": "1"}) == ("0 1 0\n", 0)
    shell.tk.send("main", "sh -c 'exit 5' | true")
    assert shell(show) == ("0 5 0\n", 0)
    if shell.syntax != "fish":
        shell("IFS=:; set -eu; cat <<'E' | false | true\nE")
        assert shell(show) == ("0 0 1 0\n", 0)


@each(*BASHES, INNER_BASH, ZSH, DASH, BUSYBOX)
def test_the_last_word_lasts_to_the_next_command(shell):
    shell("mkdir 'x y'")
    assert shell('echo "$_"') == ("x y\n", 0)
    assert shell('ls missing 2>&-; echo "$_"') == ("missing\n", 0)
    shell("ls missing")
    assert shell('echo $? "${_}"')[0] in ("1 missing\n", "2 missing\n")
    shell.tk.send("main", "mkdir typed")
    assert shell.run("cd $_").cwd == str(shell.tk.project / "typed")


@each(*BASHES, ZSH, DASH)
def test_no_line_of_ours_becomes_part_of_an_unfinished_command(shell):
    unfinished = ["touch x | # note\n", "f()", "touch x ${y:-", "touch x $(a", "touch x &&"]
    for command in unfinished[: 4 if shell.setup is ZSH else 5]:  # zsh's `eval` takes the last
        assert shell(command)[1], command
    shell("cat >text <<E\nunended")
    assert shell("ls; cat text")[0].rstrip() == "text\nunended"


@pytest.mark.parametrize(
    ("command", "takes"),
    [
        ("a | b # c", True),
        ("a &", True),
        ("cat <<A <<-'B'\na << b\nA\n\tB\n", True),
        ("cat <<<word", True),
        ("cat <<A; cat <<A\nA", False),
        ("cat <<A &&\nA", False),
        ("a ||\n# b\n\n", False),
        ("a \\", False),
        ("function f", False),
        ("# a", False),
        ("set -ev", False),
    ],
)
def test_which_commands_take_another_line(command, takes):
    assert takes_another_line(command) is takes


@each(*BASHES)
def test_a_syntax_error_is_2_and_nothing_after_it_runs(shell):
    wanted = (1, 2) if shell("echo $BASH_VERSION")[0].startswith("4.") else (2,)
    for command in ("if then", "if then\ntouch x\nfi", "for i in 1", "ls !(x)"):
        output, code = shell(command)
        assert code in wanted and "syntax error" in output, command
    assert shell("shopt -s extglob\necho !(x)") == ("!(x)\n", 0)
    assert shell.tk.send("main", "if then").exit_code == 2


@each(*BASHES, ZSH)
@pytest.mark.parametrize("option", ["+e", "-e"])
def test_an_interrupt_is_130(shell, option):
    shell(f"set {option}")
    for command in ("sleep 100", "while :; do :; done", "read line"):
        shell.run(f"echo up; {command}", until="up\n")
        assert shell.tk.interrupt("main").exit_code == 130, command


@each(ZSH)
@pytest.mark.parametrize(
    "command",
    [
        "x=$(echo up >&2; sleep 100)",
        "f() { echo up; while :; do :; done; }; for i in 1 2; do f; done",
        "while :; do echo up; read line; done",
    ],
)
def test_zsh_drops_the_whole_line_at_an_interrupt_and_says_130(shell, command):
    shell.run(f"{command}; touch x", until="up\n")
    assert shell.tk.interrupt("main").exit_code == 130
    assert shell("ls") == ("", 0)


@each(ZSH)
def test_an_interrupt_that_the_command_catches_is_not_its_code(shell):
    catching = "f() { { echo up; read line } always { TRY_BLOCK_INTERRUPT=0 } }"
    shell.run(f"{catching}; f; echo on", until="up\n")
    reply = shell.tk.interrupt("main")
    assert (reply.output, reply.exit_code) == ("on\n", 0)


@each(ZSH)
def test_zsh_outlives_an_interrupt_between_two_rounds_of_a_loop(shell):
    """Left to itself, it runs nothing more after about one in 300 of these."""
    for _ in range(500):
        shell.run("echo up; until false; do :; done", until="up\n")
        assert shell.tk.interrupt("main").exit_code == 130


@each(*BASHES)
def test_an_unset_variable_under_set_eu_fails(shell):
    assert shell("kept=yes; set -eu; echo $nope; touch x")[1] == 1
    assert shell("echo $kept; ls") == ("yes\n", 0)


@each(*BASHES)
@pytest.mark.parametrize("command", ["sleep $x", "while :; do : $x; done"])
def test_a_stop_under_set_e_is_not_taken_for_a_failure(shell, command):
    shell.run(f"set -eu; x=100; false &&:; echo up; {command}", until="up\n")
    shell.tk.stop(["main"])
    assert shell.tk.history("main").commands[-1].exit_code in (129, 143)


@each(BASH, ZSH)
def test_the_users_own_trap_for_ctrl_c_stays(shell):
    shell.start_up("trap 'echo mine' INT\n")
    assert shell("kill -INT $$")[0].startswith("mine\n")


JOB = "sh -c 'echo up; read code <fifo; exit $code'"


@each(BASH, ZSH, FISH, *OTHER_FISHES)
def test_fg_gives_the_jobs_code_however_it_was_run(shell):
    os.mkfifo("fifo")
    ways = [
        (f"{JOB} # note", {}),
        (f"# {'long ' * 3000}\n{JOB}", {}),
        (JOB, {"cwd": str(shell.tk.project), "env": {"A": "1"}}),
        *([] if shell.syntax == "fish" else [(f"{JOB} <<E\nE", {})]),
    ]
    for command, options in ways:
        shell.run(command, until="up\n", **options)
        assert shell.tk.send("main", keys=["C-z"], until="never").exit_code == 148
        shell.run("fg # again", until="read code")
        with open("fifo", "w") as fifo:
            fifo.write("7\n")
        assert shell.tk.wait(["main"]).exit_code == 7, command[:50]


@each(ZSH)
def test_what_zsh_lends_to_a_command_it_takes_back(shell):
    shell("plain=1; export sent=2")
    show = "echo $plain $sent ${new-unset}; sh -c 'echo ${plain-unset} $sent'"
    assert shell(show, env={"plain": "a", "sent": "b", "new": "c"}) == ("a b c\na b\n", 0)
    assert shell(show) == ("1 2 unset\nunset 2\n", 0)
    assert shell("[[ -o interactive_comments ]] # note") == ("", 1)


@pytest.fixture
def gbk(tmp_path, monkeypatch):
    folder = tmp_path / "locales"
    folder.mkdir()
    if not os.path.exists("/usr/share/i18n/locales/POSIX"):
        pytest.skip("locales is not installed")
    argv = [need("localedef"), "--force", "-f", "GBK", "-i", "POSIX", folder / "zh_CN.GBK"]
    subprocess.run(argv, capture_output=True)
    monkeypatch.setenv("LOCPATH", f"{folder}:/usr/lib/locale")
    for name in ("LC_ALL", "LC_CTYPE"):
        monkeypatch.delenv(name, raising=False)
    return "export LANG=zh_CN.GBK\n"


@each(BASH, ZSH, FISH)
def test_a_double_byte_locale_cannot_swallow_a_commands_punctuation(shell, gbk):
    shell.start_up(f"{gbk}locale charmap >~/was\n")
    assert shell("echo 中|wc -l")[0].strip() == "1"
    assert shell("cat ~/was; locale charmap") == ("GBK\nUTF-8\n", 0)
    shell(gbk)
    output, code = shell("echo 中|wc -l")
    assert (output, code) == ("1\n", 0) or (code == 2 and "UTF-8" in output)
    assert shell("locale charmap") == ("GBK\n", 0)
