"""Adding to a log and deleting from it, on a disk that may be full."""

import math
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from termkeep.core.text import unfinished_character, unfinished_sequence
from termkeep.store.log import files
from termkeep.store.log.reading import ReadableLog
from termkeep.store.log.segment import END, Kind, Segment, path_of

SEGMENT_BYTES = 4 << 20
TAIL_BYTES = 16 << 10
FULL_DISK_TAIL_BYTES = 256 << 10
TIME_STEP = 0.02
MAX_UNWRITTEN_SPANS = 1024
FLOOD_BYTES, RETRY_PAUSE = 256, 0.05


class Log(ReadableLog):
    """Written from one thread and read from any.

    `checkpoint` gives the columns, rows and VT snapshot of the screen. `append` calls it before it
    writes, so feed the screen after the log.
    """

    def __init__(
        self, folder: Path, limit: int, checkpoint: Callable[[], tuple[int, int, bytes]]
    ) -> None:
        super().__init__(folder)
        self.limit = limit
        self._checkpoint = checkpoint
        self._deleted = False
        self._retry_at = 0.0
        self._time_noted = -math.inf
        self._input_noted = -1
        self._unwritten_spans: list[tuple[int, int]] = []
        self._unmarked = False

    @property
    def unwritten_spans(self) -> list[tuple[int, int]]:
        """The latest that a full disk has refused, for a later daemon to `restore`."""
        return list(self._unwritten_spans)

    @property
    def end_is_unwritten(self) -> bool:
        """The disk has room neither for the latest output nor for saying that there was any."""
        return self._unmarked

    def restore(self, end: int, spans: list[tuple[int, int]]) -> bool:
        """Take on what an earlier daemon knew. Returns whether the files had lost their end."""
        if lost := self.end < end:
            self._tail = (end, b"")
            self._mark_end()
        for kind, offset in spans:
            if kind != Kind.GAP:
                (self.hide if kind == Kind.HIDE else self.show)(offset)
            elif self.spans.add_gap(offset):
                self._note(Kind.GAP, offset)
        return lost

    def append(self, data: bytes) -> None:
        """Adds output. What a full disk has no room for is dropped, and still takes offsets."""
        if not data:
            return
        self._load()
        if stepped := (now := time.monotonic()) - self._time_noted >= TIME_STEP:
            self._forget_deleted()
        end, tail = self._tail
        segment = self._segment_to_write(len(data))
        if segment is not None:
            if stepped:
                self._time_noted = now
                segment.note(Kind.TIME, end)
            # Bytes that the disk refused earlier go first, while the tail still has them.
            segment.write(data if segment.end == end else tail[segment.end - end :] + data)
        end += len(data)
        if segment is not None and segment.end == end:
            self._unmarked = False
            self._tail = (end, (data if len(data) >= TAIL_BYTES else tail + data)[-TAIL_BYTES:])
        else:
            self._tail = (end, (tail + data)[-FULL_DISK_TAIL_BYTES:])
            self._mark_end()
        while len(self._segments) > 1 and self.size > self.limit:
            self.drop_oldest()

    def hide(self, offset: int) -> None:
        """Text views skip the output from here to the next `show`."""
        if self.spans.set_hidden(offset, True):
            self._note(Kind.HIDE, offset)

    def show(self, offset: int) -> None:
        if self.spans.set_hidden(offset, False):
            self._note(Kind.SHOW, offset)

    def note_input(self) -> None:
        self._forget_deleted()
        self._retry_at = 0.0  # the reaction is worth another try at a full disk
        if self._input_noted != (end := self.end):
            self._input_noted = end
            self._note(Kind.INPUT, end)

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
        self._shortcuts = ()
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

    def _forget_deleted(self) -> None:
        """Writing on to a file that someone has deleted would lose all that follows."""
        if self._segments and not self._segments[-1].exists:
            self._segments[-1].remove()
            self._set_segments([segment for segment in self._segments if segment.exists])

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
        written, share = segment.end - segment.start, min(SEGMENT_BYTES, self.limit // 8)
        if segment.size < share or written < share // 2:
            return False
        # A checkpoint cannot hold half a sequence or character, so wait a little for its end.
        tail = self._tail[1]
        unfinished = unfinished_character(tail) or unfinished_sequence(tail)
        return not unfinished or written > share * 5 // 4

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

    def _note(self, kind: Kind, offset: int, cols: int = 0, rows: int = 0) -> None:
        segment = self._segments[-1] if self._segments else self._segment_to_write()
        if segment is not None:
            segment.note(kind, offset, cols, rows)
        if segment is not None and not segment.has_unwritten_spans:
            self._unwritten_spans.clear()
        elif kind >= Kind.HIDE:
            self._unwritten_spans.append((kind.value, offset))
            del self._unwritten_spans[:-MAX_UNWRITTEN_SPANS]

    def _mark_end(self) -> None:
        """Keeps the end in an empty file's name, which needs no room on the disk."""
        if self._deleted:
            return
        marker = path_of(self._folder, self.end, END)
        try:
            os.replace(path_of(self._folder, self._marker, END), marker)
            self._unmarked = False
        except OSError:
            with suppress(OSError):
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
            files.append(marker, b"")
            files.close(marker)
            self._unmarked = not os.path.exists(marker)
        self._marker = self.end
