"""The ways in which typed text comes back. Each judges the output that follows, line by line."""

import re
from collections import Counter, deque

from termkeep.core.screen import Screen
from termkeep.core.text import Place, Renderer, render

_MAX_MISSES = 200  # lines of other output after which the kernel's echo is given up
_MAX_PROMPT = 40
_CONTINUATION = 4  # the length of `... `, which may follow a shorter prompt
_SURE_LENGTH = 20  # a piece of the input that is this long is not in an answer by chance
_SLACK = 4096


def squeeze(text: str) -> str:
    """Line editors wrap and indent as they please, so blanks do not count."""
    return "".join(text.split())


def is_prompt(text: str, prompt: str) -> bool:
    """Whether this is `prompt` again, but for its counter, or the one for a further line."""
    numbered = any(map(str.isdigit, prompt))
    if len(text) > max(len(prompt) + numbered, _CONTINUATION - 1):
        return False
    return _letters(text) in _letters(prompt) and (numbered or not any(map(str.isdigit, text)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text))


def _text(line: bytes) -> str:
    return squeeze(render(line, final=False))


class Expected:
    line_end = re.compile(rb"\n")

    def __init__(self, text: str) -> None:
        self.lines = deque(squeeze(line) for line in text.split("\n"))
        self.longest = 8 * len(text) + _SLACK
        self.over = False

    def begins(self, line: bytes) -> bool:
        """Whether an unfinished line is echo so far."""
        return self._starts_next(_text(line))

    def take(self, line: bytes) -> bool | None:
        """Whether a line is echo. None leaves that to the verdict on the next."""
        raise NotImplementedError

    def _starts_next(self, text: str) -> bool:
        return bool(text and self.lines) and self.lines[0].startswith(text)


class ByKernel(Expected):
    """Each typed line comes back once and unchanged, among whatever the program prints."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._due = Counter(self.lines)
        self._misses = 0

    def take(self, line: bytes) -> bool:
        text = _text(line)
        found = self._due[text] > 0
        if found:
            self._due[text] -= 1
        elif self.lines[0] and self.lines[0] in text:
            self._due[self.lines[0]] -= 1  # it ran into other output, and will not come again
        while self.lines and not self._due[self.lines[0]]:
            self.lines.popleft()
        self._misses = 0 if found else self._misses + 1
        self.over = not self.lines or self._misses > _MAX_MISSES
        return found


class ByProgram(Expected):
    """The first line comes back at once or never; the others each after a prompt."""

    def __init__(self, text: str, prompt: str) -> None:
        super().__init__(text)
        self._prompt = squeeze(prompt)
        self._first = True

    def begins(self, line: bytes) -> bool:
        text = _text(line)
        return self._starts_next(text.removeprefix(self._prompt)) or self._starts_next(text)

    def take(self, line: bytes) -> bool:
        text, typed = _text(line), self.lines[0]
        if self._first:
            found = text in (typed, self._prompt + typed)
        else:
            found = text.endswith(typed) and is_prompt(text.removesuffix(typed), self._prompt)
        if found:
            self.lines.popleft()
        self.over = not self.lines or (self._first and not found)
        self._first = False
        return found


class Repaint(Expected):
    """After Enter a line editor leaves the input's rows, and some first draw them again.

    They move between rows in many ways, so a line ends wherever the cursor changes its row. It is
    echo only if it lies on the input's rows and says nothing that they did not.
    """

    line_end = re.compile(rb"\n|\x1b(?:\[[0-9;]*[ABEFHSdef]|[8DEM])")

    def __init__(self, text: str, screen: Screen) -> None:
        super().__init__(text)
        self.longest *= 8  # for colours, and for several repaints of one row
        self._typed = self._rest = squeeze(text)
        row, col = screen.cursor
        *above, last = text.split("\n")
        widths = [*(len(line) + _MAX_PROMPT for line in above), max(len(last) - col, 0)]
        height = sum(width // screen.cols + 1 for width in widths) + (len(last) > col)
        self._screen = screen.rows_as_text()[: row + 1]
        self._rows = [squeeze(one) for one in self._screen[max(row + 1 - height, 0) :]]
        self._lines_taken = 0
        self._slipped = False
        self._overlaid = False  # something was drawn below the input, such as a menu
        self._shown = "".join(self._rows)
        self._letters = _letters(self._shown)
        place = Place(screen.cols, screen.rows, row, col)
        self._renderer, self._last_row = Renderer(locate=lambda: place), row

    def is_input(self, text: str) -> bool:
        """Whether this is a row of the input, perhaps with another prompt."""
        if not text or text in self._rows:
            return True
        if len(text) >= _SURE_LENGTH and text in self._shown:
            return True
        for line in filter(None, self.lines):
            prompt, found, after = text.rpartition(line)
            if found and self._shown.endswith(after) and _letters(prompt) in self._letters:
                return True
        return self._continues(text) >= _SURE_LENGTH

    def begins(self, line: bytes) -> bool:
        text = _text(line)
        begun = any(whole.startswith(text) for whole in (*self._rows, self._typed))
        return self._renderer.line <= self._last_row and (begun or self.is_input(text))

    def take(self, line: bytes) -> bool | None:
        text, row = _text(line), self._renderer.line
        self._renderer.feed(line)
        self._renderer.drain()
        repainted = self._continues(text)
        # An input that is taller than the screen takes more rows when it is drawn whole.
        growing = repainted and self._rest != self._typed
        # irb leaves raw mode for a moment. An Enter that comes then is echoed by the kernel, and
        # the input is drawn again one row lower.
        self._slipped |= self._lines_taken == 0 and line.endswith(b"\r\n")
        self._lines_taken += 1
        lower = self._slipped and row == len(self._screen) and self._is_last_row(text)
        if row > self._last_row and (growing or lower):
            self._last_row = row
        if row > self._last_row:
            self._overlaid |= bool(text)
            is_output = bool(text) and line.endswith(b"\n")
        else:
            before = self._screen[max(row - self._slipped, 0) : max(row + 1, 0)]
            unchanged = text in map(squeeze, before)
            is_output = not (unchanged or growing or self.is_input(text))
        self.over = is_output or row > self._last_row + _MAX_MISSES
        if is_output:
            return False
        self._rest = self._typed if self._renderer.line < row else self._rest[repainted:]
        # The rows below are the answer's, unless the editor comes back up and leaves them blank.
        if self._overlaid and self._renderer.line <= self._last_row:
            self._overlaid = not self._renderer.blank_below(self._last_row)
        on_input = min(row, self._renderer.line) <= self._last_row
        return True if on_input and not self._overlaid else None

    def _is_last_row(self, text: str) -> bool:
        """With its prompt, as without it an answer may well be the same."""
        return text == squeeze(self._screen[-1]) and text not in self._typed

    def _continues(self, text: str) -> int:
        """How much of the input that is still to be drawn again this holds, after a prompt."""
        for start in range(min(len(text), _MAX_PROMPT)):
            if self._rest.startswith(text[start:]) and _letters(text[:start]) in self._letters:
                length = len(text) - start
                return length if length >= _SURE_LENGTH or text[start:] in self.lines else 0
        return 0
