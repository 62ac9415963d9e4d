"""Orientations of bodies, as (N, 4) unit quaternions in the order x, y, z, w.

A body's +x axis is its heading, +y its up and +z its right. It is level when its up is nearest to
the world's y; or to z in an upright plane, which is seen from there.

This runs in float32 on every Orn, in ticks and in frames, so it does without SciPy's Rotation.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_LEAN = 1.5  # The tangent of the steepest bank.


def level_up(plane: str) -> NDArray[np.float32]:
    """(3,) the up of a level body."""
    return np.array([0, 0, 1] if plane == "xy" else [0, 1, 0], np.float32)


def from_heading(heading: ArrayLike, plane: str, roll: ArrayLike = 0.0) -> NDArray[np.float32]:
    """The orientations along (N, 3) headings, rolled to the right from level by `roll` radians."""
    x, y, z = np.asarray(heading, np.float32).T
    half = np.asarray(roll, np.float32) / 2
    if plane == "xy":
        yaw, pitch, half = 0 * x, np.arctan2(y, x) / 2, half + np.float32(np.pi / 4)
    else:
        yaw, pitch = np.arctan2(-z, x) / 2, np.arctan2(y, np.hypot(x, z)) / 2
    # The product of three quaternions, each from half its angle: yaw, then pitch, then roll.
    sin_yaw, cos_yaw, sin_pitch, cos_pitch = np.sin(yaw), np.cos(yaw), np.sin(pitch), np.cos(pitch)
    x, y, z, w = sin_yaw * sin_pitch, sin_yaw * cos_pitch, cos_yaw * sin_pitch, cos_yaw * cos_pitch
    sin, cos = np.sin(half), np.cos(half)
    parts = x * cos + w * sin, y * cos + z * sin, z * cos - y * sin, w * cos - x * sin
    return np.stack(parts, axis=1)


def banked(heading: ArrayLike, lean: ArrayLike, plane: str) -> NDArray[np.float32]:
    """Orientations that bank toward (N, 3) `lean`, which is acceleration over top speed."""
    right = np.cross(np.asarray(heading), level_up(plane))
    tangent = np.sum(right * lean, axis=1).clip(-MAX_LEAN, MAX_LEAN)
    return from_heading(heading, plane, np.arctan(tangent))


def roll_of(orientation: ArrayLike, plane: str) -> NDArray[np.float32]:
    """(N,) radians by which bodies are rolled to the right from level."""
    x, y, z, w = np.asarray(orientation, np.float32).T
    if plane == "xy":
        return np.arctan2(x * x + y * y - 0.5, y * z + w * x)
    return np.arctan2(w * x - y * z, 0.5 - x * x - z * z)


def rotate(orientation: ArrayLike, vector: ArrayLike) -> NDArray[np.float32]:
    """(N, 3) world directions of a vector that is given in the bodies' axes."""
    quaternion, vector = np.asarray(orientation, np.float32), np.asarray(vector, np.float32)
    axis, w = quaternion[..., :3], quaternion[..., 3:]
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + w * vector)


def unrotate(orientation: ArrayLike, vector: ArrayLike) -> NDArray[np.float32]:
    """The reverse of `rotate`: a vector of the world, in the bodies' axes."""
    return rotate(np.multiply(orientation, (-1, -1, -1, 1)), vector)


def axis_vector(axis: str) -> NDArray[np.float64]:
    """(3,) the unit vector along an axis such as "x", "+x" or "-z"."""
    direction = np.eye(3)["xyz".index(axis[-1])]
    return -direction if axis[0] == "-" else direction


def unit(vectors: ArrayLike, otherwise: ArrayLike = 0, shortest: float = 0.0) -> NDArray:
    """(…, D) vectors scaled to length 1, in their own precision.

    One that is no longer than `shortest`, or is not finite, has no direction and gives `otherwise`.
    """
    vectors = np.asarray(vectors)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    has_direction = np.isfinite(lengths) & (lengths > shortest)
    directions = vectors / np.where(has_direction, lengths, 1)
    return np.where(has_direction, directions, np.asarray(otherwise, directions.dtype))
