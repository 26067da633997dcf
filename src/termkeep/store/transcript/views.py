"""What a reply can show of a log: an excerpt, a page, the last lines or those that match."""

import dataclasses
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from termkeep.core.patterns import Pattern
from termkeep.core.ranges import Range, first_bytes, last_bytes, length
from termkeep.core.selection import Known, LoggedError, Purpose, cause, logged
from termkeep.store.log import BLOCK_BYTES, ReadableLog
from termkeep.store.transcript.grep import grep
from termkeep.store.transcript.selector import Selector, select
from termkeep.store.transcript.source import Excerpt, Source

# Redrawing can make any amount of output fit. Past this much, finding out takes too long.
MAX_REDRAWN_BYTES = 32 << 20
_MAX_TAIL_SEARCH_BYTES = 4 << 20
_PASSED_BYTES, _EARLIER_BYTES = 256 << 10, 64 << 10
_LOGGED_BYTES = 512 << 10


class Background(Struct, frozen=True):
    """What helps to select from some output, beyond the output itself."""

    purpose: Purpose = Purpose.UNKNOWN
    passed: Sequence[Range] = ()  # the output of earlier commands that succeeded
    earlier: Sequence[Range] = ()  # any output that came before


NO_BACKGROUND = Background()


class Transcript:
    def __init__(self, log: ReadableLog) -> None:
        self.log = log

    def visible(self, ranges: list[Range]) -> list[Range]:
        """The ranges less their hidden spans."""
        return [part for start, stop in ranges for part in self.log.spans.visible(start, stop)]

    def excerpt(
        self,
        ranges: list[Range],
        max_bytes: int,
        *,
        raw: bool = False,
        final: bool = False,
        floor: int = 0,
        background: Background = NO_BACKGROUND,
    ) -> Excerpt:
        """The text of the ranges, or a selection from it if it does not fit."""
        end = min(ranges[-1][1], self.log.end) if ranges else self.log.end
        source = Source(self.log, raw, floor, end if final else None)
        pieces = source.pieces(ranges)
        text, omitted = None, 0
        if length(pieces) <= max(MAX_REDRAWN_BYTES, 8 * max_bytes):
            text = source.text_within(pieces, max_bytes)
        if text is None:
            known = self._known(background)
            text, omitted = select(source, pieces, max_bytes, background.purpose, known)
        return Excerpt(text, end, omitted, source.dropped(ranges))

    def page(
        self, since: int, stop: int, max_bytes: int, *, raw: bool = False, final: bool = False
    ) -> Excerpt:
        """Text from `since` on. It passes `max_bytes` only when not even one character fits."""
        stop = min(stop, self.log.end)
        source = Source(self.log, raw, final_at=stop if final else None)
        pieces = source.pieces([(since, stop)])
        text, taken = source.head(pieces, max_bytes)
        if not text and length(taken) < length(pieces):
            taken = first_bytes(pieces, length(taken) + 1)
            text = "".join(replace(source, redraws=False).stream(taken))
        more = length(taken) < length(pieces)
        end = taken[-1][1] if more else stop
        return Excerpt(text, end, dropped=source.dropped([(since, end)]), more=more)

    def tail(
        self, lines: int, start: int, stop: int, max_bytes: int, *, raw: bool = False
    ) -> Excerpt:
        """The last lines, cut like any excerpt if they do not fit."""
        stop = min(stop, self.log.end)
        if lines <= 0:
            return Excerpt("", stop)
        source = Source(self.log, raw, start)
        newlines = lines
        while True:
            low = _start_of_last_lines(source, start, stop, newlines)
            excerpt = self.excerpt([(low, stop)], max_bytes, raw=raw, floor=start)
            if excerpt.omitted:
                return excerpt
            parts = excerpt.text.removesuffix("\n").rsplit("\n", lines)
            if len(parts) > lines:
                return replace(excerpt, text=excerpt.text[len(parts[0]) + 1 :])
            enough = excerpt.text and len(parts) == lines
            if enough or low == start or stop - low > _MAX_TAIL_SEARCH_BYTES:
                return excerpt
            # Some of those newlines were spent on redrawing the same lines.
            newlines *= 2

    def grep(
        self, pattern: Pattern, context: int, start: int, stop: int, max_bytes: int
    ) -> Excerpt:
        """The lines that match, with `context` lines around each."""
        source = Source(self.log, redraws=False)
        return grep(source, pattern, context, start, min(stop, self.log.end), max_bytes)

    def failure_line(self, ranges: list[Range], background: Background = NO_BACKGROUND) -> str:
        """The one line that best explains a failure, or else the last line. It may be cut short."""
        if not (selector := self._selector(ranges)):
            return ""
        return cause.failure_line(selector.reading(Purpose.FAILURE, self._known(background)))

    def failure_passages(
        self, ranges: list[Range], limit: int = 5, background: Background = NO_BACKGROUND
    ) -> list[Range]:
        """The passages that explain a failure, the best first."""
        if not (selector := self._selector(ranges)):
            return []
        reading = selector.reading(Purpose.FAILURE, self._known(background))
        found = (selector.ranges(*passage) for passage in cause.failure_passages(reading, limit))
        return [(parts[0][0], parts[-1][1]) for parts in found]

    def logged_errors(self, start: int, stop: int) -> tuple[list[LoggedError], int]:
        """The errors that a running program logged, and the offset to go on from next time.

        To keep up with a flood, only the start and the end of a long range are looked at. Each
        error's `end` is an offset in the log: a later one, if it lies before what was passed over.
        """
        source = Source(self.log)
        if not (pieces := source.pieces([(start, stop)])):
            return [], stop
        skips = length(pieces) > 2 * _LOGGED_BYTES
        raw = _raw(source, source.last_lines(pieces, _LOGGED_BYTES) if skips else pieces)
        unsettled = len(raw) - logged.settled(raw)
        if skips:
            raw = _raw(source, source.first_lines(pieces, _LOGGED_BYTES)) + raw
        # A line that never ends must not be read again and again.
        waiting = last_bytes(pieces, unsettled) if unsettled < _LOGGED_BYTES // 4 else []
        errors = [
            dataclasses.replace(error, end=last_bytes(pieces, len(raw) - error.end)[0][0])
            for error in logged.logged_errors(raw[: len(raw) - unsettled])
        ]
        return errors, waiting[0][0] if waiting else stop

    def _selector(self, ranges: list[Range]) -> Selector | None:
        source = Source(self.log, redraws=False)
        return Selector(source, pieces) if (pieces := source.pieces(ranges)) else None

    def _known(self, background: Background) -> Known:
        source = Source(self.log)

        def latest(ranges: Sequence[Range], count: int) -> bytes:
            return _raw(source, source.pieces(last_bytes(list(ranges), count)))

        return Known(
            latest(background.passed, _PASSED_BYTES), latest(background.earlier, _EARLIER_BYTES)
        )


def _raw(source: Source, pieces: list[Range]) -> bytes:
    return b"".join(source.read(start, stop) for start, stop in pieces)


def _start_of_last_lines(source: Source, start: int, stop: int, lines: int) -> int:
    """Where the last lines of the output begin, going by its newlines alone."""
    block, at_end = 4096, True
    floor = max(start, source.log.start)
    while stop > floor:
        window = max(stop - block, floor)
        for low, high in reversed(source.pieces([(window, stop)])):
            data = source.log.read(low, high)
            if at_end:
                data, at_end = data.removesuffix(b"\n"), False
            if (count := data.count(b"\n")) >= lines:
                return low + len(data.rsplit(b"\n", lines)[0]) + 1
            lines -= count
        stop, block = window, min(4 * block, BLOCK_BYTES)
    return start
