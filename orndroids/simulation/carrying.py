"""Fitting the data to a new model, when the scene changes in mid-flight."""

import numpy as np

from orndroids.base.columns import HEADING, NO_STATE, ORIENTATION, POSITION, STATE, VELOCITY
from orndroids.base.frame import Integers
from orndroids.base.orientation import from_heading
from orndroids.flock.scatter import throw
from orndroids.jit.vectors import JUST_UNDER
from orndroids.orns.data import NO_NEWCOMERS, Data
from orndroids.orns.group import everyone
from orndroids.orns.requests import CONVERTED_TO
from orndroids.senses.sensors import BORN, ENTERED
from orndroids.simulation.model import Model
from orndroids.simulation.placing import fit_to_world, follow_obstacles
from orndroids.simulation.population import after_placing, fill_tribes
from orndroids.simulation.step import assign_first_states
from orndroids.simulation.turnover import draw_variables


def carry_over(model: Model, data: Data, old: Model) -> None:
    """Fit the data that flew under an `old` model to this one."""
    _carry_clocks(model, data, old)
    _carry_named_state(model, data, old)
    _carry_requests(model, data, old)
    _carry_states(model, data, old)
    _carry_positions(model, data, old)
    recounted = model.scene.counts != old.scene.counts
    if recounted:
        throw(model, fill_tribes(model, data, _new_counts(model, data, old)), data.state.scatters)
    _limit_speeds(data)
    follow_obstacles(model, data, old)
    if recounted:
        after_placing(model, data)
    else:
        assign_first_states(model, data)


def carry_over_if_needed(model: Model, data: Data, old: Model) -> None:
    """As `carry_over`, but only what must be done. A timeline may call it in every tick."""
    if _layout_of_data(old) != _layout_of_data(model):
        carry_over(model, data, old)
        return
    if model.world.period != old.world.period:
        fit_to_world(model, data)
    if model.world.shapes != old.world.shapes:
        follow_obstacles(model, data, old)


def _layout_of_data(model: Model) -> tuple[object, ...]:
    """All of a model that decides what its data holds."""
    scene, scents = model.scene, model.scents
    named = scene.variables, list(scene.globals), scents.names, scents.shape
    world = scene.world.plane, scene.world.edges
    return model.numbering, named, scene.counts, scene.food.count, world


def _new_counts(model: Model, data: Data, old: Model) -> Integers:
    """How many each tribe should now have. It may have gained or lost Orns since it was counted.

    One whose count has been changed gets that many, but raising it never takes any away.
    """
    scene = model.scene
    counts, living = np.array(scene.counts), data.orns.counts(old.scene.numTribes)
    for tribe, (name, before) in enumerate(zip(old.tribe_names, old.scene.counts, strict=True)):
        if tribe >= scene.numTribes or name != model.tribe_names[tribe]:
            continue
        rise = counts[tribe] - before
        takes_the_rest = scene.numB == old.scene.numB and scene.all_tribes[tribe].count is None
        if rise == 0:
            counts[tribe] = living[tribe]
        elif takes_the_rest:  # The change was to another tribe, so this one's dead stay dead.
            counts[tribe] = living[tribe] + rise if rise > 0 else min(counts[tribe], living[tribe])
        elif rise > 0:
            counts[tribe] = max(counts[tribe], living[tribe])
    return counts


def _carry_requests(model: Model, data: Data, old: Model) -> None:
    """Waiting requests give tribes and variables by number, so they lapse if those change."""
    if (model.tribe_names, list(model.variables)) != (old.tribe_names, list(old.variables)):
        data.state.newcomers = NO_NEWCOMERS
        if CONVERTED_TO in data.orns:
            data.orns.reset([CONVERTED_TO])


def _carry_clocks(model: Model, data: Data, old: Model) -> None:
    """Ages and times in states are counted in ticks, and must keep their seconds."""
    faster, tick = model.scene.tick_rate / old.scene.tick_rate, data.state.tick
    if faster != 1:
        for column in (BORN, ENTERED):
            data.orns.writable(column)[:] = tick - np.rint((tick - data.orns[column]) * faster)


def _carry_named_state(model: Model, data: Data, old: Model) -> None:
    """Keep the food, scents, globals and variables that the new scene also has."""
    orns, state = data.orns, data.state
    if model.scene.food.count != len(state.ripe_at):
        state.ripe_at = np.zeros(model.scene.food.count)
    levels = model.scents.blank()
    for level, name in zip(levels, model.scents.names, strict=True):
        if name in old.scents.names and old.scents.shape[1:] == level.shape:
            level[:] = state.scents[old.scents.names.index(name)]
    state.scents = levels
    state.globals = {name: value for name, value in state.globals.items() if name in model.globals}
    for name, column in model.variables.items():  # Only newcomers get a new first value.
        held = orns.columns.get(column.name) or old.variables.get(name)
        if held and not held.shape:
            orns[column] = orns[held].copy()
        elif not held:
            draw_variables(model, data, everyone(data), [name])


def _carry_states(model: Model, data: Data, old: Model) -> None:
    """Each Orn keeps its state where its new brain has one of that name."""
    tribes = max(old.scene.numTribes, model.scene.numTribes)
    renumbered = np.full((tribes, len(old.states) + 1), NO_STATE)  # The last is for no state.
    for runner in model.runners:
        by_path = {bound.path: number for number, bound in runner.states.items()}
        numbers = [by_path.get(bound.path, NO_STATE) for bound in old.states]
        renumbered[list(runner.tribes), :-1] = numbers
    data.orns.writable(STATE)[:] = renumbered[data.orns.tribe, data.orns.state]


def _carry_positions(model: Model, data: Data, old: Model) -> None:
    """Shrink the flock into a smaller world, and lay it in a new plane."""
    orns, world = data.orns, model.world
    if world.settings.edges != "open" and len(orns):
        norm = np.inf if world.period else 2
        furthest = np.linalg.norm(orns.position * world.free, norm, axis=1).max()
        if furthest > world.radius:
            orns.writable(POSITION)[:] *= 0.95 * world.radius / furthest
    fit_to_world(model, data)
    if world.flat_axis not in (None, old.world.flat_axis):
        # The tiny part gives a direction to one who was heading straight out of the plane.
        heading = (orns.heading * world.free + np.array([1e-9, 0, 0])).astype(np.float32)
        orns[HEADING] = heading / np.linalg.norm(heading, axis=1, keepdims=True)
        orns[ORIENTATION] = from_heading(orns.heading, world.settings.plane)


def _limit_speeds(data: Data) -> None:
    top = everyone(data).trait("motion", "max_speed")
    speed = np.linalg.norm(data.orns.velocity, axis=1)
    too_fast = speed > top
    if too_fast.any():
        slowing = top[too_fast] * JUST_UNDER / speed[too_fast]
        data.orns.writable(VELOCITY)[too_fast] *= slowing[:, None]
