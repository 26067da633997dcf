"""Finds what background jobs printed amid a shell's own drawing, which is hidden from the text.

A job's line arrives whole, between two of the shell's writes. So it is the text that stands just
before a newline, back to the last sequence that is not a colour, less any echo that it ran into.
"""

import re
from collections.abc import Iterator

from termkeep.core.ranges import Range, joined

# What the shells echo when `run` types its wrapper.
_WRAPPERS = [
    *(rb' \builtin eval "$__tk_%b" &&:' % way for way in (b"run", b"fed")),
    *(rb' \eval "$__tk_%b"' % way for way in (b"run", b"fed")),
    *(b" __tk_run_as_if_typed_in", rb" \builtin eval $__tk_run", b" eval $__tk_run"),
]
_ECHOES = tuple(wrapper + b"\r\n" for wrapper in _WRAPPERS)
_SQUEEZED = [wrapper.replace(b" ", b"") for wrapper in _WRAPPERS]

_COLOUR = rb"\x1b(?:\[[0-9;:]*+m|\(B)"
# A prompt may have several lines. After the wrapper erases its echo, it shows the command.
_DRAWING = re.compile(
    rb"\x1b\]133;prompt;.*?\x1b\]133;(?:ready|more);[^\a]*+\a|\x1b\[\d+A\x1b\[\d+G\x1b\[J.*",
    re.DOTALL,
)
_NOT_TEXT = re.compile(
    rb"(%b)|\x1b(?:\[[ -?]*+[@-~]?|[\]P][^\a\x1b]*+\a?|[ -/]*+[0-~]?)|[\0-\x08\x0b-\x1f]" % _COLOUR
)
_PASTE_BRACKET = re.compile(rb"\x1b\[20[01]~")
_SURE_LENGTH = 20  # a piece of the input that is this long is not in a job's line by chance
_BLANK_OR_COLOUR = re.compile(rb"\s|%b" % _COLOUR)
_WRAPPER = re.compile(
    b"|".join(
        b" ?" + (rb"(?> |%b)*+" % _COLOUR).join(re.escape(bytes([byte])) for byte in wrapper)
        for wrapper in _SQUEEZED
    )
)


def amid_wrapper(data: bytes) -> list[Range]:
    """The jobs' lines in output of which the shell's own part is prompts and `run`'s wrapper."""
    if data.startswith(_ECHOES) and data.count(b"\n") == 1:  # as for nearly every command
        return []
    found: list[Range] = []
    due = _WRAPPERS
    for start, stop in _last_texts(data):
        if stop - start <= len(b"\r\n"):
            continue
        if wrapper := _WRAPPER.search(data, start, stop):
            # A line that was written in two pieces has its newline after the wrapper.
            if _is_foreign(data[start : wrapper.start()]):
                found += [(start, wrapper.start()), (wrapper.end(), stop)]
                continue
            start, due = wrapper.end(), [b""]
        else:
            # busybox echoes key by key, so a line can follow any part of the wrapper.
            drawn = max((_common_start(data[start:stop], one) for one in due), key=len)
            if due is not _WRAPPERS or drawn.startswith(b" \\"):
                start += len(drawn)
                due = [one[len(drawn) :] for one in due if one.startswith(drawn)]
        if _is_foreign(data[start:stop]):
            found.append((start, stop))
    return joined(found)


def amid_typing(data: bytes, enter: int | None, echo: bytes) -> list[Range]:
    """The jobs' lines amid the echo of input that was ended at `enter`, and may draw `echo`."""
    texts = list(_last_texts(data))
    if enter is not None:
        # The echo's own newline has no text before it, unless the echo was drawn after Enter.
        before = [(start, stop) for start, stop in texts if stop <= enter]
        after = [(max(start, enter), stop) for start, stop in texts[len(before) :]]
        late = all(_BLANK_OR_COLOUR.sub(b"", data[start:stop]) for start, stop in after)
        texts = before + (after[:-1] if late else after)
    rows = [_BLANK_OR_COLOUR.sub(b"", row) for row in _PASTE_BRACKET.sub(b"", echo).splitlines()]
    foreign = [(start, stop) for start, stop in texts if _is_foreign(data[start:stop])]
    return joined([(start, stop) for start, stop in foreign if not _is_row(data[start:stop], rows)])


def _is_row(line: bytes, rows: list[bytes]) -> bool:
    """Whether a line is the end of one of these, or a long piece of one that wrapped."""
    text = _BLANK_OR_COLOUR.sub(b"", line).lstrip(b">")  # PowerShell's prompt for a further line
    return any(row.endswith(text) or (len(text) >= _SURE_LENGTH and text in row) for row in rows)


def _last_texts(data: bytes) -> Iterator[Range]:
    """For each newline outside a prompt, the text before it, and the newline."""
    data = _DRAWING.sub(lambda drawing: bytes(len(drawing[0])), data)
    line = 0
    while stop := data.find(b"\n", line) + 1:
        start, end = line, line + len(data[line : stop - 1].removesuffix(b"\r"))
        for sequence in _NOT_TEXT.finditer(data, line, end):
            if not sequence[1]:
                start = sequence.end()
        # fish writes the sequence that resets colours in two pieces.
        if data.startswith(b"\x1b[", max(start - 3, 0)) and data.startswith(b"m\x1b", stop):
            start -= 1
        yield start, stop
        line = stop


def _common_start(line: bytes, wrapper: bytes) -> bytes:
    pairs = enumerate(zip(line, wrapper, strict=False))
    return wrapper[: next((at for at, (a, b) in pairs if a != b), len(line))]


def _is_foreign(line: bytes) -> bool:
    text = _BLANK_OR_COLOUR.sub(b"", line)
    # Where the wrapper wraps, its last row has only its end.
    return b"__tk" not in text and not any(wrapper.endswith(text) for wrapper in _SQUEEZED)
