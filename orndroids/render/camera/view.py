"""Cameras and views, and where Orns appear in them.

Matrices are pyrr's: row vectors, multiplied on the left.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyrr import matrix44

from orndroids.base.frame import Frame, Viewport
from orndroids.base.orientation import unit
from orndroids.render.rows import Rows, drawn_lengths

Array = NDArray[np.float64]

SHORTEST = 1e-6  # A shorter vector's direction is only rounding error.
_NEAR, _FAR = 0.01, 5000.0  # in distances from the eye to its target


class Subject(NamedTuple):
    """The Orn that a camera chases. Others give way in front of it, and fade round it."""

    id: int
    place: Array
    emphasis: float = 1.0  # It rises from 0 as the camera glides in.


@dataclass(frozen=True, eq=False)
class View:
    """Two matrices and a viewport. The view matrix may scale the world, but only uniformly.

    Pixels per radian decide how far away Orns fall to a cheaper shape. They follow from the
    projection, but views that meet at an edge should share a `fixed_pixels_per_radian`.
    `eye_offset` is for omnidirectional stereo: each point is seen from so far right of the eye.
    """

    view: Array
    projection: Array
    viewport: Viewport
    fixed_pixels_per_radian: float | None = None
    eye_offset: float = 0.0
    subject: Subject | None = None
    # An exported page replays a view's calls from other eyes, so needs even those with no Orn.
    replayed: ClassVar[bool] = False

    @cached_property
    def matrix(self) -> Array:
        """From the world to clip space."""
        return np.asarray(self.view, float) @ np.asarray(self.projection, float)

    @cached_property
    def eye(self) -> Array:
        """The eye's place in the world."""
        return np.linalg.inv(np.asarray(self.view, float))[3, :3]

    @cached_property
    def sides(self) -> Array:
        """The four planes around the view, as unit normals that face in and their offsets."""
        x, y, _, w = self.matrix.T
        planes = np.array([w + x, w - x, w + y, w - y])
        return planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True)

    @property
    def pixels_per_radian(self) -> float:
        """How large things look, at the middle of the view."""
        projected = abs(float(self.projection[1][1])) * self.viewport[3] / 2
        return self.fixed_pixels_per_radian or projected

    @property
    def subject_uniforms(self) -> dict[str, Any]:
        """Its subject, as shaders/common/subject.glsl and orns/pose.glsl read it."""
        orn, place, emphasis = self.subject or Subject(0, np.zeros(3), 0.0)
        return {"u_subject": np.append(place, emphasis), "u_subject_id": float(orn & 0xFFF)}

    def project(self, points: ArrayLike) -> Array:
        """Pixel x and y (from the bottom left) and depth of (..., 3) points.

        The depth is in the world's units along the view's axis, and is negative behind the eye.
        """
        clip = np.asarray(points, float) @ self.matrix[:3] + self.matrix[3]
        depth = clip[..., 3:]
        across = clip[..., :2] / np.maximum(np.abs(depth), 1e-12)
        corner, size = np.array(self.viewport[:2]), np.array(self.viewport[2:])
        depth = depth / np.linalg.norm(self.matrix[:3, 3])
        return np.concatenate([corner + (across + 1) / 2 * size, depth], axis=-1)

    def widened(self, left: int, below: int = 0) -> "View":
        """The same view, extended by so many pixels to the left and below."""
        x, y, width, height = self.viewport
        wide, high = width + left, height + below
        squeeze = np.eye(4)
        squeeze[0, 0], squeeze[1, 1] = width / wide, height / high
        squeeze[3, :2] = left / wide, below / high
        viewport = x - left, y - below, wide, high
        return replace(self, projection=self.projection @ squeeze, viewport=viewport)

    def ray(self, pixel: tuple[float, float]) -> tuple[Array, Array]:
        """The eye, and the unit direction through a pixel counted from the bottom left."""
        x, y, width, height = self.viewport
        clip = [2 * (pixel[0] - x) / width - 1, 2 * (pixel[1] - y) / height - 1, 0, 1]
        point = clip @ np.linalg.inv(self.matrix)
        return self.eye, unit(point[:3] / point[3] - self.eye)


@dataclass(frozen=True, eq=False)
class Camera:
    """A perspective camera. `fov` is in degrees, across the shorter side of the picture."""

    eye: Array
    target: Array
    up: Array | tuple[float, float, float] = (0.0, 1.0, 0.0)
    fov: float = 40.0
    eye_separation: float | None = None  # for stereo. None: a thirtieth of the target's distance
    subject: Subject | None = None

    @property
    def height_at_target(self) -> float:
        """The picture's shorter side at the target, in the world's units."""
        return 2 * math.tan(math.radians(self.fov) / 2) * math.dist(self.eye, self.target)

    def view(self, viewport: Viewport, side: float = 0.0) -> View:
        """The view through a viewport. For stereo, `side` is -1 or 1: the left or right eye.

        The eyes stay parallel, and the target has no parallax.
        """
        eye, target, up = (tuple(map(float, each)) for each in (self.eye, self.target, self.up))
        view = _cached_view(eye, target, up, self.fov, self.eye_separation, tuple(viewport), side)
        return replace(view, subject=self.subject) if self.subject else view


@lru_cache(maxsize=4)  # A camera mostly stands still, and pyrr takes a tenth of a frame's Python.
def _cached_view(
    eye: Any,
    target: Any,
    up: Any,
    fov: float,
    eye_separation: float | None,
    viewport: Viewport,
    side: float,
) -> View:
    eye, target = np.array(eye), np.array(target)
    distance = float(np.linalg.norm(target - eye))
    if distance == 0:
        target, distance = eye - (0, 0, 1), 1.0
    forward, up = unit(target - eye), unit(np.array(up))
    if abs(forward @ up) > 1 - 1e-9:  # Straight up or down, where look_at has no answer.
        up = np.cross((1.0, 0.0, 0.0) if abs(forward[0]) < 0.9 else (0.0, 0.0, 1.0), forward)
    shift = side * (eye_separation or distance / 30) / 2
    view = matrix44.create_look_at(eye, target, up, dtype=float)
    view[3, 0] -= shift

    near = distance * _NEAR
    size = np.maximum(viewport[2:], 1)
    wide, high = near * math.tan(math.radians(fov) / 2) * size / size.min()
    skew = shift * _NEAR
    projection = frustum(-wide - skew, wide - skew, -high, high, near, distance * _FAR)
    return View(view, projection, viewport)


def view_matrix(eye: Array, rotation: Array) -> Array:
    """The view from an eye whose right, up and back are the columns of a rotation."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[3, :3] = rotation, -eye @ rotation
    return matrix


def frustum(left: float, right: float, bottom: float, top: float, near: float, far: float) -> Array:
    """A perspective projection, on or off axis, from its bounds at the near plane."""
    bounds = map(float, (left, right, bottom, top, near, far))
    return np.asarray(matrix44.create_perspective_projection_from_bounds(*bounds, dtype=float))


# Where Orns are drawn, and which one is under the cursor.


def drawn_at(frame: Frame, rows: Rows | int, lag: float) -> Array:
    """Where Orns are in a picture that trails the frame by `lag` seconds."""
    return frame.position[rows].astype(float) - lag * frame.velocity[rows]


def are_people(frame: Frame) -> NDArray[np.bool_]:
    """(N,) which Orns are drawn as people, whose positions are at their feet."""
    stage = frame.stage
    tribes = zip(stage.tribes, stage.models, strict=True)
    drawn = [not model and (tribe.shape or stage.look.shape) == "person" for tribe, model in tribes]
    return np.take(drawn, frame.tribe) if any(drawn) else np.zeros(len(frame.id), bool)


def nearest_images(frame: Frame, points: NDArray, anchor: NDArray) -> NDArray:
    """(N, 3) points as they are, or in a wrapping world their copies nearest to the anchor."""
    offsets = points - anchor
    return points + (frame.stage.wrapped(offsets) - offsets)


def pick(frame: Frame, lag: float, view: View, pixel: Array, reach: float) -> int | None:
    """The id of the foremost Orn under a pixel, else of the closest within `reach` pixels."""
    middles, lengths = drawn_at(frame, np.arange(len(frame.id)), lag), drawn_lengths(frame)
    middles[:, 1] += 0.4 * lengths * are_people(frame)
    projected = view.project(middles)
    rows = np.flatnonzero(projected[:, 2] > 1e-9)  # Level with the eye, an Orn has no pixel.
    ids, depth = frame.id[rows], projected[rows, 2]
    miss = np.linalg.norm(projected[rows, :2] - pixel, axis=1)
    body_pixels = lengths[rows] * view.pixels_per_radian / depth
    under = miss < 0.2 * body_pixels
    if under.any():
        return int(ids[under][depth[under].argmin()])
    # In shares of each Orn's own reach, so that a hawk's wing outweighs a dove beside it.
    shares = miss / np.maximum(reach, 0.6 * body_pixels)
    return int(ids[shares.argmin()]) if (shares < 1).any() else None
