"""The shortest ways round obstacles, over a visibility graph of corners."""

import math
from itertools import product

import numpy as np

from orndroids.core.frame import Volume
from orndroids.core.orientation import rotate
from orndroids.kernels.goals import CLEARANCE, Routes, link_corners
from orndroids.world.space import World

_FINE = 16  # With more obstacles than this, routes in 3D turn at fewer corners.
_LATEST: dict[bytes, Routes] = {}  # Every slider and rewind makes a new World.


def straight(world: World) -> Routes:
    """Routes that take no notice of obstacles."""
    return Routes(world.obstacles, np.zeros((0, 3), np.float32), np.zeros((0, 0), np.float32))


def round_obstacles(world: World) -> Routes:
    """The world's routes, which are worked out once."""
    key = world.obstacles.tobytes() + world.record.tobytes()
    if (routes := _LATEST.get(key)) is None:
        for old in list(_LATEST)[:-1]:  # A scene has at most two: for flying and for walking.
            _LATEST.pop(old, None)
        _LATEST[key] = routes = _find(world)
    return routes


def _find(world: World) -> Routes:
    fine = len(world.shapes) <= _FINE or world.dimensions == 2
    around = [_corners(each, fine) for each in world.shapes if each.shape != "ground"]
    if not around:
        return straight(world)
    corners = np.unique(np.concatenate(around) * world.free, axis=0).astype(np.float32)
    inside = np.linalg.norm(corners, axis=1) < (world.radius if world.soft else np.inf)
    corners = corners[inside & (world.clearance(corners) > CLEARANCE / 2)]
    between = np.zeros((len(corners), len(corners)), np.float32)
    if len(corners):
        from scipy.sparse.csgraph import shortest_path

        link_corners(corners, world.obstacles, world.record, between)
        between[:] = shortest_path(between)
    return Routes(world.obstacles, corners, between)


def _corners(obstacle: Volume, fine: bool) -> np.ndarray:
    ways = np.array([way for way in product((-1.0, 0.0, 1.0), repeat=3) if any(way)])
    round_axes = {"sphere": [0, 1, 2], "cylinder": [0, 2]}.get(obstacle.shape, [])
    if not fine:
        ways = ways[(ways[:, 0] != 0) & (ways[:, 2] != 0)]  # The upright edges of a box around it.
    elif round_axes:
        # An octagon's corners, far enough out that its sides clear the circle.
        lengths = np.linalg.norm(ways[:, round_axes], axis=1, keepdims=True)
        ways[:, round_axes] /= np.maximum(lengths, 1) * math.cos(math.pi / 8)
    corners = ways * (np.array(obstacle.half_size) + CLEARANCE)
    turned = any(obstacle.rotation[:3])
    return obstacle.centre + (rotate(obstacle.rotation, corners) if turned else corners)
