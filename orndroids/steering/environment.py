"""Behaviours that respond to the environment: obstacles, a roost and the wind."""

import math
from typing import ClassVar

import numpy as np

from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Point, Seconds, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import inline, kernel
from orndroids.jit.records import Bodies, Record, TraitRows
from orndroids.jit.simd import Vec, lane, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
    ONE,
    TINY,
    across,
    dot,
    f32,
    length,
    shortest,
    to_the_right,
    traits_of,
    unit,
)
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.world.convex import BOX, first_hit, from_centre, surface
from orndroids.world.meshes import mesh_hit
from orndroids.world.obstacles import Obstacles
from orndroids.world.routes import SHALLOW, cast, is_open, lifted
from orndroids.world.space import World

# The offset to the nearest point that a behaviour steers each Orn to in this tick, or zero.
_AIM = Column("aim", shape=(3,), resets="tick")
_ON_COURSE = 1 - math.cos(math.radians(20))  # Within this angle of its goal, an Orn holds its line.
_BRISK = 4.0  # units/s. Slower than this, one with a goal in view needs less of a swerve.


def head_for(group: Group, offsets: Floats) -> None:
    """Tell `AvoidObstacles` the (n, 3) offsets to the Orns' goals, so that it lets them get there.

    An offset of zero means no goal. Of several goals in one tick, the nearest counts.
    """
    if group.world.shapes:
        _keep_nearest(group.rows, np.ascontiguousarray(offsets, np.float32), group.writable(_AIM))


@kernel
def _keep_nearest(rows: Integers, offsets: Floats, aims: Floats) -> None:
    for place, row in enumerate(rows):
        new, old = length(load(offsets, place)), length(load(aims, row))
        if new > 0 and (old == 0 or new < old):
            store(aims, row, load(offsets, place))


class AvoidObstacles(Behaviour):
    """Swerve from the first obstacle ahead. Every state with reflexes has it by default.

    It never keeps an Orn from a goal that is in view, however near a surface that is.

    Examples
    --------
    >>> wary = AvoidObstacles(look_ahead=2, clearance=1)
    >>> scene = Scene(obstacles=[{"shape": "box"}], steering=["flock", wary])
    """

    replaces_reflexes: ClassVar[tuple[str, ...]] = ("obstacles",)

    weight: float = setting(30.0, "How strongly.", unit="units/s²", ge=0, le=MAX_WEIGHT)
    priority: int = setting(1, "Above the flock's, so it gets max_force first.", ge=-100, le=100)
    look_ahead: Seconds = setting(1.2, "How far it looks, in travel time.", unit="s")
    clearance: Length = setting(0.6, "The gap that it aims to leave.", unit="units")

    def force(self, group: Group) -> Floats:
        return group.by_terrain(self._avoid)

    def _avoid(self, group: Group, bodies: Bodies, world: World) -> Floats:
        forces = blank_forces(group)
        parallel_for(
            _avoid_obstacles,
            len(forces),
            group.rows,
            bodies,
            group.traits,
            group.get(_AIM),
            world.obstacles,
            self.look_ahead,
            self.clearance,
            world.record,
            forces,
        )
        return forces


@kernel
def _avoid_obstacles(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    traits: TraitRows,
    aims: Floats,
    obstacles: Obstacles,
    look_ahead: float,
    clearance: float,
    world: Record,
    forces: Floats,
) -> None:
    """Steer from the first surface ahead, but leave open the way to a goal that is in view."""
    for place in range(start, stop):
        row = rows[place]
        here, facing = load(bodies.position, row), load(bodies.heading, row)
        motion, speed = traits_of(traits, row).motion, length(load(bodies.velocity, row))
        reach, padding = speed * f32(look_ahead) + f32(clearance), motion.radius + f32(clearance)
        swerve, aim = _swerve(obstacles, here, facing, reach, padding, world), load(aims, place)
        store(forces, place, swerve)
        if dot(swerve, swerve) == 0 or dot(aim, aim) == 0:
            continue
        fitted = lifted(obstacles, here, aim, float(motion.radius), world)
        if length(fitted - aim) < SHALLOW + motion.radius:
            aim = fitted
        gap = _gap_along(obstacles, here, aim, float(motion.radius), clearance, world)
        if gap < 0:
            continue
        # The swerve fades as it slows, nears its goal, or comes to face it.
        pace, facing_goal = speed / motion.max_speed, dot(facing, unit(aim))
        share = min(length(aim) / reach, 1) ** 2 * min((1 - facing_goal) / _ON_COURSE, 1)
        share *= min(speed / _BRISK, 1) ** 2
        force = swerve * share
        # What is left looks no further than the goal, and for no wider a gap than the way has.
        reach = min(reach, length(aim))
        travelled, normal = cast(obstacles, here, facing * reach, motion.radius + gap, world)
        if dot(normal, normal) != 0:
            urgency = (1 - share) * pace * (1 - travelled / (reach + TINY)) ** 2
            force += (unit(aim) - facing - normal * dot(facing, normal)) * urgency
        store(forces, place, force)


@inline
def _gap_along(
    obstacles: Obstacles, here: Vec, aim: Vec, radius: float, clearance: float, world: Record
) -> float:
    """Roughly the gap, up to `clearance`, that the way to a goal leaves. -1 if there is no way."""
    for share in (1.0, 0.3, 0.0):
        if is_open(obstacles, here, aim, radius + share * clearance, world):
            return share * clearance
    return -1.0


@inline
def _swerve(
    obstacles: Obstacles, here: Vec, facing: Vec, reach: float, padding: float, world: Record
) -> Vec:
    """Along and away from the first surface ahead, harder the nearer it is."""
    convex, meshes = obstacles
    travelled, which = first_hit(convex, here, facing, reach, padding, world)
    travelled, normal = mesh_hit(meshes, here, facing, travelled, padding, world)
    along = across(facing, normal)
    if which >= 0 and dot(normal, normal) == 0:  # No mesh comes before the convex obstacle.
        obstacle, hit = convex[which], here + facing * travelled
        normal = surface(obstacle, hit, world)[1]
        along = across(facing, normal)
        # Favour a box's nearer edge, or a goal behind would hold it here.
        if obstacle.shape == BOX:
            along += unit(across(from_centre(obstacle, hit, world), normal))
    if dot(normal, normal) == 0:
        return vec(0, 0, 0)
    along = unit(along) if length(along) > 1e-3 else to_the_right(facing, world)
    if travelled == 0:  # Wedged between two surfaces, it would be sent from each into the other.
        _, other = cast(obstacles, here, along * padding, padding, world)
        if dot(along, other) < -0.5:
            along = other
    return (along + normal * -dot(facing, normal)) * (1 - travelled / reach) ** 2


class Roost(Behaviour):
    """Stay over a roost: wheel back beyond its radius, and keep near its height.

    Examples
    --------
    >>> scene = Scene(steering=["flock", Roost(centre=(0, 5, 0), radius=12, weight=4)])
    """

    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length | None = setting(None, "Omitted: half the world's radius.", unit="units")
    thickness: Length | None = setting(
        None, "The height at which it pulls back in full. Omitted: the radius.", unit="units"
    )

    def force(self, group: Group) -> Floats:
        radius = self.radius or group.world.radius / 2
        forces = blank_forces(group)
        parallel_for(
            _keep_to_roost,
            len(group),
            group.rows,
            group.bodies,
            np.array([self.centre], np.float32),
            radius,
            self.thickness or radius,
            group.world.record,
            forces,
        )
        return forces


@kernel
def _keep_to_roost(
    start: int,
    stop: int,
    rows: Integers,
    bodies: Bodies,
    centre: Floats,
    radius: float,
    thickness: float,
    world: Record,
    forces: Floats,
) -> None:
    """Sink or climb toward the roost's height. Beyond its radius, turn back without slowing."""
    for place in range(start, stop):
        row = rows[place]
        offset = shortest(load(centre, 0) - load(bodies.position, row), world)
        level, facing = offset * vec(1, 0, 1), load(bodies.heading, row)
        force = vec(0, max(min(lane(offset, 1) / thickness, ONE), -ONE), 0)
        beyond = length(level) / radius - 1
        if beyond > 0:
            leaving = (1 - dot(unit(level), facing)) / 2
            sideways = unit(across(unit(level), facing) * vec(1, 0, 1))
            force += sideways * (leaving * min(4 * beyond, 1))
        store(forces, place, force)


class Wind(Behaviour):
    """A push that is the same everywhere, in gusts.

    Examples
    --------
    >>> scene = Scene(steering=["flock", Wind(push=(3, 0, 0), gusts=0.5)])
    """

    push: Point = setting((1.0, 0.0, 0.0), "Its direction and mean strength.", unit="units/s²")
    gusts: float = setting(0.0, "How far it swings about the mean, as a share.", ge=0, le=10)
    period: float = setting(6.0, "The time from gust to gust.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        strength = 1 + self.gusts * math.sin(2 * math.pi * group.time / self.period)
        return np.tile(np.array(self.push, np.float32) * strength, (len(group), 1))
