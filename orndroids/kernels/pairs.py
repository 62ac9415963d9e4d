"""Listing each Orn's neighbours, for behaviours that are written in NumPy."""

from typing import NamedTuple

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Record
from orndroids.kernels.clusters import (
    Room,
    find_candidates,
    first_cluster,
    next_cluster,
    offsets_to,
)
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import i64, length, shortest, u32
from orndroids.kernels.grid import LABEL, Grid
from orndroids.kernels.simd import (
    bits,
    lane,
    load,
    lowest_bit,
    splat,
    store,
    where,
    with_lane,
)

MAX_PAIRS = 50_000_000


class Lists(NamedTuple):
    """Each asker's neighbours, back to back. Those of place p go in `rows` from `first[p]`."""

    first: Integers
    length: Integers
    rows: Integers  # Left empty only to count.
    total: Integers  # (1,) never more than were counted so far, so that all threads can give up


@inline
def _insert(rows: Integers, ranked: Floats, count: int, row: int, squared: float) -> None:
    """Put a row into a list that is in order of distance, pushing the last out if it is full."""
    at = min(count, len(ranked) - 1)
    while at and ranked[at - 1] > squared:
        ranked[at], rows[at] = ranked[at - 1], rows[at - 1]
        at -= 1
    ranked[at], rows[at] = squared, row


@kernel
def list_neighbours(
    start: int,
    stop: int,
    room: Room,
    ranked: Floats,
    askers: Grid,
    grid: Grid,
    radius: float,
    place_of: Integers,
    lists: Lists,
) -> None:
    """List the grid's points within `radius` of the askers, for clusters from `start` to `stop`.

    Labels are rows in the table of Orns. If the (LANES, k) `ranked` has any width, only that many
    nearest are listed.
    """
    (tube, first), nearest, listed = first_cluster(askers, start), ranked.shape[1], 0.0
    while first < stop:
        cluster, tube, last = next_cluster(askers, tube, first)
        reach, counts, live = splat(radius * radius), splat(0), (1 << last - first) - 1
        candidates, period = find_candidates(grid, cluster, reach, reach, room)
        for candidate in room.found[:candidates]:
            squared = offsets_to(grid, u32(candidate), cluster, period)[3]
            row = grid.points[LABEL, u32(candidate)]
            near = (squared <= reach) & (cluster.label != row)
            waiting = bits(near) & live if len(lists.rows) else 0
            while waiting:
                one, waiting = lowest_bit(waiting), waiting & waiting - 1
                begins, count = (
                    lists.first[place_of[askers.order[first + one]]],
                    i64(lane(counts, one)),
                )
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
            lists.total[0], listed = lists.total[0] + listed, 0.0
            if lists.total[0] > MAX_PAIRS:
                return
        first = last


@kernel
def measure_pairs(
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
def sum_runs(start: int, stop: int, bounds: Integers, values: Floats, sums: Floats) -> None:
    """Sum the (pairs, width) values from each bound to the next."""
    for run in range(start, stop):
        for column in range(values.shape[1]):
            total = 0.0
            for pair in range(bounds[run], bounds[run + 1]):
                total += values[pair, column]
            sums[run, column] = total
