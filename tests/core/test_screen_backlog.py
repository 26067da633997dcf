"""Skipping what scrolls away changes nothing that can be seen."""

import random

import pytest

from termkeep.core.screen import Screen
from termkeep.core.screen.backlog import WORTHWHILE

WORDS = ["word ", "漢字", "\t", "\r", "\x1b[K", "\x1b[1m", "\x1b[44m", "\x1b[38;5;9m", "x" * 90]
RESETS = ["\x1b[0m", "\x1b[m"]
RARE = ["\x1b[6n", "\x1b[3;9r\x1b[5H", "\x1b[r", "\x1b(0", "\x1b(B", "\x1b[2A", "\x1b]0;a\x07"]


@pytest.mark.parametrize("seed", range(12))
def test_large_pieces_leave_the_same_screen_as_small_ones(seed):
    chance = random.Random(seed)
    parts = ["\x1b[3;31m"]
    for _ in range(3):
        parts += chance.choices(RARE, k=2) + ["\x1b[r"] * (seed % 2)
        for _ in range(chance.choice([50, 3000, 6000])):
            parts += [*chance.choices(WORDS[: 4 if seed < 3 else None], k=3), "\r\n"]
            parts += chance.choices(RESETS, k=seed > 5 and chance.random() < 0.1)
    data = "".join(parts).encode()

    def play(step):
        screen = Screen(80, 10)
        answers = b"".join(screen.feed(data[at : at + step]) for at in range(0, len(data), step))
        return answers, screen.ansi(5000), screen.cursor, screen.snapshot(checkpoint=True)

    assert play(chance.randrange(WORTHWHILE, 20_000)) == play(WORTHWHILE // 2)
