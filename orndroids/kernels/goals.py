"""Steering toward and away from things, straight or by the shortest way round obstacles."""

import math
from typing import NamedTuple

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record, Targets, TraitRows
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    TINY,
    across,
    dot,
    flattened,
    length,
    shortest,
    traits_of,
    unit,
)
from orndroids.kernels.obstacles import Obstacles, is_clear
from orndroids.kernels.simd import Vec, lane, load, store, vec

CLEARANCE = 1.0  # Of the corners that routes turn at. Their straights keep half of it.


class Routes(NamedTuple):
    """Ways round the obstacles. With no corners, every way is straight."""

    obstacles: Obstacles
    corners: Floats  # (C, 3)
    between: Floats  # (C, C) the length of the shortest way from each to each


class Approach(NamedTuple):
    """How to make for a target."""

    pace: float  # A share of top speed. A negative one flees.
    within: float = math.inf  # Targets further than this are ignored.
    slowing: float = 0.0  # The distance at which to start slowing, or 0 not to.
    gain: float = 1.0  # The weight that the force will be given, per second.
    foresight: float = 0.0  # The most seconds by which to lead a moving target.


@kernel
def link_corners(corners: Floats, obstacles: Obstacles, world: Record, lengths: Floats) -> None:
    """The length of each clear straight between two corners, and 0 where there is none."""
    for one in range(len(corners)):
        for other in range(one):
            offset = shortest(load(corners, other) - load(corners, one), world)
            if is_clear(obstacles, load(corners, one), offset, CLEARANCE / 2, world):
                lengths[one, other] = lengths[other, one] = length(offset)


@inline
def _measure_to(goal: Vec, routes: Routes, world: Record, remaining: Floats) -> None:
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
def _next_corner(here: Vec, direct: Vec, routes: Routes, world: Record, remaining: Floats) -> Vec:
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


@inline
def _slowed(
    speed: float, offset: Vec, moving: Vec, how: Approach, max_force: float, world: Record
) -> float:
    """The speed to ask for, so as to come to rest on the target without passing it."""
    slowing = max(how.slowing, speed * speed / max_force, 2 * speed * world.dt)
    if length(offset) >= slowing:
        return speed
    # The velocity trails its wish by 1 / gain seconds, so wish for that of where it will then be.
    travel = dot(moving, unit(offset)) / max(how.gain, TINY)
    return speed * (length(offset) - travel) / slowing


@kernel
def approach(
    start: int,
    stop: int,
    remaining: Floats,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    targets: Targets,
    how: Approach,
    routes: Routes,
    world: Record,
    forces: Floats,
) -> None:
    """Reynolds's steering: the wished velocity less the present one. `remaining` is scratch."""
    measured = -1
    for place in range(start, stop):
        row = rows[place]
        store(forces, place, vec(0, 0, 0))
        target = targets.index[row]
        if target < 0:
            continue
        here, moving = load(bodies.position, row), load(bodies.velocity, row)
        offset = flattened(shortest(load(targets.points, target) - here, world), world)
        motion = traits_of(traits, row).motion
        distance, top = length(offset), motion.max_speed
        if distance > how.within:
            continue
        if how.foresight:
            ahead, drift = min(distance / top, how.foresight), load(targets.velocity, target)
            # A fast threat is never foreseen beyond the Orn, which would then flee at it.
            if how.pace < 0:
                ahead = min(ahead, 0.5 * distance / (length(drift) + TINY))
            offset += drift * ahead
        if len(remaining) and not is_clear(routes.obstacles, here, offset, CLEARANCE / 8, world):
            if target != measured:
                _measure_to(here + offset, routes, world, remaining)
                measured = target
            offset = _next_corner(here, offset, routes, world, remaining)
        speed = top * how.pace
        if how.slowing:
            speed = _slowed(speed, offset, moving, how, motion.max_force, world)
        store(forces, place, unit(offset) * speed - moving)


@kernel
def roost(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    centre: Floats,
    radius: float,
    thickness: float,
    world: Record,
    forces: Floats,
) -> None:
    """Wheel back when beyond the roost's radius, and sink or climb toward its height."""
    for place in range(start, stop):
        row = rows[place]
        offset = shortest(load(centre, 0) - load(bodies.position, row), world)
        level, facing = offset * vec(1, 0, 1), load(bodies.heading, row)
        force = vec(0, max(min(lane(offset, 1) / thickness, ONE), -ONE), 0)
        beyond = length(level) / radius - 1
        if beyond > 0:
            leaving = (1 - dot(unit(level), facing)) / 2
            force += unit(across(unit(level), facing) * vec(1, 0, 1)) * (
                leaving * min(4 * beyond, 1)
            )
        store(forces, place, force)
