"""Some Orns, seen as arrays: what every behaviour, action and state is handed."""

from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core import rng
from orndroids.core.errors import InputError, suggest
from orndroids.core.frame import Floats, Integers
from orndroids.sensors.readings import SENSORS
from orndroids.sensors.surroundings import Landmark, Surroundings


def _column(name: str, sentence: str) -> Any:
    return property(lambda group: group.orns.columns[name].take(group.rows, axis=0), doc=sentence)


class Group:
    """`len(group)` Orns. Arrays read from it are copies, with a row for each of them."""

    tribe: Integers = _column("tribe", "(n,)")
    id: Integers = _column("id", "(n,)")

    def __init__(self, around: Surroundings, rows: Integers) -> None:
        self.around, self.orns, self.rows = around, around.orns, rows

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def position(self) -> Floats:
        """(n, 3). Assign to it to move them outright."""
        return self.orns.position.take(self.rows, axis=0)

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self.orns.position[self.rows] = self.around.world.shortest(self._vectors(value, "position"))

    @property
    def velocity(self) -> Floats:
        """(n, 3). Assign to it to set the velocity outright."""
        return self.orns.velocity.take(self.rows, axis=0)

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self.orns.velocity[self.rows] = self._vectors(value, "velocity")

    @property
    def heading(self) -> Floats:
        """(n, 3) unit vectors. Assign to it to turn outright, keeping the speed."""
        return self.orns.heading.take(self.rows, axis=0)

    @heading.setter
    def heading(self, value: ArrayLike) -> None:
        wished = self._vectors(value, "heading")
        length = np.linalg.norm(wished, axis=1, keepdims=True)
        heading = np.divide(wished, length, out=self.heading, where=length > 0)
        self.orns.heading[self.rows] = heading
        self.velocity = heading * np.linalg.norm(self.velocity, axis=1, keepdims=True)

    @property
    def time(self) -> float:
        """Seconds since the start."""
        return self.around.time

    @property
    def dt(self) -> float:
        """Seconds in a tick."""
        return self.around.dt

    @property
    def event(self) -> str | None:
        """The event that this tick delivers."""
        return self.around.event

    def where(self, mask: ArrayLike) -> "Group":
        """Those for whom `mask` is true."""
        mask = np.asarray(mask, bool)
        if mask.shape != self.rows.shape:
            mask = np.broadcast_to(mask, len(self))
        return Group(self.around, self.rows.take(mask.nonzero()[0]))  # Quicker than rows[mask].

    def trait(self, section: str, key: str) -> np.ndarray:
        """(n,) each Orn's value of a setting, such as `trait("motion", "max_speed")`."""
        return self.around.table[section][key].take(self.tribe)

    def sense(self, sensor: str) -> np.ndarray:
        """(n,) readings of a sensor, such as "hunger" or "threat_distance"."""
        if sensor not in SENSORS:
            raise InputError(f'There is no sensor "{sensor}". {suggest(sensor, SENSORS)}')
        return SENSORS[sensor].read(self.around, self.rows)

    def offset_to(self, what: Landmark) -> Floats:
        """(n, 3) from each Orn to its nearest "food", "threat" and so on, or zero if none."""
        if what not in get_args(Landmark):
            raise InputError(f'"{what}" cannot be found. {suggest(what, get_args(Landmark))}')
        sighting = self.around.sighting(what)
        index, offsets = sighting.index[self.rows], np.zeros((len(self), 3), np.float32)
        offsets[index >= 0] = sighting.points[index[index >= 0]] - self.position[index >= 0]
        return self.around.world.shortest(offsets)

    def random(self, purpose: str) -> np.ndarray:
        """(n,) draws in [0, 1), fixed by the seed, the purpose, the tick and each id."""
        return rng.uniform(self.around.stream(purpose), self.id)[0]

    def random_directions(self, purpose: str) -> Floats:
        """(n, 3) unit vectors, in the plane if the world is flat."""
        return rng.directions(self.around.stream(purpose), self.id, self.around.world.flat_axis)

    def recall(self, name: str, width: int | None = None) -> np.ndarray:
        """(n,) or (n, width) numbers that each Orn keeps, zero at first. Snapshots hold them."""
        shape = () if width is None else (width,)
        return self.orns.column(f"memory {name}", np.float64, shape).take(self.rows, axis=0)

    def remember(self, name: str, values: ArrayLike) -> None:
        """Set what `recall` gives."""
        self.orns.column(f"memory {name}", np.float64, np.shape(values)[1:])[self.rows] = values

    def _vectors(self, value: ArrayLike, name: str) -> np.ndarray:
        vectors = np.asarray(value, float)
        if vectors.shape not in ((), (3,), (len(self), 3)) or not (abs(vectors) < 1e15).all():
            raise InputError(f"{name} must be finite numbers of shape ({len(self)}, 3).")
        return np.broadcast_to(vectors, (len(self), 3)) * self.around.world.free
