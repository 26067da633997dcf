"""Carries code through a terminal, in a form that no line discipline or relay acts on."""

import re

from termkeep.api.wire import to_bytes

_UNSAFE_BYTE = re.compile(rb"[^ -\[\]_-}]")
ERASE = "\\033[ROWSA\\r\\033[J"  # for printf, in a line that `Place.type` enters
_LINE = 1000  # in canonical mode macOS cuts a line at 1,024 bytes


def escape(code: str) -> bytes:
    """Printable ASCII, without `^` or ssh's `~`, that `printf %b` turns back into `code`."""
    return _UNSAFE_BYTE.sub(lambda match: b"\\0%03o" % match[0][0], to_bytes(code))


def in_lines(code: str) -> bytes:
    """The payload for `read_lines`."""
    escaped = escape(code)
    return b"\n".join([*(escaped[at : at + _LINE] for at in range(0, len(escaped), _LINE)), b"^\n"])


def read_lines(nonce: str, shell: int, erase: str = "") -> str:
    """Code for a POSIX subshell: asks for a payload and prints it, still escaped, with no echo."""
    return (
        f'\\trap "stty echo; exit 130" INT; \\stty -echo;'
        f' \\printf "{erase}\\033]133;feed;tk={nonce}.{shell}\\007" >&0;'
        ' while IFS= \\read -r l && \\[ "$l" != "^" ]; do \\printf %s "$l"; done; \\stty echo'
    )
