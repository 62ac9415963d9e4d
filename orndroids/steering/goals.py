"""Behaviours that steer by a place or a thing: toward it, away from it, or round it."""

import math
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from orndroids.core.errors import suggest
from orndroids.core.frame import Floats, Integers
from orndroids.core.settings import Length, Point, Seconds, normalise_key, setting
from orndroids.kernels import goals, solids
from orndroids.kernels.records import tabulate
from orndroids.kernels.threads import share
from orndroids.sensors.surroundings import Landmark
from orndroids.steering.behaviour import MAX_WEIGHT, Behaviour, blank_forces
from orndroids.steering.group import Group

_POINT: TypeAdapter[Point] = TypeAdapter(Point)
_NO_CORNERS = np.zeros((0, 3), np.float32), np.zeros((0, 0), np.float32)


def _read_target(given: Any) -> Any:
    if not isinstance(given, str):
        return _POINT.validate_python(given)
    if normalise_key(given) not in get_args(Landmark):
        raise ValueError(f'"{given}" is no target. {suggest(given, get_args(Landmark))}')
    return normalise_key(given)


Target = Annotated[
    Landmark | Point, PlainValidator(_read_target, Landmark | Point), PlainSerializer(lambda it: it)
]


def _target(default: Any) -> Any:
    return setting(default, f"A point, or the nearest: {', '.join(get_args(Landmark))}.")


def _approach(start: int, stop: int, corners: int, *arguments: Any) -> None:
    goals.approach(start, stop, np.empty(corners, np.float32), *arguments)


class _Approach(Behaviour):
    """The wished velocity less the present one."""

    weight: float = setting(2.0, "How fast it comes round.", unit="1/s", ge=0, le=MAX_WEIGHT)
    pace: float = setting(1.0, "The wished speed, as a share of max_speed.", ge=0, le=1)

    def _steer(
        self,
        group: Group,
        points: Floats,
        velocity: Floats,
        index: Integers,
        *,
        away: bool = False,
        within: float = math.inf,
        slowing: float = 0.0,
        foresight: float = 0.0,
        routed: bool = False,
    ) -> Floats:
        orns, world, forces = group.orns, group.around.world, blank_forces(group)
        routes = world.routes if routed else (world.solids, *_NO_CORNERS)
        share(
            _approach,
            len(group),
            *(len(routes[1]), group.rows, orns.position, orns.velocity, orns.tribe),
            *(group.around.table, points, velocity, index),
            *(-self.pace if away else self.pace, within, slowing, foresight),
            *(routes, world.record, forces),
        )
        return forces


class Seek(_Approach):
    """Head straight for a target."""

    target: Target = _target((0.0, 0.0, 0.0))
    within: Length | None = setting(None, "Ignore a target further than this.", unit="units")

    def force(self, group: Group) -> Floats:
        if isinstance(self.target, str):
            points, velocity, index, _ = group.around.sighting(self.target)
        else:
            points = np.array([self.target], np.float32)
            velocity, index = 0 * points, np.zeros(len(group.orns), np.int32)
        within = self.within or math.inf
        return self._steer(group, points, velocity, index, within=within, **self._manner())

    def _manner(self) -> dict[str, Any]:
        return {}


class Flee(Seek):
    """Head straight away from a target."""

    def _manner(self) -> dict[str, Any]:
        return {"away": True}


class Arrive(Seek):
    """Seek, and slow to a stop on the target."""

    slowing: Length = setting(8.0, "The distance at which it starts to slow.", unit="units")

    def _manner(self) -> dict[str, Any]:
        return {"slowing": self.slowing}


class GoTo(Arrive):
    """Arrive by the shortest way round the obstacles."""

    def _manner(self) -> dict[str, Any]:
        return {"slowing": self.slowing, "routed": True}


class Pursue(Seek):
    """Seek where a moving target is going to be."""

    target: Target = _target("prey")
    foresight: Seconds = setting(1.0, "The furthest that it looks ahead.", unit="s")

    def _manner(self) -> dict[str, Any]:
        return {"foresight": self.foresight}


class Evade(Pursue):
    """Flee where a moving target is going to be."""

    target: Target = _target("threat")

    def _manner(self) -> dict[str, Any]:
        return {"foresight": self.foresight, "away": True}


class Patrol(_Approach):
    """Visit waypoints in turn, round the obstacles, and start again."""

    waypoints: tuple[Point, ...] = setting(..., "The places.", min_length=1, max_length=1000)
    reach: Length = setting(1.5, "How near counts as a visit.", unit="units")
    stagger: bool = setting(False, "Start different Orns at different waypoints.")

    def force(self, group: Group) -> Floats:
        points, world = np.array(self.waypoints, np.float32), group.around.world
        visits = group.orns.column(f"visits {hash(self.waypoints):x}", np.int32)
        first = group.id if self.stagger else 0
        offsets = world.shortest(
            points[(first + visits[group.rows]) % len(points)] - group.position
        )
        visits[group.rows] += np.linalg.norm(offsets * world.free, axis=1) < self.reach
        index = np.zeros(len(group.orns), np.int32)
        index[group.rows] = (first + visits[group.rows]) % len(points)
        return self._steer(group, points, 0 * points, index, routed=True)


class AvoidObstacles(Behaviour):
    """Swerve from the first obstacle ahead. Every state with reflexes has it by default."""

    weight: float = setting(30.0, "How strongly.", unit="units/s²", ge=0, le=MAX_WEIGHT)
    priority: int = setting(1, "Above the flock's, so that it is served first.", ge=-100, le=100)
    look_ahead: Seconds = setting(1.2, "How far it looks, in travel time.", unit="s")
    clearance: Length = setting(0.6, "The gap that it aims to leave.", unit="units")

    def force(self, group: Group) -> Floats:
        orns, world, forces = group.orns, group.around.world, blank_forces(group)
        columns = group.rows, orns.position, orns.velocity, orns.heading
        rule = tabulate(AvoidObstacles, [self])[0]
        share(solids.avoid, len(group), *columns, world.solids, rule, world.record, forces)
        return forces


class Roost(Behaviour):
    """Stay over a roost: wheel back beyond its radius, and keep near its height."""

    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length | None = setting(None, "Omitted: half the world's radius.", unit="units")
    thickness: Length | None = setting(
        None, "The height at which the pull back is whole. Omitted: the radius.", unit="units"
    )

    def force(self, group: Group) -> Floats:
        orns, world, forces = group.orns, group.around.world, blank_forces(group)
        radius, centre = self.radius or world.radius / 2, np.array([self.centre], np.float32)
        shape = centre, radius, self.thickness or radius, world.record
        share(goals.roost, len(group), group.rows, orns.position, orns.heading, *shape, forces)
        return forces


class Wind(Behaviour):
    """A push that is the same everywhere, in gusts."""

    push: Point = setting((1.0, 0.0, 0.0), "Its direction and mean strength.", unit="units/s²")
    gusts: float = setting(0.0, "How far it swings about the mean, as a share.", ge=0, le=10)
    period: float = setting(6.0, "From gust to gust.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        strength = 1 + self.gusts * math.sin(2 * math.pi * group.time / self.period)
        return np.tile(np.array(self.push, np.float32) * strength, (len(group), 1))
