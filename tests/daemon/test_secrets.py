"""Secrets, from `secret set` to every place where one might show."""

import os
from contextlib import closing

import psutil
import pytest
from support.harness import wait_gone
from support.keyrings import lock_keyring, use_keyring
from support.programs import need
from support.web import Watcher, files_holding, follow

from termkeep.api import wire
from termkeep.api.errors import Exited, InvalidArgs, NotFound
from termkeep.client.channel import Request
from termkeep.client.connection import Connection, Local

VALUE = "correct-horse-battery"
MASK = "********"
ASK = "read -rsp 'Password: ' word; echo; echo \"${#word} $word\""
SPLIT = """
import os, sys
value = os.environ["KEY"]
print("<" + value[:3], end="", flush=True)
os.system("stty -echo")
input()
print(value[3:] + ">")
for letter in value:
    os.write(1, letter.encode())
    os.sched_yield()
"""


def store(tk, *options):
    done = tk.cli("secret", "set", "db", *options, input=f"{VALUE}\n")
    assert done.returncode == 0, done.stderr


def assert_nowhere(tk, *replies):
    told = [*replies, tk.list(), tk.cli("secret", "list", "--json")]
    for terminal in tk.list().terminals:
        id = terminal.id
        told += [tk.read(id, since=0, raw=True), tk.screen(id, scrollback=100), tk.history(id)]
        told.append(tk.cli("export", id, "--format", "asciicast"))
    assert VALUE not in repr(told)
    assert not files_holding(tk.home, VALUE)
    tk.cli("daemon", "stop")
    assert not files_holding(tk.home, VALUE)


def test_a_secret_that_is_typed_and_printed_shows_nowhere(tk):
    store(tk)
    asked = tk.run("main", ASK)
    watcher = Watcher(*follow(tk.call("web")["url"]), asked.id)
    done = tk.cli("send", "main", "--secret", "db")
    assert f"{len(VALUE)} {MASK}\n" in done.stdout
    watcher.sees(f"{len(VALUE)} {MASK}")
    watcher.close()
    tk.kill_daemon()
    tk.status()
    again = tk.run("main", 'echo "$word"')
    assert again.output == f"{MASK}\n"
    assert_nowhere(tk, asked, done, again, watcher.received)


def test_a_secret_is_typed_only_at_a_password_prompt(tk):
    store(tk)
    for command in ("true", "read -rp 'Name: ' name"):
        tk.run("main", command)
        with pytest.raises(InvalidArgs, match="not at a password prompt"):
            tk.send("main", secret="db")
    with pytest.raises(NotFound, match="Secrets: db"):
        tk.send("main", secret="other")
    tk.send("main", "")
    assert tk.run("main", 'echo "[$name]"').output == "[]\n"


def test_a_secret_as_a_variable(tk):
    store(tk)
    env, show = {"KEY": "secret:db"}, 'echo "${#KEY} $KEY"'
    replies = [
        tk.run("main", show, env=env),  # this call makes the terminal
        tk.exec(show, env=env),
        tk.start("server", show, env=env, until="\n"),
    ]
    tk.kill_daemon()
    tk.status()
    replies.append(tk.start("server", replace=True, until="\n"))
    tk.run("other", "true")
    tk.run("other", f"{show}; read x", env=env, until="\n")
    assert not files_holding(tk.home, VALUE)
    tk.send("other", "")
    replies.append(tk.read("other", command=-1))
    assert [reply.output.strip() for reply in replies] == [f"{len(VALUE)} {MASK}"] * 5
    assert tk.run("other", 'echo "[$KEY]"').output == "[]\n"
    assert_nowhere(tk, *replies)


def test_masking_between_reads(tk):
    store(tk)
    (tk.project / "split.py").write_text(SPLIT)
    first = tk.start("main", "python3 split.py", env={"KEY": "secret:db"}, until="<cor")
    assert first.why in ("match", "input")
    last = tk.send("main", "")
    assert last.exit_code == 0 and f"{MASK}>" in last.output and "battery" not in last.output
    assert_nowhere(tk, first, last)


def test_the_hidden_prompt_and_a_secret_that_is_too_short(tk):
    assert tk.run("main", "termkeep secret set db").input.kind == "password"
    assert tk.send("main", VALUE).exit_code == 0
    assert tk.cli("secret", "list").stdout == "db\n"
    done = tk.cli("secret", "set", "pin", input="1234\n")
    assert done.returncode == 125 and "cannot be masked" in done.stderr
    assert_nowhere(tk)
    assert tk.cli("secret", "list").stdout == ""


def test_a_saved_secret_outlives_the_keeper(tk, monkeypatch):
    lock_keyring(monkeypatch)
    assert "keyring cannot be used" in tk.cli("secret", "set", "db", "--save", input=VALUE).stderr
    tk.cli("daemon", "stop")

    use_keyring(tk, monkeypatch)
    store(tk, "--save")
    tk.cli("daemon", "stop")
    assert tk.cli("secret", "list").stdout == "db (saved)\n"
    assert tk.exec("cat ~/ring.json").output == f'{{"db": "{MASK}"}}'
    reply = tk.exec('echo "${#KEY} $KEY"', env={"KEY": "secret:db"})
    assert reply.output == f"{len(VALUE)} {MASK}\n"
    assert_nowhere(tk, reply)
    assert tk.cli("secret", "remove", "db").returncode == 0
    assert not files_holding(tk.user, VALUE) and tk.cli("secret", "list").stdout == ""


def test_nothing_runs_while_a_saved_secret_cannot_be_masked(tk, monkeypatch):
    lock_keyring(monkeypatch)
    tk.home.mkdir(0o700)
    (tk.home / "saved-secrets").write_text("db")
    with pytest.raises(InvalidArgs, match=r"Nothing ran.*termkeep secret remove db"):
        tk.run("main", "true")
    assert tk.list().terminals == []
    assert "has forgotten db" in tk.cli("secret", "remove", "db").stderr
    assert tk.run("main", "true").exit_code == 0


def test_a_keyring_that_does_not_answer_holds_up_no_other_call(tk, monkeypatch):
    use_keyring(tk, monkeypatch)
    store(tk, "--save")
    tk.run("main", "seq 20000")
    (tk.user / "ring.json").unlink()
    os.mkfifo(tk.user / "ring.json")
    save = {"op": "secret_set", "args": {"secret": "db", "value": VALUE}}
    with closing(Connection(Local(str(tk.home)), reader="test")) as link:
        link.open()
        for id in map(str, range(32)):  # the most threads that a loop has
            link.submit(Request(wire.encode(save | {"id": id}), id, lambda _: None))
        found = link.call("read", {"terminal": "main", "grep": "^19999$"})
    assert "19999" in found["output"]


def test_a_daemon_that_holds_the_only_copy_of_a_secret_does_not_idle_out(tk, monkeypatch):
    monkeypatch.setenv("TERMKEEP_IDLE_EXIT", "0.3")
    tk.call("secret_set", secret="db", value=VALUE)
    daemon = psutil.Process(tk.status()["pid"])
    tk.disconnect()
    assert not wait_gone([daemon], 1)
    tk.cli("secret", "remove", "db")
    assert wait_gone([daemon])


def test_a_secret_in_a_description_is_masked(tk):
    tk.call("secret_set", secret="db", value="correct horse")
    tk.start("db", description="uses correct horse")
    assert tk.list().terminals[0].description == "uses ********"


@pytest.mark.parametrize("shell", ["bash", "pwsh"])
def test_a_secret_in_a_programs_command_reaches_no_file(tk, shell):
    store(tk)
    tk.start("short", f"echo {VALUE}; sleep 100", shell=need(shell), until=r"\*")
    with pytest.raises(InvalidArgs, match="holds a secret"):
        tk.start("long", f"sleep 100 # {VALUE} {'x' * 40_000}", shell=shell)
    assert not files_holding(tk.home, VALUE)


def test_a_secret_in_a_directorys_name_is_in_no_reply_and_misplaces_no_command(tk):
    store(tk)
    (tk.project / VALUE).mkdir()
    tk.start("server", "sleep 100", cwd=VALUE, timeout=0)
    tk.run("main", "true")
    replies = [tk.run("main", "pwd", cwd=VALUE), tk.run("main", f"cd {VALUE}")]
    assert VALUE not in repr([replies, tk.list(), tk.history("main"), tk.history("server")])
    tk.run("main", "exit")
    with pytest.raises(Exited, match="Nothing ran"):
        tk.run("main", "pwd")
    assert tk.run("main", "pwd").output == f"{tk.project}\n"
