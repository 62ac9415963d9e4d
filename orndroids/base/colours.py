"""Colours as numbers from 0 to 1: in sRGB, as files and screens have them, or in linear light."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def srgb(colour: str) -> NDArray[np.float64]:
    """The three numbers of a colour written #rrggbb."""
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255


def to_linear(colour: ArrayLike) -> NDArray:
    """Linear light from sRGB, in the same precision."""
    levels = np.asarray(colour)
    return np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92)


def to_srgb(light: NDArray) -> NDArray:
    """The reverse of `to_linear`."""
    return np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
