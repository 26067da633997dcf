"""Stands between a program and the engine, so that no output can cost much time or memory.

It also holds back a sequence or character until it is complete. That makes its limits the same
however the stream is split, and lets us write sequences of our own between two feeds.
"""

import re

from termkeep.core.screen.backlog import WORTHWHILE, is_plain

# Longer OSC and DCS strings are cut. None that shapes the screen comes close.
MAX_SEQUENCE = 4096
# Repeat-character sequences may together ask for this many cells more than the stream has bytes.
# Past that, each is cut to one row, which is the most that full-screen programs ask for.
MAX_REPEAT_CREDIT = 65535

# Control characters take effect inside a sequence without ending it.
_CONTROL = rb"\x00-\x17\x19\x1c-\x1f\x7f"
_OSC_BODY = rb"[^\x07\x18\x1a\x1b]"
_DCS_BODY = rb"[^\x18\x1a\x1b]"
_APC_BODY = rb"[^\x18\x1a\x1b\x9c]"
_REPEAT = rb"[0-9%b]{3,%d}+b" % (_CONTROL, MAX_SEQUENCE)
# Mode 40 would let a program make the engine 80 or 132 columns wide, whatever the PTY's size.
_MAY_SET_40 = rb"\?(?=[0-9;%b]{0,%d}+h)[^h]*?4[%b]*+0[^h]*+h" % (_CONTROL, MAX_SEQUENCE, _CONTROL)
_UNWANTED = re.compile(
    rb"\x1b(?:\[(?:%b|%b)|\]%b{%d,}+|P%b{%d,}+|[_X^]%b++)"
    % (_REPEAT, _MAY_SET_40, _OSC_BODY, MAX_SEQUENCE, _DCS_BODY, MAX_SEQUENCE, _APC_BODY)
)
_OPEN_SEQUENCE = re.compile(
    rb"\x1b(?:\[[ -?%b\xa0-\xff]{0,%d}+|\]%b*+|P%b*+|[_X^]%b*+|[ -/%b\xa0-\xff]{0,8}+)\Z"
    % (_CONTROL, MAX_SEQUENCE, _OSC_BODY, _DCS_BODY, _APC_BODY, _CONTROL)
)
_OPEN_CHARACTER = re.compile(
    rb"(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})+\Z"
)


class Guard:
    def __init__(self, cols: int) -> None:
        self.cols = cols
        self.unfinished = b""
        self._credit = MAX_REPEAT_CREDIT
        self._credited = 0  # where the credit was last topped up, relative to the data in hand

    def admit(self, data: bytes) -> tuple[bytes, bool]:
        """What the engine may have now, and whether it is plain enough for the backlog."""
        data = self.unfinished + data
        plain = len(data) >= WORTHWHILE and is_plain(data)
        escape = data.rfind(b"\x1b")
        ending = b""
        if escape >= 0 and _OPEN_SEQUENCE.match(data, escape):
            # A second escape changes nothing, and the first ends what came before it.
            end, ending = escape, b"\x1b"
        elif data[-1:] >= b"\x80" and (character := _OPEN_CHARACTER.search(data, len(data) - 12)):
            end = character.start()
        else:
            end = len(data)
        self.unfinished = data[end : end + 2 + MAX_SEQUENCE]
        passed = len(data) - len(self.unfinished)
        data = data[:end] if escape < 0 or plain else _UNWANTED.sub(self._tame, data[:end])
        self._credited -= passed
        return data + ending, plain

    def _tame(self, match: re.Match[bytes]) -> bytes:
        sequence = match[0]
        kind = sequence[1:2]
        if kind in b"]P":
            return sequence[: 2 + MAX_SEQUENCE]
        if kind != b"[":
            # Graphics: the engine would store them and say so, and no view of ours shows them.
            return sequence[:2]
        numbers = [
            int(b"0" + re.sub(rb"\D", b"", part).lstrip(b"0")[:6]) for part in sequence.split(b";")
        ]
        if sequence.endswith(b"h"):
            return b"\x1b[?%bh" % b";".join(b"%d" % mode for mode in numbers if mode != 40)
        self._credit = min(MAX_REPEAT_CREDIT, self._credit + match.end() - self._credited)
        self._credited = match.end()
        [count] = numbers
        if count <= self.cols:
            return sequence
        count = min(count, max(self.cols, self._credit))
        self._credit = max(0, self._credit - count)
        return b"\x1b[%db" % count
