"""How late an MCP reply is, after a program that was silent for up to a second needs attention."""

import time
from functools import partial

from benchmarks import inputs
from benchmarks.peers import Termkeep
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, take_turns
from benchmarks.sandbox import Sandbox


def measure(random):
    with Sandbox() as sandbox:
        agent = Termkeep(sandbox)

        def lateness(job, status, **condition):
            command, _ = inputs.job(sandbox, random, job)
            reply = agent.mcp.call("terminal_run", command=command, **condition)
            late = time.monotonic() - float((sandbox.home / "moment").read_text())
            check(status in reply.partition("\n")[0], reply)
            agent.interrupt()
            return late * 1000

        for work, trial, target in [
            ("A prompt is reported", partial(lateness, "prompt", "waiting for input"), 25),
            ("A port is reported", partial(lateness, "port", "port open", port=0), 100),
        ]:
            yield Row(work, "ms", take_turns({OURS: trial}, rounds=11), target, by="value")
