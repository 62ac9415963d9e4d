"""The sensors that conditions read, by name. Each gives a number for every row asked about."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from orndroids.core import rng
from orndroids.core.frame import Integers
from orndroids.sensors.surroundings import Landmark, Surroundings

Read = Callable[[Surroundings, Integers], np.ndarray]


class Sensor(NamedTuple):
    sentence: str
    read: Read


def _column(name: str) -> Read:
    return lambda around, rows: around.orns.column(name).take(rows)


def _seconds_since(name: str) -> Read:
    def read(around: Surroundings, rows: Integers) -> np.ndarray:
        return (around.now.tick - around.orns.column(name, np.int64).take(rows)) * around.dt

    return read


def _reading(what: Landmark) -> Read:
    return lambda around, rows: around.sighting(what).reading.take(rows)


def _sees(what: Landmark) -> Read:
    return lambda around, rows: around.sighting(what).index.take(rows) >= 0


_IN_SIGHT: dict[Landmark, str] = {
    "food": "ripe morsel",
    "threat": "Orn of a tribe that it flees",
    "prey": "Orn of a tribe that it chases",
    "mate": "tribe-mate",
}

SENSORS = {
    "hunger": Sensor("0 when full, 1 when starving.", _column("hunger")),
    "health": Sensor(
        "1 when whole. At 0 it dies.", lambda around, rows: 1 - _column("wounds")(around, rows)
    ),
    "hurt": Sensor("Whether it took damage in the last tick.", _column("hurt")),
    "ate": Sensor("Whether it ate in the last tick.", _column("ate")),
    "age": Sensor("Seconds since its birth.", _seconds_since("born")),
    "time_in_state": Sensor("Seconds since it entered its state.", _seconds_since("entered")),
    "time": Sensor(
        "Seconds since the start.", lambda around, rows: np.full(len(rows), around.time)
    ),
    "speed": Sensor(
        "Units per second.", lambda around, rows: np.linalg.norm(around.orns.velocity[rows], axis=1)
    ),
    "height": Sensor("Its y.", lambda around, rows: around.orns.position[rows, 1]),
    "chance": Sensor(
        "A fresh draw between 0 and 1 each tick.",
        lambda around, rows: rng.uniform(around.stream("chance"), around.orns.id[rows])[0],
    ),
    "light": Sensor("The brightest lamp that no obstacle shades.", _reading("light")),
    "sound": Sensor("The loudest sound, faded by distance and time.", _reading("sound")),
    "home_distance": Sensor("How far its tribe's home is.", _reading("home")),
    **{
        f"sees_{what}": Sensor(f"Whether any {thing} is in sight.", _sees(what))
        for what, thing in _IN_SIGHT.items()
    },
    **{
        f"{what}_distance": Sensor(
            f"To the nearest {thing} in sight, else infinite.", _reading(what)
        )
        for what, thing in _IN_SIGHT.items()
    },
}
