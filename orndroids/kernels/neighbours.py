"""The one neighbour pass, which hands every rule its sum."""

import math
from typing import Literal

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import ONE, ZERO, Array, Record, random_direction, unit
from orndroids.kernels.grid import TRIBE, VX, VY, VZ, X, Y, Z, fill_strip, window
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
    vec,
    where,
)

Neighbourhood = Literal["tribe", "radius", "nearest"]
WHOLE_TRIBE, RADIUS, NEAREST = range(3)
MAX_NEAREST = 64

# What the pass leaves for each Orn: an (N, 3) array for each of these.
OFFSET, FLOW, APART, DODGE = range(4)
_SAME_SPOT = np.float32(1e-12)  # A squared distance too small to give a direction.
_EVERYWHERE = np.float32(-2)


@inline
def _offsets(strip: Array, at: int, here: Vec, fold: float) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The offsets to a pack of candidates, and their squared distances."""
    x = load(strip[X], at) - part(here, 0)
    y = load(strip[Y], at) - part(here, 1)
    z = load(strip[Z], at) - part(here, 2)
    if fold:
        x, y = x - rounded(x / fold) * fold, y - rounded(y / fold) * fold
        z = z - rounded(z / fold) * fold
    return x, y, z, multiply_add(x, x, multiply_add(y, y, z * z))


@inline
def _least_cosine(rule: Record) -> float:
    if rule.neighbourhood != RADIUS or rule.field_of_view >= 360:
        return _EVERYWHERE
    return np.float32(math.cos(math.radians(rule.field_of_view) / 2))


@inline
def _in_view(seen: Lanes, offsets: tuple[Lanes, ...], heading: Vec, least_cosine: float) -> Lanes:
    if least_cosine == _EVERYWHERE:
        return seen
    x, y, z, squared = offsets
    ahead = x * part(heading, 0) + y * part(heading, 1) + z * part(heading, 2)
    return seen & (ahead >= root(squared) * least_cosine)


@inline
def _rank(span: tuple, strip: Array, here: Vec, own: float, most: float, best: Array) -> None:
    """Fill `best` with the least squared distances to tribe-mates, the Orn's own 0 first."""
    first, last, fold = span
    for place in range(len(best)):
        best[place] = most
    for at in range(first, last, LANES):
        squared = _offsets(strip, at, here, fold)[3]
        nearer = bits((load(strip[TRIBE], at) == own) & (squared < best[-1]))
        while nearer:
            carried = part(squared, trailing_zeros(nearer))
            nearer &= nearer - 1
            for place in range(len(best)):
                best[place], carried = min(best[place], carried), max(best[place], carried)


@inline
def _reach(rule: Record, best: Array) -> float:
    """The squared distance out to which a rule counts tribe-mates. Below 0, it counts none."""
    if not rule.enabled or rule.neighbourhood == WHOLE_TRIBE:
        return -ONE
    if rule.neighbourhood == RADIUS:
        return rule.radius * rule.radius
    return best[min(np.int64(rule.nearest), len(best) - 1)]


@inline
def _pushes(
    span: tuple, strip: Array, orn: tuple, traits: Record, reach: float, ignored: Array
) -> tuple[Vec, Vec, bool]:
    """The pushes from tribe-mates and from strangers, and whether anyone shares the spot."""
    first, last, fold = span
    here, heading, own = orn
    rule, least_cosine = traits.separation, _least_cosine(traits.separation)
    dodge_reach = traits.dodge.radius * traits.dodge.radius if traits.dodge.enabled else ZERO
    apart_x = apart_y = apart_z = dodge_x = dodge_y = dodge_z = on_the_spot = spread(0)
    for at in range(first, last, LANES):
        offsets = x, y, z, squared = _offsets(strip, at, here, fold)
        tribe = load(strip[TRIBE], at)
        on_the_spot += where((squared < _SAME_SPOT) & (tribe >= 0), spread(1), 0)
        closeness = where(squared >= _SAME_SPOT, 1 / root(squared), 0)

        mates = _in_view((tribe == own) & (squared <= reach), offsets, heading, least_cosine)
        push = closeness if rule.normalise else closeness * (closeness * rule.radius - 1)
        push = where(mates & (push > 0), push, 0)
        apart_x, apart_y = multiply_add(push, x, apart_x), multiply_add(push, y, apart_y)
        apart_z = multiply_add(push, z, apart_z)

        strangers = (tribe != own) & (squared < dodge_reach)
        for other in ignored:
            strangers &= tribe != other
        push = where(strangers, closeness, 0)
        dodge_x, dodge_y = multiply_add(push, x, dodge_x), multiply_add(push, y, dodge_y)
        dodge_z = multiply_add(push, z, dodge_z)
    apart = vec(total(apart_x), total(apart_y), total(apart_z))
    dodge = vec(total(dodge_x), total(dodge_y), total(dodge_z))
    return -apart, -dodge, total(on_the_spot) > 1


@inline
def _mean(
    span: tuple, strip: Array, orn: tuple, rule: Record, reach: float, of_velocity: bool
) -> tuple[Vec, float]:
    """The sum of the offsets or velocities in a rule's neighbourhood, and how many there are."""
    first, last, fold = span
    here, heading, own = orn
    least_cosine, inner = _least_cosine(rule), rule.inner_radius * rule.inner_radius
    sum_x = sum_y = sum_z = count = spread(0)
    for at in range(first, last, LANES):
        offsets = x, y, z, squared = _offsets(strip, at, here, fold)
        mates = (load(strip[TRIBE], at) == own) & (squared <= reach) & (squared >= inner)
        mates = _in_view(mates, offsets, heading, least_cosine)
        if of_velocity:
            x, y, z = load(strip[VX], at), load(strip[VY], at), load(strip[VZ], at)
        if rule.normalise:
            size = root(x * x + y * y + z * z) + 1e-12
            x, y, z = x / size, y / size, z / size
        sum_x, sum_y = sum_x + where(mates, x, 0), sum_y + where(mates, y, 0)
        sum_z, count = sum_z + where(mates, z, 0), count + where(mates, spread(1), 0)
    return vec(total(sum_x), total(sum_y), total(sum_z)), total(count)


@kernel
def sum_neighbours(
    start: int,
    stop: int,
    strip: Array,
    edges: Array,
    best: Array,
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
        rule = table[each].alignment
        with_velocity |= rule.enabled != 0 and rule.neighbourhood != WHOLE_TRIBE
    limit = np.float32((layout.radius / 1.001) ** 2)
    tube, filled, binning = 0, -1, (ZERO, ZERO, 0, 0)
    for place in range(start, stop):
        row = order[place]
        if not pending[row]:
            continue
        while starts[tube + 1] <= place:
            tube += 1
        if tube != filled:
            filled = tube
            binning = fill_strip(
                tube, layout, order, starts, position, velocity, tribe, with_velocity, strip, edges
            )
        own = np.uint32(tribe[row])
        traits, need, here = table[own], needs[own], load(position, row)
        orn = here, load(heading, row), np.float32(own)

        radius, ranked = need.radius, best[: need.nearest + 1]
        if need.nearest:
            span = window(part(here, 0), np.float32(layout.radius), edges, binning, layout)
            _rank(span, strip, here, np.float32(own), limit, ranked)
            if ranked[-1] == limit:
                continue
            radius = max(radius, math.sqrt(ranked[-1]))
        pending[row] = False
        span = window(part(here, 0), radius, edges, binning, layout)

        rule = traits.separation
        reach = _reach(rule, ranked)
        if rule.enabled and rule.neighbourhood == WHOLE_TRIBE:
            reach = rule.radius * rule.radius  # Beyond that, nobody pushes.
        apart, dodge, shared = _pushes(
            span, strip, orn, traits, reach, ignored[own, : need.ignores]
        )
        if shared:
            escape = random_direction(stream, ids[row], world)
            apart, dodge = (apart + escape, dodge) if rule.enabled else (apart, dodge + escape)
        store(sums[APART], row, apart)
        store(sums[DODGE], row, dodge)

        # An Orn finds itself too, unless an inner radius shuts it out.
        reach = _reach(traits.cohesion, ranked)
        if reach >= 0:
            offset, count = _mean(span, strip, orn, traits.cohesion, reach, False)
            count -= np.float32(traits.cohesion.inner_radius == 0)
            store(sums[OFFSET], row, offset / max(count, ONE))
        reach = _reach(traits.alignment, ranked)
        if reach >= 0:
            flow, count = _mean(span, strip, orn, traits.alignment, reach, True)
            mine = unit(load(velocity, row)) if traits.alignment.normalise else load(velocity, row)
            extra = np.float32(traits.alignment.include_self - (traits.alignment.inner_radius == 0))
            nobody = mine * 0 if traits.alignment.normalise else mine
            count += extra
            store(sums[FLOW], row, (flow + mine * extra) / count if count else nobody)
