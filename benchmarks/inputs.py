"""Seeded work for terminals to do."""

import re
import shutil
from pathlib import Path

from benchmarks.rounds import check

_WORDS = ["parser", "socket", "index", "render", "cache", "worker", "schema", "token", "queue"]


def log_line(random):
    path = "/".join(random.choices(_WORDS, k=random.randint(1, 4)))
    return f"{random.randrange(10**9):09} INFO served /{path} in {random.randint(1, 900)} ms\n"


def build_line(random):
    path = "/".join(random.choices(_WORDS, k=random.randint(1, 4))) + f"{random.randrange(10**6)}.c"
    if random.random() < 0.2:
        place = f"{path}:{random.randint(1, 900)}:"
        return f"\x1b[1m{place}\x1b[0m \x1b[1;35mwarning:\x1b[0m unused \x1b[1m'size'\x1b[0m\n"
    return (
        f"[{random.randint(0, 100):3}%] \x1b[32mBuilding C object\x1b[0m \x1b[1m{path}.o\x1b[0m\n"
    )


def text(random, line, megabytes):
    """Whole lines, the last of which occurs only once."""
    size = int(megabytes * 1e6)
    block = "".join(line(random) for _ in range(min(size // 40, 20_000)))
    whole = (block * (size // len(block) + 1))[:size]
    return whole[: whole.rindex("\n") + 1] + f"finished {random.randrange(10**9)}\n"


def uncoloured(coloured):
    return re.sub(r"\x1b\[[\d;]*m", "", coloured)


def job(sandbox, random, name):
    """The command that runs one of jobs.py in the sandbox, and the token that it will print."""
    token = str(random.randrange(10**8, 10**9))
    shutil.copy(Path(__file__).with_name("jobs.py"), sandbox.home)
    (sandbox.home / "token").write_text(token)
    return f"python3 jobs.py {name}", token


def fill(sandbox, terminal, random, megabytes):
    """Makes a log of that size the terminal's latest command, which other readers have not had."""
    log = text(random, log_line, min(megabytes, 10))
    (sandbox.home / "log").write_text(log)
    command = "cat" + " log" * max(1, megabytes // 10)
    reply = sandbox.client().run(terminal, command, max_bytes=100, timeout=200)
    check(reply.exit_code == 0 and reply.offset > megabytes * 1e6, reply)
    return log.splitlines()[-1]


def crowd(client, terminals):
    for number in range(terminals):
        check((reply := client.start(f"idle-{number}")).state == "ready", reply)
