"""Turns, as 3×3 matrices that multiply columns: `turned = rotation @ direction`."""

import math

import numpy as np
from numpy.typing import NDArray


def yaw_pitch_roll(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> NDArray[np.float64]:
    """From degrees. For one who faces −z, positive angles turn right, look up and lean right."""
    return _about(1, -yaw) @ _about(0, pitch) @ _about(2, -roll)


def pointing_along(direction: NDArray[np.float64]) -> NDArray[np.float64]:
    """The turn, with no roll, that takes −z to a direction."""
    x, y, z = direction
    return yaw_pitch_roll(*np.degrees([math.atan2(x, -z), math.atan2(y, math.hypot(x, z))]))


def part_of(rotation: NDArray[np.float64], share: float) -> NDArray[np.float64]:
    """So much of a turn, about the same axis."""
    axis = np.linalg.svd(rotation - np.eye(3))[2][-1]  # What the turn leaves where it is.
    cross = np.cross(np.eye(3), axis)
    angle = share * math.atan2(np.sum(cross * rotation), np.trace(rotation) - 1)
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def _about(axis: int, degrees: float) -> NDArray[np.float64]:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1.0, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, axis=(0, 1))
