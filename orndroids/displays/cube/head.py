"""The viewer's head in the room."""

from dataclasses import dataclass, field

import numpy as np

from orndroids.displays.cube.rotation import part_of
from orndroids.displays.cube.walls.layout import Array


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
