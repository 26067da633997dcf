"""Decodes output, and has a cursor carry out the control sequences that shape its text."""

import codecs
import re
from collections.abc import Callable

from termkeep.core.text.cursor import Cursor

# Control characters that print nothing and end no sequence.
_SILENT = bytes(set(range(32)) - set(b"\a\b\t\n\v\f\r\x1b")) + b"\x7f"
_FEEDS_AS_NEWLINES = bytes.maketrans(b"\v\f", b"\n\n")
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_C1_CONTROLS = re.compile("[\x80-\x9f]")

# A newline ends every sequence, so one that is never closed costs a line and no more.
_STRING = r"[\]PX^_][^\a\x1b\n]*+"
_STRING_STARTS = tuple(f"\x1b{kind}" for kind in "]PX^_")
_ACTION = r"\[[0-9;]{0,16}+[@A-HJKPX`abdefsu]|[78DEMc]"
_IGNORED = re.compile(
    rf"\x1b(?:\[[0-9;]*+m|(?!{_ACTION})(?:\[[ -?]*+[@-~]?|{_STRING}\a?|[ -/]*+[0-~]?))"
)
_UNFINISHED = re.compile(rf"\x1b(?:\[[ -?]*+|{_STRING}|[ -/]*+)\Z")
_ACTIONS = re.compile(rf"(\r\r*|\x08\x08*|\x1b(?:{_ACTION}))")
# Enough of an unfinished sequence to tell what it is. Longer ones are all ignored.
SEQUENCE_HEAD = 64

_ERASE_IN_ROW = (Cursor.erase_right, Cursor.erase_left, Cursor.erase_row)
_ESCAPES: dict[str, Callable[[Cursor], None]] = {
    "7": Cursor.save_cursor,
    "8": Cursor.restore_cursor,
    "D": lambda cursor: cursor.write("\n"),
    "E": lambda cursor: cursor.write("\n"),
    "M": lambda cursor: cursor.move_down(-1),
    "c": lambda cursor: cursor.jump(None, 0),
}


def render(data: bytes, context: bytes = b"", final: bool = True) -> str:
    """The text that `data` adds to `context`, the bytes before it, which were delivered already.

    A line of the context is given again if `data` redrew it. A character or sequence that is split
    belongs to the piece that completes it; if `final`, an unfinished character becomes U+FFFD.
    """
    renderer = Renderer(context)
    renderer.feed(data)
    return renderer.finish(final)


def unfinished_sequence(data: bytes) -> bytes:
    """The start of the escape sequence that `data` ends in, if it ends in one."""
    start = data.rfind(b"\x1b")
    if start >= 0 and _UNFINISHED.match(data[start:].decode("latin-1")):
        return data[start : start + SEQUENCE_HEAD]
    return b""


def unfinished_character(data: bytes) -> bytes:
    tail = data[-3:]
    return tail[codecs.utf_8_decode(tail, "replace", False)[1] :]


class Renderer:
    """Renders a stream piece by piece, in bounded memory if it is drained.

    Without `redraws`, the context gives only the start of a split character or sequence.
    """

    def __init__(self, context: bytes = b"", redraws: bool = True) -> None:
        self._cursor = Cursor()
        self._character = b""
        self._sequence = ""
        if context:
            self.feed(context)
            if redraws:
                self._cursor.mark_delivered()
            else:
                self._cursor = Cursor()

    def feed(self, data: bytes) -> None:
        text = self._decode(data)
        if "\x1b" in text:
            text = _IGNORED.sub("", self._hold_unfinished_sequence(text))
        if "\a" in text:
            text = text.replace("\a", "")
        cursor = self._cursor
        if "\r" not in text and "\b" not in text and cursor.appending:
            # Compilers and grep follow each colour with an erase, which has nothing to erase.
            plain = text.replace("\x1b[K", "") if "\x1b" in text else text
            if "\x1b" not in plain:
                cursor.write(plain)
                return
        parts = iter(_ACTIONS.split(text))
        if first := next(parts):
            cursor.write(first)
        for action, printed in zip(parts, parts, strict=True):
            _act(cursor, action)
            if printed:
                cursor.write(printed)

    def drain(self) -> str:
        """Hands over the text that later output can no longer change."""
        return self._cursor.drain()

    def peek(self) -> str:
        """The text after what `drain` gives, as it stands now."""
        return self._cursor.peek()

    def finish(self, final: bool) -> str:
        """All the text that has not been drained."""
        if final and self._character and not self._sequence.startswith(_STRING_STARTS):
            self._cursor.write("\ufffd")
        return self._cursor.drain() + self._cursor.peek()

    def _decode(self, data: bytes) -> str:
        if _LONE_RETURN.search(data):
            data = data.translate(_FEEDS_AS_NEWLINES, _SILENT).replace(b"\r\n", b"\n")
        else:
            data = data.translate(_FEEDS_AS_NEWLINES, _SILENT + b"\r")  # three times as fast
        data = self._character + data
        text, used = codecs.utf_8_decode(data, "replace", False)
        self._character = data[used:]
        if b"\xc2" in data:
            text = _C1_CONTROLS.sub("", text)
        text, self._sequence = self._sequence + text, ""
        return text

    def _hold_unfinished_sequence(self, text: str) -> str:
        start = text.rfind("\x1b")
        if not _UNFINISHED.match(text, start):
            return text
        self._sequence = text[start : start + SEQUENCE_HEAD]
        return text[:start]


def _act(cursor: Cursor, action: str) -> None:
    if action[0] == "\r":
        cursor.carriage_return()
    elif action[0] == "\b":
        cursor.move_right(-len(action))
    elif action[1] == "[":
        first, _, rest = action[2:-1].partition(";")
        _control(cursor, action[-1], int(first or 0), int(rest.partition(";")[0] or 0))
    else:
        _ESCAPES[action[1]](cursor)


def _control(cursor: Cursor, final: str, first: int, second: int) -> None:
    count = first or 1
    match final:
        case "K" if first < len(_ERASE_IN_ROW):
            _ERASE_IN_ROW[first](cursor)
        case "A":
            cursor.move_down(-count)
        case "B" | "e":
            cursor.move_down(count)
        case "C" | "a":
            cursor.move_right(count)
        case "D":
            cursor.move_right(-count)
        case "E" | "F":
            cursor.move_to_column(0)
            cursor.move_down(count if final == "E" else -count)
        case "G" | "`":
            cursor.move_to_column(count - 1)
        case "H" | "f" | "d":
            # Going home starts a new frame or clears the screen, and neither may cost any text.
            col = max(second - 1, 0)
            cursor.jump(None if (count, col) == (1, 0) else count, col)
        case "J" if first == 0:
            cursor.erase_below()
        case "J" if first == 2:
            cursor.jump(None, 0)
        case "@":
            cursor.replace_with_blanks(0, count)
        case "P":
            cursor.replace_with_blanks(count, 0)
        case "X":
            cursor.replace_with_blanks(count, count)
        case "b":
            cursor.repeat(count)
        case "s":
            cursor.save_cursor()
        case "u":
            cursor.restore_cursor()
