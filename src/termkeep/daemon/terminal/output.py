"""The one way that output takes: the log, then the screen, then the search for marks."""

import re
from pathlib import Path

from termkeep.core.echo import Echoes
from termkeep.core.marks import Mark, Scanner, ScreenSwitch
from termkeep.core.ranges import Range, length, without
from termkeep.core.screen import Screen
from termkeep.daemon import timing
from termkeep.store.log import Log, ReadableLog, Resize, rebuild
from termkeep.store.records import TerminalRecord
from termkeep.store.transcript import Transcript

_REDRAW = re.compile(rb"[^\n]*?(?:\r[^\r\n]|\x1b\[1?G)")
_ONLY_SEQUENCES = re.compile(rb"(?>\x1b\][^\x07\x1b]*+\x07|\x1b\[\?\d++[hl]|\r)*+")
_CERTAINLY_TEXT = 16 * 1024
_STYLED_CELLS = 20_000


def scan(log: ReadableLog, nonce: str, start: int) -> tuple[list[Mark | ScreenSwitch], Scanner]:
    """The marks in what a log keeps from `start` on, and the scanner for what follows its end."""
    marks, scanner = [], Scanner(nonce, log.end)
    for low, high in log.kept(start, log.end):
        resumed = Scanner(nonce, low)
        marks += [mark for block in log.blocks(low, high) for mark in resumed.feed(block)]
        scanner = resumed if high == log.end else scanner
    return marks, scanner


class Output:
    """A terminal's log, and what is derived from it: the screen, the text and the marks."""

    def __init__(self, record: TerminalRecord, folder: Path, clock: timing.Clock) -> None:
        self._record, self._clock = record, clock
        self.log = Log(folder, record.output_limit, self._checkpoint)
        self.transcript = Transcript(self.log)
        self.echoes = Echoes(self.log)
        self.last_time = self._clock.now()
        self._screen: Screen | None = None
        self._plain_until = 0.0
        self._scanner = Scanner(record.nonce, record.scanned)

    @property
    def screen(self) -> Screen:
        """Rebuilt from the log when first needed. The replay's queries get no answer."""
        if self._screen is None:
            self._screen = rebuild(Resize(self._record.cols, self._record.rows), self.log.replay())
        return self._screen

    @property
    def scanned(self) -> int:
        return self._scanner.settled

    def take(self, data: bytes) -> tuple[bytes, list[Mark | ScreenSwitch]]:
        """Returns the answers to the program's queries, and the marks in `data`."""
        screen = self.screen
        self.log.append(data)
        answers = screen.feed(data)
        self.echoes.feed(data)
        self.last_time = self._clock.now()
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

    def resume(self) -> list[Mark | ScreenSwitch]:
        """Go on with an earlier daemon's log. Returns the marks that the stored state lacks."""
        now = self._clock.wall()
        self.last_time -= max(now - (self.log.newest_time or now), 0)
        marks, self._scanner = scan(self.log, self._record.nonce, self._record.scanned)
        return marks

    def begin_launch(self) -> None:
        self.rest()
        self._screen = Screen(self._record.cols, self._record.rows)
        self._scanner = Scanner(self._record.nonce, self.log.end)
        self.echoes.forget()
        self.last_time = self._clock.now()
        self.log.note_launch(self._record.cols, self._record.rows)

    def resize(self, cols: int, rows: int) -> bytes:
        report = self.screen.resize(cols, rows)
        self.log.note_resize(cols, rows)
        return report

    def rest(self) -> None:
        """Give the screen's memory back."""
        if self._screen:
            self._screen.close()
            self._screen = None

    def _checkpoint(self) -> tuple[int, int, bytes]:
        """Colours are left out where reading them is slow, or they are about to scroll away."""
        screen, began = self.screen, self._clock.cpu()
        costly = screen.cols * screen.rows > _STYLED_CELLS or self._clock.now() < self._plain_until
        styled = not (costly or screen.scrolling)
        snapshot = screen.snapshot(checkpoint=True, styled=styled)
        if self._clock.cpu() - began > timing.SLOW_CHECKPOINT:
            self._plain_until = self._clock.now() + timing.PLAIN_CHECKPOINTS
        return screen.cols, screen.rows, snapshot
