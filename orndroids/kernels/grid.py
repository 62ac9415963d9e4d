"""Sorting points so that those near each other can be found.

Space is cut along y and z into tubes about one search radius wide, and each tube's points are
sorted into bins along x. Those near a place are then one unbroken run from each of a few tubes.
There is no table of 3D cells, so memory follows the number of points and never the world's size.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Record
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import ZERO, f32, i64, u32
from orndroids.kernels.simd import WIDEST, greater, lane, lesser, load, prefetch, vec
from orndroids.kernels.threads import GRAIN, parallel_for, thread_count

X, Y, Z, LABEL, VX, VY, VZ = range(7)  # The rows of a grid's `points`.
SLACK = 1.001  # So that rounding loses nobody on a border.
_BINS_PER_POINT = 2
_FEW = 48  # Up to this many points, one tube for all is quickest.
_SAMPLE = 512

_LAYOUT = np.dtype(
    [
        *((name, "f4") for name in ("low_y", "low_z", "per_y", "per_z")),
        *((name, "i8") for name in ("tubes_y", "tubes_z")),
        ("period", "f4"),  # 0 unless the world wraps.
    ]
)


class Grid(NamedTuple):
    """The points of tube t are at the places from `starts[t]` to `starts[t + 1]`."""

    layout: Record
    starts: Integers
    order: Integers  # (N,) the row that is at each place
    points: Floats  # (4 or 7, N + WIDEST) by place
    binning: Floats  # (tubes, 2) the x at which each tube's bins begin, and its bins per unit
    edges: Integers  # The place at which each bin of each tube begins.


def sort_into_tubes(
    position: Floats, label: Integers, width: float, period: float, velocity: Floats | None = None
) -> Grid:
    """A grid that suits searches of about `width`, in a world that wraps if `period` is not 0.

    Each thread sorts a run of the rows by tube, and then each tube merges its share of the runs.
    Both steps are stable, so the number of threads does not change the order.
    """
    count, layout = len(position), np.empty(1, _LAYOUT)[0]
    tubes = _lay_out(position, float(width) * SLACK, float(period), layout)
    runs = 1 if count < 2 * GRAIN else min(thread_count(), count // GRAIN)
    run_starts, by_tube = np.zeros((runs, tubes + 2), u32), np.empty((3, count), u32)
    parallel_for(_sort_runs, runs, position, layout, run_starts, by_tube, grain=1)
    grid = Grid(
        layout,
        np.empty(tubes + 1, u32),
        np.empty(count, u32),
        np.empty((4 if velocity is None else 7, count + WIDEST), f32),
        np.empty((tubes, 2), f32),
        np.empty(_BINS_PER_POINT * count + 2 * tubes, u32),
    )
    columns = position, label, position[:0] if velocity is None else velocity
    grain = max(tubes * GRAIN // max(count, 1), 1)
    parallel_for(_fill_tubes, tubes, run_starts, by_tube, *columns, grid, grain=grain, chunks=3)
    return grid


@kernel
def _lay_out(position: Floats, width: float, period: float, layout: Record) -> int:
    """A sample will do for the bounds, since the outer tubes take all that lie beyond them."""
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
    return u32(np.int32(min(max((value - low) * per_unit, ZERO), f32(slots - 1))))


@kernel
def _sort_runs(
    start: int, stop: int, position: Floats, layout: Record, run_starts: Integers, rows: Integers
) -> None:
    """A counting sort into `rows[0]`, with counts two places up so that filling leaves starts."""
    low_y, per_y, tubes_y = layout.low_y, layout.per_y, layout.tubes_y
    low_z, per_z, tubes_z = layout.low_z, layout.per_z, layout.tubes_z
    for run in range(start, stop):
        first = u32(len(position) * run // len(run_starts))
        last = u32(len(position) * (run + 1) // len(run_starts))
        starts, tube_of = run_starts[run], rows[1]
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
    grid: Grid,
) -> None:
    layout, starts, order, points, binning, _ = grid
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
        edges = grid.edges[_BINS_PER_POINT * first + 2 * tube :]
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
def run_between(grid: Grid, tube: int, low: float, high: float) -> tuple[int, int]:
    """The places from which, and up to which, a tube's points may lie between two values of x."""
    start, stop = i64(grid.starts[u32(tube)]), i64(grid.starts[u32(tube + 1)])
    left, per_x = grid.binning[u32(tube), 0], grid.binning[u32(tube), 1]
    edges, bins = _BINS_PER_POINT * start + 2 * tube, _BINS_PER_POINT * (stop - start) + 1
    first, last = _slot(low, left, per_x, bins), _slot(high, left, per_x, bins)
    return i64(grid.edges[u32(edges + first)]), i64(grid.edges[u32(edges + last + 1)])


@inline
def fetch_ahead(grid: Grid, tube: int, place: int) -> None:
    """Prefetch what searches from the next tube will be the first to read.

    A search reads from more places at once than the processor can follow by itself.
    """
    prefetch(grid.order, place + 64)
    ahead = min(tube + grid.layout.tubes_z + 2, len(grid.binning))
    place += i64(grid.starts[u32(ahead)]) - i64(grid.starts[u32(tube)])
    for field in range(len(grid.points)):
        prefetch(grid.points[field], place)
    prefetch(grid.edges, _BINS_PER_POINT * place + 2 * ahead)
