"""What is worth telling about output that was cut: its errors, and how often lines repeat."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice

from termkeep.core.patterns import Pattern
from termkeep.core.text import render

MAX_LINE_CHARS = 200
_MAX_CANDIDATES = 2000
_MAX_CANDIDATE_BYTES = 4096

# Runs on raw bytes, where a colour can touch a word, so it has no word boundaries.
_CANDIDATE = Pattern(
    r"(?i:err(or|!)|fail|fatal|panic|exception|traceback|denied|refused|fault|abort|critical"
    r"|not (ok|found)|no such|cannot|undefined ref|timed out|killed)|[✗✘✖]|E   "
)
_ERROR = re.compile(
    r"(?i:(?<![\w/.-])(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|exception|traceback"
    r"|aborted|critical|segmentation fault|permission denied|connection refused|not found"
    r"|no such file|cannot|undefined reference|timed out|killed)(?![\w/-]|\.\w))"
    r"|\w(?:Error|Exception)\b(?![./]\w)|\bERR!|^\s*(?:not ok\b|[✗✘✖])|^E   "
)
_NO_ERRORS = re.compile(
    r"(?i)\b(?:0|no|without) (?:errors?|fail\w*)|\b(?:errors?|fail\w*) ?[:=] ?0(?![\w.])"
)


def error_lines(stretches: Iterable[tuple[int, bytes]], max_bytes: int) -> str:
    """The first lines that look like errors, each once, with its offset and how often it came.

    `stretches` are raw output, each with the offset at which it starts.
    """
    found: dict[str, tuple[int, int]] = {}
    size = 0
    for offset, data, line, count in islice(_candidates(stretches), _MAX_CANDIDATES):
        text = _error_text(line)
        if text in found:
            found[text] = (found[text][0], found[text][1] + count)
        elif text and size < max_bytes:
            # With the newline in front, the search finds whole lines only.
            found[text] = (offset + (b"\n" + data + b"\n").find(b"\n" + line + b"\n"), count)
            size += len(text) + len("[at 0] \n")
    entries = []
    for text, (offset, count) in found.items():
        entry = f"[at {offset}, {count} times] {text}\n" if count > 1 else f"[at {offset}] {text}\n"
        if (size := len(entry.encode())) <= max_bytes:
            entries.append(entry)
            max_bytes -= size
    return "".join(entries)


def fold(text: str) -> str:
    """Replaces each run of identical lines by one and a count, where that is shorter."""
    *lines, rest = text.split("\n")
    folded: list[str] = []
    for line, run in groupby(lines):
        repeats = len(list(run)) - 1
        if repeats > 1:
            note = f"[… the same line {repeats} more times]"
            if len(note.encode()) < repeats * (len(line) + 1):
                folded += (line, note)
                continue
        folded += [line] * (repeats + 1)
    return "\n".join([*folded, rest])


def _candidates(stretches: Iterable[tuple[int, bytes]]) -> Iterator[tuple[int, bytes, bytes, int]]:
    for offset, data in stretches:
        if _CANDIDATE.find_in_line(data) is None:
            continue
        counts = Counter(data.split(b"\n"))
        distinct = b"\n".join(counts) + b"\n"
        stop = 0
        while (at := _CANDIDATE.find_in_line(distinct, stop)) is not None:
            stop = distinct.find(b"\n", at)
            line = distinct[distinct.rfind(b"\n", 0, at) + 1 : stop]
            yield offset, data, line, counts[line]


def _error_text(line: bytes) -> str:
    """The line as text if it looks like an error, cut to the part that does; else nothing."""
    start = max((_CANDIDATE.find_in_line(line) or 0) - _MAX_CANDIDATE_BYTES // 2, 0)
    text = render(line[start : start + _MAX_CANDIDATE_BYTES]).replace("\n", " ").strip()
    match = _ERROR.search(_NO_ERRORS.sub(lambda benign: " " * len(benign[0]), text))
    if match is None:
        return ""
    if len(text) <= MAX_LINE_CHARS:
        return text
    start = max(match.start() - MAX_LINE_CHARS // 2, 0)
    stop = start + MAX_LINE_CHARS
    return "…" * (start > 0) + text[start:stop] + "…" * (stop < len(text))
