"""An image file as upright RGB pixels, or the reason that it gives none."""

import contextlib
import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from unseen.core.arrays import Array
from unseen.core.limits import MOST_IMAGE_BYTES, MOST_PIXELS

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".avif"),
    *(".ppm", ".pgm", ".pbm"),
)
# Pillow would hand some other formats, such as EPS, to outside programs.
_FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM")
_PHOTOMETRIC = 262
_MAY_BE_DEEP = (".png", ".tif", ".tiff", ".pgm", ".ppm")
_FULL_SCALES = (1, *(2**bits - 1 for bits in (8, 10, 12, 14, 16)))


class Unreadable(Exception):
    """The message is the fault in a few words."""


def content_of(file: Path | None) -> bytes:
    try:
        if file is None or not file.is_file():
            raise Unreadable("no such file")
        if file.stat().st_size > MOST_IMAGE_BYTES:
            raise Unreadable(f"over {MOST_IMAGE_BYTES >> 20} MB")
        return file.read_bytes()
    except OSError as error:
        raise Unreadable("cannot be opened") from error


def white_level(files: Iterable[Path | None]) -> float | None:
    """One for all pictures of more than 8 bits, so that a dim one stays dimmer than the others."""
    from PIL import Image

    peak = None
    for file in filter(None, files):
        # What cannot be read is named when the pictures are opened.
        with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
            if file.suffix.lower() in _MAY_BE_DEEP:
                with Image.open(file, formats=_FORMATS) as picture:
                    if picture.mode[0] in "IF" and picture.width * picture.height <= MOST_PIXELS:
                        peak = max(peak or 0, float(_levels(picture)[0].max()))
    # Scanners and cameras fill 10, 12 or 14 of the 16 bits.
    return peak and next((level for level in _FULL_SCALES if peak <= level), peak)


def decoded(content: bytes, side: int, white: float | None = None) -> tuple[Image, int]:
    """The picture, perhaps shrunk to no less than `side`; and the shorter side that it had."""
    from PIL import Image, ImageOps

    too_large = Unreadable(f"over {MOST_PIXELS // 10**6} megapixels")
    try:
        picture: Image.Image = Image.open(io.BytesIO(content), formats=_FORMATS)
        if picture.width * picture.height > MOST_PIXELS:
            raise too_large
        shorter = min(picture.size)
        picture.draft(None, (side, side))
        picture.load()
        # Damaged EXIF leaves the pixels whole.
        with contextlib.suppress(Exception):
            ImageOps.exif_transpose(picture, in_place=True)
        return _in_colour(picture, white), shorter
    except Image.DecompressionBombError:
        raise too_large from None
    except Unreadable:
        raise
    except Exception as error:
        # Pillow's decoders raise many kinds of error on a damaged file.
        raise Unreadable("damaged, or no image") from error


def _in_colour(picture: Image, white: float | None) -> Image:
    from PIL import Image

    if picture.mode[0] in "IF":
        # convert would clip these at 255, and leave most scans white.
        picture = Image.fromarray(_in_eight_bits(picture, white))
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    picture.load()
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _levels(picture: Image) -> tuple[Array, Array]:
    """From 0 up, and which pixels are transparent."""
    levels = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
    is_clear = levels == picture.info.get("transparency", np.nan)
    levels[is_clear] = 0
    levels -= levels.min(initial=0)
    return levels, is_clear


def _in_eight_bits(picture: Image, white: float | None) -> Array:
    levels, is_clear = _levels(picture)
    scaled = levels * (255 / (white or levels.max() or 1))
    grey: Array = scaled.clip(max=255).round().astype(np.uint8)
    # Pillow inverts a TIFF in which 0 is white only up to 8 bits.
    if getattr(picture, "tag_v2", {}).get(_PHOTOMETRIC) == 0:
        grey = 255 - grey
    grey[is_clear] = 255
    return grey


def squared(picture: Image, side: int) -> Image:
    from PIL.Image import Resampling

    return picture.resize((side, side), Resampling.BILINEAR, reducing_gap=3)
