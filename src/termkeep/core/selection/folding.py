"""Runs of lines that say little more than their first and last do."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby

from termkeep.core.selection.reading import Reading, Role
from termkeep.core.selection.shapes import DIGITS
from termkeep.core.selection.signs import Sign

# A run of this many bytes keeps its worth. One of twice as many keeps a quarter, and so on.
_SIMILAR_BYTES = 800
_ROUTINE_BYTES = 2500
_SHORT_LINE, _ECHO_FADING = 40, 0.3
_CYCLE_LINES = 8  # the longest group of frames that is known when it repeats


def similar(reading: Reading) -> list[float]:
    """What each line keeps of its worth, given the runs of similar lines and of library frames."""
    keys: list[Hashable] = []
    for index, (role, text) in enumerate(zip(reading.roles, reading.texts, strict=True)):
        if role is Role.OWN_FRAME:
            recursive = text in reading.texts[max(index - _CYCLE_LINES, 0) : index]
            keys.append(role if recursive else index)
        else:
            keys.append(role if role is Role.LIBRARY_FRAME else text.translate(None, DIGITS))
    kept = [1.0] * len(keys)
    for start, stop in _runs(keys):
        # In a list of places in files, the numbers are what the reader needs.
        free_bytes = _ROUTINE_BYTES if Sign.PLACE in reading.signs[start] else _SIMILAR_BYTES
        share = _share(reading, start, stop - 1, free_bytes)
        kept[start + 2 : stop - 2] = [share] * (stop - start - 4)
    # What has been said in the same words, and more than once, is worth less again.
    said: Counter[bytes] = Counter()
    for index, text in enumerate(reading.texts):
        if len(text) > _SHORT_LINE:
            said[text] += 1
            kept[index] *= max(said[text] - 1, 1) ** -_ECHO_FADING
    return kept


def routine(reading: Reading) -> list[float]:
    """The same, given the stretches in which every line is of a common pattern."""
    dull = [
        common or role in (Role.BLANK, Role.PASSED)
        for common, role in zip(reading.common, reading.roles, strict=True)
    ]
    # Tests that passed are one list, whatever their titles.
    patterns = [
        role if role is Role.PASSED else pattern
        for role, pattern in zip(reading.roles, reading.patterns, strict=True)
    ]
    earliest = {patterns[index]: index for index in reversed(range(len(patterns)))}
    kept = [1.0] * len(dull)
    for start, stop in _runs(dull):
        if dull[start]:
            # Each pattern is judged by how far it reaches, so a short list after a long one stays.
            # A gap hides where it began, so then it reaches back to where it was first seen.
            has_gap = any(reading.after_gap[start:stop])
            last = {patterns[index]: index for index in range(start, stop)}
            shares: dict[Hashable, float] = {}
            for index, pattern in enumerate(patterns[start:stop], start):
                if pattern not in shares:
                    first = earliest[pattern] if has_gap else index
                    shares[pattern] = _share(reading, first, last[pattern], _ROUTINE_BYTES)
                if start + 2 <= index < stop - 2:
                    kept[index] = shares[pattern]
    return kept


def name_of_run(reading: Reading, start: int, stop: int) -> str:
    """Such as `40 similar lines`, if that is what these lines are."""
    count, roles = stop - start, set(reading.roles[start:stop])
    if count < 3 or not all(line.text.count(b"\n") == 1 for line in reading.lines[start:stop]):
        return ""
    if roles == {Role.BLANK}:
        return f"{count} blank lines"
    if roles == {Role.LIBRARY_FRAME}:
        return f"{count} lines of library frames"
    return f"{count} similar lines" if len(set(reading.patterns[start:stop])) == 1 else ""


def name_of_raw_run(raw: bytes) -> str:
    """The same for output that was not rendered, where lines may differ only in their numbers."""
    masked = raw.translate(None, DIGITS)
    line = masked[: masked.find(b"\n") + 1]
    count = len(masked) // len(line) if line else 0
    if count < 3 or masked != line * count:
        return ""
    return f"{count} blank lines" if raw.isspace() else f"{count} similar lines"


def _runs(keys: Iterable[Hashable]) -> Iterator[tuple[int, int]]:
    stop = 0
    for _, run in groupby(keys):
        start, stop = stop, stop + len(list(run))
        if stop - start > 4:
            yield start, stop


def _share(reading: Reading, first: int, last: int, free_bytes: int) -> float:
    # A run that spans a gap counts the gap too, as that is most likely more of the same.
    size = reading.lines[last].stop - reading.lines[first].start
    return min(free_bytes / max(size, 1), 1.0) ** 2
