"""Keeps known secrets out of output, before the log, the screen or a viewer gets it."""

import re
from collections.abc import Iterable

from termkeep.core.marks import MAX_FIELDS

# Anything shorter turns up in ordinary output, where masking it would also give it away.
MIN_SECRET_LENGTH = 6
MASK = b"********"

_MAX_MARK_BYTES = MAX_FIELDS + 128
_ESCAPED_IN_MARKS = re.compile(rb"[%;\x00-\x1f]")
_OWN_MARK = re.compile(rb"\x1b\]133;\w{0,16}(?:\Z|;t?k?\Z|;tk=)")
_MARK_STRUCTURE = re.compile(rb"(;\w*(?:=|\Z)|\a)")


class Secrets:
    """The values to mask, in each form in which a terminal prints them."""

    def __init__(self, values: Iterable[bytes]) -> None:
        forms = set()
        for value in values:
            # A last newline is no part of what is secret, and `$(...)` would strip it.
            if len(stripped := value.rstrip(b"\r\n")) >= MIN_SECRET_LENGTH:
                value = stripped
            forms |= {value, value.replace(b"\n", b"\r\n"), value.replace(b"\r\n", b"\n")}
            forms.add(_ESCAPED_IN_MARKS.sub(lambda byte: b"%%%02X" % byte[0][0], value))
        self._forms = tuple(forms - {b""})
        self.longest = max(map(len, self._forms), default=0)

    def __bool__(self) -> bool:
        return bool(self._forms)

    def mask(self, data: bytes) -> bytes:
        masker = Masker()
        return masker.feed(data, self) + masker.flush()

    def mask_text(self, text: str) -> str:
        if not self:
            return text
        data = text.encode(errors="replace")
        masked = self.mask(data)
        return text if masked == data else masked.decode(errors="replace")

    def occur_in(self, text: str) -> bool:
        return self.mask_text(text) != text

    def occurrences(self, data: bytes, start: int) -> list[tuple[int, int]]:
        """The start and stop of every secret that stops after `start`, overlapping ones too."""
        found = []
        for form in self._forms:
            at = data.find(form, max(start - len(form) + 1, 0))
            while at >= 0:
                found.append((at, at + len(form)))
                at = data.find(form, at + 1)
        return sorted(found)

    def unfinished_start(self, data: bytes) -> int:
        """Where the longest tail that is a proper prefix of a secret starts, else the length."""
        earliest = len(data)
        for form in self._forms:
            at = data.find(form[0], max(len(data) - len(form) + 1, 0), earliest)
            while at >= 0 and not form.startswith(data[at:]):
                at = data.find(form[0], at + 1, earliest)
            if at >= 0:
                earliest = at
        return earliest


class Masker:
    """Masks one terminal's output, wherever the reads split it."""

    def __init__(self) -> None:
        self._secrets = Secrets(())
        # Recent output, unmasked: what was released, kept to look back at, then what is held.
        self._recent = b""
        self._released = 0
        self._mask_stop = 0

    @property
    def holding(self) -> bool:
        return self._released < len(self._recent)

    def feed(self, data: bytes, secrets: Secrets) -> bytes:
        """The output so far, masked, less a tail that may turn out to be a secret."""
        if not secrets.longest and not self._recent:
            return data
        self._secrets = secrets
        self._recent += data
        return self._release(secrets.unfinished_start(self._recent))

    def flush(self) -> bytes:
        """Gives up the held tail. Should the rest of a secret follow, that rest is masked."""
        return self._release(len(self._recent))

    def _release(self, limit: int) -> bytes:
        recent, pieces = self._recent, []
        for start, stop in self._secrets.occurrences(recent, self._released):
            if start >= limit:
                break
            field = _mark_field(recent, start, stop)
            if stop <= self._released or (field is not None and not _is_value(field)):
                continue
            pieces.append(recent[self._released : start])
            # A secret that overlaps the one before shares its mask.
            mask = MASK if start >= self._mask_stop else b""
            if field is None:
                pieces.append(mask)
            else:
                pieces.append(_mask_values(recent[max(start, self._released) : stop], mask))
            self._released = self._mask_stop = stop
        pieces.append(recent[self._released : limit])
        self._released = max(self._released, limit)
        self._forget()
        return b"".join(pieces)

    def _forget(self) -> None:
        kept = self._secrets.longest + _MAX_MARK_BYTES if self._secrets else 0
        cut = max(len(self._recent) - kept, 0)
        self._recent = self._recent[cut:]
        self._released -= cut
        self._mask_stop = max(self._mask_stop - cut, 0)


def _mark_field(data: bytes, start: int, stop: int) -> bytes | None:
    """If `start` is inside one of termkeep's marks, the part of its field that comes before."""
    escape = data.rfind(b"\x1b", max(start - _MAX_MARK_BYTES, 0), start + 1)
    if escape < 0 or not _OWN_MARK.match(data, escape, stop):
        return None
    head = data[escape:start]
    return None if b"\a" in head or b"\n" in head else head.rpartition(b";")[2]


def _is_value(field: bytes) -> bool:
    return b"=" in field and not field.startswith(b"tk=")


def _mask_values(secret: bytes, mask: bytes) -> bytes:
    """Masks a secret that starts in a mark's value, sparing what may be the mark's structure."""
    parts = _MARK_STRUCTURE.split(secret)
    parts[::2] = [mask if value else b"" for value in parts[::2]]
    return b"".join(parts)
