"""The corners that routes turn at: points that stand just off the edges of the obstacles.

Each shape has an outline of anchors on or near its surface, each with a way outward. A corner is
an anchor, moved along that way by the body's radius and as wide a margin as there is room for.
"""

import math
from functools import lru_cache
from itertools import product

import numpy as np

from orndroids.base.frame import Floats, Vector, Volume
from orndroids.base.orientation import rotate, unit
from orndroids.world.meshes import Meshes, mesh_distances
from orndroids.world.space import World

MARGINS = 0.05, 0.15, 0.3  # Between a corner's body and its obstacle, from tight to roomy.
_SPACINGS = 1.5, 2.5, 4.0, 8.0, 16.0  # Along edges in 3D: the finest that gives few enough corners.
_ENOUGH = 800  # corners of plain shapes, and of all the meshes
_MOST_ON_AN_EDGE = 64
_BULGE = 0.15  # How far the polygon round a circle may stand off it.
_MESH_SAMPLES = 8000

Outline = np.ndarray  # (2, n, 3) anchors, and the way outward from each

# By the id of the meshes' triangles, which are kept so that no other array can get that id.
_mesh_outlines: dict[tuple[int, int], tuple[Floats, list[Outline]]] = {}


def find_corners(world: World, radius: float) -> Floats:
    """(C, 3) the corners for a body of some radius."""
    anchors, outward = np.concatenate([*_outlines(world), _lattice(world)], axis=1) * world.free
    corners = world.shortest(anchors + outward * (radius + MARGINS[0])).astype(np.float32)
    tightest = world.clearance(corners)
    for margin in MARGINS[1:]:
        moved = world.shortest(anchors + outward * (radius + margin)).astype(np.float32)
        # A corner that gains less room than it moves has come near another obstacle.
        has_room = world.clearance(moved) - tightest > 0.97 * (margin - MARGINS[0])
        corners[has_room] = moved[has_room]
    is_usable = tightest > radius + MARGINS[0] / 2
    if world.soft:
        is_usable &= np.linalg.norm(corners, axis=1) < world.radius
    return corners[is_usable]


def _outlines(world: World) -> list[Outline]:
    """Every obstacle's outline, where it stands. A mesh also has that of the box around it."""
    volumes = [each for each in world.shapes if each.shape != "ground"]
    for spacing in _SPACINGS:
        outlines = [_outline_of(each, world.flat_axis, spacing) for each in volumes]
        if sum(outline.shape[1] for outline in outlines) <= _ENOUGH:
            break
    poses = [(each.centre, each.rotation) for each in volumes]
    if meshes := world.obstacles.meshes:
        outlines += _outlines_of_meshes(meshes, world)
        poses += [(mesh["centre"], mesh["rotation"]) for mesh in meshes.records]
    placed = []
    for outline, (centre, rotation) in zip(outlines, poses, strict=True):
        anchors, outward = rotate(rotation, outline) if any(rotation[:3]) else outline
        placed.append(np.array([anchors + centre, outward]))
    return placed


def _lattice(world: World) -> Outline:
    """Points all over a world that wraps, by which a route can go the long way round."""
    steps = (np.arange(4 if world.period else 0) - 1.5) * world.period / 4
    points = np.reshape(list(product(*(steps if free else [0] for free in world.free))), (-1, 3))
    return np.array([points, np.zeros_like(points)])


# Plain shapes, in their own axes.


def _outline_of(volume: Volume, flat_axis: int | None, spacing: float) -> Outline:
    if volume.shape == "sphere" or (volume.shape == "cylinder" and flat_axis != 2):
        return _round_outline(volume.shape, volume.half_size, flat_axis, spacing)
    return _box_outline(volume.half_size, flat_axis, spacing)


def _along(half_length: float, spacing: float) -> np.ndarray:
    """Evenly spread places on an edge, between -1 and 1."""
    count = min(math.ceil(2 * half_length / spacing), _MOST_ON_AN_EDGE)
    return (2 * np.arange(count) + 1) / count - 1


@lru_cache(maxsize=1024)
def _box_outline(half_size: Vector, flat_axis: int | None, spacing: float) -> Outline:
    """Points along a box's edges, and in the middle of its faces."""
    axes = np.eye(3)
    faces = [sign * axes[axis] for axis in range(3) if axis != flat_axis for sign in (-1, 1)]
    points = [(face, face) for face in faces]
    for axis in range(3) if flat_axis is None else [flat_axis]:
        places = _along(half_size[axis], spacing) if flat_axis is None else [0]
        for first, second, place in product((-1, 1), (-1, 1), places):
            outward = first * axes[axis - 1] + second * axes[axis - 2]
            points.append((outward + place * axes[axis], outward))
    anchors, outward = np.swapaxes(points, 0, 1)
    return np.array([anchors * half_size, outward])


@lru_cache(maxsize=1024)
def _round_outline(shape: str, half_size: Vector, flat_axis: int | None, spacing: float) -> Outline:
    """Rings of points, far enough out that the straights between them clear the surface."""
    radius, half_height, _ = half_size
    sides = math.pi / math.acos(radius / (radius + _BULGE))
    most = 48 if flat_axis is not None else 32 / spacing
    sides = 2 * math.ceil(max(min(sides, most), 8) / 2)
    widening = 1 / math.cos(math.pi / sides)
    angles = np.arange(sides) * 2 * math.pi / sides
    ring = widening * np.column_stack([np.cos(angles), np.zeros(sides), np.sin(angles)])
    up = np.array([0, 1, 0])
    if flat_axis is not None:
        outward = ring if flat_axis == 1 else ring[:, [0, 2, 1]]
        return np.array([outward * radius, outward])
    if shape == "sphere":
        rings = [ring * math.sin(angle) + up * math.cos(angle) for angle in angles[1 : sides // 2]]
        outward = widening * np.vstack([*rings, up, -up])
        return np.array([outward * radius, outward])
    heights = [-1, 1, *_along(half_height, spacing)]
    anchors = np.vstack([ring * radius + up * height * half_height for height in heights])
    outward = np.vstack([ring - up, ring + up, *[ring] * (len(heights) - 2)])
    return np.array([anchors, outward])


# Meshes, in their own axes, so that moving one does not change its outline.


def _outlines_of_meshes(meshes: Meshes, world: World) -> list[Outline]:
    key = id(meshes.corners), len(meshes.records)
    if key not in _mesh_outlines:
        for old in list(_mesh_outlines)[:-1]:  # A scene has two at most: to fly and to walk.
            _mesh_outlines.pop(old, None)
        count = len(meshes.records)
        outlines = [_mesh_outline(meshes, number, world) for number in range(count)]
        _mesh_outlines[key] = meshes.corners, outlines
    return _mesh_outlines[key][1]


def _mesh_outline(meshes: Meshes, number: int, world: World) -> Outline:
    """Points off the edges of one mesh's triangles: in each cell of a grid, the most exposed."""
    record = meshes.records[number : number + 1].copy()
    record["centre"], record["turned"] = 0, False
    first, count = record["first_corner"][0], 3 * record["leaves"][0] * record["per_leaf"][0]
    anchors, outward = _edge_samples(meshes.corners[first : first + count].reshape(-1, 3, 3), world)

    points = (anchors + outward * MARGINS[-1]).astype(np.float32)
    exposure = np.full(len(points), np.inf, np.float32)
    mesh_distances(0, len(points), points, meshes._replace(records=record), exposure)
    order = np.argsort(-exposure, kind="stable")
    order = order[exposure[order] > 0.9 * MARGINS[-1]]

    width, kept = MARGINS[-1], order
    while len(kept) > max(_ENOUGH // len(meshes.records), 32):
        cells = np.floor(points[order] / width).astype(np.int64) @ (1, 2**20, 2**40)
        kept = order[np.unique(cells, return_index=True)[1]]
        width *= 1.25
    return np.array([anchors[kept], outward[kept]])


def _edge_samples(triangles: Floats, world: World) -> Outline:
    """Random points on (F, 3, 3) triangles' edges, each with a way off its edge and its face."""
    draws = np.random.default_rng(0)
    lengths = np.linalg.norm(triangles - np.roll(triangles, -1, axis=1), axis=2).ravel()
    reach = np.cumsum(lengths, dtype=float)
    face, edge = np.divmod(np.searchsorted(reach, draws.random(_MESH_SAMPLES) * reach[-1]), 3)
    a, b, c = (triangles[face, (edge + step) % 3].astype(float) for step in range(3))
    normal = unit(np.cross(b - a, c - a))
    beyond = unit(np.cross(b - a, normal) * world.free)
    shares, sides = draws.random((2, _MESH_SAMPLES, 1))
    if world.dimensions == 2:  # There a triangle stands for a line, and only its ends matter.
        shares = shares.round()
    anchors = (a + (b - a) * shares) * world.free
    return np.array([anchors, beyond + normal * np.where(sides < 0.5, -1, 1)])
