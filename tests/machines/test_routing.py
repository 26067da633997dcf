"""Named remotes: what spans machines, what stays here, and what a broken one costs."""

import os
import random
import signal
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.keyrings import lock_keyring, use_keyring
from support.polling import eventually
from support.remotes import TOKEN
from support.rpc import StdioMcp

import termkeep

GATED = "until [ -e {0}/go ]; do sleep 0.02; done"


def test_remotes_are_kept_and_dialled_only_when_needed(tk, machine):
    far = machine("box")
    assert tk.cli("remote", "add", "never", "--via", "touch dialled").returncode == 0
    assert tk.run("box/main", "N=4").terminal == "box/main"
    assert tk.cli("remote", "list").stdout.split()[:5] == ["NAME", "LINK", "ROUTE", "box", "up"]
    assert stat.S_IMODE((tk.home / "remotes.json").stat().st_mode) == 0o600
    tk.kill_daemon()
    reply = eventually(lambda: tk.read("box/main"))
    assert tk.run(reply.id, "echo $N").output == "4\n"
    assert not os.path.exists("dialled")

    assert tk.cli("remote", "remove", "box").returncode == 0
    with pytest.raises(termkeep.NotFound, match=r"no remote 'box'.*Remotes: never"):
        tk.run("box/main", "true")
    assert [one.state for one in far.list().terminals] == ["ready"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("add a/b --via ssh", "cannot be a remote's name"),
        ("add box", "needs one of --via and --url"),
        ("add box --url https://localhost --install", "--install needs --via"),
        ("add box --url https://localhost", "no token"),
        ("add box --url localhost:1", "not the address"),
        ("add box --via '", "is no command"),
        ("remove box", "no remote 'box'"),
    ],
)
def test_a_bad_remote_is_refused(tk, words, cause):
    done = tk.cli("remote", *words.split())
    assert done.returncode == 125 and cause in done.stderr


@pytest.mark.parametrize("damaged", ['{"box": ', '{"box": {"vai": "env"}}'])
def test_a_damaged_file_of_remotes_is_named_and_left_alone(tk, damaged):
    tk.home.mkdir(0o700)
    (tk.home / "remotes.json").write_text(damaged)
    assert tk.run("main", "true").exit_code == 0
    assert "remotes.json cannot be read" in tk.cli("remote", "add", "b", "--via", "env").stderr
    assert (tk.home / "remotes.json").read_text() == damaged


@pytest.mark.parametrize("saved", ["", '\ufeff{\r\n  // mine\r\n  "a": {"via": "env"},\r\n}\r\n'])
def test_a_file_of_remotes_as_people_save_it(tk, saved):
    tk.home.mkdir(0o700)
    (file := tk.home / "remotes.json").write_bytes(saved.encode())
    tk.call("remote_add", remote="b", via="env")
    assert [one["name"] for one in tk.call("remote_list")["remotes"]] == ["a", "b"][not saved :]
    tk.call("remote_remove", remote="b")
    assert file.read_bytes() == (saved[1:] or "{}\n").encode()


def test_secrets_and_environment_stay_here(tk, machine, monkeypatch):
    monkeypatch.setenv("NEAR_TOKEN", "only-near")
    far = machine("box")  # its command passes on all that it is given
    tk.call("secret_set", secret="db", value="near-secret")
    caller = tk.another("agent")
    seen = caller.exec("env; pwd", machine="box", env={"GIVEN": "yes"}).output
    assert "GIVEN=yes" in seen and seen.endswith(f"{far.project}\n") and "only-near" not in seen
    with pytest.raises(termkeep.NotFound, match="box: There is no secret"):
        caller.run("box/main", "echo $K", env={"K": "secret:db"})
    assert "only-near" not in (tk.home / "remotes.json").read_text()


def test_a_secret_of_this_machine_is_masked_in_a_remotes_replies_and_events(tk, machine):
    far = machine("box")
    (far.project / "settings").write_text("key=near-secret\n")
    for name, value in {"db": "near-secret", "word": "exited"}.items():
        tk.call("secret_set", secret=name, value=value)
    reply = tk.exec("cat settings; exit 1", machine="box")
    assert (reply.output, reply.state) == ("key=********\n", "exited")
    told = tk.cli("events").stdout + repr([tk.list(), tk.screen(reply.id)])
    assert "key=********" in told and "near-secret" not in told
    tk.run("box/main", "echo near-secret; sleep 100", until="near")
    with pytest.raises(termkeep.Busy, match=r"echo \*{8}; sleep") as refused:
        tk.run("box/main", "true")
    assert "near-secret" not in refused.value.hint


@pytest.fixture
def printed_meanwhile(tk, machine, monkeypatch):
    """A remote that has printed a saved secret of this machine, whose daemon has stopped."""
    far = machine("box")
    tk.cli("daemon", "stop")
    use_keyring(tk, monkeypatch)
    tk.call("secret_set", secret="db", value="near-secret", save=True)
    tk.run("box/main", "true")
    tk.disconnect()
    tk.cli("daemon", "stop")
    far.exec("echo key=near-secret; exit 1")
    far.run("main", "echo key=near-secret; sleep 100", until="key=")
    return far


@pytest.mark.parametrize("first", [["events"], ["list", "--json"], ["interrupt", "box/main"]])
def test_a_saved_secret_is_masked_in_the_first_word_from_a_remote(tk, printed_meanwhile, first):
    told = tk.cli(*first).stdout
    eventually(lambda: "key=********" in tk.cli("events").stdout)
    assert "near-secret" not in told + tk.cli("events").stdout


def test_a_locked_keyring_keeps_back_a_remotes_words_but_not_a_stop(
    tk, printed_meanwhile, monkeypatch
):
    lock_keyring(monkeypatch)
    with pytest.raises(termkeep.InvalidArgs, match=r"Nothing ran.*secret remove db"):
        tk.read("box/main")
    with pytest.raises(termkeep.InvalidArgs, match="box has done it, but its reply is kept back"):
        tk.stop(["box/main"], force=True)
    assert printed_meanwhile.read("main").state == "exited"
    assert "keyring" in tk.list().remotes[0].problem
    assert "key=" not in tk.cli("events").stdout

    tk.cli("daemon", "stop")
    use_keyring(tk, monkeypatch)
    eventually(lambda: "key=********" in tk.cli("events").stdout)


def test_a_remotes_news_resumes_once_the_keyring_is_unlocked(tk, printed_meanwhile):
    ring = tk.user / "ring.json"
    locked = ring.rename(tk.user / "locked")
    with pytest.raises(termkeep.InvalidArgs, match="Nothing ran"):
        tk.run("main", "true")
    assert "key=" not in tk.cli("events").stdout
    locked.rename(ring)
    printed_meanwhile.interrupt("main")
    (news,) = eventually(lambda: tk.run("main", "true").others)
    assert (news.terminal, news.exit_code) == ("box/main", 130)


def test_a_wait_spans_machines_and_the_losers_stay_unread(tk, machine):
    machine("a"), machine("b")
    names = ["a/job", "b/job", "job"]
    for name in names:
        os.makedirs(folder := tk.project / "gates" / name)
        tk.run(name, f"{GATED.format(folder)}; echo {name}; (exit 3)", timeout=0)
    assert tk.wait(names, timeout=0.05).why == "timeout"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(tk.wait, names)
        (tk.project / "gates/b/job/go").touch()
        first = waiting.result()
    assert (first.terminal, first.why, first.exit_code) == ("b/job", "done", 3)
    assert first.output == "b/job\n"

    for name in "a/job", "job":
        (tk.project / "gates" / name / "go").touch()
        tk.another("witness").wait([name])
    rest = [tk.wait(), tk.wait()]
    assert {one.terminal: one.output for one in rest} == {"a/job": "a/job\n", "job": "job\n"}
    assert tk.wait(timeout=0.05).why == "timeout"

    tk.run("a/job", "sleep 0.1; echo BUILD OK; sleep 600", timeout=0)
    matched = tk.wait(names, until="BUILD OK")
    assert (matched.terminal, matched.why) == ("a/job", "match")
    with pytest.raises(termkeep.NotFound, match="b: There is no terminal 'typo'"):
        tk.wait(["a/job", "b/typo"])


def test_far_news_comes_once_in_others_and_in_events(tk, machine):
    far = machine("box")
    tk.start("box/db", f"{GATED.format(far.project)}; echo FATAL: lock exists; exit 3", timeout=0)
    assert tk.run("box/ask", "read -p 'Sure? ' x").why == "input"
    tk.start("box/mine", "sleep 600", timeout=0)
    tk.stop(["box/mine"])
    assert tk.run("main", "true").others == []
    tk.cli("daemon", "restart")
    (far.project / "go").touch()
    (news,) = eventually(lambda: tk.read("main").others)
    assert (news.terminal, news.kind, news.exit_code) == ("box/db", "exit", 3)
    assert news.text == "FATAL: lock exists"
    assert tk.read("box/ask").others == []
    with termkeep.Client() as client:
        events = [(one.terminal, one.kind) for one in client.events() if "db" in one.terminal]
    assert [one for one in events if one[1] != "error"] == [("box/db", "start"), ("box/db", "exit")]
    tk.stop(["box/db"], remove=True)
    assert "FATAL" not in tk.cli("events").stdout


def test_a_remote_that_hangs_or_is_down_delays_nothing_else(tk, machine):
    slow, _ = machine("slow"), machine("fine")
    tk.call("remote_add", remote="down", via="false")
    for name in "slow/main", "fine/main", "main":
        tk.run(name, "true")
    eventually(lambda: len(tk.list().terminals) == 3)
    pid = slow.status()["pid"]
    os.kill(pid, signal.SIGSTOP)
    try:
        with ThreadPoolExecutor() as pool:
            stuck = pool.submit(tk.run, "slow/main", "true", timeout=0.1)
            listed = tk.list()
            states = {one.name: one.state for one in listed.remotes}
            assert (states["slow"], states["down"]) == ("slow", "down")
            marks = {one.name: one.unreachable for one in listed.terminals}
            assert (marks["main"], marks["slow/main"]) == (False, True)
            tk.run("fine/main", "sleep 0.1; echo fine", timeout=0)
            reply = tk.wait(["slow/main", "down/main", "fine/main"])
            assert reply.output == "fine\n"
            assert "slow: " in str(stuck.exception()) and "does not answer" in str(
                stuck.exception()
            )
    finally:
        os.kill(pid, signal.SIGCONT)
    assert "[remote down is down: `false` ended with code 1" in tk.cli("list").stderr
    with pytest.raises(termkeep.Unreachable, match="down: `false` ended"):
        tk.run("down/main", "true", timeout=600)
    assert tk.run("slow/main", "echo back").output == "back\n"


def test_stop_all_ends_only_the_callers_own_far_terminals(tk, machine):
    far = machine("box")
    tk.call("remote_add", remote="down", via="false")
    far.start("theirs", "sleep 600", timeout=0)
    far.disconnect()
    for name in "box/mine", "mine":
        tk.start(name, "sleep 600", timeout=0)
    stopped = tk.stop(all=True)
    assert (stopped.stopped, stopped.spared) == (["mine", "box/mine"], ["box/theirs"])
    assert stopped.unreachable == ["down"]


def test_a_remote_that_leads_back_here_is_listed_once(tk):
    tk.call("remote_add", remote="me", via=f"env TERMKEEP_HOME={tk.home}")
    tk.run("main", "true")
    assert eventually(lambda: [one.name for one in tk.list().terminals][1:]) == ["me/main"]
    tk.call("remote_remove", remote="me")


def test_a_far_run_is_picked_up_by_the_next_daemon_here(tk, machine):
    far = machine("box")
    command = f"echo began; {GATED.format(far.project)}; echo x >> count; echo ended"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(tk.another("agent").run, "box/job", command)
        eventually(lambda: far.list().terminals and "began" in far.read("job", since=0).output)
        tk.kill_daemon()
        (far.project / "go").touch()
        assert running.result().output == "began\nended\n"
    assert (far.project / "count").read_text() == "x\n"


def test_mcp_keeps_its_limits_and_export_its_text(tk, machine):
    machine("box")
    with StdioMcp() as mcp:
        assert len(mcp.tool("run", terminal="box/main", command="seq 100000")) < 9000
    assert tk.cli("export", "box/main", "--command", "1").stdout.split()[-1] == "100000"
    assert tk.history("box/main").commands[0].who == "mcp"


def test_fifty_cuts_under_input_on_two_machines_lose_and_double_nothing(tk, machine):
    def type_through_cuts(name, far):
        chance, caller, relay = random.Random(name), tk.another(name), far.relay
        caller.start(f"{name}/sink", f"cat > {far.project}/typed")
        lines = [f"{number} {'x' * chance.randrange(600, 3000)}" for number in range(50)]
        for number, line in enumerate(lines):
            size, direction = [(len(line), "up"), (1, "down"), (100, "down")][number % 3]
            relay.cut_after(chance.randrange(size), direction, half_open=chance.random() < 0.5)
            caller.send(f"{name}/sink", line)
        assert relay.cuts == 50
        caller.send(f"{name}/sink", keys=["C-d"])
        assert caller.wait([f"{name}/sink"]).exit_code == 0
        assert (far.project / "typed").read_text().splitlines() == lines

    with ThreadPoolExecutor() as pool:
        machines = {name: machine(name, flaky=True) for name in "ab"}
        list(pool.map(type_through_cuts, machines, machines.values()))


def test_an_answer_that_names_no_terminal_does_not_run_here(tk, machine):
    machine("box")
    with StdioMcp() as mcp:
        mcp.tool("run", command="true")
        mcp.tool("exec", command="read -sp 'Password: ' x; echo ${#x}", machine="box")
        assert "may be meant for box/exec" in mcp.tool("send", text="hunter2")
        assert mcp.tool("send", terminal="box/exec", text="hunter2").endswith("7\n")
        assert "exit 0" in mcp.tool("send", text="true")
    assert [one.text for one in tk.history("main").commands] == ["true", "true"]


def test_a_call_that_is_redialling_does_not_stay_for_a_more_patient_one(tk, machine):
    far = machine("box", flaky=True)
    with termkeep.Client(url=f"http://127.0.0.1:{far.relay.port}", token=TOKEN) as direct:
        direct.list()
        far.relay.open.clear()
        far.relay.cut()
        with ThreadPoolExecutor() as pool:
            hasty = pool.submit(direct.run, "other", "true", timeout=2)
            eventually(lambda: direct._connection._pumping.locked() or hasty.done())
            patient = pool.submit(direct.run, "main", "echo back", timeout=600)
            assert "Cannot reach" in str(hasty.exception(timeout=30))
            far.relay.open.set()
            assert patient.result().output == "back\n"


def test_a_direct_call_to_a_machine_that_went_down_ends_with_its_timeout(tk, machine):
    far = machine("box", flaky=True)
    with termkeep.Client(url=f"http://127.0.0.1:{far.relay.port}", token=TOKEN) as direct:
        direct.list(), tk.list()
        far.relay.open.clear()
        far.relay.cut()
        with ThreadPoolExecutor() as pool:
            patient = pool.submit(direct.run, "main", "echo back", timeout=600)
            for client, name in (direct, "other"), (tk, "box/other"):
                with pytest.raises(termkeep.TermkeepError, match="Cannot reach"):
                    client.run(name, "true", timeout=0.5)
            far.relay.open.set()
            assert patient.result().output == "back\n"


def test_nor_does_that_answer_run_here_after_a_restart(tk, machine):
    machine("box")
    with StdioMcp() as mcp:
        mcp.tool("run", command="true")
        mcp.tool("run", terminal="box/main", command="read -sp 'Password: ' x")
        tk.cli("daemon", "restart")
        assert "may be meant for box/main" in mcp.tool("send", text="hunter2")
    assert [one.text for one in tk.history("main").commands] == ["true"]


def test_a_far_question_that_comes_later_is_guarded_and_notified(tk, machine):
    far, told = machine("box"), tk.user / "told"
    command = f"echo $TERMKEEP_EVENT_KIND $TERMKEEP_EVENT_TERMINAL >> {told}"
    (tk.home / "config.toml").write_text(f"notify_command = '{command}'")
    far.run("past", "true")
    far.handoff("past", reason="long over", timeout=0)
    far.stop(["past"])
    with StdioMcp() as mcp:
        line = f"{GATED.format(far.project)}; read -sp 'Password: ' x"
        mcp.tool("run", terminal="box/main", command=line, timeout=0)
        mcp.tool("run", command="cat", timeout=0)
        (far.project / "go").touch()
        eventually(lambda: told.exists() and "password" in told.read_text())
        assert told.read_text() == "password box/main\n"
        assert "may be meant for box/main" in mcp.tool("send", text="hunter2")


@pytest.mark.parametrize("what", ["terminal", "remote"])
def test_what_is_removed_there_leaves_no_text_here(tk, machine, what):
    far = machine("box")
    tk.start("box/db", "sleep 600 # private-word", timeout=0)
    assert "private-word" in tk.cli("events").stdout
    if what == "terminal":
        far.stop(["db"], remove=True)
    else:
        tk.call("remote_remove", remote="box")
    eventually(lambda: "private-word" not in tk.cli("events").stdout)
    files = [path for path in tk.home.iterdir() if path.is_file()]
    assert [path for path in files if b"private-word" in path.read_bytes()] == []
