"""Obstacles of every shape: what they hide, and steering and sliding round them."""

import math
from typing import NamedTuple

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Kinematics, Record, Records
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.convex import BOX, SKIN, first_hit, from_centre, surface
from orndroids.kernels.geometry import (
    JUST_UNDER,
    across,
    dot,
    length,
    limited,
    shortest,
    to_the_right,
    unit,
)
from orndroids.kernels.meshes import mesh_contact, mesh_hit
from orndroids.kernels.simd import Vec, load, store, vec
from orndroids.kernels.triangles import Meshes


class Obstacles(NamedTuple):
    """A world's obstacles. Kernels are compiled apart for worlds with meshes and without."""

    convex: Records
    meshes: Meshes | None = None


@inline
def is_empty(obstacles: Obstacles) -> bool:
    return len(obstacles.convex) == 0 and obstacles.meshes is None


@inline
def is_clear(obstacles: Obstacles, origin: Vec, offset: Vec, padding: float, world: Record) -> bool:
    direction, reach = unit(offset), length(offset)
    convex, meshes = obstacles
    for index in range(len(convex)):
        if first_hit(convex[index : index + 1], origin, direction, reach, padding, world)[1] >= 0:
            return False
    # A bare ray costs much less than a padded one, and settles most.
    for attempt in range(1 + (padding > 0)):
        if mesh_hit(meshes, origin, direction, reach, attempt * padding, world)[0] < reach:
            return False
    return True


@kernel
def avoid(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    obstacles: Obstacles,
    rule: Record,
    world: Record,
    forces: Floats,
) -> None:
    """Steer along and away from the first surface ahead, harder the nearer it is."""
    convex, meshes = obstacles
    for place in range(start, stop):
        row = rows[place]
        here, facing = load(bodies.position, row), load(bodies.heading, row)
        reach = length(load(bodies.velocity, row)) * rule.look_ahead + rule.clearance
        travelled, which = first_hit(convex, here, facing, reach, rule.clearance, world)
        travelled, normal = mesh_hit(meshes, here, facing, travelled, rule.clearance, world)
        force, along = vec(0, 0, 0), across(facing, normal)
        if which >= 0 and not dot(normal, normal):
            obstacle, hit = convex[which], here + facing * travelled
            normal = surface(obstacle, hit, world)[1]
            along = across(facing, normal)
            # Favour a box's nearer edge, or a goal behind would hold it here.
            if obstacle.shape == BOX:
                along += unit(across(from_centre(obstacle, hit, world), normal))
        if dot(normal, normal):
            along = unit(along) if length(along) > 1e-3 else to_the_right(facing, world)
            force = (along + normal * -dot(facing, normal)) * (1 - travelled / reach) ** 2
        store(forces, place, force)


@inline
def collide(
    start: int, stop: int, before: Floats, after: Kinematics, obstacles: Obstacles, world: Record
) -> None:
    """Cut short each step that would enter an obstacle, and lift anyone out of a convex one."""
    position, velocity, heading, _, _ = after
    for row in range(start, stop):
        origin, moving = load(before, row), load(velocity, row)
        step, speed = shortest(load(position, row) - origin, world), length(moving)
        touched = buried = blocked = False
        for _ in range(6):
            blocked = False
            for obstacle in obstacles.convex:
                distance, normal = surface(obstacle, origin, world)
                buried |= distance < 0
                shortfall = SKIN - distance - dot(step, normal)
                if shortfall > SKIN / 4:
                    touched = blocked = True
                    step += normal * shortfall
                    moving -= normal * (2 * min(dot(moving, normal), 0))
            shortfall, normal = mesh_contact(obstacles.meshes, origin, step, world)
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
def lift_out(
    start: int, stop: int, placed: Kinematics, obstacles: Obstacles, world: Record
) -> None:
    """Move anyone who was put inside a convex obstacle to its surface."""
    collide(start, stop, placed.position, placed, obstacles, world)


@kernel
def depths(points: Floats, convex: Records, world: Record, least: Floats) -> None:
    """Each point's distance from the nearest convex obstacle."""
    for row in range(len(points)):
        least[row] = math.inf
        for obstacle in convex:
            least[row] = min(least[row], surface(obstacle, load(points, row), world)[0])


@kernel
def cast_rays(
    start: int,
    stop: int,
    origins: Floats,
    directions: Floats,
    padding: float,
    obstacles: Obstacles,
    world: Record,
    distances: Floats,
) -> None:
    """How far each ray goes before it comes within `padding` of an obstacle."""
    for row in range(start, stop):
        origin, way = load(origins, row), unit(load(directions, row))
        distance = first_hit(obstacles.convex, origin, way, 1e7, padding, world)[0]
        distance = mesh_hit(obstacles.meshes, origin, way, distance, padding, world)[0]
        distances[row] = distance if distance < 1e7 else math.inf
