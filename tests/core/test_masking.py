"""Keeping secrets out of output."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.streams import MARK, split

from termkeep.core.masking import MASK, SHOWN, Masker, Secrets

HUNTER = Secrets([b"hunter2"])


def masked(pieces, secrets, flush_each=False):
    masker = Masker()
    output = [masker.feed(p, secrets) + (masker.flush() if flush_each else b"") for p in pieces]
    return b"".join(output) + masker.flush()


@pytest.mark.parametrize(
    ("values", "data", "expected"),
    [
        ([b"hunter2"], b"a hunter2 b hunter2hunter2 hunter", b"a # b ## hunter"),
        ([b"hunter2", b"hunter2000"], b"hunter200 hunter2000", b"#00 #"),
        ([b"abcdef", b"defghi"], b"-abcdefghi-", b"-#-"),
        ([b"ababab"], b"abababab", b"#"),
        ([b"line1\nline2\n"], b"line1\r\nline2\r\n", b"#\r\n"),
        ([b"0123abcd"], MARK + b"0123abcd", MARK + b"#"),
        ([b"status=0", b"133;D;tk", b"abcd;status", b"status"], MARK, MARK),
        ([b"/tmp/x"], MARK, MARK.replace(b"/tmp/x", b"#")),
        ([b"0;cwd=/tmp"], MARK, MARK.replace(b"0;cwd=/tmp", b"#;cwd=#")),
        ([b"50%;off"], MARK.replace(b"/tmp/x", b"50%25%3Boff"), MARK.replace(b"/tmp/x", b"#")),
        ([b"hunter2"], b"\x1b]133;C;hunter2\a", b"\x1b]133;C;#\a"),
        (
            [b"hunter2"],
            b"hu\x1b[01;31m\x1b[Knt\x1b(B\x1b[mer2!",
            b"#\x1b[01;31m\x1b[K\x1b(B\x1b[m!",
        ),
        ([b"hunter2"], b"\x1b[hunter2", b"\x1b[#"),
        ([b"one\ntwo\tthree"], b"one two three, one\r\ntwo     three", b"#, #"),
        ([b"correct-horse-battery"], b"correct-\r\nhorse-b \rattery.", b"#."),
        ([b"a long first line\nend"], b"1: a long first line\r\n2: end", b"1: #\r\n2: end"),
        ([b"123456"], b"1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n", b"1\r\n2\r\n3\r\n4\r\n5\r\n6\r\n"),
        ([b"hunter2"], b"hunt\r$ hunte\x1b[5Dhunter2 hunt\r\n", b"hun*\r$ hun**\x1b[5D# hunt\r\n"),
    ],
)
def test_masks_whole_and_byte_by_byte(values, data, expected):
    secrets, expected = Secrets(values), expected.replace(b"#", MASK)
    assert secrets.mask(data) == expected
    assert masked(split(data, range(len(data))), secrets) == expected


def test_text():
    assert Secrets(["pässwörd".encode()]).mask_text("é pässwörd") == "é ********"


def test_holds_only_what_may_become_a_secret():
    masker = Masker()
    assert (masker.feed(b"$ ls", HUNTER), masker.holding) == (b"$ ls", False)
    assert (masker.feed(b" hun", HUNTER), masker.holding) == (b" ", True)
    assert (masker.feed(b"t!", HUNTER), masker.holding) == (b"hunt!", False)
    assert (masker.feed(b"hunter2", HUNTER), masker.holding) == (MASK, False)


def test_the_rest_of_a_secret_is_masked_after_a_flush():
    assert masked([b"a hun", b"ter2 b"], HUNTER, flush_each=True) == b"a hun" + MASK + b" b"


def test_a_pause_shows_only_the_first_few_bytes_and_changes_no_other_text():
    def slowly(data, wait):
        masker = Masker()
        return b"".join(masker.feed(bytes([byte]), HUNTER) + wait(masker) for byte in data)

    assert slowly(b"hunter2 hunter3", Masker.pause) == b"hun" + MASK + b" hunter3"
    assert slowly(b"hunter2.", Masker.give_up) == b"hun***" + MASK + b"."


def test_endless_white_space_is_not_held():
    masker = Masker()
    output = masker.feed(b"hunt", HUNTER) + masker.feed(b" " * 100_000, HUNTER)
    assert (output, masker.holding) == (b"hunt" + b" " * 100_000, False)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.data())
def test_no_gap_split_or_pause_brings_out_more_than_the_first_bytes(data):
    secret = b"ZYXWVUTSRQPON"
    gaps = st.sampled_from([b"", b"", b" ", b"\r\n", b"\x1b[31m", b"\x1b[m\x1b[K", b"\x1b(B"])
    output = b"<" + b"".join(bytes([byte]) + data.draw(gaps) for byte in secret) + b">"
    masker, secrets, result = Masker(), Secrets([secret]), b""
    for piece in split(output, data.draw(st.lists(st.integers(0, len(output))))):
        result += masker.feed(piece, secrets)
        result += data.draw(st.sampled_from([bytes, masker.pause, masker.give_up]))()
    assert set(result).isdisjoint(secret[SHOWN:]) and result.endswith(b">")
    sequences = re.compile(rb"\x1b(?:\[\d*[mK]|\(B)")
    kept = sequences.findall(result.replace(MASK, b""))
    assert kept == sequences.findall(output)


def test_what_is_held_comes_out_when_its_secret_is_removed():
    masker = Masker()
    assert masker.feed(b"hun", HUNTER) + masker.feed(b"ter2", Secrets([])) == b"hunter2"
    assert not masker.holding


def test_a_flood_is_searched_through_gaps_too():
    secrets, filler = Secrets(["pä\x80ssword".encode("latin-1"), b"hunter2"]), b"x" * 2000
    for printed in b"p\x1b[1m\xe4 \x80ssword", b"h\x1b[1mu\r\nnter2":
        assert secrets.mask(filler + printed + filler) == filler + MASK + b"\x1b[1m" + filler


def test_a_pipes_bytes_are_changed_only_for_a_whole_secret():
    assert Masker(redraws=False).feed(b"hunt\rx hunter2", HUNTER) == b"hunt\rx " + MASK


def test_what_is_left_around_overlapping_secrets_spells_none():
    secrets = Secrets([b"aaaabab", b"aaaa"])
    assert b"aaaa" not in masked([b"aaaababaaaaba", b"baaa", b"abab"], secrets, flush_each=True)


def test_a_long_stream():
    data = (b"x" * 997 + b"hunter2") * 200
    assert masked(split(data, range(0, len(data), 1001)), HUNTER) == (b"x" * 997 + MASK) * 200


WORDS = st.lists(st.sampled_from([b"a", b"b", b"ab", b"aab"]), min_size=3, max_size=5).map(b"".join)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(WORDS, min_size=1, max_size=3), st.data())
def test_any_split_gives_the_same_output_and_no_secret(values, data):
    parts = [*values, b"a", b"b", b"\r\n", MARK, MARK.replace(b"/tmp", values[0])]
    output = b"".join(data.draw(st.lists(st.sampled_from(parts), max_size=20)))
    pieces = split(output, data.draw(st.lists(st.integers(0, len(output)))))
    secrets = Secrets(values)
    assert masked(pieces, secrets) == secrets.mask(output)
    for flush_each in (False, True):
        result = masked(pieces, secrets, flush_each)
        assert result.count(b"\x1b]133;D;tk=0123abcd;status=0;cwd=") == output.count(b"\x1b")
        assert not any(value in result.replace(b"0123abcd", b"") for value in values)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.data())
def test_nothing_of_a_secret_follows_a_gap(data):
    secret = b"ZYXWVUTSRQPON"
    gaps = st.sampled_from([b"", b"", b"\r\n", b"\x1b[01;31m", b"\x1b[m\x1b[K", b"\x1b(B"])
    printed = b"".join(bytes([byte]) + data.draw(gaps) for byte in secret) + b"> after"
    rest = printed[data.draw(st.integers(1, printed.index(b"N"))) :]
    masker, secrets, result = Masker(midway=True), Secrets([secret]), b""
    for piece in split(rest, data.draw(st.lists(st.integers(0, len(rest))))):
        result += masker.feed(piece, secrets)
    assert set(result).isdisjoint(secret) and result.endswith(b"> after")


@pytest.mark.parametrize(
    ("logged", "after_gap", "data", "expected"),
    [
        (b"", True, b"ter2 ter2", b"**** ter2"),
        (b"**", True, b"r2.", b"**."),
        (b"", True, b"other hunter2", b"other " + MASK),
        (b"", True, b"hunter2", MASK),
        (b"", True, MARK, MARK),
        (b"$ ", True, b"ter2", b"ter2"),
        (b"", False, b"ter2", b"ter2"),
        (MASK, False, b"ter2", b"****"),
    ],
)
def test_the_next_daemon_hides_only_what_may_be_a_secrets_rest(logged, after_gap, data, expected):
    masker = Masker()
    masker.resume(logged, HUNTER, after_gap)
    assert masker.feed(data, HUNTER) == expected
