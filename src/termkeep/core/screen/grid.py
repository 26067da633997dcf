"""A screen's contents as plain, immutable values."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

Rgb = tuple[int, int, int]
# The default colour, a place in the palette, or a true colour.
Color = int | Rgb | None


def hex_color(color: Rgb | bytes) -> str:
    return f"#{bytes(color).hex()}"


class Style(NamedTuple):
    foreground: Color = None
    background: Color = None
    underline_color: Color = None
    bold: bool = False
    italic: bool = False
    faint: bool = False
    blink: bool = False
    inverse: bool = False
    invisible: bool = False
    strikethrough: bool = False
    overline: bool = False
    underline: int = 0  # none, single, double, curly, dotted, dashed


PLAIN = Style()


class Row(NamedTuple):
    """A grapheme and a style for each column. The second column of a wide grapheme holds ""."""

    graphemes: tuple[str, ...]
    styles: tuple[Style, ...]

    def text(self, start: int = 0, stop: int | None = None) -> str:
        return "".join(self.graphemes[start:stop])

    def runs(self) -> Iterator[tuple[int, int, Style]]:
        """The start, stop and style of each stretch of one style."""
        start = 0
        for style, cells in groupby(self.styles):
            stop = start + len(list(cells))
            yield start, stop, style
            start = stop

    def trimmed(self) -> "Row":
        """Without the unstyled blanks at its end."""
        *_, (start, stop, style) = self.runs()
        if style == PLAIN:
            tail = self.text(start)
            stop -= len(tail) - len(tail.rstrip(" "))
        return Row(self.graphemes[:stop], self.styles[:stop])

    def column(self, index: int) -> int:
        """The column that holds the character at `index` of the row's text."""
        for col, grapheme in enumerate(self.graphemes):
            index -= len(grapheme)
            if index < 0:
                return col
        return len(self.graphemes)


class Theme(NamedTuple):
    foreground: Rgb
    background: Rgb
    palette: bytes  # 256 RGB triples

    def rgb(self, color: Color, default: Rgb) -> Rgb:
        if isinstance(color, int):
            red, green, blue = self.palette[color * 3 : color * 3 + 3]
            return red, green, blue
        return color or default

    def colors(self, style: Style) -> tuple[Rgb, Rgb]:
        """The colours in which a style's text and its background appear."""
        color = style.foreground
        # Programs written for xterm count on bold to brighten the first eight colours.
        if style.bold and not style.inverse and isinstance(color, int) and color < 8:
            color += 8
        ink = self.rgb(color, self.foreground)
        paper = self.rgb(style.background, self.background)
        if style.inverse:
            ink, paper = paper, ink
        if style.invisible:
            return paper, paper
        if style.faint:
            red, green, blue = ((3 * a + 2 * b) // 5 for a, b in zip(ink, paper, strict=True))
            ink = red, green, blue
        return ink, paper


class Cells(NamedTuple):
    """All that it takes to draw a screen."""

    rows: tuple[Row, ...]
    theme: Theme
    cursor: tuple[int, int] | None  # None while it is hidden
