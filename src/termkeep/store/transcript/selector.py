"""Selecting from a log: reads and renders what `core/selection` asks for, and joins the result."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace

from termkeep.api.limits import MCP_MAX_BYTES
from termkeep.core.ranges import Range, length, within
from termkeep.core.selection import Known, Purpose
from termkeep.core.selection.folding import name_of_raw_run, name_of_run
from termkeep.core.selection.layout import choose, mark
from termkeep.core.selection.lines import LEAVES_ROW, Line, lines_of, parts_of
from termkeep.core.selection.purpose import is_document
from termkeep.core.selection.reading import Reading
from termkeep.core.selection.shapes import uncoloured
from termkeep.core.selection.survey import Survey
from termkeep.core.selection.worth import least_worth, worth
from termkeep.store.transcript.source import Source, utf8_size

# How much is rendered and judged line by line, unless the budget asks for more.
_WINDOW_BYTES, _WINDOW_LINES = 64_000, 1000
_WINDOWS_PER = 600_000
# Where the windows stop growing, as a multiple of the least worth of a line that is shown.
_LEAST_INTEREST = {Purpose.FAILURE: 1.5, Purpose.SUCCESS: 6.0, Purpose.UNKNOWN: 0.0}
_LOOKAHEAD_BYTES = 4096  # past a window, for output that erases its last lines
_ABSOLUTE = re.compile(rb"\x1b(?:\[[\d;]*[Hdfru]|8)")  # moves to a place on the screen
_LONG_LINE_BYTES, _PART_BYTES = 2000, 512
_MAX_NAMED_BYTES = 1 << 20  # a larger cut is not searched for what its lines have in common
_NAMES_SHARE = 100  # one part in this many of the budget is kept for such names
_MIN_SUCCESS_BYTES = 1000
_PAGE_END_SHARE = 16
# A larger budget is a program's, which wants all that it can get, and quickly.
_MAX_MODEL_BYTES = 1 << 20
_MAX_JUDGED_BYTES, _BULK_MIDDLE_BYTES = 128 << 10, 32 << 10


def select(
    source: Source, pieces: list[Range], max_bytes: int, purpose: Purpose, known: Known
) -> tuple[str, int]:
    """Text that stands for pieces which do not fit, and the count of bytes left out."""
    selector = Selector(source, pieces)
    if purpose is Purpose.SUCCESS and is_document(uncoloured(selector.read(0, 256))):
        purpose = Purpose.PAGE
    if max_bytes < selector.cut_bytes:
        tail, taken = source.tail(pieces, max_bytes)
        return tail, length(pieces) - length(taken)
    if purpose is Purpose.PAGE:
        return _ends(source, pieces, max_bytes, selector.cut_bytes, max_bytes // _PAGE_END_SHARE)
    if purpose is Purpose.SUCCESS and max_bytes <= _MAX_MODEL_BYTES:
        max_bytes = max(max_bytes // 3, min(max_bytes, _MIN_SUCCESS_BYTES))
    if max_bytes <= _MAX_JUDGED_BYTES:
        return selector.passages(max_bytes, purpose, known)
    room = max_bytes - _BULK_MIDDLE_BYTES
    head, middle, tail = _split(source, pieces, room, room * 2 // 3)
    if not middle:
        return head + tail, 0
    text, omitted = Selector(source, middle).passages(_BULK_MIDDLE_BYTES - 1, purpose, known)
    return (_ended(head) if text.startswith("[…") else head) + text + tail, omitted


def _ends(
    source: Source, pieces: list[Range], max_bytes: int, cut_bytes: int, tail_bytes: int
) -> tuple[str, int]:
    """The start and the end, with one cut between them."""
    room = max_bytes - cut_bytes
    head, middle, tail = _split(source, pieces, room, min(tail_bytes, room))
    if not middle:
        return head + tail, 0
    return _ended(head) + mark(length(middle), middle[0][0]) + tail, length(middle)


def _split(
    source: Source, pieces: list[Range], room: int, tail_bytes: int
) -> tuple[str, list[Range], str]:
    start, end = pieces[0][0], pieces[-1][1]
    head, taken = source.head(pieces, room - tail_bytes)
    rest = within(pieces, taken[-1][1] if taken else start, end)
    tail, taken = source.tail(rest, tail_bytes)
    return head, within(rest, start, taken[0][0] if taken else end), tail


def _ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


class Selector:
    """Pieces of a log laid end to end. A position counts their bytes; an offset is the log's."""

    def __init__(self, source: Source, pieces: list[Range]) -> None:
        self._source, self._pieces = source, pieces
        self._starts = list(accumulate((stop - start for start, stop in pieces), initial=0))
        self._size = self._starts[-1]
        # The most that a cut costs: its mark, and a newline if it begins inside a line.
        self.cut_bytes = utf8_size(mark(self._size, pieces[-1][1])) + 1

    def ranges(self, start: int, stop: int) -> list[Range]:
        """The offsets of what lies between two positions."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, stop)
        pairs = zip(self._pieces[first:last], self._starts[first:last], strict=False)
        return [(low + max(start - at, 0), min(low + stop - at, high)) for (low, high), at in pairs]

    def read(self, start: int, stop: int) -> bytes:
        # Retention may delete output meanwhile, and positions must not shift when it does.
        ranges = self.ranges(start, stop)
        return b"".join(self._source.read(a, b).rjust(b - a, b"\0") for a, b in ranges)

    def reading(self, purpose: Purpose, known: Known, budget: int = MCP_MAX_BYTES) -> Reading:
        survey = Survey(self.read, self._size, purpose, known)
        least = _LEAST_INTEREST[purpose] * least_worth(budget)
        # More output has more false leads, and its reader can spare more time.
        scale = min(max(self._size // _WINDOWS_PER, 1), 4) if purpose is Purpose.FAILURE else 1
        most = max(_WINDOW_BYTES * scale, 4 * budget), max(_WINDOW_LINES * scale, budget // 10)
        windows = survey.windows(*most, least)
        longest = min(max(_LONG_LINE_BYTES, budget // 4), budget - 2 * self.cut_bytes)
        part = max(min(_PART_BYTES, budget // 4), 32)
        lines: list[Line] = []
        for line in (line for window in windows for line in self._lines(*window)):
            if len(line.text) > longest:
                lines += parts_of(line, self.read(line.start, line.stop), part, self._text)
            else:
                lines.append(line)
        return Reading(lines, known, survey.counts)

    def passages(self, budget: int, purpose: Purpose, known: Known) -> tuple[str, int]:
        """The lines of most worth with a mark for each cut, and the count of bytes left out."""
        reading = self.reading(purpose, known, budget)
        lines, room = reading.lines, budget - budget // _NAMES_SHARE
        shown = choose(lines, worth(reading, purpose, budget), self._size, room, self.cut_bytes)
        kept = [index for index, is_shown in enumerate(shown) if is_shown]
        if not any(lines[index].text.strip() for index in kept):
            return _ends(self._source, self._pieces, budget, self.cut_bytes, budget * 2 // 3)

        cuts = {}
        for before, after in zip([-1, *kept], [*kept, len(lines)], strict=True):
            start = lines[before].stop if before >= 0 else 0
            stop = lines[after].start if after < len(lines) else self._size
            if start < stop:
                cuts[after] = (start, stop, before + 1)
        spare = budget - sum(len(lines[index].text) for index in kept) - len(cuts) * self.cut_bytes
        text = ""
        for index in [*kept, len(lines)]:
            if index in cuts:
                start, stop, first = cuts[index]
                name = self._name(reading, first, index, start, stop)
                name = name if len(name) + 2 <= spare else ""
                spare -= len(name) + 2 * bool(name)
                text = _ended(text) + mark(stop - start, self.ranges(start, stop)[0][0], name)
            if index < len(lines):
                text += lines[index].text.decode()
        return text, sum(stop - start for start, stop, _ in cuts.values())

    def _name(self, reading: Reading, first: int, after: int, start: int, stop: int) -> str:
        """What a cut holds, if its lines are alike. Those from `first` to `after` are in it."""
        if sum(line.stop - line.start for line in reading.lines[first:after]) == stop - start:
            return name_of_run(reading, first, after)
        if stop - start > _MAX_NAMED_BYTES or len(set(reading.patterns[first:after])) > 1:
            return ""
        return name_of_raw_run(self.read(start, stop))

    def _lines(self, start: int, stop: int) -> Iterator[Line]:
        for low, high in self.ranges(start, stop):
            raw = self.read(start, start + high - low)
            ahead = self._ahead(start + len(raw))
            source = self._source_at(start, raw + ahead)
            text = "".join(source.stream([(low, high + len(ahead))])).encode()
            lines = lines_of(raw + ahead, text, start)
            start += len(raw)
            yield from (line for line in lines if line.stop <= start)

    def _source_at(self, position: int, raw: bytes) -> Source:
        """How to render this output, which starts a piece or a window within one."""
        if position == self._starts[bisect_left(self._starts, position)]:
            return self._source
        # A replay for each window would take long, so it is left to output that depends on one.
        mid_line = self.read(max(position - 2, 0), position) != b"\r\n"
        return replace(self._source, redraws=False, replays=mid_line or bool(_ABSOLUTE.search(raw)))

    def _ahead(self, position: int) -> bytes:
        """What follows in the same piece, if it may change the lines before this position."""
        piece_stop = self._starts[bisect_left(self._starts, position)]
        ahead = self.read(position, min(position + _LOOKAHEAD_BYTES, piece_stop))
        return ahead if LEAVES_ROW.search(ahead) else b""

    def _text(self, start: int, stop: int) -> bytes:
        source = replace(self._source, redraws=False)
        return "".join(source.stream(self.ranges(start, stop))).encode()
