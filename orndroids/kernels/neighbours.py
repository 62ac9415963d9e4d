"""The one neighbour pass, which hands every rule its sum.

An argument that is None is compiled away, with the code that it guards. So a scene pays for
`local` cohesion and alignment, for `best` (the k nearest) and for `extras` (a field of view, unit
sums, a world a few radii wide) only if it uses them.

A `span` is a window of the strip, and an `orn` is (position, heading, tribe).
"""

import math
from typing import Literal

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    ZERO,
    Array,
    Record,
    f32,
    i64,
    random_direction,
    u32,
    unit,
)
from orndroids.kernels.grid import EDGES, SLACK, TRIBE, VX, VY, VZ, X, Y, Z, fill_strip, window
from orndroids.kernels.simd import (
    LANES,
    Lanes,
    Vec,
    bits,
    load,
    multiply_add,
    part,
    root,
    rounded,
    spread,
    store,
    total,
    totals,
    vec,
    where,
)

Neighbourhood = Literal["tribe", "radius", "nearest"]
WHOLE_TRIBE, RADIUS, NEAREST = range(3)
MAX_NEAREST = 64

# What the pass leaves for each Orn: an (N, 3) array for each of these.
OFFSET, FLOW, APART, DODGE = range(4)
_SAME_SPOT = f32(1e-12)  # A squared distance too small to give a direction.


@inline
def _offsets(strip: Array, at: int, here: Vec, extras: Record) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The offsets to a pack of candidates, and their squared distances."""
    x = load(strip[X], at) - part(here, 0)
    y = load(strip[Y], at) - part(here, 1)
    z = load(strip[Z], at) - part(here, 2)
    if extras is not None and extras.fold:
        x = x - rounded(x / extras.fold) * extras.fold
        y = y - rounded(y / extras.fold) * extras.fold
        z = z - rounded(z / extras.fold) * extras.fold
    return x, y, z, multiply_add(x, x, multiply_add(y, y, z * z))


@inline
def _least_cosine(rule: Record) -> float:
    if rule.neighbourhood != RADIUS or rule.field_of_view >= 360:
        return f32(-2)
    return f32(math.cos(math.radians(rule.field_of_view) / 2))


@inline
def _in_view(offsets: tuple[Lanes, ...], heading: Vec, least_cosine: float) -> Lanes:
    x, y, z, squared = offsets
    ahead = x * part(heading, 0) + y * part(heading, 1) + z * part(heading, 2)
    return ahead >= root(squared) * least_cosine


@inline
def _rank(span: tuple, strip: Array, orn: tuple, most: float, best: Array, extras: Record) -> None:
    """Fill `best` with the least squared distances to tribe-mates, the Orn's own 0 first."""
    here, _, own = orn
    for place in range(len(best)):
        best[place] = most
    for at in range(span[0], span[1], LANES):
        squared = _offsets(strip, at, here, extras)[3]
        nearer = bits((load(strip[TRIBE], at) == own) & (squared < best[-1]))
        while nearer:
            carried = part(squared, trailing_zeros(nearer))
            nearer &= nearer - 1
            for place in range(len(best)):
                best[place], carried = min(best[place], carried), max(best[place], carried)


@inline
def _reach(rule: Record, nearest: int, best: Array) -> float:
    """The squared distance out to which a rule counts tribe-mates."""
    if best is not None and rule.neighbourhood == NEAREST:
        return best[min(i64(rule.nearest), nearest)]
    return rule.radius * rule.radius


@inline
def _gathered(
    sums: tuple, near: Lanes, values: tuple, offsets: tuple, view: tuple, extras: Record
) -> tuple:
    """Add to (x, y, z, count) the `values` of those in a rule's neighbourhood."""
    x, y, z = values
    if extras is not None:
        rule, heading, least_cosine = view
        near &= _in_view(offsets, heading, least_cosine)
        near &= offsets[3] >= rule.inner_radius * rule.inner_radius
        if rule.normalise:
            scale = 1 / (root(x * x + y * y + z * z) + 1e-12)
            x, y, z = x * scale, y * scale, z * scale
    return _added(sums, where(near, spread(1), 0), x, y, z)


@inline
def _added(sums: tuple, weight: Lanes, x: Lanes, y: Lanes, z: Lanes) -> tuple:
    return (
        multiply_add(weight, x, sums[0]),
        multiply_add(weight, y, sums[1]),
        multiply_add(weight, z, sums[2]),
        weight + sums[3],
    )


@inline
def _sum_mates(
    span: tuple, strip: Array, orn: tuple, traits: Record, reach: tuple, local: bool, extras: Record
) -> tuple:
    """Lane by lane, the sums of tribe-mates' offsets, of their pushes and of their velocities."""
    here, heading, own = orn
    cohesion, separation, alignment = traits.cohesion, traits.separation, traits.alignment
    cosines = ZERO, ZERO, ZERO
    if extras is not None:
        cosines = _least_cosine(cohesion), _least_cosine(separation), _least_cosine(alignment)
    offset = apart = flow = spread(0), spread(0), spread(0), spread(0)
    for at in range(span[0], span[1], LANES):
        offsets = x, y, z, squared = _offsets(strip, at, here, extras)
        mates = load(strip[TRIBE], at) == own

        near = mates & (squared <= reach[1]) & (squared >= _SAME_SPOT)
        push = (separation.radius - root(squared)) / squared
        if extras is not None:
            near &= _in_view(offsets, heading, cosines[1])
            if separation.normalise:
                push = 1 / root(squared)
        apart = _added(apart, where(near & (push > 0), push, 0), x, y, z)

        if local is not None:
            near, view = mates & (squared <= reach[0]), (cohesion, heading, cosines[0])
            offset = _gathered(offset, near, (x, y, z), offsets, view, extras)
            moving = load(strip[VX], at), load(strip[VY], at), load(strip[VZ], at)
            near, sight = mates & (squared <= reach[2]), (alignment, heading, cosines[2])
            flow = _gathered(flow, near, moving, offsets, sight, extras)
    return offset, apart, flow


@inline
def _dodge(
    span: tuple, strip: Array, orn: tuple, radius: float, ignored: Array, extras: Record
) -> tuple[Vec, bool]:
    """The sum of unit pushes from strangers, and whether anyone at all shares the Orn's spot."""
    here, _, own = orn
    push, on_the_spot = vec(0, 0, 0), spread(0)
    for at in range(span[0], span[1], LANES):
        x, y, z, squared = _offsets(strip, at, here, extras)
        tribe = load(strip[TRIBE], at)
        on_the_spot += where((squared < _SAME_SPOT) & (tribe >= 0), spread(1), 0)
        strangers = (tribe != own) & (squared < radius * radius) & (squared >= _SAME_SPOT)
        if bits(strangers):
            closeness = where(strangers, 1 / root(squared), 0)
            for other in ignored:
                closeness = where(tribe != other, closeness, 0)
            push -= totals(closeness * x, closeness * y, closeness * z)
    return push, total(on_the_spot) > 1


@inline
def _nearest_reach(
    orn: tuple, strip: Array, found: tuple, hint: float, ranked: Array, extras: Record
) -> float:
    """How far the last of the nearest lies, or -1 if beyond the grid's radius.

    Trying first a little beyond where it lay last time saves work, and changes no result.
    """
    edges, binning, widest = found
    radius = min(hint * f32(1.15), widest) if hint else widest
    while True:
        span = window(part(orn[0], 0), radius, edges, binning)
        _rank(span, strip, orn, radius * radius, ranked, extras)
        if ranked[-1] < radius * radius:
            return math.sqrt(ranked[-1])
        if radius == widest:
            return -ONE
        radius = widest


@kernel
def sum_neighbours(
    start: int,
    stop: int,
    strip: Array,
    tally: Array,
    best: Array,
    local: bool,
    extras: Record,
    layout: Record,
    order: Array,
    starts: Array,
    position: Array,
    velocity: Array,
    heading: Array,
    tribe: Array,
    ids: Array,
    table: Array,
    needs: Array,
    ignored: Array,
    world: Record,
    stream: np.uint64,
    hints: Array,
    pending: Array,
    sums: Array,
) -> None:
    """Fill `sums` for the pending Orns of `order[start:stop]`.

    One whose neighbours may lie beyond the grid's radius stays pending, for a wider grid.
    """
    widest, edges = f32(layout.radius / SLACK), tally[EDGES]
    tube, filled, binning = 0, -1, (ZERO, ZERO, ZERO, ZERO)
    for place in range(start, stop):
        row = order[place]
        own = u32(tribe[row])
        if not pending[row] or needs[own].widest > layout.radius:
            continue
        while starts[tube + 1] <= place:
            tube += 1
        if tube != filled:
            filled = tube
            binning = fill_strip(
                tube, layout, order, starts, position, velocity, tribe, local, strip, tally
            )
        traits, need, here = table[own], needs[own], load(position, row)
        orn, x, radius = (here, load(heading, row), f32(own)), part(here, 0), need.radius

        if best is not None and need.nearest:
            found, ranked = (edges, binning, widest), best[: need.nearest + 1]
            last = _nearest_reach(orn, strip, found, hints[row], ranked, extras)
            if last < 0:
                continue
            hints[row], radius = last, max(radius, last)
        pending[row] = False

        wary = traits.dodge.radius if traits.dodge.enabled else ZERO
        span = window(x, wary, edges, binning)
        dodge, shared = _dodge(span, strip, orn, wary, ignored[own, : need.ignores], extras)
        escape = random_direction(stream, ids[row], world) if shared else vec(0, 0, 0)
        store(sums[DODGE], row, dodge if traits.separation.enabled else dodge + escape)

        reach = (
            _reach(traits.cohesion, need.nearest, best),
            _reach(traits.separation, need.nearest, best),
            _reach(traits.alignment, need.nearest, best),
        )
        span = window(x, radius, edges, binning)
        offset, apart, flow = _sum_mates(span, strip, orn, traits, reach, local, extras)
        store(sums[APART], row, escape - totals(apart[0], apart[1], apart[2]))
        if local is not None:
            # An Orn finds itself too, unless an inner radius shuts it out.
            count = total(offset[3]) - f32(traits.cohesion.inner_radius == 0)
            store(sums[OFFSET], row, totals(offset[0], offset[1], offset[2]) / max(count, ONE))
            rule, mine = traits.alignment, load(velocity, row)
            selves, alone = f32(rule.include_self - (rule.inner_radius == 0)), mine
            if extras is not None and rule.normalise:
                mine, alone = unit(mine), vec(0, 0, 0)
            count, summed = total(flow[3]) + selves, totals(flow[0], flow[1], flow[2])
            store(sums[FLOW], row, (summed + mine * selves) / count if count else alone)
