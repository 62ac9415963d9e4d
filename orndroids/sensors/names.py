"""The names by which a scene's conditions know sensors."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np

from orndroids.core.errors import InputError, suggest
from orndroids.core.settings import normalise_key
from orndroids.sensors import readings  # noqa: F401 (defining a sensor registers it)
from orndroids.sensors.sensor import Sensor
from orndroids.tick.group import Group

_TARGETS = {
    "food": "the nearest ripe morsel in sight",
    "threat": "the nearest Orn in sight of a tribe that it flees",
    "prey": "the nearest Orn in sight of a tribe that it chases",
    "mate": "the nearest tribe-mate in sight",
    "lure": "the lure, while the user holds it",
    "cursor": "the cursor, while it is in the window",
}
Entry = tuple[str, str, Callable[[], Sensor]]  # A name, its meaning, and what makes the sensor.


class _OfTarget(Sensor):
    target: str


class _Level(_OfTarget):
    def read(self, group: Group) -> np.ndarray:
        return group.locate(self.target).reading.take(group.rows)


class _Sees(_OfTarget):
    def read(self, group: Group) -> np.ndarray:
        return group.locate(self.target).index.take(group.rows) >= 0


class _Distance(_OfTarget):
    def read(self, group: Group) -> np.ndarray:
        found = group.locate(self.target)
        if len(found.reading) and self.target not in ("light", "sound"):
            return found.reading.take(group.rows)
        distance = np.linalg.norm(group.offset_to(self.target), axis=1)
        return np.where(found.index.take(group.rows) >= 0, distance, np.inf)


class SensorNames(Mapping[str, Sensor]):
    """Every sensor of a scene, by its name in any spelling. Each is made when first asked for."""

    def __init__(self) -> None:
        self._made: dict[str, Sensor] = {}

    def entries(self) -> Iterator[Entry]:
        """All of them. Of two with one name, the first counts."""
        for kind, member in Sensor.kinds.items():
            yield kind, (member.__doc__ or "").partition("\n")[0], member
        yield (
            "light",
            "The brightest light that no obstacle shades.",
            partial(_Level, target="light"),
        )
        yield (
            "sound",
            "The loudest sound, faded by distance and time.",
            partial(_Level, target="sound"),
        )
        yield "home_distance", "How far its tribe's home is.", partial(_Distance, target="home")
        for target, thing in _TARGETS.items():
            yield f"sees_{target}", f"Whether there is {thing}.", partial(_Sees, target=target)
            yield (
                f"{target}_distance",
                f"To {thing}, else infinite.",
                partial(_Distance, target=target),
            )

    def __getitem__(self, name: str) -> Sensor:
        if name not in self._made:
            wanted = normalise_key(str(name))
            found = (make for known, _, make in self.entries() if normalise_key(known) == wanted)
            if (make := next(found, None)) is None:
                raise InputError(f'there is no sensor "{name}". {suggest(str(name), self)}')
            self._made[name] = make()
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for name, _, _ in self.entries()))

    def __len__(self) -> int:
        return sum(1 for _ in self)
