"""Turns what cmd's hooks print into the marks of `core.marks`. No I/O; it runs on any system.

cmd cannot escape a value, cannot print without a line end, and has no hook but its prompt, which it
also prints in front of each line that a loop or a batch file echoes. So its hooks print
`ESC ] 133 ; LETTER ; NONCE ; VALUE ESC \\`, with these letters:

    s  a command starts; its number      p  a prompt begins; the directory
    e  it has ended; status;"directory"  r  the prompt is drawn
    h  what follows, up to `s`, is the echo of something secret

A prompt is one to type at if it follows `e`, or if silence follows it.
"""

import re
from urllib.parse import quote_from_bytes

_MAX_HELD = 8192
_SILENCE = 0.1
# The rest of a mark is sure to come, and a command from `run` reaches a prompt without its `e`
# only by Ctrl-C or a syntax error. So there a busy machine is the likelier cause of a pause.
_LONG_SILENCE = 1.0

# A console that renders marks as text breaks them at its right edge, as it does any line.
_BREAK = rb"(?>\x1b\[K|\x1b\[\?25[hl]|\r\n)"
_BREAKS = re.compile(_BREAK)
_OPENER = re.compile(rb"\x1b%s*+\]" % _BREAK)
_BODY = rb"(?>[^\x07\x1b]|%s)*+" % _BREAK
_WHOLE = re.compile(rb"%s(%s)\x1b%s*+\\" % (_OPENER.pattern, _BODY, _BREAK))
_PART_OF_BREAK = rb"(?:\r|\x1b(?:\[\??2?5?)?)?"
_UNFINISHED = re.compile(
    rb"(?:%s%s)?(?:\x1b%s*+)?%s\Z" % (_OPENER.pattern, _BODY, _BREAK, _PART_OF_BREAK)
)
_UNFINISHED_OPENER = re.compile(rb"\x1b(?:%s{0,4}%s|\[[ -?]*+)\Z" % (_BREAK, _PART_OF_BREAK))
_OURS = re.compile(rb"133;([seprh]);([0-9a-z]{1,64});(.*)", re.DOTALL)
_SEQUENCE_OR_CHARACTER = re.compile(rb"(\x1b\[[ -?]*+[@-~]?)|[^\x00-\x1f]")
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_CONTROLS = re.compile(rb"(?>\x1b\[[ -?]*+[@-~]|\x1b\][^\x07\x1b]*+(?:\x07|\x1b\\))*+")


class CmdMarks:
    def __init__(self) -> None:
        self._unfinished = b""
        self._start = b""  # a start mark, until the end of its line has passed
        self._prompt: bytes | None = None  # from `p` on, until it is known what it is
        self._drawn = False
        self._tag = b""
        self._cwd = b""
        self._in_command = False
        self._ended = False
        self._hushed = False

    @property
    def patience(self) -> float | None:
        """After how many seconds of silence to call `release`, if anything is held."""
        if not (self._unfinished or self._start or self._prompt is not None):
            return None
        unfinished_mark = not self._drawn and self._unfinished != b"\x1b"
        return _LONG_SILENCE if self._in_command or unfinished_mark else _SILENCE

    def feed(self, data: bytes) -> bytes:
        data, self._unfinished = self._unfinished + data, b""
        pieces: list[bytes] = []
        done = at = 0
        while opener := _OPENER.search(data, at):
            whole = _WHOLE.match(data, opener.start())
            if whole and (ours := _OURS.fullmatch(_BREAKS.sub(b"", whole[1]))):
                pieces += self._text(data[done : whole.start()]), self._mark(*ours.groups())
                done = whole.end()
            elif not whole and _UNFINISHED.match(data, opener.start()):
                break
            at = whole.end() if whole else opener.end()
        rest = opener or _UNFINISHED_OPENER.search(data, max(at, len(data) - 40))
        stop = rest.start() if rest and len(data) - rest.start() <= _MAX_HELD else len(data)
        pieces.append(self._text(data[done:stop]))
        self._unfinished = data[stop:]
        return b"".join(pieces)

    def release(self) -> bytes:
        """Silence has followed, or the output's end."""
        rest, self._unfinished = self._unfinished, b""
        text = self._text(rest)
        if self._drawn:
            return text + self._standard(b"end", b"cwd=" + self._cwd) + self._real_prompt()
        start, self._start = self._start, b""
        return text + start + self._plain_prompt()

    def _mark(self, letter: bytes, nonce: bytes, value: bytes) -> bytes:
        if letter == b"r":
            self._drawn = self._prompt is not None
            return self._real_prompt() if self._drawn and self._ended else b""
        before = self._plain_prompt()
        self._tag = b";tk=%s.0" % nonce
        if letter == b"p":
            self._prompt, self._cwd = b"", _escaped(value)
        elif letter == b"h":
            self._hushed = True
        elif letter == b"s":
            self._start = self._standard(b"start", b"number=" + _escaped(value))
            self._in_command, self._ended, self._hushed = True, False, False
        else:
            status, _, cwd = value.partition(b";")
            fields = b"status=%s;cwd=%s" % (_escaped(status), _escaped(cwd.strip(b'"')))
            self._ended = True
            # The empty lines between here and the prompt are not output.
            return before + self._standard(b"end", fields) + self._standard(b"prompt")
        return before

    def _text(self, text: bytes) -> bytes:
        if self._hushed:
            text = _SEQUENCE_OR_CHARACTER.sub(
                lambda found: found[1] or b"*", text.translate(None, _CONTINUATIONS)
            )
        if self._start and (line_end := text.find(b"\n") + 1):
            start, self._start = self._start, b""
            return text[:line_end] + start + text[line_end:]
        if self._prompt is None:
            return text
        self._prompt += text
        echoed = self._drawn and not _CONTROLS.fullmatch(text)
        return self._plain_prompt() if echoed or len(self._prompt) > _MAX_HELD else b""

    def _plain_prompt(self) -> bytes:
        text, self._prompt, self._drawn = self._prompt, None, False
        return text or b""

    def _real_prompt(self) -> bytes:
        self._in_command = self._ended = self._hushed = False
        text = self._plain_prompt()
        return self._standard(b"prompt") + text + self._standard(b"ready", b"by_echo=1")

    def _standard(self, kind: bytes, fields: bytes = b"") -> bytes:
        return b"\x1b]133;%s%s%s\x07" % (kind, self._tag, fields and b";" + fields)


def _escaped(value: bytes) -> bytes:
    return quote_from_bytes(value).encode()
