"""Spending the force budget, and turning forces into motion."""

import math
from typing import Literal

import numpy as np

from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    Array,
    Record,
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
    u32,
    unit,
)
from orndroids.kernels.simd import Vec, load, part, store

Mover = Literal["force", "constant"]
FORCE, CONSTANT = range(2)
Noise = Literal["gaussian", "uniform"]
GAUSSIAN, UNIFORM = range(2)

UNDER = f32(1 - 1e-6)  # So that rounding never carries anyone past a limit.
_BANKING_SECONDS = 0.25


@kernel
def spend(
    start: int,
    stop: int,
    rows: Array,
    wanted: Array,
    tribe: Array,
    table: Array,
    world: Record,
    budget_used: Array,
    forces: Array,
) -> None:
    """Add as much of one priority's `wanted` forces as each Orn's budget still allows."""
    for place in range(start, stop):
        row, force = rows[place], flattened(load(wanted, place), world)
        left = max(table[tribe[row]].motion.max_force - budget_used[place], f32(0))
        force = limited(force, left)
        budget_used[place] += length(force)
        store(wanted, place, force)
        store(forces, row, load(forces, row) + force)


@inline
def _turned(heading: Vec, toward: Vec, angle: float, world: Record) -> Vec:
    side = across(toward, heading)
    side = unit(side) if dot(side, side) > 1e-10 else to_the_right(heading, world)
    return unit(heading * math.cos(angle) + side * math.sin(angle))


@inline
def _swerve(
    motion: Record, heading: Vec, force: Vec, world: Record, stream: np.uint64, number: int
) -> Vec:
    """The constant mover's new heading: along the force, plus noise, within the turn limit."""
    wish = unit(force) if dot(force, force) > 1e-12 else heading
    if motion.noise:
        draws = jitter(~stream, number)
        size = part(draws, 0)
        if motion.noise_shape == GAUSSIAN:
            size = math.sqrt(-2 * math.log(abs(size))) * math.cos(math.pi * part(draws, 1))
        side = random_direction(stream, number, world)
        wish = _turned(wish, side, math.radians(motion.noise) * size, world)
    most = math.radians(motion.turn_rate) * world.dt
    if most >= math.pi or dot(wish, heading) >= math.cos(most):
        return wish
    return _turned(heading, wish, most, world)


@kernel
def move(
    start: int,
    stop: int,
    position: Array,
    velocity: Array,
    heading: Array,
    acceleration: Array,
    tribe: Array,
    ids: Array,
    forces: Array,
    table: Array,
    world: Record,
    stream: np.uint64,
) -> None:
    """Advance one tick, by semi-implicit Euler, within the limits of force, speed and world."""
    smoothing = f32(1 - math.exp(-world.dt / _BANKING_SECONDS))
    rate, rim = ONE / world.dt, world.radius * UNDER
    for row in range(start, stop):
        motion, before = table[u32(tribe[row])].motion, load(velocity, row)
        force, top = flattened(load(forces, row), world), motion.max_speed * UNDER
        if motion.mover == FORCE:
            moving = limited(before + limited(force, motion.max_force) * world.dt, top)
        elif dot(before, before) or dot(force, force):
            moving = _swerve(motion, load(heading, row), force, world, stream, ids[row]) * top
        else:
            moving = before  # A state has stopped it.
        here = shortest(load(position, row) + moving * world.dt, world)

        # The backstop is a mirror, so that nobody sticks to it.
        if world.soft and dot(here, here) > rim * rim:
            outward = unit(here)
            here = outward * rim
            moving = limited(moving - outward * (2 * max(dot(moving, outward), 0)), top)

        store(position, row, here)
        store(velocity, row, moving)
        speed = length(moving)
        if speed > 1e-6:
            store(heading, row, moving / speed)
        felt = load(acceleration, row)
        # The tiny push keeps a resting Orn's value out of the slow denormal numbers.
        store(acceleration, row, felt + ((moving - before) * rate - felt + 1e-15) * smoothing)
