"""The user's shell, login environment, locale and signals."""

import asyncio
import os
import subprocess

import pytest
from support.programs import need

from termkeep.api.errors import InvalidArgs
from termkeep.host import system
from termkeep.host.posix import environment


def login(shell, home):
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "GIVEN": "two\nlines"}
    return env, asyncio.run(system.login_environment(shell, env))


@pytest.mark.parametrize(
    ("shell", "file", "line"),
    [
        ("bash", ".bash_profile", 'export PATH="/from/login:$PATH"; read -n1'),
        ("dash", ".profile", 'export PATH="/from/login:$PATH"; read answer'),
        ("zsh", ".zshrc", 'export PATH="/from/login:$PATH"; read answer'),
        ("fish", ".config/fish/config.fish", "set -x PATH /from/login $PATH"),
    ],
)
def test_the_login_environment_survives_talkative_start_up_files(tmp_path, shell, file, line):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(f"printf 'Welcome=home'\n{line}\n")
    _, exported = login(need(shell), tmp_path)
    assert exported["PATH"].startswith("/from/login:")
    assert exported["GIVEN"] == "two\nlines"
    assert not {"Welcome", "SHLVL", "PWD"} & exported.keys()
    assert not system.has_bare_path(exported)


def test_an_interactive_start_up_that_goes_astray_leaves_the_login_files(tmp_path):
    (tmp_path / ".bash_profile").write_text("export SEEN=1; case $- in *i*) exec true;; esac")
    assert login(need("bash"), tmp_path)[1]["SEEN"] == "1"


@pytest.mark.parametrize("line", ["sleep 600", "yes", "exit"])
def test_a_start_up_file_that_never_finishes_is_given_up(tmp_path, monkeypatch, line):
    monkeypatch.setattr(environment, "_LOGIN_LIMIT", 0.2)
    (tmp_path / ".bash_profile").write_text(line)
    given, exported = login(need("bash"), tmp_path)
    assert exported == given


def test_a_missing_shell_changes_nothing(tmp_path):
    given, exported = login("/no/such/shell", tmp_path)
    assert exported == given


def test_the_account_gives_a_shell_and_a_bare_path():
    account = system.account_environment()
    assert system.has_bare_path(account) and system.has_bare_path({})
    assert os.access(system.default_shell({"SHELL": ""}), os.X_OK)
    assert system.default_shell({"SHELL": "/bin/mine"}) == "/bin/mine"


@pytest.mark.parametrize(
    "env", [{}, {"LANG": "C"}, {"LANG": "C.UTF-8", "LC_ALL": "POSIX"}, {"LC_CTYPE": "C"}]
)
def test_the_locale_becomes_utf8(env):
    env = env | system.terminal_variables(env)
    assert subprocess.check_output([need("locale"), "charmap"], env=env) == b"UTF-8\n"
    assert system.terminal_variables(env).items() <= env.items()


def test_signals_are_known_by_any_spelling():
    assert {system.signal_name(text) for text in ("sigterm", "TERM", "15", "SIGTERM")} == {"TERM"}
    for text in "", "0", "999", "TERMINATE":
        with pytest.raises(InvalidArgs, match="HUP, INT"):
            system.signal_name(text)
