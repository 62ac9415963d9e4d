"""Finding the nearest thing in sight, and the strongest light or sound."""

from typing import NamedTuple

import numpy as np

from orndroids.frame import Floats, Integers
from orndroids.kernels import senses
from orndroids.kernels.threads import share
from orndroids.orns import Orns
from orndroids.settings import Length, Settings, setting
from orndroids.world import World


class Senses(Settings):
    """How well a tribe sees food, threats, prey and mates. Obstacles block the view."""

    sight: Length = setting(10.0, "How far it sees.", unit="units", slider=(1, 40))
    field_of_view: float = setting(300.0, "How wide it sees.", unit="°", gt=0, le=360)


class Sighting(NamedTuple):
    """For each Orn, which of some points it attends to (-1 for none), and a reading of it."""

    points: Floats
    velocity: Floats
    index: Integers  # type: ignore[assignment]
    reading: Floats  # The distance of what is seen, or the level of light or sound.


def look(
    orns: Orns,
    table: np.ndarray,
    world: World,
    searches: list[tuple[Integers, Integers]],
    food: Floats | None = None,
) -> Sighting:
    """Each search is the rows that look, and the rows they look for: of `food`, or else of Orns."""
    points = orns.position if food is None else food
    found = np.full(len(orns), -1, np.int32)
    distance = np.full(len(orns), np.inf, np.float32)
    for lookers, sought in searches:
        if not (len(lookers) and len(sought)):
            continue
        # Cells pay only when there are many on both sides.
        side = max(int(min(len(sought) / 4, len(lookers)) ** (1 / world.dimensions)), 1)
        cells = np.zeros(1, senses.CELLS)[0], np.zeros(side**world.dimensions + 2, np.int64)
        order = np.empty_like(sought)
        senses.sort_into_cells(points, sought, side, world.record, *cells, order)
        share(
            senses.see_nearest,
            len(lookers),
            *(lookers, orns.position, orns.heading, orns.tribe, table),
            *(points, food is None, *cells, order),
            *(world.solids, world.record, found, distance),
        )
    return Sighting(points, orns.velocity if food is None else 0 * food, found, distance)


def receive(orns: Orns, world: World, sources: np.ndarray, shaded: bool) -> Sighting:
    """The strongest of some `sources`, which are rows of x, y, z, strength and carry."""
    points, strength, carry = (
        np.ascontiguousarray(part, np.float32)
        for part in (sources[:, :3], sources[:, 3], sources[:, 4])
    )
    strongest, level = np.full(len(orns), -1, np.int32), np.zeros(len(orns), np.float32)
    if len(sources):
        solids = world.solids if shaded else world.solids[:0]
        arguments = orns.position, points, strength, carry, solids, world.record
        share(senses.receive, len(orns), *arguments, strongest, level)
    return Sighting(points, 0 * points, strongest, level)
