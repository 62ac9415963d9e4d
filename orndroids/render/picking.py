"""Where Orns are drawn, and which one is under the cursor."""

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame
from orndroids.render.individuals import drawn_lengths
from orndroids.render.rows import Rows
from orndroids.render.view import Array, View


def drawn_at(frame: Frame, rows: Rows | int, lag: float) -> Array:
    """Where Orns are in a picture that trails the frame by `lag` seconds."""
    return frame.position[rows].astype(float) - lag * frame.velocity[rows]


def nearest_images(frame: Frame, points: NDArray, anchor: NDArray) -> NDArray:
    """(N, 3) points as they are, or in a wrapping world their copies nearest to the anchor."""
    offsets = points - anchor
    return points + (frame.stage.wrapped(offsets) - offsets)


def pick(frame: Frame, lag: float, view: View, pixel: Array, reach: float) -> int | None:
    """The id of the foremost Orn under a pixel, else of the closest within `reach` pixels."""
    seen = view.project(drawn_at(frame, np.arange(len(frame.id)), lag))
    rows = np.flatnonzero(seen[:, 2] > 0)
    depth = seen[rows, 2]
    miss = np.linalg.norm(seen[rows, :2] - pixel, axis=1)
    body = drawn_lengths(frame)[rows] * view.pixels_per_radian / depth
    if (under := miss < 0.2 * body).any():
        return int(frame.id[rows[under][depth[under].argmin()]])
    if (near := miss < np.maximum(reach, 0.6 * body)).any():
        return int(frame.id[rows[near][miss[near].argmin()]])
    return None
