"""Finding who may be near whom.

Space is cut along y and z into tubes at least one search radius wide. To serve a tube, its Orns
and those of the eight around it are copied into a *strip*, sorted by x. Each Orn's candidates
are then one unbroken window of the strip, read several at a time. There is no table of 3D cells,
so memory follows the number of Orns and never the size of the world.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import ZERO, f32, i64, u32
from orndroids.kernels.simd import (
    LANES,
    Lanes,
    Vec,
    lane,
    load,
    multiply_add,
    rounded,
    splat,
    store,
    where,
)

X, Y, Z, TRIBE, VX, VY, VZ = range(7)  # The rows of a strip.
EDGES = 0  # The row of the tallies that holds where each bin starts.
SLACK = 1.001  # So that rounding loses nobody on a border.
_BINS_PER_RADIUS = 8
_FEW = 48  # Up to this many Orns, one tube for all is quickest.

_LAYOUT = np.dtype(
    [
        *((name, "f8") for name in ("low_y", "low_z", "per_y", "per_z", "radius")),
        *((name, "i8") for name in ("tubes_y", "tubes_z", "fullest")),
        ("period", "f4"),  # If not 0, the strips carry copies from across the faces.
        ("wrap_each", "f4"),  # If not 0, a world too narrow for that wraps each offset by itself.
    ]
)


class Scratch(NamedTuple):
    """One thread's room for a strip, and for the tallies that sort it."""

    strip: Floats
    tally: Integers


class Grid(NamedTuple):
    """The Orns of tube t are the rows `order[starts[t]:starts[t + 1]]`."""

    layout: Record
    order: Integers
    starts: Integers

    def only(self, wanted: np.ndarray) -> "Grid":
        """The same tubes, holding only the rows for which `wanted` is true."""
        kept = wanted.take(self.order)
        before = np.concatenate([[0], np.cumsum(kept)]).astype(np.uint32)
        return Grid(self.layout, self.order[kept], before.take(self.starts, mode="clip"))

    def scratch(self, with_velocity: bool | None) -> Scratch:
        most = min(9 * int(self.layout["fullest"]), len(self.order))
        room = 3 * most + 2 * LANES + 4 * _BINS_PER_RADIUS
        strip = np.empty((7 if with_velocity else 4, room), np.float32)
        return Scratch(strip, np.empty((3, room), np.uint32))


def sort_into_tubes(position: Floats, radius: float, period: float) -> Grid:
    """A grid that finds everyone within `radius`, in a world that wraps if `period` is not 0."""
    count = len(position)
    most_tubes = 1 if count <= _FEW else 2 * count
    grid = Grid(
        np.zeros(1, _LAYOUT)[0], np.empty(count, np.uint32), np.empty(most_tubes + 2, np.uint32)
    )
    _sort(position, float(radius) * SLACK, float(period), grid, np.empty(count, np.uint32))
    return grid


@inline
def _lay_out(position: Floats, radius: float, period: float, most: int, layout: Record) -> None:
    low = high = load(position, 0)
    if period:
        low, high = low * 0 - period / 2, high * 0 + period / 2
    else:
        for row in range(len(position)):
            here = load(position, row)
            low, high = where(here < low, here, low), where(here > high, here, high)
    span_y, span_z = max(lane(high - low, 1), radius), max(lane(high - low, 2), radius)
    side = int(math.sqrt(most))
    tubes_y, tubes_z = int(min(span_y / radius, side)), int(min(span_z / radius, side))
    if period and min(tubes_y, tubes_z) < 3:
        tubes_y = tubes_z = 1
        layout.wrap_each = period
    else:
        layout.period = period
    layout.radius = radius
    layout.low_y, layout.per_y, layout.tubes_y = lane(low, 1), tubes_y / span_y, tubes_y
    layout.low_z, layout.per_z, layout.tubes_z = lane(low, 2), tubes_z / span_z, tubes_z


@kernel
def _sort(position: Floats, radius: float, period: float, grid: Grid, tube_of: Integers) -> None:
    layout, order, starts = grid
    _lay_out(position, radius, period, len(starts) - 2, layout)
    low_y, per_y, tubes_y = layout.low_y, layout.per_y, layout.tubes_y
    low_z, per_z, tubes_z = layout.low_z, layout.per_z, layout.tubes_z
    for row in range(len(order)):
        y = min(max(np.int32((position[row, 1] - low_y) * per_y), 0), tubes_y - 1)
        z = min(max(np.int32((position[row, 2] - low_z) * per_z), 0), tubes_z - 1)
        tube_of[row] = y * tubes_z + z

    # A counting sort, with counts two places up so that filling leaves the starts in place.
    for tube in range(tubes_y * tubes_z + 2):
        starts[tube] = 0
    for tube in tube_of:
        starts[2:][tube] += 1
    for tube in range(2, tubes_y * tubes_z + 2):
        layout.fullest = max(layout.fullest, i64(starts[tube]))
        starts[tube] += starts[tube - 1]
    for row in range(len(order)):
        order[starts[1:][tube_of[row]]] = row
        starts[1:][tube_of[row]] += 1


@inline
def _beside(
    tube: int, step: int, layout: Record, starts: Integers
) -> tuple[int, int, float, float]:
    """One of the nine tubes around this one: its span of `order`, and its shift in y and z."""
    y, z = tube // layout.tubes_z + step // 3 - 1, tube % layout.tubes_z + step % 3 - 1
    laps_y, laps_z = (y >= layout.tubes_y) - (y < 0), (z >= layout.tubes_z) - (z < 0)
    if (laps_y or laps_z) and not layout.period:
        return 0, 0, ZERO, ZERO
    other = (y - laps_y * layout.tubes_y) * layout.tubes_z + z - laps_z * layout.tubes_z
    shift_y, shift_z = f32(laps_y * layout.period), f32(laps_z * layout.period)
    return i64(starts[other]), i64(starts[other + 1]), shift_y, shift_z


@inline
def _copy(strip: Floats, start: int, stop: int, to: int, shift: float) -> None:
    for source in range(start, stop):
        for field in range(len(strip)):
            strip[field, to + source - start] = strip[field, source]
        strip[X, to + source - start] += shift


@inline
def fill_strip(
    tube: int,
    grid: Grid,
    candidates: Grid,
    bodies: Bodies,
    with_velocity: bool | None,
    scratch: Scratch,
) -> tuple[float, float, float, float]:
    """Copy the candidates in and around a tube into the strip, whose bins start at `tally[EDGES]`.

    Returns the x at which the bins begin, bins per unit, how many more stand at each end to hold
    the copies from across a wrapping face, and the number of the very last.
    """
    (layout, order, starts), (strip, tally), position = grid, scratch, bodies.position
    left, right = f32(-layout.period / 2), f32(layout.period / 2)
    if not layout.period:
        left = right = position[order[starts[tube]], 0]
        for row in order[starts[tube] : starts[tube + 1]]:
            left, right = min(left, position[row, 0]), max(right, position[row, 0])
        left, right = f32(left - layout.radius), f32(right + layout.radius)
    crowd, order, starts = 0, candidates.order, candidates.starts
    for step in range(9):
        first, last, _, _ = _beside(tube, step, layout, starts)
        crowd += last - first
    span = max(right - left, layout.radius)
    bins = 1 if layout.wrap_each else int(min(_BINS_PER_RADIUS * span / layout.radius, crowd + 3))
    per_x, last_bin = f32(bins / span), f32(bins - 1)
    margin = int(layout.radius * per_x) + 1 if layout.period else 0

    # A counting sort in short passes. In one pass, each load would wait to learn where the last
    # store went, which takes three times as long where speculation is restricted.
    edges, bin_of, slot_of = tally[EDGES], tally[1], tally[2]
    at = np.uint64(0)
    for step in range(9):
        first, last, _, _ = _beside(tube, step, layout, starts)
        for row in order[first:last]:
            bin_of[at] = np.int32(min(max((position[row, 0] - left) * per_x, ZERO), last_bin))
            at += np.uint64(1)
    for place in range(bins + 2 * margin + 1):
        edges[place] = 0
    inner = edges[margin:]
    for place in range(crowd):
        slot_of[place] = inner[bin_of[place]]
        inner[bin_of[place]] += 1
    for place in range(margin):
        edges[place], inner[bins + place] = edges[bins + place], inner[place]
    end = 0
    for place in range(bins + 2 * margin + 1):
        edges[place], end = end, end + i64(edges[place])
    for place in range(crowd):
        slot_of[place] += inner[bin_of[place]]

    at = np.uint64(0)
    for step in range(9):
        first, last, shift_y, shift_z = _beside(tube, step, layout, starts)
        for row in order[first:last]:
            slot = slot_of[at]
            at += np.uint64(1)
            strip[X, slot] = position[row, 0]
            strip[Y, slot] = position[row, 1] + shift_y
            strip[Z, slot] = position[row, 2] + shift_z
            strip[TRIBE, slot] = bodies.tribe[row]
            if with_velocity is not None:
                for axis in range(3):
                    strip[VX + axis, slot] = bodies.velocity[row, axis]
    _copy(strip, i64(edges[bins]), i64(inner[bins]), 0, -layout.period)
    _copy(strip, i64(inner[0]), i64(inner[margin]), i64(inner[bins]), layout.period)

    # A window is read in whole packs, so up to one beyond the end. NaN is nobody's tribe.
    for field in range(len(strip)):
        store(strip[field], end, splat(1e15))
    store(strip[TRIBE], end, splat(np.nan))
    return left, per_x, f32(margin), f32(bins + 2 * margin - 1)


@inline
def window(x: float, radius: float, edges: Integers, binning: tuple[float, ...]) -> tuple[int, int]:
    """The span of the strip that holds everyone within `radius` of x."""
    left, per_x, margin, last = binning
    reach = radius * f32(SLACK)
    low = u32(max(min((x - reach - left) * per_x + margin, last), ZERO))
    high = u32(max(min((x + reach - left) * per_x + margin, last), ZERO))
    return i64(edges[low]), i64(edges[1:][high])


@inline
def offsets_to(strip: Floats, at: int, here: Vec, extras: Record) -> tuple[Lanes, ...]:
    """The x, y and z offsets to a pack of candidates, and their squared distances."""
    x = load(strip[X], at) - lane(here, 0)
    y = load(strip[Y], at) - lane(here, 1)
    z = load(strip[Z], at) - lane(here, 2)
    if extras is not None and extras.wrap_each:
        x = x - rounded(x / extras.wrap_each) * extras.wrap_each
        y = y - rounded(y / extras.wrap_each) * extras.wrap_each
        z = z - rounded(z / extras.wrap_each) * extras.wrap_each
    return x, y, z, multiply_add(x, x, multiply_add(y, y, z * z))
