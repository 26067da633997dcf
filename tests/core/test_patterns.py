"""Callers' regular expressions."""

import pytest

from termkeep.api.errors import InvalidArgs
from termkeep.core.patterns import Pattern


@pytest.mark.parametrize(
    ("source", "text", "match"),
    [
        (r"^port (\d+)$", "a\nport 80\nb", "port 80"),
        (r"^b", "ab", None),
        (r"(?i)É.", "xé漢", "é漢"),
        (r"a\nb", "a\nb", "a\nb"),
        (r"x*", "a", ""),
        (r"(a+)+$", "a" * 100_000 + "!", None),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_search(source, text, match):
    assert Pattern(source).search(text) == match


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("a(?=b)", "Look-arounds"),
        ("(?<!a)b", "Look-arounds"),
        (r"(a)\1", "Back-references"),
        (r"a\Z", r"\z"),
        ("a{5000}", "1000"),
        ("[y/N", "literally"),
        ("*a", "literally"),
        ("?", "literally"),
    ],
)
def test_a_bad_pattern_is_explained_and_nothing_is_logged(source, hint, capfd):
    with pytest.raises(InvalidArgs) as caught:
        Pattern(source)
    assert hint in caught.value.hint
    assert "(?m)" not in caught.value.message
    assert capfd.readouterr().err == ""
