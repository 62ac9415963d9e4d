"""Behaviours that steer toward a target, away from one, or round one.

All but `Orbit` are Reynolds's steering: the desired velocity less the present one.
"""

import math
from functools import lru_cache
from typing import Annotated, Any, ClassVar, NamedTuple, cast
from zlib import crc32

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
from orndroids.jit.vectors import TINY, dot, flattened, length, shortest, traits_of, unit
from orndroids.orns.group import Group
from orndroids.orns.targets import FINDERS, VISITOR
from orndroids.senses.expressions import read_expression, value_of
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.world.obstacles import is_clear
from orndroids.world.routes import (
    CLEARANCE,
    Routes,
    measure_ways_to,
    next_corner,
    routes_round_obstacles,
    straight_routes,
)
from orndroids.world.space import World

_VISITS = Column("visits", np.int32)  # One for each list of waypoints.
_NO_READINGS = np.zeros(0, np.float32)
_COORDINATE: TypeAdapter[float] = TypeAdapter(Coordinate)
_ORBIT_CLOSING = 1.0  # 1/s: the desired speed for each unit of gap
_ORBIT_GAIN = 2.0  # 1/s: how fast that speed is reached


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
_Parts = tuple[_Part, _Part, _Part]
_PARTS: TypeAdapter[_Parts] = TypeAdapter(_Parts)


def _read_target(given: Any) -> str | _Parts:
    """A point, a built-in target in its usual spelling, or a name that the scene must have."""
    if not isinstance(given, str):
        return _PARTS.validate_python(given)
    known = {normalise_key(name): name for name in FINDERS}
    return known.get(normalise_key(given), _TargetReference(given))


Target = Annotated[
    str | _Parts, PlainValidator(_read_target, str | _Parts), PlainSerializer(lambda target: target)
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


class Approach(NamedTuple):
    """How to make for a target."""

    pace: float  # A share of top speed. A negative one flees.
    within: float = math.inf  # Targets further than this are ignored.
    slowing: float = 0.0  # The distance at which to start slowing, or 0 not to.
    gain: float = 1.0  # The weight that the force will be given, per second.
    foresight: float = 0.0  # The most seconds by which to lead a moving target.


class _Paced(Behaviour):
    weight: float = setting(2.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    pace: float = setting(1.0, "The wished speed, as a share of max_speed.", ge=0, le=1)


class Seek(_Paced):
    """Head straight for a target.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Seek(target=(0, 10, 0), pace=0.5)])
    """

    target: Target = _target_setting((0.0, 0.0, 0.0))
    within: Length | None = setting(None, "Ignore a target further than this.", unit="units")

    routed: ClassVar[bool] = False  # Whether it goes round obstacles.

    def applies_to(self, group: Group) -> bool:
        return not isinstance(self.target, str) or len(group.locate(self.target).points) > 0

    def force(self, group: Group) -> Floats:
        how = self._approach(self.within or math.inf)
        return approach(group, locate_target(group, self.target), how, self.routed)

    def _approach(self, within: float) -> Approach:
        return Approach(self.pace, within)


class Flee(Seek):
    """Head straight away from a target.

    Examples
    --------
    >>> scene = Scene(steering=["flock", Flee(target="cursor", within=6)])
    """

    def _approach(self, within: float) -> Approach:
        return Approach(-self.pace, within)


class Arrive(Seek):
    """Seek, and slow to a stop on the target.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Arrive(target="home", slowing=4)])
    """

    slowing: Length = setting(8.0, "The distance at which it starts to slow.", unit="units")

    def _approach(self, within: float) -> Approach:
        return Approach(self.pace, within, slowing=self.slowing, gain=self.weight)


class GoTo(Arrive):
    """Arrive by the shortest way round the obstacles.

    Examples
    --------
    >>> scene = Scene(obstacles=[{"shape": "box"}], steering=[GoTo(target=(8, 0, 0))])
    """

    routed: ClassVar[bool] = True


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
        return Approach(self.pace, within, foresight=self.foresight)


class Evade(Pursue):
    """Flee where a moving target is going to be.

    Examples
    --------
    >>> doves = Tribe(name="doves", steering=["flock", Evade(target="hawks", within=8)])
    >>> scene = Scene(tribes=[doves, Tribe(name="hawks", count=2)])
    """

    target: Target = _target_setting("threat")

    def _approach(self, within: float) -> Approach:
        return Approach(-self.pace, within, foresight=self.foresight)


class Patrol(_Paced):
    """Visit waypoints in turn, round the obstacles, and start again.

    Examples
    --------
    >>> scene = Scene(steering=["separation", Patrol(waypoints=[(-8, 0, 0), (8, 0, 0)])])
    """

    waypoints: tuple[Point, ...] = setting(..., "The places.", min_length=1, max_length=1000)
    reach: Length = setting(1.5, "How near counts as a visit.", unit="units")
    stagger: bool = setting(False, "Start different Orns at different waypoints.")

    @property
    def visits(self) -> Column:
        """The column that counts each Orn's visits. Patrols of the same waypoints share it.

        Examples
        --------
        >>> int(group.get(Patrol(waypoints=[(0, 0, 0)]).visits).max())
        0
        """
        _, column = _patrol_route(self.waypoints)
        return column

    def force(self, group: Group) -> Floats:
        points, column = _patrol_route(self.waypoints)
        world, visits = group.world, group.get(column)
        waypoint = (visits + group.id if self.stagger else visits) % len(points)
        offsets = world.shortest(points.take(waypoint, axis=0) - group.position)
        reached = np.linalg.norm(offsets * world.free, axis=1) < self.reach
        if np.count_nonzero(reached):
            group.set(column, visits + reached)
            waypoint = (waypoint + reached) % len(points)
        targets = still_targets(group, points, waypoint)
        return approach(group, targets, Approach(self.pace), routed=True)


@lru_cache(maxsize=256)
def _patrol_route(waypoints: tuple[Point, ...]) -> tuple[Floats, Column]:
    """The waypoints as an array, and the column that counts visits to them."""
    checksum = crc32(np.array(waypoints, "<f8").tobytes())
    return np.array(waypoints, np.float32), _VISITS.of(f"{checksum:x}")


class Orbit(Behaviour):
    """Keep to a hollow ball round a target, or to a ring in a plane, and circle in it.

    Examples
    --------
    >>> scene = Scene(steering=["flock", Orbit(radius=6, swirl=(0, 2, 0))])
    """

    target: Target = setting((0.0, 0.0, 0.0), "A point, or any other target.")
    radius: Length = setting(8.0, "To the middle of the ball's wall.", unit="units")
    thickness: Length = setting(2.0, "Of that wall, within which it is free.", unit="units")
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


def approach(group: Group, targets: Targets, how: Approach, routed: bool = False) -> Floats:
    """(n, 3) the desired velocity less the present one. If `routed`, it goes round obstacles."""

    def steer(group: Group, bodies: Bodies, world: World) -> Floats:
        routes = routes_round_obstacles(world) if routed else straight_routes(world)
        rows, traits, record = group.rows, group.traits, world.record
        forces = blank_forces(group)

        def steer_rows(start: int, stop: int) -> None:
            scratch = np.empty(len(routes.corners), np.float32)  # Each thread needs its own.
            _steer_to_targets(
                start, stop, scratch, rows, bodies, traits, targets, how, routes, record, forces
            )

        parallel_for(steer_rows, len(rows))
        return forces

    return group.by_terrain(steer)


@kernel
def _steer_to_targets(
    start: int,
    stop: int,
    remaining: Floats,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    targets: Targets,
    how: Approach,
    routes: Routes,
    world: Record,
    forces: Floats,
) -> None:
    """`remaining` is scratch, for the length of the way from each corner to a target."""
    measured = -1  # The target that `remaining` is for.
    for place in range(start, stop):
        row = rows[place]
        store(forces, place, vec(0, 0, 0))
        target = targets.index[row]
        if target < 0:
            continue
        here, velocity = load(bodies.position, row), load(bodies.velocity, row)
        offset = flattened(shortest(load(targets.points, target) - here, world), world)
        motion = traits_of(traits, row).motion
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
        if len(remaining) and not is_clear(routes.obstacles, here, offset, CLEARANCE / 8, world):
            if target != measured:
                measure_ways_to(here + offset, routes, world, remaining)
                measured = target
            offset = next_corner(here, offset, routes, world, remaining)
        speed = motion.max_speed * how.pace
        if how.slowing:
            speed = _arrival_speed(speed, offset, velocity, how, motion.max_force, world)
        store(forces, place, unit(offset) * speed - velocity)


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
