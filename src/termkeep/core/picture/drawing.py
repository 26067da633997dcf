"""Lays out a screen's cells and paints them."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

from PIL import Image, ImageDraw

from termkeep.core.picture.glyphs import Glyphs, join_emoji
from termkeep.core.picture.scaling import shrink
from termkeep.core.screen.grid import Cells, Rgb, Row, Style, Theme

# A cell's width in pixels: as a rule, and the least at which glyphs are worth drawing directly.
_CELL_WIDTH, _LEGIBLE_WIDTH = 10, 6
_CELL_ASPECT = 2.1
_MAX_PIXELS = 17_000_000
_DOUBLE, _CURLY, _DOTTED, _DASHED = 2, 3, 4, 5


def draw_png(
    cells: Cells, width: int | None, height: int | None, fallback_fonts: Sequence[Path] = ()
) -> bytes:
    """An image of at most `width` by `height` pixels. Safe to call from any thread."""
    cols, rows = len(cells.rows[0].graphemes), len(cells.rows)
    for cell_width in range(_CELL_WIDTH, 0, -1):
        cell_height = round(cell_width * _CELL_ASPECT)
        # The margin is one cell's width all round.
        size = (cols + 2) * cell_width, rows * cell_height + 2 * cell_width
        bounds = width or size[0], height or size[1]
        fits = size[0] <= bounds[0] and size[1] <= bounds[1]
        if size[0] * size[1] <= _MAX_PIXELS and (fits or cell_width <= _LEGIBLE_WIDTH):
            break
    image = Image.new("RGB", size, cells.theme.background)
    painter = _Painter(image, Glyphs(cell_width, cell_height, fallback_fonts), cells.theme)
    for number, row in enumerate(cells.rows):
        row = join_emoji(row)
        if cells.cursor and cells.cursor[0] == number:
            row = _with_cursor(row, cells.cursor[1])
        painter.paint(row, cell_width + number * cell_height)
    out = BytesIO()
    shrink(image, *bounds).save(out, "PNG")
    return out.getvalue()


def _with_cursor(row: Row, col: int) -> Row:
    """A block cursor is its cell in swapped colours, and covers all of a wide character."""
    start = col - (col > 0 and not row.graphemes[col])
    stop = start + _columns(row, start)
    style = row.styles[start]
    block = style._replace(inverse=not style.inverse, faint=False)
    return row._replace(styles=row.styles[:start] + (block,) * (stop - start) + row.styles[stop:])


def _columns(row: Row, col: int) -> int:
    return 2 if row.graphemes[col + 1 : col + 2] == ("",) else 1


class _Painter:
    def __init__(self, image: Image.Image, glyphs: Glyphs, theme: Theme) -> None:
        self._image = image
        self._draw = ImageDraw.Draw(image)
        self._glyphs = glyphs
        self._theme = theme

    def paint(self, row: Row, top: int) -> None:
        runs = [(*run, *self._theme.colors(run[2])) for run in row.runs()]
        # Backgrounds come first, as a glyph may lean into the next run.
        for start, stop, _, _, paper in runs:
            self._image.paste(
                paper, (self._x(start), top, self._x(stop), top + self._glyphs.height)
            )
        for start, stop, style, ink, _ in runs:
            if style.invisible:
                continue
            for col in range(start, stop):
                if row.graphemes[col].strip():
                    self._glyph(row, col, top, ink)
            self._lines(style, self._x(start), self._x(stop) - 1, top, ink)

    def _x(self, col: int) -> int:
        return (col + 1) * self._glyphs.width

    def _glyph(self, row: Row, col: int, top: int, ink: Rgb) -> None:
        style, columns = row.styles[col], _columns(row, col)
        # A symbol too wide for its cell may use a blank after it, as in most terminals.
        room = 2 if row.graphemes[col + 1 : col + 2] == (" ",) else columns
        glyph = self._glyphs.get(row.graphemes[col], columns, room, style.bold, style.italic)
        source = glyph.image if glyph.image.mode == "RGBA" else ink
        self._image.paste(source, (self._x(col) + glyph.left, top), glyph.image)

    def _lines(self, style: Style, left: int, right: int, top: int, ink: Rgb) -> None:
        height = self._glyphs.height
        for drawn, y in ((style.overline, top), (style.strikethrough, top + height // 2)):
            if drawn:
                self._draw.line((left, y, right, y), ink)
        if not style.underline:
            return
        y, xs = top + height - 2, range(left, right + 1)
        if style.underline == _CURLY:
            points = [(x, y + (-1, -1, 0, 1, 1, 0)[x % 6]) for x in xs]
        else:
            period, dash = {_DOTTED: (2, 1), _DASHED: (5, 3)}.get(style.underline, (1, 1))
            ys = (y - 1, y + 1) if style.underline == _DOUBLE else (y,)
            points = [(x, at) for x in xs for at in ys if x % period < dash]
        self._draw.point(points, self._theme.rgb(style.underline_color, ink))
