"""Requests to spawn, remove and convert Orns, and the limits on their numbers.

Rows must not move during a tick, so requests wait for its end, where simulation/turnover.py
carries them out. They are part of the data, since a newcomer's first state can make more.
"""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base.columns import Column
from orndroids.base.errors import InputError, notify_once, suggest
from orndroids.base.frame import Integers
from orndroids.orns.table import MAX_ORNS

if TYPE_CHECKING:
    from orndroids.orns.data import Data

REMOVED = Column("removed", bool, resets="tick")
CONVERTED_TO = Column("converted_to", np.int32, initial=-1, resets="tick")

VITALS = "health", "hunger"  # These can be set as a scene's variables are.
USUAL_LIMIT = 10_000  # Of a tribe's population.

Origin = Literal["birth", "action", "program"]  # What asks for newcomers.

# The parts of a row of `GlobalState.newcomers`. They are added in order of TURN, which is mostly
# the spawner's id. VALUES has the vitals and then the variables, with NaN for the usual value.
TURN, TRIBE = 0, 1
POSITION, VELOCITY, HEADING, VALUES = slice(2, 5), slice(5, 8), slice(8, 11), slice(11, None)


def tribe_number(tribe: str | int, names: Sequence[str]) -> int:
    """The number of a tribe that a user gives by name or by number."""
    if isinstance(tribe, Integral) and 0 <= tribe < len(names):
        return int(tribe)
    if not isinstance(tribe, str) or tribe not in names:
        raise InputError(f'There is no tribe "{tribe}". {suggest(str(tribe), names)}')
    return names.index(tribe)


def newcomer_rows(
    data: "Data",
    tribe: ArrayLike,
    position: np.ndarray,
    velocity: np.ndarray,
    variables: Mapping[str, ArrayLike],
) -> np.ndarray:
    """A request for a newcomer at each of (n, 3) positions, heading along its velocity."""
    names = [*VITALS, *data.model.variables]
    rows = np.zeros((len(position), VALUES.start + len(names)))
    rows[:, TRIBE], rows[:, POSITION] = tribe, position
    rows[:, VELOCITY] = velocity * data.model.world.free
    speed = np.linalg.norm(rows[:, VELOCITY], axis=1, keepdims=True)
    np.divide(rows[:, VELOCITY], speed, out=rows[:, HEADING], where=speed > 0)
    rows[:, VALUES] = np.nan
    for name, values in variables.items():
        if name not in names:
            raise InputError(f'A newcomer has no variable "{name}". {suggest(name, names)}')
        if (
            np.shape(values) not in ((), (len(rows),))
            or np.asarray(values).dtype.kind not in "biuf"
        ):
            raise InputError(f"{name} must be one number, or numbers of shape ({len(rows)},).")
        rows[:, VALUES.start + names.index(name)] = values
    return rows


def request_newcomers(data: "Data", rows: np.ndarray) -> None:
    state = data.writable_state()
    state.newcomers = np.vstack([state.newcomers, rows]) if len(state.newcomers) else rows


def those_with_room(data: "Data", tribes: Integers, origin: Origin) -> Integers:
    """The places, among newcomers to these `tribes`, of the first that each tribe has room for.

    The usual limit is there to stop a scene that runs away, so it does not hold a program back.
    A refusal gets a notice, but not for births where the scene has chosen the limit.
    """
    model = data.model
    names, verb = model.tribe_names, "born" if origin == "birth" else "spawned"
    limits = model.traits.records["life"]["max_population"][: len(names)]
    if origin == "program":
        limits = np.where(limits == USUAL_LIMIT, MAX_ORNS, limits)
    if len(data.orns) + len(tribes) <= limits.min():
        return np.arange(len(tribes))
    room = np.maximum(limits - data.orns.counts(len(names)), 0)
    fits = np.ones(len(tribes), bool)
    for tribe in np.flatnonzero(np.bincount(tribes, minlength=len(names)) > room):
        fits[np.flatnonzero(tribes == tribe)[room[tribe] :]] = False
        if origin != "birth" or limits[tribe] == USUAL_LIMIT:
            notify_once(
                f"{names[tribe]}: no more are {verb} beyond {limits[tribe]:,}. "
                "Set life.max_population for another limit."
            )
    # Conversion has no limit, so a tribe that passes its newcomers on would never be full.
    most = min(np.maximum(limits, model.scene.counts).sum(), MAX_ORNS)
    places = np.flatnonzero(fits)
    if len(places) and len(data.orns) + len(places) > most:
        notify_once(
            f"No more are {verb} beyond {most:,} Orns in all, "
            "which is what the tribes' life.max_population allow together."
        )
    return places[: max(most - len(data.orns), 0)]
