"""A screen as a PNG. Importing this imports Pillow."""

from termkeep.core.picture.drawing import draw_png

__all__ = ["draw_png"]
