"""The rules of the flock, fused into one loop. docs/steering.md gives each formula."""

from typing import Literal, NamedTuple, get_args

from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, Record, TraitRows
from orndroids.kernels.compiling import inline, kernel
from orndroids.kernels.geometry import (
    ONE,
    TINY,
    ZERO,
    across,
    dot,
    f32,
    flattened,
    length,
    limited,
    shortest,
    to_the_right,
    traits_of,
    u32,
    unit,
)
from orndroids.kernels.simd import LANES, Vec, load, rounded, splat, store, vec, with_lane, yzx
from orndroids.kernels.sums import APART, DODGE, FLOW, OFFSET, RADIUS, WHOLE_TRIBE
from orndroids.kernels.tribes import BEARING, CENTRE, PHASE, RETREAT, SIZES, VELOCITY
from orndroids.kernels.wandering import Wandering, wander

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
def _cohesion(rule: Record, offset: Vec, comfort: float, growth: float) -> Vec:
    """Toward the centre. The pull saturates, or it would crush a big tribe."""
    if rule.normalise:
        return unit(offset)
    if rule.neighbourhood == WHOLE_TRIBE:
        distance = length(offset) + TINY
        strength = min(
            max((distance - comfort) / ((rule.spacing + rule.spacing) * growth), ZERO), ONE
        )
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
def _wander_rule(first: int, stop: int, rows: Integers, all_traits: TraitRows) -> tuple:
    spread = ahead = radius = splat(0)
    for at in range(LANES):
        rule = traits_of(all_traits, rows[min(first + at, stop - 1)]).wander
        spread = with_lane(spread, at, rule.jitter if rule.enabled else -ONE)
        ahead, radius = with_lane(ahead, at, rule.distance), with_lane(radius, at, rule.radius)
    return spread, ahead, radius


@inline
def _current(offset: Vec, comfort: float, phase: Vec) -> Vec:
    """Slow transverse waves, which stretch a tribe without crowding it."""
    turns = offset / (comfort * f32(4)) + phase
    turns -= rounded(turns)
    wave = turns * (8 - abs(turns) * 16)  # A sine, near enough.
    return yzx(wave) - yzx(yzx(wave))


@inline
def _boundary(rule: Record, here: Vec, world: Record) -> Vec:
    inner = world.radius * (ONE - rule.margin)
    if not world.soft or dot(here, here) <= inner * inner:
        return vec(0, 0, 0)
    distance = length(here)
    return here * (-min((distance - inner) / (world.radius - inner), ONE) / distance)


class RuleForces(NamedTuple):
    """Each rule's force on the Orn in one row, for the inspector."""

    row: int  # -1 for nobody
    forces: Floats  # (len(RULES), 3)


@inline
def _note(force: Vec, rule: int, watched: bool, noted: RuleForces) -> Vec:
    if watched:
        store(noted.forces, rule, force)
    return force


@kernel
def flock(
    start: int,
    stop: int,
    rows: Integers,
    chosen: int,
    bodies: Bodies,
    all_traits: TraitRows,
    sums: Floats,
    summary: Floats,
    wandering: Wandering,
    world: Record,
    noted: RuleForces,
    forces: Floats,
) -> None:
    """Sum the rules whose bits are set in `chosen`."""
    # Forces grow with the flight. Orns do not, and so have less room in which to stop each other.
    growth, stiffness = world.growth, world.growth * world.growth
    wanders = chosen >> WANDER & 1 and len(wandering.targets) > 0
    for place in range(start, stop):
        if wanders and (place - start) % LANES == 0:
            rule = _wander_rule(place, stop, rows, all_traits)
            wander(place, stop, rows, bodies, rule, wandering, world, forces)
        row = rows[place]
        own, traits, watched = u32(bodies.tribe[row]), traits_of(all_traits, row), row == noted.row
        here, moving = load(bodies.position, row), load(bodies.velocity, row)
        facing = load(bodies.heading, row)
        to_centre = shortest(load(summary[CENTRE], own) - here, world)
        comfort, force, social = summary[SIZES, own, 0], vec(0, 0, 0), True

        if chosen >> SEPARATION & 1 and traits.separation.enabled:
            push = load(sums[APART], row)
            social = not (traits.separation.exclusive and dot(push, push) > 0)
            push = unit(push) if traits.separation.normalise else push
            force += _note(
                push * (traits.separation.weight * stiffness), SEPARATION, watched, noted
            )
        if chosen >> COHESION & 1 and traits.cohesion.enabled and social:
            whole = traits.cohesion.neighbourhood == WHOLE_TRIBE
            pull = _cohesion(
                traits.cohesion, to_centre if whole else load(sums[OFFSET], row), comfort, growth
            )
            force += _note(pull * (traits.cohesion.weight * growth), COHESION, watched, noted)
        if chosen >> ALIGNMENT & 1 and traits.alignment.enabled and social:
            whole = traits.alignment.neighbourhood == WHOLE_TRIBE
            flow = load(summary[VELOCITY], own) if whole else load(sums[FLOW], row)
            pull = unit(flow) if traits.alignment.normalise else flow - moving
            force += _note(pull * traits.alignment.weight, ALIGNMENT, watched, noted)
        if chosen >> DODGING & 1 and traits.dodge.enabled:
            push = _dodge(load(sums[DODGE], row), facing, world)
            force += _note(push * (traits.dodge.weight * stiffness), DODGING, watched, noted)
        if chosen >> TERRITORY & 1 and traits.territory.enabled:
            push = load(summary[RETREAT], own)
            force += _note(push * (traits.territory.weight * growth), TERRITORY, watched, noted)
        if chosen >> CRUISE & 1 and traits.cruise.enabled:
            pull = facing * min(traits.cruise.speed, traits.motion.max_speed) - moving
            force += _note(pull * traits.cruise.weight, CRUISE, watched, noted)
        if wanders and traits.wander.enabled:
            turn = load(forces, place)
            force += _note(turn * (traits.wander.weight * growth), WANDER, watched, noted)
        if chosen >> ROVING & 1 and traits.roving.enabled:
            current = _current(to_centre, comfort, load(summary[PHASE], own))
            pull = load(summary[BEARING], own) + flattened(current, world) * traits.roving.stretch
            force += _note(pull * (traits.roving.weight * growth), ROVING, watched, noted)
        if chosen >> BOUNDARY & 1 and traits.boundary.enabled:
            push = _boundary(traits.boundary, here, world)
            force += _note(push * (traits.boundary.weight * growth), BOUNDARY, watched, noted)
        store(forces, place, force)
