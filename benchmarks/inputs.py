"""Seeded output for terminals to carry."""

import re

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
