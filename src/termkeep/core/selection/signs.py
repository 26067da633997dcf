"""The signs by which a line shows what it is. They are habits that many programs share."""

from enum import IntFlag, auto
from functools import cache

from termkeep.core.patterns import compile_bytes, compile_set


class Sign(IntFlag):
    DIAGNOSIS = auto()  # says what went wrong: `error: …`, `KeyError: …`
    VERDICT = auto()  # says that something failed: `FAILED test_x`
    LEVEL = auto()  # logged as an error
    TROUBLE = auto()  # has a word such as "failed" or "cannot"
    DOUBT = auto()  # has a weaker one, such as "missing" or "expected"
    PLACE = auto()  # begins with a file and a line in it
    RED = auto()
    TALLY = auto()  # counts failures
    EXIT = auto()  # reports that a command ended in failure, so the cause is above it
    HEADING = auto()  # announces a message that comes later
    WARNING = auto()
    CHATTER = auto()  # logged at a level below a warning
    PASSED = auto()
    NO_FAILURES = auto()  # `0 failed`
    FRAME = auto()  # of a stack trace
    LIBRARY = auto()  # names a place in code that is not the project's own
    DETAIL = auto()  # part of a diff or of quoted source


ALARMS = Sign.DIAGNOSIS | Sign.VERDICT | Sign.LEVEL


def _any_of(characters: str) -> str:
    """A class of characters, for patterns that see UTF-8 as single bytes."""
    return f"(?:{'|'.join(characters)})"


def _words(words: str) -> str:
    """Any of these words, unless it is part of a path, an option or an identifier."""
    return rf"(?:^|[^\w/.\-\\])(?i:{words})(?:$|[^\w/.\-\\]|\.(?:$|\W))"


_CROSS = _any_of("✗✘✖✕×❌⨯●")
_TICK = _any_of("✓✔√✅")
_FILE_LINE = r"[^\s:]*\.[A-Za-z]\w*(?::\d+|\(\d+[,)])"
_CRASHES = (
    "segmentation fault|core dumped|bus error|stack overflow|out of memory|undefined reference"
    "|undefined symbols?|assertion .*failed|assertion fail(?:ed|ure)|failed asserting|panicked"
)
_SYSTEM_ERRORS = (
    "command not found|no such file or directory|permission denied|connection refused"
    "|address already in use|no space left|operation not permitted"
)
_TALLY = (
    r"(?i:\b[1-9]\d* (?:\w+ )?(?:errors?|fail\w+|problems?)\b|\b(?:errors|fail\w+)[:=] ?[1-9]"
    r"|\b(?:build|compilation|command|tests?(?: run)?) fail(?:ed|ure)(?:\W*$|[,.]))"
)
_EXIT = (
    r"(?i:exit(?:ed)?(?: with)?(?: exit)?(?: code| status)?:? [1-9]|[1-9] exit status"
    r"|non-zero (?:exit|code|status)|\*\*\* .*Error \d)"
)
_TROUBLE = (
    "errors?|errored|fail(?:s|ed|ures?|ing)?|fatal|panic|exception|abort(?:ed|ing)?|crash(?:ed)?"
    "|cannot|can't|could ?not|couldn't|unable to|not found|no such|denied|refused|timed out|killed"
    "|terminated|unhandled|uncaught|unresolved|does not exist|no rule to|no space left"
)
_DOUBT = (
    "(?:un)?expected|actual|received|invalid|illegal|missing|undefined|unknown|unrecogni[sz]ed"
    "|unsupported|incompatible|mismatch(?:ed)?|conflicts?|violations?|offen[cs]es?|problems?|issues"
    "|time ?out|exceeded|broken|bad|wrong|incorrect|forbidden|unauthori[sz]ed|rejected|must"
    "|not (?:be|available|defined|installed|supported|allowed|permitted|match|a|an)"
    "|(?:does|did|is|was)(?: not|n't)|assert\\w*"
)
_PATTERNS = {
    Sign.DIAGNOSIS: (
        r"(?:^|[^\w/.\-])(?i:error|fatal|panic|exception)(?: ?\[[\w/-]+\]| [A-Z]+\d+)? ?:"
        r"(?:[^:]|$)"
        r"|(?:^|[\s(\[])[\w.:\\$]*[a-zA-Z](?:Error|Exception|Failure)(?: \[\w+\])?(?::\s|:?$|\) )"
        r"|^E {2,}\S|^\s*\d+:\d+\s+error\s|\bError (?:at|in) |==ERROR|^\s*\*\* \("
        r"|\bSIG(?:SEGV|ABRT)"
        rf"|^E: |: (?i:{_SYSTEM_ERRORS})\b|\bE(?:NOENT|ACCES|ADDRINUSE|CONN[A-Z]+|PERM)\b"
        rf"|{_words(_CRASHES)}"
    ),
    Sign.VERDICT: (
        r"(?:^|[^\w/.\-])(?:FAIL(?:ED|URES?)?|FATAL|PANIC|CRITICAL)(?:$|[^\w/\-])"
        rf"|^\W*not ok\b|^\s*(?:\[\w+\]\s*)?{_CROSS}|^\s*\d+\) \S|^\W*(?i:fail(?:ed|ures?)) ?[:!]"
        r"|Traceback \(most|^_{3,} .* _{3,}$|^\W*Caused by\b"
    ),
    Sign.LEVEL: r"(?:^|[^\w/.\-])(?:ERRORS?|ERR!)(?:$|[^\w/\-])|\[(?i:error)\]|^(?:\w+ )?error\s",
    Sign.TROUBLE: _words(_TROUBLE),
    Sign.DOUBT: _words(_DOUBT),
    Sign.PLACE: rf"^\s*(?:\[\w+\] +|--> |❯ )?{_FILE_LINE}",
    Sign.TALLY: _TALLY,
    Sign.EXIT: _EXIT,
    Sign.HEADING: r"Traceback \(most|^\W*(?i:fail(?:ed|ures?)|errors)\W*$|above exception",
    Sign.WARNING: (
        r"(?:^|[^\w/.\-])(?i:warn(?:ings?)?|deprecat(?:ed|ion))(?:$|[^\w/.\-])|[a-z]Warning\b"
        rf"|{_any_of('⚠')}|\bvulnerabilit"
    ),
    Sign.CHATTER: r"(?:^|[^\w/.\-])(?:INFO|DEBUG|TRACE|NOTICE)\b|\[(?:info|debug)\]|\bnote:",
    Sign.PASSED: (
        rf"^\s*(?:\[\w+\]\s*)?{_TICK}|^\s*ok\s|(?:^|[^\w/.\-])(?:PASS(?:ED)?|XFAIL|SKIP(?:PED)?)\b"
        r"|\.\.\. ?(?:ok|OK|skipped|ignored)\b|\[ +OK +\]|\bpassed \(\d|\sOK$"
    ),
    Sign.NO_FAILURES: (
        r"(?i:\b(?:0|no|without) (?:errors?|fail\w*)|\b(?:errors?|fail\w*) ?[:=] *0(?:$|[^\w.]))"
    ),
    Sign.FRAME: (
        r"^\s*(?:\[\w+\]\s*)?(?:at \S.*(?:\d\)?|\))$|File \".*\", line \d|from \S+:\d+|#\d+ +\S"
        r"|\d+: +(?:0x|\S+::)|\S+:\d+:in |\S+:\d+ \+0x|# \S+:\d+|❯ .*:\d+:\d+$)"
    ),
    Sign.LIBRARY: (
        r"node_modules|(?:site|dist)-packages|/lib/python\d|<frozen |[( ]node:|\(internal/|/gems/"
        r"|/vendor/|/usr/(?:local/)?(?:lib|include|go)|/rustc/|\.cargo/registry|/pkg/mod/"
        r"|\bat (?:java|javax|jdk|sun|scala|kotlin|org\.(?:junit|apache|gradle|spring\w*))[./]"
        r"|\bat (?:System|Microsoft)\.|: +(?:std|core|alloc)::"
    ),
    Sign.DETAIL: r"^\s*(?:[-+<>|] |[-+]{3} |@@ |>? *\d+ *\||[~^]+\s*$|= \w+:)|^[-+][^-+]",
}
_SIGNS = list(_PATTERNS)
_MATCH = compile_set([pattern.encode() for pattern in _PATTERNS.values()])

_RED = r"\x1b\[(?:\d+;)*(?:31|91|41|38;5;(?:1|9|160|196))(?:;\d)?m"
RED = compile_bytes(_RED.encode())
# These find lines worth a closer look in raw output, where a colour may touch a word or split a
# phrase. The stronger is searched first, so that a mass of weak matches cannot crowd it out.
STRONG_HINT = compile_bytes(
    (
        r"(?i:error|exception|failure)(?:[:\[)\x1b]| [A-Z]+\d)|FAIL|(?i:fatal|panic)|Traceback"
        rf"|\nE[: ] |not ok|{_CROSS}|(?i:{_CRASHES}|{_SYSTEM_ERRORS})|{_EXIT}"
    ).encode()
)
ENDING_HINT = compile_bytes(rf"{_EXIT}|[1-9]\d* fail|(?i:build fail)".encode())
WEAK_HINT = compile_bytes(rf"(?i:{_TROUBLE})|ERR!|{_RED}|\n *\d+\) ".encode())
WARNING_HINT = compile_bytes(rf"(?i:warn|deprecat|vulnerabilit)|{_any_of('⚠')}".encode())


def signs_of(line: bytes, red: bool = False) -> Sign:
    """The signs of a line of text, which has no escape sequences and no newline."""
    return _joined(tuple(_MATCH(line) or ()), red)


@cache
def _joined(matches: tuple[int, ...], red: bool) -> Sign:
    return Sign(sum(_SIGNS[match] for match in matches) + red * Sign.RED)
