"""Where the flock is, and which of it a room's walls show."""

import numpy as np
from numpy.typing import NDArray

from orndroids.base.frame import Frame
from orndroids.render.camera.view import Array
from orndroids.render.rows import sample_of
from orndroids.rooms.walls.layout import Layout

_SAMPLE = 256  # Orns enough to tell where any number are.


def sampled_places(frame: Frame) -> Array:
    """(N, 3) the positions of some of the Orns, which are the same ones in every frame."""
    return frame.position[sample_of(frame, _SAMPLE)].astype(float)


def on_walls(layout: Layout, eye: Array, offsets: Array) -> NDArray[np.bool_]:
    """(N,) whether some wall shows what lies at each offset from an eye in the room."""
    seen = np.zeros(len(offsets), bool)
    for wall in layout.walls:
        if wall.dome:
            rim = np.cos(np.radians(wall.dome.aperture / 2))
            seen |= offsets @ wall.dome.rotation[:, 1] > rim * np.linalg.norm(offsets, axis=1)
            continue
        x, y, back = wall.axes @ offsets.T
        eye_x, eye_y, depth = wall.axes @ (eye - wall.corners[0])
        (width, height), depth = wall.size, max(depth, 1e-3)
        # Where each line of sight meets the wall, times how far it goes toward it.
        right, up = x * depth - eye_x * back, y * depth - eye_y * back
        seen |= (right > 0) & (right < -back * width) & (up > 0) & (up < -back * height)
    return seen


def densest(places: Array, width: float) -> Array:
    """The one of these places that has the most others within about a width."""
    squares = ((places[:, None] - places) ** 2).sum(axis=2)
    return places[np.exp(-squares / (2 * width**2)).sum(axis=1).argmax()]


def group_centre(places: Array, near: Array, width: float) -> Array:
    """The middle of the group that is nearest to a point, by one step of mean shift.

    When a flock splits by more than two widths, this goes with one part, and not between them.
    """
    squares = ((places - near) ** 2).sum(axis=1)
    weights = np.exp((squares.min() - squares) / (2 * width**2))
    return weights @ places / weights.sum()
