"""Orientations of bodies, as (N, 4) unit quaternions in the order x, y, z, w.

A body's +x axis is its heading, +y its up and +z its right.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_LEAN = 1.5  # The tangent of the steepest bank.


def level_up(plane: str) -> NDArray[np.float32]:
    """(3,) the up of a body at rest: y, or z in an upright plane, which is seen from there."""
    return np.array([0, 0, 1] if plane == "xy" else [0, 1, 0], np.float32)


def from_axes(heading: ArrayLike, up: ArrayLike) -> NDArray[np.float32]:
    """The orientations along (N, 3) headings whose ups are as near as can be to `up`."""
    forward = _unit(heading, (1, 0, 0))
    any_side = _unit(np.cross(forward, (1, 0, 0)), (0, 0, 1))
    right = _unit(np.cross(forward, np.asarray(up)), any_side)
    (a, b, c), (d, e, f), (g, h, i) = forward.T, np.cross(right, forward).T, right.T
    # Each row is a multiple of the quaternion. The one with the largest diagonal is well scaled.
    rows = np.array(
        [
            [1 + a - e - i, b + d, c + g, f - h],
            [b + d, 1 - a + e - i, f + h, g - c],
            [c + g, f + h, 1 - a - e + i, b - d],
            [f - h, g - c, b - d, 1 + a + e + i],
        ]
    )
    return _unit(rows[rows.diagonal().argmax(axis=1), :, np.arange(len(forward))], (0, 0, 0, 1))


def banked(heading: ArrayLike, lean: ArrayLike, plane: str) -> NDArray[np.float32]:
    """Orientations that bank toward (N, 3) `lean`, which is acceleration over top speed."""
    up = level_up(plane)
    right = np.cross(np.asarray(heading), up)
    tangent = np.sum(right * lean, axis=1, keepdims=True).clip(-MAX_LEAN, MAX_LEAN)
    return from_axes(heading, up + right * tangent)


def rotate(orientation: ArrayLike, vector: ArrayLike) -> NDArray[np.float32]:
    """(N, 3) world directions of a vector that is given in the bodies' axes."""
    quaternion, vector = np.asarray(orientation, np.float32), np.asarray(vector, np.float32)
    axis, w = quaternion[..., :3], quaternion[..., 3:]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector)


def _unit(vectors: ArrayLike, otherwise: ArrayLike) -> NDArray[np.float32]:
    vectors = np.asarray(vectors, np.float32)
    length = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    unit = np.where(length > 1e-6, vectors / np.maximum(length, 1e-6), otherwise)
    return np.ascontiguousarray(unit, np.float32)
