"""One SVG of the rows whose target is a ratio to something else: further right is better."""

import math
import statistics
from html import escape

from benchmarks.results import number

_WIDTH, _LEFT, _RIGHT, _TOP, _ROW = 900, 410, 60, 62, 30
_MET, _MISSED, _INK, _FAINT = "#1f77b4", "#d9730d", "#1f2328", "#656d76"


def _advantage(row, ratio):
    return ratio if row.is_rate else 1 / ratio


def _text(x, y, words, anchor="middle", colour=_INK):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def _line(x1, y1, x2, y2, colour, width=1):
    ends = f'x1="{x1:.1f}" y1="{y1}" x2="{x2:.1f}" y2="{y2}"'
    return f'<line {ends} stroke="{colour}" stroke-width="{width}"/>'


def _dot(x, y, colour):
    return f'<circle cx="{x:.1f}" cy="{y}" r="5" fill="{colour}"/>'


def draw(rows):
    pairs = {}
    for row in rows:
        if row.by == "ratio" and row.target and row.scores:
            pairs.setdefault((row.work, row.rival), row)  # the stricter target comes first
    rows = list(pairs.values())
    values = [1, 2, *(_advantage(row, one) for row in rows for one in (*row.scores, row.target))]
    low, high = math.floor(math.log2(min(values))), math.ceil(math.log2(max(values)))
    bottom = _TOP + _ROW * len(rows)

    def x(value):
        return _LEFT + (math.log2(value) - low) / (high - low) * (_WIDTH - _LEFT - _RIGHT)

    parts = [
        _text(
            16, 26, "<tspan font-weight='bold'>How many times better termkeep does</tspan>", "start"
        ),
        _text(16, 44, "Median and range of the rounds, on a logarithmic scale", "start", _FAINT),
        *(_dot(560, 22, _MET), _text(571, 26, "target met", "start")),
        *(_dot(665, 22, _MISSED), _text(676, 26, "missed", "start")),
        *(_line(750, 14, 750, 30, _INK, 2), _text(758, 26, "target", "start")),
    ]
    for value in (2.0**power for power in range(low, high + 1)):
        parts.append(_line(x(value), _TOP, x(value), bottom, _FAINT if value == 1 else "#e4e7eb"))
        parts.append(_text(x(value), bottom + 18, f"{number(value)}×", colour=_FAINT))
    for place, row in enumerate(rows):
        y, colour = _TOP + _ROW * place + _ROW // 2, _MET if row.met else _MISSED
        scores = [_advantage(row, score) for score in row.scores]
        median = _advantage(row, statistics.median(row.scores))
        target = x(_advantage(row, row.target))
        rival = f'<tspan fill="{_FAINT}">vs {escape(row.rival)}</tspan>'
        parts += [
            _text(_LEFT - 14, y + 4, f"{escape(row.work.replace('`', ''))} {rival}", "end"),
            _line(x(min(scores)), y, x(max(scores)), y, colour, 2),
            _line(target, y - 8, target, y + 8, _INK, 2),
            _dot(x(median), y, colour),
            _text(_WIDTH - 12, y + 4, f"{number(median)}×", "end", colour),
        ]
    size = f'viewBox="0 0 {_WIDTH} {bottom + 32}" font-family="sans-serif" font-size="12"'
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', paper, *parts, "</svg>\n"]
    )
