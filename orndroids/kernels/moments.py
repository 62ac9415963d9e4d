"""Local means and planes of a flock, from the moments of its Orns in coarse cells.

A symmetric matrix is two vectors: its diagonal (xx, yy, zz), and the rest (xy, yz, zx).
"""

from typing import NamedTuple

from orndroids.core.frame import Floats
from orndroids.kernels.arguments import Bodies, Record
from orndroids.kernels.cells import Cells, step_to
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import ONE, dot, f32, shortest, u32, unit
from orndroids.kernels.simd import Vec, load, store, vec, yzx

# Each cell's sums are these vectors in a row: of 1, velocity, offset from the cell's centre, and
# the two halves of that offset's outer product.
COUNT, VELOCITY, OFFSET, SQUARES, PRODUCTS = range(5)
SUMS = 5


class Patches(NamedTuple):
    """The neighbourhood of each of C cells, as (C, 3) arrays."""

    count: Floats  # type: ignore[assignment]  # weighted, and the same in each column
    velocity: Floats
    offset: Floats  # of its mean, from the cell's centre
    normal: Floats


@inline
def add(sums: Floats, at: int, value: Vec) -> None:
    store(sums, at, load(sums, at) + value)


@inline
def times(diagonal: Vec, rest: Vec, vector: Vec) -> Vec:
    """A symmetric matrix times a vector."""
    return diagonal * vector + rest * yzx(vector) + yzx(yzx(rest * vector))


@inline
def plane_normal(diagonal: Vec, rest: Vec, world: Record) -> Vec:
    """The direction of least variance, by inverse iteration. A round cloud's is upright."""
    if world.planar:
        return 1 - vec(world.free_x, world.free_y, world.free_z)
    diagonal += vec(0.06, 0.01, 0.06)
    adjugate = (
        yzx(diagonal) * yzx(yzx(diagonal)) - yzx(rest * rest),
        yzx(rest) * yzx(yzx(rest)) - rest * yzx(yzx(diagonal)),
    )
    axis = vec(0.1, 1, 0.07)
    for _ in range(5):
        axis = times(adjugate[0], adjugate[1], axis)
        axis = unit(axis * 1e3)
    return axis


@kernel
def sum_moments(bodies: Bodies, cells: Cells, world: Record, sums: Floats) -> None:
    """Add each Orn to its cell's (C × SUMS, 3) sums."""
    for row in range(len(cells.of)):
        cell = u32(cells.of[row])
        offset = shortest(load(bodies.position, row) - load(cells.centre, cell), world)
        add(sums, cell * SUMS + COUNT, vec(1, 1, 1))
        add(sums, cell * SUMS + VELOCITY, load(bodies.velocity, row))
        add(sums, cell * SUMS + OFFSET, offset)
        add(sums, cell * SUMS + SQUARES, offset * offset)
        add(sums, cell * SUMS + PRODUCTS, offset * yzx(offset))


@kernel
def fit_patches(
    start: int, stop: int, cells: Cells, sums: Floats, world: Record, patches: Patches
) -> None:
    """Gather each cell's neighbourhood. A step away along any axis halves a cell's weight."""
    size = f32(cells.size)
    for cell in range(start, stop):
        count = velocity = offset = squares = products = vec(0, 0, 0)
        for place in range(27):
            at = cells.around[cell, place] * SUMS
            if at < 0:
                continue
            step = step_to(place)
            weight, shift = ONE / f32(1 << int(dot(step, step))), step * size
            many, own = load(sums, at + COUNT), load(sums, at + OFFSET)
            moved = own + shift * many
            count += many * weight
            velocity += load(sums, at + VELOCITY) * weight
            offset += moved * weight
            squares += (load(sums, at + SQUARES) + shift * (own + moved)) * weight
            products += (load(sums, at + PRODUCTS) + shift * yzx(moved) + own * yzx(shift)) * weight
        mean = offset / count
        diagonal = (squares / count - mean * mean) / (size * size)
        rest = (products / count - mean * yzx(mean)) / (size * size)
        store(patches.count, cell, count)
        store(patches.velocity, cell, velocity / count)
        store(patches.offset, cell, mean)
        store(patches.normal, cell, plane_normal(diagonal, rest, world))
