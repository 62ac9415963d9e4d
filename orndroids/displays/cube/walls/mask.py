"""Blend masks: pictures that say how much of a projector's light each of its pixels gives."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from orndroids.core.errors import InputError

MAX_BYTES = 200_000_000
MAX_SIDE = 8192
_FORMATS = ("PNG", "TIFF", "JPEG", "BMP", "TGA", "PPM")


def read_mask(path: Path) -> bytes:
    """A picture's file, checked, for `mask_levels`."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_BYTES / 1e6:g} MB. Save it as PNG.")
    mask = path.read_bytes()
    try:
        mask_levels(mask)
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError):
        raise InputError("it cannot be read as a picture. Save it as PNG.") from None
    return mask


def mask_levels(mask: bytes) -> NDArray[np.uint8 | np.uint16]:
    """(height, width, 3) red, green and blue, top row first, in the file's own 8 or 16 bits."""
    with warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(mask), formats=_FORMATS)
    if max(image.size) > MAX_SIDE:
        raise InputError(
            f"it is larger than the limit of {MAX_SIDE:,} pixels a side. Scale it down."
        )
    if image.mode[0] in "IF":
        grey = np.nan_to_num(np.asarray(image) * (65535 if image.mode == "F" else 1))
        return np.repeat(grey.clip(0, 65535).round().astype(np.uint16)[..., None], 3, axis=2)
    pixels = np.asarray(image.convert("RGBA"))
    colours, alpha = pixels[..., :3], pixels[..., 3:]
    # A paint program's layer of one colour fades by opacity: black hides, and white shows.
    if alpha.min() < 255 and ((seen := colours[alpha[..., 0] > 0]) == seen[:1]).all():
        return np.repeat(alpha if seen[:1].any() else 255 - alpha, 3, axis=2)
    return np.ascontiguousarray(colours)
