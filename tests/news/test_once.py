"""News at its edges: never lost, never told twice, and never told once it is untrue."""

from types import SimpleNamespace

import pytest
from support.bench import Bench
from support.polling import eventually

from termkeep.daemon.events import Events
from termkeep.daemon.news.inboxes import MAX_FOLLOWED, Inboxes
from termkeep.daemon.news.journal import Journal
from termkeep.daemon.news.visits import Visit, Visits
from termkeep.store.records import Entry

STAY = "; exec sleep 600"


def told(reply):
    return [(one.terminal, one.kind, one.exit_code, one.text) for one in reply.others]


@pytest.mark.parametrize("remove", [False, True])
def test_a_stopped_terminal_neither_asks_nor_logs(tk, gate, happened, remove):
    tk.start("job", f"{gate.wait}echo 'ERROR: no disk'; read -p 'Retry? ' x", timeout=0)
    gate.open()
    happened("job", "input")
    assert told(tk.stop(["job"], remove=remove)) == told(tk.list()) == []


def test_a_question_that_gave_way_to_another_is_no_news(tk, gate, happened):
    script = "read -p 'First? ' x < /dev/tty & " + f"{gate.wait}kill $!; echo; read -p 'Second? ' x"
    tk.start("job", f"{gate.wait}{script}", timeout=0)
    gate.open()
    assert happened("job", "input").text == "First?"
    gate.open()
    assert happened("job", "input").text == "Second?"
    assert told(tk.list()) == [("job", "input", None, "Second?")]


@pytest.mark.parametrize("look", [{"grep": "up"}, {"since": 0, "max_bytes": 200}])
def test_a_look_that_did_not_show_an_error_does_not_swallow_it(tk, gate, happened, look):
    tk.start("web", f"echo up; {gate.wait}seq 500; echo 'ERROR: no table'{STAY}", until="up")
    gate.open()
    happened("web", "error")
    assert "ERROR" not in tk.read("web", **look).output
    assert told(tk.list()) == [("web", "error", None, "ERROR: no table")]


def test_an_error_that_a_reply_showed_amid_a_flood_is_no_news(tk, happened):
    reply = tk.start("web", f"seq 99999; echo 'ERROR: no table'; echo up{STAY}", until="up")
    assert "ERROR: no table" in reply.output
    happened("web", "error")
    assert told(tk.list()) == []


def test_an_error_after_a_burst_is_in_the_very_next_reply(tk, gate):
    tk.start("web", f"{gate.wait}seq 8000; echo 'ERROR: no table'; echo up{STAY}", timeout=0)
    gate.open()
    tk.another("watcher").wait(["web"], until="up")
    assert told(tk.list()) == [("web", "error", None, "ERROR: no table")]


@pytest.mark.parametrize("operation", ["run", "start"])
def test_an_end_while_a_long_reply_is_made_is_told(tk, operation):
    command = "seq 400000; echo nearly; sleep 0.01; (exit 3)"
    reply = getattr(tk, operation)("build", command, until="nearly\n")
    watcher = tk.another("watcher")
    eventually(lambda: watcher.list().terminals[0].exit_code == 3)
    codes = [reply.exit_code, *(one.exit_code for one in tk.list().others)]
    assert codes.count(3) == 1


def test_a_success_ends_the_last_error_for_good(tk, gate, happened):
    tk.run("main", f"{gate.wait}echo 'error: no rule'; (exit 2)", timeout=0)
    gate.open()
    happened("main", "done")
    assert tk.list().terminals[0].error == "error: no rule"
    tk.run("main", "true")
    assert tk.list().terminals[0].error is None
    tk.call("events")
    tk.kill_daemon()
    assert tk.list().terminals[0].error is None


def test_a_restart_of_the_daemon_repeats_no_event(tk):
    tk.run("main", "echo 'ERROR: no disk'; read -p 'Name? ' x")
    tk.handoff("main", reason="Please answer", timeout=0)
    before = tk.call("events")["events"]
    tk.kill_daemon()
    assert tk.list().terminals[0].handoff == "Please answer"
    assert tk.call("events")["events"] == before


def test_many_commands_do_not_push_out_a_remote_service(tmp_path):
    bench = Bench(tmp_path)
    journal = Journal(bench.storage, bench.vault, Events(), bench.clock)
    inboxes = Inboxes(SimpleNamespace(terminals={}), bench.storage, journal, Visits())
    inboxes.follow("agent", "box/t1")
    for number in range(MAX_FOLLOWED):
        inboxes.follow("agent", f"t{number}")
        journal.add(Entry(0, 0, "exec", f"t{number}", "here", "exit", 0, "", by="agent"))
    journal.add(Entry(0, 0, "box/db", "box/t1", "there", "exit", 3, "FATAL", far_seq=1))
    others, _ = inboxes.take(Visit("agent", 0), None, len)
    bench.close()
    assert [other.terminal for other in others] == ["box/db"]
