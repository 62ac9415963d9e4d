"""The built-in sensors."""

from typing import ClassVar

import numpy as np

from orndroids.core.columns import Column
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

    def read(self, group: Group) -> np.ndarray:
        return np.full(len(group), group.time)


class Speed(Sensor):
    """Units per second."""

    def read(self, group: Group) -> np.ndarray:
        return np.linalg.norm(group.velocity, axis=1)


class Height(Sensor):
    """Its y."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 1]


class Chance(Sensor):
    """A fresh draw between 0 and 1, for each condition in each tick."""

    def read(self, group: Group) -> np.ndarray:
        return group.random(f"chance{group.owner}")
