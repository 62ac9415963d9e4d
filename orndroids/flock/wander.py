"""The circle wander: a target drifts on a sphere that is held ahead, and the Orn turns to it.

Its arithmetic is one long chain, so it is done for a pack of Orns at once, with a lane for each.
"""

import math
from typing import NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.jit.compiling import inline, kernel, subroutine
from orndroids.jit.records import Bodies, Record
from orndroids.jit.simd import (
    LANES,
    Lanes,
    dots,
    gather_triples,
    lane,
    lane_numbers,
    root,
    scatter_triples,
    splat,
    where,
    with_lane,
)
from orndroids.jit.vectors import TINY, f32, jitter


class Wandering(NamedTuple):
    """The state and the randomness of a circle wander."""

    targets: Floats  # (N, 3) unit offsets on the sphere, or zero before the first tick
    stream: np.uint64


@inline
def _blend(a: tuple, of_a: Lanes, b: tuple, of_b: Lanes) -> tuple:
    """`a * of_a + b * of_b`, where each vector is three packs."""
    return a[0] * of_a + b[0] * of_b, a[1] * of_a + b[1] * of_b, a[2] * of_a + b[2] * of_b


@inline
def _unit(a: tuple) -> tuple:
    scale = 1 / (root(dots(a, a)) + TINY)
    return a[0] * scale, a[1] * scale, a[2] * scale


@subroutine
def wander(
    first: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    rule: tuple,
    wandering: Wandering,
    world: Record,
    turns: Floats,
) -> None:
    """Move the targets of a pack of `rows`, and give the turns toward them.

    `rule` is packs of the jitter, distance and radius. A negative jitter leaves the target be.
    """
    spread, ahead, radius = rule
    places, own = lane_numbers(), lane_numbers()
    x = y = z = one = splat(1)
    for at in range(LANES):
        places[at] = min(first + at, stop - 1)
        own[at] = rows[places[at]]
        draws = jitter(wandering.stream, bodies.id[own[at]])
        x, y = with_lane(x, at, lane(draws, 0)), with_lane(y, at, lane(draws, 1))
        z = with_lane(z, at, lane(draws, 2))
    heading, held = gather_triples(bodies.heading, own), gather_triples(wandering.targets, own)
    # A target starts straight ahead.
    target = _blend(held, one, heading, where(dots(held, held) == 0, one, 0))
    # A step that grows as √dt spreads as far each second at any tick rate.
    step = spread * (f32(math.pi / 180 * math.sqrt(3)) * world.root_dt)
    x, y, z = _blend(target, 1 - dots((x, y, z), target) * step, (x, y, z), step)
    target = _unit((x * world.free_x, y * world.free_y, z * world.free_z))
    x, y, z = target
    moved = where(step < 0, held[0], x), where(step < 0, held[1], y), where(step < 0, held[2], z)
    scatter_triples(wandering.targets, own, moved)
    # The turn is the part of the direction to the target that is across the heading.
    aim = _unit(_blend(heading, ahead, target, radius))
    scatter_triples(turns, places, _blend(aim, one, heading, -dots(aim, heading)))


@kernel
def circle_wander(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    rule: Record,
    wandering: Wandering,
    world: Record,
    forces: Floats,
) -> None:
    """The wander rule alone, with settings of its own."""
    packs = splat(rule.jitter), splat(rule.distance), splat(rule.radius)
    for first in range(start, stop, LANES):
        wander(first, stop, rows, bodies, packs, wandering, world, forces)
