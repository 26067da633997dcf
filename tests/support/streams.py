"""Made-up terminal output for property tests."""

from itertools import pairwise

from hypothesis import strategies as st

MARK = b"\x1b]133;D;tk=0123abcd;status=0;cwd=/tmp/x\a"

_APPENDING = [
    *(text.encode() for text in ("a", "word ", "é", "漢", "😀", "\u0301", "\t", "  ")),
    *(b"\r\n", b"\n", b"\n\r", b"\r\r\n", b"\xff", b"\xe6\xbc", b"\a", b"\0", MARK),
    *(b"\x1b[1;31m", b"\x1b[m\x1b[K", b"\x1b[?25l", b"\x1b]0;t\xc3\xa9\a", b"\x1bP1\x1b\\"),
]
_REDRAWING = [
    *(b"\r", b"\b", b"\x1b", b"\x1b[", b"\x1b]", b"\x1b7", b"\x1b8", b"\x1bM", b"\x1bc"),
    *(b"\x1b[%b%c" % (count, final) for count in (b"", b"2") for final in b"ABCDEFGHJKPX@b"),
    *(b"\x1b[1K", b"\x1b[3;4H"),
]

APPENDED = st.lists(st.sampled_from(_APPENDING), max_size=40).map(b"".join)
REDRAWN = st.lists(
    st.sampled_from(_APPENDING) | st.sampled_from(_REDRAWING), min_size=5, max_size=60
).map(b"".join)


def split(data, cuts):
    edges = sorted({0, len(data), *(cut for cut in cuts if cut < len(data))})
    return [data[start:stop] for start, stop in pairwise(edges)]
