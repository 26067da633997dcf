"""One image for each grapheme, from the first font that has it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, features
from PIL.ImageFont import FreeTypeFont

from termkeep.core.picture.scaling import shrink
from termkeep.core.picture.shapes import draw_shape
from termkeep.core.screen.grid import Row

_OWN_FONTS = files("fontpkg_jetbrains_mono") / "files"
_ADVANCE = 0.6  # of our font, in ems
_BASELINE = 0.77  # in cell heights
# Emoji fonts made of bitmaps open only at their own sizes: Noto's, and one of Apple's.
_EMOJI_SIZES = (109, 160)
_EMOJI_STYLE = "\ufe0f"
# A flag's two letters, or a pictograph with a skin tone or joined to others.
_COMPOUND_EMOJI = re.compile(
    "[\U0001f1e6-\U0001f1ff]{2}"
    "|[\u2600-\u27bf\U0001f300-\U0001faff](?:\ufe0f?(?:[\U0001f3fb-\U0001f3ff]|\u200d[^ ]))+\ufe0f?"
)
_UNASSIGNED = "\U0010fffd"
_MAX_CHARACTERS = 16


class Glyph(NamedTuple):
    image: Image.Image  # one cell high: a mask for the text's colour, or RGBA with its own
    left: int = 0  # where it starts, from its cell's left edge


class Glyphs:
    """Belongs to one drawing, as FreeType's fonts must not be shared between threads."""

    def __init__(self, width: int, height: int, fallbacks: Sequence[Path]) -> None:
        self.width = width
        self.height = height
        self._size = width / _ADVANCE
        self._emoji = [path for path in fallbacks if _is_emoji_font(path)]
        self._fallbacks = [path for path in fallbacks if not _is_emoji_font(path)]
        self._own_font = lru_cache(self._open_own_font)
        self._font = lru_cache(_open_font)
        self.get = lru_cache(4096)(self._draw)

    def _draw(self, grapheme: str, columns: int, room: int, bold: bool, italic: bool) -> Glyph:
        """A glyph for `columns` cells, which may take up to `room` if it needs them."""
        if shape := draw_shape(grapheme[0], self.width, self.height):
            return Glyph(shape)
        grapheme = grapheme[:_MAX_CHARACTERS]
        text = grapheme.replace(_EMOJI_STYLE, "").rstrip("\u200d") or " "
        own = self._own_font(bold, italic)
        font = next((font for font in self._text_fonts(own) if _has(font, text[0])), None)
        if font is None or columns == 2 or _EMOJI_STYLE in grapheme:
            for path in self._emoji:
                emoji = self._font(path, _EMOJI_SIZES)
                if emoji and _has(emoji, text[0]):
                    return self._draw_emoji(emoji, grapheme, max(columns, room))
        font = font or own
        return self._draw_text(font, text, columns, room, embolden=bold and font is not own)

    def _open_own_font(self, bold: bool, italic: bool) -> FreeTypeFont:
        name = f"JetBrainsMono{'-Italic' if italic else ''}[wght].ttf"
        font = FreeTypeFont(str(_OWN_FONTS / name), self._size)
        font.set_variation_by_axes([750 if bold else 400])
        return font

    def _text_fonts(self, own: FreeTypeFont) -> Iterator[FreeTypeFont]:
        yield own
        yield from filter(None, (self._font(path, (self._size,)) for path in self._fallbacks))

    def _draw_text(
        self, font: FreeTypeFont, text: str, columns: int, room: int, embolden: bool
    ) -> Glyph:
        advance = font.getlength(text)
        if advance > room * self.width + 1:
            font = font.font_variant(size=font.size * room * self.width / advance)
            advance = font.getlength(text)
        # A spare cell on either side holds what leans out.
        image = Image.new("L", ((room + 2) * self.width, self.height))
        x = self.width + max(0, round((columns * self.width - advance) / 2))
        for shift in range(1 + embolden):
            at = x + shift, round(self.height * _BASELINE)
            ImageDraw.Draw(image).text(at, text, 255, font, "ls")
        return Glyph(image, -self.width)

    def _draw_emoji(self, font: FreeTypeFont, grapheme: str, columns: int) -> Glyph:
        side = 2 * int(font.size)
        large = Image.new("RGBA", (side, side))
        ImageDraw.Draw(large).text((0, 0), grapheme, "white", font, embedded_color=True)
        large = large.crop(large.getbbox())
        image = Image.new("RGBA", (columns * self.width, self.height))
        large = shrink(large, image.width - 1, image.height - 2)
        image.paste(large, ((image.width - large.width) // 2, (image.height - large.height) // 2))
        return Glyph(image)


def join_emoji(row: Row) -> Row:
    """Gather each emoji that the terminal spread over several cells in the first of them."""
    matches = list(_COMPOUND_EMOJI.finditer(row.text()))
    # Without its shaping library Pillow would draw the parts side by side anyway.
    if not (matches and features.check_feature("raqm")):
        return row
    graphemes = list(row.graphemes)
    for match in matches:
        first, last = row.column(match.start()), row.column(match.end() - 1)
        graphemes[first : last + 1] = [match[0], *[""] * (last - first)]
    return row._replace(graphemes=tuple(graphemes))


def _is_emoji_font(path: Path) -> bool:
    return path.stem.lower().endswith(("emoji", "emj"))


def _open_font(path: Path, sizes: tuple[float, ...]) -> FreeTypeFont | None:
    for size in sizes:
        with suppress(OSError):
            return FreeTypeFont(path, size)
    return None


def _has(font: FreeTypeFont, character: str) -> bool:
    """Pillow cannot be asked, but draws all that a font lacks as the same sign."""
    drawn, missing = (font.getmask(text) for text in (character, _UNASSIGNED))
    return drawn.size != missing.size or bytes(drawn) != bytes(missing)
