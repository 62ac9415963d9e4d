"""The head and the hands of the person in a room, whatever device they come from.

Rotations are 3×3 matrices that multiply columns. SciPy makes them, and is imported only then,
since every film imports this file.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np

from orndroids.base.frame import Vector
from orndroids.render.camera.view import Array

HandAction = Literal["lure", "threat", "scatter", "pick", "home", "event"]
ACTIONS: tuple[HandAction, ...] = get_args(HandAction)

STYLES = ("idle", *ACTIONS, "picked")
MAX_WANDS = 4  # A tracker's, a gamepad's, the mouse's, and the ring round the picked Orn.
_ARM = np.array([0.2, -0.25, -0.6])  # Metres from the eyes, along the line of sight.


@dataclass(frozen=True, eq=False)
class Head:
    """The point between the eyes, in metres, and the turn from facing −z upright."""

    position: Array
    rotation: Array = field(default_factory=lambda: np.eye(3))

    def eye(self, side: int, separation: float) -> Array:
        """The left eye for a side of −1, the right for 1, and the point between for 0."""
        return self.position + side * separation / 2 * self.rotation[:, 0]

    def toward(self, other: "Head", share: float) -> "Head":
        """The interpolation between this pose, at a share of 0, and another, at 1."""
        if share == 0:
            return self
        if share == 1:
            return other
        from scipy.spatial.transform import Rotation

        whole_turn = Rotation.from_matrix(self.rotation.T @ other.rotation)
        turn = Rotation.from_rotvec(share * whole_turn.as_rotvec()).as_matrix()
        return Head(self.position + share * (other.position - self.position), self.rotation @ turn)


@dataclass(frozen=True, eq=False)
class Hand:
    """Where a hand is in the room, in metres, and what it presses. Unturned, it points along −z."""

    position: Array
    rotation: Array = field(default_factory=lambda: np.eye(3))
    held: frozenset[HandAction] = frozenset()
    stick: tuple[float, float] = (0.0, 0.0)  # to the right and forward, each from −1 to 1
    reach: float | None = None  # Metres to the end of its ray, for a device that knows.

    @property
    def direction(self) -> Array:
        return -self.rotation[:, 2]


class Wand(NamedTuple):
    """A ray between points of the room, with a ball of some radius at its tip, all in metres."""

    start: Vector
    tip: Vector
    radius: float
    style: int  # into STYLES. "picked" is the ball alone.


def hand_toward(head: Head, target: Array) -> Hand:
    """A hand with no place of its own: before the head, low and to the right, aimed at a point."""
    sight = target - head.position
    place = head.position + pointing_along(sight) @ _ARM * min(np.linalg.norm(sight) / 1.5, 1)
    return Hand(place, pointing_along(target - place))


def yaw_pitch_roll(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """A rotation from degrees. Facing −z, positive angles turn right, look up and lean right."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_euler("YXZ", [-yaw, pitch, -roll], degrees=True).as_matrix()


def from_quaternion(xyzw: Sequence[float] | Array) -> Array:
    """A rotation from a quaternion of any length but zero."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_quat(xyzw).as_matrix()


def pointing_along(direction: Array) -> Array:
    """The rotation, with no roll, that takes −z to a direction."""
    x, y, z = direction
    yaw, pitch = math.atan2(x, -z), math.atan2(y, math.hypot(x, z))
    return yaw_pitch_roll(math.degrees(yaw), math.degrees(pitch))
