import json
import os
import shlex
import sys

import pytest
from support.programs import need

from termkeep.api.management import MANAGEMENT
from termkeep.api.operations import OPERATIONS
from termkeep.cli.commands import PROGRAMS

LOADING = {
    "bash": 'eval "$(termkeep completion bash)"',
    "zsh": 'eval "$(termkeep completion zsh)"',
    "fish": "termkeep completion fish | source",
}
# The scripts pass a function of this name by, so the completed line shows its arguments.
ECHOING = {
    "bash": 'termkeep() {{ {} "$@"; }}',
    "zsh": 'termkeep() {{ {} "$@"; }}',
    "fish": "function termkeep; {} $argv; end",
}
ECHO = shlex.join(
    [sys.executable, "-Sc", "import json, sys; print('got', json.dumps(sys.argv[1:]))"]
)
AWKWARD = ["my server", "x$(touch pwned)`touch pwned`;*", "q'uo\"te!", "web:dev=1", "été #1"]
# What is typed before Tab, and the arguments that it becomes.
CASES = {
    "interr": ["interrupt"],
    "daemon rest": ["daemon", "restart"],
    "read bui": ["read", "build"],
    "read build --foll": ["read", "build", "--follow"],
    "read --tail 3 bui": ["read", "--tail", "3", "build"],
    "screen build --format ht": ["screen", "build", "--format", "html"],
    "screen build --format=ht": ["screen", "build", "--format=html"],
    "screen build --output not": ["screen", "build", "--output", "notes.txt"],
    "screen build --output=not": ["screen", "build", "--output=notes.txt"],
    "send build --keys PageD": ["send", "build", "--keys", "PageDown"],
    "install curs": ["install", "cursor"],
    "stop build my": ["stop", "build", AWKWARD[0]],
    "stop my\\ s": ["stop", AWKWARD[0]],
    "stop 'my s": ["stop", AWKWARD[0]],
    "stop x": ["stop", AWKWARD[1]],
    'stop "x': ["stop", AWKWARD[1]],
    "stop q": ["stop", AWKWARD[2]],
    "stop 'q": ["stop", AWKWARD[2]],
    "stop web:d": ["stop", AWKWARD[3]],
    "stop ét": ["stop", AWKWARD[4]],
}


def offered(tk, *words):
    done = tk.cli("completion", "fish", "--words", "termkeep", *words)
    assert (done.returncode, done.stderr) == (0, "")
    kind, *lines = done.stdout.splitlines()
    return [line.partition("\t")[0] for line in lines] if kind == "words" else kind


@pytest.mark.parametrize("shell", LOADING)
def test_tab_in_a_real_shell(tk, shell):
    (tk.user / ".zshrc").touch()
    # Without this folder fish starts a job that reads every manual page.
    (tk.user / ".local/share/fish/generated_completions").mkdir(parents=True)
    (tk.user / ".cache/fish/generated_completions").mkdir(parents=True)
    (tk.project / "notes.txt").touch()
    for name in ("build", *AWKWARD):
        tk.start(name, "cat", args=[], timeout=0)
    tk.start("shell", shell=need(shell))
    for command in (LOADING[shell], ECHOING[shell].format(ECHO)):
        assert tk.run("shell", command).exit_code == 0
    for typed, expected in CASES.items():
        reply = tk.send("shell", f"termkeep {typed}", keys=["Tab", "Enter"], until=r"got \[.*\]$")
        assert "got " in reply.output, (typed, tk.screen("shell").text)
        assert json.loads(reply.output.partition("got ")[2].splitlines()[0]) == expected, typed
        tk.wait(["shell"])
    assert not (tk.project / "pwned").exists()


def test_every_command_is_offered_with_its_options_and_no_daemon_starts(tk):
    names = [*OPERATIONS, *PROGRAMS, *MANAGEMENT]
    assert set(offered(tk, "")) == {name.partition("_")[0] for name in names}
    for name in names:
        assert "--help" in offered(tk, *name.split("_"), "--"), name
    assert offered(tk, "read", "") == offered(tk, "secret", "remove", "") == []
    assert not tk.home.exists()


def test_options_follow_the_declarations(tk):
    assert {"--assume-shell", "--max-bytes", "--json"} <= set(offered(tk, "run", "main", "--"))
    assert "--no-enter" in offered(tk, "send", "--")
    assert "--value" not in offered(tk, "secret", "set", "--")
    assert offered(tk, "install", "--scope", "") == ["user", "project"]
    assert offered(tk, "completion", "") == ["bash", "zsh", "fish"]
    assert "HUP" in offered(tk, "interrupt", "main", "--signal", "")
    assert offered(tk, "run", "--cwd", "") == "folders"
    assert offered(tk, "start", "py", "--", "") == "files"
    assert offered(tk, "--via", "ssh host", "resize", "--") == offered(tk, "resize", "--")
    assert offered(tk, "nonsense", "") == []


def test_live_names(tk):
    tk.start("here", "cat", args=[], timeout=0)
    tk.another("other", workspace="far").start("there", "cat", args=[], timeout=0)
    tk.call("secret_set", secret="db", value=os.urandom(8).hex())
    assert offered(tk, "read", "") == ["here"]
    assert offered(tk, "read", "--workspace", "far", "") == ["there"]
    assert offered(tk, "stop", "here", "") == []
    assert offered(tk, "--via", "false", "read", "") == []
    assert offered(tk, "send", "here", "--secret", "") == ["db"]
