"""Coarse cells, for rules that answer hundreds of neighbours at once.

Each tribe's Orns fall into cubic cells. Only the occupied ones are kept, in a hash table, so memory
follows the number of Orns. An Orn's neighbourhood is its own cell and the 26 around it.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, setting
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record
from orndroids.jit.simd import Vec, lane, load, rounded, store, vec, yzx
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import ONE, dot, f32, flattened, i64, jitter, shortest, u32, unit
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention, Behaviour

_BITS = 18  # Of each coordinate in a key. Cells that are 2¹⁸ apart are taken for one.
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Cells(NamedTuple):
    """The C occupied cells of N Orns."""

    size: float
    of: Integers  # (N,) each Orn's cell
    tribe: Integers  # (C,)
    centre: Floats  # (C, 3)
    around: Integers  # (C, 27) the cell at each `step_to`, or -1 where it is empty


class _Table(NamedTuple):
    slots: Integers  # A power of two of them, each a cell or -1.
    keys: Integers  # Of each cell: its tribe, and its three coordinates.
    laps: int  # The cells along a side, after which they repeat.


@inline
def step_to(place: int) -> Vec:
    """From a cell to the one at a place in `around`, in cells."""
    return vec(place // 9 - 1, place // 3 % 3 - 1, place % 3 - 1)


@inline
def _key(tribe: int, x: int, y: int, z: int, laps: int) -> int:
    if laps == 1 << _BITS:  # Dividing is slow, so only a wrapping world does.
        x, y, z = x & laps - 1, y & laps - 1, z & laps - 1
    else:
        x, y, z = x % laps, y % laps, z % laps
    return ((tribe << _BITS | x) << _BITS | y) << _BITS | z


@inline
def _slot(table: _Table, key: int) -> int:
    """Where a key is, or would go."""
    slots, keys, _ = table
    slot = i64(np.uint64(key) * _SPREAD >> np.uint64(32)) & len(slots) - 1
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = slot + 1 & len(slots) - 1
    return slot


@kernel
def _fill(bodies: Bodies, world: Record, stream: np.uint64, table: _Table, cells: Cells) -> int:
    """Give every Orn its cell. Returns how many cells there are."""
    count, size = 0, f32(cells.size)
    shift = flattened(jitter(stream, 0), world) * 0.5
    for row in range(len(cells.of)):
        at = rounded(load(bodies.position, row) / size + shift)
        x, y, z = i64(lane(at, 0)), i64(lane(at, 1)), i64(lane(at, 2))
        key = _key(i64(bodies.tribe[row]), x, y, z, table.laps)
        slot = _slot(table, key)
        if table.slots[slot] < 0:
            table.slots[slot], table.keys[count] = count, key
            store(cells.centre, count, shortest((at - shift) * size, world))
            cells.tribe[count] = bodies.tribe[row]
            count += 1
        cells.of[row] = table.slots[slot]
    return count


@kernel
def _link(start: int, stop: int, table: _Table, around: Integers) -> None:
    field = (1 << _BITS) - 1
    for cell in range(start, stop):
        key, place = table.keys[cell], 0
        x, y, z = key >> 2 * _BITS & field, key >> _BITS & field, key & field
        for to_x in range(x - 1, x + 2):
            for to_y in range(y - 1, y + 2):
                for to_z in range(z - 1, z + 2):
                    beside = _key(key >> 3 * _BITS, to_x, to_y, to_z, table.laps)
                    around[cell, place] = table.slots[_slot(table, beside)]
                    place += 1


def sort_into_cells(bodies: Bodies, size: float, world: Record, stream: np.uint64) -> Cells:
    """Cells of about this size. The `stream` shifts them, so that over time no border shows."""
    count, period, laps = len(bodies.id), float(world["period"]), 1 << _BITS
    if period:
        laps = min(max(math.floor(period / size), 3), laps)
        size = period / laps
    slots = np.full(2 << count.bit_length(), -1, np.int32)
    table, unlinked = _Table(slots, np.empty(count, np.int64), laps), np.empty((0, 27), np.int32)
    of, tribe = np.empty((2, count), np.int32)
    cells = Cells(float(size), of, tribe, np.empty((count, 3), np.float32), unlinked)
    filled = _fill(bodies, world, stream, table, cells)
    around = np.empty((filled, 27), np.int32)
    parallel_for(_link, filled, table, around, grain=1024)
    return Cells(cells.size, of, tribe[:filled], cells.centre[:filled], around)


# Local means and planes of a flock, from the moments of its Orns in coarse cells.
#
# A symmetric matrix is two vectors: its diagonal (xx, yy, zz), and the rest (xy, yz, zx).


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


class _Coarse(Behaviour):
    reach: Length = setting(
        6.0, "The width of the cells in which it senses its tribe.", unit="units"
    )

    def cells(self, group: Group) -> Cells:
        """Everyone's cells, which all behaviours of this reach share."""

        def sort(everyone: Group) -> Cells:
            stream = everyone.stream("cells")
            return sort_into_cells(everyone.bodies, self.reach, everyone.world.record, stream)

        return group.once(("cells", self.reach), sort)

    def add_attention(self, orn: Group, attention: Attention) -> None:
        attention.radii["neighbourhood"] = 1.5 * self.reach
