"""Spending the force budget, and turning forces into motion."""

import math
from typing import Literal

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Kinematics, Record, TraitRows
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    JUST_UNDER,
    ONE,
    ZERO,
    across,
    dot,
    f32,
    flattened,
    jitter,
    length,
    limited,
    random_direction,
    shortest,
    to_the_right,
    traits_of,
    unit,
)
from orndroids.kernels.obstacles import Obstacles, collide
from orndroids.kernels.orienting import orient
from orndroids.kernels.simd import LANES, Vec, bits, lane, load, splat, store
from orndroids.kernels.transposing import load_triples

Noise = Literal["gaussian", "uniform"]
GAUSSIAN, UNIFORM = range(2)

_SMOOTHING_SECONDS = 0.25  # Of the acceleration.
_BLOCK = 128  # Rows, which stay in the nearest cache from one loop to the next.


@kernel
def is_bounded(start: int, stop: int, vectors: Floats) -> bool:
    """Whether some rows of (n, 3) vectors are all finite, and below 10¹²."""
    bounded = splat(0) == 0
    for first in range(start, stop, LANES):
        for pack in load_triples(vectors, first, stop):
            bounded &= abs(pack) < 1e12
    return bits(bounded) == (1 << LANES) - 1


@kernel
def spend(
    start: int,
    stop: int,
    rows: Integers,
    wanted: Floats,
    traits: TraitRows,
    world: Record,
    spent: Floats,
    forces: Floats,
) -> None:
    """Add as much of one priority's `wanted` forces as each Orn's budget still allows."""
    for place in range(start, stop):
        row, force = rows[place], flattened(load(wanted, place), world)
        force = limited(force, max(traits_of(traits, row).motion.max_force - spent[place], ZERO))
        spent[place] += length(force)
        store(forces, row, load(forces, row) + force)


@kernel
def accelerate(
    start: int,
    stop: int,
    rows: Integers,
    velocity: Floats,
    traits: TraitRows,
    forces: Floats,
    world: Record,
    result: Floats,
) -> None:
    """The velocity after a tick of the force, within the limits of force and speed."""
    for place in range(start, stop):
        motion = traits_of(traits, rows[place]).motion
        force = limited(flattened(load(forces, place), world), motion.max_force)
        moving = load(velocity, rows[place]) + force * world.dt
        store(result, place, limited(moving, motion.max_speed * JUST_UNDER))


@inline
def _turned(heading: Vec, toward: Vec, angle: float, world: Record) -> Vec:
    side = across(toward, heading)
    side = unit(side) if dot(side, side) > 1e-10 else to_the_right(heading, world)
    return unit(heading * math.cos(angle) + side * math.sin(angle))


@kernel
def turn(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    forces: Floats,
    world: Record,
    stream: np.uint64,
    result: Floats,
) -> None:
    """Top speed along the force, plus noise, within the turn limit. One at rest needs a force."""
    for place in range(start, stop):
        row, force = rows[place], flattened(load(forces, place), world)
        motion, heading = traits_of(traits, row).motion, load(bodies.heading, row)
        wish = unit(force) if dot(force, force) > 1e-12 else heading
        if motion.noise:
            draws = jitter(~stream, bodies.id[row])
            size = lane(draws, 0)
            if motion.noise_shape == GAUSSIAN:
                size = math.sqrt(-2 * math.log(abs(size))) * math.cos(math.pi * lane(draws, 1))
            side = random_direction(stream, bodies.id[row], world)
            wish = _turned(wish, side, math.radians(motion.noise) * size, world)
        most = math.radians(motion.turn_rate) * world.dt
        if most < math.pi and dot(wish, heading) < math.cos(most):
            wish = _turned(heading, wish, most, world)
        moving = load(bodies.velocity, row)
        if dot(moving, moving) or dot(force, force):
            moving = wish * (motion.max_speed * JUST_UNDER)
        store(result, place, moving)


@kernel
def advance(
    start: int,
    stop: int,
    before: Kinematics,
    wished: Floats,
    traits: TraitRows,
    obstacles: Obstacles | None,
    world: Record,
    after: Kinematics,
) -> None:
    """Fly for a tick at the `wished` velocity, within the limits of speed, world and obstacles."""
    for first in range(start, stop, _BLOCK):
        last = min(first + _BLOCK, stop)
        _fly(first, last, before, wished, traits, world, after)
        if obstacles is not None:
            collide(first, last, before.position, after, obstacles, world)
        orient(first, last, before.orientation, after, traits, world)


@inline
def _fly(
    start: int,
    stop: int,
    before: Kinematics,
    wished: Floats,
    traits: TraitRows,
    world: Record,
    after: Kinematics,
) -> None:
    smoothing = f32(1 - math.exp(-world.dt / _SMOOTHING_SECONDS))
    rate, rim = ONE / world.dt, world.radius * JUST_UNDER
    for row in range(start, stop):
        moving = flattened(load(wished, row), world)
        top = traits_of(traits, row).motion.max_speed
        if dot(moving, moving) > top * top:
            moving = limited(moving, top * JUST_UNDER)
        here = shortest(load(before.position, row) + moving * world.dt, world)

        # The backstop is a mirror, so that nobody sticks to it.
        if world.soft and dot(here, here) > rim * rim:
            outward = unit(here)
            here = outward * rim
            moving -= outward * (2 * max(dot(moving, outward), 0))
            moving = limited(moving, top * JUST_UNDER)

        speed, felt = length(moving), load(before.acceleration, row)
        store(after.position, row, here)
        store(after.velocity, row, moving)
        store(after.heading, row, moving / speed if speed > 1e-6 else load(before.heading, row))
        # The tiny push keeps a resting Orn's value out of the slow denormal numbers.
        change = (moving - load(before.velocity, row)) * rate - felt + 1e-15
        store(after.acceleration, row, felt + change * smoothing)
