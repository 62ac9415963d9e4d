"""Circling a target, as a bait ball mills round a diver."""

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import Length, Point, setting
from orndroids.steering.behaviour import Behaviour
from orndroids.steering.goals import Target
from orndroids.tick.group import Group

_CLOSING, _GAIN = 1.0, 2.0  # 1/s: the wished speed for each unit of gap, and how fast it is reached


class Orbit(Behaviour):
    """Keep to a hollow ball round a target, or to a ring in a plane, and circle in it."""

    target: Target = setting((0.0, 0.0, 0.0), "A point, or any other target.")
    radius: Length = setting(8.0, "To the middle of the ball's wall.", unit="units")
    thickness: Length = setting(2.0, "Of that wall, within which it is free.", unit="units")
    swirl: Point = setting(
        (0.0, 0.0, 0.0),
        "A push anticlockwise about this axis, as strong as it is long.",
        unit="units/s²",
    )

    def force(self, group: Group) -> Floats:
        offset = group.offset_to(self.target)
        distance = np.linalg.norm(offset, axis=1, keepdims=True)
        inward = offset / np.maximum(distance, 1e-9)  # zero where there is no target
        closing = (group.velocity * inward).sum(axis=1, keepdims=True)
        gap, half = distance - self.radius, self.thickness / 2
        top = group.trait("motion", "max_speed")[:, None]
        wished = np.clip((gap - gap.clip(-half, half)) * _CLOSING, -top, top)
        around = (group.velocity**2).sum(axis=1, keepdims=True) - closing**2
        centripetal = around / np.maximum(distance, self.radius)
        swirl = np.cross(inward, np.array(self.swirl, np.float32))
        return inward * (centripetal + (wished - closing) * _GAIN) + swirl
