"""The one neighbour pass, which hands every rule its sum.

An argument that is None is compiled away, with the code that it guards. So a scene pays for
`extras` (a field of view, unit sums, a world a few radii wide) and `best` (the k nearest) only
if it uses them. A `span` is a window of the strip, and an `orn` is (position, heading, tribe).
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
    """The squared distance out to which a local rule counts tribe-mates."""
    if best is not None and rule.neighbourhood == NEAREST:
        return best[min(i64(rule.nearest), nearest)]
    return rule.radius * rule.radius


@inline
def _separation(
    span: tuple, strip: Array, orn: tuple, rule: Record, reach: float, extras: Record
) -> Vec:
    """The sum of pushes from tribe-mates, each radius / distance - 1."""
    here, heading, own = orn
    least_cosine = ZERO if extras is None else _least_cosine(rule)
    sum_x = sum_y = sum_z = spread(0)
    for at in range(span[0], span[1], LANES):
        offsets = x, y, z, squared = _offsets(strip, at, here, extras)
        mates = (load(strip[TRIBE], at) == own) & (squared <= reach) & (squared >= _SAME_SPOT)
        push = (rule.radius - root(squared)) / squared
        if extras is not None:
            mates &= _in_view(offsets, heading, least_cosine)
            if rule.normalise:
                push = 1 / root(squared)
        push = where(mates & (push > 0), push, 0)
        sum_x, sum_y = multiply_add(push, x, sum_x), multiply_add(push, y, sum_y)
        sum_z = multiply_add(push, z, sum_z)
    return -totals(sum_x, sum_y, sum_z)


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
def _gather(
    span: tuple, strip: Array, orn: tuple, rule: Record, reach: float, flow: bool, extras: Record
) -> tuple[Vec, float]:
    """The sum of tribe-mates' offsets, or for `flow` their velocities, and how many there are."""
    here, heading, own = orn
    least_cosine = ZERO if extras is None else _least_cosine(rule)
    sum_x = sum_y = sum_z = count = spread(0)
    for at in range(span[0], span[1], LANES):
        offsets = x, y, z, squared = _offsets(strip, at, here, extras)
        mates = (load(strip[TRIBE], at) == own) & (squared <= reach)
        if flow:
            x, y, z = load(strip[VX], at), load(strip[VY], at), load(strip[VZ], at)
        if extras is not None:
            mates &= _in_view(offsets, heading, least_cosine)
            mates &= squared >= rule.inner_radius * rule.inner_radius
            if rule.normalise:
                scale = 1 / (root(x * x + y * y + z * z) + 1e-12)
                x, y, z = x * scale, y * scale, z * scale
        sum_x, sum_y = sum_x + where(mates, x, 0), sum_y + where(mates, y, 0)
        sum_z, count = sum_z + where(mates, z, 0), count + where(mates, spread(1), 0)
    return totals(sum_x, sum_y, sum_z), total(count)


@inline
def _is_local(rule: Record) -> bool:
    return rule.enabled != 0 and rule.neighbourhood != WHOLE_TRIBE


@kernel
def sum_neighbours(
    start: int,
    stop: int,
    strip: Array,
    tally: Array,
    best: Array,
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
    pending: Array,
    sums: Array,
) -> None:
    """Fill `sums` for the pending Orns of `order[start:stop]`.

    One whose nearest tribe-mates lie beyond the grid's radius stays pending, for a wider grid.
    """
    with_velocity = False
    for each in range(len(table)):
        with_velocity |= _is_local(table[each].alignment)
    widest, edges = f32(layout.radius / SLACK), tally[EDGES]
    tube, filled, binning = 0, -1, (ZERO, ZERO, ZERO, ZERO)
    for place in range(start, stop):
        row = order[place]
        if not pending[row]:
            continue
        while starts[tube + 1] <= place:
            tube += 1
        if tube != filled:
            filled = tube
            binning = fill_strip(
                tube, layout, order, starts, position, velocity, tribe, with_velocity, strip, tally
            )
        own = u32(tribe[row])
        traits, need, here = table[own], needs[own], load(position, row)
        orn, x, radius = (here, load(heading, row), f32(own)), part(here, 0), need.radius

        if best is not None and need.nearest:
            ranked = best[: need.nearest + 1]
            _rank(window(x, widest, edges, binning), strip, orn, widest * widest, ranked, extras)
            if ranked[-1] == widest * widest:
                continue
            radius = max(radius, math.sqrt(ranked[-1]))
        pending[row] = False

        wary = traits.dodge.radius if traits.dodge.enabled else ZERO
        span = window(x, wary, edges, binning)
        dodge, shared = _dodge(span, strip, orn, wary, ignored[own, : need.ignores], extras)
        escape = random_direction(stream, ids[row], world) if shared else vec(0, 0, 0)
        span = window(x, radius, edges, binning)
        if traits.separation.enabled:
            reach = _reach(traits.separation, need.nearest, best)
            apart = _separation(span, strip, orn, traits.separation, reach, extras)
            store(sums[APART], row, apart + escape)
        else:
            dodge += escape
        store(sums[DODGE], row, dodge)

        # An Orn finds itself too, unless an inner radius shuts it out.
        if _is_local(traits.cohesion):
            reach = _reach(traits.cohesion, need.nearest, best)
            offset, count = _gather(span, strip, orn, traits.cohesion, reach, False, extras)
            count -= f32(traits.cohesion.inner_radius == 0)
            store(sums[OFFSET], row, offset / max(count, ONE))
        if _is_local(traits.alignment):
            rule, mine = traits.alignment, load(velocity, row)
            reach = _reach(rule, need.nearest, best)
            flow, count = _gather(span, strip, orn, rule, reach, True, extras)
            selves = f32(rule.include_self - (rule.inner_radius == 0))
            alone = mine
            if extras is not None and rule.normalise:
                mine, alone = unit(mine), vec(0, 0, 0)
            count += selves
            store(sums[FLOW], row, (flow + mine * selves) / count if count else alone)
