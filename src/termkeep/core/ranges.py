"""Stretches of a terminal's output. A list of them is in order and has no overlaps."""

from bisect import bisect_left
from collections.abc import Iterable

Range = tuple[int, int]  # the offset of its first byte, and the one after its last


def length(ranges: Iterable[Range]) -> int:
    total = 0
    for start, stop in ranges:
        total += stop - start
    return total


def joined(ranges: Iterable[Range]) -> list[Range]:
    """Ranges that touch become one."""
    whole: list[Range] = []
    for start, stop in ranges:
        whole.append((whole.pop()[0] if whole and whole[-1][1] == start else start, stop))
    return whole


def within(ranges: Iterable[Range], start: int, stop: int) -> list[Range]:
    return [(low, high) for a, b in ranges if (low := max(a, start)) < (high := min(b, stop))]


def onward(ranges: list[Range], offset: int) -> list[Range]:
    """From the last that starts before `offset`."""
    return ranges[max(bisect_left(ranges, (offset, 0)) - 1, 0) :]


def without(ranges: Iterable[Range], holes: Iterable[Range]) -> list[Range]:
    kept = []
    remaining = iter(holes)
    hole = next(remaining, None)
    for start, stop in ranges:
        while hole and hole[0] < stop:
            if hole[0] > start:
                kept.append((start, hole[0]))
            start = max(start, hole[1])
            if hole[1] > stop:
                break
            hole = next(remaining, None)
        if start < stop:
            kept.append((start, stop))
    return kept


def first_bytes(ranges: list[Range], count: int) -> list[Range]:
    taken = []
    for start, stop in ranges:
        if count <= 0:
            break
        taken.append((start, min(stop, start + count)))
        count -= stop - start
    return taken


def last_bytes(ranges: list[Range], count: int) -> list[Range]:
    taken = []
    for start, stop in reversed(ranges):
        if count <= 0:
            break
        taken.append((max(start, stop - count), stop))
        count -= stop - start
    return taken[::-1]
