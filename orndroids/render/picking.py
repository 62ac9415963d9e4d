"""Finding Orns in a frame: by id, by the cursor, or as a sample."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from orndroids.core.columns import FRAME_COLUMNS
from orndroids.core.frame import Frame
from orndroids.render.individuals import drawn_lengths
from orndroids.render.view import Array, View

Rows = NDArray[np.intp]


def take(frame: Frame, rows: Rows) -> Frame:
    """A frame of only these Orns."""
    columns = {c.name: getattr(frame, c.name)[rows] for c in FRAME_COLUMNS}
    return replace(frame, **columns, extra={name: each[rows] for name, each in frame.extra.items()})


@lru_cache(maxsize=8)
def sample_rows(count: int, most: int) -> Rows:
    """At most `most` rows, the same each time. A stride would not do: tribes are dealt in turn."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def rows_of(frame: Frame, ids: ArrayLike) -> Rows:
    """The rows of those ids that are in the frame."""
    wanted = np.atleast_1d(np.asarray(ids, frame.id.dtype))
    rows = np.searchsorted(frame.id, wanted)
    within = rows < len(frame.id)
    return rows[within][frame.id[rows[within]] == wanted[within]]


def row_of(frame: Frame, orn: int | None) -> int | None:
    """The row of one Orn, if it is there."""
    rows = rows_of(frame, [] if orn is None else orn)
    return int(rows[0]) if len(rows) else None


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
