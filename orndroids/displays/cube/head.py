"""The viewer's head in the room."""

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
