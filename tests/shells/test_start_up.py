"""The user's own set-up changes neither output nor codes."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from support.programs import need
from support.shells import (
    BASH,
    BASH_3,
    BUSYBOX,
    DASH,
    FISH,
    OTHER_BASHES,
    OTHER_FISHES,
    PWSH,
    SSH,
    ZSH,
    each,
)

ALIASES = "alias printf='echo no' source='echo no' cat='echo no' eval='echo no' read='echo no'\n"
STRICT = "set -u; set -o vi; set -o noclobber\n" + ALIASES
ZSH_PLUG_INS = ("zsh-autosuggestions", "zsh-syntax-highlighting")
THEMES = [
    (
        BASH,
        "plain",
        "PS1='\\[\\e[31m\\]top\\n\\[\\e[0m\\]\\$ '; PROMPT_COMMAND=('echo a' 'echo b')",
    ),
    (BASH, "strict", "set -a; export PS1\n" + STRICT),
    (BASH, "posix", "set -o posix"),
    (SSH, "posix", "set -o posix"),
    (BASH, "starship", 'eval "$(starship init bash)"; set -e'),
    (BASH_3, "strict", "PROMPT_COMMAND='echo a;'\n" + STRICT),
    (SSH, "strict", "PROMPT_COMMAND='echo a'\n" + STRICT),
    (ZSH, "plain", "PROMPT=$'%F{red}top\\n%f%# ' RPROMPT='%~ %?'; precmd() { echo a; }"),
    (ZSH, "strict", "setopt ksh_arrays sh_word_split warn_create_global\n" + STRICT),
    (ZSH, "starship", 'eval "$(starship init zsh)"; set -e'),
    (ZSH, "plug-ins", "".join(f". /usr/share/{name}/{name}.zsh\n" for name in ZSH_PLUG_INS)),
    (DASH, "strict", "PS1='top\n$ '\n" + STRICT),
    (BUSYBOX, "strict", "PS1='top\\n\\w \\$ '\n" + STRICT),
    *(
        theme
        for fish in (FISH, *OTHER_FISHES)
        for theme in [
            (fish, "plain", "function fish_right_prompt; echo R; end; alias cat 'echo no'"),
            (fish, "starship", "starship init fish | source; fish_vi_key_bindings"),
        ]
    ),
    (PWSH, "starship", "iex (&starship init powershell); Set-PSReadLineOption -EditMode Vi"),
]
OWN = {"fish": "\nalias own 'echo mine'\n", "pwsh": "\nfunction own { 'mine' }\n"}


def themed(setup, name, code):
    own = OWN.get(setup.syntax, "\nalias own='echo mine'\n")
    return replace(setup, name=f"{setup.name}-{name}", start_up=setup.start_up + code + own)


def check(shell):
    assert shell("own") == ("mine\n", 0)
    assert shell("sh -c 'printf abc; exit 3'") == ("abc", 3)


@each(*(themed(*theme) for theme in THEMES))
def test_a_set_up_changes_nothing(shell):
    tk, start_up = shell.tk, shell.setup.start_up
    if "starship" in start_up:
        need("starship")
    for name in ZSH_PLUG_INS:
        if name in start_up and not Path("/usr/share", name).exists():
            pytest.skip(f"{name} is not installed")
    check(shell)
    assert not shell.run("own").unread
    # In vi mode, Esc leaves the line editor taking letters as commands.
    tk.send("main", "half 'typed", keys=["Esc"] if "vi" in start_up.lower() else [], enter=False)
    check(shell)
    typed = tk.send("main", "sh -c 'echo typed; exit 4'")
    assert (typed.output.strip(), typed.exit_code) == ("typed", 4)
    shell.say(posix=f". {shell.start_up_file}", fish=f"source {shell.start_up_file}")
    check(shell)
    assert shell("sh -c 'env | grep -a -e __tk -e tk='") == ("", 1)


@each(*(themed(setup, "own", "") for setup in (BASH, BASH_3, ZSH, FISH, DASH, PWSH)))
def test_a_command_may_replace_the_prompt(shell):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    for _ in range(2):
        shell.say(
            posix=". venv/bin/activate",
            fish="source venv/bin/activate.fish",
            pwsh=". venv/bin/Activate.ps1",
        )
        check(shell)
        assert shell.tk.send("main", "", keys=["Enter"]).state == "ready"
    assert "(venv)" in shell.tk.screen("main").text.splitlines()[-1]
    assert shell("deactivate") == ("", 0)
    check(shell)
    assert shell.say(
        posix="PS1='new$ '; unset PROMPT_COMMAND; PROMPT_COMMAND='echo a'",
        zsh="PS1='new$ '; precmd_functions=(); preexec_functions=()",
        fish="function fish_prompt; echo 'new$ '; end",
        pwsh="function prompt { 'new$ ' }",
    ) == ("", 0)
    check(shell)


@each(BASH, BASH_3, DASH)
def test_a_typed_command_may_remove_the_hooks(shell):
    shell("x=kept")
    shell.tk.send("main", "unset PROMPT_COMMAND; PS1='$ '; (exit 3)")
    assert shell("echo $x") == ("kept\n", 0)
    assert [one.exit_code for one in shell.tk.history("main").commands] == [0, 3, 0]


@each(BASH, ZSH)
def test_a_start_up_file_may_be_slow_print_and_ask(shell, monkeypatch):
    ask = (
        "read -n1 -p 'Update? [y/n] ' key"
        if shell.syntax == "bash"
        else "read -k 'key?Update? [y/n] '"
    )
    shell.start_up(f"echo Welcome; sleep 1.2; {ask}\n")
    monkeypatch.setenv("SHELL", need(shell.setup.program))
    reply = shell.tk.run("main", "echo ran")
    assert (reply.why, reply.input.prompt) == ("input", "Update? [y/n] ")
    assert reply.output.startswith("Welcome\n")
    shell.tk.send("main", "n")
    assert shell.tk.run("main", "echo $key").output == "n\n"


def test_a_start_up_file_may_hand_over_to_another_shell(tk):
    (tk.user / ".bashrc").write_text(f"exec {need('zsh')}\n")
    (tk.user / ".zshrc").touch()
    reply = tk.run("main", "echo ${ZSH_VERSION:+zsh}")
    assert (reply.output, reply.where) == ("zsh\n", None)


HISTORY = {
    "bash": (".bash_history", "HISTSIZE=50000; shopt -s histappend; PROMPT_COMMAND='history -a'"),
    "zsh": (".history", "HISTFILE=~/.history HISTSIZE=50000 SAVEHIST=50000; setopt share_history"),
    "fish": (".local/share/fish/fish_history", ""),
    "sh": (".ash_history", ""),
    "pwsh": (".local/share/powershell/PSReadLine/ConsoleHost_history.txt", ""),
}


@each(BASH, SSH, ZSH, FISH, BUSYBOX, PWSH)
def test_the_history_file_is_left_as_it_was(shell):
    name, start_up = HISTORY[shell.syntax]
    entry = "- cmd: echo {}\n  when: 1\n" if shell.syntax == "fish" else "echo {}\n"
    before = "".join(map(entry.format, range(5000)))
    history = shell.tk.user / name
    history.parent.mkdir(parents=True, exist_ok=True)
    history.write_text(before)
    shell.start_up(start_up)
    for number in range(100 if shell.setup is BASH else 5):
        shell(f"echo {number}")
    shell.say(posix=f". {shell.start_up_file}", fish=f"source {shell.start_up_file}")
    shell.tk.send("main", "echo typed")
    shell.run("exit")
    shell.tk.stop(["main"])
    assert history.read_text() == before


@each(BASH, ZSH, DASH, BUSYBOX)
def test_functions_may_have_the_names_of_built_ins(shell):
    names = ("test", "cd", "printf", "read", "kill", "false")
    assert shell("".join(f"{name}() {{ echo {name}; }}\n" for name in names)) == ("", 0)
    assert shell("pwd; test", cwd="/usr", env={"A": "1"}) == ("/usr\ntest\n", 0)
    assert shell("pwd") == (f"{shell.tk.project}\n", 0)


@each(BASH, *OTHER_BASHES, SSH)
@pytest.mark.parametrize("variable", ["HISTFILE", "PS1", "PROMPT_COMMAND"])
def test_the_variables_that_the_hooks_set_may_be_read_only(shell, variable):
    shell.start_up(f"PROMPT_COMMAND='echo audited'; readonly {variable}\n")
    for _ in range(2):
        assert shell("echo hi; (exit 3)") == ("hi\n", 3)
        typed = shell.tk.send("main", "cd /usr; (exit 4)")
        assert (typed.exit_code, typed.cwd) == (4, "/usr")
    shell.run("echo up; sleep 100", until="up")
    assert shell.tk.interrupt("main").exit_code == 130
    assert shell("echo hi") == ("hi\n", 0)


@each(BASH, ZSH)
def test_a_start_up_file_that_logs_through_tee_costs_no_output(shell):
    shell.start_up("exec > >(tee -a ~/log) 2>&1\n")
    for number in range(10):
        assert shell(f"echo {number}") == (f"{number}\n", 0)
