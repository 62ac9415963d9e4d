"""Sensors of one named thing: a target, a place, a tribe, a state, a variable or a scent."""

from typing import ClassVar

import numpy as np

from orndroids.core.settings import setting
from orndroids.sensors.sensor import Sensor
from orndroids.tick.group import Group


class _OfSubject(Sensor):
    listed: ClassVar[bool] = False  # Scenes know these by names such as `in_pen`, not as kinds.

    subject: str = setting(..., "The thing's name.")


class Level(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.locate(self.subject).reading.take(group.rows)


class Sees(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.locate(self.subject, in_sight=True).index.take(group.rows) >= 0


class Distance(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        found = group.locate(self.subject)
        if len(found.reading):
            return found.reading.take(group.rows)
        distance = np.linalg.norm(group.offset_to(self.subject), axis=1)
        return np.where(found.index.take(group.rows) >= 0, distance, np.inf)


class Inside(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.world.is_inside(self.subject, group.position)


class OfTribe(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.tribe == group.tribe_names.index(self.subject)


class InState(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.in_state(self.subject)


class Variable(_OfSubject):
    live: ClassVar[bool] = True

    def read(self, group: Group) -> np.ndarray:
        return group.recall(self.subject)


class Global(_OfSubject):
    def read(self, group: Group) -> float:
        return group.globals[self.subject]


class Smell(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.smell(self.subject)
