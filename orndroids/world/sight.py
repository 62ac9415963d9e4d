"""Finding the nearest thing in sight, and the strongest light or sound."""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.distribution import VariedSettings
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, setting
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Targets, TraitRows
from orndroids.jit.simd import LANES, Vec, bits, lane, load, lowest_bit, splat, store, vec, where
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import dot, shortest, traits_of
from orndroids.world.obstacles import Obstacles, is_clear, is_empty
from orndroids.world.space import NO_OBSTACLES, World

# Sight, hearing and light.


# Cubic cells over the things to be seen, for a search that spreads out ring by ring.
ONE_CELL = np.ones(1, [("low", "f8", 3), ("count", "i8", 3), ("width", "f8")])[0]


class SightGrid(NamedTuple):
    """The points of cell c are the rows `order[starts[c]:starts[c + 1]]`."""

    layout: Record
    starts: Integers
    order: Integers


@inline
def _cell(point: Vec, cells: Record, axis: int) -> int:
    along = (lane(point, axis) - cells.low[axis]) / cells.width
    return int(min(max(along, 0), cells.count[axis] - 1))


@inline
def _cell_number(point: Vec, cells: Record) -> int:
    x, y, z = _cell(point, cells, 0), _cell(point, cells, 1), _cell(point, cells, 2)
    return (x * cells.count[1] + y) * cells.count[2] + z


@kernel
def sort_into_cells(
    points: Floats, rows: Integers, side: int, world: Record, into: SightGrid
) -> None:
    """Sort `rows` of `points` into at most `side` cells each way. The starts begin as zeros."""
    cells, starts, order = into
    low = high = load(points, rows[0])
    for row in rows:
        here = load(points, row)
        low, high = where(here < low, here, low), where(here > high, here, high)
    if world.period:
        high = vec(world.free_x, world.free_y, world.free_z) * world.radius
        low = -high
    span = high - low
    cells.width = max(lane(span, 0), lane(span, 1), lane(span, 2), 1e-3) / side
    for axis in range(3):
        cells.low[axis] = lane(low, axis)
        cells.count[axis] = min(int(lane(span, axis) / cells.width) + 1, side)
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
    lookers: Integers,
    bodies: Bodies,
    traits: TraitRows,
    are_orns: bool,
    sorted_points: SightGrid,
    obstacles: Obstacles,
    world: Record,
    seen: Targets,
) -> None:
    """For each looker, the nearest of `seen.points` in range and view that no obstacle hides."""
    cells, starts, order = sorted_points
    wraps, (nx, ny, nz) = world.period != 0, cells.count
    rings, scenery = max(nx, ny, nz), (seen.points, obstacles, world)
    for row in lookers[start:stop]:
        here, senses = load(bodies.position, row), traits_of(traits, row).senses
        looker = here, load(bodies.heading, row), senses, row if are_orns else -1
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
            seen.index[row], seen.reading[row] = nearest[1], math.sqrt(nearest[0])


@inline
def _look_among(rows: Integers, nearest: tuple, looker: tuple, scenery: tuple) -> tuple[float, int]:
    """The squared distance and row of the nearest in sight, if it beats `nearest`."""
    here, facing, senses, itself = looker
    (points, obstacles, world), (best, which) = scenery, nearest
    for other in rows:
        offset = shortest(load(points, other) - here, world)
        squared = dot(offset, offset)
        if (
            squared < best
            and other != itself
            and _visible(here, facing, offset, senses, obstacles, world)
        ):
            best, which = squared, other
    return best, which


@inline
def _visible(
    here: Vec, facing: Vec, offset: Vec, senses: Record, obstacles: Obstacles, world: Record
) -> bool:
    if senses.field_of_view < 360:
        least = math.cos(math.radians(senses.field_of_view) / 2) * math.sqrt(dot(offset, offset))
        if dot(offset, facing) < least:
            return False
    return is_empty(obstacles) or is_clear(obstacles, here, offset, 0.0, world)


@kernel
def receive(
    start: int, stop: int, lanes: Floats, sources: Floats, obstacles: Obstacles, world: Record
) -> None:
    """Each Orn's strongest source of light or sound, for packs of Orns.

    `lanes` has rows x, y and z, and gets the strongest source and its level in two more.
    A source is x, y, z, its strength, and the distance at which that halves.
    """
    for at in range(start * LANES, stop * LANES, LANES):
        strongest, level = splat(-1), splat(0)
        for number in range(len(sources)):
            source = sources[number]
            x = shortest(source[0] - load(lanes[0], at), world)
            y = shortest(source[1] - load(lanes[1], at), world)
            z = shortest(source[2] - load(lanes[2], at), world)
            carry = source[4] * source[4]
            arriving = source[3] * carry / (carry + x * x + y * y + z * z)
            if not is_empty(obstacles):
                store(lanes[4], at, arriving)
                brighter = bits(arriving > level)
                while brighter:
                    one = lowest_bit(brighter)
                    brighter &= brighter - 1
                    here = vec(lanes[0, at + one], lanes[1, at + one], lanes[2, at + one])
                    offset = vec(lane(x, one), lane(y, one), lane(z, one))
                    lanes[4, at + one] *= is_clear(obstacles, here, offset, 0.0, world)
                arriving = load(lanes[4], at)
            strongest = where(arriving > level, splat(number), strongest)
            level = where(arriving > level, arriving, level)
        store(lanes[3], at, strongest)
        store(lanes[4], at, level)


class Senses(VariedSettings):
    """How well a tribe sees food, threats, prey and mates. Obstacles block the view."""

    sight: Length = setting(10.0, "How far it sees.", unit="units", slider=(1, 40), varies=True)
    field_of_view: float = setting(300.0, "How wide it sees.", unit="°", gt=0, le=360, varies=True)


def nearest_in_sight(
    bodies: Bodies,
    traits: TraitRows,
    world: World,
    searches: list[tuple[Integers, Integers]],
    food: Floats | None = None,
    hidden: bool = True,
) -> Targets:
    """The nearest Orn, or morsel of `food`, that each Orn sees.

    A search pairs the rows that look with the rows that they look for. Without `hidden`,
    obstacles hide nothing.
    """
    count = len(bodies.id)
    points, velocity = (bodies.position, bodies.velocity) if food is None else (food, 0 * food)
    seen = Targets(points, velocity, np.full(count, -1, np.int32), np.full(count, np.inf, "f4"))
    for lookers, sought in searches:
        if not (len(lookers) and len(sought)):
            continue
        # Cells pay only when there are many on both sides.
        side = int((min(len(sought), len(lookers)) / 4) ** (1 / world.dimensions))
        cells = SightGrid(ONE_CELL, np.array([0, len(sought)]), sought)
        if side > 1:
            starts = np.zeros(side**world.dimensions + 2, np.int64)
            cells = SightGrid(ONE_CELL.copy(), starts, np.empty_like(sought))
            sort_into_cells(points, sought, side, world.record, cells)
        scene = cells, world.obstacles if hidden else NO_OBSTACLES, world.record
        parallel_for(see_nearest, len(lookers), lookers, bodies, traits, food is None, *scene, seen)
    return seen


def strongest(position: Floats, world: World, sources: np.ndarray, shaded: bool) -> Targets:
    """The strongest of some `sources`, which are rows of x, y, z, strength and carry."""
    sources, count = sources.astype(np.float32), len(position)
    packs = -(-count // LANES)
    lanes = np.zeros((5, packs * LANES), np.float32)
    lanes[:3, :count] = position.T
    obstacles = world.obstacles if shaded else NO_OBSTACLES
    parallel_for(receive, packs, lanes, sources, obstacles, world.record, grain=1024)
    points = sources[:, :3].copy()
    return Targets(points, 0 * points, lanes[3, :count].astype(np.int32), lanes[4, :count])
