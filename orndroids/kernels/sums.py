"""The fused neighbour pass, which hands every rule its sum without listing any pairs.

An argument that is None is compiled away, with the code that it guards. So a scene pays for
`local` cohesion and alignment, for `best` (the k nearest) and for `extras` (a field of view, unit
sums, joined tribes, a world a few radii wide) only if it uses them.

A `span` is a window of the strip, and an `orn` is (position, heading, tribe, joined tribes).
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record, Records, TraitRows
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    ZERO,
    f32,
    i64,
    random_direction,
    u32,
    unit,
)
from orndroids.kernels.grid import (
    EDGES,
    SLACK,
    TRIBE,
    VX,
    VY,
    VZ,
    Grid,
    Scratch,
    fill_strip,
    offsets_to,
    window,
)
from orndroids.kernels.simd import (
    LANES,
    Lanes,
    Vec,
    bits,
    lane,
    load,
    lowest_bit,
    multiply_add,
    root,
    splat,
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


class Search(NamedTuple):
    """What the rules need of the pass."""

    needs: Records  # For each row of the traits: `radius`, `widest` and `nearest`.
    # (2, tribes, tribes) for each tribe, first those that it does not dodge; and those it joins.
    listed: Floats
    # (3, tribes) the lengths of those two lists, and how many Orns it counts as its own.
    counts: Integers


class Progress(NamedTuple):
    """What the pass writes, for each of N Orns."""

    sums: Floats  # (4, N, 3)
    served: Any  # (N,) bool
    last_reach: Floats  # (N,) how far its k-th nearest lay


@inline
def _are_mates(strip: Floats, at: int, orn: tuple, extras: Record) -> Lanes:
    tribe = load(strip[TRIBE], at)
    mates = tribe == orn[2]
    if extras is not None:
        for joined in orn[3]:
            mates |= tribe == joined
    return mates


@inline
def _least_cosine(rule: Record) -> float:
    if rule.neighbourhood != RADIUS or rule.field_of_view >= 360:
        return f32(-2)
    return f32(math.cos(math.radians(rule.field_of_view) / 2))


@inline
def _in_view(offsets: tuple[Lanes, ...], heading: Vec, least_cosine: float) -> Lanes:
    x, y, z, squared = offsets
    ahead = x * lane(heading, 0) + y * lane(heading, 1) + z * lane(heading, 2)
    return ahead >= root(squared) * least_cosine


@inline
def _rank(
    span: tuple, strip: Floats, orn: tuple, most: float, best: Floats, extras: Record
) -> None:
    """Fill `best` with the least squared distances to tribe-mates, the Orn's own 0 first."""
    here = orn[0]
    for place in range(len(best)):
        best[place] = most
    for at in range(span[0], span[1], LANES):
        squared = offsets_to(strip, at, here, extras)[3]
        nearer = bits(_are_mates(strip, at, orn, extras) & (squared < best[-1]))
        while nearer:
            carried = lane(squared, lowest_bit(nearer))
            nearer &= nearer - 1
            for place in range(len(best)):
                best[place], carried = min(best[place], carried), max(best[place], carried)


@inline
def _reach(rule: Record, nearest: int, best: Floats) -> float:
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
    return _added(sums, where(near, splat(1), 0), x, y, z)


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
    span: tuple,
    strip: Floats,
    orn: tuple,
    traits: Record,
    reach: tuple,
    local: bool,
    extras: Record,
) -> tuple:
    """Lane by lane, the sums of tribe-mates' offsets, of their pushes and of their velocities."""
    here, heading, _, _ = orn
    cohesion, separation, alignment = traits.cohesion, traits.separation, traits.alignment
    cosines = ZERO, ZERO, ZERO
    if extras is not None:
        cosines = _least_cosine(cohesion), _least_cosine(separation), _least_cosine(alignment)
    offset = apart = flow = splat(0), splat(0), splat(0), splat(0)
    for at in range(span[0], span[1], LANES):
        offsets = x, y, z, squared = offsets_to(strip, at, here, extras)
        mates = _are_mates(strip, at, orn, extras)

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
    span: tuple, strip: Floats, orn: tuple, radius: float, ignored: Floats, extras: Record
) -> tuple[Vec, bool]:
    """The sum of unit pushes from strangers, and whether anyone at all shares the Orn's spot."""
    here, _, own, _ = orn
    push, on_the_spot = vec(0, 0, 0), splat(0)
    for at in range(span[0], span[1], LANES):
        x, y, z, squared = offsets_to(strip, at, here, extras)
        tribe = load(strip[TRIBE], at)
        on_the_spot += where((squared < _SAME_SPOT) & (tribe >= 0), splat(1), 0)
        strangers = (tribe != own) & (squared < radius * radius) & (squared >= _SAME_SPOT)
        if bits(strangers):
            closeness = where(strangers, 1 / root(squared), 0)
            for other in ignored:
                closeness = where(tribe != other, closeness, 0)
            push -= totals(closeness * x, closeness * y, closeness * z)
    return push, total(on_the_spot) > 1


@inline
def _nearest_reach(
    orn: tuple, strip: Floats, found: tuple, hint: float, ranked: Floats, extras: Record
) -> float:
    """How far the last of the nearest lies, or -1 if beyond the grid's radius.

    Trying first a little beyond where it lay last time saves work, and changes no result.
    """
    edges, binning, widest = found
    radius = min(hint * f32(1.15), widest) if hint else widest
    while True:
        span = window(lane(orn[0], 0), radius, edges, binning)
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
    scratch: Scratch,
    best: Floats,
    local: bool,
    extras: Record,
    grid: Grid,
    bodies: Bodies,
    all_traits: TraitRows,
    search: Search,
    world: Record,
    stream: np.uint64,
    progress: Progress,
) -> None:
    """Fill the sums for the unserved Orns of `grid.order[start:stop]`.

    One whose neighbours may lie beyond the grid's radius is left, for a wider grid.
    """
    (layout, order, starts), (sums, served, last_reach) = grid, progress
    strip, edges, widest = scratch.strip, scratch.tally[EDGES], f32(layout.radius / SLACK)
    tube, filled, binning = 0, -1, (ZERO, ZERO, ZERO, ZERO)
    for place in range(start, stop):
        row = order[place]
        own, entry = u32(bodies.tribe[row]), u32(all_traits.index[row])
        traits, need = all_traits.table[entry], search.needs[entry]
        if served[row] or need.widest > layout.radius:
            continue
        while starts[tube + 1] <= place:
            tube += 1
        if tube != filled:
            filled, binning = tube, fill_strip(tube, grid, grid, bodies, local, scratch)
        here, nearest = load(bodies.position, row), min(need.nearest, search.counts[2, own] - 1)
        orn = (
            here,
            load(bodies.heading, row),
            f32(own),
            search.listed[1, own, : search.counts[1, own]],
        )
        x, radius = lane(here, 0), need.radius

        if best is not None and nearest:
            found, ranked = (edges, binning, widest), best[: nearest + 1]
            last = _nearest_reach(orn, strip, found, last_reach[row], ranked, extras)
            if last < 0:
                continue
            last_reach[row], radius = last, max(radius, last)
        served[row] = True

        wary = traits.dodge.radius if traits.dodge.enabled else ZERO
        span = window(x, wary, edges, binning)
        ignored = search.listed[0, own, : search.counts[0, own]]
        dodge, shared = _dodge(span, strip, orn, wary, ignored, extras)
        escape = random_direction(stream, bodies.id[row], world) if shared else vec(0, 0, 0)
        store(sums[DODGE], row, dodge if traits.separation.enabled else dodge + escape)

        reach = (
            _reach(traits.cohesion, nearest, best),
            _reach(traits.separation, nearest, best),
            _reach(traits.alignment, nearest, best),
        )
        span = window(x, radius, edges, binning)
        offset, apart, flow = _sum_mates(span, strip, orn, traits, reach, local, extras)
        store(sums[APART], row, escape - totals(apart[0], apart[1], apart[2]))
        if local is not None:
            # An Orn finds itself too, unless an inner radius shuts it out.
            count = total(offset[3]) - f32(traits.cohesion.inner_radius == 0)
            store(sums[OFFSET], row, totals(offset[0], offset[1], offset[2]) / max(count, ONE))
            rule, mine = traits.alignment, load(bodies.velocity, row)
            selves, alone = f32(rule.include_self - (rule.inner_radius == 0)), mine
            if extras is not None and rule.normalise:
                mine, alone = unit(mine), vec(0, 0, 0)
            count, summed = total(flow[3]) + selves, totals(flow[0], flow[1], flow[2])
            store(sums[FLOW], row, (summed + mine * selves) / count if count else alone)
