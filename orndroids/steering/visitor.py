"""Swerving round the head of a visitor to the Cube or a headset."""

import math
from typing import ClassVar

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.settings import setting
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour

LOOK_AHEAD = 1.2  # seconds
COMFORT = 1.7  # The gap that an Orn aims for, as a multiple of the least that it may leave.
_MARGIN = 3.0  # Times the force that would just do, if nothing else steered.
_SOONEST = 0.15  # Seconds allowed for a swerve that is already late.
_NOSE = 0.6  # How far a body reaches from its middle, in lengths.


class AvoidVisitor(Behaviour):
    """Swerve just hard enough to pass the visitor's head with room to spare. Every state has it."""

    listed: ClassVar[bool] = False

    priority: int = setting(1, "Above the flock's, so that it is served first.", ge=-100, le=100)
    scale: float = setting(1.0, "How much larger than life Orns are drawn.", gt=0)

    def applies_to(self, group: Group) -> bool:
        head = group.visitor
        return bool(head and head.radius and len(group.once(self, self._swerves)[0]))

    def force(self, group: Group) -> Floats:
        rows, swerves = group.once(self, self._swerves)
        forces = np.zeros_like(group.bodies.position)
        forces[rows] = swerves
        return forces.take(group.rows, axis=0)

    def _swerves(self, everyone: Group) -> tuple[np.ndarray, np.ndarray]:
        """The rows of those who are about to come too near, and their forces."""
        head = everyone.visitor
        assert head
        near = nearby(everyone, self.scale, COMFORT, LOOK_AHEAD, math.hypot(*head.velocity))
        comfort = COMFORT * least_gaps(near, self.scale)
        offset = near.position - np.array(head.position, np.float32)
        velocity = near.velocity - np.array(head.velocity, np.float32)
        nearest = np.maximum(-dots(offset, velocity) / (dots(velocity, velocity) + 1e-12), 0)
        seconds = np.minimum(nearest, LOOK_AHEAD)
        soon = offset + velocity * seconds[:, None]
        if not len(at := np.flatnonzero(dots(soon, soon) < comfort**2)):
            return at, offset[at]
        miss = offset[at] + velocity[at] * nearest[at, None]
        # A steady push of 2 d / t² has moved it by d after t seconds.
        short = comfort[at] - np.sqrt(dots(miss, miss))
        push = _MARGIN * 2 * short / np.maximum(seconds[at], _SOONEST) ** 2
        return near.rows[at], directions(near.take(at), miss, comfort[at]) * push[:, None]


def least_gaps(group: Group, scale: float) -> np.ndarray:
    """(n,) how near each Orn's middle may come to the visitor's eyes."""
    assert group.visitor
    return group.visitor.radius + _NOSE * scale * group.trait("body", "length")


def nearby(everyone: Group, scale: float, gaps: float, seconds: float, head_speed: float) -> Group:
    """All who could come within so many least gaps of the head in some seconds, and a few more.

    Not the short way round a world that wraps, since the visitor sees only one copy of it.
    """
    head, table = everyone.visitor, everyone.traits.table
    assert head
    reach = gaps * (head.radius + _NOSE * scale * float(table["body"]["length"].max()))
    reach += seconds * (float(table["motion"]["max_speed"].max()) + head_speed)
    # An axis at a time, since NumPy is slow along rows of three.
    squares = sum(np.square(everyone.bodies.position[:, i] - head.position[i]) for i in range(3))
    return everyone.take(np.flatnonzero(squares < reach**2))


def directions(group: Group, offsets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(n, 3) unit vectors along offsets in the world's plane, or any way if tiny beside `sizes`."""
    offsets = offsets * group.world.free
    if (tiny := dots(offsets, offsets) < 1e-8 * sizes**2).any():
        offsets[tiny] = group.where(tiny).random_directions("visitor")
    return offsets / np.sqrt(dots(offsets, offsets))[:, None]


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n,) dot products of (n, 3) rows."""
    return np.einsum("ij,ij->i", first, second)
