"""What of a program's output reaches a viewer."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termkeep.core.screen import Screen
from termkeep.core.screen.display import DisplayFilter
from termkeep.core.screen.painter import Bar, Painter

UNWANTED = [
    *(b"\x1b[6n", b"\x1b[?6n", b"\x1b[c", b"\x1b[>c", b"\x1b[=c", b"\x1bZ", b"\x05", b"\x1b[>q"),
    *(b"\x1b[?u", b"\x1b[?25$p", b"\x1b[4$p", b"\x1b[18t", b"\x1b[21t", b"\x1b[?4m", b"\x1b[5i"),
    *(b"\x1b[?1004h", b"\x1b[?2048h", b"\x1b[?2031h", b"\x1b[?3h", b"\x1b[\x006n", b"\xc2\x9b"),
    *(b"\x1bP$qm\x1b\\", b"\x1bP+q544e\x1b\\", b"\x1b_Ga=q;AAAA\x1b\\", b"\x1b]0;title\x07"),
    *(b"\x1b]52;c;aGk=\x07", b"\x1b]52;c;?\x1b\\", b"\x1b]11;?\x07", b"\x1b]133;end;tk=ab.1\x07"),
    b"\x1b]52;c;" + b"A" * 10_000 + b"\x07",
]
DRAWING = [
    *(b"text", "é界".encode(), b"\r\n", b"\t", b"\x1b[1;31m", b"\x1b[38:2::1:2:3m", b"\x1b[m"),
    *(
        b"\x1b[2;3H",
        b"\x1b[2J",
        b"\x1b[K",
        b"\x1b[2@",
        b"\x1b[P",
        b"\x1b[L",
        b"\x1b[2;4r",
        b"\x1bM",
    ),
    *(b"\x1b7", b"\x1b8", b"\x1b(0q\x1b(B", b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?25;1004l"),
]
FRAGMENTS = [
    b"\x1b",
    b"[",
    b"]",
    b"6",
    b"n",
    b"c",
    b"?",
    b"\xc2",
    b"\x9b",
    b"52;",
    b"\x07",
    b"\x18",
]


def filtered(pieces):
    stream = DisplayFilter(20)
    return b"".join(map(stream.feed, pieces))


def bytewise(data):
    return [data[at : at + 1] for at in range(len(data))]


def screen_of(data, cols=20, rows=5):
    screen = Screen(cols, rows)
    screen.feed(data)
    return screen


@pytest.mark.parametrize("sequence", UNWANTED, ids=lambda sequence: ascii(sequence[:20]))
def test_what_does_not_draw_is_dropped(sequence):
    data = b"a" + sequence + b"b"
    for pieces in ([data], bytewise(data)):
        assert filtered(pieces).replace(b"\0", b"") == b"ab"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(DRAWING + UNWANTED[:8] + UNWANTED[-5:-1]), max_size=30))
def test_the_same_is_drawn(pieces):
    data = b"".join(pieces)
    assert screen_of(filtered(bytewise(data))).cells() == screen_of(data).cells()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS * 6 + UNWANTED[:-1]), max_size=20))
def test_dropping_never_joins_the_rest_into_a_query(pieces):
    for data in (filtered(pieces), filtered([b"".join(pieces)])):
        assert not Screen(20, 5).feed(data)
        assert not re.search(rb"\x1b\0*\]|\xc2[\x80-\x9f]", data)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(DRAWING), max_size=20))
def test_painting_keeps_a_copy_up_to_date(pieces):
    screen, copy, painter = Screen(20, 5), screen_of(b"\x1b[?7l", rows=6), Painter(20, 6)
    for piece in pieces:
        screen.feed(piece)
        copy.feed(painter.paint(screen, Bar("bar", False), mouse=False))
        assert copy.cells().rows[:5] == screen.cells().rows
        assert copy.cells().cursor == screen.cells().cursor
        assert not painter.paint(screen, Bar("bar", False), mouse=False)


def test_a_larger_screen_is_cropped_to_its_cursors_row():
    screen = screen_of("one\r\ntwo\r\n界界界界\r\n12345678".encode())
    painted = Painter(7, 2).paint(screen, Bar("bar", False), mouse=False)
    assert screen_of(painted, 7, 2).text() == "界界界\n1234567"


def test_the_mouse_is_reported_only_to_a_holder():
    screen = screen_of(b"\x1b[?1000;1006;2004h")
    for holding in (True, False):
        copy = screen_of(Painter(20, 5).paint(screen, Bar("", False), mouse=holding))
        assert copy.mouse_tracking == holding and copy.bracketed_paste
