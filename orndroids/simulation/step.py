"""The stages of a tick: sense, decide, steer, move and settle."""

import numpy as np

from orndroids.base.columns import TRAVELLED
from orndroids.base.frame import Floats
from orndroids.brains.brain import StateChange
from orndroids.brains.ecology import settle_lives
from orndroids.jit.records import Kinematics
from orndroids.jit.threads import parallel_for
from orndroids.orns.data import Tick
from orndroids.orns.group import COASTING, Group
from orndroids.simulation import moving
from orndroids.simulation.model import Model
from orndroids.simulation.runner import BoundState, BrainRunner, checked_vectors, spend
from orndroids.simulation.visitor import make_way
from orndroids.world import sounds
from orndroids.world.space import turn_back_from_meshes

_TICKS_BETWEEN_SORTS = 64
_WORTH_SORTING = 2000  # Fewer Orns than this fit the processor's cache in any order.


def run_tick(model: Model, tick: Tick, watched: int | None) -> dict[str, Floats]:
    """Change `tick` into the next state. Returns the forces on the Orn with the id `watched`."""
    applied: dict[str, Floats] = {}
    if len(tick.orns):
        sense(tick, watched)
        groups = decide(model, tick)
        forces = steer(model, tick, groups, applied)
        move(model, tick, forces)
        settle(model, tick)
    tick.state.tick += 1
    return applied


def sense(tick: Tick, watched: int | None) -> None:
    """Fix what there is to be sensed. Each reading is worked out when it is first asked for."""
    tick.event, tick.state.events = tick.start.event, tick.state.events[1:]
    if tick.state.tick % _TICKS_BETWEEN_SORTS == _TICKS_BETWEEN_SORTS - 1:
        sort_rows(tick)
    tick.orns.fade(tick.constants.dt)
    if watched is not None and (row := tick.orns.row_of(watched)) is not None:
        tick.watched_row = row


def decide(model: Model, tick: Tick) -> list[tuple[BoundState, Group]]:
    """Change states, and do their actions. Returns each state that has Orns, with them."""
    _make(tick, [(runner, runner.choose(tick)) for runner in model.runners])
    groups = [pair for runner in model.runners for pair in runner.groups(tick)]
    for bound, group in groups:
        bound.state.update(group)
    return groups


def steer(
    model: Model, tick: Tick, groups: list[tuple[BoundState, Group]], applied: dict[str, Floats]
) -> Floats:
    """(N, 3) everyone's steering force."""
    forces, coasts = None, COASTING in tick.orns
    for bound, group in groups:
        wishes = bound.stack.wishes(tick, group, applied)
        if len(groups) == len(wishes) == 1 and not coasts and model.movers_limit_force:
            return wishes[0]
        forces = np.zeros_like(tick.orns.position) if forces is None else forces
        spend(group, wishes, forces)
    assert forces is not None  # Every Orn is in some group.
    if coasts:
        forces[tick.orns[COASTING]] = 0
    return forces


def move(model: Model, tick: Tick, forces: Floats) -> None:
    """Have each mover turn forces into velocities, and then fly everyone for a tick."""
    orns, world = tick.orns, tick.world
    wished = _velocities(model, Group(tick, orns.rows_of()), forces)
    before = Kinematics._make(map(orns.arrays.get, Kinematics._fields))
    after = Kinematics._make(map(np.empty_like, before))
    scenery = world.obstacles if world.shapes else None, world.record
    parallel_for(moving.advance, len(wished), before, wished, tick.traits, *scenery, after)
    if world.may_leak:
        turn_back_from_meshes(world, before.position, after)
    orns.replace(after._asdict())
    if tick.state.visitor:
        make_way(tick, before.position, model.scene.look.scale)
    if any(model.scene.stage.models):
        _count_travel(model, Group(tick, orns.rows_of()))


def _count_travel(model: Model, everyone: Group) -> None:
    drawn = everyone.trait("body", "length") * model.scene.look.scale
    lengths = np.linalg.norm(everyone.velocity, axis=1) * everyone.dt / drawn
    everyone.set(TRAVELLED, everyone.get(TRAVELLED) + lengths)


def _velocities(model: Model, everyone: Group, forces: Floats) -> Floats:
    if len(model.movers) == 1:
        (mover,) = model.movers.values()
        return checked_vectors(mover.velocity(everyone, forces), everyone, "mover", mover)
    wished, chosen = np.empty_like(forces), everyone.trait("motion", "mover")
    for number, mover in model.movers.items():
        if len(group := everyone.where(chosen == number)):
            velocity = mover.velocity(group, forces.take(group.rows, axis=0))
            wished[group.rows] = checked_vectors(velocity, group, "mover", mover)
    return wished


def settle(model: Model, tick: Tick) -> None:
    """Settle meals, bites, deaths and births, and let sounds and scents fade."""
    born, state = settle_lives(tick, model.scene.food), tick.state
    tick.orns.reset("tick")
    if born:
        assign_first_states(model, tick)
    if len(state.sounds) or len(state.calls):
        in_the_air = np.vstack([state.sounds, state.calls])
        state.sounds = sounds.faded(in_the_air, tick.constants.dt, tick.world)
        state.calls = sounds.SILENCE
    if len(state.scents):
        state.scents = tick.constants.scents.aged(state.scents, tick.constants.dt)


def assign_first_states(model: Model, tick: Tick) -> None:
    """Put the Orns that have no state yet into their first."""
    tick.sense_again()
    _make(tick, [(runner, runner.first_states(tick)) for runner in model.runners])


def _make(tick: Tick, chosen: list[tuple[BrainRunner, list[StateChange]]]) -> None:
    """Everyone has chosen before anyone acts, so the order of tribes and states changes nothing."""
    for runner, changes in chosen:
        for change in changes:
            runner.make(tick, change)


def sort_rows(tick: Tick) -> None:
    """Put neighbours in space side by side in memory."""
    orns = tick.orns
    if len(orns) >= _WORTH_SORTING:
        table, guess = tick.trait_table, tick.state.nearest_guess
        orns.keep(table.neighbour_sums.grid(tick.bodies, table.rows_for(orns), guess).order)
        tick.sense_again()
