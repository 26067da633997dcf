"""The contract of `Screen`, held on each binding that is installed."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from importlib.util import find_spec

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.shared import RECORDINGS

from termkeep.api.errors import InvalidArgs, NotFound
from termkeep.core.keys import parse_keys, parse_mouse
from termkeep.core.screen import Screen
from termkeep.core.screen.engine import SCROLLBACK_ROWS
from termkeep.core.screen.grid import Style
from termkeep.core.screen.screen import MAX_ANSWER_BYTES

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


@pytest.fixture(params=list(filter(find_spec, ("pyghostty", "evp"))), scope="module")
def show(request):
    def show(output="", cols=20, rows=5):
        screen = Screen(cols, rows, request.param)
        screen.feed(output.encode() if isinstance(output, str) else output)
        return screen

    return show


@pytest.fixture(scope="module")
def recordings():
    if not RECORDINGS.is_dir():
        pytest.skip("the recordings are not beside the checkout")
    return [
        (path.stem, path.read_bytes(), json.loads(path.with_suffix(".json").read_bytes()))
        for path in sorted(RECORDINGS.glob("*.bin"))
    ]


def looks(screen):
    return screen.cells(), screen.cursor, screen.alternate, screen.text(100)


def test_text_cursor_and_scrollback(show):
    screen = show("".join(f"line {number}  \r\n" for number in range(7)) + "\x1b[?25l")
    assert screen.text() == "line 3\nline 4\nline 5\nline 6"
    assert screen.text(1).startswith("line 2\nline 3")
    assert screen.text(1000).startswith("line 0\n")
    assert screen.cursor == (4, 0)
    assert show("\r\n\r\n  x").text() == "\n\n  x"


def test_scrollback_is_deep_but_bounded(show):
    kept = show("line\r\n" * 50_000, 120, 40).text(50_000).count("\n")
    assert SCROLLBACK_ROWS <= kept < 2 * SCROLLBACK_ROWS


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *(("alternate", mode) for mode in (47, 1047, 1049)),
        *(("mouse_tracking", mode) for mode in (9, 1000, 1002, 1003)),
        ("cursor_visible", 25),
        ("bracketed_paste", 2004),
        ("synchronizing", 2026),
    ],
)
def test_modes(show, name, mode):
    assert getattr(show(f"\x1b[?{mode}h"), name) is True
    assert getattr(show(f"\x1b[?{mode}h\x1b[?{mode}l"), name) is False


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        (b"ab\x1b[6n", b"\x1b[1;3R"),
        (b"\x1b[c", b"\x1b[?62;22c"),
        (b"\x1b]11;?\x07", b"\x1b]11;rgb:1616/1818/1d1d\x07"),
        (b"\x1b]4;196;?\x1b\\", b"\x1b]4;196;rgb:ffff/0000/0000\x1b\\"),
        (b"\x1b[18t", b"\x1b[8;5;20t"),
        (b"\x1b]52;c;aGk=\x07\x1b]52;c;?\x07", b""),
        (b"\x1b]2;rm -rf\x07\x1b[21t", b""),
        (b"\x1b_Gi=1,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\", b""),
    ],
)
def test_queries(show, query, answer):
    screen = show()
    assert screen.feed(query) == answer
    assert b"".join(screen.feed(bytes([byte])) for byte in b"\r" + query) == answer


def test_a_flood_of_queries_gets_a_bounded_number_of_whole_answers(show):
    answers = show().feed(b"\x1b[6n" * 20_000)
    assert answers == b"\x1b[1;1R" * (MAX_ANSWER_BYTES // 6)


def test_resize_rewraps_and_reports_only_if_asked(show):
    screen = show("x" * 30)
    assert screen.resize(40, 6) == b""
    assert (screen.cols, screen.rows, screen.text()) == (40, 6, "x" * 30)
    screen.feed(b"\x1b[?2048h")
    assert screen.resize(30, 4) == b"\x1b[48;4;30;64;240t"


def test_a_program_cannot_change_the_width(show):
    screen = show("\x1b[?1;040h\x1b[?3h" + "x" * 21)
    assert screen.text() == "x" * 20 + "\nx"
    assert screen.encode_keys(parse_keys(["Up"])) == [b"\x1bOA"]


@pytest.mark.parametrize("start", [b"\x1b_G", b"\x1b]52;c;", b"\x1bP+q", b"\x1b^", b"\x1b["])
def test_an_endless_sequence_holds_no_memory(show, start):
    screen = show(start)
    before = psutil.Process().memory_info().rss
    for _ in range(400):
        screen.feed(b"1" * 65536)
    assert psutil.Process().memory_info().rss - before < 8_000_000
    screen.feed(b"\x1b\\after")
    assert screen.text() == "after"


def test_repeats_are_exact_until_they_flood(show):
    assert show("x\x1b[499b").text(100).replace("\n", "") == "x" * 500
    flooded = show("x" + "\x1b[65535b" * 100, 120, 40)
    assert 65535 < flooded.text(2000).count("x") < 65535 + 100 * 130


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("", ""),
        ("above\r\nName: ", "Name: "),
        ("Name:\x1b[3C", "Name:   "),
        ("名前: rest\x1b[4D", "名前: "),
        ("above\r\n" + "a" * 19 + " b? ", "a" * 19 + " b? "),
        ("a" * 20 + "\r\n> ", "> "),
        ("a" * 1000 + "? ", "a" * 60 + "? "),
    ],
)
def test_before_cursor(show, output, line):
    assert show(output).before_cursor() == line
    assert show(output, rows=500).before_cursor() == line


def test_find_counts_cells(show):
    screen = show("\r\n日本 e\u0301 OK OK")
    assert [screen.find(text) for text in ("OK", "本", "ok")] == [(1, 7), (1, 2), None]


def test_cells_have_graphemes_and_styles(show):
    row = show("\x1b[1;4:3;38;2;1;2;3m日\x1b[me\u0301\x1b[44m\x1b[K").cells().rows[0]
    assert row.graphemes[:4] == ("日", "", "e\u0301", " ")
    assert row.styles[0] == Style(foreground=(1, 2, 3), bold=True, underline=3)
    assert row.styles[2:4] == (Style(), Style(background=4))


def test_ansi_is_only_text_and_sgr(show):
    screen = show(
        "\x1b]8;;http://a\x07\x1b[7mA\x1b[2CB\x1b]8;;\x07\r\n\x1b[0;91;48;5;200mC\x1b[?1h"
    )
    assert screen.ansi() == "\x1b[0;7mA\x1b[0m  \x1b[0;7mB\x1b[0m\n\x1b[0;91;48;5;200mC\x1b[0m"


def test_text_stays_text_in_html(show):
    text = '<script>"&amp;'
    page = show(f"\x1b]8;;javascript:alert(1)\x07\x1b[1;38;2;1;2;3m{text}").html()
    tags, data = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = data.append
    parser.feed(page)
    assert [tag for tag, _ in tags] == ["pre", "span"]
    assert tags[1][1] == {"style": "color:#010203;font-weight:bold"}
    assert "".join(data).strip() == text


@pytest.mark.parametrize(
    ("modes", "keys"),
    [
        ("", {"Up": "\x1b[A", "Home": "\x1b[H", "C-Left": "\x1b[1;5D", "PageDown": "\x1b[6~"}),
        ("", {"F1": "\x1bOP", "F12": "\x1b[24~", "S-F3": "\x1b[1;2R", "Delete": "\x1b[3~"}),
        ("", {"Enter": "\r", "Tab": "\t", "BackTab": "\x1b[Z", "Esc": "\x1b", "Space": " "}),
        ("", {"C-c": "\x03", "C-@": "\0", "C-Space": "\0", "C-_": "\x1f", "ctrl-break": "\x1c"}),
        ("", {"M-x": "\x1bx", "M-é": "\x1bé", "C-M-a": "\x1b\x01", "M-Backspace": "\x1b\x7f"}),
        ("", {"S-a": "A", "?": "?", "日": "日", "text:a b": "a b", "Backspace": "\x7f"}),
        ("", {"S-Enter": "\r", "C-Enter": "\r", "C-Tab": "\t", "C-S-a": "\x01", "C-.": "."}),
        ("\x1b[?1h", {"Up": "\x1bOA", "End": "\x1bOF", "S-Up": "\x1b[1;2A"}),
        ("\x1b[>4;2m", {"S-Enter": "\x1b[27;2;13~", "a": "a"}),
        ("\x1b[>1u", {"Esc": "\x1b[27u", "C-c": "\x1b[99;5u", "S-Enter": "\x1b[13;2u", "A": "A"}),
        ("\x1b[>3u", {"Esc": "\x1b[27u\x1b[27;1:3u"}),
    ],
)
def test_keys_follow_the_modes(show, modes, keys):
    encoded = show(modes).encode_keys(parse_keys(list(keys)))
    assert dict(zip(keys, map(bytes.decode, encoded), strict=True)) == keys


def test_a_paste_cannot_close_its_bracket(show):
    assert show().encode_paste("a\tb\r\nc\n") == b"a\tb\rc\r"
    pasted = show("\x1b[?2004h").encode_paste("a\x1b[201~\x9b201~\x03b")
    assert pasted == b"\x1b[200~a [201~ 201~ b\x1b[201~"


@pytest.mark.parametrize(
    ("modes", "spec", "events"),
    [
        ("1000", "click 1,2", ['[M #"', '[M##"']),
        ("1000;1006", "click OK", ["[<0;6;1M", "[<0;6;1m"]),
        ("1000;1006", "right-click 4,19", ["[<2;20;5M", "[<2;20;5m"]),
        ("1000;1006", "middle-click 0,0", ["[<1;1;1M", "[<1;1;1m"]),
        ("1000;1006", "double-click 0,0", ["[<0;1;1M", "[<0;1;1m"] * 2),
        ("1000;1006", "drag 0,0 2,3", ["[<0;1;1M", "[<0;4;3m"]),
        ("1002;1006", "drag 0,0 2,3", ["[<0;1;1M", "[<32;4;3M", "[<0;4;3m"]),
        ("1000;1006", "scroll-down", ["[<65;11;3M"]),
        ("1049;1", "scroll-up", ["OA"] * 3),
    ],
)
def test_mouse_follows_the_modes(show, modes, spec, events):
    encoded = show(f"\x1b[?{modes}h日本 OK").encode_mouse(parse_mouse(spec))
    assert encoded == [b"\x1b" + event.encode() for event in events]


@pytest.mark.parametrize(
    ("modes", "spec", "error", "words"),
    [
        ("", "click 0,0", InvalidArgs, "does not track"),
        ("", "scroll-up", InvalidArgs, "does not track"),
        ("\x1b[?1000h", "click 5,0", InvalidArgs, "0 to 4"),
        ("\x1b[?1000h", "drag 0,0 0,-1", InvalidArgs, "off the screen"),
        ("\x1b[?1000h", "click 0,299", InvalidArgs, "223"),
        ("\x1b[?1000h", "click OK", NotFound, "not on the screen"),
    ],
)
def test_mouse_errors(show, modes, spec, error, words):
    with pytest.raises(error, match=words):
        show(modes, cols=300).encode_mouse(parse_mouse(spec))


def test_recordings_leave_their_screens(show, recordings):
    for name, output, expected in recordings:
        assert show(output, expected["cols"], expected["rows"]).text() == expected["screen"], name


def test_a_snapshot_in_mid_recording_carries_on_to_the_same_screen(show, recordings):
    for name, output, size in recordings:
        whole = looks(show(output, size["cols"], size["rows"]))
        for cut in (len(output) // 3, len(output) * 2 // 3, len(output)):
            live, copy = (show(part, size["cols"], size["rows"]) for part in (output[:cut], b""))
            assert copy.feed(live.snapshot(100, checkpoint=True)) == b"", name
            assert looks(copy) == looks(live), (name, cut)
            for screen in (live, copy):
                screen.feed(output[cut:])
                assert looks(screen) == whole, (name, cut)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("$ vim\r\n\x1b[32m\x1b[?1049h\x1b[m\x1b[4;4Htext", "\x1b[?1049l$ "),
        ("1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n\x1b7\x1b[?47hx", "\x1b[?47l\x1b8$ "),
        ("\x1b[2;4r\x1b[?6h\x1b[2;3Ha", "b\n\n\n\x1b[Hc"),
        ("\x1b[?69h\x1b[3;8s\x1b[?6h\x1b[2;2Ha", "bcdefghijk"),
        ("abc\r\x1b[4h\x1b[1;31m", "x"),
        ("\x1b[2;2H\x1b[35m\x1b7\x1b[m\x1b[4;4H", "a\x1b8b"),
        ("\x1b)0\x0e", "lqk"),
        ("\x1b[3g\x1b[4G\x1bH\r", "\ta"),
        ("\x1b[?7l", "x" * 30),
        ("a\x1b[3", "1mb"),
        ("\x1b[44m\x1b[2J\x1b[m", "x"),
    ],
)
def test_a_snapshot_carries_state_and_disturbs_nothing(show, before, after):
    live = show(before)
    copy = show(live.snapshot(100))
    for screen in (live, copy):
        screen.feed(after.encode())
        assert looks(screen) == looks(show(before + after))


def test_a_snapshot_keeps_wrapped_lines_whole(show):
    copy = show(show("x" * 30 + "\r\n" + "y" * 20 + "\r\nz").snapshot())
    copy.resize(60, 5)
    assert copy.text() == "x" * 30 + "\n" + "y" * 20 + "\nz"


@pytest.mark.parametrize("modes", ["\x1b[?1h\x1b[>4;2m", "\x1b[?1049h\x1b[>1u"])
def test_a_snapshot_keeps_the_input_modes(show, modes):
    def inputs(screen):
        keys = screen.encode_keys(parse_keys(["Up", "Esc", "S-Enter"]))
        return keys, screen.encode_paste("a"), screen.encode_mouse(parse_mouse("drag 0,0 1,1"))

    live = show(modes + "\x1b[?2004;1002;1006h")
    assert inputs(show(live.snapshot())) == inputs(live)


def test_only_a_checkpoint_has_reports_and_colours(show):
    live = show("\x1b[?2048;1004h\x1b]11;#102030\x07\x1b]4;1;#405060\x07")
    assert not re.search(rb"2048|1004|\x1b\]", live.snapshot())
    copy = show(live.snapshot(checkpoint=True))
    assert copy.cells() == live.cells()
    assert copy.resize(9, 9) == live.resize(9, 9) != b""


PIECES = [
    *(text.encode() for text in ("text ", "日", "e\u0301", "😀", "\r\n", "\t", "\b", "\a", "\x18")),
    *(b"\x1b" + rest for rest in (b"", b"[", b"]0;", b"P", b"_G", b"\\", b"7", b"8", b"M", b"(0")),
    *(b"\x1b[" + rest for rest in (b"31m", b"44m", b"K", b"2;3H", b"2;4r", b"6n", b"?40;3h")),
    *(b"\x1b[" + rest for rest in (b"?1049h", b"?1049l", b"300b", b"65000b")),
    *(b"\xe6", b"\x9c", b"12", b"b", b"q" * 5000),
]


@seeded
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=30), st.data())
def test_any_split_gives_the_same_screen(show, pieces, data):
    output = b"".join(pieces)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(output)), max_size=12)))
    whole, split = show(), show()
    parts = (output[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True))
    assert b"".join(map(split.feed, parts)) == whole.feed(output)
    assert looks(split) == looks(whole)
    assert split.snapshot(100) == whole.snapshot(100)


@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.integers(1, 12), st.integers(1, 6))
def test_no_view_fails_or_disturbs_the_screen(show, pieces, cols, rows):
    viewed, untouched = show(cols=9), show(cols=9)
    for number, piece in enumerate(pieces):
        for screen in (viewed, untouched):
            screen.feed(piece)
            if number == 10:
                screen.resize(cols, rows)
        for view in ("snapshot", "before_cursor", "highlights", "ansi", "html"):
            getattr(viewed, view)()
    assert looks(viewed) == looks(untouched)


def test_a_closed_screen_raises(show):
    screen = show()
    screen.close()
    screen.close()
    with pytest.raises(AttributeError):
        screen.feed(b"x")


def test_using_a_screen_imports_nothing_slow():
    script = "import sys, termkeep.core.screen as s; s.Screen(9, 9); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PIL", "cffi"} & set(loaded)
