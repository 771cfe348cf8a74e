"""A skeleton on its photo and from a second view, and a map of many by viewpoint."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from coopjax.errors import InputError
from coopjax.geometry.skeletons import SKELETONS, project_skeleton
from coopjax.scenes.photos import PhotoSource, load_photo, read_header
from coopjax.scenes.skeletons import FoundSkeleton
from coopjax.viz.style import FAINT, INK, font, tag

_LEFT, _MIDDLE, _RIGHT = (255, 90, 60), (250, 210, 40), (40, 190, 255)
_SECOND_VIEW = np.radians(35)
"""Its azimuth, on the side that the photo shows less of."""
_CELL, _CELL_DEGREES, _MARGIN = 128, 15, 36


def _draw(picture: Image.Image, found: FoundSkeleton, pixels: np.ndarray) -> Image.Image:
    """The skeleton's left side is red and its right side blue."""
    draw, width = ImageDraw.Draw(picture), max(picture.width // 120, 2)
    for edge in map(list, SKELETONS[found.category].edges):
        x = found.keypoints3d[edge, 0]
        draw.line(pixels[edge].ravel().tolist(), _LEFT if x.max() < 0 else _RIGHT if x.min() > 0 else _MIDDLE, width)
    for point in pixels:
        draw.ellipse([*point - width, *point + width], "white", INK)
    return picture


def _frame(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The corner and the side of a square around the points."""
    side = 1.25 * max(np.ptp(points, axis=0).max(), 1e-6)
    return (points.min(0) + points.max(0) - side) / 2, side


def draw_on_photo(found: FoundSkeleton, photo: PhotoSource | None, side: int) -> Image.Image:
    """A square around the object. It is blank where there is no photo, as for keypoints that came without."""
    picture, (corner, length) = Image.new("RGB", (side, side), "white"), _frame(found.keypoints2d)
    with contextlib.suppress(InputError):
        source, size = load_photo(photo), read_header(photo).size  # type: ignore[arg-type]
        window = np.append(corner, corner + length) * np.tile(np.divide(source.size, size), 2)
        shrink = max(int((window[2] - window[0]) / side), 1)
        picture = source.reduce(shrink).transform(
            (side, side),
            Image.Transform.EXTENT,
            (window / shrink).tolist(),
            Image.Resampling.BICUBIC,
            fillcolor="white",
        )
    return _draw(picture, found, (found.keypoints2d - corner) * side / length)


def draw_skeleton(found: FoundSkeleton, photo: PhotoSource | None, *, side: int = 448) -> Image.Image:
    turned = -np.copysign(_SECOND_VIEW, found.azimuth)
    points = project_skeleton(found.keypoints3d, azimuth=turned, elevation=0.35, inverse_focal=0.3)
    corner, length = _frame(points)
    picture = Image.new("RGB", (2 * side, side), "white")
    picture.paste(draw_on_photo(found, photo, side))
    picture.paste(_draw(Image.new("RGB", (side, side), INK), found, (points - corner) * side / length), (side, 0))
    azimuth, elevation = np.degrees([found.azimuth, found.elevation])
    text = f"{found.category}: azimuth {azimuth:.0f}°, elevation {elevation:.0f}°"
    tag(ImageDraw.Draw(picture), 0, 0, text, (255, 255, 255), side // 28)
    return picture


def draw_viewpoint_map(skeletons: Sequence[FoundSkeleton], photos: Sequence[PhotoSource | None]) -> Image.Image:
    """Azimuth across and elevation upwards. Each cell shows the object that is nearest to its middle."""
    places = np.degrees([(found.azimuth, -found.elevation) for found in skeletons]) / _CELL_DEGREES
    cells = places.round().astype(int)
    shown = {tuple(cells[i]): i for i in np.argsort(-np.linalg.norm(places - cells, axis=-1), kind="stable")}
    first = cells.min(0)
    columns, rows = (cells.max(0) - first + 1).tolist()
    picture = Image.new("RGB", (_MARGIN + columns * _CELL, _MARGIN + rows * _CELL), "white")
    draw = ImageDraw.Draw(picture)
    for column in range(columns):
        draw.text((_MARGIN + column * _CELL + 20, 12), f"azimuth {(first[0] + column) * _CELL_DEGREES}°", INK, font(14))
    for row in range(rows):
        draw.text((3, _MARGIN + (row + 0.45) * _CELL), f"{-(first[1] + row) * _CELL_DEGREES}°", INK, font(14))
        draw.line((0, _MARGIN + row * _CELL, picture.width, _MARGIN + row * _CELL), FAINT)
    for cell, i in shown.items():
        x, y = (_MARGIN + (cell - first) * _CELL + 2).tolist()
        picture.paste(draw_on_photo(skeletons[i], photos[i], _CELL - 4), (x, y))
    return picture
