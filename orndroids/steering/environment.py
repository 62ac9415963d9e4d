"""Behaviours that answer the environment: obstacles, a roost and the wind."""

import math
from typing import ClassVar

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Length, Point, Seconds, setting
from orndroids.flock.rules import MAX_WEIGHT
from orndroids.jit.compiling import kernel
from orndroids.jit.records import Bodies, Record, record_of
from orndroids.jit.simd import lane, load, store, vec
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import (
    ONE,
    across,
    dot,
    length,
    shortest,
    unit,
)
from orndroids.orns.group import Group
from orndroids.steering.behaviour import Behaviour, blank_forces
from orndroids.world import obstacles
from orndroids.world.space import World


@kernel
def roost(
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
    """Wheel back when beyond the roost's radius, and sink or climb toward its height."""
    for place in range(start, stop):
        row = rows[place]
        offset = shortest(load(centre, 0) - load(bodies.position, row), world)
        level, facing = offset * vec(1, 0, 1), load(bodies.heading, row)
        force = vec(0, max(min(lane(offset, 1) / thickness, ONE), -ONE), 0)
        beyond = length(level) / radius - 1
        if beyond > 0:
            leaving = (1 - dot(unit(level), facing)) / 2
            force += unit(across(unit(level), facing) * vec(1, 0, 1)) * (
                leaving * min(4 * beyond, 1)
            )
        store(forces, place, force)


class AvoidObstacles(Behaviour):
    """Swerve from the first obstacle ahead. Every state with reflexes has it by default."""

    replaces_reflexes: ClassVar[tuple[str, ...]] = ("obstacles",)

    weight: float = setting(30.0, "How strongly.", unit="units/s²", ge=0, le=MAX_WEIGHT)
    priority: int = setting(1, "Above the flock's, so that it is served first.", ge=-100, le=100)
    look_ahead: Seconds = setting(1.2, "How far it looks, in travel time.", unit="s")
    clearance: Length = setting(0.6, "The gap that it aims to leave.", unit="units")

    def force(self, group: Group) -> Floats:
        return group.by_terrain(self._swerve)

    def _swerve(self, group: Group, bodies: Bodies, world: World) -> Floats:
        forces, rule = blank_forces(group), record_of(AvoidObstacles, self)
        state = group.rows, bodies, world.obstacles, rule, world.record
        parallel_for(obstacles.avoid, len(group), *state, forces)
        return forces


class Roost(Behaviour):
    """Stay over a roost: wheel back beyond its radius, and keep near its height."""

    centre: Point = setting((0.0, 0.0, 0.0), "Where it is.", unit="units")
    radius: Length | None = setting(None, "Omitted: half the world's radius.", unit="units")
    thickness: Length | None = setting(
        None, "The height at which the pull back is whole. Omitted: the radius.", unit="units"
    )

    def force(self, group: Group) -> Floats:
        world, forces = group.world, blank_forces(group)
        radius, centre = self.radius or world.radius / 2, np.array([self.centre], np.float32)
        shape = centre, radius, self.thickness or radius, world.record
        parallel_for(roost, len(group), group.rows, group.bodies, *shape, forces)
        return forces


class Wind(Behaviour):
    """A push that is the same everywhere, in gusts."""

    push: Point = setting((1.0, 0.0, 0.0), "Its direction and mean strength.", unit="units/s²")
    gusts: float = setting(0.0, "How far it swings about the mean, as a share.", ge=0, le=10)
    period: float = setting(6.0, "From gust to gust.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        strength = 1 + self.gusts * math.sin(2 * math.pi * group.time / self.period)
        return np.tile(np.array(self.push, np.float32) * strength, (len(group), 1))
