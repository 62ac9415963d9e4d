"""The rules of the flock, fused into one loop. docs/steering.md gives each formula."""

import math
from typing import Literal, get_args

import numpy as np

from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    TINY,
    ZERO,
    Array,
    Record,
    across,
    dot,
    f32,
    flattened,
    jitter,
    length,
    limited,
    shortest,
    to_the_right,
    u32,
    unit,
)
from orndroids.kernels.neighbours import APART, DODGE, FLOW, OFFSET, RADIUS, WHOLE_TRIBE
from orndroids.kernels.simd import Vec, load, rolled, rounded, store, vec
from orndroids.kernels.tribes import BEARING, CENTRE, PHASE, RETREAT, SIZES, VELOCITY

RuleName = Literal[
    "cohesion",
    "separation",
    "alignment",
    "dodge",
    "territory",
    "cruise",
    "wander",
    "roving",
    "boundary",
]
RULES: tuple[RuleName, ...] = get_args(RuleName)
COHESION, SEPARATION, ALIGNMENT, DODGING, TERRITORY, CRUISE, WANDER, ROVING, BOUNDARY = range(9)


@inline
def _cohesion(rule: Record, offset: Vec, comfort: float) -> Vec:
    """Toward the centre. The pull saturates, or it would crush a big tribe."""
    if rule.normalise:
        return unit(offset)
    if rule.neighbourhood == WHOLE_TRIBE:
        distance = length(offset) + TINY
        strength = min(max((distance - comfort) / (rule.spacing + rule.spacing), ZERO), ONE)
        return offset * (strength / distance)
    return limited(offset / (rule.radius if rule.neighbourhood == RADIUS else rule.spacing), ONE)


@inline
def _dodge(push: Vec, heading: Vec, world: Record) -> Vec:
    """Away, and aside as well from anyone ahead: braking alone avoids no head-on meeting."""
    ahead = -dot(push, heading)
    if ahead <= 0:
        return push
    aside = across(push, heading)
    side = unit(aside) if dot(aside, aside) > 1e-8 else to_the_right(heading, world)
    return push + side * ahead


@inline
def wander(rule: Record, heading: Vec, target: Vec, shift: Vec, world: Record) -> tuple[Vec, Vec]:
    """The turn toward a target on a sphere held ahead, and where on it the target moves to."""
    if dot(target, target) == 0:
        target = heading
    # A step that grows as √dt spreads as far each second at any tick rate.
    step = rule.jitter * f32(math.pi / 180 * math.sqrt(3)) * world.root_dt
    target = unit(flattened(target + across(shift, target) * step, world))
    return across(unit(heading * rule.distance + target * rule.radius), heading), target


@inline
def _current(offset: Vec, comfort: float, phase: Vec) -> Vec:
    """Slow waves, each square to its own travel, which stretch a tribe without crowding it."""
    turns = offset / (comfort * f32(4)) + phase
    turns -= rounded(turns)
    wave = turns * (8 - abs(turns) * 16)  # A sine, near enough.
    return rolled(wave) - rolled(rolled(wave))


@inline
def _boundary(rule: Record, here: Vec, world: Record) -> Vec:
    inner = world.radius * (ONE - rule.margin)
    if not world.soft or dot(here, here) <= inner * inner:
        return vec(0, 0, 0)
    distance = length(here)
    return here * (-min((distance - inner) / (world.radius - inner), ONE) / distance)


@inline
def _note(force: Vec, rule: int, watched: bool, trace: Array) -> Vec:
    if watched:
        store(trace, rule, force)
    return force


@kernel
def flock(
    start: int,
    stop: int,
    rows: Array,
    chosen: int,
    position: Array,
    velocity: Array,
    heading: Array,
    tribe: Array,
    ids: Array,
    targets: Array,
    sums: Array,
    summary: Array,
    table: Array,
    world: Record,
    stream: np.uint64,
    watched_row: int,
    trace: Array,
    forces: Array,
) -> None:
    """Sum the rules whose bits are set in `chosen`. `trace` gets each one for the watched row."""
    for place in range(start, stop):
        row = rows[place]
        own = u32(tribe[row])
        traits, watched = table[own], row == watched_row
        here, moving, facing = load(position, row), load(velocity, row), load(heading, row)
        to_centre = shortest(load(summary[CENTRE], own) - here, world)
        comfort, force, social = summary[SIZES, own, 0], vec(0, 0, 0), True

        if chosen >> SEPARATION & 1 and traits.separation.enabled:
            push = load(sums[APART], row)
            social = not (traits.separation.exclusive and dot(push, push) > 0)
            push = unit(push) if traits.separation.normalise else push
            force += _note(push * traits.separation.weight, SEPARATION, watched, trace)
        if chosen >> COHESION & 1 and traits.cohesion.enabled and social:
            whole = traits.cohesion.neighbourhood == WHOLE_TRIBE
            pull = _cohesion(
                traits.cohesion, to_centre if whole else load(sums[OFFSET], row), comfort
            )
            force += _note(pull * traits.cohesion.weight, COHESION, watched, trace)
        if chosen >> ALIGNMENT & 1 and traits.alignment.enabled and social:
            whole = traits.alignment.neighbourhood == WHOLE_TRIBE
            flow = load(summary[VELOCITY], own) if whole else load(sums[FLOW], row)
            pull = unit(flow) if traits.alignment.normalise else flow - moving
            force += _note(pull * traits.alignment.weight, ALIGNMENT, watched, trace)
        if chosen >> DODGING & 1 and traits.dodge.enabled:
            push = _dodge(load(sums[DODGE], row), facing, world)
            force += _note(push * traits.dodge.weight, DODGING, watched, trace)
        if chosen >> TERRITORY & 1 and traits.territory.enabled:
            push = load(summary[RETREAT], own)
            force += _note(push * traits.territory.weight, TERRITORY, watched, trace)
        if chosen >> CRUISE & 1 and traits.cruise.enabled:
            pull = facing * min(traits.cruise.speed, traits.motion.max_speed) - moving
            force += _note(pull * traits.cruise.weight, CRUISE, watched, trace)
        if chosen >> WANDER & 1 and traits.wander.enabled:
            shift = jitter(stream, ids[row])
            turn, target = wander(traits.wander, facing, load(targets, row), shift, world)
            store(targets, row, target)
            force += _note(turn * traits.wander.weight, WANDER, watched, trace)
        if chosen >> ROVING & 1 and traits.roving.enabled:
            current = _current(to_centre, comfort, load(summary[PHASE], own))
            pull = load(summary[BEARING], own) + flattened(current, world) * traits.roving.stretch
            force += _note(pull * traits.roving.weight, ROVING, watched, trace)
        if chosen >> BOUNDARY & 1 and traits.boundary.enabled:
            push = _boundary(traits.boundary, here, world)
            force += _note(push * traits.boundary.weight, BOUNDARY, watched, trace)
        store(forces, place, force)


@kernel
def circle_wander(
    start: int,
    stop: int,
    rows: Array,
    heading: Array,
    ids: Array,
    targets: Array,
    rule: Record,
    world: Record,
    stream: np.uint64,
    forces: Array,
) -> None:
    """The wander rule alone, with settings of its own."""
    for place in range(start, stop):
        row = rows[place]
        shift = jitter(stream, ids[row])
        turn, target = wander(rule, load(heading, row), load(targets, row), shift, world)
        store(targets, row, target)
        store(forces, place, turn)
