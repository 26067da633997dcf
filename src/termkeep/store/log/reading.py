"""The half of a log that any thread may use. Its folder is first looked at when it is needed."""

import math
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from termkeep.core.ranges import Range, joined
from termkeep.store.log.segment import SPANS, Event, Kind, Segment, scan
from termkeep.store.log.spans import Spans

BLOCK_BYTES = 256 << 10


class Resize(NamedTuple):
    cols: int
    rows: int


# For a segment whose record of the size was lost in a power cut.
UNKNOWN_SIZE = Resize(120, 40)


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

    @property
    def start(self) -> int:
        """The first offset that is kept."""
        self._load()
        end, tail = self._tail
        return segments[0].start if (segments := self._segments) else end - len(tail)

    @property
    def end(self) -> int:
        """The offset of the next byte."""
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
        return joined([(low, high) for low, high, _ in self._sources(start, stop)])

    def read(self, start: int, stop: int) -> bytes:
        """The bytes of a range that are kept."""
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

    def replay(self) -> Iterator[bytes | Resize]:
        """What rebuilds the screen: a size, then output and resizes in their order."""
        if not self.end or not (segments := self._segments):
            return
        segment, end = segments[-1], self.end
        offset, size, snapshot = segment.start, UNKNOWN_SIZE, segment.snapshot()
        resizes: list[Event] = []
        for event in segment.events():
            if event.kind == Kind.RESIZE:
                resizes.append(event)
            elif event.kind in (Kind.CHECKPOINT, Kind.LAUNCH):
                size = Resize(event.cols, event.rows)
                if event.kind == Kind.LAUNCH:
                    offset, snapshot, resizes = event.offset, b"", []
        yield size
        if snapshot:
            yield snapshot
        for event in resizes:
            yield from self.blocks(offset, event.offset)
            yield Resize(event.cols, event.rows)
            offset = max(offset, event.offset)
        yield from self.blocks(offset, end)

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
                if low < high:
                    sources.append((low, high, segment.read))
        low, high = max(start, tail_start), min(stop, end)
        if low < high:
            sources.append((low, high, lambda a, b: tail[a - tail_start : b - tail_start]))
        return sources

    def _set_segments(self, segments: list[Segment]) -> None:
        self._closed_size = sum(segment.size for segment in segments[:-1])
        self._segments = segments
