"""The names by which callers ask for keys and mouse actions."""

import re
from typing import NamedTuple

from termkeep.api.errors import InvalidArgs


class Key(NamedTuple):
    """A named key or one character, with its modifiers; if `literal`, text to type as it is."""

    name: str
    ctrl: bool = False
    alt: bool = False
    shift: bool = False
    literal: bool = False


# A cell as (row, col), or text to look for on the screen.
Target = tuple[int, int] | str


class Mouse(NamedTuple):
    """A mouse action and where it happens: two targets for a drag, perhaps none for a scroll."""

    action: str
    targets: tuple[Target, ...]


ENTER = Key("Enter")
CTRL_BREAK = Key("Break", ctrl=True)

KEY_NAMES = (
    *("Enter", "Tab", "BackTab", "Esc", "Space", "Backspace", "Delete", "Insert"),
    *("Up", "Down", "Left", "Right", "Home", "End", "PageUp", "PageDown"),
)
FUNCTION_KEYS = tuple(f"F{number}" for number in range(1, 13))
_SPELLINGS = {
    "Enter": ("return", "cr", "\r", "\n"),
    "Tab": ("\t",),
    "BackTab": ("btab",),
    "Esc": ("escape", "\x1b"),
    "Backspace": ("bspace", "bs", "\x7f"),
    "Delete": ("del", "dc"),
    "Insert": ("ins", "ic"),
    "PageUp": ("pgup", "ppage"),
    "PageDown": ("pgdn", "pgdown", "npage"),
    **{name: (f"arrow{name.lower()}",) for name in ("Up", "Down", "Left", "Right")},
}
_NAME_OF = {
    spelling: name
    for name in (*KEY_NAMES, *FUNCTION_KEYS, "Break")
    for spelling in (name.lower(), *_SPELLINGS.get(name, ()))
}
_MODIFIER = re.compile(
    r"(?:(?P<ctrl>c|ctrl|control)|(?P<alt>m|alt|meta)|(?P<shift>s|shift))[-+](?=.)", re.I | re.S
)
# Whoever asks for these means the control character, which is another key's.
_SAME_WITH_CTRL = {"[": "Esc", "i": "Tab", "m": "Enter"}
_KEYS_HINT = (
    f"Keys are {', '.join(KEY_NAMES)}, F1-F12, ctrl-break and any single character, "
    "with C- or ctrl-, M- or alt-, S- or shift-; text:... is literal text."
)

_CLICKS = ("click", "double-click", "right-click", "middle-click")
_SCROLLS = ("scroll-up", "scroll-down")
_CELL = re.compile(r"(-?\d{1,9})\s*,\s*(-?\d{1,9})")
_TWO_CELLS = re.compile(rf"{_CELL.pattern}\s+{_CELL.pattern}")
_MOUSE_HINT = (
    f"Use {', '.join(_CLICKS)}, {' or '.join(_SCROLLS)} with ROW,COL (from 0) or text:TEXT, "
    "as in 'click 3,10' or 'click text:OK'; or 'drag 3,10 5,20'."
)


def parse_keys(names: list[str]) -> list[Key]:
    return [_parse_key(name) for name in names]


def _parse_key(spelling: str) -> Key:
    if spelling[:5].lower() == "text:":
        return Key(spelling[5:], literal=True)
    held, start = set(), 0
    while modifier := _MODIFIER.match(spelling, start):
        held.add(modifier.lastgroup)
        start = modifier.end()
    ctrl, alt, shift = "ctrl" in held, "alt" in held, "shift" in held
    rest = spelling[start:]
    name = _NAME_OF.get(re.sub(r"(?<=\w)[-_](?=\w)", "", rest).lower())
    if name == "BackTab":
        return Key("Tab", ctrl, alt, shift=True)
    if name == "Space":
        return Key(" ", ctrl, alt, shift)
    if name and (name != "Break" or held == {"ctrl"}):
        return Key(name, ctrl, alt, shift)
    if len(rest) != 1:
        raise InvalidArgs(f"Unknown key {spelling[:40]!r}.", _KEYS_HINT)
    if rest < " ":
        ctrl, rest = True, chr(ord(rest) + 64)
    if ctrl and rest.isascii():
        rest = rest.lower()
        if rest in _SAME_WITH_CTRL and not shift:
            return Key(_SAME_WITH_CTRL[rest], alt=alt)
    return Key(rest, ctrl, alt, shift)


def parse_mouse(spec: str) -> Mouse:
    word, _, where = spec.strip().partition(" ")
    action, where = word.lower().replace("_", "-"), where.strip()
    if action == "drag" and (cells := _TWO_CELLS.fullmatch(where)):
        row, col, to_row, to_col = map(int, cells.groups())
        return Mouse(action, ((row, col), (to_row, to_col)))
    if action in _SCROLLS and not where:
        return Mouse(action, ())
    if action in _CLICKS + _SCROLLS:
        if cell := _CELL.fullmatch(where):
            return Mouse(action, ((int(cell[1]), int(cell[2])),))
        if text := where.removeprefix("text:"):
            return Mouse(action, (text,))
    raise InvalidArgs(f"Cannot understand the mouse action {spec[:60]!r}.", _MOUSE_HINT)
