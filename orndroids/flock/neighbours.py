"""Neighbour lists: who is near each of some Orns, as arrays with a row for each pair."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import MIN_LENGTH
from orndroids.flock.grid import (
    LABEL,
    Grid,
    SearchScratch,
    find_candidates,
    first_cluster,
    next_cluster,
    offsets_to,
    scratch_for,
    sort_into_tubes,
)
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record
from orndroids.jit.simd import LANES, bits, lane, load, lowest_bit, splat, store, where, with_lane
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import i64, length, shortest, u32
from orndroids.world.space import World

MAX_PAIRS = 50_000_000

# The places of some askers in their group, and an (N,) mask of the Orns that they may find.
Searches = Sequence[tuple[Integers, np.ndarray]]
Sense = Callable[[str], np.ndarray]  # Gives the (N,) readings of a sensor, by row.


class Neighbours:
    """The neighbours of a group's n Orns, as they all were at the start of the tick.

    `Group.neighbours` gives one. Its arrays have a row for each pair of an Orn and a neighbour,
    with each Orn's pairs together, in the group's order. Work on all the pairs at once, and then
    get a value for each Orn with `sum` or `mean`.

    Attributes
    ----------
    count : (n,) ints
        How many neighbours each Orn has.

    Examples
    --------
    The separation rule:

    >>> near = group.neighbours(radius=2.0)
    >>> away = -near.offset / near.distance[:, None]
    >>> near.sum(away * (2.0 / near.distance - 1)[:, None]).shape
    (25, 3)
    """

    def __init__(
        self,
        bodies: Bodies,
        world: World,
        sense: Sense,
        askers: Integers,
        count: Integers,
        rows: Integers,
    ) -> None:
        self.count, self._rows = count, rows
        self._bodies, self._world, self._sense, self._askers = bodies, world, sense, askers

    @cached_property
    def owner(self) -> Integers:
        """(pairs,) whose neighbour each is, as a row of the group's arrays.

        Examples
        --------
        >>> near = group.neighbours(nearest=3)
        >>> relative = near.velocity - group.velocity[near.owner]
        """
        return np.repeat(np.arange(len(self.count)), self.count)

    @cached_property
    def id(self) -> Integers:
        """(pairs,) the neighbour's id."""
        return self._bodies.id.take(self._rows)

    @cached_property
    def tribe(self) -> Integers:
        """(pairs,) the neighbour's tribe, numbered from 0."""
        return self._bodies.tribe.take(self._rows)

    @cached_property
    def velocity(self) -> Floats:
        """(pairs, 3) the neighbour's velocity, in units/s."""
        return self._bodies.velocity.take(self._rows, axis=0)

    @cached_property
    def heading(self) -> Floats:
        """(pairs, 3) the neighbour's heading, a unit vector."""
        return self._bodies.heading.take(self._rows, axis=0)

    @property
    def offset(self) -> Floats:
        """(pairs, 3) from the owner to the neighbour, in units, the short way round."""
        return self._measured[0]

    @property
    def distance(self) -> Floats:
        """(pairs,) the length of the offset, in units."""
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[Floats, Floats]:
        pairs, position, world = len(self._rows), self._bodies.position, self._world.record
        askers = np.repeat(self._askers, self.count)
        offset, distance = np.empty((pairs, 3), np.float32), np.empty(pairs, np.float32)
        parallel_for(
            _measure_pairs,
            pairs,
            askers,
            self._rows,
            position,
            world,
            offset,
            distance,
            grain=1 << 15,
        )
        return offset, distance

    def sense(self, sensor: str) -> np.ndarray:
        """(pairs,) the neighbour's reading of a `sensor`, a variable or an expression.

        Examples
        --------
        >>> near = group.neighbours(radius=5.0, tribes="all")
        >>> near.mean(near.sense("speed")).shape
        (25,)
        """
        return self._sense(sensor).take(self._rows)

    def sum(self, values: ArrayLike) -> np.ndarray:
        """(n, …) each Orn's sum of the (pairs, …) `values`. Zeros for one with no neighbour.

        Examples
        --------
        >>> near = group.neighbours(radius=5.0, tribes="all")
        >>> of_first_tribe = near.sum(near.tribe == 0)
        """
        given = np.asarray(values)
        if given.shape[:1] != self._rows.shape:
            raise InputError(
                f"Give a value for each of the {len(self._rows):,} pairs of neighbours, "
                f"not an array of shape {given.shape}."
            )
        kind = np.float32 if given.dtype == np.float32 else np.float64
        sums = np.empty((len(self.count), int(np.prod(given.shape[1:]))), kind)
        flat = np.require(given, kind, ["C", "W"]).reshape(len(given), sums.shape[1])
        parallel_for(_sum_runs, len(sums), _bounds(self.count), flat, sums)
        return sums.reshape(len(sums), *given.shape[1:])

    def mean(self, values: ArrayLike) -> np.ndarray:
        """(n, …) each Orn's mean of the (pairs, …) `values`. Zeros for one with no neighbour.

        Examples
        --------
        >>> near = group.neighbours(nearest=7)
        >>> to_centre = near.mean(near.offset)
        """
        sums = self.sum(values)
        return (sums.T / np.maximum(self.count, 1).astype(sums.dtype)).T


def find_neighbours(
    bodies: Bodies,
    world: World,
    sense: Sense,
    askers: Integers,
    searches: Searches,
    radius: float | None,
    nearest: int | None,
) -> Neighbours:
    """Those within `radius` of the Orns in the rows `askers`, or the `nearest`, or both."""
    if nearest:
        count, rows = _list_nearest(bodies, world, askers, searches, radius, nearest)
    else:
        count, rows = _list_within(bodies, world, askers, searches, radius or 0)
    return Neighbours(bodies, world, sense, askers, count, rows)


def _list_within(
    bodies: Bodies, world: World, askers: Integers, searches: Searches, radius: float
) -> tuple[Integers, Integers]:
    """Each asker's count, and all their neighbours' rows. It searches once to count them first."""
    count = np.zeros(len(askers), np.int64)
    lists = _Lists(np.zeros_like(count), count, np.zeros(0, np.int64), np.zeros(1, np.int64))
    prepared = [
        _Search(bodies, world, askers, places, wanted, radius) for places, wanted in searches
    ]
    for search in prepared:
        search.run(lists)
    _check_size(max(count.sum(), lists.total[0]))
    rows = np.empty(count.sum(), np.int64)
    for search in prepared:
        search.run(lists._replace(first=_bounds(count), rows=rows))
    return count, rows


def _list_nearest(
    bodies: Bodies,
    world: World,
    askers: Integers,
    searches: Searches,
    radius: float | None,
    nearest: int,
) -> tuple[Integers, Integers]:
    """The same for the nearest few. Those who find too few look again, twice as far."""
    _check_size(len(askers) * nearest)
    count, rows = np.zeros(len(askers), np.int64), np.empty(len(askers) * nearest, np.int64)
    lists = _Lists(np.arange(len(askers)) * nearest, count, rows, np.zeros(1, np.int64))
    for places, wanted in searches:
        others = np.count_nonzero(wanted) - wanted[askers[places]]  # Nobody finds itself.
        enough = np.minimum(others, nearest)
        reach = _likely_reach(bodies.position[wanted], nearest, world.dimensions)
        while len(places):
            reach = min(reach, radius or reach)
            _Search(bodies, world, askers, places, wanted, reach).run(lists, nearest)
            if reach == radius:
                break
            short = count[places] < enough
            places, enough = places[short], enough[short]
            reach *= 2
    filled = np.arange(nearest) < count[:, None]
    return count, rows[filled.ravel()]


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

    def run(self, lists: "_Lists", nearest: int = 0) -> None:
        askers, grid = self._askers, self._grid

        def list_chunk(start: int, stop: int) -> None:
            scratch, ranked = scratch_for(grid), np.empty((LANES, nearest), np.float32)
            _list_neighbours(
                start, stop, scratch, ranked, askers, grid, self._radius, self._places, lists
            )

        parallel_for(list_chunk, len(self._places), grain=1024, chunks=4)


def _bounds(count: Integers) -> Integers:
    """(n + 1,) where each Orn's pairs begin, and where the last one's end."""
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


# The kernels.


class _Lists(NamedTuple):
    """Each asker's neighbours, back to back. Those of place p go in `rows` from `first[p]`."""

    first: Integers
    length: Integers
    rows: Integers  # Left empty only to count.
    total: Integers  # (1,) a count of pairs so far, by which all threads give up on too many


@inline
def _insert(rows: Integers, ranked: Floats, count: int, row: int, squared: float) -> None:
    """Put a row into a list that is in order of distance, pushing the last out if it is full."""
    at = min(count, len(ranked) - 1)
    while at and ranked[at - 1] > squared:
        ranked[at], rows[at] = ranked[at - 1], rows[at - 1]
        at -= 1
    ranked[at], rows[at] = squared, row


@kernel
def _list_neighbours(
    start: int,
    stop: int,
    scratch: SearchScratch,
    ranked: Floats,
    askers: Grid,
    grid: Grid,
    radius: float,
    place_of: Integers,
    lists: _Lists,
) -> None:
    """List the grid's points within `radius` of the askers, for clusters from `start` to `stop`.

    Labels are rows in the table of Orns. If the (LANES, k) `ranked` has any width, only that many
    nearest are listed.
    """
    tube, first = first_cluster(askers, start)
    nearest, listed = ranked.shape[1], 0.0
    while first < stop:
        cluster, tube, last = next_cluster(askers, tube, first)
        reach, counts = splat(radius * radius), splat(0)
        live = (1 << (last - first)) - 1  # The bits of the lanes that are in use.
        candidates, period = find_candidates(grid, cluster, reach, reach, scratch)
        for candidate in scratch.found[:candidates]:
            squared = offsets_to(grid, u32(candidate), cluster, period)[3]
            row = grid.points[LABEL, u32(candidate)]
            near = (squared <= reach) & (cluster.label != row)
            waiting = bits(near) & live if len(lists.rows) else 0
            while waiting:
                one = lowest_bit(waiting)
                waiting &= waiting - 1
                begins = lists.first[place_of[askers.order[first + one]]]
                count = i64(lane(counts, one))
                if not nearest:
                    lists.rows[begins + count] = row
                elif count < nearest or lane(squared, one) < lane(reach, one):
                    rows, count = lists.rows[begins:], min(count, nearest)
                    _insert(rows, ranked[one], count, i64(row), lane(squared, one))
                    if count >= nearest - 1:
                        reach = with_lane(reach, one, ranked[one, -1])
            counts += where(near, splat(1), 0)
        for one in range(last - first):
            count = i64(lane(counts, one))
            lists.length[place_of[askers.order[first + one]]] = min(count, nearest or count)
            listed += count
        if listed > 1 << 20 and not len(lists.rows):
            lists.total[0] += listed
            listed = 0.0
            if lists.total[0] > MAX_PAIRS:
                return
        first = last


@kernel
def _measure_pairs(
    start: int,
    stop: int,
    askers: Integers,
    others: Integers,
    position: Floats,
    world: Record,
    offset: Floats,
    distance: Floats,
) -> None:
    """The offset and distance of each pair of rows."""
    for pair in range(start, stop):
        apart = shortest(load(position, others[pair]) - load(position, askers[pair]), world)
        store(offset, pair, apart)
        distance[pair] = length(apart)


@kernel
def _sum_runs(start: int, stop: int, bounds: Integers, values: Floats, sums: Floats) -> None:
    """Sum the (pairs, width) values from each bound to the next."""
    for run in range(start, stop):
        for column in range(values.shape[1]):
            total = 0.0
            for pair in range(bounds[run], bounds[run + 1]):
                total += values[pair, column]
            sums[run, column] = total
