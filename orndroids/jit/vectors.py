"""Vector arithmetic and keyed randomness for kernels."""

import math
from typing import Any

import numpy as np

from orndroids.base import rng
from orndroids.base.frame import Integers
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Record, TraitRows
from orndroids.jit.simd import Vec, rounded, total, vec, yzx

# Casts, whose results stand wherever `float` and `int` do.
f32: Any = np.float32
i64: Any = np.int64
u32: Any = np.uint32

# A plain 0.0 or 1.0 would turn float32 arithmetic into float64.
ZERO, ONE, TINY = f32(0), f32(1), f32(1e-12)
JUST_UNDER = f32(1 - 1e-6)  # Scales a limit, so that rounding never carries anyone past it.

_scramble = inline(rng.scramble)


@inline
def traits_of(traits: TraitRows, row: int) -> Record:
    """The settings in force for the Orn in a row."""
    return traits.table[u32(traits.index[row])]


@inline
def dot(a: Vec, b: Vec) -> float:
    return total(a * b)


@inline
def length(a: Vec) -> float:
    return math.sqrt(total(a * a))


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return yzx(a * yzx(b) - yzx(a) * b)


@inline
def unit(a: Vec) -> Vec:
    """The direction of `a`, or zero if it has none."""
    return a / (length(a) + TINY)


@inline
def limited(a: Vec, most: float) -> Vec:
    """`a`, shortened to a length of `most` if it is longer."""
    squared = total(a * a)
    return a * (most / math.sqrt(squared)) if squared > most * most else a


@inline
def across(a: Vec, direction: Vec) -> Vec:
    """The part of `a` that is perpendicular to a unit vector."""
    return a - direction * total(a * direction)


@inline
def shortest(offset: Vec, world: Record) -> Vec:
    """An offset by the shortest way, which in a wrapping world may cross a face."""
    return offset - rounded(offset / world.period) * world.period if world.period else offset


@inline
def flattened(a: Vec, world: Record) -> Vec:
    """The part of `a` that lies in a flat world's plane. In a 3D world, all of it."""
    return a * vec(world.free_x, world.free_y, world.free_z)


@inline
def to_the_right(heading: Vec, world: Record) -> Vec:
    """A unit vector to one side, in the world's plane. Opposite headings get opposite sides."""
    side = cross(heading, vec(0, world.free_z, ONE - world.free_z))
    return unit(side if total(side * side) > 1e-6 else cross(heading, vec(1, 0, 0)))


@kernel
def fill_uniform(stream: np.uint64, ids: Integers, draws: np.ndarray) -> None:
    """The draws of `rng.uniform`, in a fifth of its time."""
    for at in range(len(ids)):
        draws[at] = (_scramble(stream, np.uint64(ids[at])) >> np.uint64(11)) * 2.0**-53


@inline
def jitter(stream: np.uint64, number: int) -> Vec:
    """Three independent draws in (-1, 1)."""
    drawn = np.int64(_scramble(stream, np.uint64(number)))
    field = (1 << 21) - 1  # Each draw takes 21 of the 64 bits.
    return (vec(drawn & field, drawn >> 21 & field, drawn >> 42 & field) + 0.5) * 2.0**-20 - 1


@inline
def random_direction(stream: np.uint64, number: int, world: Record) -> Vec:
    """A unit vector in the world's plane, by drawing until a point falls inside the unit ball."""
    while True:
        point = flattened(jitter(stream, number), world)
        if total(point * point) <= 1:
            return unit(point)
        stream = _scramble(stream, np.uint64(1))
