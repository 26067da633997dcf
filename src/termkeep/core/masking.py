"""Keeps known secrets out of output, before the log, the screen or a viewer gets it.

A secret is looked for in the text that is left once white space and escape sequences are taken
out, so colours and other line breaks do not hide it. Output that may begin a secret is held back.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from termkeep.core.marks import MAX_FIELDS
from termkeep.core.patterns import compile_bytes

# Anything shorter turns up in ordinary output, where masking it would also give it away.
MIN_SECRET_LENGTH = 6
MASK = b"********"
SHOWN = 3  # how many of a secret's first bytes a pause may bring out

# Text of this length is no coincidence, so it counts however it is broken up. A line of a secret
# that is so long is a secret of its own, since tools such as grep print single lines.
_DISTINCTIVE = 12
_MAX_MARK_BYTES = MAX_FIELDS + 128
_ESCAPED_IN_MARKS = re.compile(rb"[%;\x00-\x1f]")
_OWN_MARK = re.compile(rb"\x1b\]133;\w{0,16}(?:\Z|;t?k?\Z|;tk=)")
_MARK_STRUCTURE = re.compile(rb"(;\w*(?:=|\Z)|\a)")

_BLANKS = b" \t\r\n\v\f\b\0\x0e\x0f"
_SEQUENCE = re.compile(rb"\x1b(?:\[[ -?]{0,64}+(?:[@-~]|\Z)|[(-+](?:[0-~]|\Z)|[78=>]|\Z)")
_BLANK = re.compile(rb"([%s]++)" % _BLANKS)
_GAP = re.compile(rb"((?>[%s]|%s)++)" % (_BLANKS, _SEQUENCE.pattern))
# The same, for RE2, which passes over a flood many times faster than its gaps can be taken out.
_ANY_GAP = rb"(?:[\x00\x08-\x0f ]|\x1b(?:\[[ -?]*[@-~]|[(-+][0-~]|[78=>]))*"
_SHORT = 512  # bytes, for which a call to RE2 costs more than it saves
_MAX_HEADS = 64  # more take RE2 too long to compile
_REST_OF_COLOUR = re.compile(rb"\[?[\d;]*(?:[mK]|\Z)|\(?B|")
_GOES_BACK = re.compile(rb"[\b]|\r[^\r\n]|\x1b\[\d*[DG]")


class _Text:
    """Output without its gaps: white space and, if `rendered`, escape sequences."""

    def __init__(self, data: bytes, start: int, rendered: bool) -> None:
        self._data, self._start, self._gap = data[start:], start, _GAP if rendered else _BLANK
        bare = _SEQUENCE.sub(b"", self._data) if rendered else self._data
        self.plain = bare.translate(None, _BLANKS)

    @cached_property
    def _runs(self) -> tuple[list[int], list[int]]:
        """Where each run between two gaps starts: in `plain`, and in the output."""
        sizes = list(map(len, self._gap.split(self._data)))
        in_output = list(accumulate(sizes, initial=self._start))[::2]
        return list(accumulate(sizes[::2], initial=0))[:-1], in_output

    def offset(self, index: int) -> int:
        """Of a byte of `plain`, in the output."""
        in_plain, in_output = self._runs
        run = bisect_right(in_plain, index) - 1
        return in_output[run] + index - in_plain[run]

    def find_all(self, part: bytes) -> Iterator[int]:
        at = self.plain.find(part)
        while at >= 0:
            yield at
            at = self.plain.find(part, at + 1)


def _readings(data: bytes, start: int) -> list[_Text]:
    """A secret may have sequences in it, and it may also be in one."""
    kinds = (False, True) if data.find(b"\x1b", start) >= 0 else (False,)
    return [_Text(data, start, rendered) for rendered in kinds]


class Secrets:
    """The values to mask, in each form in which a terminal prints them."""

    def __init__(self, values: Iterable[bytes]) -> None:
        self._words: dict[bytes, int] = {}  # each form, and how many words it had
        for value in values:
            # A last newline is no part of what is secret, and `$(...)` would strip it.
            value = value.rstrip(b"\r\n")
            in_marks = _ESCAPED_IN_MARKS.sub(lambda byte: b"%%%02X" % byte[0][0], value)
            lines = [
                one for one in value.splitlines() if len(b"".join(one.split())) >= _DISTINCTIVE
            ]
            for form in value, in_marks, *lines:
                if plain := form.translate(None, _BLANKS):
                    self._words[plain] = len(form.split())
        # Room for a colour on every character.
        self.reach = 4096 + 32 * max(map(len, self._words)) if self._words else 0

    @cached_property
    def _heads(self) -> Any:
        """Finds the first bytes of any form, with or without gaps. None if they are many."""
        heads = {form[: SHOWN + 1] for form in self._words}
        if not 0 < len(heads) <= _MAX_HEADS:
            return None
        spread = (_ANY_GAP.join(rb"\x%02x" % byte for byte in head) for head in heads)
        return compile_bytes(b"|".join(spread))

    def __bool__(self) -> bool:
        return bool(self._words)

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

    def occurrences(self, data: bytes, start: int, redraws: bool) -> list[tuple[int, int, bool]]:
        """The start and stop of every secret from `start` on, overlapping ones too, and whether
        it is whole. One that is not has been typed so far, and a line editor is redrawing it."""
        if len(data) - start > _SHORT and self._heads and not self._heads.search(data, start):
            return []
        found = set()
        readings = _readings(data, start)
        redraws = redraws and bool(_GOES_BACK.search(data, start))
        for text in readings:
            for form in self._words:
                for at in text.find_all(form[: SHOWN + 1] if redraws else form):
                    size = _agreement(form, text.plain[at : at + len(form)])
                    first, stop = text.offset(at), text.offset(at + size - 1) + 1
                    if not self._may_be(form, data[first:stop]):
                        continue
                    if size == len(form):
                        found.add((first, stop, True))
                    elif text is readings[-1] and _is_redrawn(data, stop):
                        found.add((text.offset(at + SHOWN), stop, False))
        return sorted(found)

    def unfinished(self, data: bytes, start: int) -> tuple[int, int]:
        """Where the longest tail that is a secret's beginning starts, and where its first `SHOWN`
        bytes end. The length of `data` stands for none, and for one that is no longer."""
        earliest = len(data), len(data)
        for text in _readings(data, max(start, len(data) - self.reach)):
            plain = text.plain
            for form in self._words:
                at = plain.find(form[0], max(len(plain) - len(form) + 1, 0))
                while at >= 0 and not (
                    form.startswith(plain[at:]) and self._may_be(form, data[text.offset(at) :])
                ):
                    at = plain.find(form[0], at + 1)
                if at >= 0:
                    shown = text.offset(at + SHOWN) if at + SHOWN < len(plain) else len(data)
                    earliest = min(earliest, (text.offset(at), shown))
        return earliest

    def begun_in(self, masked: bytes) -> bytes:
        """The part of a secret with which this masked output ends, by its first bytes and stars."""
        plain = _Text(masked, 0, rendered=True).plain
        shown = plain.rstrip(b"*")
        stars = len(plain) - len(shown)
        begun = (
            form[: size + stars]
            for form in self._words
            for size in ([SHOWN] if stars else range(1, SHOWN + 1))
            if shown.endswith(form[:size]) and size + stars < len(form)
        )
        return max(begun, key=len, default=b"")

    def continued_in(self, data: bytes) -> tuple[int, bool]:
        """For output whose past is not known: up to where it may be the rest of a secret, and
        whether that may go on. It may begin inside one of the secret's colours."""
        stop, goes_on, colour = 0, False, _REST_OF_COLOUR.match(data)
        starts = {0, colour.end() if colour else 0}
        for text in (one for start in starts for one in _readings(data[: self.reach], start)):
            for form in self._words:
                inside = text.plain in form[1:]
                goes_on |= inside
                if size := len(text.plain) if inside else _overlap(form[1:], text.plain):
                    stop = max(stop, text.offset(size - 1) + 1)
        return stop, goes_on and len(data) < self.reach

    def _may_be(self, form: bytes, printed: bytes) -> bool:
        """A short secret may be wrapped once, but `seq 6` does not print the secret 123456."""
        if len(form) >= _DISTINCTIVE:
            return True
        return len(_SEQUENCE.sub(b"", printed).split()) <= self._words[form] + 1


def _agreement(form: bytes, text: bytes) -> int:
    """How many bytes at their start are the same."""
    pairs = enumerate(zip(form, text, strict=False)) if form != text else ()
    return next((index for index, (one, other) in pairs if one != other), len(text))


def _overlap(form: bytes, text: bytes) -> int:
    """The length of the longest end of `form` with which `text` begins."""
    at = form.find(text[0])
    while at >= 0 and not text.startswith(form[at:]):
        at = form.find(text[0], at + 1)
    return len(form) - at if at >= 0 else 0


def _is_redrawn(data: bytes, stop: int) -> bool:
    gap = _GAP.match(data, stop)
    return bool(gap and _GOES_BACK.search(data[stop : gap.end() + 1].partition(b"\n")[0]))


class Masker:
    """Masks one terminal's output, wherever the reads split it and however slowly it comes.

    Without `redraws`, no line editor writes it, and so only whole secrets are changed. With
    `midway`, what came before is lost, so the output may begin in the middle of a secret.
    """

    def __init__(self, redraws: bool = True, midway: bool = False) -> None:
        self._redraws, self._midway = redraws, midway
        self.has_masked = False  # a whole secret
        self._secrets = Secrets(())
        # Recent output, unmasked: what was released, kept to look back at, then what is held.
        self._recent = b""
        self._released = 0
        self._mask_stop = 0
        self._candidate = 0  # no secret that is still to be completed starts before this
        self._shown = 0  # what is held from here on would give too much of one away

    @property
    def holding(self) -> bool:
        return self._released < len(self._recent)

    def resume(self, masked: bytes, secrets: Secrets, after_gap: bool) -> None:
        """Go on from the end of what another masker has given up, perhaps since output was lost."""
        plain, begun = _Text(masked, 0, rendered=True).plain, secrets.begun_in(masked)
        # Stars do not say how far into a secret they have got.
        self._midway = (after_gap and not plain.strip(b"*")) or (plain.endswith(MASK) and not begun)
        self._secrets, self._recent = secrets, begun
        self._released = self._shown = len(self._recent)

    def feed(self, data: bytes, secrets: Secrets) -> bytes:
        """The output so far, masked, less a tail that may turn out to be a secret."""
        if not secrets and not self._recent:
            self._midway = False
            return data
        self._secrets, output = secrets, b""
        if self._midway:
            self._recent += data
            stop, self._midway = secrets.continued_in(self._recent)
            output = self._stars(0, stop)
        else:
            self._forget()
            self._recent += data
        start = self._candidate
        self._candidate, self._shown = secrets.unfinished(self._recent, start)
        output += self._release(start, self._candidate)
        # The rest of a sequence that a read has split must not be taken for text.
        escape = self._recent.rfind(b"\x1b", max(self._candidate - 68, 0), self._candidate)
        sequence = _SEQUENCE.match(self._recent, escape) if escape >= 0 else None
        if sequence and sequence.end() >= self._candidate:
            self._candidate = escape
        return output

    def pause(self) -> bytes:
        """No more has come for a moment: gives up a tail's first few bytes, as in a key's echo."""
        return self._release(self._candidate, self._shown)

    def give_up(self) -> bytes:
        """No more has come for long: gives up the whole tail, the rest of it as stars."""
        return self.pause() + self._stars(self._shown, len(self._recent))

    def flush(self) -> bytes:
        """The output has ended, so the tail is no secret."""
        return self._release(self._candidate, len(self._recent))

    def _release(self, scan_from: int, limit: int) -> bytes:
        recent, pieces = self._recent, []
        for start, stop, whole in self._secrets.occurrences(recent, scan_from, self._redraws):
            if start >= limit:
                break
            field = _mark_field(recent, start, stop)
            if stop <= self._released or (field is not None and not _is_value(field)):
                continue
            pieces.append(recent[self._released : start])
            if not whole:
                pieces.append(self._stars(start, stop))
                continue
            # A secret that overlaps the one before shares its mask.
            mask = b"" if start < self._mask_stop == self._released else MASK
            if field is None:
                pieces += [mask, *self._sequences(start, stop)]
            else:
                pieces.append(_mask_values(recent[max(start, self._released) : stop], mask))
            self._released = self._mask_stop = stop
            self.has_masked = True
        pieces.append(recent[self._released : limit])
        self._released = max(self._released, limit)
        return b"".join(pieces)

    def _sequences(self, start: int, stop: int) -> list[bytes]:
        """Those inside a secret stay, or a colour that one of them ends would go on."""
        found = _SEQUENCE.finditer(self._recent, start, stop)
        spans = (one.span() for one in found if one.end() < stop)
        return [self._recent[max(first, self._released) : last] for first, last in spans]

    def _stars(self, start: int, stop: int) -> bytes:
        """Releases this stretch with a star for each byte of text, to keep the cursor in place."""
        parts = _GAP.split(self._recent[start:stop])
        parts[::2] = [b"*" * len(text) for text in parts[::2]]
        starred = b"".join(parts)[max(self._released - start, 0) :]
        self._released = max(self._released, stop)
        return starred

    def _forget(self) -> None:
        keep_from = min(self._candidate, self._released)
        cut = max(keep_from - _MAX_MARK_BYTES, 0) if self._secrets else self._released
        self._recent = self._recent[cut:]
        self._released -= cut
        self._candidate = max(self._candidate - cut, 0)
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
