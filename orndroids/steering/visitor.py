"""Swerving round the head of a visitor to the Cube or a headset."""

import math
from typing import ClassVar

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.settings import setting
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour

_LOOK_AHEAD = 1.2  # seconds
_COMFORT = 1.7  # The gap that an Orn aims for, as a multiple of the least that it may leave.
_MARGIN = 3.0  # Times the force that would just do, if nothing else steered.
_SOONEST = 0.15  # Seconds allowed for a swerve that is already late.
_NOSE = 0.6  # How far a body reaches from its middle, in lengths.


class AvoidVisitor(Behaviour):
    """Swerve just hard enough to pass the visitor's head with room to spare. Every state has it."""

    listed: ClassVar[bool] = False

    priority: int = setting(1, "Above the flock's, so it gets max_force first.", ge=-100, le=100)
    scale: float = setting(1.0, "How much larger than life Orns are drawn.", gt=0)

    def applies_to(self, group: Group) -> bool:
        head = group.visitor
        if head is None or not head.radius:
            return False
        rows, _ = group.once(self, self._swerves)
        return len(rows) > 0

    def force(self, group: Group) -> Floats:
        rows, swerves = group.once(self, self._swerves)
        forces = np.zeros_like(group.bodies.position)
        forces[rows] = swerves
        return forces.take(group.rows, axis=0)

    def _swerves(self, everyone: Group) -> tuple[np.ndarray, np.ndarray]:
        """The rows of those who are about to come too near, and their forces."""
        head = everyone.visitor
        assert head
        near = nearby(everyone, self.scale, _COMFORT, _LOOK_AHEAD, math.hypot(*head.velocity))
        comfort = _COMFORT * least_gaps(near, self.scale)
        offset = near.position - np.array(head.position, np.float32)
        velocity = near.velocity - np.array(head.velocity, np.float32)
        # Seconds until each passes closest to the head.
        closest = np.maximum(-dots(offset, velocity) / (dots(velocity, velocity) + 1e-12), 0)
        seconds = np.minimum(closest, _LOOK_AHEAD)
        soon = offset + velocity * seconds[:, None]
        swerving = np.flatnonzero(dots(soon, soon) < comfort**2)
        if not len(swerving):
            return swerving, offset[swerving]
        miss = offset[swerving] + velocity[swerving] * closest[swerving, None]
        shortfall = comfort[swerving] - np.sqrt(dots(miss, miss))
        # A steady push of 2 d / t² has moved it by d after t seconds.
        push = _MARGIN * 2 * shortfall / np.maximum(seconds[swerving], _SOONEST) ** 2
        away = directions(near.take(swerving), miss, comfort[swerving])
        return near.rows[swerving], away * push[:, None]


def least_gaps(group: Group, scale: float) -> np.ndarray:
    """(n,) how near each Orn's middle may come to the visitor's eyes."""
    assert group.visitor
    return group.visitor.radius + _NOSE * scale * group.trait("body", "length")


def nearby(everyone: Group, scale: float, gaps: float, seconds: float, head_speed: float) -> Group:
    """All who could come within `gaps` times their least gap of the head in some seconds.

    It may include a few more. Distances do not wrap, since the visitor sees one copy of the world.
    """
    head, table = everyone.visitor, everyone.traits.table
    assert head
    reach = gaps * (head.radius + _NOSE * scale * float(table["body"]["length"].max()))
    reach += seconds * (float(table["motion"]["max_speed"].max()) + head_speed)
    # An axis at a time, since NumPy is slow along rows of three.
    position = everyone.bodies.position
    squares = sum(np.square(position[:, axis] - head.position[axis]) for axis in range(3))
    return everyone.take(np.flatnonzero(squares < reach**2))


def directions(group: Group, offsets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(n, 3) unit vectors along offsets in the world's plane, or random if tiny beside `sizes`."""
    offsets = offsets * group.world.free
    tiny = dots(offsets, offsets) < 1e-8 * sizes**2
    if tiny.any():
        offsets[tiny] = group.where(tiny).random_directions("visitor")
    return offsets / np.sqrt(dots(offsets, offsets))[:, None]


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n,) dot products of (n, 3) rows."""
    return np.einsum("ij,ij->i", first, second)
