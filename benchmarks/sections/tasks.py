"""Six everyday tasks, scripted once and done through each server with its default reply sizes."""

import re
import socket
from concurrent.futures import ThreadPoolExecutor
from random import Random

from benchmarks import inputs
from benchmarks.peers import MCP_SERVERS
from benchmarks.results import OURS, Line
from benchmarks.rounds import Wrong, check
from benchmarks.sandbox import Sandbox


def long_build(agent, sandbox, random):
    command, token = inputs.job(sandbox, random, "build")
    text, code = agent.run(command)
    check(code == 0 and f"built app-{token}" in text, text)


def dev_server(agent, sandbox, random):
    command, token = inputs.job(sandbox, random, "server")
    announced = r"on port (\d+)\."
    address = "127.0.0.1", int(re.search(announced, agent.serve(command, announced))[1])
    with socket.create_connection(address) as visit:
        visit.recv(1)
    agent.watch(f"GET /{token} 200")
    agent.interrupt()
    check(agent.run("true")[1] == 0, "the shell is not back")


def installer(agent, sandbox, random):
    command, token = inputs.job(sandbox, random, "installer")
    agent.launch(command, "Project name:")
    agent.enter(token, "Licence")
    agent.enter("ISC", "Write the files")
    text, code = agent.finish("y")
    check(code == 0 and (sandbox.home / "installed").read_text() == f"{token} ISC y", text)


def repl(agent, sandbox, random):
    size = random.randrange(1000, 9999)
    agent.launch("python3 -q", ">>>")
    agent.enter(f"squares = [n * n for n in range({size})]", ">>>")
    agent.enter("sum(squares)", rf"{sum(n * n for n in range(size))}\s+>>>")
    agent.enter("squares[10**6]", r"IndexError.*\s+>>>")
    text, code = agent.finish("exit(3)")
    check(code == 3, text)


def vim_edit(agent, sandbox, random):
    old, new = (f"{random.randrange(10**8, 10**9)}" for _ in range(2))
    file = sandbox.home / "app.conf"
    file.write_text(before := "".join(f"option{n} = on\n" for n in range(15)) + f"key = {old}\n")
    agent.open_editor("vim app.conf", old)
    agent.edit(f":%s/{old}/{new}/", f"key = {new}")
    text, code = agent.finish(":wq")
    check(code == 0 and file.read_text() == before.replace(old, new), text)


def failing_tests(agent, sandbox, random):
    command, token = inputs.job(sandbox, random, "tests")
    text, code = agent.run(command)
    if token not in text:
        text += agent.search("AssertionError")
    check(code == 1 and f"total is {token}" in text and "1 failed" in text, text)


# A step is one thing that the agent must do or learn.
TASKS = {
    "Long build": (long_build, 1),
    "Dev server": (dev_server, 4),
    "Installer's prompts": (installer, 4),
    "REPL": (repl, 5),
    "Edit in vim": (vim_edit, 3),
    "Noisy failing tests": (failing_tests, 1),
}


def attempt(server, task, seed):
    """Calls and reply bytes, from a shell that is already open; or the wrong answer."""
    with Sandbox() as sandbox:
        agent = server(sandbox)
        agent.open_shell()
        agent.pause = 1.0  # about a model's turn, and not counted as a call
        agent.mcp.calls = agent.mcp.reply_bytes = 0
        try:
            task(agent, sandbox, Random(seed))
        except Wrong as answer:
            return str(answer)
        return [agent.mcp.calls, agent.mcp.reply_bytes]


def line(work, steps, costs):
    right = {name: cost for name, cost in costs.items() if not isinstance(cost, str)}
    met = OURS in right
    if met and (peers := [cost for name, cost in right.items() if name != OURS]):
        best = map(min, zip(*peers, strict=True))
        halved = all(ours <= theirs / 2 for ours, theirs in zip(right[OURS], best, strict=True))
        met = halved or right[OURS][0] <= steps
    cells = {name: "{} / {:,}".format(*right[name]) if name in right else "wrong" for name in costs}
    return Line({"calls / reply bytes": work, "steps": str(steps)} | cells, met, costs)


def measure(random):
    # Nothing here is timed and most of it is waiting, so the servers work side by side.
    with ThreadPoolExecutor(len(MCP_SERVERS)) as pool:
        for work, (task, steps) in TASKS.items():
            seed = random.random()
            begun = {one.name: pool.submit(attempt, one, task, seed) for one in MCP_SERVERS}
            yield line(work, steps, {name: cost.result() for name, cost in begun.items()})
