"""The errors that a running program logs.

Here a false alarm costs more than a miss, since nothing says that anything failed. So a line counts
only if it calls itself an error before it says much else.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from termkeep.core.patterns import compile_bytes
from termkeep.core.selection.hits import Hit, Search, first_hits
from termkeep.core.selection.shapes import kind, last_state, one_line, shape, unprefixed

_MAX_HITS = 200
_MAX_WORDS_BEFORE = 6
_MAX_TRACEBACK_BYTES = 64 << 10

_HINT = compile_bytes(
    rb"ERR|FATAL|PANIC|CRIT|SEVERE|EMERG|Exception|Segmentation fault|\"level\": ?[56]0"
    rb"|(?i:error|fatal|panic|crit|critical|alert|emerg)(?:[:\[\]\"\x1b\t]|ked| \[| TS)"
    rb"|level=[efcp]"
)
_TRACEBACK = compile_bytes(rb"Traceback \(most recent call last\):")
# Python's, which it prints some time before the traceback that belongs to it.
_THREAD_HEADING = re.compile(rb'Exception in thread [^"\n]*:\r*\n')
_UNINDENTED = re.compile(rb"\n(?>\x1b\[[\d;]*m)*+[^\s\x1b][^\n]*\n")
_SEVERE = rb"error|fatal|panic|crit|critical|alert|emerg"
_LEVEL_FIELD = re.compile(rb'(?:^| )level=(\w+)|^\{.*?"(?:level|severity|levelname)": ?"?(\w+)')
_SEVERE_LEVEL = re.compile(_SEVERE + rb"|[56]0", re.IGNORECASE)  # the numbers are pino's
_LABEL = re.compile(
    rb"(?<![\w/.=-])(?:(?:ERROR|ERR!?|FATAL|PANIC|CRITICAL|SEVERE|EMERG)(?![\w/.=-])"
    rb"|\[(?:\w+:)?(?:%b)\]|\terror\t"
    rb"|(?i:error|fatal|panic)(?: ?\[\w+\]| TS\d+)?:(?= )"
    rb"(?! +(?i:null|none|nil|false|undefined|0)\b)"
    rb"|(?:[\w$]+(?:\.|::))*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?:(?= )"
    rb"|Exception(?=: | in thread))(?=.*[A-Za-z])"
    rb"|^thread '.*panicked at|Segmentation fault" % _SEVERE
)
# Before the label, these show that it is only quoted: a lower level, a request, a string, a dump.
_QUOTING = re.compile(
    rb"\b(?:INFO|DEBUG|TRACE|NOTICE|WARN|WARNING|LOG|STATEMENT|DETAIL|HINT|CONTEXT|GET|POST|PUT)\b"
    rb"|(?i:\b(?:info|debug|notice|warn|warning|level|no|without)\b)|[\"'`{]|^\s{2,}|\xe2\x9c[\x93\x94]"
)


@dataclass(frozen=True, slots=True)
class LoggedError:
    text: str
    kind: str  # the same for repeats of one error
    end: int  # where the first of them ends in the output
    count: int = 1


def logged_errors(raw: bytes) -> list[LoggedError]:
    """The errors in whole lines of raw output, the first of each kind, in order."""
    found = Search(_HINT, _MAX_HITS, crowds=1).hits(raw)
    hits = {hit.stop: hit for hit in found if _is_error(hit, raw)}
    for message in _traceback_messages(raw):
        hits.setdefault(message.stop, message)
    errors: dict[str, LoggedError] = {}
    for hit in sorted(hits.values()):
        line = unprefixed(last_state(hit.line))
        name = kind(line.decode(errors="replace"))
        error = errors.get(name) or LoggedError(one_line(line), name, hit.stop, 0)
        errors[name] = replace(error, count=error.count + hit.times)
    return list(errors.values())


def settled(raw: bytes) -> int:
    """How much of it can be judged: its whole lines, less a traceback that has no message yet."""
    stop = raw.rfind(b"\n") + 1
    start = raw.rfind(b"Traceback (most", max(stop - _MAX_TRACEBACK_BYTES, 0), stop)
    if start >= 0 and not _UNINDENTED.search(raw, start, stop):
        stop = raw.rfind(b"\n", 0, start) + 1
    last = raw.rfind(b"\n", 0, max(stop - 1, 0)) + 1
    return last if _THREAD_HEADING.fullmatch(raw, last, stop) else stop


def _is_error(hit: Hit, raw: bytes) -> bool:
    if raw.startswith(b"\nTraceback (most", hit.stop):
        return False  # the traceback's own message says more
    line = unprefixed(last_state(hit.line))
    if field := _LEVEL_FIELD.search(line):
        return bool(_SEVERE_LEVEL.fullmatch(field[1] or field[2]))
    if not (label := _LABEL.search(line)):
        return False
    before = line[: label.start()]
    return len(shape(before)) <= _MAX_WORDS_BEFORE and not _QUOTING.search(before)


def _traceback_messages(raw: bytes) -> Iterator[Hit]:
    """An exception may have any name, so its line is known by its place after the frames."""
    for heading in first_hits(_TRACEBACK, raw, _MAX_HITS):
        if not last_state(heading.line).startswith(b"Traceback"):
            continue
        found = _UNINDENTED.search(raw, heading.stop, heading.stop + _MAX_TRACEBACK_BYTES)
        if found and not last_state(found[0]).strip().startswith(b"KeyboardInterrupt"):
            yield Hit(found.end() - 1, found[0][1:-1])
