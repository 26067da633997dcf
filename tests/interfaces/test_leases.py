"""What the daemon does with a remote client's requests, frame by frame."""

import asyncio
from types import SimpleNamespace

import pytest
from support.polling import eventually

from termkeep.api import control, wire
from termkeep.api.errors import OutcomeUnknown
from termkeep.api.operations import Send
from termkeep.client.channel import Channel
from termkeep.client.route import Local
from termkeep.daemon import timing
from termkeep.daemon.news.visits import Visit
from termkeep.daemon.rpc import leases
from termkeep.daemon.rpc.leases import MAX_UNLINKED
from termkeep.version import __version__

GATED = "until [ -e go ]; do sleep 0.02; done; echo ended"


class Link:
    def __init__(self, tk, **hello):
        self.channel = Channel(Local(str(tk.home)).dial(start=True))
        own = {"version": __version__, "reader": "far", "workspace": str(tk.project)}
        self.channel.send(wire.encode(own | {"remote": True} | hello))
        self.lease = self.hear()["lease"]

    def tell(self, id, op, **arguments):
        self.channel.send(wire.encode({"id": id, "op": op, "args": arguments}))

    def hear(self):
        return wire.decode(self.channel.receive())

    def ask(self, id, op, **arguments):
        self.tell(id, op, **arguments)
        answer = self.hear()
        assert answer["id"] == id
        return answer.get("reply") or answer["error"]

    def drop(self):
        """Returns once the daemon has let go."""
        self.channel.send(b"no frame\n")
        while self.channel.receive():
            pass
        self.channel.close()


@pytest.fixture
def link(tk):
    links = []
    yield lambda **hello: links.append(Link(tk, **hello)) or links[-1]
    for one in links:
        one.channel.close()


def test_an_answer_is_kept_until_the_client_has_it(link):
    first = link()
    made = first.ask("a", "exec", command="echo $$")
    refused = first.ask("b", "read", terminal="later")
    first.ask("c", "start", terminal="later")
    second = link(lease=first.lease, resent={"a": 1, "b": 1})
    assert first.channel.receive() == b""
    assert second.ask("a", "exec", command="echo $$") == made
    assert second.ask("b", "read", terminal="later") == refused
    assert second.ask("c", "start", terminal="later")["code"] == "name_taken"
    second.channel.send(control.forget("a"))
    assert second.ask("a", "exec", command="echo $$")["id"] != made["id"]


def test_what_was_sent_under_a_lost_lease_stays_in_doubt(link, tk):
    first = link()
    first.channel.send(control.GOODBYE)
    assert first.channel.receive() == b""
    second = link(lease=first.lease, resent={"a": 1})
    third = link(lease=second.lease, resent={"a": 2})
    assert first.lease != second.lease == third.lease
    assert third.ask("a", "exec", command="true")["code"] == "outcome_unknown"
    assert tk.list().terminals == []


def test_leases_with_no_link_are_bounded_and_the_empty_ones_go_first(link, tk):
    holding, empty = link(), link()
    made = holding.ask("a", "exec", command="true")
    holding.drop()
    empty.drop()
    for _ in range(MAX_UNLINKED):
        Link(tk).drop()
    assert link(lease=empty.lease).lease != empty.lease
    assert link(lease=holding.lease, resent={"a": 1}).ask("a", "exec", command="true") == made


@pytest.mark.parametrize("remote", [True, False])
def test_a_resent_wait_keeps_its_deadline(link, tk, remote):
    tk.start("job", "sleep 600", timeout=0)
    again = link(remote=remote, resent={"a": 3600})
    assert again.ask("a", "wait", terminals=["job"], timeout=3600)["why"] == "timeout"


def test_nothing_is_begun_or_read_for_a_client_with_no_link(link, tk):
    tk.run("job", "true")
    first = link()
    first.tell("front", "run", terminal="job", command=GATED)
    eventually(lambda: len(tk.history("job").commands) == 2)
    first.tell("queued", "run", terminal="job", command="echo late")
    tk.start("other", GATED, timeout=0)
    first.tell("wait", "wait", terminals=["other"])
    first.ask("list", "list")
    first.drop()
    (tk.project / "go").touch()
    assert tk.wait(["other"]).exit_code == 0
    assert tk.wait(["job"]).exit_code == 0
    tk.run("job", "true")
    assert [one.text for one in tk.history("job").commands] == ["true", GATED, "true"]
    assert tk.another("far").read("other").output == "ended\n"

    second = link(lease=first.lease, resent={"front": 1, "queued": 1})
    assert second.ask("front", "run", terminal="job", command=GATED)["output"] == "ended\n"
    assert second.ask("queued", "run", terminal="job", command="echo late")["output"] == "late\n"


@pytest.mark.parametrize("comes_back", [False, True])
def test_a_reply_counts_as_read_only_if_its_client_comes_back(link, tk, comes_back):
    tk.run("job", "true")
    first, command = link(), f"{GATED}; (exit 3)"
    first.tell("a", "run", terminal="job", command=command)
    eventually(lambda: len(tk.history("job").commands) == 2)
    first.drop()
    (tk.project / "go").touch()
    assert tk.wait(["job"]).exit_code == 3
    successor = tk.another("far")
    if comes_back:
        reply = link(lease=first.lease, resent={"a": 1}).ask(
            "a", "run", terminal="job", command=command
        )
        assert (reply["output"], reply["exit_code"], reply["others"]) == ("ended\n", 3, [])
        assert (successor.list().others, successor.read("job").output) == ([], "")
    else:
        assert [(one.kind, one.exit_code) for one in successor.list().others] == [("done", 3)]
        reply = successor.wait(["job"])
        assert (reply.output, reply.exit_code) == ("ended\n", 3)


def test_a_lease_expires_with_its_calls_unless_a_link_comes_back(monkeypatch):
    monkeypatch.setattr(timing, "LEASE", 0.0)
    caller = SimpleNamespace(interface="python")  # all that a lease asks of one

    async def begin(table):
        """A `send` that never ends, on a link of its own."""
        lease, begun = table.take(None, caller, ()), asyncio.Event()

        async def carry_out(*_):
            begun.set()
            await asyncio.Event().wait()

        held = lease.hold((), lambda: None)
        call = SimpleNamespace(request="a", queued=False, visit=Visit("far"))
        answer = asyncio.create_task(held.answer(call, Send("main", "x"), carry_out))
        await begun.wait()
        return held, answer

    async def scenario():
        table = leases.Leases(None, timing.Clock())
        (back, kept), (gone, lost) = await begin(table), await begin(table)
        back.release()
        gone.release()
        table.take(back.lease.token, caller, ["a"]).hold(["a"], lambda: None)
        with pytest.raises(OutcomeUnknown):
            await asyncio.wait_for(lost, 30)
        assert not kept.done()
        assert (list(table.by_token.values()), table.unlinked) == ([back.lease], {})
        assert table.take(gone.lease.token, caller, ["a"]).orphans == {"a"}

    asyncio.run(scenario())
