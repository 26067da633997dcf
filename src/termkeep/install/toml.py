"""Edits TOML, leaving every other character as it is.

tomlkit is given one section at a time. Given the whole file, it would regroup scattered tables,
and take the comments above a table for the end of the table before.
"""

import re
import tomllib
from typing import Any, NamedTuple

import tomlkit

_HEADER = re.compile(r"^[ \t]*\[", re.MULTILINE)


class _Section(NamedTuple):
    header: tuple[str, ...]
    body: str
    gap: str  # the blank lines and comments after it


def parse(text: str) -> Any:
    return tomllib.loads(text)


def dump(value: Any) -> str:
    return tomlkit.dumps(value)


def put(text: str, path: tuple[str, ...], value: Any) -> str:
    """Sets the value at `path`, making the tables that lead to it."""
    if isinstance(value, dict):
        table = value
        for key in reversed(path):
            table = {key: table}
        appended = _append(text, dump(table))
        # Not if an inline table or dotted keys have closed the way there.
        if _is_valid(appended):
            return appended
    return _edit(text, path, value)


def drop(text: str, path: tuple[str, ...]) -> str:
    """Removes the key or table at `path`. Comments around it stay."""
    sections = _sections(text)
    doomed = [one for one in sections if one.header[: len(path)] == path]
    if not doomed:
        return _edit(text, path, None)
    kept = ""
    for section in sections:
        if section in doomed:
            # The blank line that set it apart goes with it.
            kept = re.sub(r"(?m)^\r?\n\Z", "", kept) + section.gap
        else:
            kept += section.body + section.gap
    return _ending_like(text, kept)


def _append(text: str, addition: str) -> str:
    if text:
        addition = f"\n{addition}" if text.endswith("\n") else f"\n\n{addition.rstrip()}"
    return text + _with_newlines_of(text, addition)


def _edit(text: str, path: tuple[str, ...], value: Any) -> str:
    """Changes the section that holds `path`. A value of None removes it."""
    sections = _sections(text)
    owner = max(
        (one for one in sections if one.header == path[:-1][: len(one.header)]),
        key=lambda one: len(one.header),
    )
    table: Any = tomlkit.parse(owner.body.replace("\r\n", "\n"))
    document = table
    for key in path[:-1]:
        table = table[key]
    if value is None:
        del table[path[-1]]
    else:
        table[path[-1]] = _inline(value)
    body = _with_newlines_of(owner.body, document.as_string())
    parts = ((body if one is owner else one.body) + one.gap for one in sections)
    return _ending_like(text, "".join(parts))


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table


def _sections(text: str) -> list[_Section]:
    starts = [0]
    for found in _HEADER.finditer(text):
        # Inside a string or an array of several lines, what came before is incomplete.
        if _is_valid(text[starts[-1] : found.start()]):
            starts.append(found.start())
    sections: list[_Section] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        lines = re.findall(r".*\n|.+", text[start:end])
        header: list[str] = []
        nested = parse(lines[0]) if sections else {}
        while isinstance(nested, dict) and nested:
            key, nested = nested.popitem()
            header.append(key)
        size = len(lines)
        while size and lines[size - 1].strip()[:1] in ("", "#"):
            size -= 1
        sections.append(_Section(tuple(header), "".join(lines[:size]), "".join(lines[size:])))
    return sections


def _is_valid(text: str) -> bool:
    try:
        parse(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _ending_like(model: str, text: str) -> str:
    return text if model.endswith("\n") else re.sub(r"\r?\n\Z", "", text)


def _with_newlines_of(model: str, text: str) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in model else text
