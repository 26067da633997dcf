"""What each line is, by itself and among the others."""

from collections import Counter
from enum import IntEnum, auto
from functools import cache

from termkeep.core.selection.known import Known
from termkeep.core.selection.lines import Line
from termkeep.core.selection.shapes import shape, uncoloured, unprefixed
from termkeep.core.selection.signs import ALARMS, Sign, signs_of
from termkeep.core.selection.strength import Family, Measure, Suspect, strengths

_COMMON = 8  # this many lines of one pattern are routine


class Role(IntEnum):
    BLANK = auto()
    OWN_FRAME = auto()
    LIBRARY_FRAME = auto()
    DETAIL = auto()
    PROSE = auto()
    ROUTINE = auto()
    USUAL_WARNING = auto()  # one of many, which heads a passage of its own
    PASSED = auto()


FRAMES = (Role.OWN_FRAME, Role.LIBRARY_FRAME)


class Reading:
    """Lines in order, with gaps where output was not rendered. Each list has an item a line."""

    def __init__(self, lines: list[Line], known: Known, surveyed: Counter[Family]) -> None:
        self.lines, self._known, self._surveyed = lines, known, surveyed
        self.texts = texts = [unprefixed(uncoloured(line.text)).rstrip() for line in lines]
        self.signs = list(map(signs_of, texts, (line.red for line in lines)))
        self.shapes = list(map(shape, texts))
        self.indents = [len(text) - len(text.lstrip()) for text in texts]
        # Looser than a shape: lines that report the same step for different things share it.
        self.patterns = [
            (words[:1], len(text.split())) for words, text in zip(self.shapes, texts, strict=True)
        ]
        counts = Counter(self.patterns)
        self.common = [counts[pattern] >= _COMMON for pattern in self.patterns]
        self.roles = self._roles()
        stops = [0, *(line.stop for line in lines)]
        self.after_gap = [line.start != stop for line, stop in zip(lines, stops, strict=False)]

    def _roles(self) -> list[Role]:
        roles = []
        frame, frame_indent = None, 0
        rows = zip(self.texts, self.signs, self.common, self.indents, strict=True)
        for text, signs, common, indent in rows:
            role = _role(signs, common, bool(indent)) if text else Role.BLANK
            if role in FRAMES:
                frame, frame_indent = role, indent
            elif frame and indent > frame_indent:
                role = frame  # the source that a frame quotes
            else:
                frame = None
            roles.append(role)
        return roles

    def suspects(self, measure: Measure) -> dict[int, Suspect]:
        """By index, the lines that have any strength."""
        end = self.lines[-1].stop
        return {
            index: Suspect(
                signs, self.shapes[index], end - line.stop, self._known.novelty(line.text)
            )
            for index, (line, signs) in enumerate(zip(self.lines, self.signs, strict=True))
            if measure(signs)
        }

    def seeds(self, measure: Measure) -> dict[int, float]:
        """By index, their strength."""
        suspects = self.suspects(measure)
        counts = Counter(suspect.family for suspect in suspects.values()) | self._surveyed
        return dict(zip(suspects, strengths([*suspects.values()], measure, counts), strict=True))


@cache
def _role(signs: Sign, common: bool, indented: bool) -> Role:
    if Sign.PASSED in signs:
        return Role.PASSED
    if Sign.FRAME in signs:
        return Role.LIBRARY_FRAME if Sign.LIBRARY in signs else Role.OWN_FRAME
    if Sign.DETAIL in signs:
        return Role.DETAIL
    # Indented warnings are a list under one heading, such as a file's name, which its errors need.
    if common and not indented and Sign.WARNING in signs and not signs & ALARMS:
        return Role.USUAL_WARNING
    return Role.ROUTINE if common else Role.PROSE
