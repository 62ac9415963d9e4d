"""Obstacles: how far they are, what they hide, and steering and sliding round them.

Every obstacle is convex, so the tangent plane at its nearest point has all of it on the far
side. Rays and steps that stop at that plane can never pass through, however thin it is.
"""

import math

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Kinematics, Record, Records
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    JUST_UNDER,
    across,
    cross,
    dot,
    length,
    limited,
    shortest,
    to_the_right,
    unit,
)
from orndroids.kernels.simd import Vec, lane, load, store, vec, where

SHAPES = ("sphere", "box", "cylinder", "ground")
SPHERE, BOX, CYLINDER, GROUND = range(4)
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
def _from_centre(obstacle: Record, point: Vec, world: Record) -> Vec:
    return shortest(point - vec(obstacle.centre[0], obstacle.centre[1], obstacle.centre[2]), world)


@inline
def _from_box(offset: Vec, half: Vec) -> tuple[float, Vec]:
    sign = where(offset < 0, vec(-1, -1, -1), 1)
    beyond = abs(offset) - half
    outside = where(beyond > 0, beyond, 0)
    distance = length(outside)
    if distance > 1e-6:
        return distance, sign * outside / distance
    x, y, z = lane(beyond, 0), lane(beyond, 1), lane(beyond, 2)
    face = vec(1, 0, 0) if x >= max(y, z) else vec(0, 1, 0) if y >= z else vec(0, 0, 1)
    return max(x, y, z), sign * face


@inline
def surface(obstacle: Record, point: Vec, world: Record) -> tuple[float, Vec]:
    """The distance to an obstacle, negative inside it, and the outward normal."""
    if obstacle.shape == GROUND:
        return lane(point, 1) - obstacle.centre[1], vec(0, 1, 0)
    offset = _rotated(obstacle, _from_centre(obstacle, point, world), -1)
    distance, normal = _upright_surface(obstacle, offset)
    return distance, _rotated(obstacle, normal, 1)


@inline
def _rotated(obstacle: Record, vector: Vec, way: int) -> Vec:
    """From the obstacle's axes to the world's, or with `way` -1 back again."""
    if not obstacle.turned:
        return vector
    axis = vec(obstacle.rotation[0], obstacle.rotation[1], obstacle.rotation[2]) * way
    return vector + cross(axis, cross(axis, vector) + vector * obstacle.rotation[3]) * 2


@inline
def _upright_surface(obstacle: Record, offset: Vec) -> tuple[float, Vec]:
    half = obstacle.half_size
    if obstacle.shape == BOX:
        return _from_box(offset, vec(half[0], half[1], half[2]))
    radial = offset if obstacle.shape == SPHERE else offset * vec(1, 0, 1)
    outward = unit(radial) if length(radial) > 1e-6 else vec(1, 0, 0)
    if obstacle.shape == SPHERE:
        return length(radial) - half[0], outward
    # A cylinder is a rectangle swept round its axis.
    distance, way = _from_box(vec(length(radial), lane(offset, 1), 0), vec(half[0], half[1], 1e9))
    return distance, outward * lane(way, 0) + way * vec(0, 1, 0)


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
def is_clear(obstacles: Records, origin: Vec, offset: Vec, padding: float, world: Record) -> bool:
    direction, reach = unit(offset), length(offset)
    for index in range(len(obstacles)):
        if (
            first_hit(obstacles[index : index + 1], origin, direction, reach, padding, world)[1]
            >= 0
        ):
            return False
    return True


@kernel
def avoid(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    obstacles: Records,
    rule: Record,
    world: Record,
    forces: Floats,
) -> None:
    """Steer along and away from the first surface ahead, harder the nearer it is."""
    for place in range(start, stop):
        row = rows[place]
        here, facing = load(bodies.position, row), load(bodies.heading, row)
        reach = length(load(bodies.velocity, row)) * rule.look_ahead + rule.clearance
        travelled, which = first_hit(obstacles, here, facing, reach, rule.clearance, world)
        force = vec(0, 0, 0)
        if which >= 0:
            obstacle, hit = obstacles[which], here + facing * travelled
            normal = surface(obstacle, hit, world)[1]
            along = across(facing, normal)
            if (
                obstacle.shape == BOX
            ):  # Favour the nearer edge, or a goal behind would hold it here.
                along += unit(across(_from_centre(obstacle, hit, world), normal))
            along = unit(along) if length(along) > 1e-3 else to_the_right(facing, world)
            force = (along + normal * -dot(facing, normal)) * (1 - travelled / reach) ** 2
        store(forces, place, force)


@inline
def collide(
    start: int, stop: int, before: Floats, after: Kinematics, obstacles: Records, world: Record
) -> None:
    """Cut short each step that would enter an obstacle, and lift out anyone who is inside one."""
    position, velocity, heading, _, _ = after
    for row in range(start, stop):
        origin, moving = load(before, row), load(velocity, row)
        step, speed = shortest(load(position, row) - origin, world), length(moving)
        touched = buried = blocked = False
        for _ in range(6):
            blocked = False
            for obstacle in obstacles:
                distance, normal = surface(obstacle, origin, world)
                buried |= distance < 0
                shortfall = SKIN - distance - dot(step, normal)
                if shortfall > SKIN / 4:
                    touched = blocked = True
                    step += normal * shortfall
                    moving -= normal * (2 * min(dot(moving, normal), 0))
            if not blocked:
                break
            if world.soft:
                step = limited(origin + step, world.radius * JUST_UNDER**2) - origin
        if touched:
            wedged = blocked and not buried
            store(position, row, origin if wedged else shortest(origin + step, world))
            store(velocity, row, limited(moving, speed * JUST_UNDER))
            if speed > 1e-6:
                store(heading, row, unit(moving))


@kernel
def lift_out(start: int, stop: int, placed: Kinematics, obstacles: Records, world: Record) -> None:
    """Move anyone who was put inside an obstacle to its surface."""
    collide(start, stop, placed.position, placed, obstacles, world)


@kernel
def depths(points: Floats, obstacles: Records, world: Record, least: Floats) -> None:
    """Each point's distance from the nearest obstacle."""
    for row in range(len(points)):
        least[row] = math.inf
        for obstacle in obstacles:
            least[row] = min(least[row], surface(obstacle, load(points, row), world)[0])


@kernel
def cast_rays(
    start: int,
    stop: int,
    origins: Floats,
    directions: Floats,
    obstacles: Records,
    world: Record,
    distances: Floats,
) -> None:
    """How far each ray goes before it meets an obstacle."""
    for row in range(start, stop):
        direction = unit(load(directions, row))
        distance, which = first_hit(obstacles, load(origins, row), direction, 1e7, 0.0, world)
        distances[row] = distance if which >= 0 else math.inf
