from io import BytesIO

import pytest
from PIL import Image, ImageChops

from termkeep.core.picture import draw_png
from termkeep.core.screen import Screen
from termkeep.core.screen.engine import BACKGROUND, FOREGROUND
from termkeep.host.fonts import fallback_fonts

WIDTH, HEIGHT = 10, 21


def picture(output, cols=8, rows=3, width=None, height=None, fonts=()):
    screen = Screen(cols, rows)
    screen.feed(f"\x1b[?25l{output}".encode())
    return Image.open(BytesIO(draw_png(screen.cells(), width, height, fonts)))


def cell(image, row, col, cols=1):
    left, top = (col + 1) * WIDTH, WIDTH + row * HEIGHT
    return image.crop((left, top, left + cols * WIDTH, top + HEIGHT))


def colors(image):
    return {color for _, color in image.getcolors(1 << 20)}


def ink(image):
    return ImageChops.difference(image, Image.new("RGB", image.size, BACKGROUND)).getbbox()


def test_true_colour_inverse_and_the_cursor():
    image = picture("\x1b[48;2;1;2;3m \x1b[0;7m \x1b[0;38;2;9;200;9m█\x1b[m \x1b[?25h")
    expected = [(1, 2, 3), FOREGROUND, (9, 200, 9), BACKGROUND, FOREGROUND, BACKGROUND]
    assert [colors(cell(image, 0, col)) for col in range(6)] == [{color} for color in expected]


def test_each_attribute_looks_different():
    codes = ["0", "1", "2", "3", "1;3", "4", "4:2", "4:3", "4:4", "4:5", "7", "8", "9", "53"]
    assert len({picture(f"\x1b[{code}mag").tobytes() for code in codes}) == len(codes)


@pytest.mark.parametrize("box", ["┌─┐│└┘", "┏━┓┃┗┛", "╔═╗║╚╝", "╭─╮│╰╯"])
def test_box_lines_are_unbroken(box):
    top_left, across, top_right, down, bottom_left, bottom_right = box
    image = picture(
        f"{top_left}{across * 2}{top_right}\r\n{down}  {down}\r\n"
        f"{bottom_left}{across * 2}{bottom_right}"
    )
    left, top, right, bottom = ink(image)
    corner = WIDTH // 2 + 1
    for edge in (
        (left + corner, top, right - corner, top + 1),
        (left + corner, bottom - 1, right - corner, bottom),
        (left, top + corner, left + 1, bottom - corner),
        (right - 1, top + corner, right, bottom - corner),
    ):
        assert colors(image.crop(edge)) == {FOREGROUND}


def test_a_double_line_is_open_all_along():
    line = cell(picture("═══"), 0, 0, cols=3)
    assert colors(line.crop((0, HEIGHT // 2, line.width, HEIGHT // 2 + 1))) == {BACKGROUND}


def test_every_shape_draws_at_every_size():
    shapes = "".join(map(chr, range(0x2500, 0x25A0))) + "⠁⣿\ue0b0\ue0b2"
    image = picture(shapes, cols=len(shapes), rows=1)
    assert [shape for col, shape in enumerate(shapes) if not ink(cell(image, 0, col))] == []
    assert picture(shapes, cols=len(shapes), width=50).width <= 50


def test_wide_characters_and_colour_emoji():
    fonts = fallback_fonts()
    if not {"NotoSansCJK-Regular.ttc", "NotoColorEmoji.ttf"} <= {font.name for font in fonts}:
        pytest.skip("the Noto CJK and emoji fonts are not installed")
    image = picture("日本😀", fonts=fonts)
    assert cell(image, 0, 0, 2).tobytes() != cell(image, 0, 2, 2).tobytes()
    assert all(ink(cell(image, 0, col)) for col in range(6))
    assert any(red > 220 and green > 180 and blue < 90 for red, green, blue in colors(image))


def test_with_no_system_font_what_is_missing_still_shows():
    image = picture("日😀a")
    assert all(ink(cell(image, 0, col, 2)) for col in (0, 2, 4))


@pytest.mark.parametrize(("width", "height"), [(900, None), (None, 200), (300, 900), (1, 1)])
def test_bounds(width, height):
    image = picture("text", 120, 40, width, height)
    filled = max(image.width / (width or 10**6), image.height / (height or 10**6))
    assert 0.85 < filled <= 1


@pytest.mark.parametrize(("cols", "rows", "size"), [(1000, 2, (16, 1)), (2, 500, (1, 16))])
def test_a_thin_screen_keeps_a_pixel_across(cols, rows, size):
    assert picture("x", cols, rows, 16, 16).size == size


def test_the_largest_screen_makes_a_bounded_image():
    image = picture("┼x", 1000, 500, 10**6, 10**6)
    assert image.width * image.height < 17_000_000
    assert ink(image)
