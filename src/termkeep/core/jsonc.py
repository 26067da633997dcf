"""Edits JSON with comments and trailing commas, leaving every other character as it is.

Comments and trailing commas are blanked out, which moves nothing. So `json` does the parsing, and
its positions hold in the original.
"""

import json
import re
from typing import Any, NamedTuple

_STRING = r'"(?>[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)|/\*[\s\S]*")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


class _Object(NamedTuple):
    open: int
    members: list[_Member]
    close: int

    def get(self, key: str) -> _Member | None:
        """Of several with one key the last counts, as in JavaScript."""
        return {member.key: member for member in self.members}.get(key)


def parse(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def dump(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def is_plain(text: str) -> bool:
    """It has no comment and no trailing comma."""
    return _plain(text) == text


def put(text: str, path: tuple[str, ...], value: Any) -> str:
    """Sets the value at `path`, making the objects that lead to it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text += ("" if text[-1:] in ("", "\n") else newline) + "{}" + newline
    parent, (key, *missing) = _descend(text, path)
    for name in reversed(missing):
        value = {name: value}
    unit = found[1] if (found := re.search(r'^([ \t]+)"', _plain(text), re.MULTILINE)) else "  "

    def spread(indent: str) -> str:
        return json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", newline + indent)

    in_line = json.dumps(value, ensure_ascii=False)
    if old := parent.get(key):
        is_spread = "\n" in text[old.start : old.end]
        new = spread(_indent_at(text, old.start)) if is_spread else in_line
        return text[: old.value_start] + new + text[old.end :]

    label = json.dumps(key, ensure_ascii=False)
    at, outer = len(text[: parent.close].rstrip()), _indent_at(text, parent.open)
    if not parent.members:
        closing = "" if "\n" in text[at : parent.close] else newline + outer
        new = f"{newline}{outer}{unit}{label}: {spread(outer + unit)}{closing}"
        return text[:at] + new + text[at:]
    last = parent.members[-1]
    if "\n" in text[parent.open : parent.close]:
        indent = _indent_at(text, last.start)
        new = f"{newline}{indent}{label}: {spread(indent)}"
    else:
        new = f" {label}: {in_line}"
    if _comma_after(text, last) is None:
        return f"{text[: last.end]},{text[last.end : at]}{new}{text[at:]}"
    return f"{text[:at]}{new},{text[at:]}"


def drop(text: str, path: tuple[str, ...]) -> str:
    """Removes the member at `path`. Comments around it stay."""
    parent, (key,) = _descend(text, path)
    member = parent.get(key)
    assert member
    before, after = text[: member.start], text[member.end :]
    if (comma := _comma_after(text, member)) is not None:
        after = text[member.end : comma] + text[comma + 1 :]
    elif len(parent.members) > 1:
        comma = _comma_after(text, parent.members[-2])
        assert comma
        before = before[:comma] + before[comma + 1 :]
    if before[parent.open :].rstrip() == "{" and after.lstrip().startswith("}"):
        return before.rstrip() + after.lstrip()
    if not before.rstrip(" \t").endswith("\n"):
        return before.rstrip(" \t") + after
    # Its line goes too, if nothing else is on it.
    if re.match(r"[ \t]*\r?\n", after):
        return before.rstrip(" \t")[:-1].removesuffix("\r") + after.lstrip(" \t")
    return before + after.lstrip(" \t")


def _descend(text: str, path: tuple[str, ...]) -> tuple[_Object, tuple[str, ...]]:
    """The innermost object on the way to `path`, and the rest of the way."""
    plain = _plain(text)
    parent = _object(plain, plain.index("{"))
    while len(path) > 1 and (member := parent.get(path[0])):
        parent, path = _object(plain, member.value_start), path[1:]
    return parent, path


def _object(plain: str, open: int) -> _Object:
    members, at = [], open + 1
    while plain[start := _skip(_BETWEEN, plain, at)] != "}":
        key, at = _decode(plain, start)
        value_start = _skip(_BETWEEN, plain, at)
        _, at = _decode(plain, value_start)
        members.append(_Member(key, start, value_start, at))
    return _Object(open, members, start)


def _comma_after(text: str, member: _Member) -> int | None:
    rest = _blank(_COMMENT, text[member.end :]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _indent_at(text: str, position: int) -> str:
    line = text.rfind("\n", 0, position) + 1
    return text[line : _skip(_INDENT, text, line)]


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    return found.end() if (found := pattern.match(text, position)) else position


def _plain(text: str) -> str:
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)
