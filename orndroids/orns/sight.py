"""Sight: the nearest Orn or morsel that each Orn can see.

A thing is seen if it is within `sight`, inside the field of view, and not behind an obstacle.
"""

import math
from functools import cache

import numpy as np

from orndroids.base.distribution import VariedSettings
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import MIN_LENGTH, Length, setting
from orndroids.flock.grid import SLACK, Grid, list_runs, sort_into_tubes
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Targets, TraitRows
from orndroids.jit.simd import Vec, lane, load
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import dot, f32, i64, length, shortest, traits_of
from orndroids.world.obstacles import Obstacles, is_clear, is_empty
from orndroids.world.space import NO_OBSTACLES, World

_FEW = 32  # With fewer than this looking, or to be seen, trying every pair is quicker than a grid.
_SAMPLE = 256  # Points that are enough to judge how far they all spread.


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
    blocked_by_obstacles: bool = True,
) -> Targets:
    """The nearest Orn, or morsel of `food`, that each Orn sees, and its distance.

    A search pairs the rows that look with the rows that they look for. Obstacles hide what is
    behind them only if `blocked_by_obstacles`.
    """
    if food is None:
        points, velocity = bodies.position, bodies.velocity
    else:
        points, velocity = food, np.zeros(food.shape, np.float32)
    count = len(bodies.id)
    seen = Targets(points, velocity, np.full(count, -1, np.int32), np.full(count, np.inf, f32))
    obstacles = world.obstacles if blocked_by_obstacles else NO_OBSTACLES
    for lookers, sought in searches:
        if len(lookers) and len(sought):
            _search(lookers, sought, food is None, bodies, traits, obstacles, world, seen)
    return seen


def _search(
    lookers: Integers,
    sought: Integers,
    are_orns: bool,
    bodies: Bodies,
    traits: TraitRows,
    obstacles: Obstacles,
    world: World,
    seen: Targets,
) -> None:
    grid, width = _empty_grid(), 0.0
    if min(len(lookers), len(sought)) >= _FEW:
        points = seen.points.take(sought, axis=0)
        width = _tube_width(points, world.dimensions)
        grid = sort_into_tubes(points, sought.astype(np.int32), width, world.period)
        sought = sought.take(grid.order)

    def look(start: int, stop: int) -> None:
        runs = np.empty((2 * len(grid.starts), 2), np.uint32)  # Each thread needs its own.
        _see_nearest(
            lookers[start:stop],
            sought,
            are_orns,
            bodies,
            traits,
            grid,
            width / 2,
            runs,
            obstacles,
            world.record,
            seen,
        )

    parallel_for(look, len(lookers))


@cache
def _empty_grid() -> Grid:
    return sort_into_tubes(np.zeros((0, 3), np.float32), np.zeros(0, np.int32), 1.0, 0.0)


def _tube_width(points: Floats, dimensions: int) -> float:
    """The width of a cube that would hold four of the points, if they were evenly spread."""
    sample = points[:: len(points) // _SAMPLE + 1].T.copy()
    span = float((sample.max(axis=1) - sample.min(axis=1)).max())
    return max(span * (4 / len(points)) ** (1 / dimensions), MIN_LENGTH)


@kernel
def _see_nearest(
    lookers: Integers,
    sought: Integers,
    are_orns: bool,
    bodies: Bodies,
    traits: TraitRows,
    grid: Grid,
    first_reach: float,
    runs: Integers,
    obstacles: Obstacles,
    world: Record,
    seen: Targets,
) -> None:
    """Search a box round each looker, and double it until nothing outside could be nearer.

    `sought` are rows of `seen.points`, in the grid's order. If the grid is empty, all are tried.
    """
    for row in lookers:
        here, facing = load(bodies.position, row), load(bodies.heading, row)
        senses = traits_of(traits, row).senses
        itself = row if are_orns else -1
        nearest, least_squared = -1, senses.sight * senses.sight
        reach = min(f32(first_reach), senses.sight)
        while True:
            tried = 0
            for run in range(_runs_within(grid, here, reach, len(sought), world, runs)):
                first, stop = i64(runs[run, 0]), i64(runs[run, 1])
                tried += stop - first
                for other in sought[first:stop]:
                    offset = shortest(load(seen.points, other) - here, world)
                    squared = dot(offset, offset)
                    if squared > least_squared or other == itself:
                        continue
                    if squared == least_squared and other >= nearest:
                        continue  # The lower row wins a tie, whatever the grid's order.
                    if not _is_in_view(offset, facing, senses.field_of_view):
                        continue
                    if is_empty(obstacles) or is_clear(obstacles, here, offset, 0.0, world):
                        nearest, least_squared = other, squared
            if tried >= len(sought) or least_squared <= reach * reach:
                break
            reach = min(reach + reach, f32(math.sqrt(least_squared) * SLACK))
        if nearest >= 0:
            seen.index[row] = nearest
            seen.reading[row] = math.sqrt(least_squared)


@inline
def _is_in_view(offset: Vec, facing: Vec, field_of_view: float) -> bool:
    if field_of_view >= 360:
        return True
    return dot(offset, facing) >= math.cos(math.radians(field_of_view) / 2) * length(offset)


@inline
def _runs_within(
    grid: Grid, here: Vec, reach: float, count: int, world: Record, runs: Integers
) -> int:
    """Fill `runs` with spans of places that cover a box round a point, and give how many."""
    if len(grid.order) == 0:
        runs[0, 0], runs[0, 1] = 0, count
        return 1
    low, high = here - reach * SLACK, here + reach * SLACK
    low_corner = lane(low, 0), lane(low, 1), lane(low, 2)
    high_corner = lane(high, 0), lane(high, 1), lane(high, 2)
    return list_runs(grid, low_corner, high_corner, world.period, runs)
