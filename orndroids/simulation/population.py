"""Putting Orns into the world: at the start, at a scatter, and when the scene changes."""

import math

import numpy as np

from orndroids.base import rng
from orndroids.base.columns import HEADING, ID, NO_STATE, ORIENTATION, POSITION, STATE, VELOCITY
from orndroids.base.frame import Frame, Integers
from orndroids.base.orientation import from_heading
from orndroids.formats.trajectory import into_plane
from orndroids.jit.records import Kinematics
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import JUST_UNDER
from orndroids.orns.data import Tick
from orndroids.orns.group import Group
from orndroids.senses.sensors import BORN, ENTERED, HUNGER
from orndroids.simulation.model import Model
from orndroids.simulation.step import assign_first_states, sort_rows
from orndroids.steering.flock import WANDER
from orndroids.world import obstacles
from orndroids.world.space import free_from_meshes


def populate(model: Model, tick: Tick) -> None:
    """Bring the tribes to the scene's counts, and scatter the newcomers."""
    _scatter(model, Group(tick, _deal(model, tick)), tick.state.scatters)
    _after_placing(model, tick)


def scatter_all(model: Model, tick: Tick) -> None:
    """Draw everyone's position and velocity afresh. Variables and scents start again too."""
    tick.state.scatters += 1
    tick.state.globals, tick.state.scents = {}, model.constants.scents.blank()
    for column in model.constants.variables.values():
        tick.orns[column] = column.blank(len(tick.orns))
    tick.orns.reset("scatter")
    _scatter(model, Group(tick, tick.orns.rows_of()), tick.state.scatters)
    _after_placing(model, tick)


def place(
    model: Model, tick: Tick, position: np.ndarray | None = None, velocity: np.ndarray | None = None
) -> None:
    """Set everyone's position, velocity or both, from (N, 3) arrays in order of id."""
    everyone = Group(tick, tick.orns.by_id())
    if position is not None:
        everyone.set(POSITION, position)
    if velocity is not None:
        everyone.heading = velocity
        everyone.velocity = velocity
        everyone.set(WANDER, 0)
    _after_placing(model, tick)


def take_places(model: Model, tick: Tick, frame: Frame) -> None:
    """Make the Orns a frame's individuals, in its tribes too if the scene has as many."""
    orns, turn = tick.orns, into_plane(frame.stage.plane, tick.world.settings.plane)
    orns.keep(orns.by_id())
    own = len(frame.stage.tribes) == model.scene.numTribes
    orns.writable(ID)[:], orns.next_id = frame.id, int(frame.id.max()) + 1
    orns.set_tribes(np.arange(len(orns)), frame.tribe if own else orns.tribe)
    orns.writable(STATE)[:] = NO_STATE
    Group(tick, orns.by_id()).heading = frame.heading @ turn  # It stands for those at rest.
    place(model, tick, frame.position @ turn, frame.velocity @ turn)


def carry_over(old: Model, new: Model, tick: Tick) -> None:
    """Fit the state that flew under one model to another."""
    orns, state, world = tick.orns, tick.state, tick.world
    if (faster := new.scene.tick_rate / old.scene.tick_rate) != 1:  # Times keep their seconds.
        for column in (BORN, ENTERED):
            orns.writable(column)[:] = state.tick - np.rint((state.tick - orns[column]) * faster)
    if new.scene.food.count != len(state.ripe_at):
        state.ripe_at = np.zeros(new.scene.food.count)
    levels, kept = new.constants.scents.blank(), old.constants.scents
    for level, name in zip(levels, new.constants.scents.names, strict=True):
        if name in kept.names and kept.shape[1:] == level.shape:
            level[:] = state.scents[kept.names.index(name)]
    state.scents = levels
    state.globals = {k: v for k, v in state.globals.items() if k in new.scene.globals}
    for name, column in new.constants.variables.items():  # Only newcomers get a new first value.
        held = orns.columns.get(column.name) or old.constants.variables.get(name)
        if held and not held.shape:
            orns[column] = orns[held].copy()

    # Each Orn keeps its state where its new brain has one of that name.
    renumbered = np.full((old.scene.numTribes + new.scene.numTribes, len(old.states) + 1), NO_STATE)
    for runner in new.runners:
        by_path = {bound.path: number for number, bound in runner.states.items()}
        renumbered[list(runner.tribes), :-1] = [by_path.get(b.path, NO_STATE) for b in old.states]
    orns.writable(STATE)[:] = renumbered[orns.tribe, orns.state]

    if world.settings.edges != "open" and len(orns):
        norm = np.inf if world.period else 2
        furthest = np.linalg.norm(orns.position * world.free, norm, axis=1).max()
        if furthest > world.radius:
            orns.writable(POSITION)[:] *= 0.95 * world.radius / furthest
    _fit_to_world(tick, turned=world.flat_axis != old.constants.world.flat_axis)
    if new.scene.counts != old.scene.counts:
        _scatter(new, Group(tick, _deal(new, tick)), state.scatters)
    top = Group(tick, orns.rows_of()).trait("motion", "max_speed")
    speed = np.linalg.norm(orns.velocity, axis=1)
    if (fast := speed > top).any():
        orns.writable(VELOCITY)[fast] *= (top * JUST_UNDER / np.maximum(speed, top))[fast, None]
    if new.scene.counts != old.scene.counts:
        _after_placing(new, tick)
    else:
        _leave_meshes(tick)
        assign_first_states(new, tick)


def ease_over(old: Model, new: Model, tick: Tick) -> None:
    """As `carry_over`, for a timeline, whose eases mostly leave the Orns nothing to be done."""
    if _shape_of_state(old) != _shape_of_state(new):
        carry_over(old, new, tick)
    elif tick.world.period != old.constants.world.period:
        _fit_to_world(tick)
    if tick.world.shapes != old.constants.world.shapes:
        _leave_meshes(tick)


def _leave_meshes(tick: Tick) -> None:
    """A convex obstacle pushes out whoever is in it at every tick, but a mesh only bars the way."""
    if tick.world.obstacles.meshes:
        free_from_meshes(tick.world, tick.orns.writable(POSITION))


def _shape_of_state(model: Model) -> tuple[object, ...]:
    scene, scents = model.scene, model.constants.scents
    named = scene.variables, [*scene.globals], scents.names, scents.shape
    world = scene.world.plane, scene.world.edges
    return model.numbering, named, scene.counts, scene.food.count, world


def _deal(model: Model, tick: Tick) -> Integers:
    """Bring the tribes to the scene's counts, changing as few Orns as can be. Returns new rows."""
    orns, counts = tick.orns, np.array(model.scene.counts)
    orns.keep(orns.by_id())
    place_in_tribe = np.zeros(len(orns), int)
    for tribe in np.unique(orns.tribe):
        place_in_tribe[orns.tribe == tribe] = np.arange(np.count_nonzero(orns.tribe == tribe))
    stays = place_in_tribe < np.append(counts, 0)[np.minimum(orns.tribe, len(counts))]

    # One Orn to each tribe in turn, for as long as it has room.
    room = counts - np.bincount(orns.tribe[stays], minlength=len(counts))
    turns = np.concatenate([np.arange(free) for free in room])
    vacancies = np.repeat(np.arange(len(counts)), room)[np.argsort(turns, kind="stable")]
    converts = np.flatnonzero(~stays)[: len(vacancies)]
    orns.set_tribes(converts, vacancies[: len(converts)])
    orns.writable(STATE)[converts], stays[converts] = NO_STATE, True
    orns.keep(np.flatnonzero(stays))
    added = Group(tick, orns.add(vacancies[len(converts) :]))

    if added.tick:
        added.set(BORN, added.tick)
    # Appetites start apart, or a tribe would all turn hungry on the same tick.
    if (appetite := (model.constants.traits.records["life"]["hunger_rate"] > 0)[added.tribe]).any():
        added.set(HUNGER, appetite * added.random("appetite") / 2)
    return added.rows


def _scatter(model: Model, group: Group, scatters: int) -> None:
    """Draw these Orns' positions and velocities."""
    world, settings, draw = group.world, group.world.settings, f"scatter {scatters}"
    if settings.start == "uniform":
        group.set(POSITION, world.anywhere(group.stream(f"{draw} place"), group.id))
    else:
        room = len(group.bodies.id) / math.pi
        radius = settings.start_spacing * (
            math.cbrt(0.75 * room) if world.dimensions == 3 else room**0.5
        )
        squash = 1.0
        if settings.start == "sheet" and world.dimensions == 3:  # Six Orns deep at its middle.
            squash = min(3 * settings.start_spacing / radius, 1)
        radius = min(radius / squash**0.5, 0.85 * world.radius if world.soft else math.inf)
        ball = world.in_ball(group.stream(f"{draw} place"), group.id, radius)
        group.set(POSITION, ball * np.array([1, squash**1.5, 1], np.float32))

    for number, tribe in enumerate(model.scene.tribes):
        if tribe.spawn and len(own := group.where(group.tribe == number)):
            stream = group.stream(f"{draw} place")
            own.set(POSITION, world.within(world.places[tribe.spawn], stream, own.id))

    heading = group.random_directions(f"{draw} heading")
    if settings.start in ("aligned", "sheet"):
        shared = rng.directions(group.stream(draw), np.zeros(1, int), world.flat_axis or 1)
        heading = shared + 0.2 * heading
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
    pace, movers = group.random(draw), group.trait("motion", "mover")
    for number, mover in model.movers.items():
        low, high = mover.start_speed
        pace[movers == number] = low + (high - low) * pace[movers == number]
    group.set(HEADING, heading)
    group.set(ORIENTATION, from_heading(heading, settings.plane))
    group.set(VELOCITY, heading * (pace * group.trait("motion", "max_speed") * JUST_UNDER)[:, None])


def _fit_to_world(tick: Tick, turned: bool = False) -> None:
    """Bring everyone into the world's plane and cube. If the plane has `turned`, their headings."""
    orns, world = tick.orns, tick.world
    orns[POSITION] = world.shortest(orns.position * world.free)
    orns[VELOCITY] = orns.velocity * world.free
    if turned and world.flat_axis is not None:
        heading = (orns.heading * world.free + np.array([1e-9, 0, 0])).astype(np.float32)
        orns[HEADING] = heading / np.linalg.norm(heading, axis=1, keepdims=True)
        orns[ORIENTATION] = from_heading(orns.heading, world.settings.plane)


def _after_placing(model: Model, tick: Tick) -> None:
    """Lift Orns that were put somewhere out of any obstacle, and give them states."""
    _fit_to_world(tick)
    orns, world = tick.orns, tick.world
    if world.shapes:
        placed = Kinematics(*(orns.writable(orns.columns[name]) for name in Kinematics._fields))
        parallel_for(obstacles.lift_out, len(orns), placed, world.convex, world.record)
        _leave_meshes(tick)
        orns[ORIENTATION] = from_heading(orns.heading, world.settings.plane)
    sort_rows(tick)
    assign_first_states(model, tick)
