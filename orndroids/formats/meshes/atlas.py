"""Packing the textures of several materials into one, so that a mesh is drawn in one call.

Texels are copied as they are for as long as there is room, since in a palette each is a colour of
its own. When room is short, the largest textures are scaled down first.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from orndroids.formats.meshes.folder import MAX_ATLAS, MAX_TILE, resized

Wrap = Literal["repeat", "clamp", "mirror"]

_PERIODS = {"repeat": 1, "mirror": 2}
_MOST_ENLARGED = 16  # times, for a texture whose texels are drawn as sharp squares
_NARROWEST_MARGIN = 4  # pixels


@dataclass(frozen=True, eq=False)
class Texture:
    """An RGBA picture, and how it goes on past its edges along u and v."""

    image: Image.Image
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    sharp: bool = False  # whether it is magnified without blending, as pixel art is

    @property
    def size(self) -> np.ndarray:
        return np.array(self.image.size)

    @cached_property
    def solid(self) -> NDArray[np.bool_]:
        """(H, W) where it has no hole."""
        return np.asarray(self.image.getchannel("A")) >= 128

    def texels(self, along: np.ndarray, axis: int, count: int) -> np.ndarray:
        """The columns or rows, out of `count`, at some coordinates along u or v."""
        if self.wrap[axis] == "repeat":
            along = along % 1
        elif self.wrap[axis] == "mirror":
            along = 1 - abs(along % 2 - 1)
        return (along * count).clip(0, count - 1).astype(int)

    def shows(self, uv: np.ndarray) -> bool:
        """Whether there is anything but holes in the box round some coordinates."""
        width, height = self.size
        if self.solid[self.texels(uv[:, 1], 1, height), self.texels(uv[:, 0], 0, width)].any():
            return True
        low = uv.min(axis=0)
        high = np.minimum(uv.max(axis=0), np.maximum(low, 0) + 2)  # Two repeats show everything.
        columns = np.unique(self.texels(np.linspace(low[0], high[0], 4 * width), 0, width))
        rows = np.unique(self.texels(np.linspace(low[1], high[1], 4 * height), 1, height))
        return bool(self.solid[rows].any(axis=0)[columns].any())


_WHITE = Texture(Image.new("RGBA", (1, 1), "white"))


class _Tiles(NamedTuple):
    """For each texture, the stretch of it that is used, repeats and all. All are (T, 2)."""

    density: np.ndarray  # pixels to a unit of u and v
    start: np.ndarray  # in those pixels, from the texture's corner
    size: np.ndarray


def pack(
    textures: list[Texture | None], uvs: list[np.ndarray], faces: list[np.ndarray]
) -> tuple[NDArray[np.uint8] | None, list[np.ndarray]]:
    """One repeating picture for all the parts, and each part's coordinates in it."""
    if not any(textures):
        return None, uvs
    users: dict[Texture, list[int]] = {}
    uvs = list(uvs)
    for part, texture in enumerate(textures):
        users.setdefault(texture or _WHITE, []).append(part)
        if texture:
            uvs[part] = _gathered(texture, uvs[part], faces[part])
        else:
            uvs[part] = np.full_like(uvs[part], 0.5)
    first = next(iter(users))
    if len(users) == 1 and first.wrap == ("repeat", "repeat"):
        times = _enlargement(first)
        return np.asarray(first.image).repeat(times, axis=0).repeat(times, axis=1), uvs

    used = [np.vstack([uvs[part] for part in parts]) for parts in users.values()]
    low = np.array([each.min(axis=0) for each in used])
    high = np.array([each.max(axis=0) for each in used])
    largest = float(MAX_TILE)
    while True:
        tiles = _tiles(list(users), low, high, largest)
        corners = _shelved(tiles.size)
        width, height = (corners + tiles.size).max(axis=0)
        if height <= MAX_ATLAS:
            break
        largest *= 0.9

    atlas = np.full((height, width, 4), 255, np.uint8)
    for at, texture in enumerate(users):
        corner, density, start, size = (each[at] for each in (corners, *tiles))
        (left, top), (right, bottom) = corner, corner + size
        atlas[top:bottom, left:right] = _pixels(texture, density, start, size)
        for part in users[texture]:
            uvs[part] = (uvs[part] * density - start + corner) / (width, height)
    return atlas, uvs


def _gathered(texture: Texture, uv: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Coordinates that show the same, with each island of faces moved into the first repeat.

    On a sharp texture, an island within one texel goes to its middle, where nothing blends in.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = faces[:, :2].ravel(), faces[:, 1:].ravel()
    links = coo_array((np.ones(2 * len(faces)), edges), shape=(len(uv), len(uv)))
    count, islands = connected_components(links, directed=False)
    uv = uv.copy()
    for along, wrap, texels in zip(uv.T, texture.wrap, texture.size, strict=True):
        low, high = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(low, islands, along)
        np.maximum.at(high, islands, along)
        middle = (low + high)[islands] / 2
        if texture.sharp:
            centre = (np.floor(middle * texels) + 0.5) / texels
            reach = np.maximum(high[islands] - centre, centre - low[islands]) * texels
            along[:] = np.where(reach < 0.501, centre, along)
            middle = np.where(reach < 0.501, centre, middle)
        if period := _PERIODS.get(wrap):
            along -= np.floor(middle / period) * period
    return uv


def _enlargement(texture: Texture) -> int:
    """The enlargement of a sharp texture, so that blending softens only its texels' rims."""
    if not texture.sharp:
        return 1
    return int(np.clip(MAX_TILE // 2 // texture.size.max(), 1, _MOST_ENLARGED))


def _tiles(textures: list[Texture], low: np.ndarray, high: np.ndarray, largest: float) -> _Tiles:
    """Tiles from coordinates `low` to `high`, none with more area than a square of `largest`."""
    own = np.array([texture.size for texture in textures])
    density = own * np.array([[_enlargement(texture)] for texture in textures])
    pixels = np.maximum((high - low) * density, 1)
    scale = np.minimum(largest / np.sqrt(pixels.prod(axis=1, keepdims=True)), 1)
    density = density * np.minimum(scale, MAX_TILE / pixels)
    density = np.where(density > own, density // own * own, density)  # Texels stay whole.
    start = np.floor(low * density)
    size = np.ceil(high * density) - start
    # The margin keeps its neighbours out of the smaller mipmaps.
    margin = np.maximum(size.max(axis=1, keepdims=True) // 32, _NARROWEST_MARGIN)
    return _Tiles(density, start - margin, (size + 2 * margin).astype(int))


def _shelved(sizes: np.ndarray) -> np.ndarray:
    """(T, 2) the corners of rectangles laid in rows, tallest first, across the widest atlas."""
    corners = np.zeros_like(sizes)
    left = top = bottom = 0
    for tile in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[tile]
        if left + width > MAX_ATLAS:
            left, top = 0, bottom
        corners[tile] = left, top
        left, bottom = left + width, max(bottom, top + height)
    return corners


def _pixels(
    texture: Texture, density: np.ndarray, start: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """(H, W, 4) one tile."""
    width, height = np.minimum(np.ceil(density), texture.size).astype(int).tolist()
    pixels = np.asarray(resized(texture.image, (width, height)))
    for axis, count in enumerate((width, height)):
        along = (start[axis] + np.arange(size[axis]) + 0.5) / density[axis]
        pixels = pixels.take(texture.texels(along, axis, count), 1 - axis)
    return pixels
