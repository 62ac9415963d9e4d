"""One tick: `step(model, data)`, and its stages: sense, decide, steer, move and settle.

Everyone chooses before anyone acts, and nobody moves until everybody has steered. Python is
called once for each group of Orns, and never once for each Orn.
"""

import numpy as np

from orndroids.base.columns import TRAVELLED
from orndroids.base.frame import Floats
from orndroids.brains.brain import StateChange
from orndroids.brains.ecology import settle_lives
from orndroids.flock.sums import rows_in_order_of_place
from orndroids.orns.data import Data
from orndroids.orns.group import COASTING, Group, everyone
from orndroids.simulation.contacts import keep_apart
from orndroids.simulation.model import Model
from orndroids.simulation.moving import checked_vectors, integrate, spend_budget
from orndroids.simulation.placing import part_bodies
from orndroids.simulation.runner import BoundState, BrainRunner
from orndroids.simulation.turnover import settle_requests
from orndroids.simulation.visitor import make_way
from orndroids.world import sounds

_TICKS_BETWEEN_SORTS = 64
_WORTH_SORTING = 2000  # Fewer Orns than this fit the processor's cache in any order.


def step(model: Model, data: Data, watched: int | None = None) -> dict[str, Floats]:
    """Advance `data`, a fresh `copy`, by one tick.

    Returns the (3,) forces on the Orn whose id is `watched`, by name.
    """
    applied: dict[str, Floats] = {}
    _sense(model, data, watched)
    if len(data.orns):
        groups = _decide(model, data)
        forces = _steer(model, data, groups, applied)
        _move(model, data, forces)
    _settle(model, data)
    data.state.tick += 1
    return applied


def _sense(model: Model, data: Data, watched: int | None) -> None:
    """Fix what there is to be sensed. Each reading is worked out when it is first asked for."""
    state = data.state
    if state.events:
        data.event, state.events = state.events[0], state.events[1:]
    if (state.tick + 1) % _TICKS_BETWEEN_SORTS == 0:
        sort_rows(data)
    if data.orns.special.fading:
        data.orns.fade(model.dt)
    if watched is not None and (row := data.orns.row_of(watched)) is not None:
        data.watched_row = row


def _decide(model: Model, data: Data) -> list[tuple[BoundState, Group]]:
    """Change states, and do their actions. Returns each state that has Orns, with them."""
    if model.deciding_runners:
        _change_states(data, [(runner, runner.choose(data)) for runner in model.deciding_runners])
    groups = []
    for runner in model.runners:
        groups += runner.groups(data)
    for bound, group in groups:
        bound.state.update(group)
    return groups


def _steer(
    model: Model, data: Data, groups: list[tuple[BoundState, Group]], applied: dict[str, Floats]
) -> Floats:
    """(N, 3) everyone's steering force."""
    forces, coasts = None, COASTING.name in data.orns.arrays
    for bound, group in groups:
        wishes = bound.stack.wishes(data, group, applied)
        if len(groups) == len(wishes) == 1 and model.movers_limit_force and not coasts:
            return wishes[0]  # There is no budget to share out.
        if forces is None:
            forces = np.zeros(data.orns.position.shape, np.float32)
        spend_budget(data, group.rows, wishes, forces)
    assert forces is not None  # Every Orn is in some group.
    if coasts:
        forces[data.orns[COASTING]] = 0
    return forces


def _move(model: Model, data: Data, forces: Floats) -> None:
    """Have each mover turn forces into velocities, and then fly everyone for a tick."""
    group = everyone(data)
    if len(model.movers) == 1:
        (mover,) = model.movers.values()
        wished = checked_vectors(mover.velocity(group, forces), group, "mover", mover)
    else:
        wished = _velocities_by_mover(model, group, forces)
    before = integrate(model, data, wished)
    if data.state.visitor:
        make_way(data, before, model.scene.look.scale)
    if model.traits.may_be_solid(data.orns):
        keep_apart(data, before)
    if model.counts_travel:
        drawn_length = group.trait("body", "length") * model.scene.look.scale
        lengths = np.linalg.norm(group.velocity, axis=1) * model.dt / drawn_length
        group.set(TRAVELLED, group.get(TRAVELLED) + lengths)


def _velocities_by_mover(model: Model, group: Group, forces: Floats) -> Floats:
    wished, numbers = np.empty_like(forces), group.trait("motion", "mover")
    for number, mover in model.movers.items():
        moved = group.where(numbers == number)
        if len(moved):
            velocity = mover.velocity(moved, forces.take(moved.rows, axis=0))
            wished[moved.rows] = checked_vectors(velocity, moved, "mover", mover)
    return wished


def _settle(model: Model, data: Data) -> None:
    """Settle meals and bites, and who comes and goes, and let sounds and scents fade."""
    settle_lives(model, data)
    some_need_states = settle_requests(model, data)
    if spent := data.orns.special.lasting_a_tick:
        data.orns.reset(spent)
    if some_need_states:
        assign_first_states(model, data)
    state = data.state
    if len(state.sounds) or len(state.calls):
        in_the_air = np.concatenate([state.sounds, state.calls])
        state.sounds = sounds.fade_sounds(in_the_air, model.dt, model.world)
        state.calls = sounds.SILENCE
    if len(state.scents):
        state.scents = model.scents.spread_and_fade(state.scents, model.dt)


def assign_first_states(model: Model, data: Data) -> None:
    """Put the Orns that have no state yet into their first."""
    data.sense_again()
    _change_states(data, [(runner, runner.first_states(data)) for runner in model.runners])
    part_bodies(data)  # A state may have a radius of its own.


def _change_states(data: Data, chosen: list[tuple[BrainRunner, list[StateChange]]]) -> None:
    """Everyone has chosen before anyone acts, so the order of tribes and states changes nothing."""
    for runner, changes in chosen:
        for change in changes:
            runner.change_state(data, change)


def sort_rows(data: Data) -> None:
    """Put neighbours in space side by side in memory."""
    if len(data.orns) >= _WORTH_SORTING:
        data.orns.keep(rows_in_order_of_place(data))
        data.sense_again()
