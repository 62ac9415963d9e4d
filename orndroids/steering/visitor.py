"""Swerving round the head of a visitor to the Cube or a headset."""

from typing import ClassVar

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import setting
from orndroids.steering.behaviour import MAX_WEIGHT, Behaviour
from orndroids.tick.group import Group

LOOK_AHEAD = 1.2  # seconds
COMFORT = 1.7  # The gap that an Orn aims for, as a multiple of the least that it may leave.
_SOONEST = 0.15  # Seconds allowed for a swerve that is already late.
_NOSE = 0.6  # How far a body reaches from its middle, in lengths.


class AvoidVisitor(Behaviour):
    """Swerve just hard enough to pass the visitor's head with room to spare. Every state has it."""

    listed: ClassVar[bool] = False

    weight: float = setting(3.0, "1 would just do, if nothing else steered.", ge=0, le=MAX_WEIGHT)
    priority: int = setting(1, "Above the flock's, so that it is served first.", ge=-100, le=100)
    scale: float = setting(1.0, "How much larger than life Orns are drawn.", gt=0)

    def applies_to(self, group: Group) -> bool:
        return group.visitor is not None and group.visitor.radius > 0

    def force(self, group: Group) -> Floats:
        head, forces = group.visitor, np.zeros((len(group), 3), np.float32)
        assert head
        fastest = group.trait("motion", "max_speed") + np.float32(np.linalg.norm(head.velocity))
        comfort = COMFORT * least_gaps(group, self.scale)
        places = within(group, comfort + LOOK_AHEAD * fastest)
        near, comfort = group.take(places), comfort[places]

        offset, velocity = near.position - head.position, near.velocity - head.velocity
        seconds = np.clip(-dots(offset, velocity) / (dots(velocity, velocity) + 1e-12), 0, None)
        miss, seconds = offset + velocity * seconds[:, None], np.minimum(seconds, LOOK_AHEAD)
        soon = np.linalg.norm(offset + velocity * seconds[:, None], axis=1) < comfort
        short = (comfort - np.linalg.norm(miss, axis=1)) * soon
        # A steady push of 2 d / t² has moved it by d after t seconds.
        push = 2 * short / np.maximum(seconds, _SOONEST) ** 2
        forces[places] = directions(near, miss, comfort) * push[:, None]
        return forces


def least_gaps(group: Group, scale: float) -> np.ndarray:
    """(n,) how near each Orn's middle may come to the visitor's eyes."""
    assert group.visitor
    return group.visitor.radius + _NOSE * scale * group.trait("body", "length")


def within(group: Group, distances: np.ndarray) -> np.ndarray:
    """The places in the group of those who are within (n,) distances of the visitor.

    Not the short way round a world that wraps, since the visitor sees only one copy of it.
    """
    assert group.visitor
    offset = group.position - np.array(group.visitor.position, np.float32)
    return np.flatnonzero(dots(offset, offset) < distances**2)


def directions(group: Group, offsets: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(n, 3) unit vectors along offsets in the world's plane, or any way if tiny beside `sizes`."""
    offsets = offsets * group.world.free
    if (tiny := np.linalg.norm(offsets, axis=1) < 1e-4 * sizes).any():
        offsets[tiny] = group.where(tiny).random_directions("visitor")
    return offsets / np.linalg.norm(offsets, axis=1, keepdims=True)


def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n,) dot products of (n, 3) rows."""
    return np.einsum("ij,ij->i", first, second)
