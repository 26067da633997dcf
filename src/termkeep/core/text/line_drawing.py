"""DEC's line-drawing characters, which curses prints as letters of another character set."""

import re

_ON = "\x1b(0"
_GLYPHS = str.maketrans("_`abcdefghijklmnopqrstuvwxyz{|}~", " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·")
_CONTROL = r"\x1b\[[ -?]*+[@-~]"
# The line's end ends a run too, so a program that dies in one cannot garble the lines after it.
_RUN = re.compile(rf"\x1b\(0((?>[^\x1b\n\v]++|{_CONTROL})*+)")
_LETTERS = re.compile(rf"({_CONTROL})|[^\x1b]+")


def draw_lines(text: str, drawing: bool) -> tuple[str, bool]:
    """The text with its lines drawn, and whether the next piece still draws."""
    if drawing:
        text = _ON + text
    elif _ON not in text:
        return text, False
    last = _RUN.fullmatch(text, text.rfind(_ON))
    return _RUN.sub(lambda run: _ON + _LETTERS.sub(_draw, run[1]), text), bool(last)


def _draw(letters: re.Match[str]) -> str:
    return letters[1] or letters[0].translate(_GLYPHS)
