"""Behaviours that steer toward a target, or away from one."""

import math
from typing import Annotated, Any, ClassVar, NamedTuple
from zlib import crc32

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Point, Reference, Seconds, normalise_key, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, Targets, TraitRows
from orndroids.jit.simd import Vec, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
    TINY,
    dot,
    flattened,
    length,
    shortest,
    traits_of,
    unit,
)
from orndroids.orns.group import Group
from orndroids.orns.targets import FINDERS, VISITOR
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.world import routes
from orndroids.world.obstacles import is_clear
from orndroids.world.routes import CLEARANCE, Routes, measure_ways_to, next_corner
from orndroids.world.space import World

# Steering toward and away from things, straight or by the shortest way round obstacles.


class Approach(NamedTuple):
    """How to make for a target."""

    pace: float  # A share of top speed. A negative one flees.
    within: float = math.inf  # Targets further than this are ignored.
    slowing: float = 0.0  # The distance at which to start slowing, or 0 not to.
    gain: float = 1.0  # The weight that the force will be given, per second.
    foresight: float = 0.0  # The most seconds by which to lead a moving target.


@inline
def _slowed(
    speed: float, offset: Vec, moving: Vec, how: Approach, max_force: float, world: Record
) -> float:
    """The speed to ask for, so as to come to rest on the target without passing it."""
    slowing = max(how.slowing, speed * speed / max_force, 2 * speed * world.dt)
    if length(offset) >= slowing:
        return speed
    # The velocity trails its wish by 1 / gain seconds, so wish for that of where it will then be.
    travel = dot(moving, unit(offset)) / max(how.gain, TINY)
    return speed * (length(offset) - travel) / slowing


@kernel
def steer_to_targets(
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
    """Reynolds's steering: the wished velocity less the present one. `remaining` is scratch."""
    measured = -1
    for place in range(start, stop):
        row = rows[place]
        store(forces, place, vec(0, 0, 0))
        target = targets.index[row]
        if target < 0:
            continue
        here, moving = load(bodies.position, row), load(bodies.velocity, row)
        offset = flattened(shortest(load(targets.points, target) - here, world), world)
        motion = traits_of(traits, row).motion
        distance, top = length(offset), motion.max_speed
        if distance > how.within:
            continue
        if how.foresight:
            ahead, drift = min(distance / top, how.foresight), load(targets.velocity, target)
            # A fast threat is never foreseen beyond the Orn, which would then flee at it.
            if how.pace < 0:
                ahead = min(ahead, 0.5 * distance / (length(drift) + TINY))
            offset += drift * ahead
        if len(remaining) and not is_clear(routes.obstacles, here, offset, CLEARANCE / 8, world):
            if target != measured:
                measure_ways_to(here + offset, routes, world, remaining)
                measured = target
            offset = next_corner(here, offset, routes, world, remaining)
        speed = top * how.pace
        if how.slowing:
            speed = _slowed(speed, offset, moving, how, motion.max_force, world)
        store(forces, place, unit(offset) * speed - moving)


VISITS = Column("visits", np.int32)  # One for each list of waypoints.
_POINT: TypeAdapter[Point] = TypeAdapter(Point)


class _TargetReference(Reference):
    role = "target"


def _read_target(given: Any) -> Any:
    if not isinstance(given, str):
        return _POINT.validate_python(given)
    known = {normalise_key(name): name for name in FINDERS}
    return known.get(normalise_key(given)) or _TargetReference(given)


Target = Annotated[
    str | Point, PlainValidator(_read_target, str | Point), PlainSerializer(lambda it: it)
]


def _target(default: Any) -> Any:
    names = ", ".join([*FINDERS, VISITOR])
    return setting(default, f"A point, a place, a tribe, or one of: {names}.")


def approach(group: Group, targets: Targets, how: Approach, routed: bool = False) -> Floats:
    """(n, 3) the velocity wished for, to make for the targets, less the present one."""

    def steer(group: Group, bodies: Bodies, world: World) -> Floats:
        ways = (routes.round_obstacles if routed else routes.straight)(world)
        forces, state = blank_forces(group), (group.rows, bodies, group.traits, targets)

        def approach_chunk(start: int, stop: int) -> None:
            scratch = np.empty(len(ways.corners), np.float32)
            steer_to_targets(start, stop, scratch, *state, how, ways, world.record, forces)

        parallel_for(approach_chunk, len(group))
        return forces

    return group.by_terrain(steer)


class _Paced(Behaviour):
    weight: float = setting(2.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    pace: float = setting(1.0, "The wished speed, as a share of max_speed.", ge=0, le=1)


class Seek(_Paced):
    """Head straight for a target."""

    target: Target = _target((0.0, 0.0, 0.0))
    within: Length | None = setting(None, "Ignore a target further than this.", unit="units")

    routed: ClassVar[bool] = False  # Whether it goes round obstacles.

    def applies_to(self, group: Group) -> bool:
        return not isinstance(self.target, str) or len(group.locate(self.target).points) > 0

    def force(self, group: Group) -> Floats:
        return approach(group, group.locate(self.target), self._how(), self.routed)

    def _how(self) -> Approach:
        return Approach(self.pace, self.within or math.inf)


class Flee(Seek):
    """Head straight away from a target."""

    def _how(self) -> Approach:
        return super()._how()._replace(pace=-self.pace)


class Arrive(Seek):
    """Seek, and slow to a stop on the target."""

    slowing: Length = setting(8.0, "The distance at which it starts to slow.", unit="units")

    def _how(self) -> Approach:
        return super()._how()._replace(slowing=self.slowing, gain=self.weight)


class GoTo(Arrive):
    """Arrive by the shortest way round the obstacles."""

    routed: ClassVar[bool] = True


class Pursue(Seek):
    """Seek where a moving target is going to be."""

    target: Target = _target("prey")
    foresight: Seconds = setting(1.0, "The furthest that it looks ahead.", unit="s")

    def _how(self) -> Approach:
        return super()._how()._replace(foresight=self.foresight)


class Evade(Pursue):
    """Flee where a moving target is going to be."""

    target: Target = _target("threat")

    def _how(self) -> Approach:
        return super()._how()._replace(pace=-self.pace)


class Patrol(_Paced):
    """Visit waypoints in turn, round the obstacles, and start again."""

    waypoints: tuple[Point, ...] = setting(..., "The places.", min_length=1, max_length=1000)
    reach: Length = setting(1.5, "How near counts as a visit.", unit="units")
    stagger: bool = setting(False, "Start different Orns at different waypoints.")

    @property
    def visits(self) -> Column:
        """How many waypoints each Orn has reached. Patrols of one route share it."""
        return VISITS.of(f"{crc32(np.array(self.waypoints, '<f8').tobytes()):x}")

    def force(self, group: Group) -> Floats:
        points, world, column = np.array(self.waypoints, np.float32), group.world, self.visits
        first, visits = group.id if self.stagger else 0, group.get(column)
        offsets = world.shortest(points[(first + visits) % len(points)] - group.position)
        visits += np.linalg.norm(offsets * world.free, axis=1) < self.reach
        group.set(column, visits)
        index = np.zeros(len(group.bodies.id), np.int32)
        index[group.rows] = (first + visits) % len(points)
        targets = Targets(points, 0 * points, index, np.zeros(0, np.float32))
        return approach(group, targets, Approach(self.pace), routed=True)


# Circling a target, as a bait ball mills round a diver.


_CLOSING, _GAIN = 1.0, 2.0  # 1/s: the wished speed for each unit of gap, and how fast it is reached


class Orbit(Behaviour):
    """Keep to a hollow ball round a target, or to a ring in a plane, and circle in it."""

    target: Target = setting((0.0, 0.0, 0.0), "A point, or any other target.")
    radius: Length = setting(8.0, "To the middle of the ball's wall.", unit="units")
    thickness: Length = setting(2.0, "Of that wall, within which it is free.", unit="units")
    swirl: Point = setting(
        (0.0, 0.0, 0.0),
        "A push anticlockwise about this axis, as strong as it is long.",
        unit="units/s²",
    )

    def force(self, group: Group) -> Floats:
        offset = group.offset_to(self.target)
        distance = np.linalg.norm(offset, axis=1, keepdims=True)
        inward = offset / np.maximum(distance, 1e-9)  # zero where there is no target
        closing = (group.velocity * inward).sum(axis=1, keepdims=True)
        gap, half = distance - self.radius, self.thickness / 2
        top = group.trait("motion", "max_speed")[:, None]
        wished = np.clip((gap - gap.clip(-half, half)) * _CLOSING, -top, top)
        around = (group.velocity**2).sum(axis=1, keepdims=True) - closing**2
        centripetal = around / np.maximum(distance, self.radius)
        swirl = np.cross(inward, np.array(self.swirl, np.float32))
        return inward * (centripetal + (wished - closing) * _GAIN) + swirl
