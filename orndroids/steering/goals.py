"""Behaviours that steer toward a target, away from one, or round one.

All but `Orbit` are Reynolds's steering: the desired velocity less the present one.
"""

import math
from enum import Enum
from typing import Annotated, Any, ClassVar, NamedTuple, cast

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import (
    MAX_LENGTH,
    Coordinate,
    Length,
    Point,
    Reference,
    Seconds,
    normalise_key,
    setting,
)
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Targets, TraitRows
from orndroids.jit.simd import Vec, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
    TINY,
    across,
    dot,
    flattened,
    length,
    limited,
    random_direction,
    shortest,
    traits_of,
    unit,
)
from orndroids.orns.group import Group
from orndroids.orns.targets import FINDERS, VISITOR
from orndroids.senses.expressions import read_expression, value_of
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.steering.environment import head_for
from orndroids.steering.flock import GOAL_RADIUS
from orndroids.steering.routing import (
    CUT_OFF,
    DETOUR,
    NO_GOAL,
    STRAIGHT,
    Courses,
    blank_courses,
    find_escapes,
    follow_routes,
)
from orndroids.world.obstacles import Obstacles
from orndroids.world.routes import SHALLOW, STANDOFF, lifted
from orndroids.world.space import World, free_from_solids

# How far short of its goal each Orn's route ends. There is one for each routed behaviour.
SHORTFALL = Column("route_shortfall", resets="tick")

_NO_READINGS = np.zeros(0, np.float32)
_COORDINATE: TypeAdapter[float] = TypeAdapter(Coordinate)
_ORBIT_CLOSING = 1.0  # 1/s: the desired speed for each unit of gap
_ORBIT_GAIN = 2.0  # 1/s: how fast that speed is reached
_DETOUR_GAIN = 10.0  # 1/s: how fast an Orn turns and brakes on a detour,
_FULL_WEIGHT = 2.0  # at this weight or more. A weaker goal is meant to blend with other forces.
_OVERSHOOT = 0.4  # How wide it may swing at a corner.
_AT_GOAL = 0.004  # units
_AT_REST = 1e-9  # units/s. A speed that faded to 0 would pass through the slow denormal numbers.
_CONSTANT_MOVER = 1  # Its number among the movers.


class _TargetReference(Reference):
    role = "target"


def _read_part(given: Any) -> float | str:
    """One coordinate of a point: a number, or an expression."""
    if isinstance(given, str):
        try:
            float(given)
        except ValueError:
            return read_expression(given)
    return _COORDINATE.validate_python(given)


_Part = Annotated[float | str, PlainValidator(_read_part, Coordinate | str)]
Parts = tuple[_Part, _Part, _Part]  # A point whose parts may be expressions.
_PARTS: TypeAdapter[Parts] = TypeAdapter(Parts)


def _read_target(given: Any) -> str | Parts:
    """A point, a built-in target in its usual spelling, or a name that the scene must have."""
    if not isinstance(given, str):
        return _PARTS.validate_python(given)
    known = {normalise_key(name): name for name in FINDERS}
    return known.get(normalise_key(given), _TargetReference(given))


Target = Annotated[
    str | Parts, PlainValidator(_read_target, str | Parts), PlainSerializer(lambda target: target)
]


def _target_setting(default: str | Point) -> Target:
    names = ", ".join([*FINDERS, VISITOR])
    sentence = f"A point, whose parts may be expressions; a place; a tribe; or one of: {names}."
    return setting(default, sentence)


def locate_target(group: Group, target: Target) -> Targets:
    """Where a target is for each Orn. One whose expression gives NaN or infinity has none."""
    if isinstance(target, str) or not any(isinstance(part, str) for part in target):
        return group.locate(cast(str | Point, target))
    parts = [
        value_of(part, group, str(axis)) if isinstance(part, str) else part
        for axis, part in enumerate(target)
    ]
    points = np.stack(np.broadcast_arrays(*parts), axis=-1).reshape(-1, 3)  # (n, 3), or one for all
    is_valid = (np.abs(points) <= MAX_LENGTH).all(axis=1)
    points = np.where(is_valid[:, None], points, 0).astype(np.float32)
    return still_targets(group, points, np.where(is_valid, np.arange(len(points)), -1))


def offsets_to(group: Group, targets: Targets) -> Floats:
    """(n, 3) the way from each Orn to its target, or zero if it has none."""
    if not len(targets.points):
        return np.zeros((len(group), 3), np.float32)
    world, index = group.world, targets.index.take(group.rows)
    offsets = world.shortest(targets.points.take(index, axis=0) - group.position)
    return offsets * world.free * (index >= 0)[:, None]


class Routing(Enum):
    """When an Orn follows a route among the obstacles."""

    NEVER = 0
    IF_CUT_OFF = 1  # To the nearest point that it can get to.
    ALWAYS = 2


class Approach(NamedTuple):
    """How to make for a target."""

    pace: float  # A share of top speed. A negative one flees.
    within: float = math.inf  # Targets further than this are ignored.
    slowing: float = 0.0  # The distance at which to start slowing, or 0 not to.
    gain: float = 1.0  # The weight that the force will be given, per second.
    foresight: float = 0.0  # The most seconds by which to lead a moving target.


class Seek(Behaviour):
    """Head straight for a target.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Seek(target=(0, 10, 0), pace=0.5)])
    """

    weight: float = setting(2.0, "How quickly it responds.", unit="1/s", ge=0, le=MAX_WEIGHT)
    pace: float = setting(1.0, "The share of max_speed that it aims for.", ge=0, le=1)
    target: Target = _target_setting((0.0, 0.0, 0.0))
    within: Length | None = setting(None, "Ignore a target further than this.", unit="units")

    routing: ClassVar[Routing] = Routing.NEVER

    def applies_to(self, group: Group) -> bool:
        return not isinstance(self.target, str) or len(group.locate(self.target).points) > 0

    def force(self, group: Group) -> Floats:
        how = self._approach(self.within or math.inf)
        return approach(group, locate_target(group, self.target), how, self.routing)

    def _approach(self, within: float) -> Approach:
        return Approach(self.pace, within, gain=self.weight)


class Flee(Seek):
    """Head straight away from a target.

    Examples
    --------
    >>> scene = Scene(steering=["flock", Flee(target="cursor", within=6)])
    """

    def _approach(self, within: float) -> Approach:
        return Approach(-self.pace, within, gain=self.weight)


class Arrive(Seek):
    """Seek, and slow to a stop on the target.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Arrive(target="home", slowing=4)])
    """

    slowing: Length = setting(8.0, "The distance at which it starts to slow.", unit="units")

    routing: ClassVar[Routing] = Routing.IF_CUT_OFF

    def _approach(self, within: float) -> Approach:
        return Approach(self.pace, within, slowing=self.slowing, gain=self.weight)


class GoTo(Arrive):
    """Arrive by the shortest way round the obstacles.

    Examples
    --------
    >>> scene = Scene(obstacles=[{"shape": "box"}], steering=[GoTo(target=(8, 0, 0))])
    """

    routing: ClassVar[Routing] = Routing.ALWAYS


class Pursue(Seek):
    """Seek where a moving target is going to be.

    Examples
    --------
    >>> hawks = Tribe(name="hawks", count=2, steering=[Pursue(target="doves", foresight=2)])
    >>> scene = Scene(tribes=[Tribe(name="doves"), hawks])
    """

    target: Target = _target_setting("prey")
    foresight: Seconds = setting(1.0, "The furthest that it looks ahead.", unit="s")

    def _approach(self, within: float) -> Approach:
        return Approach(self.pace, within, gain=self.weight, foresight=self.foresight)


class Evade(Pursue):
    """Flee where a moving target is going to be.

    Examples
    --------
    >>> doves = Tribe(name="doves", steering=["flock", Evade(target="hawks", within=8)])
    >>> scene = Scene(tribes=[doves, Tribe(name="hawks", count=2)])
    """

    target: Target = _target_setting("threat")

    def _approach(self, within: float) -> Approach:
        return Approach(-self.pace, within, gain=self.weight, foresight=self.foresight)


class Orbit(Behaviour):
    """Keep to a hollow ball round a target, or to a ring in a plane, and circle in it.

    Examples
    --------
    >>> scene = Scene(steering=["flock", Orbit(radius=6, swirl=(0, 2, 0))])
    """

    target: Target = setting((0.0, 0.0, 0.0), "A point, or any other target.")
    radius: Length = setting(8.0, "To the middle of the ball's wall.", unit="units")
    thickness: Length = setting(
        2.0, "How thick that wall is. Inside it, there is no pull.", unit="units"
    )
    swirl: Point = setting(
        (0.0, 0.0, 0.0),
        "A push anticlockwise about this axis, as strong as it is long.",
        unit="units/s²",
    )

    def force(self, group: Group) -> Floats:
        offset, velocity = offsets_to(group, locate_target(group, self.target)), group.velocity
        distance = np.linalg.norm(offset, axis=1, keepdims=True)
        inward = offset / np.maximum(distance, 1e-9)  # zero where there is no target
        inward_speed = (velocity * inward).sum(axis=1, keepdims=True)

        gap = distance - self.radius
        outside_wall = gap - gap.clip(-self.thickness / 2, self.thickness / 2)
        max_speed = group.trait("motion", "max_speed")[:, None]
        desired_speed = np.clip(outside_wall * _ORBIT_CLOSING, -max_speed, max_speed)

        circling_squared = (velocity**2).sum(axis=1, keepdims=True) - inward_speed**2
        centripetal = circling_squared / np.maximum(distance, self.radius)
        swirl = np.cross(inward, np.array(self.swirl, np.float32))
        return inward * (centripetal + (desired_speed - inward_speed) * _ORBIT_GAIN) + swirl


# The steering that they share.


def still_targets(group: Group, points: Floats, chosen: Integers) -> Targets:
    """Targets that do not move: (M, 3) points, and (n,) the one that each Orn makes for."""
    index = np.zeros(len(group.bodies.id), np.int32)
    index[group.rows] = chosen
    return Targets(points, np.zeros(points.shape, points.dtype), index, _NO_READINGS)


def out_of_meshes(group: Group, targets: Targets, world: World) -> Targets:
    """The targets, with any that is in a mesh or under a height map moved to the open air."""
    if world.obstacles.meshes is None:
        return targets
    used = np.setdiff1d(targets.index.take(group.rows), -1)
    points, freed = targets.points.copy(), targets.points[used] * world.free
    free_from_solids(world, freed, np.zeros(len(used), np.float32))
    points[used] = freed
    return targets._replace(points=points)


def approach(
    group: Group, targets: Targets, how: Approach, routing: Routing = Routing.NEVER
) -> Floats:
    """(n, 3) the desired velocity less the present one."""
    routed, plans, flees = routing is Routing.ALWAYS, routing is not Routing.NEVER, how.pace < 0

    def steer(group: Group, bodies: Bodies, world: World) -> Floats:
        count, courses, forces = len(group), blank_courses(len(group)), blank_forces(group)
        shared = group.rows, bodies, group.traits, how, world.record, courses
        goals = targets if flees else out_of_meshes(group, targets, world)
        parallel_for(_find_goals, count, *shared, goals, world.obstacles, routed)
        if world.shapes and how.gain:
            if flees:
                find_escapes(group, bodies, world, courses)
            elif plans:
                follow_routes(group, bodies, world, courses, takes_detours=routed)
                group.set(SHORTFALL.of(group.owner), courses.shortfall)
            has_aim = courses.kind >= (DETOUR if flees else STRAIGHT)
            if how.gain < _FULL_WEIGHT / 2:
                has_aim &= _is_near_or_stalled(group, courses)
            # The tiny part tells one who is exactly on its goal from one who has none.
            head_for(group, (courses.offset + TINY) * has_aim[:, None])
        if plans and world.soft and how.gain:
            radii = np.linalg.norm(group.position + courses.offset, axis=1)
            radii[courses.kind == NO_GOAL] = 0
            group.set(GOAL_RADIUS, np.maximum(radii, group.get(GOAL_RADIUS)))
        # The draws hold for a second.
        stream = group.stream("step aside", int(group.time)) if plans else np.uint64(0)
        parallel_for(_steer_along, count, *shared, routed, stream, forces)
        return forces

    return group.by_terrain(steer)


def _is_near_or_stalled(group: Group, courses: Courses) -> np.ndarray:
    """(n,) whether a weak goal may override the avoidance of obstacles.

    If it always did, other forces would press the Orn against whatever it passes.
    """
    max_speed = group.trait("motion", "max_speed")
    is_near = (courses.beyond == 0) & (np.linalg.norm(courses.offset, axis=1) < 1.5 * max_speed)
    return is_near | (np.linalg.norm(group.velocity, axis=1) < max_speed / 3)


@kernel
def _find_goals(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    how: Approach,
    world: Record,
    courses: Courses,
    targets: Targets,
    obstacles: Obstacles,
    routed: bool,
) -> None:
    """Set a straight course to where each target will be, or to as near it as a body fits."""
    for place in range(start, stop):
        row = rows[place]
        target = targets.index[row]
        if target < 0:
            continue
        here, motion = load(bodies.position, row), traits_of(traits, row).motion
        offset = flattened(shortest(load(targets.points, target) - here, world), world)
        distance = length(offset)
        if distance > how.within:
            continue
        if how.foresight:
            seconds = min(distance / motion.max_speed, how.foresight)
            target_velocity = load(targets.velocity, target)
            # A fast threat is never foreseen beyond the Orn, which would then flee toward it.
            if how.pace < 0:
                seconds = min(seconds, 0.5 * distance / (length(target_velocity) + TINY))
            offset += target_velocity * seconds
        if how.pace >= 0:
            must_arrive, fitted = routed or how.slowing > 0, offset
            if must_arrive and world.soft and length(here + offset) > world.radius:
                fitted = limited(here + offset, world.radius - motion.radius - STANDOFF) - here
            fitted = lifted(obstacles, here, fitted, float(motion.radius), world)
            if must_arrive or length(fitted - offset) < SHALLOW + motion.radius:
                courses.shortfall[place] = length(fitted - offset)
                offset = fitted
        courses.kind[place] = STRAIGHT
        store(courses.offset, place, offset)


@kernel
def _steer_along(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    how: Approach,
    world: Record,
    courses: Courses,
    routed: bool,
    stream: np.uint64,
    forces: Floats,
) -> None:
    for place in range(start, stop):
        row, kind, offset = rows[place], courses.kind[place], load(courses.offset, place)
        if kind == NO_GOAL:
            store(forces, place, vec(0, 0, 0))
            continue
        velocity, motion = load(bodies.velocity, row), traits_of(traits, row).motion
        way, speed = unit(offset), motion.max_speed * how.pace
        if kind != STRAIGHT:
            speed = abs(speed)  # A detour from a threat leads away from it already.
        if how.slowing or kind == CUT_OFF:
            whole = offset + way * courses.beyond[place]
            speed = _arrival_speed(speed, whole, velocity, how, motion.max_force, world)
            # Chasing the last hair's breadth would swing its heading. And the nearest point to a
            # goal that is out of reach shifts a little each time that it is found.
            if length(whole) < (STANDOFF / 2 if courses.shortfall[place] else _AT_GOAL):
                speed = _AT_REST
        if motion.mover == _CONSTANT_MOVER:
            if routed and _is_inside_turn(offset, load(bodies.heading, row), motion):
                store(forces, place, velocity)  # It flies on until there is room to come round.
            else:
                store(forces, place, way * speed - velocity)
        elif kind == STRAIGHT:
            store(forces, place, way * speed - velocity)
        else:
            # The speed from which it can brake in time, and then turn with little overshoot.
            room = length(offset) + _OVERSHOOT / (courses.bend[place] + TINY)
            speed = min(speed, math.sqrt(motion.max_force * room))
            # Solid bodies that meet on a route step aside at random, and most at a shared corner.
            if courses.beyond[place] > 0 and motion.radius > 0:
                sidestep = 1.5 if length(offset) < 4 * motion.radius else 0.25
                held_back = min(max(1 - 2 * dot(velocity, way) / (speed + TINY), 0), 1)
                aside = across(random_direction(stream, bodies.id[row], world), way)
                way = unit(way + unit(aside) * (sidestep * held_back))
            store(forces, place, _hold_course(way, speed, velocity, how.gain, world))


@inline
def _is_inside_turn(offset: Vec, heading: Vec, motion: Record) -> bool:
    """Whether a point is inside the tightest circle that a constant mover can fly."""
    radius = motion.max_speed / (math.radians(motion.turn_rate) + TINY)
    # It turns only once the point is well outside, and then keeps turning unless it is well inside.
    margin = -min(0.1 * radius, 0.5) if dot(offset, heading) > 0 else 0.05 * radius
    return length(offset - unit(across(offset, heading)) * radius) < radius + margin


@inline
def _hold_course(way: Vec, speed: float, velocity: Vec, gain: float, world: Record) -> Vec:
    """Steering that gathers speed as usual, but turns and brakes harder, to keep to a route."""
    wished_gain = min(_DETOUR_GAIN * min(gain / _FULL_WEIGHT, 1) ** 2, 0.5 / world.dt)
    boost = max(wished_gain / gain, 1)
    gathering = way * max(speed - max(dot(velocity, way), 0), 0)
    return gathering + (way * speed - velocity - gathering) * boost


@inline
def _arrival_speed(
    speed: float, offset: Vec, velocity: Vec, how: Approach, max_force: float, world: Record
) -> float:
    """The speed to ask for, so as to come to rest on the target without passing it."""
    slowing = max(how.slowing, speed * speed / max_force, 2 * speed * world.dt)
    if length(offset) >= slowing:
        return speed
    # The velocity lags by 1 / gain seconds, so ask for the speed that suits where it will be then.
    travel = dot(velocity, unit(offset)) / max(how.gain, TINY)
    return speed * (length(offset) - travel) / slowing
