"""Photos as people have them, to upright 8-bit RGB."""

from __future__ import annotations

import contextlib
import dataclasses
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from coopjax.errors import InputError, reading

pillow_heif.register_heif_opener()

PhotoSource: TypeAlias = Path | bytes | np.ndarray
SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".heic", ".heif", ".avif", ".webp", ".tif", ".tiff", ".bmp", ".gif"}
MAX_PIXELS = 250_000_000
MIN_SIDE = 16
WORKING_SIDE = 1024
"""Larger photos are reduced on loading, but not below this longer side."""

Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit would refuse a 200-megapixel phone.
_FORMATS = sorted({name for suffix, name in Image.registered_extensions().items() if suffix in SUFFIXES})


@dataclasses.dataclass(frozen=True)
class Header:
    size: tuple[int, int]
    """Width and height once upright."""
    focal_35mm: float | None = None


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if not (pixels.ndim == 2 or (pixels.ndim == 3 and pixels.shape[2] in (3, 4))):
        raise ValueError(f"expected (height, width, 3) pixels, got shape {pixels.shape}")
    top = 65535 if pixels.dtype == np.uint16 else 255
    if np.issubdtype(pixels.dtype, np.floating) and pixels.max() <= 1.001:
        top = 1
    if not (pixels.min() >= -0.001 * top and pixels.max() <= 1.001 * top):
        raise ValueError("pixel values must run from 0 to 255, or from 0 to 1")
    return Image.fromarray(pixels if pixels.dtype == np.uint8 else np.round(pixels * (255 / top)).astype(np.uint8))


@contextlib.contextmanager
def _opened(source: PhotoSource) -> Iterator[Image.Image]:
    name = source if isinstance(source, Path) else "photo"
    with reading(name):
        try:
            file: Any = io.BytesIO(source) if isinstance(source, bytes) else source
            with _from_array(file) if isinstance(file, np.ndarray) else Image.open(file, formats=_FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise Image.DecompressionBombError
                if min(image.size) < MIN_SIDE:
                    raise ValueError(f"{image.width}×{image.height} pixels is below the limit of {MIN_SIDE} a side")
                yield image
        except Image.UnidentifiedImageError:
            raise ValueError("not a photo in a known format, or damaged") from None
        except Image.DecompressionBombError:
            raise ValueError(f"more than the limit of {MAX_PIXELS // 10**6} megapixels") from None
        except (SyntaxError, EOFError, RuntimeError, TypeError) as error:  # Decoders raise these too.
            raise ValueError(f"damaged photo ({error})") from None


def read_header(source: PhotoSource) -> Header:
    with _opened(source) as image:
        exif = image.getexif()
        sideways = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8) and image.format != "TIFF"
        focal = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
        known = isinstance(focal, int | float) and focal > 0
        return Header(image.size[::-1] if sideways else image.size, float(focal or 0) if known else None)


def _upright_rgb(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):
        image = _from_array(np.asarray(image).astype(np.uint16))
    elif image.mode == "F":
        image = _from_array(np.asarray(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def as_photo(photo: Any) -> PhotoSource:
    """From a path, a file's content, a Pillow image or any array."""
    if isinstance(photo, str | Path | bytes):
        return photo if isinstance(photo, bytes) else Path(photo)
    return np.asarray(_upright_rgb(photo.copy()) if isinstance(photo, Image.Image) else photo)


def load_photo(source: PhotoSource | None, *, side: int = WORKING_SIDE) -> Image.Image:
    """The upright photo in RGB, over white if it is transparent, reduced if far larger than `side`."""
    if source is None:
        raise InputError("the scene has no photo")
    with _opened(source) as image:
        factor = max(image.size) // side
        if factor > 1:
            image.draft(None, (max(image.width // factor, 1), max(image.height // factor, 1)))
        image = _upright_rgb(image)
        if (factor := max(image.size) // side) > 1:
            size = (max(image.width // factor, 1), max(image.height // factor, 1))
            image = image.resize(size, Image.Resampling.BOX)
        return image


def photo_bytes(source: PhotoSource) -> bytes:
    """What identifies the photo exactly, without decoding it."""
    if isinstance(source, np.ndarray):
        return repr(source.shape).encode() + source.tobytes()
    return source if isinstance(source, bytes) else source.read_bytes()
