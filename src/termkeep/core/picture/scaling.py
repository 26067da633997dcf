"""Fits an image into a box."""

from PIL import Image


def shrink(image: Image.Image, width: int, height: int) -> Image.Image:
    """In proportion, but with no side under a pixel, which `Image.thumbnail` does not promise."""
    scale = min(width / image.width, height / image.height)
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)
