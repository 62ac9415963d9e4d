"""Mesh obstacles: a distance grid crosses open space, and the triangles answer near the surface.

Nothing that stops an Orn asks which side of a face is outside, so any mesh will do, however open
or untidy. Given None for a world with no meshes, the queries compile to nothing.

The triangles are in a bounding volume hierarchy, which is a complete binary tree of boxes: node 1
is the root, and node n has children 2n and 2n + 1. colliders.py builds it, and the grid.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats
from orndroids.jit.compiling import inline, kernel, subroutine
from orndroids.jit.records import Record, Records
from orndroids.jit.simd import Vec, lane, load, lowest_bit, rounded, vec, where
from orndroids.jit.vectors import ONE, TINY, ZERO, cross, dot, f32, length, shortest, unit
from orndroids.world.convex import rotated

_EXACT_WITHIN = 2.0  # Further from a mesh than this, a distance may be too small.
OFF_PLANE = 1e-3  # A flat world cuts meshes this far off its plane, on which they may stand.
_BAND = 2.5  # cells from the surface, within which a grid is exact

# Directions above the level, along no axis or diagonal, where a ray might follow an edge.
# Two are nearly upright, so that no yard or canyon counts as inside.
_ELEVATIONS = np.radians([88, 84, 61, 49, 38, 29, 20, 12, 4])
_AZIMUTHS = 0.4 + 2.39996 * np.arange(9)  # in steps of the golden angle
_SKYWARD = np.column_stack(
    [
        np.cos(_ELEVATIONS) * np.cos(_AZIMUTHS),
        np.sin(_ELEVATIONS),
        np.cos(_ELEVATIONS) * np.sin(_AZIMUTHS),
    ]
).astype(np.float32)

MESH = np.dtype(
    [
        ("centre", "f4", 3),
        ("turned", "i4"),
        ("rotation", "f4", 4),
        ("width", "f4"),  # of a cell of its grid
        ("cells", "i4", 3),
        ("leaves", "i8"),
        ("per_leaf", "i8"),  # triangles
        # Where its part of each of the arrays in `Meshes` begins.
        ("first_corner", "i8"),
        ("first_box", "i8"),
        ("first_cell", "i8"),
    ]
)


class Meshes(NamedTuple):
    """The arrays of all a world's meshes, end to end. Each mesh is in its own axes."""

    records: Records
    corners: Floats  # (3 × triangles, 3), leaf by leaf
    boxes: Floats  # (2 × nodes, 3), each node's low and high corners
    grid: Floats  # (cells,) the distance from each cell's centre, or further off a lower bound


# Queries over all of a world's meshes.


@inline
def mesh_hit(
    meshes: Meshes | None, origin: Vec, way: Vec, reach: float, padding: float, world: Record
) -> tuple[float, Vec]:
    """How far a ray gets before it comes within `padding` of a mesh, and the normal there.

    The normal is zero if the ray meets none within `reach`.
    """
    first, facing = float(reach), vec(0, 0, 0)
    if meshes is not None:
        # A ray that crosses a face of a wrapping world goes on from the opposite one.
        whole = way * min(reach, world.period / 2)
        wrapped = shortest(origin + whole, world) - whole
        crosses = world.period > 0 and length(wrapped - origin) > world.period / 2
        for part in range(2 if crosses else 1):
            for mesh in meshes.records:
                point = _to_mesh_axes(mesh, wrapped if part else origin)
                gone, normal = _march(meshes, mesh, point, rotated(mesh, way, -1), first, padding)
                if dot(normal, normal) != 0:
                    first, facing = gone, rotated(mesh, normal, 1)
    return first, facing


@inline
def mesh_contact(
    meshes: Meshes | None, origin: Vec, step: Vec, margin: float, world: Record
) -> tuple[float, Vec]:
    """How far, and which way, to push a step that would cross a face or end within a margin."""
    push, way = 0.0, vec(0, 0, 0)
    if meshes is not None:
        stride = length(step)
        gone, way = mesh_hit(meshes, origin, unit(step), stride, 0.0, world)
        if dot(way, way) != 0:
            return margin - (stride - gone) * dot(unit(step), way), way
        for mesh in meshes.records:
            local = _to_mesh_axes(mesh, shortest(origin + step, world))
            if _lower_bound(meshes, mesh, local) < margin:
                gap, away = _nearest_surface(meshes, mesh, local, margin)
                if margin - gap > push:
                    push, way = margin - gap, rotated(mesh, away, 1)
    return push, way


@kernel
def mesh_distances(start: int, stop: int, points: Floats, meshes: Meshes, least: Floats) -> None:
    """Lower each point's `least` distance to that of the nearest mesh's surface."""
    for row in range(start, stop):
        for mesh in meshes.records:
            local = _to_mesh_axes(mesh, load(points, row))
            gap = _lower_bound(meshes, mesh, local)
            if gap < min(_EXACT_WITHIN, least[row]):
                gap = _nearest_surface(meshes, mesh, local, _EXACT_WITHIN)[0]
            least[row] = min(least[row], gap)


@kernel
def negate_inside(start: int, stop: int, points: Floats, meshes: Meshes, least: Floats) -> None:
    """Make negative the distance of each point from which all but one skyward ray leave a mesh.

    So a mesh needs a roof and sides to have an inside, and no underside.
    """
    for row in range(start, stop):
        for mesh in meshes.records:
            local, escaped = _to_mesh_axes(mesh, load(points, row)), 0
            if least[row] < 0 or _squared_gap(meshes, mesh, 1, local) > 0:
                continue
            for ray in range(len(_SKYWARD)):
                way = rotated(mesh, load(_SKYWARD, ray), -1)
                _, _, exits = _trace(meshes, mesh, local, way, math.inf, True)
                if exits == 0:
                    escaped += 1
                if escaped > 1:
                    break
            else:
                least[row] = -least[row]


# One mesh's distance grid.


@kernel
def measure_cells(start: int, stop: int, meshes: Meshes) -> None:
    """Fill the first mesh's grid with the distance of each cell's centre, up to `_BAND` widths."""
    mesh = meshes.records[0]
    low, _ = _box_of(meshes, mesh, 1)
    _, ny, nz = mesh.cells
    for cell in range(start, stop):
        centre = low + (vec(cell // (ny * nz), cell // nz % ny, cell % nz) + 0.5) * mesh.width
        meshes.grid[cell] = _nearest_surface(meshes, mesh, centre, _BAND * mesh.width)[0]


@inline
def _to_mesh_axes(mesh: Record, point: Vec) -> Vec:
    return rotated(mesh, point - vec(mesh.centre[0], mesh.centre[1], mesh.centre[2]), -1)


@inline
def _lower_bound(meshes: Meshes, mesh: Record, point: Vec) -> float:
    """A distance that the surface is no nearer than, from the grid alone."""
    low, high = _box_of(meshes, mesh, 1)
    within = where(point > low, where(point < high, point, high), low)
    along, cell = (within - low) / mesh.width, 0
    for axis in range(3):
        cell = cell * mesh.cells[axis] + min(int(lane(along, axis)), mesh.cells[axis] - 1)
    off_centre = length(along - 0.5 - rounded(along - 0.5)) * mesh.width
    inner = max(meshes.grid[mesh.first_cell + cell] - off_centre, 0)
    return math.sqrt(inner * inner + dot(point - within, point - within))


@subroutine
def _march(
    meshes: Meshes, mesh: Record, origin: Vec, way: Vec, reach: float, padding: float
) -> tuple[float, Vec]:
    """How far a ray gets before it closes within `padding` of the surface, and the normal there."""
    if _lower_bound(meshes, mesh, origin) > reach + padding:
        return reach, vec(0, 0, 0)
    reach, normal, _ = _trace(meshes, mesh, origin, way, reach, False)
    travelled = 0.0
    for _ in range(48 if padding else 0):
        point = origin + way * travelled
        gap = _lower_bound(meshes, mesh, point)
        if gap < padding:
            gap, away = _nearest_surface(meshes, mesh, point, padding + mesh.width)
            if gap < padding and dot(way, away) < -1e-3:
                return travelled, away
        travelled += max(gap - padding / 2, padding / 2)
        if travelled >= reach:
            break
    return reach, normal


# One mesh's triangles. A search needs no stack: `waiting` has a bit for each level at which a
# sibling is still to be tried.


@subroutine
def _nearest_surface(meshes: Meshes, mesh: Record, point: Vec, reach: float) -> tuple[float, Vec]:
    """The distance to the surface and the direction away from it, or `reach` if it is further."""
    least, offset = f32(reach * reach), vec(0, 0, 0)
    node, waiting = 1, 0
    while node:
        if _squared_gap(meshes, mesh, node, point) < least:
            if node < mesh.leaves:
                left = _squared_gap(meshes, mesh, 2 * node, point)
                right = _squared_gap(meshes, mesh, 2 * node + 1, point)
                node = 2 * node + 1 if right < left else 2 * node
                waiting = 2 * waiting + 1
                continue
            for number in range(mesh.per_leaf):
                a, b, c = _triangle(meshes, mesh, node, number, point)
                found = _nearest_on_triangle(a, b, c)
                if dot(found, found) < least:
                    least, offset = dot(found, found), found
        node, waiting = _next_node(node, waiting)
    return math.sqrt(least), unit(-offset)


@subroutine
def _trace(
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
        if _entry_distance(meshes, mesh, node, origin, inverse) < first:
            if node < mesh.leaves:
                left = _entry_distance(meshes, mesh, 2 * node, origin, inverse)
                right = _entry_distance(meshes, mesh, 2 * node + 1, origin, inverse)
                node = 2 * node + 1 if right < left else 2 * node
                waiting = 2 * waiting + 1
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
                        first = distance
                        facing = -normal if leaving > 0 else normal
        node, waiting = _next_node(node, waiting)
    return first, unit(facing), exits


@inline
def _box_of(meshes: Meshes, mesh: Record, node: int) -> tuple[Vec, Vec]:
    at = mesh.first_box + 2 * node
    return load(meshes.boxes, at), load(meshes.boxes, at + 1)


@inline
def _squared_gap(meshes: Meshes, mesh: Record, node: int, point: Vec) -> float:
    """The squared distance from a point to a node's box."""
    low, high = _box_of(meshes, mesh, node)
    gap = where(point < low, low - point, where(point > high, point - high, 0))
    return dot(gap, gap)


@inline
def _entry_distance(meshes: Meshes, mesh: Record, node: int, origin: Vec, inverse: Vec) -> float:
    """How far along a ray it enters a node's box, if ever."""
    low, high = _box_of(meshes, mesh, node)
    a, b = (low - origin) * inverse, (high - origin) * inverse
    near, far = where(a < b, a, b), where(a < b, b, a)
    enters = max(lane(near, 0), lane(near, 1), lane(near, 2), ZERO)
    return enters if enters <= min(lane(far, 0), lane(far, 1), lane(far, 2)) else f32(math.inf)


@inline
def _next_node(node: int, waiting: int) -> tuple[int, int]:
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
def _nearest_on_edge(a: Vec, b: Vec) -> Vec:
    share = dot(a, a - b) / (dot(b - a, b - a) + TINY)
    return a + (b - a) * min(max(share, ZERO), ONE)


@inline
def _nearest_on_triangle(a: Vec, b: Vec, c: Vec) -> Vec:
    """The point of a triangle that is nearest to the origin."""
    normal = cross(b - a, c - a)
    sides = dot(cross(a, b - a), normal), dot(cross(b, c - b), normal), dot(cross(c, a - c), normal)
    if min(sides) > 0:  # The origin is over the face itself.
        return normal * (dot(a, normal) / dot(normal, normal))
    p, q, r = _nearest_on_edge(a, b), _nearest_on_edge(b, c), _nearest_on_edge(c, a)
    p = p if dot(p, p) < dot(q, q) else q
    return p if dot(p, p) < dot(r, r) else r
