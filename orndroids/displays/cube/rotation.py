"""Turns, as 3×3 matrices that multiply columns: `turned = rotation @ direction`."""

import math

import numpy as np
from numpy.typing import NDArray


def yaw_pitch_roll(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> NDArray[np.float64]:
    """From degrees. For one who faces −z, positive angles turn right, look up and lean right."""
    return _about(1, -yaw) @ _about(0, pitch) @ _about(2, -roll)


def _about(axis: int, degrees: float) -> NDArray[np.float64]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1.0, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, axis=(0, 1))
