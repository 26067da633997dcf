"""Commands that are typed, what a watcher sees, and job control."""

import contextlib
import os
import re

import pytest
from support.polling import eventually
from support.shells import (
    BASH,
    BASH_3,
    BUSYBOX,
    DASH,
    EVERY,
    FISH,
    OTHER_BASHES,
    OTHER_FISHES,
    PWSH,
    ZSH,
    each,
)

from termkeep.api.errors import Busy
from termkeep.shells import DIALECTS

# Says so once it runs, and ends as its fifo tells it to.
JOB = "sh -c 'echo up; read code <fifo; exit $code'"


def tell(text):
    with open("fifo", "w") as fifo:
        fifo.write(text)


@each(*EVERY)
def test_typed_commands_are_marked_and_watchers_see_no_wrapper(shell):
    tk = shell.tk
    shell("echo first")
    reply = tk.send("main", "sh -c 'echo typed; exit 4'")
    assert (reply.why, reply.output, reply.exit_code) == ("done", "typed\n", 4)
    reply = tk.send("main", "sleep 0.3; echo finished", until="finished")
    assert reply.output.startswith("finished"), reply
    tk.wait(["main"])
    assert tk.send("main", "cd /").cwd == "/"
    assert tk.send("main", "", keys=["Enter"]).why == "done"
    shell("echo last")
    assert [(one.text, one.exit_code) for one in tk.history("main").commands][-5:] == [
        ("echo first", 0),
        ("sh -c 'echo typed; exit 4'", 4),
        ("sleep 0.3; echo finished", 0),
        ("cd /", 0),
        ("echo last", 0),
    ]
    screen = tk.screen("main", scrollback=100).text
    assert " echo first\nfirst\n" in screen and " echo last\nlast" in screen, screen
    assert "tk=" not in screen and "__tk" not in screen, screen

    tk.send("main", "echo half", keys=["Left", "Left"])
    assert shell("echo whole") == ("whole\n", 0)
    tk.send("main", "echo 'unfinished")
    assert shell("echo whole") == ("whole\n", 0)


@each(*EVERY)
def test_the_command_replaces_its_wrapper_wherever_that_ends(shell):
    shell("true")
    shell.tk.resize("main", 60, 20)
    fits = 60 - DIALECTS[shell.syntax].wrapper_width
    for width in range(fits - 1, min(fits + 3, 60)):
        prompt = "$ ".rjust(width, "p")
        shell.say(
            posix=f"PS1='{prompt}'",
            fish=f"function fish_prompt; printf '{prompt}'; end",
            pwsh=f"function prompt {{ '{prompt}' }}",
        )
        shell("echo a")
        shell("echo b")
        screen = shell.tk.screen("main").text
        assert f"{prompt}echo aa{prompt}echo bb".replace(" ", "") in "".join(screen.split()), screen


@each(*EVERY)
def test_job_control(shell):
    tk = shell.tk
    os.mkfifo("fifo")
    shell.run(f"{JOB}; echo unreached", until="up")
    reply = tk.interrupt("main")
    assert (reply.why, reply.exit_code) == ("done", 130)
    assert "unreached" not in reply.output
    if shell.syntax != "pwsh":  # which has no Ctrl-Z
        shell.run(JOB, until="up")
        reply = tk.send("main", keys=["C-z"], timeout=30, until="never")
        assert (reply.why, reply.state, reply.exit_code) == ("done", "ready", 148)
        assert shell.run("fg", until="read code").state == "running"
        tell("5\n")
        assert tk.wait(["main"]).exit_code == 5

    background = "sh -c 'cat fifo &'" if shell.syntax == "pwsh" else "cat fifo &"
    assert shell(background)[1] == 0
    shell.await_prompt()
    tk.read("main")
    tell("from the background\n")
    assert "from the background\n" in tk.read("main", timeout=30).output
    assert "next\n" in shell("echo next")[0]


@each(*EVERY)
def test_a_run_rings_no_bell(shell):
    since = shell.run("true").offset
    shell("true")
    raw = shell.tk.read("main", since=since, raw=True).output
    assert "\a" not in re.sub(r"\x1b\][^\a\x1b]*\a", "", raw)


@each(BASH, ZSH, FISH)
def test_a_job_has_its_usual_number(shell):
    shell("sleep 100 &")
    assert shell("kill %1")[1] == 0


@each(BASH, ZSH)
def test_background_output_is_kept_while_a_slow_prompt_is_drawn(shell):
    os.mkfifo("fifo")
    os.mkfifo("printed")
    # The theme sets the job off, and goes on only when that has printed.
    theme = "[ ! -e go ] || { rm go; echo >fifo; cat printed; }"
    shell.start_up(f"precmd() {{ {theme}; }}; PROMPT_COMMAND=precmd\n")
    shell("(read _ <fifo; echo meanwhile; : >printed) &")
    shell("touch go")
    shell("true")
    assert "meanwhile\n" in shell.tk.read("main").output


@each(BASH, ZSH)
def test_a_theme_that_prints_hides_only_its_own_lines(shell):
    shell.start_up("precmd() { echo theme; cat note; : >note; } 2>&-; PROMPT_COMMAND=precmd\n")
    shell("true")
    shell("echo 'not a job' >note")
    shell("true")
    assert shell.tk.read("main").output == "not a job\n"


@each(BASH, ZSH, FISH)
@pytest.mark.parametrize("text", ["true one\ntrue two", "true onx\x7fe"])
def test_background_output_is_kept_amid_a_pasted_or_edited_line(shell, tk, text):
    shell("tty >tty")
    shell.await_prompt()
    with open("tty") as name, open(name.read().strip(), "w", buffering=1) as tty:
        tk.send("main", text, enter=False)
        tty.write("meanwhile\n")
    output = tk.send("main", keys=["Enter"]).output + tk.read("main").output
    assert "meanwhile\n" in output


@each(BASH_3)
def test_a_line_runs_also_after_its_prompt_was_redrawn(shell, tk):
    shell("true")
    tk.send("main", "sh -c 'echo a; exit 3' " + "x" * 120, enter=False)
    reply = tk.send("main", keys=["C-a", "C-e", "Enter"])
    assert reply.output.endswith("a\n") and reply.exit_code == 3, reply


@each(*OTHER_BASHES, BASH_3, DASH)
def test_a_typed_loop_of_built_ins_is_interrupted(shell, tk):
    shell("true")
    tk.send("main", "echo $((6*7)); until false; do :; done", until="42")
    assert tk.interrupt("main").exit_code == 130


@each(ZSH)
def test_jobs_are_as_usual_with_no_aliases(shell, tk):
    os.mkfifo("fifo")
    shell("alias echo=false; alias -g up=down; setopt no_aliases")
    shell.run(JOB, until="up")
    assert tk.send("main", keys=["C-z"], until_done=True).exit_code == 148
    shell.run("fg %1", until="read code")
    tell("5\n")
    assert tk.wait(["main"]).exit_code == 5
    assert shell("echo up $options[aliases] $aliases[echo] $#galiases") == ("up off false 1\n", 0)


@each(PWSH)
def test_half_a_line_is_answered_whatever_the_prompt_looks_like(shell, tk):
    shell("function prompt { 'ready ~ ' }")
    assert tk.send("main", "half", enter=False).why == "input"


@each(BASH)
def test_a_redrawn_prompt_is_not_output(shell):
    shell.start_up("PS1='top\\nbottom$ '\n")
    shell("true")
    shell.tk.send("main", "", keys=["Enter"])
    shell.tk.resize("main", 60, 20)
    shell("true")
    assert shell.tk.read("main").output == ""


@each(BASH, ZSH, FISH, DASH, BUSYBOX)
def test_lines_typed_ahead_do_not_mix_into_a_run(shell):
    os.mkfifo("fifo")
    shell.run(JOB, until="up")
    shell.tk.send("main", "sleep 0.2; echo late; false\n", timeout=0)
    tell("0\n")
    shell.tk.wait(["main"])
    # That line may be seen to be running, or may not have begun yet.
    for _ in range(2):
        with contextlib.suppress(Busy):
            assert shell("echo hi") == ("hi\n", 0)
            return
        shell.tk.wait(["main"])
    raise AssertionError("the shell stayed busy")


@each(BASH, *OTHER_BASHES, BASH_3, ZSH, DASH, BUSYBOX)
def test_a_run_is_not_typed_into_a_line_that_was_typed_ahead(shell, tk):
    os.mkfifo("fifo")
    shell.run(JOB, until="up")
    tk.send("main", line := "sh -c 'cat >got; exit 3'", timeout=0)
    tell("0\n")
    eventually(lambda: os.path.exists("got"))
    with pytest.raises(Busy):
        shell.run("echo hi")
    tk.wait(["main"], timeout=0)
    assert tk.send("main", "mine", keys=["Enter", "C-d"], until_done=True).exit_code == 3
    assert shell("cat got") == ("mine\n", 0)
    texts = [command.text for command in tk.history("main").commands]
    assert texts[-3:] == [JOB, "(typed ahead)" if shell.setup is DASH else line, "cat got"]


@each(BASH_3, DASH, BUSYBOX)
def test_an_answer_is_not_taken_for_a_line_typed_ahead(shell, tk):
    shell.run("sh -c 'stty -echo; read word; stty echo'")
    tk.send("main", "hunter2", until_done=True)
    shell("true")
    assert len(tk.history("main").commands) == 2


@each(BASH, BASH_3, ZSH, DASH, BUSYBOX)
def test_a_line_typed_ahead_is_in_the_history(shell):
    os.mkfifo("fifo")
    shell.run(JOB, until="up")
    shell.tk.send("main", "(exit 3)", timeout=0)
    tell("0\n")
    while (last := shell.tk.history("main").commands[-1]).exit_code != 3:
        shell.tk.read("main", timeout=0.05)
    text = "(typed ahead)" if shell.setup is DASH else "(exit 3)"
    assert (last.text, last.who) == (text, "python")


@each(BASH, BUSYBOX)
def test_history_has_a_typed_line_as_it_was_edited(shell):
    shell("true")
    shell.tk.send("main", "echo one")
    shell.tk.send("main", keys=["Up", "Left", "Left", "Left", "text:just ", "Enter"])
    shell.tk.wait(["main"])
    assert shell.tk.history("main").commands[-1].text == "echo just one"


DEAF = """sh -c 'trap "" INT; echo deaf; exec sleep 100'"""


@each(BASH)
def test_a_list_ends_with_a_job_that_had_to_be_terminated(shell, tk):
    shell.run(f"{DEAF}; touch went-on", until="deaf")
    assert tk.interrupt("main").exit_code == 143
    assert shell("ls") == ("", 0)


@each(BASH, ZSH, FISH, DASH)
def test_a_terminated_job_has_its_code_and_its_shell_lives_on(shell, tk):
    if shell.syntax != "fish":
        shell("set -e")
    shell.run(DEAF, until="deaf")
    assert tk.interrupt("main").exit_code == 143
    assert shell("echo alive") == ("alive\n", 0)


@each(BASH, ZSH, DASH)
def test_a_loop_of_jobs_that_ignore_ctrl_c_is_ended(shell, tk):
    shell.run(f"while :; do {DEAF}; done", until="deaf")
    assert tk.interrupt("main").why == "done"


@each(BASH, PWSH)
def test_a_signal_reaches_the_job_and_spares_its_shell(shell, tk):
    shell.run("sh -c 'echo up; exec sleep 100'", until="up")
    tk.interrupt("main", signal="TERM")
    assert tk.wait(["main"]).exit_code == 143
    assert shell("echo alive") == ("alive\n", 0)


@each(BASH, ZSH, FISH, *OTHER_FISHES)
def test_an_interrupt_right_after_a_command_does_no_harm(shell, tk):
    for _ in range(5):
        shell("true")
        tk.interrupt("main")
        assert shell("echo alive") == ("alive\n", 0)


@each(FISH, *OTHER_FISHES)
def test_a_prompt_that_was_interrupted_is_drawn_anew(shell, tk):
    shell.start_up("function fish_prompt; test -e slow; and rm slow; and sleep 100; echo '> '; end")
    shell("touch slow")
    eventually(lambda: not os.path.exists("slow"))
    tk.interrupt("main")
    assert shell("echo alive") == ("alive\n", 0)


@each(BASH, ZSH, FISH)
def test_a_shell_starts_with_no_output(shell):
    shell.start_up("set fish_greeting" if shell.syntax == "fish" else "")
    assert shell.start().output == ""


@each(BASH, DASH)
def test_a_job_that_comes_to_the_front_after_ctrl_c_gets_it_too(shell, tk):
    shell.run("""sh -c 'trap "exit 0" INT; echo up; while :; do :; done'; sleep 100""", until="up")
    reply = tk.interrupt("main")
    assert (reply.exit_code, reply.notes) == (130, [])


@each(*EVERY)
def test_several_typed_lines_end_with_the_last(shell):
    shell("true")
    reply = shell.tk.send("main", "echo one\nsleep 0.3\nsh -c 'echo two; exit 3'\n")
    assert (reply.output, reply.why, reply.exit_code) == ("one\ntwo\n", "done", 3)


@each(BASH, DASH, BUSYBOX)
def test_a_question_on_a_later_typed_line_is_seen(shell):
    shell("true")
    assert shell.tk.send("main", "true\nsh -c 'printf \"Go? \"; read a'").why == "input"
    assert shell.tk.send("main", "yes").exit_code == 0
    reply = shell.tk.send("main", "cat <<E\nbody\nE")
    assert (reply.output.lstrip("> "), reply.exit_code) == ("body\n", 0)
