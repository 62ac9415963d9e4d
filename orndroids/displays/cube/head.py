"""The viewer's head in the room."""

import math
from dataclasses import dataclass, field

import numpy as np

from orndroids.displays.cube.walls.layout import Array


@dataclass(frozen=True, eq=False)
class Head:
    """The point between the eyes, in metres, and the turn from facing −z upright."""

    position: Array
    rotation: Array = field(default_factory=lambda: np.eye(3))

    def eye(self, side: int, separation: float) -> Array:
        """The left eye for a side of −1, the right for 1, and the point between for 0."""
        return self.position + side * separation / 2 * self.rotation[:, 0]


def yaw_pitch_roll(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """A 3×3 rotation that multiplies columns, from degrees.

    For one who faces −z, positive angles turn right, look up and lean right.
    """
    return _about(1, -yaw) @ _about(0, pitch) @ _about(2, -roll)


def _about(axis: int, degrees: float) -> Array:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return np.roll([[1.0, 0, 0], [0, cos, -sin], [0, sin, cos]], axis, axis=(0, 1))
