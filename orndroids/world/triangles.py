"""Exact searches among a mesh's triangles, through a bounding volume hierarchy.

The hierarchy is a complete binary tree of boxes: node 1 is the root, and node n has children 2n
and 2n + 1. A search needs no stack, only a bit for each level at which a sibling still waits.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats
from orndroids.jit.compiling import inline, subroutine
from orndroids.jit.records import Record, Records
from orndroids.jit.simd import Vec, lane, load, lowest_bit, vec, where
from orndroids.jit.vectors import ONE, TINY, ZERO, cross, dot, f32, unit

MESH = np.dtype(
    [
        ("centre", "f4", 3),
        ("turned", "i4"),
        ("rotation", "f4", 4),
        ("width", "f4"),  # of a cell of its grid
        ("cells", "i4", 3),
        ("leaves", "i8"),
        ("per_leaf", "i8"),  # triangles
        *((start, "i8") for start in ("first_corner", "first_box", "first_cell")),
    ]
)


class Meshes(NamedTuple):
    """The arrays of all a world's meshes, end to end. Each mesh is in its own axes."""

    records: Records
    corners: Floats  # (3 × triangles, 3), leaf by leaf
    boxes: Floats  # (2 × nodes, 3), each node's low and high corners
    grid: Floats  # (cells,) the distance from each cell's centre, or further off a lower bound


@inline
def box_of(meshes: Meshes, mesh: Record, node: int) -> tuple[Vec, Vec]:
    at = mesh.first_box + 2 * node
    return load(meshes.boxes, at), load(meshes.boxes, at + 1)


@inline
def squared_gap(meshes: Meshes, mesh: Record, node: int, point: Vec) -> float:
    """The squared distance from a point to a node's box."""
    low, high = box_of(meshes, mesh, node)
    gap = where(point < low, low - point, where(point > high, point - high, 0))
    return dot(gap, gap)


@inline
def _entry(meshes: Meshes, mesh: Record, node: int, origin: Vec, inverse: Vec) -> float:
    """How far along a ray it enters a node's box, if ever."""
    low, high = box_of(meshes, mesh, node)
    a, b = (low - origin) * inverse, (high - origin) * inverse
    near, far = where(a < b, a, b), where(a < b, b, a)
    enters = max(lane(near, 0), lane(near, 1), lane(near, 2), ZERO)
    return enters if enters <= min(lane(far, 0), lane(far, 1), lane(far, 2)) else f32(math.inf)


@inline
def _next(node: int, waiting: int) -> tuple[int, int]:
    """The deepest sibling that still waits, or node 0 when none does."""
    if not waiting:
        return 0, 0
    up = lowest_bit(waiting)
    return (node >> up) ^ 1, (waiting >> up) ^ 1


@inline
def _triangle(meshes: Meshes, mesh: Record, node: int, number: int, origin: Vec) -> tuple:
    """The corners of one of a leaf's triangles, as seen from `origin`."""
    at = mesh.first_corner + 3 * ((node - mesh.leaves) * mesh.per_leaf + number)
    rows = meshes.corners
    return load(rows, at) - origin, load(rows, at + 1) - origin, load(rows, at + 2) - origin


@inline
def _on_edge(a: Vec, b: Vec) -> Vec:
    return a + (b - a) * min(max(dot(a, a - b) / (dot(b - a, b - a) + TINY), ZERO), ONE)


@inline
def _on_triangle(a: Vec, b: Vec, c: Vec) -> Vec:
    """The point of a triangle that is nearest to the origin."""
    normal = cross(b - a, c - a)
    sides = dot(cross(a, b - a), normal), dot(cross(b, c - b), normal), dot(cross(c, a - c), normal)
    if min(sides) > 0:
        return normal * (dot(a, normal) / dot(normal, normal))
    p, q, r = _on_edge(a, b), _on_edge(b, c), _on_edge(c, a)
    p = p if dot(p, p) < dot(q, q) else q
    return p if dot(p, p) < dot(r, r) else r


@subroutine
def nearest(meshes: Meshes, mesh: Record, point: Vec, reach: float) -> tuple[float, Vec]:
    """The distance to the surface and the direction away from it, or `reach` if it is further."""
    least, offset = f32(reach * reach), vec(0, 0, 0)
    node, waiting = 1, 0
    while node:
        if squared_gap(meshes, mesh, node, point) < least:
            if node < mesh.leaves:
                left = squared_gap(meshes, mesh, 2 * node, point)
                right = squared_gap(meshes, mesh, 2 * node + 1, point)
                node, waiting = 2 * node + (right < left), 2 * waiting + 1
                continue
            for number in range(mesh.per_leaf):
                a, b, c = _triangle(meshes, mesh, node, number, point)
                found = _on_triangle(a, b, c)
                if dot(found, found) < least:
                    least, offset = dot(found, found), found
        node, waiting = _next(node, waiting)
    return math.sqrt(least), unit(-offset)


@subroutine
def trace(
    meshes: Meshes, mesh: Record, origin: Vec, direction: Vec, reach: float, counting: bool
) -> tuple[float, Vec, int]:
    """How far a ray gets, up to `reach`, and the normal of the side that it meets there.

    With `counting` it goes through everything, and the last result is how many more faces it
    leaves by than it enters by.
    """
    first, facing, exits = f32(reach), vec(0, 0, 0), 0
    inverse = 1 / where(abs(direction) > 1e-12, direction, 1e-12)
    node, waiting = 1, 0
    while node:
        if _entry(meshes, mesh, node, origin, inverse) < first:
            if node < mesh.leaves:
                left = _entry(meshes, mesh, 2 * node, origin, inverse)
                right = _entry(meshes, mesh, 2 * node + 1, origin, inverse)
                node, waiting = 2 * node + (right < left), 2 * waiting + 1
                continue
            for number in range(mesh.per_leaf):
                a, b, c = _triangle(meshes, mesh, node, number, origin)
                # Neighbours get exactly opposite numbers for their edge, so no ray slips between.
                u, v = dot(direction, cross(b, c)), dot(direction, cross(c, a))
                w = dot(direction, cross(a, b))
                if min(u, v, w) < 0 < max(u, v, w):
                    continue
                normal = cross(b - a, c - a)
                leaving = dot(direction, normal)
                distance = dot(a, normal) / leaving
                if 0 <= distance < first:
                    if counting:
                        exits += 1 if leaving > 0 else -1
                    else:
                        first, facing = distance, -normal if leaving > 0 else normal
        node, waiting = _next(node, waiting)
    return first, unit(facing), exits
