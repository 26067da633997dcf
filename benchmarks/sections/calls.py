"""A warm call over MCP, from the request to the checked answer."""

import contextlib
import re

from benchmarks import inputs
from benchmarks.peers import MCP_SERVERS
from benchmarks.peers.terminalcp import HastyTerminalcp
from benchmarks.results import OURS, Row
from benchmarks.rounds import check, take_turns, timed
from benchmarks.sandbox import Sandbox

HASTY = "hasty terminalcp"


def echo(agent):
    text, code = agent.run("echo hi")
    check(code == 0 and re.search(r"(?m)(^|\r)hi\s*$", text), text)


def cat(agent, lines):
    text, code = agent.run_uncut("cat log", lines.count("\n"))
    check(code == 0 and lines.rstrip() in text.replace("\r", ""), text)


def multiply(agent, random):
    left, right = random.randrange(10**6), random.randrange(10**6)
    agent.ask(f"{left} * {right}", rf"{left * right}\s+>>>")


def measure(random):
    lines = inputs.text(random, inputs.log_line, 0.05)
    with contextlib.ExitStack() as stack:
        agents = {}
        for name, server in [*((one.name, one) for one in MCP_SERVERS), (HASTY, HastyTerminalcp)]:
            sandbox = stack.enter_context(Sandbox())
            (sandbox.home / "log").write_text(lines)
            agents[name] = server(sandbox)
            agents[name].open_shell()

        def rows(work, job, *arguments, best=None, cleat=None, rounds=5):
            trials = {name: timed(job, agent, *arguments) for name, agent in agents.items()}
            figures = take_turns(trials, rounds, turn=0.15)
            advised = {name: times for name, times in figures.items() if name != HASTY}
            yield Row(work, "ms", advised, best)
            if cleat:
                yield Row(work, "ms", {name: figures[name] for name in (OURS, "cleat")}, cleat)
            yield Row(work, "ms", {name: figures[name] for name in (OURS, HASTY)})

        yield from rows("MCP `run` of `echo hi`", echo, best=1 / 3, cleat=1 / 2, rounds=35)
        yield from rows("MCP `run` that prints 50 KB", cat, lines, rounds=3)
        for agent in agents.values():
            # That looks at the screen. After so much output, libtmux-mcp's stream can miss a line.
            agent.open_editor("python3 -q", ">>>")
        yield from rows("REPL round trip over MCP", multiply, random, best=1 / 10, cleat=1 / 40)
