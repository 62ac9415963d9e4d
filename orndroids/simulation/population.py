"""Putting Orns into the world: at the start, and by hand."""

import numpy as np

from orndroids.base.columns import ID, NO_STATE, POSITION, STATE
from orndroids.base.frame import Frame, Integers
from orndroids.flock.scatter import scatter, throw
from orndroids.flock.tribes import deal_in_turn
from orndroids.formats.trajectory import into_plane
from orndroids.orns.data import Data, GlobalState, Scratch
from orndroids.orns.group import Group, everyone, everyone_by_id
from orndroids.orns.table import Orns
from orndroids.simulation.model import Model
from orndroids.simulation.placing import make_room
from orndroids.simulation.step import assign_first_states, sort_rows
from orndroids.simulation.turnover import add, draw_variables
from orndroids.steering.flock import WANDER


def make_data(model: Model) -> Data:
    """The frozen data at tick 0: the scene's Orns, dealt into their tribes and scattered."""
    state = GlobalState(ripe_at=np.zeros(len(model.food)), scents=model.scents.blank())
    data = Data(model, Orns(), state, Scratch()).copy()
    throw(model, fill_tribes(model, data, np.array(model.scene.counts)), state.scatters)
    after_placing(model, data)
    return data.freeze()


def after_placing(model: Model, data: Data) -> None:
    """Make room for Orns that were put somewhere, and give them states."""
    make_room(model, data, data.orns.rows_of())
    sort_rows(data)
    assign_first_states(model, data)


def scatter_all(model: Model, data: Data) -> None:
    scatter(model, data, everyone(data))
    draw_variables(model, data, everyone(data), model.variables)
    after_placing(model, data)


def place(
    model: Model, data: Data, position: np.ndarray | None, velocity: np.ndarray | None
) -> None:
    """Set everyone's position, velocity or both, from (N, 3) arrays in order of id."""
    group = everyone_by_id(data)
    if position is not None:
        group.set(POSITION, position)
    if velocity is not None:
        group.heading = velocity
        group.velocity = velocity
        group.set(WANDER, 0)
    after_placing(model, data)


def take_places(model: Model, data: Data, frame: Frame) -> None:
    """Make the Orns a frame's individuals, in its tribes too if the scene has as many."""
    orns, turn = data.orns, into_plane(frame.stage.plane, model.world.settings.plane)
    orns.keep(orns.by_id())
    orns.writable(ID)[:] = frame.id
    orns.next_id = int(frame.id.max()) + 1
    as_many = len(frame.stage.tribes) == model.scene.numTribes
    orns.set_tribes(np.arange(len(orns)), frame.tribe if as_many else orns.tribe)
    orns.writable(STATE)[:] = NO_STATE
    everyone_by_id(data).heading = frame.heading @ turn  # Those at rest keep this one.
    place(model, data, frame.position @ turn, frame.velocity @ turn)


def fill_tribes(model: Model, data: Data, counts: Integers) -> Group:
    """Bring the tribes to these counts, changing as few Orns as can be. Returns the new."""
    orns = data.orns
    orns.keep(orns.by_id())

    # The oldest members of each tribe stay in it, as many as it has room for.
    stays = np.zeros(len(orns), bool)
    for tribe, count in enumerate(counts):
        stays[np.flatnonzero(orns.tribe == tribe)[:count]] = True

    # The rest fill the vacancies in other tribes, or else go. New Orns fill any that are left.
    vacancies = deal_in_turn(counts - np.bincount(orns.tribe[stays], minlength=len(counts)))
    converts = np.flatnonzero(~stays)[: len(vacancies)]
    orns.set_tribes(converts, vacancies[: len(converts)])
    orns.writable(STATE)[converts] = NO_STATE
    stays[converts] = True
    orns.keep(np.flatnonzero(stays))
    return add(model, data, vacancies[len(converts) :])
