"""Which bytes count as echo, and the ranges that readers keep."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from termkeep.core.echo import Echoes
from termkeep.core.ranges import without
from termkeep.core.readers import Reader

CASES = [
    # typed, prompt, by the kernel, output, what is left of it
    ("y", "Sure? ", True, b"y\r\ny\r\n", b"y\r\n"),
    ("y", "", True, b"log\r\ny\r\nok\r\n", b"log\r\nok\r\n"),
    ("y", "", True, b"working y\r\ny\r\n", b"working y\r\ny\r\n"),
    ("a\nb", "", True, b"a\r\nb\r\na\r\nb\r\n", b"a\r\nb\r\n"),
    ("1", ">>> ", False, b"\r>>> 1\r\n1\r\n>>> ", b"1\r\n>>> "),
    ("a\n b\n", "> ", False, b"a\r\n. " + b" b\r\n. \r\nout\r\n", b"out\r\n"),
    ("look", "", False, b"you said look\r\nlook\r\n", b"you said look\r\nlook\r\n"),
    ("half", "> ", False, b"hal", b""),
]


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize(("typed", "prompt", "by_kernel", "output", "left"), CASES)
def test_echo(typed, prompt, by_kernel, output, left, step):
    echoes = Echoes()
    echoes.expect(0, typed, prompt, by_kernel)
    for offset in range(0, len(output), step):
        echoes.feed(output[offset : offset + step])
    kept = without([(0, len(output))], echoes.spans())
    assert b"".join(output[start:stop] for start, stop in kept) == left


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 20)), max_size=30))
def test_exactly_what_was_not_delivered_stays_unread(deliveries):
    reader, expected = Reader(0), set(range(100))
    for start, length in deliveries:
        reader.mark_read(start, start + length)
        expected -= set(range(start, start + length))
    assert [n for start, stop in reader.unread(100) for n in range(start, stop)] == sorted(expected)
