"""What news costs a reply that has none, and how soon an event reaches a follower."""

import time
from functools import partial

from benchmarks import inputs
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, take_turns, timed
from benchmarks.sandbox import Sandbox

ALONE = "a reader of one terminal"


def echo(client, terminal):
    reply = client.run(terminal, "echo hi")
    check((reply.output, reply.others) == ("hi\n", []), reply)


def lateness(sandbox, random, kind):
    """From the moment that the program notes, just before it acts, to the follower's event."""
    client = sandbox.client()
    since = max((event.seq for event in client.events()), default=0)
    command, _ = inputs.job(sandbox, random, {"input": "prompt"}.get(kind, kind))
    client.start("job", command, replace=True, timeout=0)
    events = client.events(since, follow=True)
    next(event for event in events if event.kind == kind and event.exit_code in (None, 3))
    return (time.monotonic() - float((sandbox.home / "moment").read_text())) * 1000


def measure(random):
    with Sandbox() as sandbox:
        many, one = sandbox.client(), sandbox.client()
        inputs.crowd(many, 499)
        time.sleep(1)  # until the daemon has left the new shells alone
        trials = {OURS: timed(echo, many, "main"), ALONE: timed(echo, one, "main")}
        figures = take_turns(trials, rounds=61, turn=0.05)
        yield Row("`run` by a reader of 500 terminals, with no news", "ms", figures, 1.05)
    with Sandbox() as sandbox:
        for kind, what in [("exit", "An exit"), ("error", "An error"), ("input", "A question")]:
            figures = take_turns({OURS: partial(lateness, sandbox, random, kind)}, rounds=7)
            yield Row(f"{what} reaches a follower", "ms", figures, 50, by="value")
