"""The rules of the flock. Each has its settings, its formula and its compiled function here.

An Orn at p, with velocity v and heading h, is steered by the sum of weight × force over the rules.
The three classic ones come first: cohesion, separation and alignment. `apply_rules`, at the end,
adds them all up. What the rules need of other Orns is summed beforehand: over neighbours in
sums.py, and over whole tribes in tribes.py.
"""

from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from orndroids.base.distribution import VariedSettings
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import MAX_LENGTH, Length, Settings, setting
from orndroids.flock.tribes import BEARING, CENTRE, PHASE, RETREAT, SIZES, VELOCITY
from orndroids.flock.wander import Wandering, wander
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Records, TraitRows
from orndroids.jit.simd import (
    LANES,
    Lanes,
    Vec,
    load,
    multiply_add,
    rounded,
    splat,
    store,
    vec,
    with_lane,
    yzx,
)
from orndroids.jit.vectors import (
    JUST_UNDER,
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
COHESION, SEPARATION, ALIGNMENT, DODGE, TERRITORY, CRUISE, WANDER, ROVING, BOUNDARY = range(9)

Neighbourhood = Literal["tribe", "radius", "nearest"]
WHOLE_TRIBE, RADIUS, NEAREST = range(3)  # The same, as kernels read it.
MAX_NEAREST = 64
MAX_WEIGHT = 1e4

# The sums over each Orn's neighbours: their mean offset and mean velocity, and two pushes.
COHESION_SUM, ALIGNMENT_SUM, SEPARATION_SUM, DODGE_SUM = range(4)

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
        "How many count, in a nearest neighbourhood.",
        slider=(1, 20),
        ge=1,
        le=MAX_NEAREST,
        only_with=("neighbourhood", "nearest"),
    )
    field_of_view: float = setting(
        360.0,
        "How wide it sees within radius.",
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


# Rule one: cohesion.


class Cohesion(_Zoned):
    """Rule one: steer toward the centre of the tribe.

    With c the centre of the Orn's tribe, and d = |c − p|:

        force = (c − p) / d × clip((d − R) / (2 × spacing), 0, 1)

    R is the radius of a ball that gives each member spacing³ of room. So nothing pulls inside that
    ball, and the pull stops growing two spacings beyond it: a spring would crush a big tribe.

    In a neighbourhood, c is the neighbours' centre, and force = (c − p) / radius, at most 1.
    For the nearest few, `spacing` stands in for the radius.
    """

    weight: float = _weight(5.0, 20)
    spacing: Length = setting(
        1.3, "It stops pulling once each Orn has this room.", unit="units", slider=(0.2, 4)
    )


@inline
def _cohesion(rule: Record, to_centre: Vec, ball_radius: float, growth: float) -> Vec:
    if rule.normalise:
        return unit(to_centre)
    if rule.neighbourhood == WHOLE_TRIBE:
        distance = length(to_centre) + TINY
        beyond = (distance - ball_radius) / ((rule.spacing + rule.spacing) * growth)
        return to_centre * (min(max(beyond, ZERO), ONE) / distance)
    reach = rule.radius if rule.neighbourhood == RADIUS else rule.spacing
    return limited(to_centre / reach, ONE)


# Rule two: separation.


class Separation(_Social):
    """Rule two: move away from tribe-mates that come too close.

    Each tribe-mate at q, at a distance d = |p − q| that is less than `radius`, pushes it away:

        force = sum of (p − q) / d × (radius / d − 1)

    So a push is 0 at the radius, 1 at half of it, and without limit as they touch.
    """

    weight: float = _weight(5.0, 30)
    neighbourhood: Neighbourhood = _neighbourhood("radius")
    radius: Length = _radius(2.0)
    exclusive: bool = setting(False, "Drop cohesion and alignment while anyone is too close.")


@inline
def separation_push(radius: Lanes, inverse_distance: Lanes) -> Lanes:
    """(radius / d − 1) / d for one neighbour. sums.py multiplies it by p − q, and adds them up."""
    return inverse_distance * multiply_add(radius, inverse_distance, -1)


# Rule three: alignment.


class Alignment(_Zoned):
    """Rule three: come to match the tribe's velocity.

    With u the mean velocity of its tribe, or of its neighbourhood:

        force = u − v
    """

    weight: float = _weight(2.5, 8, "1/s")
    include_self: bool = setting(False, "Count its own velocity among its neighbours'.")


@inline
def _alignment(rule: Record, mean_velocity: Vec, velocity: Vec) -> Vec:
    return unit(mean_velocity) if rule.normalise else mean_velocity - velocity


# The rules that keep tribes apart.


class Dodge(Rule):
    """Jump out of the way of other tribes' Orns.

    Each stranger at q within `radius` pushes by (p − q) / |p − q|. Whatever part of the sum would
    brake the Orn is also added sideways, since braking alone avoids no head-on meeting.
    """

    weight: float = _weight(30.0, 100)
    radius: Length = setting(0.9, "How near a stranger may come.", unit="units", slider=(0.1, 4))


@inline
def _dodge(push: Vec, heading: Vec, world: Record) -> Vec:
    braking = -dot(push, heading)
    if braking <= 0:
        return push
    aside = across(push, heading)
    side = unit(aside) if dot(aside, aside) > 1e-8 else to_the_right(heading, world)
    return push + side * braking


class Territory(Rule):
    """Steer gently away from other tribes' centres, so that big tribes do not mix.

    The force is at most 1, and the same for a whole tribe, so `_retreat` in tribes.py gives it.
    """

    weight: float = _weight(6.0, 15)
    margin: Distance = setting(5.0, "The gap at which it starts.", unit="units", slider=(0, 20))
    foresight: float = setting(
        1.5, "How far ahead; longer for big tribes.", unit="s", slider=(0, 5), ge=0, le=1e3
    )


# The rules that keep a tribe moving, and in the world.


class Cruise(Rule):
    """Settle at a comfortable speed.

    force = speed × h − v
    """

    weight: float = _weight(1.5, 5, "1/s")
    speed: Speed = setting(
        4.0,
        "The cruising speed. Omitted, it grows with large tribes.",
        unit="units/s",
        slider=(0, 15),
        varies=True,
    )


class WanderCircle(Settings):
    distance: Distance = setting(1.4, "How far ahead the circle is.", unit="units", slider=(0, 8))
    radius: Distance = setting(1.0, "The circle's radius.", unit="units", slider=(0, 8))
    jitter: float = setting(
        70.0, "How far the target drifts in a second.", unit="°", slider=(0, 360), ge=0, le=3600
    )


class Wander(WanderCircle, Rule):
    """Each Orn follows a target that drifts round a circle held ahead of it.

    The force is the sideways part of the direction to that target. See wander.py.
    """

    weight: float = _weight(2.0, 10)


@inline
def _wander_settings(first: int, stop: int, rows: Integers, all_traits: TraitRows) -> tuple:
    """Packs of the jitter, distance and radius, as `wander` takes them."""
    jitter = distance = radius = splat(0)
    for at in range(LANES):
        rule = traits_of(all_traits, rows[min(first + at, stop - 1)]).wander
        jitter = with_lane(jitter, at, rule.jitter if rule.enabled else -ONE)
        distance = with_lane(distance, at, rule.distance)
        radius = with_lane(radius, at, rule.radius)
    return jitter, distance, radius


class Roving(Rule):
    """Each tribe makes for one random place after another, through slow currents.

    force = the direction from the tribe's centre to that place + stretch × the current at p
    """

    weight: float = _weight(2.4, 10)
    interval: float = setting(
        5.0, "Time per place; longer in a big world.", unit="s", slider=(1, 20), ge=0.01, le=1e6
    )
    range: float = setting(0.5, "The share of the world that the places lie in.", ge=0, le=1)
    stretch: float = setting(0.75, "How strong the currents are.", slider=(0, 2), ge=0, le=100)


@inline
def _current(to_centre: Vec, ball_radius: float, phase: Vec) -> Vec:
    """Slow transverse waves, which stretch a tribe without crowding it."""
    turns = to_centre / (ball_radius * f32(4)) + phase
    turns -= rounded(turns)
    wave = turns * (8 - abs(turns) * 16)  # A sine, near enough.
    return yzx(wave) - yzx(yzx(wave))


class Boundary(Rule):
    """Turn back before the edge of a soft world.

    The force is inward, and grows from 0 to 1 across the margin, or from a goal that lies in it.
    """

    weight: float = _weight(10.0, 40)
    margin: float = setting(0.35, "The outer share of the radius where it acts.", ge=0.01, le=1)


@inline
def _boundary(rule: Record, here: Vec, goal_radius: float, world: Record) -> Vec:
    inner = max(world.radius * (ONE - rule.margin), min(goal_radius, world.radius * JUST_UNDER))
    if not world.soft or dot(here, here) <= inner * inner:
        return vec(0, 0, 0)
    distance = length(here)
    return here * (-min((distance - inner) / (world.radius - inner), ONE) / distance)


# All of them together.


@kernel
def apply_rules(
    start: int,
    stop: int,
    rows: Integers,
    chosen: int,
    body_arrays: tuple,
    table: Records,
    index: Integers,
    sums: Floats,
    summary: Floats,
    wander_targets: Floats,
    wander_stream: np.uint64,
    goal_radii: Floats,
    worlds: Records,
    watched_row: int,
    parts: Floats,
    forces: Floats,
) -> None:
    """Fill the (n, 3) `forces` with the weighted sum of the rules whose bits are set in `chosen`.

    The (rules, 3) `parts` get each rule's force on the Orn in `watched_row`, for the inspector.
    `goal_radii` is (N,) how far each one's goal is from the world's middle, or empty.
    `forces` is also wander's scratch.
    """
    bodies, all_traits, world = Bodies(*body_arrays), TraitRows(table, index), worlds[0]
    wandering = Wandering(wander_targets, wander_stream)
    wanders = chosen >> WANDER & 1 and len(wander_targets) > 0
    # A large scene's `growth` scales its speeds, and so the forces. The gaps between Orns stay the
    # same, so stopping within one takes growth² times the push.
    growth, stiffness = world.growth, world.growth * world.growth

    for member in range(start, stop):
        if wanders and (member - start) % LANES == 0:  # It leaves a pack's turns in `forces`.
            settings = _wander_settings(member, stop, rows, all_traits)
            wander(member, stop, rows, bodies, settings, wandering, world, forces)
        row = rows[member]
        tribe, traits = u32(bodies.tribe[row]), traits_of(all_traits, row)
        position, velocity = load(bodies.position, row), load(bodies.velocity, row)
        heading = load(bodies.heading, row)
        to_centre = shortest(load(summary[CENTRE], tribe) - position, world)
        ball_radius, watched = summary[SIZES, tribe, 0], row == watched_row
        total, only_separates = vec(0, 0, 0), False

        if chosen >> SEPARATION & 1 and traits.separation.enabled:
            push = load(sums[SEPARATION_SUM], row)
            only_separates = traits.separation.exclusive != 0 and dot(push, push) > 0
            push = unit(push) if traits.separation.normalise else push
            force = push * (traits.separation.weight * stiffness)
            total += force
            if watched:
                store(parts, SEPARATION, force)

        if chosen >> COHESION & 1 and traits.cohesion.enabled and not only_separates:
            whole = traits.cohesion.neighbourhood == WHOLE_TRIBE
            offset = to_centre if whole else load(sums[COHESION_SUM], row)
            pull = _cohesion(traits.cohesion, offset, ball_radius, growth)
            force = pull * (traits.cohesion.weight * growth)
            total += force
            if watched:
                store(parts, COHESION, force)

        if chosen >> ALIGNMENT & 1 and traits.alignment.enabled and not only_separates:
            whole = traits.alignment.neighbourhood == WHOLE_TRIBE
            mean = load(summary[VELOCITY], tribe) if whole else load(sums[ALIGNMENT_SUM], row)
            force = _alignment(traits.alignment, mean, velocity) * traits.alignment.weight
            total += force
            if watched:
                store(parts, ALIGNMENT, force)

        if chosen >> DODGE & 1 and traits.dodge.enabled:
            push = _dodge(load(sums[DODGE_SUM], row), heading, world)
            force = push * (traits.dodge.weight * stiffness)
            total += force
            if watched:
                store(parts, DODGE, force)

        if chosen >> TERRITORY & 1 and traits.territory.enabled:
            force = load(summary[RETREAT], tribe) * (traits.territory.weight * growth)
            total += force
            if watched:
                store(parts, TERRITORY, force)

        if chosen >> CRUISE & 1 and traits.cruise.enabled:
            speed = min(traits.cruise.speed, traits.motion.max_speed)
            force = (heading * speed - velocity) * traits.cruise.weight
            total += force
            if watched:
                store(parts, CRUISE, force)

        if wanders and traits.wander.enabled:
            force = load(forces, member) * (traits.wander.weight * growth)
            total += force
            if watched:
                store(parts, WANDER, force)

        if chosen >> ROVING & 1 and traits.roving.enabled:
            current = _current(to_centre, ball_radius, load(summary[PHASE], tribe))
            pull = load(summary[BEARING], tribe) + flattened(current, world) * traits.roving.stretch
            force = pull * (traits.roving.weight * growth)
            total += force
            if watched:
                store(parts, ROVING, force)

        if chosen >> BOUNDARY & 1 and traits.boundary.enabled:
            goal_radius = goal_radii[row] if len(goal_radii) else ZERO
            push = _boundary(traits.boundary, position, goal_radius, world)
            force = push * (traits.boundary.weight * growth)
            total += force
            if watched:
                store(parts, BOUNDARY, force)

        store(forces, member, total)
