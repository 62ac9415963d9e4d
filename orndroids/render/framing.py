"""Where the orbit camera stands, so that a world fills the picture. Lengths are in its radii."""

import math

import numpy as np

from orndroids.core.frame import Stage
from orndroids.render.themes import THEMES

# Half the picture's shorter side, by plane and by whether the edges wrap. A soft edge turns Orns
# back before they reach it, while a wrapping cube is full to its corners.
_HALF_SIDES = {("none", False): 0.93, ("none", True): 1.62, ("xy", False): 0.95, ("xy", True): 1.08}
_ANGLES = np.linspace(0, math.tau, 48, endpoint=False)
_DISC = np.cos(_ANGLES), np.sin(_ANGLES)
_SQUARE = np.array([1.05, 1.05]), np.array([-1.05, 1.05])  # its right side, with a margin
_MARGIN = 1.06


def field_of_view(stage: Stage) -> float:
    """In degrees. A longer lens keeps the far side of a level world nearly as large as the near."""
    return stage.look.field_of_view or (20.0 if stage.plane == "xz" else 40.0)


def starting_elevation(stage: Stage, aspect: float | None) -> float:
    """In degrees. A level world is tilted until it is about the shape of the picture."""
    if stage.look.elevation is not None:
        return stage.look.elevation
    wraps = stage.edges == "wrap"
    if stage.plane == "xz":
        tilt = math.degrees(math.asin(min(1 / (aspect or 16 / 9), 1)))
        return min(max(tilt, 30) + 4, 85) if wraps else min(max(tilt, 30), 70)
    return 0 if stage.plane == "xy" else 20 if wraps else THEMES[stage.look.theme].elevation


def fit(stage: Stage, elevation: float, aspect: float | None) -> tuple[float, float]:
    """Half the picture's shorter side at the target, and how far below the centre to aim.

    With no `aspect`, it fits a square, and so any picture.
    """
    wraps = stage.edges == "wrap"
    if stage.outline:
        right, above, near = _outline(stage)
    elif stage.plane == "xz":
        (right, near), above = _SQUARE if wraps else _DISC, np.zeros(1)
    else:
        return _HALF_SIDES[stage.plane, wraps], 0.0
    sine, cosine = math.sin(math.radians(elevation)), math.cos(math.radians(elevation))
    up, closer = above * cosine - near * sine, above * sine + near * cosine
    lens = math.tan(math.radians(field_of_view(stage) / 2))
    wide, high = lens * max(aspect or 1, 1), lens / min(aspect or 1, 1)
    # The camera backs away until the outline is inside the top, bottom and sides of its frustum.
    top, bottom = (up + high * closer).max(), (high * closer - up).max()
    distance = max((top + bottom) / (2 * high), (abs(right) / wide + closer).max())
    return float(distance * lens), float(bottom - top) / 2


def _outline(stage: Stage) -> np.ndarray:
    """(3, K) how far its points are to the right, up and near at the start, with a margin."""
    x, y, z = np.transpose(stage.outline) / (stage.size / 2) * _MARGIN
    azimuth = math.radians(stage.look.azimuth)
    sine, cosine = math.sin(azimuth), math.cos(azimuth)
    return np.array([x * cosine - z * sine, y, x * sine + z * cosine])
