"""Mesh obstacles: a distance grid crosses open space, and the triangles answer near the surface.

Nothing that stops an Orn asks which side of a face is outside, so any mesh will do, however open
or untidy. Given None for a world with no meshes, the queries compile to nothing.
"""

import math

import numpy as np

from orndroids.base.frame import Floats
from orndroids.jit.compiling import inline, kernel, subroutine
from orndroids.jit.records import Record
from orndroids.jit.simd import Vec, lane, load, rounded, vec, where
from orndroids.jit.vectors import dot, length, shortest, unit
from orndroids.world.convex import SKIN, rotated
from orndroids.world.triangles import Meshes, box_of, nearest, squared_gap, trace

EXACT_WITHIN = 2.0  # Further from a mesh than this, a distance may be too small.
OFF_PLANE = 1e-3  # A flat world cuts meshes this far off its plane, on which they may stand.
BAND = 2.5  # cells from the surface, within which a grid is exact

# Directions above the level, along no axis or diagonal, where a ray might follow an edge.
# Two are nearly upright, so that no yard or canyon counts as inside.
_ANGLES, _TURN = np.radians([88, 84, 61, 49, 38, 29, 20, 12, 4]), 0.4 + 2.39996 * np.arange(9)
_RISE, _LEVEL = np.sin(_ANGLES), np.cos(_ANGLES)
_SKYWARD = np.column_stack([_LEVEL * np.cos(_TURN), _RISE, _LEVEL * np.sin(_TURN)]).astype("f4")


@kernel
def measure_cells(start: int, stop: int, meshes: Meshes) -> None:
    """Fill the first mesh's grid with the distance of each cell's centre, up to `BAND` widths."""
    mesh = meshes.records[0]
    low, (_, ny, nz) = box_of(meshes, mesh, 1)[0], mesh.cells
    for cell in range(start, stop):
        centre = low + (vec(cell // (ny * nz), cell // nz % ny, cell % nz) + 0.5) * mesh.width
        meshes.grid[cell] = nearest(meshes, mesh, centre, BAND * mesh.width)[0]


@inline
def _local(mesh: Record, point: Vec) -> Vec:
    return rotated(mesh, point - vec(mesh.centre[0], mesh.centre[1], mesh.centre[2]), -1)


@inline
def _at_least(meshes: Meshes, mesh: Record, point: Vec) -> float:
    """A distance that the surface is no nearer than, from the grid alone."""
    low, high = box_of(meshes, mesh, 1)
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
    if _at_least(meshes, mesh, origin) > reach + padding:
        return reach, vec(0, 0, 0)
    reach, normal, _ = trace(meshes, mesh, origin, way, reach, False)
    travelled = 0.0
    for _ in range(48 if padding else 0):
        point = origin + way * travelled
        gap = _at_least(meshes, mesh, point)
        if gap < padding:
            gap, away = nearest(meshes, mesh, point, padding + mesh.width)
            if gap < padding and dot(way, away) < -1e-3:
                return travelled, away
        travelled += max(gap - padding / 2, padding / 2)
        if travelled >= reach:
            break
    return reach, normal


@inline
def mesh_hit(
    meshes: Meshes | None, origin: Vec, way: Vec, reach: float, padding: float, world: Record
) -> tuple[float, Vec]:
    """`_march` among all the meshes. The normal is zero if the ray meets none within `reach`."""
    first, facing = float(reach), vec(0, 0, 0)
    if meshes is not None:
        # A ray that crosses a face of a wrapping world goes on from the opposite one.
        whole = way * min(reach, world.period / 2)
        wrapped = shortest(origin + whole, world) - whole
        for part in range(1 + (length(wrapped - origin) > world.period / 2 > 0)):
            for mesh in meshes.records:
                point = _local(mesh, wrapped if part else origin)
                gone, normal = _march(meshes, mesh, point, rotated(mesh, way, -1), first, padding)
                if dot(normal, normal):
                    first, facing = gone, rotated(mesh, normal, 1)
    return first, facing


@inline
def mesh_contact(meshes: Meshes | None, origin: Vec, step: Vec, world: Record) -> tuple[float, Vec]:
    """How far, and which way, to push a step that would cross a face or end too near one."""
    push, way = 0.0, vec(0, 0, 0)
    if meshes is not None:
        stride = length(step)
        gone, way = mesh_hit(meshes, origin, unit(step), stride, 0.0, world)
        if dot(way, way):
            return SKIN - (stride - gone) * dot(unit(step), way), way
        for mesh in meshes.records:
            local = _local(mesh, shortest(origin + step, world))
            if _at_least(meshes, mesh, local) < SKIN:
                gap, away = nearest(meshes, mesh, local, SKIN)
                if SKIN - gap > push:
                    push, way = SKIN - gap, rotated(mesh, away, 1)
    return push, way


@kernel
def mesh_distances(start: int, stop: int, points: Floats, meshes: Meshes, least: Floats) -> None:
    """Lower each point's `least` distance to that of the nearest mesh's surface."""
    for row in range(start, stop):
        for mesh in meshes.records:
            local = _local(mesh, load(points, row))
            gap = _at_least(meshes, mesh, local)
            if gap < min(EXACT_WITHIN, least[row]):
                gap = nearest(meshes, mesh, local, EXACT_WITHIN)[0]
            least[row] = min(least[row], gap)


@kernel
def negate_inside(start: int, stop: int, points: Floats, meshes: Meshes, least: Floats) -> None:
    """Make negative the distance of each point from which all but one skyward ray leave a mesh.

    So a mesh needs a roof and sides to have an inside, and no underside.
    """
    for row in range(start, stop):
        for mesh in meshes.records:
            local, escaped = _local(mesh, load(points, row)), 0
            if least[row] < 0 or squared_gap(meshes, mesh, 1, local) > 0:
                continue
            for ray in range(len(_SKYWARD)):
                way = rotated(mesh, load(_SKYWARD, ray), -1)
                escaped += trace(meshes, mesh, local, way, math.inf, True)[2] == 0
                if escaped > 1:
                    break
            else:
                least[row] = -least[row]
