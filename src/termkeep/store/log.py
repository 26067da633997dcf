"""One terminal's raw output, in capped segment files. docs/storage.md has the format."""

import math
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from termkeep.core.text import unfinished_character, unfinished_sequence
from termkeep.store import log_files
from termkeep.store.log_segment import END, SPANS, Event, Kind, Segment, path_of, scan
from termkeep.store.log_spans import Range, Spans

SEGMENT_BYTES = 4 << 20
TAIL_BYTES = 16 << 10
FULL_DISK_TAIL_BYTES = 256 << 10
BLOCK_BYTES = 256 << 10
TIME_STEP = 0.02
FLOOD_BYTES, RETRY_PAUSE = 256, 0.05


class Resize(NamedTuple):
    cols: int
    rows: int


# For a segment whose record of the size was lost in a power cut.
UNKNOWN_SIZE = Resize(120, 40)


class Log:
    """Written from one thread and read from any.

    `checkpoint` gives the columns, rows and VT snapshot of the screen. `append` calls it before it
    writes, so feed the screen after the log.
    """

    def __init__(
        self, folder: Path, limit: int, checkpoint: Callable[[], tuple[int, int, bytes]]
    ) -> None:
        self._folder = folder
        self._limit = limit
        self._segment_bytes = min(SEGMENT_BYTES, limit // 8)
        self._checkpoint = checkpoint
        self._lock = threading.RLock()
        self._loaded = False
        self._deleted = False
        self._loaded_spans: Spans | None = None
        # Readers take each of these two in one step, so they are replaced and never changed.
        self._segments: list[Segment] = []
        self._tail = (0, b"")  # the log's end, and the bytes just before it
        self._closed_size = 0  # of all segments but the last
        self._marker = 0
        self._retry_at = 0.0
        self._time_noted = -math.inf
        self._input_noted = -1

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

    def append(self, data: bytes) -> None:
        """Adds output. What a full disk has no room for is dropped, and still takes offsets."""
        if not data:
            return
        self._load()
        end, tail = self._tail
        segment = self._segment_to_write(len(data))
        if segment is not None:
            if (now := time.monotonic()) - self._time_noted >= TIME_STEP:
                self._time_noted = now
                segment.note(Kind.TIME, end)
            # Bytes that the disk refused earlier go first, while the tail still has them.
            segment.write(data if segment.end == end else tail[segment.end - end :] + data)
        end += len(data)
        if segment is not None and segment.end == end:
            self._tail = (end, (data if len(data) >= TAIL_BYTES else tail + data)[-TAIL_BYTES:])
        else:
            self._tail = (end, (tail + data)[-FULL_DISK_TAIL_BYTES:])
            self._mark_end()
        while self.size > self._limit and len(self._segments) > 1:
            self.drop_oldest()

    def hide(self, offset: int) -> None:
        """Text views skip the output from here to the next `show`."""
        if self.spans.set_hidden(offset, True):
            self._note(Kind.HIDE, offset)

    def show(self, offset: int) -> None:
        if self.spans.set_hidden(offset, False):
            self._note(Kind.SHOW, offset)

    def note_input(self) -> None:
        self._retry_at = 0.0  # the reaction is worth another try at a full disk
        if self._input_noted != self.end:
            self._input_noted = self.end
            self._note(Kind.INPUT, self.end)

    def note_resize(self, cols: int, rows: int) -> None:
        self._note(Kind.RESIZE, self.end, cols, rows)

    def note_gap(self) -> None:
        """A daemon died, and output may be missing here."""
        if self.spans.add_gap(self.end):
            self._note(Kind.GAP, self.end)

    def note_launch(self, cols: int, rows: int) -> None:
        """A new program starts here, on a fresh screen."""
        self._load()
        if not self._segments and not self._deleted:
            self._begin_segment(cols, rows, b"")
        self._note(Kind.LAUNCH, self.end, cols, rows)

    def gaps(self, start: int, stop: int) -> list[int]:
        """The offsets of the gaps from `start` to `stop`, both included."""
        return self.spans.gaps(start, stop)

    def kept(self, start: int, stop: int) -> list[Range]:
        """The parts of a range that neither retention nor a full disk has dropped."""
        ranges: list[Range] = []
        for low, high, _ in self._sources(start, stop):
            ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == low else low, high))
        return ranges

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

    def drop_oldest(self) -> int:
        """Deletes the oldest segment, and returns the bytes that this frees."""
        self._load()
        if not self._segments:
            return 0
        oldest, *rest = self._segments
        if not rest:
            self._mark_end()
        self._set_segments(rest)
        end, tail = self._tail
        self._tail = (end, tail[max(len(tail) - (end - rest[0].start), 0) :] if rest else b"")
        oldest.remove()
        if self._loaded_spans:
            self._loaded_spans.forget_before(self.start)
        return oldest.size

    def close(self) -> None:
        """Gives up descriptors and memory. The log can still be used."""
        if self._segments:
            self._segments[-1].close()
            if self._segments[-1].end == self._tail[0]:
                self._tail = (self._tail[0], b"")

    def delete(self) -> None:
        self.close()
        self._loaded = self._deleted = True
        self._set_segments([])
        self._tail = (self._tail[0], b"")
        shutil.rmtree(self._folder, ignore_errors=True)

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

    def _segment_to_write(self, size: int = 0) -> Segment | None:
        if self._deleted:
            return None
        end, tail = self._tail
        last = self._segments[-1] if self._segments else None
        if last is not None and end - last.end > len(tail):
            last = None  # bytes were dropped after it, so it cannot go on
        wanted = last is None or (last.end == end and self._is_full(last))
        # On a full disk, a flood would otherwise pay for a checkpoint with every read.
        if wanted and (size < FLOOD_BYTES or time.monotonic() > self._retry_at):
            if segment := self._begin_segment(*self._checkpoint()):
                return segment
            self._retry_at = time.monotonic() + RETRY_PAUSE
        return last

    def _is_full(self, segment: Segment) -> bool:
        # However large its checkpoint is, most of a segment's share goes to output.
        written = segment.end - segment.start
        if segment.size < self._segment_bytes or written < self._segment_bytes // 2:
            return False
        # A checkpoint cannot hold half a sequence or character, so wait a little for its end.
        tail = self._tail[1]
        unfinished = unfinished_character(tail) or unfinished_sequence(tail)
        return not unfinished or written > self._segment_bytes * 5 // 4

    def _begin_segment(self, cols: int, rows: int, snapshot: bytes) -> Segment | None:
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
        segment = Segment(self._folder, self.end)
        if not segment.create(cols, rows, snapshot):
            return None
        # Each segment says for itself whether it starts hidden, as those before it will go.
        if (hidden_since := self.spans.hidden_since) is not None:
            segment.note(Kind.HIDE, hidden_since)
        elif self._segments:
            segment.note(Kind.SHOW, segment.start)
        if self._segments:
            self._segments[-1].close()
        self._set_segments([*self._segments, segment])
        return segment

    def _set_segments(self, segments: list[Segment]) -> None:
        self._closed_size = sum(segment.size for segment in segments[:-1])
        self._segments = segments

    def _note(self, kind: Kind, offset: int, cols: int = 0, rows: int = 0) -> None:
        segment = self._segments[-1] if self._segments else self._segment_to_write()
        if segment is not None:
            segment.note(kind, offset, cols, rows)

    def _mark_end(self) -> None:
        """Keeps the end in an empty file's name, which needs no room on the disk."""
        marker = path_of(self._folder, self.end, END)
        try:
            os.replace(path_of(self._folder, self._marker, END), marker)
        except OSError:
            log_files.append(marker, b"")
            log_files.close(marker)
        self._marker = self.end
