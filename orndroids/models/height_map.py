"""Height maps: greyscale pictures as blocks of terrain."""

import io
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from orndroids.core.errors import InputError
from orndroids.core.files import real_path
from orndroids.core.frame import Floats
from orndroids.models.asset import Asset, vertex_normals
from orndroids.models.elevation import levels_of
from orndroids.models.folder import Folder, Stamp, stamp
from orndroids.models.limits import MAX_TEXTURE
from orndroids.models.loading import blaming
from orndroids.models.pictures import as_rgba

MAX_SAMPLES = 513  # along a side; a larger picture is scaled down to this
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "TGA", "WEBP", "GIF", "PPM")
_UNDERSIDE = -1.01  # just below black, so that the block has a thickness everywhere
_LONGEST_TEXTURE = 4096  # pixels along a side, as drawn


def load_heights(path: str) -> Floats:
    """(rows, columns) from -1 at the bottom of its box to 1. The top row lies toward -z."""
    return _heights(path, stamp(Path(path)))


def load_terrain(path: str, texture: str | None = None) -> Asset:
    """A height map as a closed block from -1 to 1: the same object until a file changes."""
    return _terrain(path, texture, stamp(Path(path)), stamp(Path(texture or path)))


def load_texture(path: str) -> Image.Image:
    """A picture to lay over a height map."""
    with blaming(Path(path)):
        image = as_rgba(_picture(_read(path)), _LONGEST_TEXTURE)
    image.putalpha(255)
    return image


def _read(path: str) -> bytes:
    file = real_path(Path(path))
    if not file.is_file():
        raise InputError("there is no such picture. Check the path.")
    if not (data := Folder(file).read(file)):
        raise InputError("the file is empty. Save it again.")
    return data


def _picture(data: bytes) -> Image.Image:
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


@lru_cache(maxsize=8)
def _heights(path: str, _: Stamp) -> Floats:
    with blaming(Path(path)):
        image = _picture(data := _read(path))
        if min(image.size) < 2:
            raise InputError("a height map needs at least 2 pixels each way.")
        levels = levels_of(image, data)
    if max(levels.shape) > MAX_SAMPLES:
        size = [max(round(side * MAX_SAMPLES / max(image.size)), 2) for side in image.size]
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
        sheets.append(np.stack([edge * (1, 0, 1) + (0, _UNDERSIDE, 0), edge]))
    sheets.append(top[[-1, 0]][:, [0, -1]] * (1, 0, 1) + (0, _UNDERSIDE, 0))

    faces, count = [], 0
    for sheet in sheets:
        number = count + np.arange(sheet.size // 3).reshape(sheet.shape[:2])
        a, b, c, d = number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]
        faces.append(np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3))
        count += number.size
    vertices = np.vstack([sheet.reshape(-1, 3) for sheet in sheets]).astype("f4")
    triangles = np.vstack(faces).astype("u4")
    normals = vertex_normals(vertices, triangles)
    picture = load_texture(texture) if texture else None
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


def _natural_colours(vertices: Floats, normals: Floats) -> Floats:
    """Grass that dries with height, and rock where it is steep."""
    low, high = np.array([0.27, 0.42, 0.24]), np.array([0.6, 0.58, 0.38])
    grass = low + (high - low) * (vertices[:, 1:2] + 1) / 2
    bare = np.clip((0.3 - normals[:, 1:2]) / 0.15, 0, 1)
    return (grass + ((0.5, 0.46, 0.42) - grass) * bare).astype("f4")
