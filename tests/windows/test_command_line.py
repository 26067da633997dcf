"""The string that a Windows program gets for an argv."""

import errno
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termkeep.host.windows.command_line import join, prepare, split

ENV = {"Path": "bin", "PATHEXT": ".COM;.EXE;.CMD;.JS", "SystemRoot": "system"}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in "bin/npm", "bin/npm.cmd", "bin/cmd.exe", "bin/app.js", "git.exe":
        (tmp_path / name).touch()
    return str(tmp_path)


@settings(derandomize=True)
@given(st.text('a\\" \t').map(lambda text: f" {text}"))
def test_quoting_agrees_with_the_standard_library(word):
    assert join([word]) == subprocess.list2cmdline([word])


def test_a_persons_line_keeps_its_paths():
    assert split(r'"C:\My Tools\ssh" -i C:\o\k#1') == [r"C:\My Tools\ssh", "-i", r"C:\o\k#1"]


def test_a_shim_gets_its_arguments_with_cmds_operators_inside_quotes(project):
    prepared = prepare(["npm", "run", 'a"&calc', "%PATH%", "b c\\", ""], project, ENV)
    (line,) = prepared.env.values()
    assert line.endswith(' run "a""&calc" "%PATH%" "b c\\\\" ""') and "npm.cmd" in line
    assert "calc" not in prepared.line


def test_a_line_for_cmd_is_not_escaped(project):
    assert prepare(["cmd", "/c", 'echo "a"\\'], project, ENV).line.endswith(' /s /c "echo "a"\\"')


@pytest.mark.parametrize(
    ("argv", "number"),
    [
        (["git"], errno.ENOENT),  # it is in the directory, but not on PATH
        (["app"], errno.ENOENT),
        (["npm", "a\nb"], errno.EILSEQ),
        (["npm", "a" * 9000], errno.E2BIG),
        (["./git", "a" * 40_000], errno.E2BIG),
    ],
)
def test_what_cannot_be_started_says_why(project, argv, number):
    with pytest.raises(OSError) as raised:
        prepare(argv, project, ENV)
    assert raised.value.errno == number


def test_windows_powershell_does_not_get_the_modules_of_powershell_7(tmp_path):
    for version, program in ("7", "pwsh.exe"), ("5", "powershell.exe"):
        (tmp_path / version / "Modules").mkdir(parents=True)
        (tmp_path / version / program).touch()
    new, old = str(tmp_path / "7/Modules"), str(tmp_path / "5/Modules")
    env = {"PSModulePath": f"{new};{old}"}
    assert prepare(["5/powershell"], str(tmp_path), env).env == {"PSMODULEPATH": old}
    assert prepare(["7/pwsh"], str(tmp_path), env).env == {}
