"""Tribes: dealing Orns into them, and what each is doing as a whole."""

import math
from collections.abc import Sequence

import numpy as np

from orndroids.base.frame import Floats
from orndroids.base.settings import KeyProblem
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Records
from orndroids.jit.simd import Vec, lane, load, store, vec
from orndroids.jit.vectors import (
    TINY,
    dot,
    f32,
    jitter,
    length,
    limited,
    random_direction,
    shortest,
    unit,
)


def deal(total: int, own_counts: Sequence[int | None]) -> tuple[int, ...]:
    """Each tribe's count. Those with no count of their own share the rest, one Orn at a time.

    So 25 Orns in three tribes, `deal(25, [None, None, None])`, are 9, 8 and 8.
    """
    fixed = sum(count or 0 for count in own_counts)
    sharing = sum(count is None for count in own_counts)
    if not sharing and total < len(own_counts):
        message = f"{total} is too few: {len(own_counts)} tribes need one Orn each."
        raise KeyProblem(("numB",), message)
    if not sharing and total != fixed:
        raise KeyProblem(
            ("numB",),
            f"the tribes' own counts add up to {fixed}, not {total}. "
            "Leave out numB, or one tribe's count so that it takes the rest.",
        )
    if total < fixed + sharing and fixed:
        message = (
            f"the tribes' own counts and one Orn for each other need at least {fixed + sharing}."
        )
        raise KeyProblem(("numB",), f"{total} is too few: {message}")
    if total < sharing:
        message = f"{sharing} tribes need {sharing} Orns, and numB is {total}."
        raise KeyProblem(("numTribes",), f"{message} Lower numTribes or raise numB.")
    each, spare = divmod(total - fixed, max(sharing, 1))
    shares = iter([each + (place < spare) for place in range(sharing)])
    return tuple(count or next(shares) for count in own_counts)


def scale_counts(counts: Sequence[int], total: int) -> list[int]:
    """Counts of at least 1 that add up to `total`, as nearly in the same ratio as can be."""
    exact = [count * total / sum(counts) for count in counts]
    scaled = [max(int(share), 1) for share in exact]
    while missing := total - sum(scaled):
        step = 1 if missing > 0 else -1
        movable = (index for index, count in enumerate(scaled) if count + step > 0)
        scaled[max(movable, key=lambda index: step * (exact[index] - scaled[index]))] += step
    return scaled


# A summary holds these vectors for each tribe. SIZES is (comfortable radius, count, 0).
CENTRE, VELOCITY, BEARING, RETREAT, PHASE, SIZES = range(6)


@kernel
def sum_angles(start: int, stop: int, bodies: Bodies, period: float, sums: np.ndarray) -> None:
    """Add to each part's (tribes, 7) sums the sines and cosines of places in a wrapping world."""
    position, tribe, turn = bodies.position, bodies.tribe, f32(2 * math.pi / period)
    for part in range(start, stop):
        for row in range(len(tribe) * part // len(sums), len(tribe) * (part + 1) // len(sums)):
            for axis in range(3):
                sums[part, tribe[row], axis] += math.sin(position[row, axis] * turn)
                sums[part, tribe[row], 3 + axis] += math.cos(position[row, axis] * turn)


@kernel
def sum_tribes(
    start: int, stop: int, bodies: Bodies, world: Record, anchors: Floats, sums: np.ndarray
) -> None:
    """Add to each part's (tribes, 7) sums the offsets from the anchors, velocities and counts."""
    position, velocity, tribe = bodies.position, bodies.velocity, bodies.tribe
    for part in range(start, stop):
        row, end = len(tribe) * part // len(sums), len(tribe) * (part + 1) // len(sums)
        # Rows lie in order of place, so tribe-mates come in runs, which are summed in registers.
        while row < end:
            own, first = tribe[row], row
            anchor, offsets, velocities = load(anchors, own), vec(0, 0, 0), vec(0, 0, 0)
            while row < min(end, first + 32) and tribe[row] == own:
                offsets += shortest(load(position, row) - anchor, world)
                velocities += load(velocity, row)
                row += 1
            for axis in range(3):
                sums[part, own, axis] += lane(offsets, axis)
                sums[part, own, 3 + axis] += lane(velocities, axis)
            sums[part, own, 6] += row - first


@inline
def _waypoint(own: int, seconds: float, rule: Record, world: Record, stream: np.uint64) -> Vec:
    """A tribe's waypoint, which hops at its own moments to a new place in the world."""
    stagger = lane(jitter(stream, own), 0)
    leg = int(seconds / (rule.interval * math.sqrt(world.radius / world.growth / 18)) + stagger + 1)
    draw = (leg + 1) << 16 | own
    return random_direction(stream, draw, world) * (world.radius * rule.range)


@inline
def _retreat(own: int, summary: Floats, rule: Record, avoids: np.ndarray, world: Record) -> Vec:
    """Away from each rival's centre, as the two will lie at their nearest in the coming moments."""
    push = vec(0, 0, 0)
    for other in range(len(avoids)):
        if not (avoids[other] and summary[SIZES, other, 1]):
            continue
        clear = summary[SIZES, own, 0] + summary[SIZES, other, 0] + rule.margin * world.growth
        apart = shortest(load(summary[CENTRE], own) - load(summary[CENTRE], other), world)
        closing = load(summary[VELOCITY], other) - load(summary[VELOCITY], own)
        nearest_in = max(dot(apart, closing) / (dot(closing, closing) + TINY), 0)
        apart -= closing * min(nearest_in, rule.foresight * math.sqrt(clear / world.growth / 10))
        push += unit(apart) * min(max(2 * (1 - length(apart) / clear), 0), 1)
    return limited(push, 1)


@inline
def _merge(own: int, sums: np.ndarray, joins: np.ndarray, world: Record, summary: Floats) -> float:
    """Store the centre and velocity of a tribe with those that it joins, and give their count."""
    centre = vec(sums[own, 0], sums[own, 1], sums[own, 2])
    count, shift, momentum = sums[own, 6], vec(0, 0, 0), vec(0, 0, 0)
    for other in range(len(joins)):
        if joins[other]:
            theirs = sums[other]
            shift += shortest(vec(theirs[0], theirs[1], theirs[2]) - centre, world) * theirs[6]
            momentum += vec(theirs[3], theirs[4], theirs[5])
            count += theirs[6]
    store(summary[CENTRE], own, centre + shift / max(count, 1))
    for axis in range(3):
        summary[VELOCITY, own, axis] = (sums[own, 3 + axis] + lane(momentum, axis)) / max(count, 1)
    return count


@kernel
def summarise(
    table: Records,
    avoids: np.ndarray,
    joins: np.ndarray,
    world: Record,
    seconds: float,
    stream: np.uint64,
    sums: np.ndarray,
    summary: Floats,
) -> None:
    """Fill the (6, tribes, 3) `summary` from `sum_tribes`. Its centres begin as the anchors."""
    for own in range(len(sums)):
        for axis in range(3):
            sums[own, axis] = summary[CENTRE, own, axis] + sums[own, axis] / max(sums[own, 6], 1)

    for own in range(len(sums)):
        traits, count = table[own], _merge(own, sums, joins[own], world, summary)
        room = max(count, 1) / math.pi
        room = math.sqrt(room) if world.planar else (0.75 * max(count, 1) / math.pi) ** (1 / 3)
        comfort = traits.cohesion.spacing * room
        store(summary[SIZES], own, vec(comfort, sums[own, 6], 0))

        goal = _waypoint(own, seconds, traits.roving, world, stream)
        store(summary[BEARING], own, unit(shortest(goal - load(summary[CENTRE], own), world)))
        drift = jitter(stream, 1 << 15 | own)
        pace = (
            seconds * 0.12 / math.sqrt(max(comfort / world.growth / 4, 1)) / max(length(drift), 0.1)
        )
        for axis in range(3):
            summary[PHASE, own, axis] = (lane(drift, axis) * (pace + 10)) % 1
    for own in range(len(sums)):
        store(
            summary[RETREAT], own, _retreat(own, summary, table[own].territory, avoids[own], world)
        )
