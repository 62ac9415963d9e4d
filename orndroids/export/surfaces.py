"""Meshes and colours as 3D tools take them."""

import io
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from orndroids.core.frame import Floats
from orndroids.models import Asset, Body

Colour = tuple[float, ...]  # in linear light
WHITE = 1.0, 1.0, 1.0


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles of one material, whose colour is multiplied by `shades` and by `texture`."""

    points: Floats  # (P, V, 3): the first pose is at rest, and any others are a loop of movement
    normals: Floats  # (P, V, 3)
    triangles: NDArray[np.uint32]  # (T, 3)
    colour: Colour = WHITE
    tint: float = 0.0  # how much of its Orn's colour it takes instead
    shades: Floats | None = None  # (V, 3), in linear light
    uv: Floats | None = None  # (V, 2), from the top left
    texture: NDArray[np.uint8] | None = None  # (H, W, 4), in sRGB; alpha under 128 is a hole
    two_sided: bool = False

    @cached_property
    def has_holes(self) -> bool:
        return self.texture is not None and bool(self.texture[..., 3].min() < 128)

    @cached_property
    def plain(self) -> "Surface":
        """The same, all of one colour."""
        return replace(self, shades=None, uv=None, texture=None)

    def painted(self, packed: int) -> Colour:
        """Its material's colour on an Orn whose own is given as packed RGBA bytes."""
        return _mixed(self.colour, int(packed), self.tint)

    def png(self) -> bytes:
        """The texture as a file's bytes."""
        assert self.texture is not None
        Image.fromarray(self.texture).save(file := io.BytesIO(), "PNG")
        return file.getvalue()


def model_surface(model: Asset | Body, points: NDArray, normals: NDArray) -> Surface:
    """A user's model in its own colours, in some poses."""
    return Surface(
        points,
        normals,
        model.faces,
        shades=None if (model.colours == 1).all() else linear(model.colours).astype("f4"),
        uv=None if model.texture is None else model.uv,
        texture=model.texture,
        two_sided=bool(np.any(model.two_sided)),
    )


@lru_cache(maxsize=4096)
def _mixed(own: Colour, packed: int, tint: float) -> Colour:
    orn = linear(np.array([packed], np.uint32).view(np.uint8)[:3] / 255)
    return tuple((tint * orn + np.multiply(own, 1 - tint)).round(5).tolist())


def linear(colour: ArrayLike) -> NDArray[np.float64]:
    """Linear light from sRGB, both from 0 to 1."""
    colour = np.asarray(colour, float)
    return np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
