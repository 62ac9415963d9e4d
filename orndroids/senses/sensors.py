"""Sensors, which give a number for each Orn: the base class, the built-in ones, and their names."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.columns import Column
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import SOLID_GAP, STANDING_GAP, STANDING_SHARE, Floats
from orndroids.base.registry import AnyOf, Registered
from orndroids.base.settings import Length, normalise_key, setting
from orndroids.orns.group import Group
from orndroids.orns.targets import VISITOR
from orndroids.senses.expressions import Condition, count_tribe_mates, value_of
from orndroids.senses.grammar import PAIR_NAMES, misplaced

HUNGER = Column("hunger")
WOUNDS = Column("wounds")  # 1 less the health
HURT = Column("hurt")  # 1 if it took damage in the last tick
ATE = Column("ate")  # 1 if it ate in the last tick
BORN = Column("born", np.int64)  # a tick
ENTERED = Column("entered", np.int64)  # the tick at which it entered its state

# The targets that have the sensors `sees_NAME` and `NAME_distance`.
_TARGETS = {
    "food": "a ripe morsel in sight",
    "threat": "an Orn in sight of a tribe that it flees, or the cursor's threat close by",
    "prey": "an Orn in sight of a tribe that it chases",
    "mate": "a tribe-mate in sight",
    "lure": "the cursor's lure, while it is held",
    "cursor": "the cursor, while it is in the window",
}


class Sensor(Registered):
    """A number for each Orn. Subclass it, declare any settings as fields, and write `read`.

    Conditions and `group.sense` know it by its class's name in snake_case.

    Examples
    --------
    >>> class FromOrigin(Sensor):
    ...     def read(self, group):
    ...         return np.linalg.norm(group.position, axis=1)
    >>> scene = Scene(captions=["{count(from_origin > 10)} have strayed"])
    """

    # A sensor is handed the Orns as they were at the start of the tick. One that reads only what
    # an Orn's own brain has just done may ask for them as they are.
    live: ClassVar[bool] = False

    def read(self, group: Group) -> ArrayLike:
        """Each Orn's reading.

        Parameters
        ----------
        group
            n Orns, as they were at the start of the tick. It can only be read.

        Returns
        -------
        array_like
            (n,) numbers or truth values, or one for all.

        Examples
        --------
        >>> class Climbing(Sensor):
        ...     def read(self, group):
        ...         return group.velocity[:, 1] > 0
        >>> Climbing().read(group).shape
        (25,)
        """
        raise InputError(f"The sensor {type(self).__name__} needs a read(self, group) method.")


AnySensor = Annotated[Sensor, AnyOf(Sensor)]


# The built-in sensors. The first line of each docstring is shown in the manual.


class Hunger(Sensor):
    """0 when full, 1 when starving."""

    def read(self, group: Group) -> np.ndarray:
        return group.get(HUNGER)


class Health(Sensor):
    """1 when unhurt. At 0 it dies."""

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
    """Its speed, in units per second."""

    def read(self, group: Group) -> np.ndarray:
        x, y, z = np.square(group.velocity).T  # NumPy's norm takes five times as long.
        return np.sqrt(x + y + z)


class X(Sensor):
    """Its position along x."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 0]


class Y(Sensor):
    """Its position along y, which is up."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 1]


class Height(Y):
    """The same as `y`."""


class Z(Sensor):
    """Its position along z."""

    def read(self, group: Group) -> np.ndarray:
        return group.position[:, 2]


class Altitude(Sensor):
    """Its height above the ground or the obstacle below it. Infinite if there is none."""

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
    standing_height = STANDING_SHARE * group.trait("body", "length") + STANDING_GAP
    standing_height = np.maximum(standing_height, group.trait("motion", "radius") + SOLID_GAP)
    return group.world.altitude(points) - standing_height


def is_near_ground(group: Group, gap: Floats) -> np.ndarray:
    """(n,) whether each gap is small enough to step down."""
    return gap < 0.3 * group.trait("body", "length")


class NeighbourCount(Sensor):
    """How many tribe-mates are within 3 units. A scene's `sensors` can give it another `radius`."""

    radius: Length = setting(3.0, "How far it counts.", unit="units")

    def read(self, group: Group) -> np.ndarray:
        return count_tribe_mates(group, self.radius)


class Dt(Sensor):
    """Seconds in a tick."""

    def read(self, group: Group) -> float:
        return group.dt


class Chance(Sensor):
    """A fresh draw between 0 and 1, for each condition in each tick."""

    live: ClassVar[bool] = True  # It needs the asking group itself, which may be of `Spawners`.

    def read(self, group: Group) -> np.ndarray:
        return group.random(f"chance{group.owner}")


# These give way to anything else of the same name, whether a scene's or a user's class. Every
# further built-in sensor belongs here, so that no scene loses a name that it has.
_GIVING_WAY: dict[str, tuple[str, Callable[[Group], ArrayLike]]] = {
    "id": ("Its number, which never changes and is never reused.", lambda group: group.id),
    "tribe": ("Its tribe's number, from 0.", lambda group: group.tribe),
    "vx": ("Its velocity along x.", lambda group: group.velocity[:, 0]),
    "vy": ("Its velocity along y.", lambda group: group.velocity[:, 1]),
    "vz": ("Its velocity along z.", lambda group: group.velocity[:, 2]),
    "pi": ("3.14159…", lambda group: math.pi),
}


class _GivingWay(Sensor):
    listed: ClassVar[bool] = False

    name: str = setting(..., "Which one.")

    def read(self, group: Group) -> ArrayLike:
        return _GIVING_WAY[self.name][1](group)


class _Expression(Sensor):
    listed: ClassVar[bool] = False
    live: ClassVar[bool] = True  # Each of its own sensors reads the start of the tick, or not.

    text: Condition = setting(..., "What `group.sense` was given in place of a name.")

    def read(self, group: Group) -> ArrayLike:
        return value_of(self.text, group)


# Sensors of one named thing: a target, a place, a tribe, a state, a variable or a scent.
# `SensorNames` says what each means.


class _OfSubject(Sensor):
    listed: ClassVar[bool] = False  # Scenes know these by names such as `in_pen`, not as kinds.

    subject: str = setting(..., "The thing's name.")


class _Strength(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.locate(self.subject).reading.take(group.rows)


class _Sees(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.locate(self.subject, in_sight=True).index.take(group.rows) >= 0


class _Distance(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        found = group.locate(self.subject)
        if len(found.reading):  # Sight has measured it already.
            return found.reading.take(group.rows)
        distance = np.linalg.norm(group.offset_to(self.subject), axis=1)
        return np.where(found.index.take(group.rows) >= 0, distance, np.inf)


class _Inside(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.world.is_inside(self.subject, group.position)


class _OfTribe(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.tribe == group.tribe_names.index(self.subject)


class _InState(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.in_state(self.subject)


class _Variable(_OfSubject):
    live: ClassVar[bool] = True

    def read(self, group: Group) -> np.ndarray:
        return group.recall(self.subject)


class _Global(_OfSubject):
    def read(self, group: Group) -> float:
        return group.globals[self.subject]


class _Smell(_OfSubject):
    def read(self, group: Group) -> np.ndarray:
        return group.smell(self.subject)


# The names by which scenes know them.


_Entry = tuple[str, str, Callable[[], Sensor]]  # A name, its meaning, and what makes the sensor.


@dataclass
class SensorNames(Mapping[str, Sensor]):
    """Every sensor of a scene, by its name in any spelling. Each is made when first asked for."""

    own: Mapping[str, Sensor] = field(default_factory=dict)
    variables: Collection[str] = ()
    globals: Collection[str] = ()
    scents: Collection[str] = ()
    places: Collection[str] = ()
    tribes: Collection[str] = ()
    states: Collection[str] = ()
    _made: dict[str, Sensor] = field(default_factory=dict)

    def entries(self) -> Iterator[_Entry]:
        """All of them. Of two with one name, the first counts."""
        taken = set()
        for entry in self._first_entries():
            taken.add(normalise_key(entry[0]))
            yield entry
        for name, (meaning, _) in _GIVING_WAY.items():
            if name not in taken:
                yield name, meaning, partial(_GivingWay, name=name)

    @cached_property
    def pair_names(self) -> tuple[str, ...]:
        """Those of `distance` and its like that no sensor has taken."""
        taken = set(map(normalise_key, self))
        return tuple(name for name in PAIR_NAMES if name not in taken)

    def _first_entries(self) -> Iterator[_Entry]:
        for kind, member in Sensor.kinds.items():
            if not any(setting.is_required() for setting in member.model_fields.values()):
                first_line, _, _ = (member.__doc__ or "").partition("\n")
                yield kind, first_line, member
        for name, meaning, sensor, subject in self._of_subjects():
            yield name, meaning, partial(sensor, subject=subject)
        for name in self.own:
            yield name, "", partial(self.own.__getitem__, name)
        # These come last, so that a scene's own "visitor" keeps its meaning.
        sees, distance = partial(_Sees, subject=VISITOR), partial(_Distance, subject=VISITOR)
        yield "sees_visitor", "Whether someone is there, in the Cube or a headset.", sees
        yield "visitor_distance", "The distance to the visitor's head, or infinity.", distance

    def _of_subjects(self) -> Iterator[tuple[str, str, type[Sensor], str]]:
        yield "light", "The strength of the brightest unshaded light.", _Strength, "light"
        yield "sound", "The strength of the loudest sound that it hears.", _Strength, "sound"
        yield "home_distance", "How far its tribe's home is.", _Distance, "home"
        for name, thing in _TARGETS.items():
            yield f"sees_{name}", f"Whether there is {thing}.", _Sees, name
            meaning = f"The distance to what `sees_{name}` finds. Infinite if it finds nothing."
            yield f"{name}_distance", meaning, _Distance, name
        for name in self.variables:
            yield name, "The Orn's own value of the variable.", _Variable, name
        for name in self.globals:
            yield name, "The value of the global.", _Global, name
        for name in self.scents:
            yield name, "The scent's level where it is.", _Smell, name
        for name in self.places:
            yield f"in_{name}", "Whether it is inside the place.", _Inside, name
            yield f"{name}_distance", "The distance to the place's centre.", _Distance, name
        for name in self.tribes:
            yield f"is_{name}", "Whether it is of the tribe.", _OfTribe, name
            yield f"sees_{name}", "Whether another of the tribe is in sight.", _Sees, name
            yield f"{name}_distance", "How far the tribe's nearest other Orn is.", _Distance, name
        for name in self.states:
            yield f"is_{name}", "Whether it is in the state.", _InState, name

    def __getitem__(self, name: str) -> Sensor:
        if name not in self._made:
            self._made[name] = self._make(str(name))
        return self._made[name]

    def _make(self, name: str) -> Sensor:
        for known, _, make in self.entries():
            if normalise_key(known) == normalise_key(name):
                return make()
        if not name.isidentifier():
            with suppress(ValueError):
                return _Expression(text=name)
        raise InputError(f'there is no sensor "{name}". {misplaced(name) or suggest(name, self)}')

    def __iter__(self) -> Iterator[str]:
        names = [re.sub("[ -]", "_", name) for name, _, _ in self.entries()]
        return iter(dict.fromkeys(names))

    def __len__(self) -> int:
        return sum(1 for _ in self)


# So that a user's class cannot take one of these names.
Sensor.other_names = tuple(name for name in SensorNames() if name not in Sensor.kinds | _GIVING_WAY)
