"""From 0 to 1, how strongly a line points to the cause of a failure.

The numbers here and in `worth.py` were tuned on a part of the benchmark's build logs. See
docs/output.md before changing them.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from termkeep.core.selection.shapes import Shape
from termkeep.core.selection.signs import ALARMS, Sign

_WEIGHTS = {
    Sign.DIAGNOSIS: 0.8,
    Sign.VERDICT: 0.85,
    Sign.LEVEL: 0.6,
    Sign.TROUBLE: 0.35,
    Sign.DOUBT: 0.2,
    Sign.PLACE: 0.3,
    Sign.RED: 0.5,
    Sign.TALLY: 0.25,
    Sign.EXIT: 0.7,
}
_REPEAT_FADING = 0.3
_KIN_FADING = 0.2
_COMMON_FADING = 0.3
_EARLY_LOSS = 0.4
_EARLY_DOUBT = 0.8
_EARLY_BYTES = 25_000
_RANK_FADING = 0.95
_WEAKEST_BEST = 0.4

Measure = Callable[[Sign], float]
Family = tuple[Sign, Shape]  # the signs of a line, and its first word


class Suspect(NamedTuple):
    """A line that has some sign of trouble."""

    signs: Sign
    shape: Shape
    distance: int  # in bytes, to the end of the output
    novelty: float

    @property
    def family(self) -> Family:
        return self.signs, self.shape[:1]


@cache
def evidence(signs: Sign) -> float:
    """The strength of a line by its signs alone."""
    strength = 1 - math.prod(1 - weight for sign, weight in _WEIGHTS.items() if sign in signs)
    if Sign.NO_FAILURES in signs and Sign.TALLY not in signs:
        return strength * 0.1
    if Sign.PASSED in signs:
        return strength * (0.5 if Sign.VERDICT in signs else 0.05)
    if Sign.FRAME in signs and Sign.DIAGNOSIS not in signs:
        return strength * 0.3
    if signs & (Sign.WARNING | Sign.CHATTER):
        return strength * (0.7 if signs & ALARMS else 0.45)
    return strength


@cache
def concern(signs: Sign) -> float:
    """What takes the place of evidence in a run that succeeded."""
    if signs & (Sign.PASSED | Sign.NO_FAILURES) and Sign.WARNING not in signs:
        return 0.0
    return 0.95 if signs & ALARMS else 0.9 if Sign.WARNING in signs else 0.0


def recency(distance: int) -> float:
    """Programs tend to stop soon after what made them fail."""
    return 1 - _EARLY_LOSS * _earliness(distance)


def _earliness(distance: int) -> float:
    return distance / (distance + _EARLY_BYTES)


def strengths(
    suspects: list[Suspect], measure: Measure, counts: Mapping[Family, int]
) -> list[float]:
    """The strength of each of these lines, which are in order, among the others.

    Of lines that are alike the first counts most. A large family weakens its members, and the
    weak ones most: a hundred compiler errors are still errors, and a hundred lines that mention
    a timeout are noise. The same goes for being far from the end.
    """
    shapes: Counter[Shape] = Counter()
    families: Counter[Family] = Counter()
    found = []
    for suspect in suspects:
        family = suspect.family
        shapes[suspect.shape] += 1
        families[family] += 1
        doubt = _COMMON_FADING * math.log(counts[family]) + _EARLY_DOUBT * _earliness(
            suspect.distance
        )
        found.append(
            measure(suspect.signs) ** (1 + doubt)
            * shapes[suspect.shape] ** -_REPEAT_FADING
            * families[family] ** -_KIN_FADING
            * recency(suspect.distance)
            * suspect.novelty
        )
    return found


def ranked(found: dict[int, float], near: int) -> dict[int, float]:
    """Strengths by place, scaled so that the best is 1, unless even that one is weak.

    Each passage counts for less than the one before it in rank, so that a few are shown whole
    rather than many in pieces. Places that are this `near` each other are of one passage.
    """
    scale = 1 / max([_WEAKEST_BEST, *found.values()])
    scales: dict[int, float] = {}
    for place in sorted(found, key=found.__getitem__, reverse=True):
        if place not in scales:
            for other in range(place - near, place + near + 1):
                scales.setdefault(other, scale)
            scale *= _RANK_FADING
    return {place: strength * scales[place] for place, strength in found.items()}
