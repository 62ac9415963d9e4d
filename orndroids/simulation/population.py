"""Putting Orns into the world: at the start, by hand, and when the scene changes in mid-flight."""

import numpy as np

from orndroids.base.columns import HEADING, ID, NO_STATE, ORIENTATION, POSITION, STATE, VELOCITY
from orndroids.base.frame import Frame
from orndroids.base.orientation import from_heading
from orndroids.flock.scatter import scatter, throw
from orndroids.flock.tribes import deal_in_turn
from orndroids.formats.trajectory import into_plane
from orndroids.jit.records import Kinematics
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import JUST_UNDER
from orndroids.orns.data import Data, GlobalState, Scratch
from orndroids.orns.group import Group, everyone, everyone_by_id
from orndroids.orns.table import Orns
from orndroids.senses.sensors import BORN, ENTERED, HUNGER
from orndroids.simulation.model import Model
from orndroids.simulation.step import assign_first_states, sort_rows
from orndroids.steering.flock import WANDER
from orndroids.world import obstacles
from orndroids.world.space import free_from_meshes


def make_data(model: Model) -> Data:
    """The frozen data at tick 0: the scene's Orns, dealt into their tribes and scattered."""
    state = GlobalState(ripe_at=np.zeros(len(model.food)), scents=model.scents.blank())
    data = Data(model, Orns(), state, Scratch()).copy()
    throw(model, _fill_tribes(model, data), state.scatters)
    _after_placing(model, data)
    return data.freeze()


def scatter_all(model: Model, data: Data) -> None:
    scatter(model, data, everyone(data))
    _after_placing(model, data)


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
    _after_placing(model, data)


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


def _fill_tribes(model: Model, data: Data) -> Group:
    """Bring the tribes to the scene's counts, changing as few Orns as can be. Returns the new."""
    orns, counts = data.orns, np.array(model.scene.counts)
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
    added = Group(data, orns.add(vacancies[len(converts) :]))

    if added.tick:
        added.set(BORN, added.tick)
    # Appetites start apart, or a tribe would all turn hungry on the same tick.
    gets_hungry = model.traits.scenes_records["life"]["hunger_rate"].take(added.tribe) > 0
    if gets_hungry.any():
        added.set(HUNGER, np.where(gets_hungry, added.random("appetite") / 2, 0))
    return added


def _after_placing(model: Model, data: Data) -> None:
    """Lift Orns that were put somewhere out of any obstacle, and give them states."""
    _fit_to_world(model, data)
    orns, world = data.orns, model.world
    if world.shapes:
        placed = Kinematics(*(orns.writable(orns.columns[name]) for name in Kinematics._fields))
        parallel_for(obstacles.lift_out, len(orns), placed, world.convex, world.record)
        _leave_meshes(model, data)
        orns[ORIENTATION] = from_heading(orns.heading, world.settings.plane)
    sort_rows(data)
    assign_first_states(model, data)


def _fit_to_world(model: Model, data: Data) -> None:
    """Bring everyone into the world's plane, and into its cube if it wraps."""
    orns, world = data.orns, model.world
    orns[POSITION] = world.shortest(orns.position * world.free)
    orns[VELOCITY] = orns.velocity * world.free


def _leave_meshes(model: Model, data: Data) -> None:
    """A convex obstacle pushes out whoever is in it at every tick, but a mesh only bars the way."""
    if model.world.obstacles.meshes:
        free_from_meshes(model.world, data.orns.writable(POSITION))


# Changing the model in mid-flight.


def carry_over(model: Model, data: Data, old: Model) -> None:
    """Fit the data that flew under an `old` model to this one."""
    _carry_clocks(model, data, old)
    _carry_named_state(model, data, old)
    _carry_states(model, data, old)
    _carry_positions(model, data, old)
    recounted = model.scene.counts != old.scene.counts
    if recounted:
        throw(model, _fill_tribes(model, data), data.state.scatters)
    _limit_speeds(data)
    if recounted:
        _after_placing(model, data)
    else:
        _leave_meshes(model, data)
        assign_first_states(model, data)


def carry_over_if_needed(model: Model, data: Data, old: Model) -> None:
    """As `carry_over`, but only what must be done. A timeline may call it in every tick."""
    if _layout_of_data(old) != _layout_of_data(model):
        carry_over(model, data, old)
    elif model.world.period != old.world.period:
        _fit_to_world(model, data)
    if model.world.shapes != old.world.shapes:
        _leave_meshes(model, data)


def _layout_of_data(model: Model) -> tuple[object, ...]:
    """All of a model that decides what its data holds."""
    scene, scents = model.scene, model.scents
    named = scene.variables, list(scene.globals), scents.names, scents.shape
    world = scene.world.plane, scene.world.edges
    return model.numbering, named, scene.counts, scene.food.count, world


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
    _fit_to_world(model, data)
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
