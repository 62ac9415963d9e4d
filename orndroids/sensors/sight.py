"""Finding the nearest thing in sight, and the strongest light or sound."""

from typing import NamedTuple

import numpy as np

from orndroids.core.frame import Floats, Integers
from orndroids.core.orns import Orns
from orndroids.core.settings import Length, Settings, setting
from orndroids.kernels import senses
from orndroids.kernels.simd import LANES
from orndroids.kernels.threads import share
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
        side = int((min(len(sought), len(lookers)) / 4) ** (1 / world.dimensions))
        cells, starts, order = senses.ONE_CELL, np.array([0, len(sought)]), sought
        if side > 1:
            cells, order = cells.copy(), np.empty_like(sought)
            starts = np.zeros(side**world.dimensions + 2, np.int64)
            senses.sort_into_cells(points, sought, side, world.record, cells, starts, order)
        share(
            senses.see_nearest,
            len(lookers),
            *(lookers, orns.position, orns.heading, orns.tribe, table),
            *(points, food is None, cells, starts, order),
            *(world.solids, world.record, found, distance),
        )
    return Sighting(points, orns.velocity if food is None else 0 * food, found, distance)


def receive(orns: Orns, world: World, sources: np.ndarray, shaded: bool) -> Sighting:
    """The strongest of some `sources`, which are rows of x, y, z, strength and carry."""
    sources, count = sources.astype(np.float32), len(orns)
    packs = -(-count // LANES)
    lanes = np.zeros((5, packs * LANES), np.float32)
    lanes[:3, :count] = orns.position.T
    solids = world.solids if shaded else world.solids[:0]
    share(senses.receive, packs, lanes, sources, solids, world.record, grain=1024)
    points = sources[:, :3].copy()
    return Sighting(points, 0 * points, lanes[3, :count].astype(np.int32), lanes[4, :count])
