"""Background jobs' lines amid what shells draw."""

import pytest

from termkeep.core.shell.background import amid_typing, amid_wrapper

BASH = b' \\builtin eval "$__tk_run" &&:'
BANNER = b"\x1b[1A\x1b[34G\x1b[Jtwo\r\nlines\x1bE"
PROMPT = b"\x1b]133;prompt;tk=a.0\atop\r\n$ \x1b]133;ready;tk=a.0\a"


def kept(data, ranges):
    return b"".join(data[start:stop] for start, stop in ranges)


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (BASH + b"\r\n\x1b[?2004l\r" + BANNER, b""),
        (b"a\r\n" + BASH + b"b\r\n\r\n\x1b[?2004l\rc\r\n" + BANNER, b"a\r\nb\r\nc\r\n"),
        (b"a" + BASH + b"\r\n\r\n", b"a\r\n"),
        (BASH[:20] + b" \r" + BASH[20:] + b"\r\n", b""),
        (PROMPT + b"\x1b[31ma\x1b[m\r\n" + BASH + b"\r\n", b"\x1b[31ma\x1b[m\r\n"),
        (b' \\ec\r\nval "$__tk_b\r\nrun"\r\n', b"c\r\nb\r\n"),
        (b" eval $__tk_run\r\x1b[37Ca\r\n\x1b[96m$__tk_run\r\n\x1b[b\r\nm\x1b[K", b"a\r\nb\r\n"),
        (BASH + b"\r\n+ builtin eval '{ __tk_begin file'\r\n", b""),
    ],
)
def test_amid_the_wrapper(data, lines):
    assert kept(data, amid_wrapper(data)) == lines


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        (b"a\r\nls", b"\r\n\x1b[?2004l\rb\r\nc\r\n", b"a\r\nb\r\nc\r\n"),
        (b"", b"a\r\nls\r\n", b"a\r\n"),
        (b"ls", b"\r\n", b""),
    ],
)
def test_amid_a_typed_line(before, after, lines):
    assert kept(before + after, amid_typing(before + after, len(before), b"")) == lines


def test_the_rows_of_a_line_that_wraps_are_echo():
    line = b"echo " + b"0123456789" * 5
    data = line[:30] + b"\r\necho\r\n" + line[30:] + b"\r\n"
    assert kept(data, amid_typing(data, None, line)) == b"echo\r\n"


def test_amid_a_paste():
    echo = b"\x1b[7mecho 12\x1b[27m\r\n\r\x1b[7mls\x1b[27m"
    data = b"1\r\n" + echo + b"\x1b[A\recho 12\r\njob\r\nls\r\n"
    found = amid_typing(data, len(echo) + 3, b"\x1b[200~echo 12\rls\x1b[201~\r")
    assert kept(data, found) == b"1\r\njob\r\n"
