"""A bad call gets a clear error, changes nothing and disturbs no other terminal."""

import json
import random

import pytest

from termkeep.api.errors import Exited, NotFound, TermkeepError, TooManyTerminals
from termkeep.api.limits import MAX_INPUT
from termkeep.host import endpoint

BAD = [
    ("run", {"terminal": "new", "command": "true", "cwd": "no/such"}, "invalid_args", "no/such"),
    ("run", {"terminal": "main", "command": "true", "cwd": "no/such"}, "invalid_args", "no/such"),
    ("run", {"terminal": "main", "command": "true", "until": "("}, "invalid_args", "("),
    ("run", {"terminal": "new", "command": "a\0b"}, "invalid_args", "NUL"),
    ("run", {"terminal": "a/b", "command": "true"}, "invalid_args", "slash"),
    ("run", {"terminal": "a\x1b[2J", "command": "true"}, "invalid_args", "control"),
    ("run", {"terminal": "", "command": "true"}, "invalid_args", "name"),
    ("run", {"terminal": "main"}, "invalid_args", "command"),
    ("run", {"terminal": "main", "command": "true", "timout": 1}, "invalid_args", "timeout"),
    ("run", {"terminal": "main", "command": "true", "timeout": -1}, "invalid_args", "timeout"),
    ("run", {"terminal": "main", "command": "true", "timeout": "nan"}, "invalid_args", "timeout"),
    ("run", {"terminal": "main", "command": "x" * (MAX_INPUT + 1)}, "too_large", "16 MiB"),
    (
        "run",
        {"terminal": "new", "command": "true", "env": {"A": "secret:no"}},
        "not_found",
        "secret set",
    ),
    ("exec", {"command": "true", "env": {"A=B": "c"}}, "invalid_args", "A=B"),
    ("exec", {"command": "true", "max_bytes": 2**24 + 1}, "invalid_args", "max_bytes"),
    ("start", {"terminal": "main"}, "name_taken", "replace"),
    ("start", {"terminal": "new", "shell": "nosuchsh"}, "spawn_failed", "nosuchsh"),
    (
        "start",
        {"terminal": "main", "replace": True, "shell": "nosuchsh"},
        "spawn_failed",
        "nosuchsh",
    ),
    (
        "start",
        {"terminal": "main", "replace": True, "command": "nosuch", "args": []},
        "spawn_failed",
        "nosuch",
    ),
    ("start", {"terminal": "new", "command": "nosuch", "args": []}, "spawn_failed", "nosuch"),
    ("start", {"terminal": "new", "cols": 1001}, "invalid_args", "1000"),
    ("start", {"terminal": "new", "args": ["-q"]}, "invalid_args", "program"),
    ("send", {"terminal": "main", "text": "touch x", "keys": ["Entr"]}, "invalid_args", "PageUp"),
    (
        "send",
        {"terminal": "main", "text": "touch x", "mouse": "click 1,1"},
        "invalid_args",
        "mouse",
    ),
    ("send", {"terminal": "main", "text": "x" * 100_000, "repeat": 1000}, "too_large", "repeat"),
    ("send", {"terminal": "mian", "text": "y"}, "not_found", "main"),
    ("interrupt", {"terminal": "main", "signal": "NOPE"}, "invalid_args", "TERM"),
    ("resize", {"terminal": "main", "cols": 0, "rows": 10}, "invalid_args", "cols"),
    ("read", {"terminal": "main", "grep": "[a"}, "invalid_args", "[a"),
    ("read", {"terminal": "main", "since": 10**9}, "invalid_args", "past the end"),
    ("screen", {"terminal": "main", "format": "gif"}, "invalid_args", "png"),
    ("stop", {}, "invalid_args", "main"),
    ("stop", {"terminals": ["main", "nosuch"]}, "not_found", "nosuch"),
    ("explode", {}, "invalid_args", "run"),
]


def test_bad_calls(tk):
    before = tk.run("main", "X=intact")
    for operation, arguments, code, mention in BAD:
        with pytest.raises(TermkeepError) as refusal:
            tk.call(operation, **arguments)
        error = refusal.value
        assert (error.code, mention in str(error), bool(error.hint)) == (code, True, True), error
        assert [(one.name, one.pid) for one in tk.list().terminals] == [("main", before.pid)], error
    after = tk.run("main", "echo $X; ls")
    assert (after.output, after.command) == ("intact\n", 2)


def test_a_program_that_fails_at_once_gives_its_message_and_code(tk):
    reply = tk.start("ls", "ls", args=["/no/such"])
    assert (reply.why, reply.exit_code > 0, "/no/such" in reply.output) == ("exit", True, True)
    with pytest.raises(Exited):
        tk.send("ls", "y")


def test_the_limit_on_live_terminals(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_MAX_TERMINALS", "2")
    tk.start("a")
    tk.start("b")
    with pytest.raises(TooManyTerminals):
        tk.start("c")
    tk.stop(["a"])
    assert tk.start("c").state == "ready"


def test_the_socket_survives_any_bytes(tk):
    tk.run("main", "X=intact")
    hello = json.dumps({"version": "0", "reader": "fuzz", "env": {}}).encode() + b"\n"
    request = json.dumps({"id": "1", "op": "read", "args": {"terminal": "main"}}).encode()
    frames = [b"", b"[]", b"null", b"{}", b'{"id":1}', b"\xff\xfe", b"[" * 100_000, b"1" * 10_000]
    chance = random.Random(1)
    for _ in range(100):
        damaged = bytearray(chance.choice([hello, request]).rstrip())
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        frames += [bytes(damaged), chance.randbytes(chance.randrange(200))]
    for frame in frames:
        for greeting in (b"", hello):
            link = endpoint.connect(str(tk.home), None)
            link.send(greeting + frame + b"\n")
            assert json.loads(link.receive().split(b"\n")[0]).keys() & {"error", "version"}
            link.close()
    assert tk.run("main", "echo $X").output == "intact\n"


def test_a_name_from_another_workspace_gives_its_id(tk):
    theirs = tk.another("other", workspace="elsewhere").start("dev")
    with pytest.raises(NotFound) as refusal:
        tk.read("dev")
    assert theirs.id in refusal.value.hint
