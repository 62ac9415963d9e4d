"""The shortest ways round obstacles, over a visibility graph of corners.

The ways between corners are found once. In each tick, `measure_ways_to` adds the last leg to a
goal, and `next_corner` picks each Orn's first.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Volume
from orndroids.base.orientation import rotate
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Record, Records
from orndroids.jit.simd import Vec, load
from orndroids.jit.vectors import length, shortest, unit
from orndroids.world.obstacles import Obstacles, is_clear
from orndroids.world.space import World

CLEARANCE = 1.0  # Of the corners that routes turn at. Their straights keep half of it.
_FEW_OBSTACLES = 16  # With more than this, routes in 3D turn at fewer corners.
_CANDIDATES = 4000  # Corners near meshes that are tried,
_MOST_SHORTCUTS = 160  # and that are kept.
_SHORTCUT = 1.2  # A corner is kept if a way would be this many times longer without it.
_NO_CORNERS = np.zeros((0, 3), np.float32)
_NO_WAYS = np.zeros((0, 0), np.float32)

# By `World.geometry_key`, since every slider and rewind makes a new World.
_latest: dict[tuple[object, ...], "Routes"] = {}


class Routes(NamedTuple):
    """Ways round the obstacles. With no corners, every way is straight."""

    obstacles: Obstacles
    corners: Floats  # (C, 3)
    between: Floats  # (C, C) the length of the shortest way from each to each


def straight_routes(world: World) -> Routes:
    """Routes that take no notice of obstacles."""
    return Routes(world.obstacles, _NO_CORNERS, _NO_WAYS)


def routes_round_obstacles(world: World) -> Routes:
    """The world's routes, which are worked out once."""
    routes = _latest.get(world.geometry_key)
    if routes is None:
        for old in list(_latest)[:-1]:  # A scene has at most two: for flying and for walking.
            _latest.pop(old, None)
        routes = _latest[world.geometry_key] = _find_routes(world)
    return routes


@inline
def measure_ways_to(goal: Vec, routes: Routes, world: Record, remaining: Floats) -> None:
    """The length of the shortest way from every corner to the goal."""
    obstacles, corners, between = routes
    for corner in range(len(corners)):
        remaining[corner] = math.inf
    for last in range(len(corners)):
        offset = shortest(goal - load(corners, last), world)
        if is_clear(obstacles, load(corners, last), offset, 0.0, world):
            for corner in range(len(corners)):
                remaining[corner] = min(remaining[corner], between[last, corner] + length(offset))


@inline
def next_corner(here: Vec, direct: Vec, routes: Routes, world: Record, remaining: Floats) -> Vec:
    """The offset to aim along: toward the best corner in view, as long as the whole way."""
    obstacles, corners, _ = routes
    shortest_way, aim = math.inf, direct
    for corner in range(len(corners)):
        offset = shortest(load(corners, corner) - here, world)
        way = length(offset) + remaining[corner]
        worth_it = way < shortest_way and length(offset) > CLEARANCE / 4
        if worth_it and is_clear(obstacles, here, offset, CLEARANCE / 8, world):
            shortest_way, aim = way, unit(offset) * way
    return aim


# Building the graph.


def _find_routes(world: World) -> Routes:
    fine = len(world.shapes) <= _FEW_OBSTACLES or world.dimensions == 2
    around = [_corners_round(each, fine) for each in world.shapes if each.shape != "ground"]
    if not around:
        return straight_routes(world)
    corners = np.unique(np.concatenate(around) * world.free, axis=0).astype(np.float32)
    corners = _usable(world, corners, CLEARANCE / 2)
    if world.obstacles.meshes:
        corners = _with_shortcuts(world, corners, _near_meshes(world))
    between = np.zeros((len(corners), len(corners)), np.float32)
    if len(corners):
        from scipy.sparse.csgraph import shortest_path

        _link_corners(corners, world.obstacles, world.record, between)
        between[:] = shortest_path(between)
    return Routes(world.obstacles, corners, between)


@kernel
def _link_corners(corners: Floats, obstacles: Obstacles, world: Record, lengths: Floats) -> None:
    """The length of each clear straight between two corners, and 0 where there is none."""
    for one in range(len(corners)):
        for other in range(one):
            offset = shortest(load(corners, other) - load(corners, one), world)
            if is_clear(obstacles, load(corners, one), offset, CLEARANCE / 2, world):
                lengths[one, other] = lengths[other, one] = length(offset)


def _usable(world: World, points: Floats, clearance: float) -> Floats:
    """Those that are inside the world, and clear of every obstacle."""
    inside = np.linalg.norm(points, axis=1) < (world.radius if world.soft else np.inf)
    return points[inside & (world.clearance(points) > clearance)]


def _near_meshes(world: World) -> Floats:
    """Points about the edges of the meshes' triangles, where a way through might turn."""
    meshes, draws = world.obstacles.meshes, np.random.default_rng(0)
    assert meshes
    chosen: Records = draws.choice(meshes.records, _CANDIDATES)
    triangle = draws.integers(chosen["leaves"] * chosen["per_leaf"])
    corner = draws.integers(3, size=_CANDIDATES)
    first = chosen["first_corner"] + 3 * triangle
    a, b = meshes.corners[first + corner], meshes.corners[first + (corner + 1) % 3]
    points = rotate(chosen["rotation"], a + (b - a) * draws.random((_CANDIDATES, 1)))
    away = draws.normal(size=(_CANDIDATES, 3)) * world.free
    away *= 1.3 * CLEARANCE / np.linalg.norm(away, axis=1, keepdims=True)
    points = world.shortest((points + chosen["centre"] + away) * world.free)
    return _usable(world, points.astype(np.float32), 0.7 * CLEARANCE)


def _with_shortcuts(world: World, corners: Floats, candidates: Floats) -> Floats:
    """The corners, and each candidate that sees none of them or much shortens a way between two.

    This is a visibility roadmap with useful cycles, which finds arches, doors and passes.
    """
    kept, ways = corners[:0], np.zeros((0, 0))
    for number, point in enumerate(np.vstack([corners, candidates])):
        offsets = world.shortest(kept - point)
        links = np.linalg.norm(offsets, axis=1)
        clear_for = world.cast(np.broadcast_to(point, kept.shape), offsets, CLEARANCE / 2)
        links[clear_for < links] = np.inf
        shortens = (_SHORTCUT * (links[:, None] + links) < ways).any()
        if number < len(corners) or shortens or np.isinf(links).all():
            reach = np.append((links[:, None] + ways).min(axis=0, initial=np.inf), 0)
            ways = np.pad(ways, (0, 1), constant_values=np.inf)
            ways = np.minimum(ways, reach[:, None] + reach)  # Or by way of the new point.
            kept = np.vstack([kept, point])
        if len(kept) == len(corners) + _MOST_SHORTCUTS:
            break
    return kept


def _corners_round(obstacle: Volume, fine: bool) -> np.ndarray:
    """(n, 3) points that stand `CLEARANCE` off an obstacle."""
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
