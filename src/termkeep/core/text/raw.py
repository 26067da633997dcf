"""A terminal's output with its escape sequences, less termkeep's own marks."""

import codecs
import re

from termkeep.core.text.renderer import SEQUENCE_HEAD

_MARK_START = b"\x1b]133;"
_MARK_HEAD = rb"\x1b\]133;[^\a\x1b\n]{0,32}?tk=[^\a\x1b\n]*+"
_MARK = re.compile(_MARK_HEAD + rb"\a?")
_OPEN_MARK = re.compile(_MARK_HEAD + rb"\Z")
_POSSIBLE_MARK = re.compile(rb"\x1b\]133;[^\a\x1b\n]{0,34}\Z")


class RawText:
    """Decodes a stream piece by piece, with the same rules for split pieces as `Renderer`."""

    def __init__(self, context: bytes = b"") -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = b""
        self._text: list[str] = []
        self.feed(context)
        self._text.clear()

    def feed(self, data: bytes) -> None:
        data, self._held = self._held + data, b""
        start = data.rfind(b"\x1b")
        if start >= 0 and _may_become_mark(data[start:]):
            data, self._held = data[:start], data[start : start + SEQUENCE_HEAD]
        self._text.append(self._decoder.decode(_MARK.sub(b"", data)))

    def drain(self) -> str:
        text = "".join(self._text)
        self._text.clear()
        return text

    def finish(self, final: bool) -> str:
        if final:
            self._text.append(self._decoder.decode(_MARK.sub(b"", self._held), final=True))
        return self.drain()


def _may_become_mark(tail: bytes) -> bool:
    return bool(
        _MARK_START.startswith(tail) or _POSSIBLE_MARK.match(tail) or _OPEN_MARK.match(tail)
    )
