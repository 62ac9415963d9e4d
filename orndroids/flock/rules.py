"""The rules of the flock: each one's settings and formula, and the loop that sums them."""

from typing import Annotated, Any, Literal, NamedTuple, get_args

from pydantic import Field

from orndroids.base.distribution import VariedSettings
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import MAX_LENGTH, Length, Settings, setting
from orndroids.flock.sums import (
    APART,
    DODGE,
    FLOW,
    MAX_NEAREST,
    OFFSET,
    RADIUS,
    WHOLE_TRIBE,
    Neighbourhood,
)
from orndroids.flock.tribes import BEARING, CENTRE, PHASE, RETREAT, SIZES, VELOCITY
from orndroids.flock.wander import Wandering, wander
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, TraitRows
from orndroids.jit.simd import LANES, Vec, load, rounded, splat, store, vec, with_lane, yzx
from orndroids.jit.vectors import (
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

MAX_WEIGHT = 1e4

Speed = Annotated[float, Field(ge=0, le=1e4)]
Distance = Annotated[float, Field(ge=0, le=MAX_LENGTH)]
_BY_RADIUS = "neighbourhood", "radius"


def _weight(default: float, most: float, unit: str = "units/s²") -> Any:
    return setting(
        default, "How strongly.", unit=unit, slider=(0, most), ge=0, le=MAX_WEIGHT, varies=True
    )


def _radius(default: float, **more: Any) -> Any:
    return setting(
        default, "How far the neighbourhood reaches.", unit="units", slider=(0.1, 16), **more
    )


def _neighbourhood(default: str) -> Any:
    return setting(default, "Who counts: the whole tribe, those in a radius, or the nearest.")


class Rule(VariedSettings):
    enabled: bool = setting(True, "Whether the rule acts.")
    weight: float


class _Social(Rule):
    nearest: int = setting(
        7,
        "How many nearest count.",
        slider=(1, 20),
        ge=1,
        le=MAX_NEAREST,
        only_with=("neighbourhood", "nearest"),
    )
    field_of_view: float = setting(
        360.0,
        "Of a radius neighbourhood.",
        unit="°",
        slider=(10, 360),
        gt=0,
        le=360,
        only_with=_BY_RADIUS,
    )
    normalise: bool = setting(False, "Sum unit vectors and keep only their direction.")


class _Zoned(_Social):
    neighbourhood: Neighbourhood = _neighbourhood("tribe")
    radius: Length = _radius(4.0, only_with=_BY_RADIUS)
    inner_radius: Distance = setting(
        0.0,
        "Neighbours nearer than this do not count.",
        unit="units",
        slider=(0, 16),
        only_with=_BY_RADIUS,
    )


class Cohesion(_Zoned):
    """Rule one: steer toward the centre of the tribe."""

    weight: float = _weight(5.0, 20)
    spacing: Length = setting(
        1.3, "Room for each Orn in the ball where the pull rests.", unit="units", slider=(0.2, 4)
    )


class Separation(_Social):
    """Rule two: move away from tribe-mates that come too close."""

    weight: float = _weight(5.0, 30)
    neighbourhood: Neighbourhood = _neighbourhood("radius")
    radius: Length = _radius(2.0)
    exclusive: bool = setting(False, "Drop cohesion and alignment while anyone is too close.")


class Alignment(_Zoned):
    """Rule three: come to match the tribe's velocity."""

    weight: float = _weight(2.5, 8, "1/s")
    include_self: bool = setting(False, "Count its own velocity among its neighbours'.")


class Dodge(Rule):
    """Jump out of the way of other tribes' Orns."""

    weight: float = _weight(30.0, 100)
    radius: Length = setting(0.9, "How near a stranger may come.", unit="units", slider=(0.1, 4))


class Territory(Rule):
    """Steer gently away from other tribes' centres, so that big tribes do not mix."""

    weight: float = _weight(6.0, 15)
    margin: Distance = setting(5.0, "The gap at which it starts.", unit="units", slider=(0, 20))
    foresight: float = setting(
        1.5, "How far ahead; longer for big tribes.", unit="s", slider=(0, 5), ge=0, le=1e3
    )


class Cruise(Rule):
    """Settle at a comfortable speed."""

    weight: float = _weight(1.5, 5, "1/s")
    speed: Speed = setting(
        4.0,
        "That speed. Omitted, it grows with large tribes.",
        unit="units/s",
        slider=(0, 15),
        varies=True,
    )


class WanderCircle(Settings):
    distance: Distance = setting(1.4, "How far ahead the circle is.", unit="units", slider=(0, 8))
    radius: Distance = setting(1.0, "Of the circle, or sphere.", unit="units", slider=(0, 8))
    jitter: float = setting(
        70.0, "The target's spread after a second.", unit="°", slider=(0, 360), ge=0, le=3600
    )


class Wander(WanderCircle, Rule):
    """Each Orn follows a target that drifts round a circle held ahead of it."""

    weight: float = _weight(2.0, 10)


class Roving(Rule):
    """Each tribe makes for one random place after another, through slow currents."""

    weight: float = _weight(2.4, 10)
    interval: float = setting(
        5.0, "Between places; longer in a big world.", unit="s", slider=(1, 20), ge=0.01, le=1e6
    )
    range: float = setting(0.5, "How far out they lie, as a share of the world.", ge=0, le=1)
    stretch: float = setting(0.75, "How strong the currents are.", slider=(0, 2), ge=0, le=100)


class Boundary(Rule):
    """Turn back before the edge of a soft world."""

    weight: float = _weight(10.0, 40)
    margin: float = setting(0.35, "The outer share of the radius where it acts.", ge=0.01, le=1)


# The rules of the flock, fused into one loop. docs/steering.md gives each formula.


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
