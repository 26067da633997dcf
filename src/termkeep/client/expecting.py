"""What `expect` searches, and how it fails."""

import re
import threading
import weakref
from typing import Any

from termkeep.api.declare import Operation
from termkeep.api.errors import InvalidArgs, TermkeepError
from termkeep.api.operations import Read, Run, Send
from termkeep.api.replies import Reply, ScreenReply

_MAX_UNMATCHED = 1 << 20  # characters, besides the latest reply's
_MAX_LATEST, _MAX_TERMINALS = 16 << 10, 512
_SHOWN = 500


class ExpectFailed(TermkeepError, AssertionError):
    """The text did not appear in time, or did not go. `screen` is what a person would have seen."""

    code = "expect_failed"
    screen: ScreenReply

    def __str__(self) -> str:
        return f"{self.message}\n{self.hint}".strip()


class Unmatched:
    """A terminal's output that has been delivered, from the end of the last match on."""

    def __init__(self, text: str) -> None:
        self._pieces = [text]
        self._size = len(text)
        self._before = "\n"  # so that `^` and `\b` know what the match ended with
        self._lock = threading.Lock()

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def add(self, reply: Reply, typed: bool) -> None:
        with self._lock:
            if reply.new:
                self._keep("\n", "")
            elif self._size > 2 * _MAX_UNMATCHED:
                text = self.text
                self._keep(text[-_MAX_UNMATCHED - 1], text[-_MAX_UNMATCHED:])
            # The echo of input is left out, and with it the end of the prompt's line.
            last = self._pieces[-1][-1:] or self._before
            apart = typed and last != "\n" and not reply.output.startswith("\n")
            if text := "\n" * apart + reply.output:
                self._pieces.append(text)
                self._size += len(text)

    def consume(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        with self._lock:
            text = self._before + self.text
            found = pattern.search(text, 1)
            end = found.end() if found else 1
            self._keep(text[end - 1], text[end:])
            return found

    def _keep(self, before: str, text: str) -> None:
        self._before, self._pieces, self._size = before, [text], len(text)


class Memory:
    """A client's replies: all for a terminal that has a handle, and else just the latest."""

    def __init__(self) -> None:
        self._watched: weakref.WeakValueDictionary[str, Unmatched] = weakref.WeakValueDictionary()
        self._latest: dict[str, str] = {}
        self._lock = threading.Lock()

    def watch(self, name: str) -> Unmatched:
        with self._lock:
            return self._watched.setdefault(name, Unmatched(self._latest.pop(name, "")))

    def note(self, operation: Operation[Any], reply: Reply) -> None:
        if isinstance(operation, Read) and _looks_back(operation):
            return
        with self._lock:
            names = (reply.terminal, reply.id)
            for name in names:
                if unmatched := self._watched.get(name):
                    unmatched.add(reply, typed=isinstance(operation, Run | Send))
                elif reply.output or reply.new:
                    self._latest.pop(name, None)
                    self._latest[name] = reply.output[-_MAX_LATEST:]
            while len(self._latest) > len(names) * _MAX_TERMINALS:
                del self._latest[next(iter(self._latest))]


def _looks_back(read: Read) -> bool:
    views = (read.since, read.tail, read.grep, read.command)
    return read.peek or any(view is not None for view in views)


def compiled(pattern: str | re.Pattern[str], exact: bool) -> re.Pattern[str]:
    if not isinstance(getattr(pattern, "pattern", pattern), str):
        raise InvalidArgs(
            "A pattern is one regular expression, as text or compiled from text.",
            "Decode bytes, and join alternatives with `|`.",
        )
    if isinstance(pattern, re.Pattern):
        return pattern
    try:
        return re.compile(re.escape(pattern) if exact else pattern, re.MULTILINE)
    except re.error as error:
        raise InvalidArgs(
            f"The pattern is not a valid regular expression ({error}).",
            "Pass exact=True for literal text.",
        ) from None


def prompt_match(pattern: re.Pattern[str], screen: ScreenReply) -> re.Match[str] | None:
    """A match that reaches the cursor. Less would be a word that the prompt happens to hold."""
    rows = screen.text.split("\n")
    row, col = screen.cursor["row"], screen.cursor["col"]
    line = rows[row] if row < len(rows) else ""
    prompt = line.ljust(col)[:col]
    ends = (found for found in pattern.finditer(prompt) if found.end() >= len(prompt.rstrip()))
    return next(ends, None)


def failure(what: str, reply: Reply, screen: ScreenReply, unmatched: str = "") -> ExpectFailed:
    state = reply.state + ("" if reply.exit_code is None else f", exit code {reply.exit_code}")
    lines = [f"{what} ({reply.terminal}: {state}). The screen:"]
    lines += [f"| {row}".rstrip() for row in screen.text.rstrip().split("\n")]
    if unmatched:
        cut = "…" if len(unmatched) > _SHOWN else ""
        lines.append(f"Output since the last match: {cut}{unmatched[-_SHOWN:]!r}")
    error = ExpectFailed("\n".join(lines))
    error.screen = screen
    return error
