"""Spending the force budget, and turning forces into motion."""

import math

from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import MAX_LEAN
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Kinematics, Record, TraitRows
from orndroids.jit.simd import (
    LANES,
    Lanes,
    bits,
    dots,
    load,
    load_quads,
    load_triples,
    root,
    splat,
    store,
    store_quads,
    where,
    with_lane,
)
from orndroids.jit.vectors import (
    JUST_UNDER,
    ONE,
    ZERO,
    dot,
    f32,
    flattened,
    length,
    limited,
    shortest,
    traits_of,
    unit,
)
from orndroids.world.obstacles import Obstacles, collide

# Keeping each body's orientation along its heading, and rolling it into its turns.


_ROLL_SECONDS = 0.1  # The time in which a body rolls most of the way to its bank.


@inline
def _cross(a: tuple, b: tuple) -> tuple[Lanes, Lanes, Lanes]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _product(first: tuple, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, ...]:
    x, y, z, w = first
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


@inline
def orient(
    start: int, stop: int, before: Floats, after: Kinematics, traits: TraitRows, world: Record
) -> None:
    """Swing (N, 4) orientations onto the new headings, then roll them toward the bank.

    Each lane is an Orn. Swinging the shortest way has no special case at the vertical.
    """
    gain = f32(1 - math.exp(-world.dt / _ROLL_SECONDS)) / 2
    level = splat(0), splat(world.free_z), splat(ONE - world.free_z)
    for first in range(start, stop, LANES):
        (x, y, z, w), top_speed = load_quads(before, first, stop), splat(1)
        ahead = load_triples(after.heading, first, stop)
        pull = load_triples(after.acceleration, first, stop)
        for one in range(LANES):
            motion = traits_of(traits, min(first + one, stop - 1)).motion
            top_speed = with_lane(top_speed, one, motion.max_speed)

        # In the old body's axes, the swing turns +x to the heading. A reversal turns about +y.
        twice = _cross((x, y, z), ahead)
        again = _cross((x, y, z), twice)
        c = 1 + ahead[0] + 2 * (again[0] - w * twice[0])
        a = 2 * (w * twice[2] - again[2]) - ahead[2]
        b = ahead[1] + 2 * (again[1] - w * twice[1])
        a = where(a * a + b * b + c * c > 1e-8, a, 1)
        x, y, z, w = _product((x, y, z, w), splat(0), a, b, c)

        size = 1 / (x * x + y * y + z * z + w * w)
        up = 2 * (x * y - w * z) * size, 1 - 2 * (x * x + z * z) * size, 2 * (y * z + w * x) * size
        right, level_right = _cross(ahead, up), _cross(ahead, level)
        lean = dots(pull, level_right) / top_speed
        lean = where(lean > MAX_LEAN, splat(MAX_LEAN), where(lean > -MAX_LEAN, lean, -MAX_LEAN))
        roll = gain * (dots(right, level) + lean * dots(right, level_right))
        size = root(size / (1 + roll * roll))
        store_quads(
            after.orientation,
            first,
            stop,
            _product((x, y, z, w), roll * size, splat(0), splat(0), size),
        )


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
