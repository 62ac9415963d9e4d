"""From forces to motion: checking forces, spending the force budget, and flying for a tick."""

import math
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers
from orndroids.base.orientation import MAX_LEAN
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Kinematics, Record, Records, TraitRows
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
from orndroids.jit.threads import parallel_for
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
from orndroids.orns.data import Data
from orndroids.orns.group import Group
from orndroids.world.obstacles import Obstacles, collide
from orndroids.world.space import turn_back_from_meshes

if TYPE_CHECKING:
    from orndroids.simulation.model import Model

SMOOTHING_SECONDS = 0.25  # Of the acceleration.
_ROLL_SECONDS = 0.1  # The time in which a body rolls most of the way to its bank.
_BLOCK = 128  # Rows, which stay in the nearest cache from one loop to the next.
_FLOAT = np.dtype(np.float32)
_kinematic_arrays = itemgetter(*Kinematics._fields)


# Checking what behaviours and movers return.


def checked_vectors(result: Any, group: Group, role: str, source: object) -> Floats:
    """A behaviour's or a mover's (n, 3) result, in the form that kernels trust."""
    vectors, count = np.asarray(result), len(group.rows)
    if vectors.shape != (count, 3) or (
        vectors.dtype is not _FLOAT and vectors.dtype.kind not in "biuf"
    ):
        got = "None" if result is None else f"shape {vectors.shape}"
        fault = f"{got}; it must be numbers of shape ({count}, 3)."
        raise InputError(f"The {role} {type(source).__name__} returned {fault}")
    if vectors.dtype is not _FLOAT or not vectors.flags.carray:
        with np.errstate(over="ignore"):
            vectors = np.array(vectors, np.float32, order="C")
    if not _is_bounded(vectors):
        fault = f"NaN or infinity at {group.time:.2f} s. Look for a division by a zero length."
        raise InputError(f"The {role} {type(source).__name__} returned {fault}")
    return vectors


@kernel
def _is_bounded(vectors: Floats) -> bool:
    """Whether (n, 3) vectors are all finite, and below 10¹²."""
    bounded = splat(0) == 0
    for first in range(0, len(vectors), LANES):
        for pack in load_triples(vectors, first, len(vectors)):
            bounded &= abs(pack) < 1e12
    return bits(bounded) == (1 << LANES) - 1


# The force budget.


def spend_budget(data: Data, rows: Integers, wishes: list[Floats], forces: Floats) -> None:
    """Add each wish in turn to some rows of the (N, 3) `forces`, until `max_force` is used up."""
    table, index = data.traits
    worlds, spent = data.model.worlds, np.zeros(len(rows), np.float32)
    for wish in wishes:
        parallel_for(_spend, len(rows), rows, wish, table, index, worlds, spent, forces)


@kernel
def _spend(
    start: int,
    stop: int,
    rows: Integers,
    wanted: Floats,
    table: Records,
    index: Integers,
    worlds: Records,
    spent: Floats,
    forces: Floats,
) -> None:
    """Add as much of one priority's `wanted` forces as each Orn's budget still allows."""
    traits, world = TraitRows(table, index), worlds[0]
    for place in range(start, stop):
        row = rows[place]
        budget = max(traits_of(traits, row).motion.max_force - spent[place], ZERO)
        force = limited(flattened(load(wanted, place), world), budget)
        spent[place] += length(force)
        store(forces, row, load(forces, row) + force)


# Flying.


def integrate(model: "Model", data: Data, wished: Floats) -> Floats:
    """Move everyone for a tick at the (N, 3) `wished` velocities. Returns where they were."""
    world, arrays = model.world, data.orns.arrays
    before = _kinematic_arrays(arrays)
    # These cannot be scratch, since frames and snapshots will hold them.
    count = len(wished)
    shape = count, 3
    after = (
        np.empty(shape, _FLOAT),
        np.empty(shape, _FLOAT),
        np.empty(shape, _FLOAT),
        np.empty(shape, _FLOAT),
        np.empty((count, 4), _FLOAT),
    )
    table, index = data.traits
    obstacles = world.obstacles if world.shapes else None
    parallel_for(_advance, count, before, wished, table, index, obstacles, model.worlds, after)
    old_position = arrays["position"]
    if world.may_leak:
        turn_back_from_meshes(world, old_position, Kinematics(*after))
    data.orns.set_kinematics(*after)
    return old_position


@kernel
def _advance(
    start: int,
    stop: int,
    old_arrays: tuple,
    wished: Floats,
    table: Records,
    index: Integers,
    obstacles: Obstacles | None,
    worlds: Records,
    new_arrays: tuple,
) -> None:
    """Fly for a tick at the `wished` velocity, within the limits of speed, world and obstacles."""
    before, after = Kinematics(*old_arrays), Kinematics(*new_arrays)
    traits, world = TraitRows(table, index), worlds[0]
    for first in range(start, stop, _BLOCK):
        last = min(first + _BLOCK, stop)
        _translate(first, last, before, wished, traits, world, after)
        if obstacles is not None:
            for row in range(first, last):
                if not traits_of(traits, row).motion.radius:  # contacts.py sees to solid bodies.
                    collide(row, before.position, after, obstacles, world)
        _orient(first, last, before.orientation, after, traits, world)


@inline
def _translate(
    start: int,
    stop: int,
    before: Kinematics,
    wished: Floats,
    traits: TraitRows,
    world: Record,
    after: Kinematics,
) -> None:
    smoothing = f32(1 - math.exp(-world.dt / SMOOTHING_SECONDS))
    rate, rim = ONE / world.dt, world.radius * JUST_UNDER
    for row in range(start, stop):
        moving = flattened(load(wished, row), world)
        motion = traits_of(traits, row).motion
        top = motion.max_speed
        if dot(moving, moving) > top * top:
            moving = limited(moving, top * JUST_UNDER)
        here = shortest(load(before.position, row) + moving * world.dt, world)

        # The very edge of a soft world is a mirror, so that nobody sticks to it.
        if world.soft and dot(here, here) > rim * rim:
            outward = unit(here)
            here = outward * rim
            moving -= outward * (2 * max(dot(moving, outward), 0))
            moving = limited(moving, top * JUST_UNDER)

        speed, felt = length(moving), load(before.acceleration, row)
        store(after.position, row, here)
        store(after.velocity, row, moving)
        turns = speed > 1e-6
        if motion.radius and speed < top / 2:  # A body that is hemmed in must not spin on the spot.
            turns &= length(load(before.velocity, row)) > min(0.03 * top, 0.3 * motion.radius)
        store(after.heading, row, moving / speed if turns else load(before.heading, row))
        # The tiny push keeps a resting Orn's value out of the slow denormal numbers.
        change = (moving - load(before.velocity, row)) * rate - felt + 1e-15
        store(after.acceleration, row, felt + change * smoothing)


@inline
def _cross(a: tuple, b: tuple) -> tuple[Lanes, Lanes, Lanes]:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _product(first: tuple, a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> tuple[Lanes, ...]:
    """The quaternion `first` times the quaternion (a, b, c, d), both in the order x, y, z, w."""
    x, y, z, w = first
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )


@inline
def _orient(
    start: int, stop: int, before: Floats, after: Kinematics, traits: TraitRows, world: Record
) -> None:
    """Swing (N, 4) orientations onto the new headings, then roll them toward the bank.

    Each lane is an Orn. Swinging the shortest way has no special case at the vertical.
    """
    gain = f32(1 - math.exp(-world.dt / _ROLL_SECONDS)) / 2
    level = splat(0), splat(world.free_z), splat(ONE - world.free_z)
    for first in range(start, stop, LANES):
        x, y, z, w = load_quads(before, first, stop)
        ahead = load_triples(after.heading, first, stop)
        pull = load_triples(after.acceleration, first, stop)
        top_speed = splat(1)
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

        # Roll about the new heading, toward a bank that suits the sideways acceleration.
        size = 1 / (x * x + y * y + z * z + w * w)
        up = 2 * (x * y - w * z) * size, 1 - 2 * (x * x + z * z) * size, 2 * (y * z + w * x) * size
        right, level_right = _cross(ahead, up), _cross(ahead, level)
        lean = dots(pull, level_right) / top_speed
        lean = where(lean > MAX_LEAN, splat(MAX_LEAN), where(lean > -MAX_LEAN, lean, -MAX_LEAN))
        roll = gain * (dots(right, level) + lean * dots(right, level_right))
        size = root(size / (1 + roll * roll))
        rolled = _product((x, y, z, w), roll * size, splat(0), splat(0), size)
        store_quads(after.orientation, first, stop, rolled)
