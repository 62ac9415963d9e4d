"""Neighbour lists: who is near each of some Orns, as arrays with a row for each pair."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core.errors import InputError
from orndroids.core.frame import Floats, Integers
from orndroids.core.settings import MIN_LENGTH
from orndroids.kernels import pairs
from orndroids.kernels.arguments import Bodies
from orndroids.kernels.clusters import room_for
from orndroids.kernels.grid import Grid, sort_into_tubes
from orndroids.kernels.pairs import MAX_PAIRS, Lists
from orndroids.kernels.simd import LANES
from orndroids.kernels.threads import parallel_for
from orndroids.world.space import World

# The places of some askers in their group, and an (N,) mask of the Orns that they may find.
Searches = Sequence[tuple[Integers, np.ndarray]]


class Neighbours:
    """The neighbours of n Orns, as they all were at the start of the tick.

    `count` is (n,). The other arrays have a row for each pair, in order of `owner`.
    """

    def __init__(
        self, bodies: Bodies, world: World, askers: Integers, count: Integers, rows: Integers
    ) -> None:
        self.count, self._rows = count, rows
        self._bodies, self._world, self._askers = bodies, world, askers

    @cached_property
    def owner(self) -> Integers:
        """(pairs,) whose neighbour each is, as a row of the group."""
        return np.repeat(np.arange(len(self.count)), self.count)

    @cached_property
    def id(self) -> Integers:
        """(pairs,) the neighbour's id."""
        return self._bodies.id.take(self._rows)

    @cached_property
    def tribe(self) -> Integers:
        """(pairs,) the neighbour's tribe."""
        return self._bodies.tribe.take(self._rows)

    @cached_property
    def velocity(self) -> Floats:
        """(pairs, 3) the neighbour's velocity."""
        return self._bodies.velocity.take(self._rows, axis=0)

    @cached_property
    def heading(self) -> Floats:
        """(pairs, 3) the neighbour's heading."""
        return self._bodies.heading.take(self._rows, axis=0)

    @property
    def offset(self) -> Floats:
        """(pairs, 3) from the owner to the neighbour, the short way round."""
        return self._measured[0]

    @property
    def distance(self) -> Floats:
        """(pairs,) the length of the offset."""
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[Floats, Floats]:
        total = len(self._rows)
        result = np.empty((total, 3), np.float32), np.empty(total, np.float32)
        ends = np.repeat(self._askers, self.count), self._rows, self._bodies.position
        parallel_for(pairs.measure_pairs, total, *ends, self._world.record, *result, grain=1 << 15)
        return result

    def sum(self, values: ArrayLike) -> np.ndarray:
        """(n, …) each Orn's sum of the (pairs, …) values. Zeros for one with no neighbour."""
        given = np.asarray(values)
        if given.shape[:1] != self._rows.shape:
            raise InputError(
                f"Give a value for each of the {len(self._rows):,} pairs of neighbours, "
                f"not an array of shape {given.shape}."
            )
        kind = np.float32 if given.dtype == np.float32 else np.float64
        sums = np.empty((len(self.count), int(np.prod(given.shape[1:]))), kind)
        flat = np.require(given, kind, ["C", "W"]).reshape(len(given), sums.shape[1])
        parallel_for(pairs.sum_runs, len(sums), _bounds(self.count), flat, sums)
        return sums.reshape(len(sums), *given.shape[1:])

    def mean(self, values: ArrayLike) -> np.ndarray:
        """(n, …) each Orn's mean of the (pairs, …) values. Zeros for one with no neighbour."""
        sums = self.sum(values)
        return (sums.T / np.maximum(self.count, 1).astype(sums.dtype)).T


def find_neighbours(
    bodies: Bodies,
    world: World,
    askers: Integers,
    searches: Searches,
    radius: float | None,
    nearest: int | None,
) -> Neighbours:
    """Those within `radius` of the Orns in the rows `askers`, or the `nearest`, or both."""
    count = np.zeros(len(askers), np.int64)
    if nearest:
        _check_size(len(askers) * nearest)
        rows = np.empty(len(askers) * nearest, np.int64)
        lists = Lists(np.arange(len(askers)) * nearest, count, rows, np.zeros(1, np.int64))
        for places, wanted in searches:
            enough = np.minimum(np.count_nonzero(wanted) - wanted[askers[places]], nearest)
            reach = _likely_reach(bodies.position[wanted], nearest, world.dimensions)
            while len(places):
                reach = min(reach, radius or reach)
                _Search(bodies, world, askers, places, wanted, reach).run(lists, nearest)
                short = (count[places] < enough) & (reach != radius)
                places, enough, reach = places[short], enough[short], 2 * reach
        rows = rows[(np.arange(nearest) < count[:, None]).ravel()]
    else:
        lists = Lists(0 * count, count, count[:0], np.zeros(1, np.int64))
        prepared = [_Search(bodies, world, askers, *each, radius or 0) for each in searches]
        for search in prepared:
            search.run(lists)
        _check_size(max(count.sum(), lists.total[0]))
        rows = np.empty(count.sum(), np.int64)
        for search in prepared:
            search.run(lists._replace(first=_bounds(count), rows=rows))
    return Neighbours(bodies, world, askers, count, rows)


class _Search:
    """A grid of those who may be found, and one that sorts those who ask into clusters."""

    def __init__(
        self,
        bodies: Bodies,
        world: World,
        askers: Integers,
        places: Integers,
        wanted: np.ndarray,
        radius: float,
    ) -> None:
        def grid_of(rows: Integers) -> Grid:
            position = bodies.position.take(rows, axis=0)
            return sort_into_tubes(position, rows.astype(np.int32), radius, world.period)

        asking, others = askers.take(places), np.flatnonzero(wanted)
        self._askers, self._places, self._radius = grid_of(asking), places, float(radius)
        self._grid = self._askers if np.array_equal(asking, others) else grid_of(others)

    def run(self, lists: Lists, nearest: int = 0) -> None:
        def list_chunk(start: int, stop: int) -> None:
            scratch = room_for(self._grid), np.empty((LANES, nearest), np.float32)
            grids = self._askers, self._grid
            pairs.list_neighbours(start, stop, *scratch, *grids, self._radius, self._places, lists)

        parallel_for(list_chunk, len(self._places), grain=1024, chunks=4)


def _bounds(count: Integers) -> Integers:
    return np.concatenate([[0], np.cumsum(count)])


def _likely_reach(position: Floats, nearest: int, dimensions: int) -> float:
    """A first radius to try, from the density of the middle half of a sample."""
    if len(position) < 2:
        return 1.0
    sample = np.sort(position[:: len(position) // 256 + 1], axis=0)
    widths = np.sort(sample[len(sample) * 3 // 4] - sample[len(sample) // 4])[-dimensions:]
    volume = np.prod(2.0 * np.maximum(widths, widths[-1] / 100), dtype=float)
    return max(float(0.6 * volume * nearest / len(position)) ** (1 / dimensions), MIN_LENGTH)


def _check_size(total: int) -> None:
    if total > MAX_PAIRS:
        raise InputError(
            f"group.neighbours would list more than {MAX_PAIRS:,} pairs. "
            "Give it a smaller radius, or a few nearest."
        )
