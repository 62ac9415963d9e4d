"""The built-in sensors."""

from typing import ClassVar

import numpy as np

from orndroids.core.columns import Column
from orndroids.core.frame import Floats
from orndroids.core.settings import Length, setting
from orndroids.sensors.sensor import Sensor
from orndroids.tick.group import Group

HUNGER = Column("hunger")
WOUNDS = Column("wounds")  # 1 less the health
HURT = Column("hurt")  # 1 if it took damage in the last tick
ATE = Column("ate")  # 1 if it ate in the last tick
BORN = Column("born", np.int64)  # a tick
ENTERED = Column("entered", np.int64)  # the tick at which it entered its state


class Hunger(Sensor):
    """0 when full, 1 when starving."""

    def read(self, group: Group) -> np.ndarray:
        return group.get(HUNGER)


class Health(Sensor):
    """1 when whole. At 0 it dies."""

    def read(self, group: Group) -> np.ndarray:
        return 1 - group.get(WOUNDS)


class Hurt(Sensor):
    """Whether it took damage in the last tick."""

    def read(self, group: Group) -> np.ndarray:
        return group.get(HURT)


class Ate(Sensor):
    """Whether it ate in the last tick."""

    def read(self, group: Group) -> np.ndarray:
        return group.get(ATE)


class Age(Sensor):
    """Seconds since its birth."""

    def read(self, group: Group) -> np.ndarray:
        return (group.tick - group.get(BORN)) * group.dt


class TimeInState(Sensor):
    """Seconds since it entered its state."""

    live: ClassVar[bool] = True

    def read(self, group: Group) -> np.ndarray:
        return (group.tick - group.get(ENTERED)) * group.dt


class Time(Sensor):
    """Seconds since the start."""

    def read(self, group: Group) -> float:
        return group.time


class Speed(Sensor):
    """Units per second."""

    def read(self, group: Group) -> np.ndarray:
        return np.linalg.norm(group.velocity, axis=1)


class Height(Sensor):
    """Its y."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 1]


class X(Sensor):
    """Its x."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 0]


class Y(Height):
    """The same as `height`."""


class Z(Sensor):
    """Its z."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 2]


class Altitude(Sensor):
    """Its height above the ground or the obstacle below it, else infinite."""

    def read(self, group: Group) -> np.ndarray:
        return group.world.altitude(group.position)


class Grounded(Sensor):
    """Whether it stands, or could stand, on the ground or on top of an obstacle."""

    def read(self, group: Group) -> np.ndarray:
        return is_near_ground(group, gap_below(group, group.position))


def gap_below(group: Group, points: Floats) -> Floats:
    """(n,) how far each Orn, if at its point, would have to sink to stand on the surface."""
    if group.world.flat_axis == 1:
        return np.zeros(len(group), np.float32)
    return group.world.altitude(points) - (0.16 * group.trait("body", "length") + 0.03)


def is_near_ground(group: Group, gap: Floats) -> np.ndarray:
    """(n,) whether each gap is small enough to step down."""
    return gap < 0.3 * group.trait("body", "length")


class NeighbourCount(Sensor):
    """How many tribe-mates are within 3 units. In `sensors`, it takes a `radius`."""

    radius: Length = setting(3.0, "How far it counts.", unit="units")

    def read(self, group: Group) -> np.ndarray:
        return group.neighbours(self.radius).count


class Dt(Sensor):
    """Seconds in a tick."""

    def read(self, group: Group) -> float:
        return group.dt


class Chance(Sensor):
    """A fresh draw between 0 and 1, for each condition in each tick."""

    def read(self, group: Group) -> np.ndarray:
        return group.random(f"chance{group.owner}")
