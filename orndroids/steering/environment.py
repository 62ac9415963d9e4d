"""Behaviours that answer the environment: obstacles, a roost and the wind."""

import math
from typing import ClassVar

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import Length, Point, Seconds, setting
from orndroids.kernels import goals, obstacles
from orndroids.kernels.arguments import Bodies
from orndroids.kernels.records import record_of
from orndroids.kernels.threads import parallel_for
from orndroids.steering.behaviour import MAX_WEIGHT, Behaviour, blank_forces
from orndroids.tick.group import Group
from orndroids.world.space import World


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
        parallel_for(goals.roost, len(group), group.rows, group.bodies, *shape, forces)
        return forces


class Wind(Behaviour):
    """A push that is the same everywhere, in gusts."""

    push: Point = setting((1.0, 0.0, 0.0), "Its direction and mean strength.", unit="units/s²")
    gusts: float = setting(0.0, "How far it swings about the mean, as a share.", ge=0, le=10)
    period: float = setting(6.0, "From gust to gust.", unit="s", ge=0.01, le=1e6)

    def force(self, group: Group) -> Floats:
        strength = 1 + self.gusts * math.sin(2 * math.pi * group.time / self.period)
        return np.tile(np.array(self.push, np.float32) * strength, (len(group), 1))
