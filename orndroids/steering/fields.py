"""Behaviours that follow a field: a flow, or a scent."""

import math

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.orientation import from_heading, rotate
from orndroids.base.settings import Length, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.orns.group import Group
from orndroids.senses.expressions import Amount, evaluate, finite_or_zero
from orndroids.steering.behaviour import Behaviour
from orndroids.world.scent import ScentName


class Flow(Behaviour):
    """Come to match a flow field's velocity.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Flow(velocity=("-z", 0, "x"))])
    """

    weight: float = setting(2.0, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    velocity: tuple[Amount, Amount, Amount] = setting(
        ..., 'Numbers or expressions, such as ["-z", 0, "x"] for a whirlpool.', unit="units/s"
    )

    def force(self, group: Group) -> Floats:
        parts = [evaluate(part, group, str(axis)) for axis, part in enumerate(self.velocity)]
        return finite_or_zero(np.stack(parts, axis=1)) - group.velocity


class FollowScent(Behaviour):
    """Smell ahead to either side, and turn toward where a scent is stronger.

    Examples
    --------
    >>> scene = Scene(scents={"trail": {}}, steering=["cruise", FollowScent(scent="trail")])
    """

    weight: float = setting(12.0, "How strongly.", unit="units/s²", ge=-MAX_WEIGHT, le=MAX_WEIGHT)
    scent: ScentName = setting(..., "A name in `scents`.")
    reach: Length = setting(2.0, "How far ahead it smells.", unit="units")
    angle: float = setting(35.0, "How far to either side.", unit="°", gt=0, le=90)
    threshold: float = setting(0.05, "Much fainter levels hardly turn it.", ge=1e-6, le=1e9)

    def force(self, group: Group) -> Floats:
        orientation = from_heading(group.heading, group.world.settings.plane)
        right = rotate(orientation, (0, 0, 1))
        if group.world.dimensions == 2:
            sides = np.array([right, -right])
        else:
            up = rotate(orientation, (0, 1, 0))
            sides = np.array([right, -right, up, -up])
        angle = math.radians(self.angle)
        directions = math.cos(angle) * group.heading + math.sin(angle) * sides
        probes = group.position + self.reach * directions
        levels = group.smell(self.scent, probes.reshape(-1, 3)).reshape(len(sides), -1, 1)
        # By Weber's law, it responds to the difference as a share of the whole.
        return (sides * levels).sum(axis=0) / (levels.sum(axis=0) + self.threshold)
