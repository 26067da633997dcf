"""Cuts output down to what draws, for a viewer's own emulator.

The daemon's emulator alone answers queries, and no program gets at a viewer's clipboard, title or
window. So a sequence passes only if it is known to do none of that.
"""

import re

from termkeep.core.screen.guard import Guard

_HARMLESS_MODES = {
    *(1, 5, 6, 7, 12, 25, 45, 66, 67, 69),  # cursor, wrapping, margins, keypad
    *(47, 1047, 1048, 1049),  # screens
    *(9, 1000, 1002, 1003, 1006, 1007),  # mouse
    *(2004, 2026),  # bracketed paste, synchronized drawing
}
_DRAWS = rb"""
    \[ [0-9;:]{0,200}+ (?: [@-MPSTXZ`abd-hlmrsu] | [ ][@Aq] | !p | "q | '[}~] )
  | \[ \? [0-2]? [JK]
  | [78=>DEHMNOcno|}~] | [()*+][0-9A-Z] | \#8
"""
_UNKNOWN = re.compile(
    rb"""\x1b (?! %b ) (?:
        \[ \? ([0-9;]{1,200}) ([hl])
      | \[ [^@-~\x18\x1a\x1b]*+ [@-~]?
      | \] [^\x07\x18\x1a\x1b]*+ \x07?
      | [PX^_] [^\x18\x1a\x1b]*+
      | [ -/]*+ [0-~]?
    )"""
    % _DRAWS,
    re.VERBOSE,
)
# ENQ asks for an answer, and some emulators take the characters U+0080 to U+009F for escapes.
_CONTROLS = re.compile(rb"\x05|\xc2[\x80-\x9f]")
# Terminals ignore it, and it keeps what was on either side from joining into something new.
_NOTHING = b"\0"


class DisplayFilter:
    """One viewer's stream, from a snapshot on. However it is split, the same is drawn."""

    def __init__(self, cols: int) -> None:
        self._guard = Guard(cols)

    def feed(self, data: bytes) -> bytes:
        data, _ = self._guard.admit(data)
        return _CONTROLS.sub(_NOTHING, _UNKNOWN.sub(_replace, data))


def _replace(match: re.Match[bytes]) -> bytes:
    numbers = (match[1] or b"").split(b";")
    modes = [number for number in numbers if int(number or 0) in _HARMLESS_MODES]
    return b"\x1b[?%b%b" % (b";".join(modes), match[2]) if modes else _NOTHING
