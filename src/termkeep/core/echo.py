"""Finds the echo of typed text in a program's output, so that a reaction does not repeat it.

The echo stays in the log, where it makes a session readable. When in doubt a line counts as
output: a repeated echo does no harm, and a lost line does.
"""

from collections import Counter, deque

from termkeep.core.ranges import Range
from termkeep.core.text import render

_MAX_SPANS = 256
_MAX_MISSES = 200  # lines of other output after which the kernel's echo is given up
_MAX_PROMPT = 40
_SLACK = 4096


def squeeze(text: str) -> str:
    """Line editors wrap and indent as they please, so blanks do not count."""
    return "".join(text.split())


class Echoes:
    def __init__(self) -> None:
        self._found: deque[Range] = deque(maxlen=_MAX_SPANS)
        self._expected: _Expected | None = None
        self._line = bytearray()
        self._line_start = 0

    def spans(self) -> list[Range]:
        """The echoes so far, and an unfinished line that is turning out to be one."""
        if self._expected and self._line and self._expected.begins(self._text()):
            return [*self._found, (self._line_start, self._line_start + len(self._line))]
        return list(self._found)

    def expect(self, offset: int, text: str, prompt: str, by_kernel: bool) -> None:
        """`text` is typed after `prompt`. The kernel echoes it, or else the program may."""
        self._begin(offset, _ByKernel(text) if by_kernel else _ByProgram(text, prompt))

    def confirm(self, start: int, stop: int, text: str) -> None:
        """A line editor drew `text` between these offsets, and may draw it again after Enter."""
        self._expected = None
        self._add(start, stop)
        self._begin(stop, _Redraw(text))

    def forget(self) -> None:
        """Stop looking, because other input follows."""
        if self._expected:
            self._found = deque(self.spans(), maxlen=_MAX_SPANS)
        self._expected = None
        self._line.clear()

    def feed(self, data: bytes) -> None:
        position = 0
        while self._expected and position < len(data):
            line_end = data.find(b"\n", position) + 1
            self._line += data[position : line_end or len(data)]
            if not line_end:
                if len(self._line) > self._expected.longest:
                    self._expected = None
                return
            start, stop = self._line_start, self._line_start + len(self._line)
            if self._expected.take(self._text()):
                self._add(start, stop)
            if self._expected.over:
                self._expected = None
            self._line.clear()
            self._line_start, position = stop, line_end

    def _begin(self, offset: int, expected: "_Expected") -> None:
        self.forget()
        self._expected, self._line_start = expected, offset

    def _text(self) -> str:
        return squeeze(render(bytes(self._line), final=False))

    def _add(self, start: int, stop: int) -> None:
        while self._found and self._found[-1][1] >= start:
            start = min(start, self._found.pop()[0])
        self._found.append((start, stop))


class _Expected:
    """Judges output line by line. Lines come rendered and squeezed."""

    def __init__(self, text: str) -> None:
        self.lines = deque(squeeze(line) for line in text.split("\n"))
        self.longest = 8 * len(text) + _SLACK
        self.over = False

    def begins(self, line: str) -> bool:
        return bool(line and self.lines) and self.lines[0].startswith(line)

    def take(self, line: str) -> bool:
        raise NotImplementedError


class _ByKernel(_Expected):
    """Each typed line comes back once and unchanged, among whatever the program prints."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._due = Counter(self.lines)
        self._misses = 0

    def take(self, line: str) -> bool:
        found = self._due[line] > 0
        if found:
            self._due[line] -= 1
        elif self.lines[0] and self.lines[0] in line:
            self._due[self.lines[0]] -= 1  # it ran into other output, and will not come again
        while self.lines and not self._due[self.lines[0]]:
            self.lines.popleft()
        self._misses = 0 if found else self._misses + 1
        self.over = not self.lines or self._misses > _MAX_MISSES
        return found


class _ByProgram(_Expected):
    """The first line comes back at once or never; the others each after a prompt."""

    def __init__(self, text: str, prompt: str) -> None:
        super().__init__(text)
        self._prompt = squeeze(prompt)
        self._first = True

    def begins(self, line: str) -> bool:
        return super().begins(line.removeprefix(self._prompt)) or super().begins(line)

    def take(self, line: str) -> bool:
        typed = self.lines[0]
        if self._first or not typed:
            found = line in (typed, self._prompt + typed)
        else:
            found = line.endswith(typed) and len(line) - len(typed) <= _MAX_PROMPT
        if found:
            self.lines.popleft()
            self._prompt = line.removesuffix(typed) or self._prompt
        self.over = not self.lines or (self._first and not found)
        self._first = False
        return found


class _Redraw(_Expected):
    """After Enter a line editor ends the line, and some first draw the whole input again."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._head = squeeze(text.lstrip().partition("\n")[0])[:10]
        self._tail = squeeze(text.rstrip().rpartition("\n")[2])[-10:]
        self._length = len(squeeze(text))
        self._drawn = ""

    def begins(self, line: str) -> bool:
        return bool(self._drawn) or self._head in line

    def take(self, line: str) -> bool:
        if not self._drawn and self._head not in line:
            self.over = True
            return not line
        self._drawn += line
        self.over = len(self._drawn) >= self._length and (
            self._drawn.endswith(self._tail)
            or len(self._drawn) > self._length + _MAX_PROMPT * len(self.lines)
        )
        return True
