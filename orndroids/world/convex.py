"""Spheres, boxes, cylinders and the ground: how far they are, and where a ray meets them.

Each is convex, so the tangent plane at its nearest point has all of it on the far side. Rays and
steps that stop at that plane can never pass through, however thin it is.
"""

import numpy as np

from orndroids.jit.compiling import inline
from orndroids.jit.records import Record, Records
from orndroids.jit.simd import Vec, lane, vec, where
from orndroids.jit.vectors import cross, dot, length, shortest, unit

SHAPES = ("sphere", "box", "cylinder", "ground")
_SPHERE, BOX, _CYLINDER, _GROUND = range(4)
OBSTACLE = np.dtype(
    [
        ("shape", "i4"),
        ("centre", "f4", 3),
        ("half_size", "f4", 3),
        ("turned", "i4"),
        ("rotation", "f4", 4),
    ]
)
SKIN = 0.02  # Orns stop this far from a surface.


@inline
def from_centre(obstacle: Record, point: Vec, world: Record) -> Vec:
    """The offset from an obstacle's centre to a point."""
    return shortest(point - vec(obstacle.centre[0], obstacle.centre[1], obstacle.centre[2]), world)


@inline
def surface(obstacle: Record, point: Vec, world: Record) -> tuple[float, Vec]:
    """The distance to an obstacle, negative inside it, and the outward normal."""
    if obstacle.shape == _GROUND:
        return lane(point, 1) - obstacle.centre[1], vec(0, 1, 0)
    offset = rotated(obstacle, from_centre(obstacle, point, world), -1)
    distance, normal = _upright_surface(obstacle, offset)
    return distance, rotated(obstacle, normal, 1)


@inline
def rotated(obstacle: Record, vector: Vec, way: int) -> Vec:
    """From the obstacle's axes to the world's, or with `way` -1 back again."""
    if not obstacle.turned:
        return vector
    axis = vec(obstacle.rotation[0], obstacle.rotation[1], obstacle.rotation[2]) * way
    return vector + cross(axis, cross(axis, vector) + vector * obstacle.rotation[3]) * 2


@inline
def first_hit(
    obstacles: Records, origin: Vec, direction: Vec, reach: float, padding: float, world: Record
) -> tuple[float, int]:
    """How far a ray gets before it comes within `padding` of an obstacle, and which (else -1)."""
    nearest, which = float(reach), -1
    for index in range(len(obstacles)):
        travelled = 0.0
        for _ in range(16):
            distance, normal = surface(obstacles[index], origin + direction * travelled, world)
            closing = -dot(direction, normal)
            if closing <= 1e-6 and distance >= 0:
                break
            if distance <= padding + 1e-3:
                nearest, which = travelled, index
                break
            travelled += (distance - padding) / closing
            if travelled >= nearest:
                break
    return nearest, which


@inline
def _upright_surface(obstacle: Record, offset: Vec) -> tuple[float, Vec]:
    """`surface`, in the obstacle's own axes."""
    half = obstacle.half_size
    if obstacle.shape == BOX:
        return _from_box(offset, vec(half[0], half[1], half[2]))
    radial = offset if obstacle.shape == _SPHERE else offset * vec(1, 0, 1)
    outward = unit(radial) if length(radial) > 1e-6 else vec(1, 0, 0)
    if obstacle.shape == _SPHERE:
        return length(radial) - half[0], outward
    # A cylinder is a rectangle swept round its axis.
    distance, way = _from_box(vec(length(radial), lane(offset, 1), 0), vec(half[0], half[1], 1e9))
    return distance, outward * lane(way, 0) + way * vec(0, 1, 0)


@inline
def _from_box(offset: Vec, half: Vec) -> tuple[float, Vec]:
    sign = where(offset < 0, vec(-1, -1, -1), 1)
    beyond = abs(offset) - half
    outside = where(beyond > 0, beyond, 0)
    distance = length(outside)
    if distance > 1e-6:
        return distance, sign * outside / distance
    x, y, z = lane(beyond, 0), lane(beyond, 1), lane(beyond, 2)
    if x >= max(y, z):  # It is inside, so the nearest face counts.
        return x, sign * vec(1, 0, 0)
    if y >= z:
        return y, sign * vec(0, 1, 0)
    return z, sign * vec(0, 0, 1)
