"""What a height map's numbers mean: shades from black to white, or elevations with gaps."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from orndroids.core.errors import InputError
from orndroids.models.pictures import grey_values

_WHITE = 65535
_LOWEST_LAND, _HIGHEST_LAND = -500, 9000  # metres
_FLAT = _WHITE // 32  # A picture whose shades differ by less would be a slab.
_GDAL_NODATA = 42113  # a TIFF tag
# Elevation models mark their gaps with these, often without saying so.
_LOW_MARKS = -9999, -32767, -32768, -99999
_HIGH_MARKS = 9999, 32767, 65535, 99999, 2**31 - 1, 2**32 - 1
_ABSURD = 1e15


def levels_of(image: Image.Image, data: bytes) -> np.ndarray:
    """(rows, columns) from 0 to 1, for a picture and its file's bytes. A gap is at 0."""
    values = grey_values(image)
    if values is None:
        deep = _deep_colour(image, data)
        shades = np.asarray(image.convert("L"))
        known = _declared(image, shades)
        if deep is not None and (heights := _elevations(deep, known)) is not None:
            return _stretched(*heights)
        return np.where(known, shades, 0).astype(np.float32) / 255
    known = _declared(image, values)
    if values.dtype != np.uint16:  # These have no white.
        return _stretched(values, _without_marks(values, known))
    if (heights := _elevations(values, known)) is not None:
        return _stretched(*heights)
    return np.where(known, values, 0).astype(np.float32) / _WHITE


def _deep_colour(image: Image.Image, data: bytes) -> np.ndarray | None:
    """The first channel of a PNG that has several of 16 bits. Pillow keeps only the high bytes."""
    low_bytes = {"RGB;16B": ("RGB;16L", 0), "RGBA;16B": ("RGBA;16L", 0), "LA;16B": ("RGBA", 1)}
    if not isinstance(image, PngImageFile) or (tile := image.tile[0]).args not in low_bytes:
        return None
    layout, channel = low_bytes[str(tile.args)]
    again = Image.open(io.BytesIO(data))
    again.tile = [tile._replace(args=layout)]
    high, low = np.asarray(image.getchannel(0)), np.asarray(again.getchannel(channel))
    return high.astype(np.uint16) << 8 | low


def _declared(image: Image.Image, values: np.ndarray) -> np.ndarray:
    """Where there are numbers, other than the one that a GeoTIFF names for its gaps."""
    known = np.isfinite(values)
    if isinstance(image, TiffImageFile):
        with suppress(KeyError, ValueError):
            known &= values != float(image.tag_v2[_GDAL_NODATA])
    _check_any(known)
    return known


def _check_any(known: np.ndarray) -> None:
    if not known.any():
        raise InputError('it has no heights: every pixel says "no data". Export another area.')


def _elevations(values: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The heights in 16 bits and where they are known, or None if they are a picture's shades."""
    present = np.zeros(_WHITE + 1, bool)
    present[values[known]] = True
    found = np.flatnonzero(present)
    if len(found) > 1 and (found[-1] < _HIGHEST_LAND or found[-1] - found[0] < _FLAT):
        return values, known
    # Metres again, if all the bright pixels are marks, or heights below zero that lost their sign.
    # A drawing of walls on a floor is as dark and as bright, but has few shades.
    signed = found.astype(np.uint16).view(np.int16)
    marks = np.isin(signed, (*_LOW_MARKS, *_HIGH_MARKS))
    land = (signed >= _LOWEST_LAND) & (signed < _HIGHEST_LAND)
    if (marks | land).all() and (land & (signed >= 0)).sum() > 4:
        if (land & (signed < 0)).sum() == 1:
            marks |= found == _WHITE
        return values.view(np.int16), known & ~np.isin(values, found[marks], kind="sort")
    return None


def _without_marks(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Where there are heights. A value that could be one is a mark only if it is far from all."""
    known = known & (values > -_ABSURD) & (values < _ABSURD)
    for mark in sorted(_LOW_MARKS):
        if values.min(where=known, initial=0) == mark:
            known &= values != mark
    _check_any(known)
    heights = values[known]
    low, high = heights.min().item(), heights.max().item()
    if high in _HIGH_MARKS and _far(high, heights[heights < high]):
        known &= values < high
        heights = values[known]
    if (low == -999 or low < -9999) and _far(low, heights[heights > low]):
        known &= values > low
    return known


def _far(value: float, others: np.ndarray) -> bool:
    """Whether the others vary, but by less than their distance from a value."""
    if not len(others):
        return False
    low, high = others.min().item(), others.max().item()
    return 0 < high - low < max(low - value, value - high)


def _stretched(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """From 0 at the least to 1 at the most."""
    above = values - values[known].min()
    if above.dtype == np.int32:
        above = above.view(np.uint32)  # The difference may be too large for a sign.
    levels = above.astype(np.float32, copy=False)
    levels[~known] = 0
    levels /= levels.max() or 1
    return levels
