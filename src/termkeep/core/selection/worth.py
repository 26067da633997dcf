"""How much each line is worth showing, from 0 to 1.

A line with signs of trouble is a seed. Its worth flows to the lines around it: freely through what
belongs to a passage, such as indented lines, a diff or a stack, and hardly at all through routine.
So the lines above any given worth form whole passages. The start and the end have worth too.
"""

from termkeep.api.limits import MCP_MAX_BYTES
from termkeep.core.selection import folding
from termkeep.core.selection.purpose import Purpose
from termkeep.core.selection.reading import Reading, Role
from termkeep.core.selection.signs import Sign
from termkeep.core.selection.strength import Measure, concern, evidence, ranked

# What is left of the flow after a line, on its way down and on its way up.
_DOWN = {
    Role.BLANK: 0.95,
    Role.OWN_FRAME: 0.98,
    Role.LIBRARY_FRAME: 0.999,
    Role.DETAIL: 0.97,
    Role.PROSE: 0.93,
    Role.ROUTINE: 0.7,
    Role.USUAL_WARNING: 0.2,
    Role.PASSED: 0.2,
}
_UP = {
    Role.BLANK: 0.92,
    Role.OWN_FRAME: 0.97,
    Role.LIBRARY_FRAME: 0.999,
    Role.DETAIL: 0.9,
    Role.PROSE: 0.85,
    Role.ROUTINE: 0.7,
    Role.USUAL_WARNING: 0.2,
    Role.PASSED: 0.2,
}
_INDENTED = 0.98  # the least, for a line below its seed and indented further
_PASSAGE_LINES = 4  # seeds this near each other are of one passage

_END = 0.75
_END_POWER = 1.5
_EXIT = 1.5
_END_SHARE = 0.4  # of the budget, over which the end's worth halves
_START = 0.3
_LONG_LINE = 1400  # bytes, at which a line's worth is halved
_LEAST = 0.05


def worth(reading: Reading, purpose: Purpose, budget: int) -> list[float]:
    """Lines that are not to be shown have none."""
    similar = folding.similar(reading)
    if purpose is Purpose.SUCCESS:
        # Of a success, the lines that warn are enough, with little around them.
        seeds = _seeds(reading, concern)
        flow = _flow(reading, seeds, [0.0] * len(seeds))
        found = [seed or value**4 for seed, value in zip(seeds, flow, strict=True)]
        start = _after_start(reading, similar, 1.0, budget / 16)
        end = _before_ends(reading, similar, {}, budget / 8)
    else:
        routine = folding.routine(reading)
        seeds = _seeds(reading, evidence)
        found = _flow(reading, seeds, routine)
        dull = list(map(min, similar, routine))
        exits = {
            index: min(seed * _EXIT, 1.0)
            for index, seed in enumerate(seeds)
            if seed and Sign.EXIT in reading.signs[index]
        }
        start = _after_start(reading, dull, _START, budget / 100)
        end = _before_ends(reading, dull, exits, budget * _END_SHARE)
    values = [
        max(value * kept, first, last) / (1 + len(line.text) / _LONG_LINE)
        for value, kept, first, last, line in zip(
            found, similar, start, end, reading.lines, strict=True
        )
    ]
    least = least_worth(budget)
    values = [value if value >= least else 0.0 for value in values]
    if purpose is Purpose.UNKNOWN:
        _fill(reading, values, budget)
    values[-1] = 1.0
    return values


def least_worth(budget: int) -> float:
    """Lines of less worth are not sent, even if there is room. A larger budget asks for more."""
    return _LEAST * min(MCP_MAX_BYTES / budget, 1.0) ** 2


def passages(reading: Reading) -> list[float]:
    """The worth that flows from the signs of a failure."""
    return _flow(reading, _seeds(reading, evidence), folding.routine(reading))


def _seeds(reading: Reading, measure: Measure) -> list[float]:
    seeds = [0.0] * len(reading.lines)
    for index, value in ranked(reading.seeds(measure), _PASSAGE_LINES).items():
        seeds[index] = value
    return seeds


def _flow(reading: Reading, seeds: list[float], routine: list[float]) -> list[float]:
    # A short list is part of a passage, however alike its items are.
    roles = [
        Role.PROSE if role in (Role.ROUTINE, Role.USUAL_WARNING) and kept == 1 else role
        for role, kept in zip(reading.roles, routine, strict=True)
    ]
    down, up = seeds[:], seeds[:]
    flow, seed_indent = 0.0, 0
    for index, role in enumerate(roles):
        fading = _DOWN[role]
        if reading.indents[index] > seed_indent and role is not Role.PASSED:
            fading = max(fading, _INDENTED)
        flow = 0.0 if reading.after_gap[index] else flow * fading
        if seeds[index] >= flow:
            flow, seed_indent = seeds[index], reading.indents[index]
        down[index] = flow
    for index in range(len(seeds) - 1, 0, -1):
        if not reading.after_gap[index]:
            up[index - 1] = max(up[index - 1], up[index] * _UP[roles[index - 1]])
    return list(map(max, down, up))


def _after_start(reading: Reading, kept: list[float], most: float, near: float) -> list[float]:
    """The worth of being near the start. It halves with each `near` bytes that are not folded."""
    values = [0.0] * len(kept)
    for index, line in enumerate(reading.lines):
        if most < _LEAST or reading.after_gap[index]:
            break
        values[index] = most * kept[index]
        most *= 0.5 ** (len(line.text) * kept[index] / near)
    return values


def _before_ends(
    reading: Reading, kept: list[float], exits: dict[int, float], near: float
) -> list[float]:
    """The worth of being shortly before the end of the output, or of a command within it."""
    values = []
    most, distance = _END, 0.0
    for index in reversed(range(len(kept))):
        value = most / (1 + distance / near) ** _END_POWER
        if exits.get(index, 0.0) * _END > value:
            value = most = exits[index] * _END
            distance = 0.0
        values.append(value * kept[index])
        distance += len(reading.lines[index].text) * kept[index]
        if reading.after_gap[index]:
            most = 0.0
    return values[::-1]


def _fill(reading: Reading, values: list[float], budget: int) -> None:
    """Gives a little worth to the lines at both ends, so that they use what room is left."""
    texts, count = reading.texts, len(values)
    for indexes, cost in ((range(count), 2), (range(count - 1, -1, -1), 1)):
        distance = 0
        for index in indexes:
            if distance > budget:
                break
            if texts[index - 2 : index + 1] != [texts[index]] * 3:
                values[index] = max(values[index], least_worth(budget) / (2 + distance))
            distance += cost * len(reading.lines[index].text)
