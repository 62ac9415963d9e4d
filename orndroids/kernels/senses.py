"""Sight, hearing and light."""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import Array, Record, dot, shortest
from orndroids.kernels.simd import LANES, Vec, bits, load, part, spread, store, vec, where
from orndroids.kernels.solids import is_clear

# Cubic cells over the things to be seen, for a search that spreads out ring by ring.
ONE_CELL = np.ones(1, [("low", "f8", 3), ("count", "i8", 3), ("width", "f8")])[0]


@inline
def _cell(point: Vec, cells: Record, axis: int) -> int:
    along = (part(point, axis) - cells.low[axis]) / cells.width
    return int(min(max(along, 0), cells.count[axis] - 1))


@inline
def _cell_number(point: Vec, cells: Record) -> int:
    x, y, z = _cell(point, cells, 0), _cell(point, cells, 1), _cell(point, cells, 2)
    return (x * cells.count[1] + y) * cells.count[2] + z


@kernel
def sort_into_cells(
    points: Array, rows: Array, side: int, world: Record, cells: Record, starts: Array, order: Array
) -> None:
    """Sort `rows` of `points` into at most `side` cells each way. `starts` begins as zeros."""
    low = high = load(points, rows[0])
    for row in rows:
        here = load(points, row)
        low, high = where(here < low, here, low), where(here > high, here, high)
    if world.period:
        high = vec(world.free_x, world.free_y, world.free_z) * world.radius
        low = -high
    span = high - low
    cells.width = max(part(span, 0), part(span, 1), part(span, 2), 1e-3) / side
    for axis in range(3):
        cells.low[axis] = part(low, axis)
        cells.count[axis] = min(int(part(span, axis) / cells.width) + 1, side)
    for row in rows:
        starts[_cell_number(load(points, row), cells) + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    for row in rows:
        cell = _cell_number(load(points, row), cells) + 1
        order[starts[cell]] = row
        starts[cell] += 1


@inline
def _steps(home: int, ring: int, count: int, wraps: bool) -> tuple[int, int]:
    """The range of steps along one axis that meets each cell of the grid at most once."""
    if wraps:
        return -min(ring, (count - 1) // 2), min(ring, count // 2) + 1
    return -min(ring, home), min(ring, count - 1 - home) + 1


@inline
def _wrapped(cell: int, count: int) -> int:
    return cell + count * ((cell < 0) - (cell >= count))


@kernel
def see_nearest(
    start: int,
    stop: int,
    lookers: Array,
    position: Array,
    heading: Array,
    tribe: Array,
    table: Array,
    points: Array,
    are_orns: bool,
    cells: Record,
    starts: Array,
    order: Array,
    solids: Array,
    world: Record,
    found: Array,
    distance: Array,
) -> None:
    """For each looker, the nearest point within its range and view that no solid hides."""
    wraps, (nx, ny, nz) = world.period != 0, cells.count
    rings, scenery = max(nx, ny, nz), (points, solids, world)
    for row in lookers[start:stop]:
        here, senses = load(position, row), table[tribe[row]].senses
        looker = here, load(heading, row), senses, row if are_orns else -1
        nearest = senses.sight * senses.sight, -1
        if rings == 1:
            nearest = _look_among(order, nearest, looker, scenery)
        else:
            x, y, z = _cell(here, cells, 0), _cell(here, cells, 1), _cell(here, cells, 2)
            for ring in range(rings):
                if ring > 1 and ((ring - 1) * cells.width) ** 2 > nearest[0]:
                    break
                for i in range(*_steps(x, ring, nx, wraps)):
                    for j in range(*_steps(y, ring, ny, wraps)):
                        column = (_wrapped(x + i, nx) * ny + _wrapped(y + j, ny)) * nz
                        for k in range(*_steps(z, ring, nz, wraps)):
                            if max(abs(i), abs(j), abs(k)) == ring:
                                cell = column + _wrapped(z + k, nz)
                                within = order[starts[cell] : starts[cell + 1]]
                                nearest = _look_among(within, nearest, looker, scenery)
        if nearest[1] >= 0:
            found[row], distance[row] = nearest[1], math.sqrt(nearest[0])


@inline
def _look_among(rows: Array, nearest: tuple, looker: tuple, scenery: tuple) -> tuple[float, int]:
    """The squared distance and row of the nearest in sight, if it beats `nearest`."""
    (here, facing, senses, itself), (points, solids, world), (best, which) = (
        looker,
        scenery,
        nearest,
    )
    for other in rows:
        offset = shortest(load(points, other) - here, world)
        squared = dot(offset, offset)
        if (
            squared < best
            and other != itself
            and _visible(here, facing, offset, senses, solids, world)
        ):
            best, which = squared, other
    return best, which


@inline
def _visible(
    here: Vec, facing: Vec, offset: Vec, senses: Record, solids: Array, world: Record
) -> bool:
    if senses.field_of_view < 360:
        least = math.cos(math.radians(senses.field_of_view) / 2) * math.sqrt(dot(offset, offset))
        if dot(offset, facing) < least:
            return False
    return len(solids) == 0 or is_clear(solids, here, offset, 0.0, world)


@kernel
def receive(
    start: int, stop: int, lanes: Array, sources: Array, solids: Array, world: Record
) -> None:
    """Each Orn's strongest source of light or sound, for packs of Orns.

    `lanes` has rows x, y and z, and gets the strongest source and its level in two more.
    A source is x, y, z, its strength, and the distance at which that halves.
    """
    for at in range(start * LANES, stop * LANES, LANES):
        strongest, level = spread(-1), spread(0)
        for number in range(len(sources)):
            source = sources[number]
            x = shortest(source[0] - load(lanes[0], at), world)
            y = shortest(source[1] - load(lanes[1], at), world)
            z = shortest(source[2] - load(lanes[2], at), world)
            carry = source[4] * source[4]
            arriving = source[3] * carry / (carry + x * x + y * y + z * z)
            if len(solids):
                store(lanes[4], at, arriving)
                brighter = bits(arriving > level)
                while brighter:
                    lane = trailing_zeros(brighter)
                    brighter &= brighter - 1
                    here = vec(lanes[0, at + lane], lanes[1, at + lane], lanes[2, at + lane])
                    offset = vec(part(x, lane), part(y, lane), part(z, lane))
                    lanes[4, at + lane] *= is_clear(solids, here, offset, 0.0, world)
                arriving = load(lanes[4], at)
            strongest = where(arriving > level, spread(number), strongest)
            level = where(arriving > level, arriving, level)
        store(lanes[3], at, strongest)
        store(lanes[4], at, level)
