"""The one way that output takes: masking, then the log, the screen and the viewers."""

import re
import time
from collections.abc import Callable
from pathlib import Path

from termkeep.core.echo import Echoes
from termkeep.core.marks import Mark, Scanner, ScreenSwitch
from termkeep.core.ranges import Range, length, without
from termkeep.core.screen import Screen
from termkeep.store.log import Log, Resize
from termkeep.store.records import TerminalRecord
from termkeep.store.transcript import Transcript

_REDRAW = re.compile(rb"[^\n]*?(?:\r[^\r\n]|\x1b\[1?G)")
_ONLY_SEQUENCES = re.compile(rb"(?:\x1b\][^\x07\x1b]*+\x07|\x1b\[\?\d++[hl]|\r)*+")
_CERTAINLY_TEXT = 16 * 1024
_REPLAY_STEP = 1024 * 1024
_STYLED_CELLS, _STYLED_TIME, _PLAIN_TIME = 20_000, 0.015, 30.0


class Output:
    def __init__(self, record: TerminalRecord, folder: Path) -> None:
        self._record = record
        self.log = Log(folder, record.output_limit, self._checkpoint)
        self.transcript = Transcript(self.log)
        self.echoes = Echoes()
        # Each gets every byte once the screen has it, and an empty string when the screen is new.
        self.viewers: set[Callable[[bytes], None]] = set()
        self.last_time = time.monotonic()
        self._screen: Screen | None = None
        self._plain_until = 0.0
        self._scanner = Scanner(record.nonce, record.scanned)

    @property
    def screen(self) -> Screen:
        """Rebuilt from the log when first needed. The replay's queries get no answer."""
        if self._screen is None:
            self._screen = Screen(self._record.cols, self._record.rows)
            for piece in self.log.replay():
                if isinstance(piece, Resize):
                    self._screen.resize(piece.cols, piece.rows)
                else:
                    self._screen.feed(piece)
        return self._screen

    @property
    def scanned(self) -> int:
        return self._scanner.settled

    def take(self, data: bytes) -> tuple[bytes, list[Mark | ScreenSwitch]]:
        """Returns the answers to the program's queries, and the events in `data`."""
        screen = self.screen
        self.log.append(data)
        answers = screen.feed(data)
        self.echoes.feed(data)
        self.last_time = time.monotonic()
        self._show(data)
        return answers, self._scanner.feed(data)

    def has_text(self, ranges: list[Range]) -> bool:
        """Whether these ranges hold more than prompts, echo and escape sequences."""
        visible = self.transcript.visible(without(ranges, self.echoes.spans()))
        if length(visible) > _CERTAINLY_TEXT:
            return True
        data = b"".join([self.log.read(start, stop) for start, stop in visible])
        if _ONLY_SEQUENCES.fullmatch(data):  # as between any two commands, and quick to tell
            return False
        return bool(self.transcript.excerpt(visible, _CERTAINLY_TEXT).text)

    def redraws(self, start: int, stop: int) -> bool:
        """Whether this range begins by going back over an unfinished line."""
        return start > 0 and bool(_REDRAW.match(self.log.read(start - 1, min(stop, start + 256))))

    def missed_events(self) -> list[Mark | ScreenSwitch]:
        """The events in the log that the stored state does not reflect."""
        start = min(max(self._record.scanned, self.log.start), self.log.end)
        self._scanner = Scanner(self._record.nonce, start)
        return [
            event
            for offset in range(start, self.log.end, _REPLAY_STEP)
            for event in self._scanner.feed(self.log.read(offset, offset + _REPLAY_STEP))
        ]

    def begin_launch(self) -> None:
        self.rest()
        self._screen = Screen(self._record.cols, self._record.rows)
        self._scanner = Scanner(self._record.nonce, self.log.end)
        self.echoes.forget()
        self.last_time = time.monotonic()
        self.log.note_launch(self._record.cols, self._record.rows)
        self._show(b"")

    def resize(self, cols: int, rows: int) -> bytes:
        report = self.screen.resize(cols, rows)
        self.log.note_resize(cols, rows)
        self._show(b"")
        return report

    def rest(self) -> None:
        """Give the screen's memory back."""
        if self._screen:
            self._screen.close()
            self._screen = None

    def _show(self, data: bytes) -> None:
        for viewer in tuple(self.viewers):
            viewer(data)

    def _checkpoint(self) -> tuple[int, int, bytes]:
        """Colours are left out where reading them is slow, or they are about to scroll away."""
        screen, began = self.screen, time.thread_time()
        costly = screen.cols * screen.rows > _STYLED_CELLS or time.monotonic() < self._plain_until
        styled = not (costly or screen.scrolling)
        snapshot = screen.snapshot(checkpoint=True, styled=styled)
        if time.thread_time() - began > _STYLED_TIME:
            self._plain_until = time.monotonic() + _PLAIN_TIME
        return screen.cols, screen.rows, snapshot
