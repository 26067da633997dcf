"""Turning ranges of a log into text: what is visible, what comes before it, what fits."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from termkeep.api.errors import NotFound
from termkeep.core.ranges import Range, first_bytes, joined, last_bytes, length, within
from termkeep.core.text import RawText, Renderer, unfinished_sequence
from termkeep.store.log import ReadableLog

CONTEXT_BYTES = 4096
# How far back the start of one escape sequence, such as a picture, is looked for.
MAX_SEQUENCE_BYTES = 1 << 20
# How much output one page is rendered from at most, unless its budget is larger.
MAX_PAGE_BYTES = 1 << 20
_FIRST_BLOCK_BYTES = 32 << 10
_MAX_BLOCK_BYTES = 512 << 10


class Excerpt(Struct, frozen=True):
    text: str
    end: int  # the offset after what was covered
    omitted: int = 0
    dropped: int = 0
    more: bool = False


def overtaken(offset: int) -> NotFound:
    return NotFound(
        f"The output from offset {offset} was deleted while it was being read, so this is only "
        "a part of it.",
        "Export again, to a file or a faster reader, or raise max_output in config.toml.",
    )


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


class Source(Struct, frozen=True):
    """A log, and the choices that one call made about how to read it."""

    log: ReadableLog
    raw: bool = False
    floor: int = 0  # no context comes from before this offset
    final_at: int | None = None  # no more output will follow this offset
    redraws: bool = True  # whether lines of the context can be redrawn, and so given again
    replays: bool = True  # whether the cursor's place is found out, or taken to be the last row
    whole: bool = False  # a stream fails if retention overtakes it, rather than skip

    def pieces(self, ranges: list[Range]) -> list[Range]:
        """The parts of the ranges that have text. Each is rendered apart from the others."""
        kept = [part for start, stop in joined(ranges) for part in self.log.kept(start, stop)]
        if self.raw:
            return kept
        return [part for start, stop in kept for part in self.log.spans.visible(start, stop)]

    def dropped(self, ranges: list[Range]) -> int:
        dropped = 0
        for start, stop in within(ranges, 0, self.log.end):
            dropped += stop - start - length(self.log.kept(start, stop))
        return dropped

    def context(self, offset: int) -> bytes:
        data = self._before(offset, CONTEXT_BYTES)
        if len(data) == CONTEXT_BYTES:
            if (newline := data.find(b"\n")) >= 0:
                data = data[newline + 1 :]
            elif b"\x1b" not in data:
                data = unfinished_sequence(self._before(offset, MAX_SEQUENCE_BYTES)) + data
        return data

    def renderer(self, offset: int) -> Renderer:
        """For the output from this offset on, which `feed` gives it."""
        context = self.context(offset)
        start = offset
        if self.redraws and context:
            # The context is laid out at one size.
            start = max(
                [offset - len(context), *self.log.new_screens(offset - len(context), offset)]
            )
            context = context[start - offset :]
        locate = self.log.place if self.replays else self.log.likely_place
        return Renderer(context, self.redraws, partial(locate, start))

    def feed(self, renderer: Renderer | RawText, start: int, data: bytes) -> None:
        """Gives a renderer the output from `start`, and the resizes in and just before it."""
        done = 0
        if isinstance(renderer, Renderer):
            for offset in self.log.new_screens(start - 1, start + len(data)):
                renderer.feed(data[done : offset - start])
                renderer.resize(partial(self.log.place, offset))
                done = offset - start
        renderer.feed(data[done:])

    def stream(self, pieces: list[Range]) -> Iterator[str]:
        """The text of the pieces, bit by bit, so that a caller pays only for what it takes."""
        block = _FIRST_BLOCK_BYTES
        for start, stop in pieces:
            renderer = RawText(self.context(start)) if self.raw else self.renderer(start)
            while start + block < stop:
                self.feed(renderer, start, self.read(start, start + block))
                yield renderer.drain()
                start, block = start + block, min(2 * block, _MAX_BLOCK_BYTES)
            self.feed(renderer, start, self.read(start, stop))
            ends_hidden = not self.raw and self.log.spans.is_hidden(stop)
            yield renderer.finish(stop == self.final_at or ends_hidden)

    def read(self, start: int, stop: int) -> bytes:
        data = self.log.read(start, stop)
        if self.whole and len(data) < stop - start:
            raise overtaken(start)
        return data

    def text_within(self, pieces: list[Range], max_bytes: int) -> str | None:
        """The text of the pieces, unless it is larger than `max_bytes`."""
        parts = []
        for part in self.stream(pieces):
            max_bytes -= utf8_size(part)
            if max_bytes < 0:
                return None
            parts.append(part)
        return "".join(parts)

    def first_lines(self, pieces: list[Range], count: int) -> list[Range]:
        """At most the first `count` bytes, up to a line's end if there is one near."""
        *taken, (start, stop) = first_bytes(pieces, count)
        low = max(start, stop - min(count // 2, MAX_PAGE_BYTES))
        newline = self.log.read(low, stop).rfind(b"\n")
        return [*taken, (start, stop if newline < 0 else low + newline + 1)]

    def last_lines(self, pieces: list[Range], count: int) -> list[Range]:
        """At most the last `count` bytes, from a line's start if there is one near."""
        (start, stop), *taken = last_bytes(pieces, count)
        high = min(stop - 1, start + min(count // 2, MAX_PAGE_BYTES))
        return [(start + self.log.read(start, high).find(b"\n") + 1, stop), *taken]

    def head(self, pieces: list[Range], max_bytes: int) -> tuple[str, list[Range]]:
        """Text from the start that fits, and the ranges that it is of."""
        return self._fit(pieces, max_bytes, self.first_lines)

    def tail(self, pieces: list[Range], max_bytes: int) -> tuple[str, list[Range]]:
        """Text from the end that fits, and the ranges that it is of."""
        return self._fit(pieces, max_bytes, self.last_lines)

    def _fit(
        self, pieces: list[Range], max_bytes: int, take: Callable[[list[Range], int], list[Range]]
    ) -> tuple[str, list[Range]]:
        """Searches for a count of bytes whose text fills most of `max_bytes`."""
        total = length(pieces)
        most = min(total, max(MAX_PAGE_BYTES, 2 * max_bytes))
        best: tuple[str, list[Range]] = ("", [])
        fits, too_many = 0, most + 1
        count = total if total <= 2 * max_bytes else max_bytes
        while fits < count < too_many:
            taken = pieces if count == total else take(pieces, count)
            text = self.text_within(taken, max_bytes)
            if text is None:
                too_many = count
            else:
                best, fits = (text, taken), count
                if 4 * utf8_size(text) >= 3 * max_bytes:
                    break
            if too_many > most:
                count = min(count * max_bytes // max(utf8_size(best[0]), max_bytes // 16, 1), most)
                count = max(count, fits + 1)
            elif best[0] and too_many - fits <= fits // 8:
                break
            else:
                count = (fits + too_many) // 2
        if not best[0] and too_many <= most and self.redraws and not self.raw:
            # Any one byte may redraw a line of the context that is larger than the budget.
            return replace(self, redraws=False)._fit(pieces, max_bytes, take)
        return best

    def _before(self, offset: int, count: int) -> bytes:
        if not self.raw and self.log.spans.is_hidden(offset - 1):  # as before any command
            return b""
        pieces = self.pieces([(max(offset - count, self.floor), offset)])
        return self.log.read(*pieces[-1]) if pieces and pieces[-1][1] == offset else b""
