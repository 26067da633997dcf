"""Box lines, blocks and braille, drawn to fill their cell so that neighbours join up."""

import re
import unicodedata

from PIL import Image, ImageDraw

_DIRECTIONS = {
    "UP": "u",
    "DOWN": "d",
    "LEFT": "l",
    "RIGHT": "r",
    "VERTICAL": "ud",
    "HORIZONTAL": "lr",
}
_WEIGHTS = {"LIGHT": 1, "SINGLE": 1, "HEAVY": 2, "DOUBLE": 3}
_DOUBLE = _WEIGHTS["DOUBLE"]
_DASHES = {"DOUBLE": 2, "TRIPLE": 3, "QUADRUPLE": 4}
_SHADES = {"░": 64, "▒": 128, "▓": 192}
# Left, top, right and bottom, in eighths of the cell.
_BLOCKS = {
    "▀": (0, 0, 8, 4),
    "▐": (4, 0, 8, 8),
    "▔": (0, 0, 8, 1),
    "▕": (7, 0, 8, 8),
    **{block: (0, 7 - at, 8, 8) for at, block in enumerate("▁▂▃▄▅▆▇█")},
    **{block: (0, 0, 7 - at, 8) for at, block in enumerate("▉▊▋▌▍▎▏")},
}
_BRAILLE_DOTS = ((0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3))
_POWERLINE_RIGHT, _POWERLINE_LEFT = "\ue0b0", "\ue0b2"
_CURVED = re.compile(f"[╭-╳\u2800-\u28ff{_POWERLINE_RIGHT}{_POWERLINE_LEFT}]")
_SMOOTHING = 4


def draw_shape(character: str, width: int, height: int) -> Image.Image | None:
    """A mask of the cell's size, or None for a character that is left to the fonts."""
    name = unicodedata.name(character, "")
    image = Image.new("L", (width, height), _SHADES.get(character, 0))
    if character in _BLOCKS:
        _fill_eighths(image, *_BLOCKS[character])
    elif "▖" <= character <= "▟":
        for half, side in re.findall(r"(UPPER|LOWER) (LEFT|RIGHT)", name):
            left, top = 4 * (side == "RIGHT"), 4 * (half == "LOWER")
            _fill_eighths(image, left, top, left + 4, top + 4)
    elif _CURVED.match(character):
        return _draw_smooth(character, name, width, height)
    elif name.startswith("BOX DRAWINGS") and character <= "╿":
        _draw_lines(image, name)
    elif character not in _SHADES:
        return None
    return image


def _fill_eighths(image: Image.Image, left: int, top: int, right: int, bottom: int) -> None:
    x, y = image.width / 8, image.height / 8
    image.paste(255, (round(left * x), round(top * y), round(right * x), round(bottom * y)))


def _arms(name: str) -> dict[str, int]:
    """The weight of each line from the centre, from a name like `DOWN LIGHT AND LEFT HEAVY`."""
    arms: dict[str, int] = {}
    weight = 1
    for part in re.sub(r"\w+ DASH", "", name).split(" AND "):
        words = part.split()
        weight = next((_WEIGHTS[word] for word in words if word in _WEIGHTS), weight)
        arms |= {arm: weight for word in words for arm in _DIRECTIONS.get(word, "")}
    return arms


def _draw_lines(image: Image.Image, name: str) -> None:
    arms = _arms(name)
    x, y = image.width // 2, image.height // 2
    half_widths = {1: 0, 2: 1, _DOUBLE: 2}

    def stroke(arm: str, half_width: int, past_centre: int, ink: int) -> None:
        near, far = -half_width, half_width + 1
        box = {
            "l": (0, y + near, x + past_centre + 1, y + far),
            "r": (x - past_centre, y + near, image.width, y + far),
            "u": (x + near, 0, x + far, y + past_centre + 1),
            "d": (x + near, y - past_centre, x + far, image.height),
        }
        image.paste(ink, box[arm])

    def crossing(arm: str) -> list[int]:
        return [arms[other] for other in ("ud" if arm in "lr" else "lr") if other in arms]

    def reach(arm: str) -> int:
        return max((half_widths[weight] for weight in crossing(arm)), default=0)

    # A double line is a wide one with its middle taken out, which gets the corners right.
    doubles = [arm for arm, weight in arms.items() if weight == _DOUBLE]
    for arm in doubles:
        stroke(arm, 2, reach(arm), 255)
    for arm in doubles:
        stroke(arm, 1, max(0, reach(arm) - 1), 0)
    for arm in arms.keys() - doubles:
        ends_at_double = crossing(arm) == [_DOUBLE] * 2 and len(arms) == 3
        stroke(arm, half_widths[arms[arm]], -2 if ends_at_double else reach(arm), 255)
    if dashed := re.search(r"(\w+) DASH", name):
        count, length = _DASHES[dashed[1]], image.width if "l" in arms else image.height
        for end in (length * dash // count for dash in range(1, count + 1)):
            gap = (end - 1, 0, end, image.height) if "l" in arms else (0, end - 2, image.width, end)
            image.paste(0, gap)


def _draw_smooth(character: str, name: str, width: int, height: int) -> Image.Image:
    """Curves and slopes, drawn large and then reduced."""
    pen = _SMOOTHING
    right, bottom = width * pen, height * pen
    image = Image.new("L", (right, bottom))
    draw = ImageDraw.Draw(image)
    if "ARC" in name:
        # One corner of a rounded box whose sides run through the cell's centre.
        x, y = width // 2 * pen, height // 2 * pen
        xs = (x, 3 * right) if "RIGHT" in name else (-2 * right, x + pen - 1)
        ys = (y, 3 * bottom) if "DOWN" in name else (-2 * bottom, y + pen - 1)
        draw.rounded_rectangle((xs[0], ys[0], xs[1], ys[1]), x, outline=255, width=pen)
    elif "DIAGONAL" in name:
        if character != "╱":
            draw.line((0, 0, right, bottom), 255, pen)
        if character != "╲":
            draw.line((0, bottom, right, 0), 255, pen)
    elif "BRAILLE" in name:
        for bit, (col, row) in enumerate(_BRAILLE_DOTS):
            if ord(character) >> bit & 1:
                draw.circle(((col + 0.5) * right / 2, (row + 0.5) * bottom / 4), right / 6, 255)
    else:
        base, tip = (0, right) if character == _POWERLINE_RIGHT else (right, 0)
        draw.polygon((base, 0, tip, bottom / 2, base, bottom), 255)
    return image.reduce(pen)
