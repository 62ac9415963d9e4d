"""The contract of a sensor."""

from typing import Annotated, ClassVar

from numpy.typing import ArrayLike

from orndroids.core.errors import InputError
from orndroids.core.registry import AnyOf, Registered
from orndroids.tick.group import Group


class Sensor(Registered):
    """A number for each Orn. Subclass it, declare any settings as fields, and write `read`.

    Conditions and `group.sense` know it by its class's name in snake_case.
    """

    # A sensor is handed the Orns as they were at the start of the tick. One that reads only what
    # an Orn's own brain has just done may ask for them as they are.
    live: ClassVar[bool] = False

    def read(self, group: Group) -> ArrayLike:
        """(n,) numbers or truth values, or one for all."""
        raise InputError(f"The sensor {type(self).__name__} needs a read(self, group) method.")


AnySensor = Annotated[Sensor, AnyOf(Sensor)]
