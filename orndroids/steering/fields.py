"""Following a field: a flow, or a scent."""

import math

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.orientation import from_heading, rotate
from orndroids.base.settings import Length, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.orns.group import Group
from orndroids.senses.expressions import Amount, evaluate
from orndroids.steering.behaviour import Behaviour
from orndroids.world.scent import ScentName


def _finite(values: np.ndarray) -> np.ndarray:
    """Where an expression has no value, as at the eye of a whirlpool, it counts as 0."""
    return np.where(np.abs(values) < 1e9, values, 0)


class Flow(Behaviour):
    """Come to match a flow field's velocity."""

    weight: float = setting(2.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    velocity: tuple[Amount, Amount, Amount] = setting(
        ..., 'Numbers or expressions, such as ["-z", 0, "x"] for a whirlpool.', unit="units/s"
    )

    def force(self, group: Group) -> Floats:
        parts = [evaluate(part, group, str(axis)) for axis, part in enumerate(self.velocity)]
        return _finite(np.stack(parts, axis=1)) - group.velocity


class FollowScent(Behaviour):
    """Smell ahead to either side, and turn toward where a scent is stronger."""

    weight: float = setting(12.0, "How strongly.", unit="units/s²", ge=-MAX_WEIGHT, le=MAX_WEIGHT)
    scent: ScentName = setting(..., "A name in `scents`.")
    reach: Length = setting(2.0, "How far ahead it smells.", unit="units")
    angle: float = setting(35.0, "How far to either side.", unit="°", gt=0, le=90)
    threshold: float = setting(0.05, "Much fainter levels hardly turn it.", ge=1e-6, le=1e9)

    def force(self, group: Group) -> Floats:
        orientation = from_heading(group.heading, group.world.settings.plane)
        axes = [(0, 0, 1), (0, 1, 0)][: group.world.dimensions - 1]
        sides = np.array([sign * rotate(orientation, axis) for axis in axes for sign in (1, -1)])
        angle = math.radians(self.angle)
        probes = group.position + self.reach * (
            math.cos(angle) * group.heading + math.sin(angle) * sides
        )
        levels = group.smell(self.scent, probes.reshape(-1, 3)).reshape(len(sides), -1, 1)
        # By Weber's law, it answers the difference as a share of the whole.
        return (sides * levels).sum(axis=0) / (levels.sum(axis=0) + self.threshold)
