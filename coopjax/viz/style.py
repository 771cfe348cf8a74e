"""Colours and lettering that all pictures share."""

import colorsys
import functools
import zlib

from PIL import ImageDraw, ImageFont

Color = tuple[int, int, int]
ROOM: Color = (255, 255, 255)
INK: Color = (40, 40, 40)
FAINT: Color = (170, 170, 170)


def class_color(label: str) -> Color:
    red, green, blue = colorsys.hsv_to_rgb(zlib.crc32(label.encode()) % 360 / 360, 0.75, 0.95)
    return round(255 * red), round(255 * green), round(255 * blue)


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def tag(draw: ImageDraw.ImageDraw, x: float, y: float, text: str, color: Color, size: int) -> None:
    """Dark text on a coloured patch whose top left corner is at (x, y)."""
    text = " ".join(text.split())[:48]
    draw.rectangle((x, y, x + draw.textlength(text, font(size)) + 6, y + size + 4), color)
    draw.text((x + 3, y + 1), text, INK, font(size))
