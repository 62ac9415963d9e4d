"""Coarse cells, for behaviours that respond to hundreds of neighbours at once.

Each tribe's Orns fall into cubic cells. Only the occupied ones are kept, in a hash table, so memory
follows the number of Orns. An Orn's neighbourhood is its own cell and the 26 around it.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Settings, setting
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record
from orndroids.jit.simd import Vec, lane, load, rounded, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import f32, flattened, i64, jitter, shortest
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Attention

_BITS = 18  # Of each coordinate in a key. Cells that are 2¹⁸ apart are taken for one.
_MASK = (1 << _BITS) - 1
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class Cells(NamedTuple):
    """The C occupied cells of N Orns."""

    size: float
    of: Integers  # (N,) each Orn's cell
    tribe: Integers  # (C,)
    centre: Floats  # (C, 3)
    around: Integers  # (C, 27) the cell at each `step_to`, or -1 where it is empty


class UsesCells(Settings):
    """A mixin for the behaviours that sense their tribe through cells."""

    reach: Length = setting(
        6.0, "The width of the cells in which it senses its tribe.", unit="units"
    )

    def add_attention(self, orn: Group, attention: Attention) -> None:
        """Show how far the cells round the watched Orn reach."""
        attention.radii["neighbourhood"] = 1.5 * self.reach


def cells_of(group: Group, size: float) -> Cells:
    """Everyone's cells of about this size, which are worked out once in a tick."""
    return group.once(("cells", size), lambda everyone: _sort_into_cells(everyone, size))


@inline
def step_to(place: int) -> Vec:
    """From a cell to the one at a place in `around`, in cells."""
    return vec(place // 9 - 1, place // 3 % 3 - 1, place % 3 - 1)


class _HashTable(NamedTuple):
    slots: Integers  # A power of two of them, each a cell or -1.
    keys: Integers  # Of each cell: its tribe, and its three coordinates.
    side: int  # The cells along a side, after which they repeat.


def _sort_into_cells(everyone: Group, size: float) -> Cells:
    count, world = len(everyone), everyone.world.record
    period = float(world["period"])
    side = 1 << _BITS
    if period:  # A whole number of cells must fit a world that wraps.
        side = min(max(math.floor(period / size), 3), side)
        size = period / side
    table = _HashTable(
        slots=np.full(2 << count.bit_length(), -1, np.int32),
        keys=np.empty(count, np.int64),
        side=side,
    )
    cells = Cells(
        size=float(size),
        of=np.empty(count, np.int32),
        tribe=np.empty(count, np.int32),
        centre=np.empty((count, 3), np.float32),
        around=np.empty((0, 27), np.int32),
    )
    occupied = _fill_cells(everyone.bodies, world, everyone.stream("cells"), table, cells)
    around = np.empty((occupied, 27), np.int32)
    parallel_for(_link_cells, occupied, table, around, grain=1024)
    return Cells(cells.size, cells.of, cells.tribe[:occupied], cells.centre[:occupied], around)


@kernel
def _fill_cells(
    bodies: Bodies, world: Record, stream: np.uint64, table: _HashTable, cells: Cells
) -> int:
    """Give every Orn its cell. Returns how many cells there are."""
    count, size = 0, f32(cells.size)
    # The cells shift at random in each tick, so that over time no border shows in the flock.
    shift = flattened(jitter(stream, 0), world) * 0.5
    for row in range(len(cells.of)):
        at = rounded(load(bodies.position, row) / size + shift)
        x, y, z = i64(lane(at, 0)), i64(lane(at, 1)), i64(lane(at, 2))
        key = _key(i64(bodies.tribe[row]), x, y, z, table.side)
        slot = _slot(table, key)
        if table.slots[slot] < 0:
            table.slots[slot] = count
            table.keys[count] = key
            store(cells.centre, count, shortest((at - shift) * size, world))
            cells.tribe[count] = bodies.tribe[row]
            count += 1
        cells.of[row] = table.slots[slot]
    return count


@kernel
def _link_cells(start: int, stop: int, table: _HashTable, around: Integers) -> None:
    """Look up the 27 cells round each."""
    for cell in range(start, stop):
        key = table.keys[cell]
        tribe = key >> (3 * _BITS)
        x, y, z = (key >> (2 * _BITS)) & _MASK, (key >> _BITS) & _MASK, key & _MASK
        place = 0
        for to_x in range(x - 1, x + 2):
            for to_y in range(y - 1, y + 2):
                for to_z in range(z - 1, z + 2):
                    beside = _key(tribe, to_x, to_y, to_z, table.side)
                    around[cell, place] = table.slots[_slot(table, beside)]
                    place += 1


@inline
def _key(tribe: int, x: int, y: int, z: int, side: int) -> int:
    if side == 1 << _BITS:  # Dividing is slow, so only a wrapping world does.
        x, y, z = x & _MASK, y & _MASK, z & _MASK
    else:
        x, y, z = x % side, y % side, z % side
    return (tribe << (3 * _BITS)) | (x << (2 * _BITS)) | (y << _BITS) | z


@inline
def _slot(table: _HashTable, key: int) -> int:
    """Where a key is, or would go, by linear probing."""
    slots, keys, _ = table
    last = len(slots) - 1
    slot = i64((np.uint64(key) * _HASH_MULTIPLIER) >> np.uint64(32)) & last
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & last
    return slot
