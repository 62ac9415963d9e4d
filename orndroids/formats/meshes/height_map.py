"""Height maps: greyscale pictures and elevation data as blocks of terrain."""

import io
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from orndroids.base.errors import InputError
from orndroids.base.files import Stamp, file_stamp, real_path
from orndroids.base.frame import Floats
from orndroids.formats.meshes.asset import Asset, vertex_normals
from orndroids.formats.meshes.folder import MAX_TEXTURE, Folder, as_rgba, grey_values
from orndroids.formats.meshes.loading import naming_file

_WHITE = 65535
_LOWEST_LAND, _HIGHEST_LAND = -500, 9000  # metres
_FLAT = _WHITE // 32  # A picture whose shades differ by less would be a slab.
_GDAL_NODATA = 42113  # a TIFF tag
# Elevation models mark their gaps with these, often without saying so.
_LOW_MARKS = -9999, -32767, -32768, -99999
_HIGH_MARKS = 9999, 32767, 65535, 99999, 2**31 - 1, 2**32 - 1
_ABSURD = 1e15

_MAX_SAMPLES = 513  # along a side; a larger picture is scaled down to this
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "TGA", "WEBP", "GIF", "PPM")
_UNDERSIDE = -1.01  # just below black, so that the block has a thickness everywhere
_LONGEST_TEXTURE = 4096  # pixels along a side, as drawn


def load_heights(path: str) -> Floats:
    """(rows, columns) from -1 at the bottom of its box to 1. The top row lies toward -z."""
    return _heights(path, file_stamp(Path(path)))


def load_terrain(path: str, texture: str | None = None) -> Asset:
    """A height map as a closed block from -1 to 1: the same object until a file changes."""
    return _terrain(path, texture, file_stamp(Path(path)), file_stamp(Path(texture or path)))


@lru_cache(maxsize=8)
def _heights(path: str, _: Stamp) -> Floats:
    """The stamp is only part of the cache's key."""
    with naming_file(Path(path)):
        data = picture_bytes(path)
        image = open_picture(data)
        if min(image.size) < 2:
            raise InputError("a height map needs at least 2 pixels each way.")
        levels = _levels(image, data)
    if max(levels.shape) > _MAX_SAMPLES:
        size = [max(round(side * _MAX_SAMPLES / max(image.size)), 2) for side in image.size]
        levels = np.asarray(Image.fromarray(levels).resize(size, Image.Resampling.BILINEAR))
    return 2 * levels - 1


@lru_cache(maxsize=8)
def _terrain(path: str, texture: str | None, *_: Stamp) -> Asset:
    heights = load_heights(path)
    rows, columns = heights.shape
    z, x = np.meshgrid(np.linspace(-1, 1, rows), np.linspace(-1, 1, columns), indexing="ij")
    top = np.dstack([x, heights, z])
    sheets = [top]  # Each is a grid of points that faces out of the block.
    for edge in top[0], top[:, -1], top[-1, ::-1], top[::-1, 0]:
        sheets.append(np.stack([_at_underside(edge), edge]))
    corners = top[np.ix_([-1, 0], [0, -1])]
    sheets.append(_at_underside(corners))

    faces, count = [], 0
    for sheet in sheets:
        number = count + np.arange(sheet.size // 3).reshape(sheet.shape[:2])
        a, b, c, d = number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]
        faces.append(np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))
        count += number.size
    vertices = np.vstack([sheet.reshape(-1, 3) for sheet in sheets]).astype("f4")
    triangles = np.vstack(faces).astype("u4")
    normals = vertex_normals(vertices, triangles)
    picture = _load_texture(texture) if texture else None
    return Asset(
        vertices=vertices,
        faces=triangles,
        normals=normals,
        colours=np.ones_like(vertices) if picture else _natural_colours(vertices, normals),
        uv=(vertices[:, ::2] * 0.999 + 1) / 2,  # short of the edge, where a texture repeats
        texture=np.array(picture) if picture else None,
        coloured=True,
        two_sided=np.zeros(len(triangles), bool),
    )


def _at_underside(points: np.ndarray) -> np.ndarray:
    return points * (1, 0, 1) + (0, _UNDERSIDE, 0)


def _natural_colours(vertices: Floats, normals: Floats) -> Floats:
    """Grass that dries with height, and rock where it is steep."""
    low, high = np.array([0.27, 0.42, 0.24]), np.array([0.6, 0.58, 0.38])
    grass = low + (high - low) * (vertices[:, 1:2] + 1) / 2
    bare = np.clip((0.3 - normals[:, 1:2]) / 0.15, 0, 1)
    return (grass + ((0.5, 0.46, 0.42) - grass) * bare).astype("f4")


def _load_texture(path: str) -> Image.Image:
    """A picture to lay over a height map."""
    with naming_file(Path(path)):
        image = as_rgba(open_picture(picture_bytes(path)), _LONGEST_TEXTURE)
    image.putalpha(255)
    return image


def picture_bytes(path: str) -> bytes:
    """The contents of a picture's file, within the limit of size."""
    file = real_path(Path(path))
    if not file.is_file():
        raise InputError("there is no such picture. Check the path.")
    data = Folder(file).read(file)
    if not data:
        raise InputError("the file is empty. Save it again.")
    return data


def open_picture(data: bytes) -> ImageFile.ImageFile:
    """A picture in any usual format, refused if it is too large before it is decoded."""
    too_large = InputError(
        f"it is larger than the limit of {MAX_TEXTURE + 1:,} pixels a side. Scale it down."
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(io.BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        if data.startswith((b"II", b"MM")):
            raise InputError(
                "this kind of TIFF cannot be read. Save it with one band of 16 or 32 bits, "
                "as with: gdal_translate -b 1 -ot Float32"
            ) from None
        raise InputError("it is not a picture. Save it as PNG, TIFF or JPEG.") from None
    if max(image.size) > MAX_TEXTURE + 1:
        raise too_large
    return image


# What a height map's numbers mean: shades from black to white, or elevations with gaps


def _levels(image: ImageFile.ImageFile, data: bytes) -> np.ndarray:
    """(rows, columns) from 0 to 1, for a picture and its file's bytes. A gap is at 0."""
    values = grey_values(image)
    if values is None:  # Pillow reads it in 8 bits.
        values = _deep_colour(image, data)
        shades, white = np.asarray(image.convert("L")), 255
    else:
        shades, white = values, _WHITE
    known = _declared(image, shades)
    if values is not None:
        if values.dtype != np.uint16:  # These have no white.
            return _stretched(values, _without_marks(values, known))
        if elevations := _elevations(values, known):
            return _stretched(*elevations)
    return np.where(known, shades, 0).astype(np.float32) / white


def _deep_colour(image: ImageFile.ImageFile, data: bytes) -> np.ndarray | None:
    """The first channel of a PNG that has several of 16 bits. Pillow keeps only the high bytes."""
    low_bytes = {"RGB;16B": ("RGB;16L", 0), "RGBA;16B": ("RGBA;16L", 0), "LA;16B": ("RGBA", 1)}
    if image.format != "PNG":
        return None
    tile = image.tile[0]
    if tile.args not in low_bytes:
        return None
    layout, channel = low_bytes[str(tile.args)]
    again = Image.open(io.BytesIO(data))
    again.tile = [tile._replace(args=layout)]
    high, low = np.asarray(image.getchannel(0)), np.asarray(again.getchannel(channel))
    return high.astype(np.uint16) << 8 | low


def _declared(image: Image.Image, values: np.ndarray) -> np.ndarray:
    """Where there are numbers, other than the one that a GeoTIFF names for its gaps."""
    from PIL.TiffImagePlugin import TiffImageFile

    known = np.isfinite(values)
    if isinstance(image, TiffImageFile):
        with suppress(KeyError, ValueError):
            known &= values != float(image.tag_v2[_GDAL_NODATA])
    _check_any(known)
    return known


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
        if (land & (signed < 0)).sum() == 1:  # A lone -1 is a mark too.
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


def _check_any(known: np.ndarray) -> None:
    if not known.any():
        raise InputError('it has no heights: every pixel says "no data". Export another area.')
