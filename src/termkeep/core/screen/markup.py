"""Rows as text with SGR sequences, and as HTML."""

from collections.abc import Iterable
from functools import lru_cache
from html import escape

from termkeep.core.screen.grid import PLAIN, Rgb, Row, Style, Theme, hex_color

_SGR_FLAGS = {
    "bold": "1",
    "faint": "2",
    "italic": "3",
    "blink": "5",
    "inverse": "7",
    "invisible": "8",
    "strikethrough": "9",
    "overline": "53",
}
_UNDERLINE_SHAPES = {2: "double", 3: "wavy", 4: "dotted", 5: "dashed"}


@lru_cache(maxsize=1024)
def sgr(style: Style) -> str:
    """The sequence that sets exactly this style, whatever was set before."""
    codes = ["0", *(code for name, code in _SGR_FLAGS.items() if getattr(style, name))]
    if style.underline:
        codes.append("4" if style.underline == 1 else f"4:{style.underline}")
    colors = (30, style.foreground), (40, style.background), (50, style.underline_color)
    codes += (_sgr_color(base, color) for base, color in colors if color is not None)
    return f"\x1b[{';'.join(codes)}m"


def _sgr_color(base: int, color: int | Rgb) -> str:
    if not isinstance(color, int):
        return f"{base + 8};2;{color[0]};{color[1]};{color[2]}"
    if color >= 16 or base == 50:
        return f"{base + 8};5;{color}"
    return str(base + color if color < 8 else base + 52 + color)


def row_ansi(row: Row) -> str:
    """Starts and ends in the plain style."""
    pieces: list[str] = []
    pen = PLAIN
    for start, stop, style in row.runs():
        pieces += (sgr(style) if style != pen else "", row.text(start, stop))
        pen = style
    return "".join(pieces) + (sgr(PLAIN) if pen != PLAIN else "")


def to_ansi(rows: Iterable[Row]) -> str:
    return "\n".join(row_ansi(row.trimmed()) for row in rows).rstrip("\n")


def to_html(rows: Iterable[Row], theme: Theme) -> str:
    """One `pre` element that needs no style sheet."""
    body = "\n".join(_row_html(row.trimmed(), theme) for row in rows).rstrip("\n")
    css = (
        f"color:{hex_color(theme.foreground)};background:{hex_color(theme.background)};"
        "font-family:ui-monospace,Menlo,Consolas,monospace;line-height:1.2;padding:8px"
    )
    # Browsers drop one newline after the tag; without ours they would drop an empty first row.
    return f'<pre style="{css}">\n{body}</pre>'


def _row_html(row: Row, theme: Theme) -> str:
    pieces = []
    for start, stop, style in row.runs():
        text, css = escape(row.text(start, stop)), _css(style, theme)
        pieces.append(f'<span style="{css}">{text}</span>' if css else text)
    return "".join(pieces)


@lru_cache(maxsize=1024)
def _css(style: Style, theme: Theme) -> str:
    ink, paper = theme.colors(style)
    lines = {
        "underline": style.underline,
        "line-through": style.strikethrough,
        "overline": style.overline,
    }
    decoration = [name for name, drawn in lines.items() if drawn]
    if style.underline in _UNDERLINE_SHAPES:
        decoration.append(_UNDERLINE_SHAPES[style.underline])
    if style.underline and style.underline_color is not None:
        decoration.append(hex_color(theme.rgb(style.underline_color, ink)))
    rules = {
        f"color:{hex_color(ink)}": ink != theme.foreground,
        f"background:{hex_color(paper)}": paper != theme.background,
        "font-weight:bold": style.bold,
        "font-style:italic": style.italic,
        f"text-decoration:{' '.join(decoration)}": bool(decoration),
    }
    return ";".join(rule for rule, applies in rules.items() if applies)
