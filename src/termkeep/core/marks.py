"""Finds, in a terminal's output, the marks of our shell hooks and the switches of screen.

A mark is `ESC ] 133 ; KIND ; tk=NONCE.SHELL [; key=value]... BEL`, with `%XX` escapes in values.
The nonce is the terminal's own, so no output can forge one. KIND is a word where other programs
use a letter, so that emulators, which act on the letters, pass over ours.
"""

import re
from typing import Literal, get_args
from urllib.parse import unquote

from msgspec import Struct

from termkeep.core.patterns import compile_bytes

Kind = Literal["prompt", "ready", "more", "start", "end", "hello", "feed"]

MAX_FIELDS = 32_768  # bytes; room for the longest directory, escaped
_MAX_MODES = 64
_OPENER = b"\x1b]133;"
_SHORT = 1024
_CANDIDATE = compile_bytes(rb"\x1b(?:\]133;|\[\?|c)")
_ALTERNATE_MODES = {b"47", b"1047", b"1049"}
_UNFINISHED_MODES = re.compile(rb"\x1b(?:\[(?:\?[0-9;]{0,%d})?)?" % _MAX_MODES)
_NUMBER = re.compile(r"-?[0-9]{1,18}")
_FIELDS = rb"[^\x07\x1b]{0,%d}" % MAX_FIELDS
_KINDS: dict[bytes, Kind] = {kind.encode(): kind for kind in get_args(Kind)}
_HEAD = rb"\]133;(%s);tk=(\w{1,64})\." % b"|".join(_KINDS)
_UNFINISHED_MARK = re.compile(rb"\x1b%s[0-9]{0,9}(?:;%s)?" % (_HEAD, _FIELDS))
_SEQUENCE = re.compile(
    rb"\x1b(?:%s([0-9]{1,9})(?:;(%s))?\x07|\[\?(?=[0-9;]*4[79])([0-9;]{1,%d})([hl])|c)"
    % (_HEAD, _FIELDS, _MAX_MODES)
)


class Mark(Struct):
    """What a hooked shell says. `start` and `end` are the offsets of the mark's own bytes."""

    kind: Kind
    shell: int
    start: int
    end: int
    number: int | None = None
    status: int | None = None
    cwd: str | None = None
    text: str | None = None
    dialect: str | None = None
    pid: int | None = None
    where: str | None = None
    # On `ready`: this shell gives no `start` mark to what is typed, so the echo has to tell.
    by_echo: bool = False


class ScreenSwitch(Struct):
    """A program asked for the alternate screen, or for the main one."""

    alternate: bool
    start: int
    end: int


class Scanner:
    """Bytes in, events out. However the bytes are split, the events are the same."""

    def __init__(self, nonce: str, offset: int) -> None:
        self.settled = offset  # everything before this offset has been judged
        self._held = b""
        self._nonce = nonce.encode()
        self._heads = [b"%s%s;tk=%s." % (_OPENER, kind, self._nonce) for kind in _KINDS]

    def feed(self, data: bytes) -> list[Mark | ScreenSwitch]:
        data = self._held + data
        base = self.settled
        last_escape = data.rfind(b"\x1b")
        is_open = last_escape >= 0 and not data.endswith(b"\a")
        self._held = self._unfinished(data, last_escape) if is_open else b""
        self.settled += len(data) - len(self._held)
        # Colours are most of the escapes in a flood, and RE2 skips them fastest.
        if last_escape < 0 or (len(data) > _SHORT and not _CANDIDATE.search(data)):
            return []
        found = _SEQUENCE.finditer(data)
        return [event for match in found if (event := _event(match, base, self._nonce))]

    def _unfinished(self, data: bytes, at: int) -> bytes:
        """The bytes from `at` on, if more of them could make an event."""
        if _UNFINISHED_MODES.fullmatch(data, at):
            return data[at:]
        if data.startswith(b"]", at + 1) and data.find(b"\a", at) < 0:
            tail = data[at:]
            if _UNFINISHED_MARK.fullmatch(tail) or any(
                head.startswith(tail) for head in self._heads
            ):
                return tail
        return b""


def _event(match: re.Match[bytes], base: int, nonce: bytes) -> Mark | ScreenSwitch | None:
    kind, signed, shell, fields, modes, action = match.groups()
    start, end = base + match.start(), base + match.end()
    if kind is None:
        if modes is not None and _ALTERNATE_MODES.isdisjoint(modes.split(b";")):
            return None
        return ScreenSwitch(action == b"h", start, end)
    if signed != nonce:
        return None
    mark = Mark(_KINDS[kind], int(shell), start, end)
    for field in fields.decode(errors="replace").split(";") if fields else ():
        key, _, value = field.partition("=")
        if not value:
            continue
        if key in ("number", "status", "pid"):
            if not _NUMBER.fullmatch(value):
                return None
            setattr(mark, key, int(value))
        elif key in ("cwd", "text", "dialect", "where"):
            setattr(mark, key, unquote(value))
        elif key == "by_echo":
            mark.by_echo = True
    return mark
