"""Listing each Orn's neighbours, for behaviours that are written in NumPy."""

from typing import NamedTuple

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import ZERO, f32, i64, length, shortest
from orndroids.kernels.grid import (
    EDGES,
    SLACK,
    TRIBE,
    Grid,
    Scratch,
    fill_strip,
    offsets_to,
    window,
)
from orndroids.kernels.simd import LANES, bits, count_bits, lane, load, lowest_bit, store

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
    scratch: Scratch,
    ranked: Floats,
    grid: Grid,
    candidates: Grid,
    points: Bodies,
    place_of: Integers,
    lists: Lists,
) -> None:
    """List the candidates within the grid's radius of the askers in `grid.order[start:stop]`.

    A point asks if it has a place. Its `tribe` is its row in the table of Orns, so that the strip
    carries rows. If `ranked` has any length, only that many nearest are listed.
    """
    strip, edges, radius = scratch.strip, scratch.tally[EDGES], f32(grid.layout.radius / SLACK)
    tube, filled, binning, total = 0, -1, (ZERO, ZERO, ZERO, ZERO), 0
    for at in range(start, stop):
        point = grid.order[at]
        place = place_of[point]
        if place < 0:
            continue
        while grid.starts[tube + 1] <= at:
            tube += 1
        if tube != filled:
            filled, binning = tube, fill_strip(tube, grid, candidates, points, None, scratch)
        here, rows = load(points.position, point), lists.rows[lists.first[place] :]
        low, high = window(lane(here, 0), radius, edges, binning)
        count, reach, own = 0, radius * radius, f32(points.tribe[point])
        for pack in range(low, high, LANES):
            squared = offsets_to(strip, pack, here, grid.layout)[3]
            near = bits((squared <= reach) & (load(strip[TRIBE], pack) != own))
            if not len(lists.rows):
                count += count_bits(near)
                continue
            while near:
                one = lowest_bit(near)
                near &= near - 1
                if not len(ranked):
                    rows[count] = strip[TRIBE, pack + one]
                    count += 1
                elif count < len(ranked) or lane(squared, one) < reach:
                    _insert(rows, ranked, count, i64(strip[TRIBE, pack + one]), lane(squared, one))
                    count = min(count + 1, len(ranked))
                    reach = ranked[-1] if count == len(ranked) else reach
        lists.length[place] = count
        total += count
        if total > 1 << 20 and not len(lists.rows):
            lists.total[0], total = lists.total[0] + total, 0
            if lists.total[0] > MAX_PAIRS:
                return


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
