"""Frames between a client and the daemon: one JSON object a line. See docs/architecture.md."""

import json
from typing import Any

from termkeep.api.errors import InvalidArgs

Frame = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def encode(frame: Frame) -> bytes:
    # Paths, variables and stdin may hold bytes that are not UTF-8, kept as surrogates.
    return _encode(frame).encode("utf-8", "surrogatepass") + b"\n"


def decode(line: bytes) -> Frame:
    try:
        frame = json.loads(line)
    except (ValueError, RecursionError):
        frame = None
    if not isinstance(frame, dict):
        raise InvalidArgs("The frame is not a JSON object.", "Send one JSON object a line.")
    return frame


def to_bytes(text: str) -> bytes:
    """The bytes that a caller meant by `text`."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:
        raise InvalidArgs(
            "The text holds half of a surrogate pair.", "Send valid Unicode."
        ) from None


def to_text(data: bytes) -> str:
    """The inverse of `to_bytes`."""
    return data.decode("utf-8", "surrogateescape")
