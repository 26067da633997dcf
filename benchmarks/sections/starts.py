"""From launch to the first useful answer: of an MCP server, of the CLI and of a shell."""

import contextlib
import time
from functools import partial

from benchmarks import install
from benchmarks.peers import MCP_SERVERS
from benchmarks.peers.bare import BarePty
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, milliseconds, take_turns, timed
from benchmarks.sandbox import Sandbox


def launch(server, sandbox):
    began = time.perf_counter()
    agent = server(sandbox)
    took = (time.perf_counter() - began) * 1000
    agent.mcp.process.kill()
    agent.mcp.process.wait()
    return took


def launch_cold(server, answered):
    with Sandbox() as sandbox:
        began = time.perf_counter()
        agent = server(sandbox)
        listed = (time.perf_counter() - began) * 1000
        answered.append(listed + milliseconds(agent.open_shell))
        return listed


def servers():
    with contextlib.ExitStack() as stack:
        trials = {}
        for server in MCP_SERVERS:
            sandbox = stack.enter_context(Sandbox())
            server(sandbox).open_shell()  # leaves any daemon warm
            trials[server.name] = partial(launch, server, sandbox)
        warm = take_turns(trials, rounds=3, turn=0.3, warm_up=False)
    yield Row("MCP launch to the tool list, daemon warm", "ms", warm, 1 / 5)
    python = [server.name for server in MCP_SERVERS if server.name in install.PYTHON_PEERS]
    answered = {server.name: [] for server in MCP_SERVERS}
    trials = {one.name: partial(launch_cold, one, answered[one.name]) for one in MCP_SERVERS}
    cold = take_turns(trials, rounds=3, warm_up=False)
    yield Row("MCP launch to the tool list, from cold", "ms", cold, 1, against=python)
    yield Row("MCP launch to a shell's first answer, from cold", "ms", answered, against=python)


def cli(sandbox):
    def run():
        check((output := sandbox.cli("run", "main", "echo hi")) == "hi\n", output)

    empty = timed(sandbox.run, install.program("termkeep", "python"), "-c", "")
    figures = take_turns({OURS: timed(run), "empty Python": empty}, turn=0.2)
    return Row("CLI `run` of `echo hi`", "ms", figures, 25, by="gap")


def shell(sandbox):
    client = sandbox.client()

    def start():
        took = milliseconds(lambda: check((reply := client.start("new")).state == "ready", reply))
        client.stop("new", force=True, remove=True)
        return took

    figures = take_turns({OURS: start, "bare PTY": timed(BarePty, sandbox)}, turn=0.1)
    return Row("`start` of bash, to its prompt", "ms", figures, 5, by="gap")


def measure(random):
    yield from servers()
    with Sandbox() as sandbox:
        yield cli(sandbox)
        yield shell(sandbox)
