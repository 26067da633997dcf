"""The half of a log that any thread may use. Its folder is first looked at when it is needed."""

import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from termkeep.core.ranges import Range, joined
from termkeep.core.screen import Screen
from termkeep.core.text import Place
from termkeep.store.log.segment import SPANS, Event, Kind, Segment, scan
from termkeep.store.log.spans import Spans

BLOCK_BYTES = 256 << 10
# Finding a place leaves a checkpoint in memory, so that the next replays about this much.
_SHORTCUT_BYTES, _MAX_SHORTCUTS = 4096, 6
_MAIN_SCREEN = re.compile(rb"\x1b\[\?(?:1049|1047|47)l")


class Resize(NamedTuple):
    cols: int
    rows: int


# For a segment whose record of the size was lost in a power cut.
UNKNOWN_SIZE = Resize(120, 40)


class Checkpoint(NamedTuple):
    offset: int
    size: Resize
    snapshot: bytes


def rebuild(size: Resize, replay: Iterable[bytes | Resize]) -> Screen:
    screen = Screen(*size)
    for piece in replay:
        if isinstance(piece, Resize):
            screen.resize(*piece)
        else:
            screen.feed(piece)
    return screen


class ReadableLog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()
        self._loaded = False
        self._loaded_spans: Spans | None = None
        # Other threads take each of these two in one step, so they are replaced and never changed.
        self._segments: list[Segment] = []
        self._tail = (0, b"")  # the log's end, and the bytes just before it
        self._closed_size = 0  # of all segments but the last
        self._marker = 0  # the offset in the name of the `.end` file
        self._shortcuts: tuple[Checkpoint, ...] = ()

    @property
    def start(self) -> int:
        """The first offset that is kept."""
        self._load()
        end, tail = self._tail
        return segments[0].start if (segments := self._segments) else end - len(tail)

    @property
    def end(self) -> int:
        """The offset of the next byte."""
        if not self._loaded:  # asked dozens of times in a call
            self._load()
        return self._tail[0]

    @property
    def size(self) -> int:
        """Bytes on disk."""
        self._load()
        return self._closed_size + segments[-1].size if (segments := self._segments) else 0

    @property
    def oldest_time(self) -> float:
        """When the oldest segment was last written; infinity if there is none."""
        self._load()
        return segments[0].last_written if (segments := self._segments) else math.inf

    @property
    def newest_time(self) -> float | None:
        """When output was last stored."""
        self._load()
        return segments[-1].last_written if (segments := self._segments) else None

    @property
    def spans(self) -> Spans:
        return self._loaded_spans or self._load_spans()

    def gaps(self, start: int, stop: int) -> list[int]:
        """The offsets of the gaps from `start` to `stop`, both included."""
        return self.spans.gaps(start, stop)

    def kept(self, start: int, stop: int) -> list[Range]:
        """The parts of a range that neither retention nor a full disk has dropped."""
        end, tail = self._tail
        if end - len(tail) <= start < stop <= end:
            return [(start, stop)]
        return joined([(low, high) for low, high, _ in self._sources(start, stop)])

    def read(self, start: int, stop: int) -> bytes:
        """The bytes of a range that are kept."""
        end, tail = self._tail
        if (tail_start := end - len(tail)) <= start <= stop <= end and tail:
            return tail[start - tail_start : stop - tail_start]
        parts: list[bytes] = []
        for low, high, read in self._sources(start, stop):
            parts.append(read(low, high))
            if not parts[-1]:
                parts.clear()  # retention overtook this read, which must not be left with a hole
        return b"".join(parts)

    def blocks(self, start: int, stop: int) -> Iterator[bytes]:
        """The same as `read`, in pieces of bounded size."""
        for low, high in self.kept(start, stop):
            for offset in range(low, high, BLOCK_BYTES):
                yield self.read(offset, min(offset + BLOCK_BYTES, high))

    def events(self, start: int, stop: int) -> Iterator[Event]:
        """Times, inputs, sizes and launches, from the checkpoint before `start` up to `stop`."""
        self._load()
        segments = self._segments
        first = max(sum(segment.start <= start for segment in segments) - 1, 0)
        for segment in segments[first:]:
            for event in segment.events():
                if event.offset > stop:
                    return
                yield event

    def new_screens(self, start: int, stop: int) -> list[int]:
        """The offsets inside a range at which the terminal was resized or launched anew."""
        self._load()
        return sorted(
            {
                event.offset
                for segment in self._segments
                if segment.start < stop and segment.end > start
                for event in segment.sizes()
                if start < event.offset < stop and event.kind != Kind.CHECKPOINT
            }
        )

    def replay(self) -> Iterator[bytes | Resize]:
        """What rebuilds the screen: a size, then output and resizes in their order."""
        if self.end and self._segments:
            yield from self._play(*self._checkpoint_before(self.end), self.end)

    def place(self, offset: int) -> Place:
        """Where on the screen the output from this offset on began."""
        self._load()
        # Text resumes with the sequence that leaves a full screen, and that moves the cursor.
        if switch := _MAIN_SCREEN.match(self.read(offset, offset + 16)):
            offset += switch.end()
        start, sizes = self._checkpoint_before(offset, self._shortcuts)
        if (near := offset - offset % _SHORTCUT_BYTES) > start.offset + _SHORTCUT_BYTES:
            earlier = [event for event in sizes if event.offset <= near]
            screen = rebuild(start.size, self._play(start, earlier, near))
            snapshot = screen.snapshot(checkpoint=True, styled=False)
            start = Checkpoint(near, Resize(screen.cols, screen.rows), snapshot)
            sizes = [event for event in sizes if event.offset > near]
            self._shortcuts = (*self._shortcuts[1 - _MAX_SHORTCUTS :], start)
            screen.close()
        return rebuild(start.size, self._play(start, sizes, offset)).close_at_place()

    def likely_place(self, offset: int) -> Place:
        """The same with no replay, for a line that starts well into some scrolling output."""
        start, resizes = self._checkpoint_before(offset)
        size = resizes[-1] if resizes else start.size
        return Place(size.cols, size.rows, size.rows - 1)

    def _checkpoint_before(
        self, stop: int, known: tuple[Checkpoint, ...] = ()
    ) -> tuple[Checkpoint, list[Event]]:
        """The latest one, and the resizes from there to `stop`."""
        segment = next((one for one in reversed(self._segments) if one.start <= stop), None)
        if segment is None:
            return Checkpoint(self.start, UNKNOWN_SIZE, b""), []
        sizes = [event for event in segment.sizes() if event.offset <= stop]
        first = max((n for n, event in enumerate(sizes) if event.kind != Kind.RESIZE), default=None)
        if first is None:
            offset, size, snapshot = segment.start, UNKNOWN_SIZE, segment.snapshot()
        else:
            event, *sizes = sizes[first:]
            offset, size = event.offset, Resize(event.cols, event.rows)
            snapshot = segment.snapshot() if event.kind == Kind.CHECKPOINT else b""
        start = Checkpoint(offset, size, snapshot)
        start = max([start, *(one for one in known if one.offset <= stop)], key=itemgetter(0))
        return start, [event for event in sizes if event.offset >= start.offset]

    def _play(self, start: Checkpoint, sizes: list[Event], stop: int) -> Iterator[bytes | Resize]:
        offset = start.offset
        yield start.size
        if start.snapshot:
            yield start.snapshot
        for event in sizes:
            yield from self.blocks(offset, event.offset)
            yield Resize(event.cols, event.rows)
            offset = max(offset, event.offset)
        yield from self.blocks(offset, stop)

    def _load(self) -> None:
        if self._loaded:
            return
        with self._lock:
            if not self._loaded:
                segments, self._marker = scan(self._folder)
                end = self._marker
                if segments:
                    end = max(end, segments[-1].end)
                    segments[-1].mend(end)
                self._set_segments(segments)
                self._tail = (end, b"")
                self._loaded = True

    def _load_spans(self) -> Spans:
        with self._lock:
            if self._loaded_spans is None:
                self._load()
                spans = Spans()
                for segment in self._segments:
                    for event in segment.events(SPANS):
                        if event.kind == Kind.GAP:
                            spans.add_gap(event.offset)
                        else:
                            spans.set_hidden(event.offset, event.kind == Kind.HIDE)
                self._loaded_spans = spans
            return self._loaded_spans

    def _sources(self, start: int, stop: int) -> list[tuple[int, int, Callable[[int, int], bytes]]]:
        """The kept parts of a range, each with the function that reads it."""
        self._load()
        end, tail = self._tail
        tail_start = end - len(tail)
        sources: list[tuple[int, int, Callable[[int, int], bytes]]] = []
        if start < tail_start:
            for segment in self._segments:
                low, high = max(start, segment.start), min(stop, segment.end, tail_start)
                if low < high and segment.exists:
                    sources.append((low, high, segment.read))
        low, high = max(start, tail_start), min(stop, end)
        if low < high:
            sources.append((low, high, lambda a, b: tail[a - tail_start : b - tail_start]))
        return sources

    def _set_segments(self, segments: list[Segment]) -> None:
        self._closed_size = sum(segment.size for segment in segments[:-1])
        self._segments = segments
