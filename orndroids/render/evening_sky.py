"""The colours of the sky a few minutes after sunset, and its clouds, as textures' pixels."""

import numpy as np
from numpy.typing import NDArray

from orndroids.render.marsh_layout import tiling_noise
from orndroids.render.themes import srgb

# By degrees of elevation: the clear sky toward the sun, 40°, 90° and 180° from it.
_BEARINGS = 0, 40, 90, 180
_CLEAR = {
    0.0: ("#cf8662", "#b0857e", "#8b7f92", "#666f90"),
    1.5: ("#f2a263", "#d69b7e", "#a88c94", "#6f7598"),
    4.0: ("#fbc283", "#e8b590", "#c3a09b", "#8d83a3"),
    8.0: ("#f0d1a8", "#dcc1ab", "#c0abaa", "#b496a8"),
    13.0: ("#cdc5bb", "#bebab9", "#aaa7b4", "#a899b2"),
    20.0: ("#a4b0c1", "#9ba8bd", "#8f9bb6", "#8b91b3"),
    32.0: ("#849cbb", "#7e96b7", "#758bb0", "#6e80aa"),
    55.0: ("#607ca9", "#5e7aa7", "#5a75a3", "#5670a0"),
    90.0: ("#4d6999",) * 4,
}
_TABLE_PIXELS = 64


def sky_table() -> NDArray[np.float32]:
    """(64, 64, 3) sRGB, by the root of the elevation's sine and by the angle from the sun."""
    colours = np.array([[srgb(colour) for colour in row] for row in _CLEAR.values()])
    up = _smooth_weights(np.sqrt(np.sin(np.radians(list(_CLEAR)))), 0.025)
    around = _smooth_weights(np.array(_BEARINGS) / 180, 0.07)
    return np.einsum("ie,jb,ebc->ijc", up, around, colours).astype("f4", order="C")


def _smooth_weights(knots: NDArray, blur: float) -> NDArray:
    """Each knot's weight at each pixel. Straight lines between knots would show as bands."""
    places = np.linspace(0, 1, _TABLE_PIXELS)
    straight = np.array([np.interp(places, knots, each) for each in np.eye(len(knots))]).T
    near = np.exp(-0.5 * ((places[:, None] - places) / blur) ** 2)
    return near @ straight / near.sum(axis=1, keepdims=True)


def clouds() -> NDArray:
    """(512, 512, 2) that tile, from 0 to 1: the cover of cloud, and its sunlit part."""
    cloud = tiling_noise(512, 0.98, 11)
    cover = _ramp(cloud, 0.25, 2.0)
    # The sun is under the clouds, and catches the edges that face it.
    facing = _ramp(cloud - np.roll(cloud, 5, axis=0), -0.2, 1.0)
    lit = _ramp(cloud, -0.3, 1.1) * facing * (1 - 0.6 * cover)
    return np.dstack([cover, lit])


def _ramp(values: NDArray, low: float, high: float) -> NDArray:
    share = ((values - low) / (high - low)).clip(0, 1)
    return share**2 * (3 - 2 * share)
