"""A secret stays masked through what real programs and line editors do to it."""

import os
from pathlib import Path

import pytest
from support.polling import eventually
from support.programs import need

SECRET = "Zq8xVw4Jk2Lm9Rt7"
LINES = "Xk3Vq9Zw7Jm2Rt5L\nQp8Wz4Kx6Vn3Jt9M\n\tend of it"


def shown(tk, value):
    """The parts of a secret, past its first three characters, that are in some file."""
    stored = b"".join(one.read_bytes() for one in tk.home.rglob("*") if one.is_file())
    parts = {value[at : at + 4] for at in range(len(value) - 3)}
    return {part for part in parts if part.isalnum() and part.encode() in stored}


@pytest.mark.parametrize(
    ("value", "command"),
    [
        (SECRET, "echo $K | grep --color=always Jk2"),
        (SECRET, "echo $K | fold -w 5"),
        (SECRET, "for n in {0..15}; do printf %s ${K:n:1}; sleep 0.04; done; echo"),
        (LINES, "echo $K"),
        (LINES, 'echo "$K" | grep --color=always Wz4'),
    ],
    ids=["coloured", "wrapped", "slow", "joined", "one line"],  # the id is part of the test's paths
)
def test_printed(tk, value, command):
    tk.call("secret_set", secret="key", value=value)
    output = tk.run("main", command, env={"K": "secret:key"}).output
    assert output.strip("*\n") in ("", value[:1], value[:2], value[:3]) and "*" in output
    assert shown(tk, value) == set()


@pytest.mark.parametrize("program", ["bash", "zsh", "fish", "ipython"])
def test_typed_key_by_key(tk, program):
    tk.call("secret_set", secret="key", value=SECRET)
    if program == "ipython":
        tk.start("main", "python3 -m IPython --no-banner", until=r"In \[1\]")
    else:
        tk.start("main", shell=need(program))
    for key in f"# {SECRET}":
        tk.send("main", keys=[f"text:{key}"], quiet=0.03, timeout=0.2)
    tk.send("main", keys=["Enter"])
    assert SECRET[3:7] not in tk.screen("main").text and shown(tk, SECRET) == set()


@pytest.mark.parametrize("tty", [True, False])
def test_a_crash_in_the_middle(tk, tty):
    os.mkfifo("go")
    tk.call("secret_set", secret="key", value=SECRET)
    halves = "printf 'key: %s' ${K:0:8}; cat go; echo ${K:8} after"
    id = tk.exec(halves, env={"K": "secret:key"}, tty=tty, timeout=0).id
    eventually(lambda: "key:" in tk.read(id, since=0).output)
    tk.kill_daemon()
    tk.status()
    Path("go").write_text("")
    reply = tk.wait([id])
    assert reply.output.endswith("* after\n") and shown(tk, SECRET) == set()


def test_a_restart_in_the_middle(tk):
    os.mkfifo("go")
    tk.call("secret_set", secret="key", value=SECRET)
    halves = "printf %s ${K:0:8}; cat go; echo ${K:8}"
    tk.run("main", halves, env={"K": "secret:key"}, until=SECRET[:3])
    tk.cli("daemon", "restart")
    Path("go").write_text("")
    assert tk.wait(["main"]).exit_code == 0 and shown(tk, SECRET) == set()


def test_text_that_only_begins_like_a_secret_is_exact(tk):
    tk.call("secret_set", secret="key", value="postgres://user:password@host")
    slowly = "printf postgres; sleep 0.1; echo ://other; echo postgres"
    assert tk.run("main", slowly).output == "postgres://other\npostgres\n"
