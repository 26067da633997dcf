"""`termkeep events` and `client.events()`."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.bench import Bench
from support.harness import TERMKEEP
from support.remotes import TOKEN, serve

import termkeep
from termkeep.daemon.news import journal
from termkeep.store.records import Entry

FIELDS = ["seq", "time", "terminal", "id", "workspace", "kind", "exit_code", "text"]


def printed(tk, *options):
    return [json.loads(line) for line in tk.cli("events", "--json", *options).stdout.splitlines()]


def test_a_workspaces_events_come_in_order_and_from_any_number(tk, gate, happened):
    server = f"{sys.executable} -m http.server 0 --bind 127.0.0.1"
    (port,) = tk.start("web", server, port=0).ports
    tk.run("main", "read -p 'Name? ' x; (exit 5)")
    tk.handoff("main", reason="Please answer", timeout=0)
    tk.send("main", "Ada")
    tk.stop(["web"], force=True)
    tk.another("far", workspace="elsewhere").exec("true")
    events = printed(tk)
    assert all(list(event) == FIELDS for event in events)
    assert [(one["terminal"], one["kind"], one["exit_code"], one["text"]) for one in events] == [
        ("web", "start", None, server),
        ("web", "port", None, str(port)),
        ("main", "start", None, ""),
        ("main", "input", None, "Name?"),
        ("main", "handoff", None, "Please answer"),
        ("main", "done", 5, "Name? Ada"),
        ("web", "exit", 137, ""),
    ]
    assert printed(tk, "--since", events[4]["seq"]) == events[5:]
    assert [one["seq"] for one in printed(tk, "--all")] == list(range(1, 10))
    assert tk.cli("events").stdout.splitlines()[-1].endswith(" web exit 137")
    assert "There is no event 99" in tk.cli("events", "--since", 99).stderr


def test_a_follower_goes_on_over_restarts_and_a_slow_one_holds_nothing_back(tk):
    tk.exec("exit 0")
    command = [TERMKEEP, "events", "--follow", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
        try:
            heard = [json.loads(follower.stdout.readline()) for _ in range(2)]
            for code in range(1, 4):
                tk.kill_daemon()
                tk.exec(f"exit {code}")
                tk.call("events")
            heard += [json.loads(follower.stdout.readline()) for _ in range(6)]
        finally:
            follower.kill()
    assert [event["seq"] for event in heard] == list(range(1, 9))
    assert [event["exit_code"] for event in heard if event["kind"] == "exit"] == [0, 1, 2, 3]


@pytest.mark.anyio
async def test_an_async_client_follows_over_a_remote_link(tk):
    url = serve(tk)
    tk.exec("exit 1")
    async with termkeep.AsyncClient(url=url, token=TOKEN, workspace=str(tk.project)) as client:
        events = client.events(since=1, follow=True)
        assert (await anext(events)).exit_code == 1
        tk.kill_daemon()
        tk.exec("exit 2")
        assert [(await anext(events)).kind for _ in range(2)] == ["start", "exit"]


def test_only_so_many_are_kept_and_a_reader_is_told(tk):
    tk.home.mkdir(mode=0o700)
    bench = Bench(tk.home)
    kept = journal.Journal(bench.storage, bench.vault, SimpleNamespace(publish=id), bench.clock)
    for number in range(journal.MAX_ENTRIES + 5):
        kept.add(Entry(0, 0, "old", "t1", str(tk.project), "error", None, f"error {number}"))
    bench.close()
    done = tk.cli("events", "--json", "--since", 2)
    assert done.stderr == "[3 earlier events are no longer kept]\n"
    numbers = [json.loads(line)["seq"] for line in done.stdout.splitlines()]
    assert numbers == list(range(6, journal.MAX_ENTRIES + 6))
    with termkeep.Client() as client, pytest.warns(match="5 earlier events"):
        assert next(client.events()).text == "error 5"
