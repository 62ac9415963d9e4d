"""Searching a grid for a cluster of points at once.

A cluster is up to `LANES` points that stand side by side in one tube, with a lane for each. They
share most of their neighbours, and so one list of candidates. Going down that list, each lane adds
up its own sums, with no branch and no adding across lanes.
"""

from typing import NamedTuple

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.compiling import inline
from orndroids.kernels.geometry import ONE, ZERO, f32, i64, u32
from orndroids.kernels.grid import LABEL, SLACK, Grid, X, Y, Z, fetch_ahead, run_between
from orndroids.kernels.simd import (
    LANES,
    WIDE,
    WIDEST,
    Lanes,
    bits,
    count_bits,
    greater,
    greatest,
    lane,
    least,
    lesser,
    load,
    load_wide,
    multiply_add,
    root,
    rounded,
    store,
    where,
)

# For each mask of lanes, the numbers of those that are set, first.
_UNSET = ~np.arange(1 << LANES)[:, None] >> np.arange(LANES) & 1
_SET_LANES = np.argsort(_UNSET, axis=1, kind="stable").astype(np.float32).ravel()
_ALL = (1 << LANES) - 1


class Cluster(NamedTuple):
    """Spare lanes repeat the first, and so reach the same results as it does."""

    x: Lanes
    y: Lanes
    z: Lanes
    label: Lanes
    place: Lanes


class Room(NamedTuple):
    """One thread's scratch for searching a grid."""

    found: Floats  # The candidates' places, as floats so that they are written a pack at a time.
    runs: Integers


def room_for(grid: Grid) -> Room:
    return Room(np.empty(len(grid.order) + WIDEST, f32), np.empty((2 * len(grid.starts), 2), u32))


@inline
def first_cluster(grid: Grid, start: int) -> tuple[int, int]:
    """The tube that holds a place, and where the first cluster from that place on begins."""
    tube = 0
    while grid.starts[tube + 1] <= start:
        tube += 1
    return tube, min(start + (i64(grid.starts[tube]) - start) % LANES, i64(grid.starts[tube + 1]))


@inline
def next_cluster(grid: Grid, tube: int, first: int) -> tuple[Cluster, int, int]:
    """The cluster that begins at a place in this tube or a later one, its tube, and its end."""
    while grid.starts[tube + 1] <= first:
        tube += 1
    last, points = min(first + LANES, i64(grid.starts[tube + 1])), grid.points
    fetch_ahead(grid, tube, first)
    place = load(_SET_LANES, _ALL * LANES) + first
    live = place < last
    cluster = Cluster(
        where(live, load(points[X], first), points[X, first]),
        where(live, load(points[Y], first), points[Y, first]),
        where(live, load(points[Z], first), points[Z, first]),
        where(live, load(points[LABEL], first), points[LABEL, first]),
        where(live, place, first),
    )
    return cluster, tube, last


@inline
def own(field: Floats, cluster: Cluster) -> Lanes:
    """The cluster's values in one row of its grid's `points`."""
    first = u32(lane(cluster.place, 0))
    return where(cluster.place > first, load(field, first), field[first])


@inline
def _squared(x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    return multiply_add(x, x, multiply_add(y, y, z * z))


@inline
def _shortest(offsets: Lanes, period: float) -> Lanes:
    return multiply_add(rounded(offsets * (ONE / period)), -period, offsets)


@inline
def offsets_to(grid: Grid, place: int, cluster: Cluster, period: float) -> tuple[Lanes, ...]:
    """The x, y and z offsets from each lane to one point, and their squared lengths."""
    x = grid.points[X, place] - cluster.x
    y = grid.points[Y, place] - cluster.y
    z = grid.points[Z, place] - cluster.z
    if period:
        x, y, z = _shortest(x, period), _shortest(y, period), _shortest(z, period)
    return x, y, z, _squared(x, y, z)


@inline
def _floor(value: float) -> int:
    """numba's own is a call into a library."""
    return i64(value) - (value < f32(i64(value)))


@inline
def _tubes_between(
    low: float, high: float, origin: float, per: float, count: int, wraps: bool
) -> tuple[int, int]:
    """The first tube along one axis, and how many. Wrapping, they go on round, but only once."""
    floor, ceiling = f32(-count * wraps), f32(count - 1 + count * wraps)
    first = _floor(min(max((low - origin) * per, floor), ceiling))
    last = _floor(min(max((high - origin) * per, floor), ceiling))
    return first + count * (first < 0), min(last - first + 1, count)


@inline
def _test_for(cluster: Cluster, middle: tuple, alike: Lanes, unlike: Lanes) -> tuple:
    """A lane at c reaches a point at p if c² − r² − 2c·p ≤ −p², in which only c·p is new work.

    Both are taken from the cluster's middle, and the limit allows for what rounding is left.
    """
    x, y, z = cluster.x - middle[0], cluster.y - middle[1], cluster.z - middle[2]
    own = _squared(x, y, z) * (1 - 1e-5)
    return x * -2, y * -2, z * -2, cluster.label, own - alike * SLACK, own - unlike * SLACK


@inline
def _reached(points: Floats, first: int, middle: tuple, period: float, test: tuple) -> int:
    """The bits of those among `WIDE` points that any lane reaches."""
    x, y = load_wide(points[X], first) - middle[0], load_wide(points[Y], first) - middle[1]
    z, label = load_wide(points[Z], first) - middle[2], load_wide(points[LABEL], first)
    if period:
        x, y, z = _shortest(x, period), _shortest(y, period), _shortest(z, period)
    best = where(x < 0, np.inf, np.inf)  # A pack of the same width.
    for one in range(LANES):
        rest = where(label == lane(test[3], one), lane(test[4], one), lane(test[5], one))
        rest = multiply_add(x, lane(test[0], one), rest)
        rest = multiply_add(y, lane(test[1], one), rest)
        best = lesser(multiply_add(z, lane(test[2], one), rest), best)
    return bits(best <= -_squared(x, y, z))


@inline
def _list_runs(grid: Grid, low: tuple, high: tuple, period: float, runs: Integers) -> int:
    """Fill the (n, 2) `runs` with spans of places that cover a box, and give how many."""
    layout, half, left, right = grid.layout, period / f32(2), low[0], high[0]
    split = period > right - left and (left < -half or right >= half)
    if split:
        left, right = (left + period, right) if left < -half else (left, right - period)
    elif 0 < period <= right - left:
        left, right = -half, half
    tubes_y, tubes_z, wraps, count = layout.tubes_y, layout.tubes_z, period > 0, 0
    first_y, along_y = _tubes_between(low[1], high[1], layout.low_y, layout.per_y, tubes_y, wraps)
    first_z, along_z = _tubes_between(low[2], high[2], layout.low_z, layout.per_z, tubes_z, wraps)
    for y in range(first_y, first_y + along_y):
        for z in range(first_z, first_z + along_z):
            tube = (y - tubes_y * (y >= tubes_y)) * tubes_z + z - tubes_z * (z >= tubes_z)
            first, last = run_between(grid, tube, left, right)
            if split:  # The box takes in both ends of the tube.
                runs[u32(count), 0], runs[u32(count), 1] = grid.starts[tube], min(first, last)
                count, last = count + 1, i64(grid.starts[tube + 1])
            runs[u32(count), 0], runs[u32(count), 1] = first, last
            count += 1
    return count


@inline
def find_candidates(
    grid: Grid, cluster: Cluster, alike: Lanes, unlike: Lanes, room: Room
) -> tuple[int, float]:
    """List once each point that a lane reaches: by squared distances, one for its own label.

    Returns how many, and the period for `offsets_to`, which is 0 unless a face is within reach.
    """
    radius, period = root(greater(alike, unlike)) * SLACK, grid.layout.period
    low = least(cluster.x - radius), least(cluster.y - radius), least(cluster.z - radius)
    high = greatest(cluster.x + radius), greatest(cluster.y + radius), greatest(cluster.z + radius)
    if min(low) + min(low) >= -period and max(high) + max(high) < period:
        period = ZERO
    # A box as wide as the world may meet a point from either side, so all are candidates.
    wide = 0 < period <= max(high[0] - low[0], high[1] - low[1], high[2] - low[2])
    middle = (low[0] + high[0]) / f32(2), (low[1] + high[1]) / f32(2), (low[2] + high[2]) / f32(2)
    test, count = _test_for(cluster, middle, alike, unlike), 0
    for run in range(_list_runs(grid, low, high, period, room.runs)):
        first, stop = i64(room.runs[run, 0]), i64(room.runs[run, 1])
        while first < stop:
            hit = _reached(grid.points, first, middle, period, test) | -i64(wide)
            hit &= (1 << min(stop - first, WIDE)) - 1
            for _ in range(WIDE // LANES):
                store(room.found, count, load(_SET_LANES, (hit & _ALL) * LANES) + first)
                first, count, hit = first + LANES, count + count_bits(hit & _ALL), hit >> LANES
    return count, period
