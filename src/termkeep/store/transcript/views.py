"""What a reply can show of a log: an excerpt, a page, the last lines or those that match."""

from dataclasses import replace

from termkeep.core import digest
from termkeep.core.patterns import Pattern
from termkeep.core.ranges import Range, first_bytes, last_bytes, length, within
from termkeep.store.log import BLOCK_BYTES, ReadableLog
from termkeep.store.transcript.grep import grep
from termkeep.store.transcript.source import Excerpt, Source, utf8_size

DIGEST_BYTES = 1 << 20
MAX_DIGEST_TEXT = 8192
# Redrawing can make any amount of output fit. Past this much, finding out takes too long.
MAX_REDRAWN_BYTES = 32 << 20
# Folding saves a model's context. A budget this large is a program's, which it would only slow.
_MAX_FOLDED_BYTES = 1 << 20
_MAX_TAIL_SEARCH_BYTES = 4 << 20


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
    ) -> Excerpt:
        """The text of the ranges; if it does not fit, its head, a digest and its tail."""
        end = min(ranges[-1][1], self.log.end) if ranges else self.log.end
        source = Source(self.log, raw, floor, end if final else None)
        pieces = source.pieces(ranges)
        text, omitted = None, 0
        if length(pieces) <= max(MAX_REDRAWN_BYTES, 8 * max_bytes):
            text = source.text_within(pieces, max_bytes)
        if text is None:
            text, omitted = _cut(source, pieces, max_bytes)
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


def _cut(source: Source, pieces: list[Range], max_bytes: int) -> tuple[str, int]:
    """The head, digest and tail of text that does not fit, and the count of bytes left out."""
    start, end = pieces[0][0], pieces[-1][1]
    room = max_bytes - utf8_size(_omission(end, end)) - len("\n")
    if room < 0:
        tail, taken = source.tail(pieces, max_bytes)
        return tail, length(pieces) - length(taken)

    head, taken = source.head(pieces, room // 3)
    rest = within(pieces, taken[-1][1] if taken else start, end)

    def split(tail_bytes: int) -> tuple[str, list[Range]]:
        tail, taken = source.tail(rest, tail_bytes)
        return tail, within(rest, start, taken[0][0] if taken else end)

    room -= utf8_size(head)
    # The digest is of what the shortest tail leaves out, and the tail gets the room that is left.
    digest_bytes = min(room * 2 // 5, MAX_DIGEST_TEXT)
    tail, middle = split(room - digest_bytes)
    stretches = (
        (low, source.log.read(low, high)) for low, high in last_bytes(middle, DIGEST_BYTES)
    )
    errors = digest.error_lines(stretches, digest_bytes)
    if not errors and digest_bytes < MAX_DIGEST_TEXT:
        tail, middle = split(room)
    if not middle:
        return head + tail, 0
    if not source.raw and max_bytes <= _MAX_FOLDED_BYTES:
        head, tail = digest.fold(head), digest.fold(tail)
    if head and not head.endswith("\n"):
        head += "\n"
    return head + _omission(length(middle), middle[0][0]) + errors + tail, length(middle)


def _omission(count: int, since: int) -> str:
    return f"[… {count} bytes omitted; read since={since} for them]\n"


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
