"""Finding the nearest thing in sight, and the strongest light or sound."""

import numpy as np

from orndroids.core.distribution import VariedSettings
from orndroids.core.frame import Floats, Integers
from orndroids.core.settings import Length, setting
from orndroids.kernels import sight
from orndroids.kernels.arguments import Bodies, Targets, TraitRows
from orndroids.kernels.simd import LANES
from orndroids.kernels.threads import parallel_for
from orndroids.world.space import NO_OBSTACLES, World


class Senses(VariedSettings):
    """How well a tribe sees food, threats, prey and mates. Obstacles block the view."""

    sight: Length = setting(10.0, "How far it sees.", unit="units", slider=(1, 40), varies=True)
    field_of_view: float = setting(300.0, "How wide it sees.", unit="°", gt=0, le=360, varies=True)


def nearest_in_sight(
    bodies: Bodies,
    traits: TraitRows,
    world: World,
    searches: list[tuple[Integers, Integers]],
    food: Floats | None = None,
    hidden: bool = True,
) -> Targets:
    """The nearest Orn, or morsel of `food`, that each Orn sees.

    A search pairs the rows that look with the rows that they look for. Without `hidden`,
    obstacles hide nothing.
    """
    count = len(bodies.id)
    points, velocity = (bodies.position, bodies.velocity) if food is None else (food, 0 * food)
    seen = Targets(points, velocity, np.full(count, -1, np.int32), np.full(count, np.inf, "f4"))
    for lookers, sought in searches:
        if not (len(lookers) and len(sought)):
            continue
        # Cells pay only when there are many on both sides.
        side = int((min(len(sought), len(lookers)) / 4) ** (1 / world.dimensions))
        cells = sight.Cells(sight.ONE_CELL, np.array([0, len(sought)]), sought)
        if side > 1:
            starts = np.zeros(side**world.dimensions + 2, np.int64)
            cells = sight.Cells(sight.ONE_CELL.copy(), starts, np.empty_like(sought))
            sight.sort_into_cells(points, sought, side, world.record, cells)
        scene = cells, world.obstacles if hidden else NO_OBSTACLES, world.record
        parallel_for(
            sight.see_nearest, len(lookers), lookers, bodies, traits, food is None, *scene, seen
        )
    return seen


def strongest(position: Floats, world: World, sources: np.ndarray, shaded: bool) -> Targets:
    """The strongest of some `sources`, which are rows of x, y, z, strength and carry."""
    sources, count = sources.astype(np.float32), len(position)
    packs = -(-count // LANES)
    lanes = np.zeros((5, packs * LANES), np.float32)
    lanes[:3, :count] = position.T
    obstacles = world.obstacles if shaded else NO_OBSTACLES
    parallel_for(sight.receive, packs, lanes, sources, obstacles, world.record, grain=1024)
    points = sources[:, :3].copy()
    return Targets(points, 0 * points, lanes[3, :count].astype(np.int32), lanes[4, :count])
