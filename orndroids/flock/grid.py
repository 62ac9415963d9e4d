"""The search for neighbours: sorting points into a grid, and finding who is near a few at once.

Space is cut along y and z into tubes about one search radius wide, and each tube's points are
sorted into bins along x. Those near a place are then one unbroken run from each of a few tubes.
There is no table of 3D cells, so memory follows the number of points and never the world's size.

A cluster is up to `LANES` points that stand side by side in one tube, with a lane for each. They
share most of their neighbours, and so one list of candidates. Going down that list, each lane
adds up its own sums, with no branch and no adding across lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Records
from orndroids.jit.simd import (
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
    prefetch,
    root,
    rounded,
    store,
    vec,
    where,
)
from orndroids.jit.threads import GRAIN, parallel_for, thread_count
from orndroids.jit.vectors import ONE, ZERO, f32, i64, u32

X, Y, Z, LABEL, VX, VY, VZ = range(7)  # The rows of a grid's `points`.
SLACK = 1.001  # So that rounding loses nobody on a border.
_BINS_PER_POINT = 2
_FEW = 48  # Up to this many points, one tube for all is quickest.
_SAMPLE = 512  # Points that stand for all in finding the bounds.
_MOST_KEPT = 50_000  # A grid of more points is cheap to make beside its work, and dear to hold.
_NO_VELOCITY = np.zeros((0, 3), np.float32)

# For each mask of lanes, the numbers of those that are set, first.
_UNSET = ~np.arange(1 << LANES)[:, None] >> np.arange(LANES) & 1
_SET_LANES = np.argsort(_UNSET, axis=1, kind="stable").astype(np.float32).ravel()
_ALL = (1 << LANES) - 1

_LAYOUT = np.dtype(
    [
        *((name, "f4") for name in ("low_y", "low_z", "per_y", "per_z")),
        *((name, "i8") for name in ("tubes_y", "tubes_z")),
        ("period", "f4"),  # 0 unless the world wraps.
    ]
)


class Grid(NamedTuple):
    """The points of tube t are at the places from `starts[t]` to `starts[t + 1]`."""

    layout: Records  # (1,)
    starts: Integers
    order: Integers  # (N,) the row that is at each place
    points: Floats  # (4 or 7, N + WIDEST) by place
    binning: Floats  # (tubes, 2) the x at which each tube's bins begin, and its bins per unit
    edges: Integers  # The place at which each bin of each tube begins.


class SearchScratch(NamedTuple):
    """One thread's scratch for searching a grid."""

    found: Floats  # The candidates' places, as floats so that they are written a pack at a time.
    runs: Integers


def scratch_for(grid: Grid) -> SearchScratch:
    found = np.empty(len(grid.order) + WIDEST, f32)
    return SearchScratch(found, np.empty((2 * len(grid.starts), 2), u32))


class GridScratch:
    """The arrays of one grid after another, which are made again only when their sizes change."""

    def __init__(self) -> None:
        self.layout = np.empty(1, _LAYOUT)
        self._sizes: tuple[int, ...] = ()
        self._sorting: tuple[Grid, Integers, Integers] | None = None
        self._searching: SearchScratch | None = None

    def for_sort(
        self, count: int, tubes: int, fields: int, runs: int
    ) -> tuple[Grid, Integers, Integers]:
        """A grid to fill, each run's starts, and three rows of working space."""
        sizes = count, tubes, fields, runs
        if self._sorting and sizes == self._sizes:
            return self._sorting
        grid = Grid(
            self.layout,
            np.empty(tubes + 1, u32),
            np.empty(count, u32),
            np.empty((fields, count + WIDEST), f32),
            np.empty((tubes, 2), f32),
            np.empty(_BINS_PER_POINT * count + 2 * tubes, u32),
        )
        arrays = grid, np.empty((runs, tubes + 2), u32), np.empty((3, count), u32)
        self._sorting = self._searching = None
        if count <= _MOST_KEPT:
            self._sizes = sizes
            self._sorting = arrays
        return arrays

    def for_search(self, grid: Grid) -> SearchScratch:
        """One thread's scratch for the grid that `for_sort` last gave."""
        scratch = self._searching or scratch_for(grid)
        if self._sorting:
            self._searching = scratch
        return scratch


# Sorting.


def sort_into_tubes(
    position: Floats,
    label: Integers,
    width: float,
    period: float,
    velocity: Floats | None = None,
    scratch: GridScratch | None = None,
) -> Grid:
    """A grid that suits searches of about `width`, in a world that wraps if `period` is not 0.

    Each thread sorts a run of the rows by tube, and then each tube merges its share of the runs.
    Both steps are stable, so the number of threads does not change the order.
    """
    scratch, count = scratch or GridScratch(), len(position)
    tubes = _lay_out(position, float(width) * SLACK, float(period), scratch.layout)
    runs = 1 if count < 2 * GRAIN else min(thread_count(), count // GRAIN)
    fields = 4 if velocity is None else 7
    grid, run_starts, rows = scratch.for_sort(count, tubes, fields, runs)
    parallel_for(_sort_runs, runs, position, scratch.layout, run_starts, rows, grain=1)
    velocity = _NO_VELOCITY if velocity is None else velocity
    grain = 1 + tubes * GRAIN // (count + 1)  # Tubes that hold about GRAIN points between them.
    parallel_for(
        _fill_tubes,
        tubes,
        run_starts,
        rows,
        position,
        label,
        velocity,
        grid[:],
        grain=grain,
        chunks=3,
    )
    return grid


@kernel
def _lay_out(position: Floats, width: float, period: float, layouts: Records) -> int:
    """Choose the tubes, and return how many. The outer ones take all that lie beyond the bounds."""
    layout = layouts[0]
    low = high = load(position, 0) if len(position) else vec(0, 0, 0)
    for row in range(0, len(position), len(position) // _SAMPLE + 1):
        low, high = lesser(load(position, row), low), greater(load(position, row), high)
    if period:
        low, high = low * 0 - period / 2, high * 0 + period / 2
    span_y, span_z = max(lane(high - low, 1), width), max(lane(high - low, 2), width)
    most = 1 if len(position) <= _FEW else len(position) // 2
    width = max(width, math.sqrt(span_y * span_z / most), max(span_y, span_z) / most)
    tubes_y, tubes_z = max(int(span_y / width), 1), max(int(span_z / width), 1)
    layout.low_y, layout.per_y, layout.tubes_y = lane(low, 1), tubes_y / span_y, tubes_y
    layout.low_z, layout.per_z, layout.tubes_z = lane(low, 2), tubes_z / span_z, tubes_z
    layout.period = period
    return tubes_y * tubes_z


@inline
def _slot(value: float, low: float, per_unit: float, slots: int) -> int:
    """Which of some equal slots a value is in. The first and the last take all beyond them."""
    return u32(np.int32(min(max((value - low) * per_unit, ZERO), f32(slots - 1))))


@kernel
def _sort_runs(
    start: int, stop: int, position: Floats, layouts: Records, run_starts: Integers, rows: Integers
) -> None:
    """Sort each run of the rows by tube, into `rows[0]`.

    It is a counting sort. The counts are kept two places up, so that filling leaves the starts.
    """
    layout = layouts[0]
    low_y, per_y, tubes_y = layout.low_y, layout.per_y, layout.tubes_y
    low_z, per_z, tubes_z = layout.low_z, layout.per_z, layout.tubes_z
    for run in range(start, stop):
        first = u32(len(position) * run // len(run_starts))
        last = u32(len(position) * (run + 1) // len(run_starts))
        starts, tube_of = run_starts[run], rows[1]
        for tube in range(len(starts)):
            starts[tube] = 0
        for row in range(first, last):
            y = _slot(position[row, 1], low_y, per_y, tubes_y)
            tube_of[row] = y * u32(tubes_z) + _slot(position[row, 2], low_z, per_z, tubes_z)
        for row in range(first, last):
            starts[2:][tube_of[row]] += 1
        starts[0] = starts[1] = first
        for tube in range(2, len(starts)):
            starts[tube] += starts[tube - 1]
        for row in range(first, last):
            rows[0, starts[1:][tube_of[row]]] = row
            starts[1:][tube_of[row]] += 1


@kernel
def _fill_tubes(
    start: int,
    stop: int,
    run_starts: Integers,
    rows: Integers,
    position: Floats,
    label: Integers,
    velocity: Floats,
    grid_arrays: tuple,
) -> None:
    """Merge each tube's share of the runs, sort it into bins, and copy its points in that order."""
    layouts, starts, order, points, binning, all_edges = grid_arrays
    layout = layouts[0]
    last = 0
    for run in range(len(run_starts)):
        last += i64(run_starts[run, start]) - i64(run_starts[run, 0])
    for tube in range(start, stop):
        first, merged, bin_of = last, rows[1], rows[2]
        for run in range(len(run_starts)):
            for row in rows[0, run_starts[run, tube] : run_starts[run, tube + 1]]:
                merged[u32(last)], points[X, u32(last)] = row, position[row, 0]
                prefetch(label, row)
                prefetch(velocity, row)
                last += 1
        starts[tube], starts[tube + 1] = first, last
        left, right = f32(layout.period / -2), f32(layout.period / 2)
        if last > first and not layout.period:
            left = right = points[X, first]
            for place in range(u32(first), u32(last)):
                left, right = min(left, points[X, place]), max(right, points[X, place])
        edges = all_edges[_BINS_PER_POINT * first + 2 * tube :]
        bins = _BINS_PER_POINT * (last - first) + 1
        binning[tube, 0], binning[tube, 1] = left, bins / max(right - left, 1e-6)

        # A counting sort in short passes. In one pass, each load would wait to learn where the
        # last store went, which takes three times as long where speculation is restricted.
        for place in range(first, last):
            bin_of[u32(place)] = _slot(points[X, place], binning[tube, 0], binning[tube, 1], bins)
        for at in range(bins + 1):
            edges[at] = 0
        for place in range(u32(first), u32(last)):
            order[place] = edges[bin_of[place]]
            edges[bin_of[place]] += 1
        end = first
        for at in range(bins + 1):
            edges[at], end = end, end + i64(edges[at])
        for place in range(u32(first), u32(last)):
            bin_of[place] = edges[bin_of[place]] + order[place]
        for place in range(u32(first), u32(last)):
            order[bin_of[place]] = merged[place]

        for place in range(u32(first), u32(last)):
            row = order[place]
            points[LABEL, place] = label[row]
            for axis in range(3):
                points[X + axis, place] = position[row, axis]
            if len(velocity):
                for axis in range(3):
                    points[VX + axis, place] = velocity[row, axis]
    if stop == len(binning):  # Runs are read in whole packs, and so a little beyond the end.
        for field in range(len(points)):
            for place in range(last, last + WIDEST):
                points[field, place] = 0


@inline
def _run_between(grid: Grid, tube: int, low: float, high: float) -> tuple[int, int]:
    """The places from which, and up to which, a tube's points may lie between two values of x."""
    start, stop = i64(grid.starts[u32(tube)]), i64(grid.starts[u32(tube + 1)])
    left, per_x = grid.binning[u32(tube), 0], grid.binning[u32(tube), 1]
    edges, bins = _BINS_PER_POINT * start + 2 * tube, _BINS_PER_POINT * (stop - start) + 1
    first, last = _slot(low, left, per_x, bins), _slot(high, left, per_x, bins)
    return i64(grid.edges[u32(edges + first)]), i64(grid.edges[u32(edges + last + 1)])


@inline
def _fetch_ahead(grid: Grid, tube: int, place: int) -> None:
    """Prefetch what searches from the next tube will be the first to read.

    A search reads from more places at once than the processor can follow by itself.
    """
    prefetch(grid.order, place + 64)
    ahead = min(tube + grid.layout[0].tubes_z + 2, len(grid.binning))
    place += i64(grid.starts[u32(ahead)]) - i64(grid.starts[u32(tube)])
    for field in range(len(grid.points)):
        prefetch(grid.points[field], place)
    prefetch(grid.edges, _BINS_PER_POINT * place + 2 * ahead)


# Searching.


class PointGroup(NamedTuple):
    """A cluster. Spare lanes repeat the first, and so reach the same results as it does."""

    x: Lanes
    y: Lanes
    z: Lanes
    label: Lanes
    place: Lanes


@inline
def first_cluster(grid: Grid, start: int) -> tuple[int, int]:
    """The tube that holds a place, and where the first cluster from that place on begins."""
    tube = 0
    while grid.starts[tube + 1] <= start:
        tube += 1
    return tube, min(start + (i64(grid.starts[tube]) - start) % LANES, i64(grid.starts[tube + 1]))


@inline
def next_cluster(grid: Grid, tube: int, first: int) -> tuple[PointGroup, int, int]:
    """The cluster that begins at a place in this tube or a later one, its tube, and its end."""
    while grid.starts[tube + 1] <= first:
        tube += 1
    last, points = min(first + LANES, i64(grid.starts[tube + 1])), grid.points
    _fetch_ahead(grid, tube, first)
    place = load(_SET_LANES, _ALL * LANES) + first
    live = place < last
    cluster = PointGroup(
        where(live, load(points[X], first), points[X, first]),
        where(live, load(points[Y], first), points[Y, first]),
        where(live, load(points[Z], first), points[Z, first]),
        where(live, load(points[LABEL], first), points[LABEL, first]),
        where(live, place, first),
    )
    return cluster, tube, last


@inline
def cluster_values(field: Floats, cluster: PointGroup) -> Lanes:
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
def offsets_to(grid: Grid, place: int, cluster: PointGroup, period: float) -> tuple[Lanes, ...]:
    """The x, y and z offsets from each lane to one point, and their squared lengths."""
    x = grid.points[X, place] - cluster.x
    y = grid.points[Y, place] - cluster.y
    z = grid.points[Z, place] - cluster.z
    if period:
        x, y, z = _shortest(x, period), _shortest(y, period), _shortest(z, period)
    return x, y, z, _squared(x, y, z)


@inline
def _floor(value: float) -> int:
    """`math.floor`, which in numba would be a call into a library."""
    whole = i64(value)
    return whole - 1 if value < f32(whole) else whole


@inline
def _tubes_between(
    low: float, high: float, origin: float, per: float, count: int, wraps: bool
) -> tuple[int, int]:
    """The first tube along one axis, and how many. Wrapping, they go on round, but only once."""
    beyond = count if wraps else 0
    floor, ceiling = f32(-beyond), f32(count - 1 + beyond)
    first = _floor(min(max((low - origin) * per, floor), ceiling))
    last = _floor(min(max((high - origin) * per, floor), ceiling))
    return (first + count if first < 0 else first), min(last - first + 1, count)


@inline
def _reach_test(cluster: PointGroup, middle: tuple, alike: Lanes, unlike: Lanes) -> tuple:
    """What `_reached` needs of a cluster.

    A lane at c reaches a point at p if c² − r² − 2c·p ≤ −p², in which only c·p is new work.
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
def list_runs(grid: Grid, low: tuple, high: tuple, period: float, runs: Integers) -> int:
    """Fill the (n, 2) `runs` with spans of places that cover a box, and give how many."""
    layout, half = grid.layout[0], period / f32(2)
    left, right = low[0], high[0]
    split = period > right - left and (left < -half or right >= half)
    if split:
        left, right = (left + period, right) if left < -half else (left, right - period)
    elif 0 < period <= right - left:
        left, right = -half, half
    tubes_y, tubes_z = layout.tubes_y, layout.tubes_z
    wraps, count = period > 0, 0
    first_y, along_y = _tubes_between(low[1], high[1], layout.low_y, layout.per_y, tubes_y, wraps)
    first_z, along_z = _tubes_between(low[2], high[2], layout.low_z, layout.per_z, tubes_z, wraps)
    for y in range(first_y, first_y + along_y):
        for z in range(first_z, first_z + along_z):
            tube_y = y - tubes_y if y >= tubes_y else y
            tube_z = z - tubes_z if z >= tubes_z else z
            tube = tube_y * tubes_z + tube_z
            first, last = _run_between(grid, tube, left, right)
            if split:  # The box takes in both ends of the tube.
                runs[u32(count), 0], runs[u32(count), 1] = grid.starts[tube], min(first, last)
                count, last = count + 1, i64(grid.starts[tube + 1])
            runs[u32(count), 0], runs[u32(count), 1] = first, last
            count += 1
    return count


@inline
def find_candidates(
    grid: Grid, cluster: PointGroup, alike: Lanes, unlike: Lanes, scratch: SearchScratch
) -> tuple[int, float]:
    """List once each point that a lane reaches: by squared distances, one for its own label.

    Returns how many, and the period for `offsets_to`, which is 0 unless a face is within reach.
    """
    radius, period = root(greater(alike, unlike)) * SLACK, grid.layout[0].period
    low = least(cluster.x - radius), least(cluster.y - radius), least(cluster.z - radius)
    high = greatest(cluster.x + radius), greatest(cluster.y + radius), greatest(cluster.z + radius)
    # Doubled by adding, since 2 * would make them float64.
    if min(low) + min(low) >= -period and max(high) + max(high) < period:
        period = ZERO
    # A box as wide as the world may meet a point from either side, so all are candidates.
    wide = 0 < period <= max(high[0] - low[0], high[1] - low[1], high[2] - low[2])
    middle = (low[0] + high[0]) / f32(2), (low[1] + high[1]) / f32(2), (low[2] + high[2]) / f32(2)
    test = _reach_test(cluster, middle, alike, unlike)
    always, count = -1 if wide else 0, 0  # -1 has every bit set.
    for run in range(list_runs(grid, low, high, period, scratch.runs)):
        first, stop = i64(scratch.runs[run, 0]), i64(scratch.runs[run, 1])
        while first < stop:
            hit = _reached(grid.points, first, middle, period, test) | always
            hit &= (1 << min(stop - first, WIDE)) - 1
            for _ in range(WIDE // LANES):
                store(scratch.found, count, load(_SET_LANES, (hit & _ALL) * LANES) + first)
                first += LANES
                count += count_bits(hit & _ALL)
                hit >>= LANES
    return count, period
