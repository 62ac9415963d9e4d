"""The names by which a scene's expressions know sensors."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from orndroids.core.errors import InputError, suggest
from orndroids.core.settings import normalise_key
from orndroids.sensors import named, readings  # noqa: F401 (defining a sensor registers it)
from orndroids.sensors.sensor import Sensor
from orndroids.tick.targets import VISITOR

_TARGETS = {
    "food": "a ripe morsel in sight",
    "threat": "an Orn in sight of a tribe that it flees, or the cursor's threat close by",
    "prey": "an Orn in sight of a tribe that it chases",
    "mate": "a tribe-mate in sight",
    "lure": "the cursor's lure, while it is held",
    "cursor": "the cursor, while it is in the window",
}
_OF_VISITOR = (
    ("sees_visitor", "Whether someone is there, in the Cube or a headset.", named.Sees),
    ("visitor_distance", "To that visitor's head, else infinite.", named.Distance),
)
Entry = tuple[str, str, Callable[[], Sensor]]  # A name, its meaning, and what makes the sensor.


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

    def entries(self) -> Iterator[Entry]:
        """All of them. Of two with one name, the first counts."""
        for kind, member in Sensor.kinds.items():
            if not any(setting.is_required() for setting in member.model_fields.values()):
                yield kind, (member.__doc__ or "").partition("\n")[0], member
        for name, meaning, sensor, subject in self._of_subjects():
            yield name, meaning, partial(sensor, subject=subject)
        for name in self.own:
            yield name, "", partial(self.own.__getitem__, name)
        # These come last, so that a scene's own "visitor" keeps its meaning.
        for name, meaning, sensor in _OF_VISITOR:
            yield name, meaning, partial(sensor, subject=VISITOR)

    def _of_subjects(self) -> Iterator[tuple[str, str, type[Sensor], str]]:
        yield "light", "The brightest light that no obstacle shades.", named.Level, "light"
        yield "sound", "The loudest sound, faded by distance and time.", named.Level, "sound"
        yield "home_distance", "How far its tribe's home is.", named.Distance, "home"
        for name, thing in _TARGETS.items():
            yield f"sees_{name}", f"Whether there is {thing}.", named.Sees, name
            yield f"{name}_distance", "To the nearest such, else infinite.", named.Distance, name
        for name in self.variables:
            yield name, "An Orn's own number.", named.Variable, name
        for name in self.globals:
            yield name, "The scene's number.", named.Global, name
        for name in self.scents:
            yield name, "The scent's level where it is.", named.Smell, name
        for name in self.places:
            yield f"in_{name}", "Whether it is inside the place.", named.Inside, name
            yield f"{name}_distance", "To the place's centre.", named.Distance, name
        for name in self.tribes:
            yield f"is_{name}", "Whether it is of the tribe.", named.OfTribe, name
            yield f"sees_{name}", "Whether another of the tribe is in sight.", named.Sees, name
            yield f"{name}_distance", "To the nearest other of the tribe.", named.Distance, name
        for name in self.states:
            yield f"is_{name}", "Whether it is in the state.", named.InState, name

    def __getitem__(self, name: str) -> Sensor:
        if name not in self._made:
            wanted = normalise_key(str(name))
            found = (make for known, _, make in self.entries() if normalise_key(known) == wanted)
            if (make := next(found, None)) is None:
                raise InputError(f'there is no sensor "{name}". {suggest(str(name), self)}')
            self._made[name] = make()
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(re.sub("[ -]", "_", name) for name, _, _ in self.entries()))

    def __len__(self) -> int:
        return sum(1 for _ in self)


Sensor.other_names = tuple(name for name in SensorNames() if name not in Sensor.kinds)
