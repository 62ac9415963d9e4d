"""Making room for Orns that were put somewhere, and for obstacles that have moved."""

import math
from contextlib import suppress

import numpy as np

from orndroids.base.columns import ORIENTATION, POSITION, VELOCITY
from orndroids.base.frame import Floats, Integers, Volume
from orndroids.base.orientation import from_heading, rotate, unrotate
from orndroids.jit.records import Kinematics
from orndroids.jit.threads import parallel_for
from orndroids.jit.vectors import JUST_UNDER
from orndroids.orns.data import Data
from orndroids.orns.group import Group, everyone
from orndroids.senses.sensors import gap_below, is_near_ground
from orndroids.simulation.contacts import Contacts, NoRoom, solid_orns
from orndroids.simulation.model import Model
from orndroids.world import obstacles
from orndroids.world.convex import SKIN
from orndroids.world.space import World, free_from_solids

_JUMP = 0.1  # Of the world's size. An obstacle that is put further away at once sweeps nobody.
_SQUEEZES = 6  # The turns that a moving obstacle and the others take at an Orn between them.


def make_room(model: Model, data: Data, rows: Integers) -> None:
    """Bring the Orns in some rows into the world, out of its obstacles, and out of other bodies.

    Others give way only if they must. If the bodies do not fit, it raises NoRoom.
    """
    group, world = Group(data, rows), model.world
    group.set(POSITION, world.shortest(group.position * world.free))
    group.set(VELOCITY, group.velocity * world.free)
    data.traits_changed()
    if world.shapes:
        columns = [data.orns.columns[name] for name in Kinematics._fields]
        placed = Kinematics(*map(group.get, columns))
        parallel_for(obstacles.lift_out, len(rows), placed, world.convex, world.record)
        free_from_solids(world, placed.position, np.zeros(len(rows), np.float32))
        for column, values in zip(columns, placed, strict=True):
            group.set(column, values)
        group.set(ORIENTATION, from_heading(placed.heading, world.settings.plane))
    if not part_bodies(data, rows):
        raise NoRoom(solid_orns(data).trait("motion", "radius"))


def part_bodies(data: Data, newcomers: Integers | None = None) -> bool:
    """Move solid Orns apart: those in the rows `newcomers`, if that is enough, or else all.

    Returns whether they fit. If not, nobody is moved.
    """
    if not data.model.traits.may_be_solid(data.orns) or not len(group := solid_orns(data)):
        return True
    is_settled = (
        np.zeros(len(group), bool) if newcomers is None else ~np.isin(group.rows, newcomers)
    )
    if is_settled.all():
        return True
    contacts = Contacts(data, group, fixed=is_settled)
    fit = is_settled.any() and contacts.part(rounds=1)
    if not fit:
        contacts = Contacts(data, group)
        fit = contacts.part()
    if fit:
        group.set(POSITION, contacts.position)
    return fit


def admit_those_that_fit(data: Data, newcomers: Integers) -> Integers:
    """Make room for some of the rows `newcomers`, which do not all fit. Returns the others."""
    group = solid_orns(data)
    solid_newcomers, is_new = np.intersect1d(group.rows, newcomers), np.isin(group.rows, newcomers)
    while is_new.any():
        contacts = Contacts(data, group)
        with suppress(NoRoom):
            if contacts.part():
                group.set(POSITION, contacts.position)
                break
        # Of those who are still crowded, the later half go.
        is_crowded = is_new & contacts.is_too_close
        crowded = group.rows[is_crowded if is_crowded.any() else is_new]
        stays = ~np.isin(group.rows, crowded[len(crowded) // 2 :])
        group, is_new = group.where(stays), is_new[stays]
    return np.setdiff1d(solid_newcomers, group.rows)


def fit_to_world(model: Model, data: Data) -> None:
    """Bring everyone into the world's plane, and into its cube if it wraps."""
    orns, world = data.orns, model.world
    orns[POSITION] = world.shortest(orns.position * world.free)
    orns[VELOCITY] = orns.velocity * world.free


# Moving obstacles.


def follow_obstacles(model: Model, data: Data, old: Model) -> None:
    """Have each obstacle that has moved, turned or grown since `old` push and carry the Orns."""
    world, group = model.world, everyone(data)
    if not len(group) or not world.shapes or world.geometry_key == old.world.geometry_key:
        return
    if len(world.shapes) == len(old.world.shapes):
        is_easing = _is_easing_obstacles(model, group.time)
        for was, shape in zip(old.world.shapes, world.shapes, strict=True):
            is_same = (was.shape, was.file) == (shape.shape, shape.file)
            jumped = math.dist(was.centre, shape.centre) > _JUMP * 2 * world.radius
            if was != shape and is_same and (is_easing or not jumped):
                _sweep(data, group, was, shape)
    free_from_solids(world, group.writable(POSITION), group.trait("motion", "radius"))
    part_bodies(data)


def _is_easing_obstacles(model: Model, time: float) -> bool:
    """Whether the timeline was moving any obstacle by degrees in the tick that ends at `time`."""
    for cue in model.schedule.cues:
        if cue.over and any(key.lower().startswith("obstacles") for key in cue.set):
            since = time - cue.at
            if model.schedule.loop:
                since %= model.schedule.loop
            if 0 < since < cue.over + model.dt:
                return True
    return False


def _sweep(data: Data, group: Group, was: Volume, shape: Volume) -> None:
    """Move those whom one obstacle meets on its way, and those who stand on it.

    As the obstacle sees it, an Orn that stays put takes a step: from where it would be if it
    were carried along, to where it is. That step is stopped like any other.
    """
    world, position = group.world, group.position
    alone, radius = world.with_only([shape]), np.maximum(group.trait("motion", "radius"), SKIN)
    carried = _carried(world, position, was, shape)
    step = world.shortest(position - carried)
    is_met = alone.cast(carried, step) < np.linalg.norm(step, axis=1)
    is_met |= alone.clearance(position) < radius
    rides = _stands_on(data, group, alone, carried)
    moves = is_met | rides
    if not moves.any():
        return

    group, rides, radius = group.where(moves), rides[moves], radius[moves]
    position, carried = position[moves], carried[moves]
    others = world.with_only([each for each in world.shapes if each is not shape])
    end = np.where(rides[:, None], carried, position)
    for _ in range(_SQUEEZES):
        pushed = alone.slide(carried, end, radius)
        end = others.slide(position, pushed, radius)
        if np.allclose(end, pushed, rtol=0, atol=SKIN / 4):
            break
    group.set(POSITION, end)

    riders, met = group.where(rides), group.where(~rides)
    if was.rotation != shape.rotation and len(riders):
        roll = riders.roll
        riders.heading = rotate(shape.rotation, unrotate(was.rotation, riders.heading))
        riders.roll = roll
    velocity = met.velocity + world.shortest(end - position)[~rides] / group.dt
    top, speed = met.trait("motion", "max_speed") * JUST_UNDER, np.linalg.norm(velocity, axis=1)
    met.set(VELOCITY, velocity * (top / np.maximum(speed, top))[:, None])


def _carried(world: World, points: Floats, was: Volume, shape: Volume) -> Floats:
    """Where (n, 3) points would be now, if they were fixed to an obstacle."""
    if shape.shape == "ground":
        return points + np.array([0, shape.centre[1] - was.centre[1], 0], np.float32)
    offsets = (points - was.centre) * world.free
    local = unrotate(was.rotation, offsets if shape.file else world.shortest(offsets))
    # Only what lies within its box stretches, so that those outside keep their distance from it.
    within = np.clip(local, np.negative(was.half_size), was.half_size)
    local += within * (np.divide(shape.half_size, was.half_size) - 1)
    moved = (rotate(shape.rotation, local) + shape.centre) * world.free
    return world.shortest(moved).astype(np.float32)


def _stands_on(data: Data, group: Group, obstacle: World, points: Floats) -> np.ndarray:
    """(n,) whether each Orn, if at its point, walks or rests on the one obstacle of a world."""
    stands = np.isin(group.trait("motion", "mover"), data.model.walking_movers)
    stands |= ~group.velocity.any(axis=1)
    stands &= group.world.flat_axis != 1
    if stands.any():
        standing, points = group.where(stands), points[stands]
        is_next_below = obstacle.altitude(points) <= group.world.altitude(points) + SKIN
        stands[stands] = is_next_below & is_near_ground(standing, gap_below(standing, points))
    return stands
