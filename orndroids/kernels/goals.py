"""Steering toward and away from things, straight or by the shortest way round obstacles."""

import math

from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    TINY,
    Array,
    Record,
    across,
    dot,
    flattened,
    length,
    shortest,
    unit,
)
from orndroids.kernels.simd import Vec, load, part, store, vec
from orndroids.kernels.solids import is_clear

CLEARANCE = 1.0  # Of the corners that routes turn at. Their straights keep half of it.


@kernel
def link_corners(corners: Array, solids: Array, world: Record, lengths: Array) -> None:
    """The length of each clear straight between two corners, and 0 where there is none."""
    for one in range(len(corners)):
        for other in range(one):
            offset = shortest(load(corners, other) - load(corners, one), world)
            if is_clear(solids, load(corners, one), offset, CLEARANCE / 2, world):
                lengths[one, other] = lengths[other, one] = length(offset)


@inline
def _measure_to(goal: Vec, routes: tuple, world: Record, remaining: Array) -> None:
    """The length of the shortest way from every corner to the goal."""
    solids, corners, between = routes
    for corner in range(len(corners)):
        remaining[corner] = math.inf
    for last in range(len(corners)):
        offset = shortest(goal - load(corners, last), world)
        if is_clear(solids, load(corners, last), offset, 0.0, world):
            for corner in range(len(corners)):
                remaining[corner] = min(remaining[corner], between[last, corner] + length(offset))


@inline
def _next_corner(here: Vec, direct: Vec, routes: tuple, world: Record, remaining: Array) -> Vec:
    """The offset to aim along: toward the best corner in view, as long as the whole way."""
    solids, corners, _ = routes
    shortest_way, aim = math.inf, direct
    for corner in range(len(corners)):
        offset = shortest(load(corners, corner) - here, world)
        way = length(offset) + remaining[corner]
        worth_it = way < shortest_way and length(offset) > CLEARANCE / 4
        if worth_it and is_clear(solids, here, offset, CLEARANCE / 8, world):
            shortest_way, aim = way, unit(offset) * way
    return aim


@kernel
def approach(
    start: int,
    stop: int,
    remaining: Array,
    rows: Array,
    position: Array,
    velocity: Array,
    tribe: Array,
    table: Array,
    goals: Array,
    goal_velocity: Array,
    goal_of: Array,
    pace: float,
    within: float,
    slowing: float,
    foresight: float,
    routes: tuple,
    world: Record,
    forces: Array,
) -> None:
    """Reynolds's steering: the wished velocity less the present one. A negative pace flees."""
    measured = -1
    for place in range(start, stop):
        row, force = rows[place], vec(0, 0, 0)
        goal = goal_of[row]
        if goal >= 0:
            here, moving = load(position, row), load(velocity, row)
            offset = flattened(shortest(load(goals, goal) - here, world), world)
            distance = length(offset)
            if distance <= within:
                top = table[tribe[row]].motion.max_speed
                if foresight:
                    ahead = min(distance / top, foresight)
                    # A fast threat is never foreseen beyond the Orn, which would then flee at it.
                    if pace < 0:
                        ahead = min(
                            ahead, 0.5 * distance / (length(load(goal_velocity, goal)) + TINY)
                        )
                    offset += load(goal_velocity, goal) * ahead
                if len(remaining) and not is_clear(routes[0], here, offset, CLEARANCE / 8, world):
                    if goal != measured:
                        _measure_to(here + offset, routes, world, remaining)
                        measured = goal
                    offset = _next_corner(here, offset, routes, world, remaining)
                speed = top * pace * (min(length(offset) / slowing, 1) if slowing else 1)
                force = unit(offset) * speed - moving
        store(forces, place, force)


@kernel
def roost(
    start: int,
    stop: int,
    rows: Array,
    position: Array,
    heading: Array,
    centre: Array,
    radius: float,
    thickness: float,
    world: Record,
    forces: Array,
) -> None:
    """Wheel back when beyond the roost's radius, and sink or climb toward its height."""
    for place in range(start, stop):
        row = rows[place]
        offset, facing = shortest(load(centre, 0) - load(position, row), world), load(heading, row)
        level = offset * vec(1, 0, 1)
        force = vec(0, max(min(part(offset, 1) / thickness, ONE), -ONE), 0)
        beyond = length(level) / radius - 1
        if beyond > 0:
            leaving = (1 - dot(unit(level), facing)) / 2
            force += unit(across(unit(level), facing) * vec(1, 0, 1)) * (
                leaving * min(4 * beyond, 1)
            )
        store(forces, place, force)
