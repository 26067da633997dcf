"""What a section yields: figures, set against a target."""

import operator
import statistics
from dataclasses import dataclass, field

OURS = "termkeep"
_RATES = {"MB/s"}


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass
class Row:
    """The first contender in `figures` is judged, round by round.

    `by` is how: its `ratio` to the best right one of `against` (by default, of all the others),
    its `gap` to that one, or its own `value`. A rate must reach `target`; all else stays below it.
    """

    work: str
    unit: str
    figures: dict[str, list[float] | str]
    target: float | None = None
    by: str = "ratio"
    against: list[str] = field(default_factory=list)

    @property
    def is_rate(self):
        return self.unit in _RATES

    @property
    def subject(self):
        return next(iter(self.figures))

    @property
    def rival(self):
        names = self.against or list(self.figures)[1:]
        right = [name for name in names if not self.is_wrong(name)]
        return (max if self.is_rate else min)(right, key=self.median, default=None)

    def is_wrong(self, name):
        return isinstance(self.figures[name], str)

    def median(self, name):
        return statistics.median(self.figures[name])

    @property
    def scores(self):
        ours = self.figures[self.subject]
        if self.is_wrong(self.subject) or (self.by != "value" and not self.rival):
            return []
        if self.by == "value":
            return ours
        compare = operator.truediv if self.by == "ratio" else operator.sub
        return list(map(compare, ours, self.figures[self.rival]))

    @property
    def met(self):
        if not self.scores:
            return False
        if self.target is None:
            return None
        score = statistics.median(self.scores)
        return score >= self.target if self.is_rate else score <= self.target

    def _score_text(self, score):
        sign = "+" if self.by == "gap" and score >= 0 else ""
        return f"{number(score)}×" if self.by == "ratio" else f"{sign}{number(score)} {self.unit}"

    def _figure_text(self, name):
        return "wrong" if self.is_wrong(name) else f"{number(self.median(name))} {self.unit}"

    def cells(self):
        scores, others = self.scores, list(self.figures)[1:]
        result = self._score_text(statistics.median(scores)) if scores else "none"
        if len(scores) > 1:
            result += f" ({number(min(scores))} to {number(max(scores))})"
        shown = [f"{name} {self._figure_text(name)}" for name in others]
        target = "" if self.target is None else self._score_text(self.target)
        return {
            "work": self.work,
            OURS: self._figure_text(self.subject),
            "beside": ", ".join(
                f"**{text}**" if name == self.rival and self.by != "value" else text
                for name, text in zip(others, shown, strict=True)
            ),
            "result (range)": result,
            "target": target and f"{'≥' if self.is_rate else '≤'} {target}",
            "met": VERDICTS[self.met],
        }


VERDICTS = {True: "yes", False: "**no**", None: ""}


@dataclass
class Line:
    """A line of a table that a section lays out itself."""

    columns: dict[str, str]
    met: bool | None
    figures: dict[str, list[float] | str]

    def cells(self):
        return self.columns | {"met": VERDICTS[self.met]}
