"""What `Group.neighbours` asks for, checked, and turned into searches for flock/neighbours.py."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Integers
from orndroids.base.settings import MAX_LENGTH, MIN_LENGTH
from orndroids.flock.neighbours import Neighbours, Sense, find_neighbours
from orndroids.orns.data import Data


def neighbours_of(
    data: Data,
    rows: Integers,
    sense: Sense,
    radius: float | None,
    nearest: int | None,
    tribes: str | Sequence[str],
) -> Neighbours:
    """The neighbours of the Orns in some rows. `sense` reads a sensor for everyone."""
    if radius is None and nearest is None:
        raise InputError("group.neighbours needs radius=, nearest= or both.")
    bodies = data.start.bodies
    if radius is not None:
        if not (isinstance(radius, Real) and radius > 0):
            raise InputError(f"group.neighbours needs one radius above 0, not {radius!r}.")
        radius = min(max(float(radius), MIN_LENGTH / 100), 1e3 * MAX_LENGTH)
    if nearest is not None:
        if not (isinstance(nearest, Integral) and nearest > 0):
            message = f"group.neighbours needs a whole nearest above 0, not {nearest!r}."
            raise InputError(message)
        nearest = min(int(nearest), len(bodies.id))

    # Tribes that count the same tribes share one search.
    counted, own, searches = _counted(data, tribes), data.orns.tribe.take(rows), []
    for wanted in np.unique(counted, axis=0):
        places = np.flatnonzero((counted == wanted).all(axis=1).take(own))
        if len(places):
            searches.append((places, wanted.take(bodies.tribe)))
    return find_neighbours(bodies, data.model.world, sense, rows, searches, radius, nearest)


def _counted(data: Data, tribes: str | Sequence[str]) -> np.ndarray:
    """(tribes, tribes) whether the row's tribe counts the column's."""
    names, table = data.model.tribe_names, data.model.traits
    own = table.relations == "own"
    sets = {"own": own, "others": ~own, "all": np.ones_like(own), "mates": own | table.joins}
    if isinstance(tribes, str) and tribes in sets:
        return sets[tribes]
    listed = [tribes] if isinstance(tribes, str) else list(tribes)
    for name in listed:
        if name not in names:
            fix = suggest(str(name), [*names, *sets])
            raise InputError(f'There is no tribe "{name}". {fix}')
    return np.tile([name in listed for name in names], (len(names), 1))
