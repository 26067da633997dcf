from hypothesis import given, settings
from hypothesis import strategies as st

from termkeep.core.marks import MAX_FIELDS, Mark, Scanner, ScreenSwitch

END = b"\x1b]133;end;tk=n0nce.2;status=3;cwd=/a%3bb%0a%25/\xe6\xbc\xa2\x07"
READY = b"\x1b]133;ready;tk=n0nce.0\x07"


def scan(data, offset=0):
    """The events, which must be the same whole and byte by byte."""
    whole = Scanner("n0nce", offset).feed(data)
    scanner = Scanner("n0nce", offset)
    assert [event for byte in data for event in scanner.feed(bytes([byte]))] == whole
    return whole


def test_a_mark_gives_its_fields_and_its_place():
    assert scan(b"hi" + END + b"$ ", offset=100) == [
        Mark("end", 2, 102, 102 + len(END), status=3, cwd="/a;b\n%/漢")
    ]


def test_foreign_and_malformed_marks_are_ignored():
    others = [
        b"\x1b]133;D;0\x07",
        b"\x1b]133;end;tk=other.0;status=0\x07",
        b"\x1b]133;end;tk=n0nce.x\x07",
        b"\x1b]133;what;tk=n0nce.0\x07",
        b"\x1b]133;end;tk=n0nce.0;status=$?\x07",
        b"\x1b]133;end;tk=n0nce.0;status=0",
    ]
    assert [mark.kind for mark in scan(b"".join(others) + READY)] == ["ready"]


def test_screen_switches():
    data = b"\x1b[?25;1049h\x1b[?47l\x1b[?1047h\x1bc\x1b[?147h\x1b[?25l\x1b[47h"
    assert scan(data) == [
        ScreenSwitch(True, 0, 11),
        ScreenSwitch(False, 11, 17),
        ScreenSwitch(True, 17, 25),
        ScreenSwitch(False, 25, 27),
    ]


def test_only_what_could_become_an_event_is_held():
    scanner = Scanner("n0nce", 10)
    scanner.feed(b"abc" + END[:20])
    assert scanner.settled == 13
    scanner.feed(END[20:] + b"\x1b]0;a title")
    assert scanner.settled == 13 + len(END) + 11


def test_an_endless_mark_is_let_go():
    scanner = Scanner("n0nce", 0)
    data = END[:-1] + b"x" * MAX_FIELDS
    assert scanner.feed(data) == []
    assert scanner.settled == len(data)


PIECES = [END, READY, END[:25], b"\x1b", b"\x1b[?", b"1049", b"h", b"c", b";", b"\x07", b"\x1b[1m"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=12))
def test_any_stream_gives_the_same_events_however_it_is_split(pieces):
    marks = [event for event in scan(b"".join(pieces)) if isinstance(event, Mark)]
    assert sum(mark.kind == "ready" for mark in marks) == pieces.count(READY)
