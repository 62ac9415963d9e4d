"""Putting Orns into the world: at the start, at a scatter, and when the scene changes."""

import math

import numpy as np

from orndroids.core import rng
from orndroids.core.frame import Integers
from orndroids.core.orns import NO_STATE
from orndroids.kernels.moving import CONSTANT, UNDER
from orndroids.simulation.plan import Plan
from orndroids.steering.group import Group


def deal(plan: Plan) -> Integers:
    """Bring the tribes to the scene's counts, changing as few Orns as can be. Returns new rows."""
    orns, counts = plan.around.orns, np.array(plan.scene.counts)
    orns.keep(orns.by_id())
    place_in_tribe = np.zeros(len(orns), int)
    for tribe in np.unique(orns.tribe):
        place_in_tribe[orns.tribe == tribe] = np.arange(np.count_nonzero(orns.tribe == tribe))
    stays = place_in_tribe < np.append(counts, 0)[np.minimum(orns.tribe, len(counts))]

    # One Orn to each tribe in turn, for as long as it has room.
    room = counts - np.bincount(orns.tribe[stays], minlength=len(counts))
    turns = np.concatenate([np.arange(free) for free in room])
    vacancies = np.repeat(np.arange(len(counts)), room)[np.argsort(turns, kind="stable")]
    movers = np.flatnonzero(~stays)[: len(vacancies)]
    orns.set_tribes(movers, vacancies[: len(movers)])
    orns.state[movers], stays[movers] = NO_STATE, True
    orns.keep(np.flatnonzero(stays))
    added = Group(plan.around, orns.add(vacancies[len(movers) :]))

    if plan.around.now.tick:
        orns.column("born", np.int64)[added.rows] = plan.around.now.tick

    # Appetites start apart, or a tribe would all turn hungry on the same tick.
    if (appetite := added.trait("life", "hunger_rate") > 0).any():
        orns.column("hunger")[added.rows] = appetite * added.random("appetite") / 2
    return added.rows


def scatter(plan: Plan, rows: Integers) -> None:
    """Draw these Orns' positions and velocities afresh."""
    around, world = plan.around, plan.world
    group, settings = Group(around, rows), world.settings
    orns, draw = around.orns, f"scatter {around.now.scatters}"
    if settings.start == "uniform":
        orns.position[rows] = world.anywhere(around.stream(f"{draw} place"), group.id)
    else:
        room = len(orns) / math.pi
        radius = settings.start_spacing * (
            math.cbrt(0.75 * room) if world.dimensions == 3 else room**0.5
        )
        radius = min(radius, 0.85 * world.radius if world.soft else math.inf)
        orns.position[rows] = world.in_ball(around.stream(f"{draw} place"), group.id, radius)

    heading = group.random_directions(f"{draw} heading")
    if settings.start == "aligned":
        shared = rng.directions(around.stream(draw), np.zeros(1, int), world.flat_axis or 1)
        heading = shared + 0.2 * heading
        heading /= np.linalg.norm(heading, axis=1, keepdims=True)
    pace = np.where(group.trait("motion", "mover") == CONSTANT, 1, 0.4 + 0.6 * group.random(draw))
    orns.heading[rows] = heading
    orns.velocity[rows] = heading * (pace * group.trait("motion", "max_speed") * UNDER)[:, None]
    for name in orns.columns.keys() & {"acceleration", "wander", "wander decision"}:
        orns.columns[name][rows] = 0


def fit_to_world(plan: Plan) -> None:
    """Bring everyone into the world's plane and cube, and give each a heading in it."""
    orns, world = plan.around.orns, plan.world
    orns.position[:] = world.shortest(orns.position * world.free)
    orns.velocity[:] *= world.free
    if world.flat_axis is not None and orns.heading[:, world.flat_axis].any():
        orns.heading[:] = orns.heading * world.free + np.array([1e-9, 0, 0])
        orns.heading[:] /= np.linalg.norm(orns.heading, axis=1, keepdims=True)


def carry_over(old: Plan, new: Plan) -> None:
    """Keep each Orn's state where its new mind has one of that name, and keep it in the world."""
    orns = new.around.orns
    slot_now = np.full(
        (len(old.scene.all_tribes) + new.scene.numTribes, len(old.slots) + 1), NO_STATE
    )
    for mind in new.minds:
        by_path = {slot.path: number for number, slot in mind.slots.items()}
        slot_now[list(mind.tribes), :-1] = [by_path.get(slot.path, NO_STATE) for slot in old.slots]
    orns.state[:] = slot_now[orns.tribe, orns.state]

    if (faster := new.scene.tick_rate / old.scene.tick_rate) != 1:  # Ages keep their seconds.
        for name in ("born", "entered"):
            tick, ticks = new.around.now.tick, orns.column(name, np.int64)
            ticks[:] = tick - np.rint((tick - ticks) * faster)

    if new.world.settings.edges != "open" and len(orns):
        measure = np.inf if new.world.period else 2
        furthest = np.linalg.norm(orns.position * new.world.free, measure, axis=1).max()
        if furthest > new.world.radius:
            orns.position[:] *= 0.95 * new.world.radius / furthest
    fit_to_world(new)
    top = new.around.table["motion"]["max_speed"].take(orns.tribe, mode="clip")
    speed = np.linalg.norm(orns.velocity, axis=1)
    orns.velocity[speed > top] *= (top * UNDER / np.maximum(speed, top))[speed > top, None]
