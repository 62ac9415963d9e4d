"""Packing the textures of several materials into one, so that a model is drawn in one call."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from orndroids.models.limits import ATLAS

Wrap = Literal["repeat", "clamp", "mirror"]


@dataclass(frozen=True, eq=False)
class Texture:
    """An RGBA picture, and how it goes on past its edges along u and v."""

    image: Image.Image
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")


_WHITE = Texture(Image.new("RGBA", (1, 1), "white"))


def pack(
    textures: list[Texture | None], uvs: list[np.ndarray]
) -> tuple[NDArray[np.uint8] | None, list[np.ndarray]]:
    """One repeating picture for all the parts, and each part's coordinates in it."""
    if not any(textures):
        return None, uvs
    users: dict[Texture, list[int]] = {}
    for part, texture in enumerate(textures):
        users.setdefault(texture or _WHITE, []).append(part)
    first = next(iter(users))
    if len(users) == 1 and first.wrap == ("repeat", "repeat"):
        return np.array(first.image), uvs

    across = math.ceil(math.sqrt(len(users)))
    cell = min(max(64, *(max(texture.image.size) for texture in users)), ATLAS // across)
    atlas = np.full((math.ceil(len(users) / across) * cell, across * cell, 4), 255, np.uint8)
    uvs = list(uvs)
    for place, (texture, parts) in enumerate(users.items()):
        # A cell holds the stretch of the texture that is used, repeats and all, with a margin
        # that keeps its neighbours out of the smaller mipmaps.
        used = np.vstack([uvs[part] for part in parts])
        low, high = (used.min(axis=0), used.max(axis=0)) if len(used) else (np.zeros(2),) * 2
        margin = np.maximum(high - low, 1e-3) / 30
        low, span = low - margin, high - low + 2 * margin
        left, top = corner = cell * np.array([place % across, place // across])
        atlas[top : top + cell, left : left + cell] = _stretch(texture, low, span, cell)
        for part in parts:
            uvs[part] = (corner + (uvs[part] - low) / span * cell) / atlas.shape[1::-1]
    return atlas, uvs


def _stretch(texture: Texture, low: np.ndarray, span: np.ndarray, cell: int) -> np.ndarray:
    """(cell, cell, 4) the texture from coordinates `low` to `low + span`."""
    width, height = size = np.minimum(np.ceil(cell / span), texture.image.size).astype(int)
    pixels = np.asarray(texture.image.resize((int(width), int(height))))
    for axis, wrap in enumerate(texture.wrap):
        along = low[axis] + span[axis] * (np.arange(cell) + 0.5) / cell
        along = {"repeat": along % 1, "clamp": along, "mirror": 1 - abs(along % 2 - 1)}[wrap]
        pixels = pixels.take((along.clip(0, 1) * size[axis]).astype(int), 1 - axis, mode="clip")
    return pixels
