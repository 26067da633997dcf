"""Contenders take turns at one piece of work, so that the machine's moods fall on all alike."""

import statistics
import time
from collections import defaultdict


class Wrong(Exception):
    """A wrong answer, which has no time."""


def check(right, answer):
    if not right:
        raise Wrong(repr(answer)[-200:])


def milliseconds(job, *arguments):
    began = time.perf_counter()
    job(*arguments)
    return (time.perf_counter() - began) * 1000


def timed(job, *arguments):
    return lambda: milliseconds(job, *arguments)


def take_turns(trials, rounds=7, turn=0.0, warm_up=True):
    """By contender, one figure a round, or the text of its wrong answer.

    A trial returns a figure. Within a turn it is repeated for `turn` seconds, and the median kept.
    """
    figures, wrong = defaultdict(list), {}
    names = list(trials)
    for number in range(-warm_up, rounds):
        first = number % len(names)
        for name in names[first:] + names[:first]:
            if name in wrong:
                continue
            try:
                deadline = time.monotonic() + turn
                batch = [trials[name]()]
                while time.monotonic() < deadline:
                    batch.append(trials[name]())
            except Wrong as answer:
                wrong[name] = str(answer)
            else:
                if number >= 0:
                    figures[name].append(statistics.median(batch))
    return {name: wrong.get(name, figures[name]) for name in names}
