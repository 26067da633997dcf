"""Telling a model only what is new on a full-screen program's screen."""

import re
from itertools import groupby, zip_longest
from typing import NamedTuple

from termkeep.api.present import Json

_MAX_SCREENS = 64
# A screen that is hardly longer than its numbered rows is easier to read as it is.
_LEAST_SAVING, _LEAST_SAVED_SHARE = 200, 1 / 3  # in bytes, and of the screen
_LEAST_MOVED_ROWS = 4
_KNOWN_HIGHLIGHT = 24  # characters
_MAX_INDENT = 32  # any more is padding
# Box drawing, and the blocks that serve as edges. Full and shaded ones are bars, so content.
_BORDER = "".join(map(chr, range(0x2500, 0x2580))) + "▀▁▄▊▌▎▏▐▔▕"
_RULE = re.compile(rf"([{_BORDER}])\1{{2,}}")
_PADDING = re.compile(rf"(?:^|(?<=[{_BORDER}] )) {{{_MAX_INDENT},}}|(?<=[^ {_BORDER}]  ) +")


class _Seen(NamedTuple):
    program: tuple[object, ...] | None  # unknown after a `screen`
    rows: list[str]
    highlights: list[Json]


class SeenScreens:
    """What one model was last shown of each terminal."""

    def __init__(self) -> None:
        self._seen: dict[str, _Seen] = {}

    def shorten(self, name: str, arguments: Json, reply: Json) -> None:
        """Puts numbered rows in place of the screen in the reply to an operation, if it can."""
        if name == "screen":
            before = self._seen.pop(reply["terminal"], None)
            is_plain = arguments.get("format") in (None, "text") and not arguments.get("scrollback")
            if is_plain and not reply["path"]:
                self._note(reply, before.program if before else None, reply["text"])
        elif "screen" in reply:
            before = self._seen.pop(reply["terminal"], None)
            if (screen := reply["screen"]) is None:
                return
            program = reply["id"], reply["pid"], reply["command"]
            self._note(reply, program, screen)
            if before and (name in ("run", "start") or before.program not in (program, None)):
                before = None
            reply["screen"] = _shortest(screen, before)
            known = before.highlights if before else []
            reply["highlights"] = [_brief(one, one in known) for one in reply["highlights"]]

    def forget(self) -> None:
        """For when a reply may not have reached the model."""
        self._seen.clear()

    def _note(self, reply: Json, program: tuple[object, ...] | None, screen: str) -> None:
        self._seen[reply["terminal"]] = _Seen(program, screen.split("\n"), reply["highlights"])
        if len(self._seen) > _MAX_SCREENS:
            del self._seen[next(iter(self._seen))]


def _shortest(screen: str, before: _Seen | None) -> str:
    rows, whole = screen.split("\n"), _size(screen)
    forms = [changed_rows(before.rows, rows)] if before else []
    forms.append(
        "\n".join(["[all rows with text, less borders and padding]", *_numbered([], rows)])
    )
    form = min(forms, key=_size)
    return form if whole - _size(form) >= max(_LEAST_SAVING, whole * _LEAST_SAVED_SHARE) else screen


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _brief(highlight: Json, is_known: bool) -> Json:
    """One that stays as it was, such as a title bar or a footer, is known by how it starts."""
    text = _PADDING.sub("", highlight["text"])
    if is_known and len(text) > _KNOWN_HIGHLIGHT:
        text = text[: _KNOWN_HIGHLIGHT - 1] + "…"
    return highlight | {"text": text}


def changed_rows(before: list[str], after: list[str]) -> str:
    """A heading, then each row that differs after its number. Rows count from 0."""
    height = max(len(before), len(after))
    before, after = ([*rows, *[""] * (height - len(rows))] for rows in (before, after))
    heading = "changed rows"
    if scroll := _scroll(before, after):
        first, stop, by = scroll
        before[first:stop] = before[first + by : stop + by]
        direction = "up" if by > 0 else "down"
        heading = f"rows {first + by}-{stop + by - 1} moved {direction} {abs(by)}; {heading}"
    lines = _numbered(before, after)
    return "\n".join([f"[{heading}]", *lines]) if lines or scroll else "[no row has changed]"


def _numbered(before: list[str], after: list[str]) -> list[str]:
    # A row that only ever held borders is no news.
    texts = [
        _compact(new) if new != old and (_compact(new) or _compact(old)) else None
        for old, new in zip_longest(before, after, fillvalue="")
    ]
    lines, row = [], 0
    for text, run in groupby(texts):
        first, row = row, row + len(list(run))
        if text is not None:
            lines.append(f"{first}{f'-{row - 1}' * (row - first > 1)}: {text}".rstrip())
    return lines


def _scroll(before: list[str], after: list[str]) -> tuple[int, int, int] | None:
    """The rows that hold what was a number of rows below them, if that explains many changes."""
    places: dict[str, list[int]] = {}
    for row, text in enumerate(before):
        places.setdefault(text, []).append(row)
    moved: dict[int, list[int]] = {}
    for row, text in enumerate(after):
        if text != before[row] and len(sources := places.get(text, [])) == 1:
            moved.setdefault(sources[0] - row, []).append(row)
    by, rows = max(moved.items(), key=lambda item: len(item[1]), default=(0, []))
    return (rows[0], rows[-1] + 1, by) if len(rows) >= _LEAST_MOVED_ROWS else None


def _compact(row: str) -> str:
    """Without the frames around it and its padding. An indent stays, as code needs it."""
    row = _RULE.sub(r"\1", row)
    inner = row.rstrip(_BORDER + " ")
    # A frame has a right side too. What has none is content, such as the branches of a tree.
    for _ in row[len(inner) :].replace(" ", ""):
        if (rest := inner.lstrip()) and rest[0] in _BORDER:
            inner = rest[1:].removeprefix(" ")
    return _PADDING.sub("", inner)
