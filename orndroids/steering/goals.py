"""Behaviours that steer toward a target, or away from one."""

import math
from typing import Annotated, Any, ClassVar
from zlib import crc32

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from orndroids.core.columns import Column
from orndroids.core.frame import Floats
from orndroids.core.settings import Length, Point, Reference, Seconds, normalise_key, setting
from orndroids.kernels import goals
from orndroids.kernels.arguments import Bodies, Targets
from orndroids.kernels.goals import Approach
from orndroids.kernels.threads import parallel_for
from orndroids.steering.behaviour import MAX_WEIGHT, Behaviour, blank_forces
from orndroids.tick.group import Group
from orndroids.tick.targets import FINDERS, VISITOR
from orndroids.world import routes
from orndroids.world.space import World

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
            goals.approach(start, stop, scratch, *state, how, ways, world.record, forces)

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
