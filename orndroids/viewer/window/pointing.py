"""The point of the world that the cursor is over. bindings.py says what each click does."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

import numpy as np

from orndroids.base.frame import Frame, Volume
from orndroids.base.orientation import unrotate
from orndroids.render import View
from orndroids.render.camera.view import Array, drawn_at, pick
from orndroids.render.rows import row_of, sample_of, take
from orndroids.viewer.window.events import CursorMove

MOST_ORNS = 5000  # Of a larger flock, a sample is dense enough to give the depth.
_ROUND_AXES = {"sphere": [0, 1, 2], "cylinder": [0, 2]}


class DeskInputs(NamedTuple):
    """What the mouse and the gamepad are doing in one frame, for a display that draws wands."""

    cursor: CursorMove
    point: Callable[[], Array | None]  # Finds what it points at in the world, if anything.
    holding: Literal["lure", "threat"] | None
    pad: Mapping[str, float]


def point_under(
    frame: Frame, lag: float, view: View, pixel: Array, reach: float | None, depth: float
) -> Array:
    """Where the ray through a pixel meets a flat world, or else the first Orn or obstacle.

    An Orn counts within `reach` pixels, or with None not at all. A ray that meets nothing ends at
    `depth` in the view.
    """
    stage = frame.stage
    eye, direction = view.ray((pixel[0], pixel[1]))
    normal = {"xz": 1, "xy": 2}.get(stage.plane)
    if normal is not None and eye[normal] * direction[normal] < -1e-3 * abs(eye[normal]):
        return eye - direction * eye[normal] / direction[normal]

    default = depth / view.project(eye + direction)[2]
    hits = []
    for obstacle in stage.obstacles:
        distance = distance_to(obstacle, eye, direction)
        if distance < default or obstacle.shape != "ground":
            hits.append(distance)
        elif np.isfinite(distance):
            # The ground runs to the horizon, so only the part under the world counts.
            centre = eye + direction * default if stage.edges == "open" else 0
            x, _, z = eye + direction * distance - centre
            if np.hypot(x, z) < stage.size / 2:
                hits.append(distance)
    if reach is not None:
        if len(frame.id) > MOST_ORNS:
            frame = take(frame, sample_of(frame, MOST_ORNS))
        row = row_of(frame, pick(frame, lag, view, pixel, reach))
        if row is not None:
            hits.append(float((drawn_at(frame, row, lag) - eye) @ direction))
    nearest = min(hits, default=np.inf)
    return eye + direction * (nearest if np.isfinite(nearest) else default)


def distance_to(volume: Volume, eye: Array, direction: Array) -> float:
    """How far along a ray it enters a volume. Infinite if it misses, or starts inside."""
    start, ray = eye - volume.centre, direction
    if volume.shape == "ground":
        return float(-start[1] / ray[1]) if ray[1] < 0 < start[1] else np.inf
    if any(volume.rotation[:3]):
        start, ray = unrotate(volume.rotation, [start, ray])
    if volume.file:
        return _distance_to_mesh(volume, start, ray)
    # In these units it is the cube from -1 to 1, or the part of that within a radius of 1.
    start, ray = np.divide([start, ray], volume.half_size)
    ray = np.where(ray == 0, 1e-30, ray)
    faces = (np.array([[-1], [1]]) - start) / ray
    enters, leaves = faces.min(axis=0).max(), faces.max(axis=0).min()
    if axes := _ROUND_AXES.get(volume.shape):
        start, ray = start[axes], ray[axes]
        middle = -(start @ ray) / (ray @ ray)
        miss = np.sum((start + ray * middle) ** 2)  # the squared distance at its closest
        if miss > 1:
            return np.inf
        half = np.sqrt((1 - miss) / (ray @ ray))
        enters, leaves = max(enters, middle - half), min(leaves, middle + half)
    return float(enters) if 0 < enters <= leaves else np.inf


def _distance_to_mesh(volume: Volume, start: Array, ray: Array) -> float:
    """How far along a ray, given in the volume's own axes, it first meets a mesh."""
    from orndroids.formats.meshes.obstacle import fit, obstacle_asset_or_notice

    if (asset := obstacle_asset_or_notice(volume)) is None:
        return np.inf
    middle, scale = fit(volume, asset)
    start, ray = start / scale + middle, ray / scale
    # Project the vertices onto a plane across the ray, in which the ray is the origin.
    axes = np.linalg.svd(ray[None]).Vh[1:].T
    x, y = (asset.vertices @ axes.astype("f4") - start @ axes).T
    # Only a face with corners on both sides of both axes can hold the origin.
    quadrants = ((x > 0) + 2 * (y > 0)).astype(np.uint8)
    first, second, third = quadrants[asset.faces.T]
    faces = asset.faces[((first ^ second) | (second ^ third)) == 3]
    weights = np.cross(x[faces], y[faces])  # barycentric, but not scaled to a sum of 1
    hit = ((weights >= 0).all(axis=1) | (weights <= 0).all(axis=1)) & weights.any(axis=1)
    along = (asset.vertices[faces[hit]] - start) @ ray / (ray @ ray)
    distances = (along * weights[hit]).sum(axis=1) / weights[hit].sum(axis=1)
    return float(distances[distances > 0].min(initial=np.inf))
