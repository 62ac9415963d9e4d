"""The head and the hands of the person in a room, whatever device they come from."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

import numpy as np

from orndroids.base.frame import Vector
from orndroids.render.camera.view import Array
from orndroids.rooms.rotation import part_of, pointing_along


@dataclass(frozen=True, eq=False)
class Head:
    """The point between the eyes, in metres, and the turn from facing −z upright."""

    position: Array
    rotation: Array = field(default_factory=lambda: np.eye(3))

    def eye(self, side: int, separation: float) -> Array:
        """The left eye for a side of −1, the right for 1, and the point between for 0."""
        return self.position + side * separation / 2 * self.rotation[:, 0]

    def toward(self, other: "Head", share: float) -> "Head":
        """The pose that is some share, from 0 to 1, of the way to another."""
        if share in (0, 1):
            return other if share else self
        turn = part_of(self.rotation.T @ other.rotation, share)
        return Head(self.position + share * (other.position - self.position), self.rotation @ turn)


Action = Literal["lure", "threat", "scatter", "pick"]
ACTIONS: tuple[Action, ...] = get_args(Action)

STYLES = ("idle", *ACTIONS, "picked")
MAX_WANDS = 4  # A tracker's, a gamepad's, the mouse's, and the ring round the picked Orn.
_ARM = np.array([0.2, -0.25, -0.6])  # Metres from the eyes, along the line of sight.


@dataclass(frozen=True, eq=False)
class Hand:
    """Where a hand is in the room, in metres, and what it presses. Unturned, it points along −z."""

    position: Array
    rotation: Array = field(default_factory=lambda: np.eye(3))
    held: frozenset[Action] = frozenset()
    stick: tuple[float, float] = (0.0, 0.0)  # to the right and forward, each from −1 to 1
    reach: float | None = None  # Metres to the end of its ray, for a device that knows.

    @property
    def direction(self) -> Array:
        return -self.rotation[:, 2]


def hand_toward(head: Head, target: Array) -> Hand:
    """A hand with no place of its own: before the head, low and to the right, aimed at a point."""
    sight = target - head.position
    place = head.position + pointing_along(sight) @ _ARM * min(np.linalg.norm(sight) / 1.5, 1)
    return Hand(place, pointing_along(target - place))


class Wand(NamedTuple):
    """A ray between points of the room, with a ball of some radius at its tip, all in metres."""

    start: Vector
    tip: Vector
    radius: float
    style: int  # into STYLES. "picked" is the ball alone.


def wand_rows(wands: tuple[Wand, ...]) -> list[list[float]]:
    """`MAX_WANDS` rows of eight numbers, for a packet."""
    rows = [[*wand.start, *wand.tip, wand.radius, wand.style] for wand in wands]
    return rows + [[-1.0] * 8] * (MAX_WANDS - len(rows))


def wands_of(rows: Array) -> tuple[Wand, ...]:
    """The wands in a packet's rows."""
    used = rows[rows[:, 7] >= 0].tolist()
    return tuple(Wand(tuple(row[:3]), tuple(row[3:6]), row[6], int(row[7])) for row in used)
