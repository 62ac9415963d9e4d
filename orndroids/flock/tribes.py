"""Tribes: dealing Orns into them (25 become 9, 8 and 8), and what each is doing as a whole."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from orndroids.base import rng
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import KeyProblem
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Record, Records
from orndroids.jit.simd import Vec, lane, load, store, vec
from orndroids.jit.threads import GRAIN, parallel_for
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

if TYPE_CHECKING:
    from orndroids.orns.data import Data

# A summary holds these vectors for each tribe: its centre and mean velocity; the direction of its
# waypoint, its push away from other tribes, the phases of its currents; and, as SIZES, the radius
# of the ball in which cohesion rests, its count, and 0.
CENTRE, VELOCITY, BEARING, RETREAT, PHASE, SIZES = range(6)
_MOST_PARTS = 32  # Rows are summed in parts that the count fixes, and never the threads.

# Times grow with the square root of a length. At these lengths, they are as the settings say.
_USUAL_WORLD_RADIUS = 18
_USUAL_CLEARANCE = 10  # between two tribes' centres
_USUAL_BALL_RADIUS = 4

# A random draw's number has the tribe in its low bits, and above those what it is for.
_CURRENTS_DRAW = 1 << 15
_WAYPOINT_DRAW = 1 << 16  # times the waypoint's number


# Dealing.


def deal(total: int, own_counts: Sequence[int | None]) -> tuple[int, ...]:
    """Each tribe's count. Those with no count of their own share the rest, one Orn at a time.

    >>> deal(25, [None, None, None])
    (9, 8, 8)
    """
    fixed = sum(count for count in own_counts if count is not None)
    sharing = sum(count is None for count in own_counts)
    _check_enough(total, sum(count != 0 for count in own_counts), fixed, sharing)
    each, spare = divmod(total - fixed, max(sharing, 1))
    shares = [each + 1] * spare + [each] * (sharing - spare)
    return tuple(shares.pop(0) if count is None else count for count in own_counts)


def deal_in_turn(vacancies: Integers) -> Integers:
    """The tribes of newcomers, in order: one to each tribe in turn, for as long as it has room.

    >>> deal_in_turn(np.array([3, 2, 2])).tolist()
    [0, 1, 2, 0, 1, 2, 0]
    """
    tribes = np.repeat(np.arange(len(vacancies)), vacancies)
    rounds = np.concatenate([np.arange(count) for count in vacancies])
    return tribes[np.argsort(rounds, kind="stable")]


def _check_enough(total: int, tribes: int, fixed: int, sharing: int) -> None:
    """`fixed` is the sum of the tribes' own counts, and `sharing` is how many tribes have none.

    `tribes` leaves out those that start empty.
    """
    if tribes and not total:
        message = "must be greater than or equal to 1, unless every tribe has count = 0."
        raise KeyProblem(("numB",), message)
    if not sharing and total < tribes:
        message = f"{total} is too few: {tribes} tribes need one Orn each."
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


def scale_counts(counts: Sequence[int], total: int) -> list[int]:
    """Counts that add up to `total`, as nearly in the same ratio as can be. Only a 0 gives 0."""
    exact = [count * total / sum(counts) for count in counts]
    scaled = [max(int(share), 1) if share else 0 for share in exact]
    while missing := total - sum(scaled):
        step = 1 if missing > 0 else -1
        movable = [index for index, count in enumerate(scaled) if count and count + step]
        furthest_off = max(movable, key=lambda index: step * (exact[index] - scaled[index]))
        scaled[furthest_off] += step
    return scaled


# Each tribe as a whole.


def tribe_summary(data: "Data") -> Floats:
    """(6, tribes, 3) vectors for each tribe as it was at the start of the tick."""
    model = data.model
    traits, tribes, period = model.traits, len(model.homes), model.world.period
    summary = np.zeros((6, tribes, 3), np.float32)
    if not traits.needs_summary:
        return summary
    arrays = data.start.orns.arrays
    position, velocity, tribe = arrays["position"], arrays["velocity"], arrays["tribe"]
    parts = min(len(tribe) // (2 * GRAIN) + 1, _MOST_PARTS)
    if period:  # Start from the circular mean, which a wrapping face does not tear apart.
        sums = np.zeros((parts, tribes, 6))
        parallel_for(_sum_angles, parts, position, tribe, period, sums, grain=1)
        sines, cosines = np.hsplit(sums.sum(axis=0), 2)
        summary[CENTRE] = np.arctan2(sines, cosines) * period / (2 * np.pi)
    sums = np.zeros((parts, tribes, 7))
    parallel_for(
        _sum_tribes, parts, position, velocity, tribe, model.worlds, summary, sums, grain=1
    )
    totals = sums.sum(axis=0) if parts > 1 else sums[0]
    stream = rng.key(model.seed, "roving", data.state.scatters)
    _summarise(
        traits.records,
        traits.avoids,
        traits.joins,
        model.worlds,
        data.time,
        stream,
        totals,
        summary,
    )
    return summary


@kernel
def _sum_angles(
    start: int, stop: int, position: Floats, tribe: Integers, period: float, sums: np.ndarray
) -> None:
    """Add to each part's (tribes, 6) sums the sines and cosines of places in a wrapping world."""
    turn = f32(2 * math.pi / period)
    for part in range(start, stop):
        for row in range(len(tribe) * part // len(sums), len(tribe) * (part + 1) // len(sums)):
            for axis in range(3):
                sums[part, tribe[row], axis] += math.sin(position[row, axis] * turn)
                sums[part, tribe[row], 3 + axis] += math.cos(position[row, axis] * turn)


@kernel
def _sum_tribes(
    start: int,
    stop: int,
    position: Floats,
    velocity: Floats,
    tribe: Integers,
    worlds: Records,
    summary: Floats,
    sums: np.ndarray,
) -> None:
    """Add to each part's (tribes, 7) sums the offsets from the centres, velocities and counts."""
    world, anchors = worlds[0], summary[CENTRE]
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
    interval = rule.interval * math.sqrt(world.radius / world.growth / _USUAL_WORLD_RADIUS)
    leg = int(seconds / interval + stagger + 1)
    draw = (leg + 1) * _WAYPOINT_DRAW | own
    return random_direction(stream, draw, world) * (world.radius * rule.range)


@inline
def _retreat(own: int, summary: Floats, rule: Record, avoids: np.ndarray, world: Record) -> Vec:
    """The territory rule: away from each rival's centre, as foreseen at their closest approach."""
    push = vec(0, 0, 0)
    for other in range(len(avoids)):
        if not (avoids[other] and summary[SIZES, other, 1]):
            continue
        clear = summary[SIZES, own, 0] + summary[SIZES, other, 0] + rule.margin * world.growth
        apart = shortest(load(summary[CENTRE], own) - load(summary[CENTRE], other), world)
        closing = load(summary[VELOCITY], other) - load(summary[VELOCITY], own)
        nearest_in = max(dot(apart, closing) / (dot(closing, closing) + TINY), 0)
        foresight = rule.foresight * math.sqrt(clear / world.growth / _USUAL_CLEARANCE)
        apart -= closing * min(nearest_in, foresight)
        push += unit(apart) * min(max(2 * (1 - length(apart) / clear), 0), 1)
    return limited(push, 1)


@inline
def _merge_joined(
    own: int, sums: np.ndarray, joins: np.ndarray, world: Record, summary: Floats
) -> float:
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
def _summarise(
    table: Records,
    avoids: np.ndarray,
    joins: np.ndarray,
    worlds: Records,
    seconds: float,
    stream: np.uint64,
    sums: np.ndarray,
    summary: Floats,
) -> None:
    """Fill the (6, tribes, 3) `summary` from `_sum_tribes`, whose offsets are from its centres."""
    world = worlds[0]
    for own in range(len(sums)):
        for axis in range(3):
            sums[own, axis] = summary[CENTRE, own, axis] + sums[own, axis] / max(sums[own, 6], 1)

    for own in range(len(sums)):
        traits, count = table[own], _merge_joined(own, sums, joins[own], world, summary)
        count = max(count, 1)
        spacings = (
            math.sqrt(count / math.pi) if world.planar else (0.75 * count / math.pi) ** (1 / 3)
        )
        ball_radius = traits.cohesion.spacing * spacings
        store(summary[SIZES], own, vec(ball_radius, sums[own, 6], 0))

        goal = _waypoint(own, seconds, traits.roving, world, stream)
        store(summary[BEARING], own, unit(shortest(goal - load(summary[CENTRE], own), world)))
        drift = jitter(stream, _CURRENTS_DRAW | own)
        slowness = math.sqrt(max(ball_radius / world.growth / _USUAL_BALL_RADIUS, 1))
        pace = seconds * 0.12 / slowness / max(length(drift), 0.1)
        for axis in range(3):
            summary[PHASE, own, axis] = (
                lane(drift, axis) * (pace + 10)
            ) % 1  # 10 parts the phases.

    for own in range(len(sums)):
        retreat = _retreat(own, summary, table[own].territory, avoids[own], world)
        store(summary[RETREAT], own, retreat)
