"""Finding the thing that a target's name, such as "food" or "threat", means for each Orn."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Integers, Vector
from orndroids.base.settings import Settings, setting
from orndroids.jit.records import Targets, TraitRows
from orndroids.orns.data import Data
from orndroids.orns.sight import nearest_in_sight
from orndroids.world.light import strongest
from orndroids.world.sounds import loudest

THREAT_REACH = 0.45  # Of the cursor's threat, as a share of the world's radius.
VISITOR = "visitor"  # Not among the FINDERS, since a place or a tribe may have this name.
_NO_READING = np.zeros(0, np.float32)


class Cursor(Settings):
    """What the lure and the threat that the user holds at the cursor do to a tribe."""

    enabled: bool = setting(True, "Whether it notices them at all.")
    lure: float = setting(2.0, "How hard it seeks the lure. 0 only senses it.", ge=0, le=1e4)
    threat: float = setting(5.0, "How hard it flees the threat. 0 only senses it.", ge=0, le=1e4)


def locate(data: Data, target: str | Vector, in_sight: bool = False) -> Targets:
    """Where a point or a named target was for every Orn at the start of the tick.

    A tribe means its nearest member, wherever that is, unless it must be `in_sight`.
    """
    if not isinstance(target, str):
        return _point(target, data)
    if target in FINDERS:
        return data.start.cached(target, FINDERS[target])
    places, tribes = data.model.world.places, data.model.tribe_names
    if target in places:
        return _point(places[target].centre, data)
    if target in tribes:
        find = partial(_nearest_of_tribe, tribes.index(target), in_sight)
        return data.start.cached((target, in_sight), find)
    if target == VISITOR:
        return data.start.cached(target, _visitor)
    known = [*FINDERS, *places, *tribes, VISITOR]
    raise InputError(f'"{target}" cannot be found. {suggest(target, known)}')


def _point(point: Vector, data: Data) -> Targets:
    return _motionless(np.array([point], np.float32), _repeated(0, len(data.orns)))


@lru_cache(maxsize=4)
def _repeated(index: int, count: int) -> Integers:
    return np.full(count, index, np.int32)


def _motionless(points: Floats, index: Integers) -> Targets:
    return Targets(points, np.zeros(points.shape, np.float32), index, _NO_READING)


@lru_cache(maxsize=4)
def _nothing(count: int) -> Targets:
    return _motionless(np.zeros((0, 3), np.float32), _repeated(-1, count))


def _cursor(data: Data) -> Targets:
    if data.state.cursor is None:
        return _nothing(len(data.orns))
    return _point(data.state.cursor, data)


def _cursor_in_mode(mode: str, data: Data) -> Targets:
    """The cursor while it is a "lure" or a "threat", for the tribes that notice it."""
    if data.state.cursor is None or data.state.cursor_mode != mode:
        return _nothing(len(data.orns))
    notices = data.model.traits.records["cursor"]["enabled"]
    index = np.where(notices, 0, -1).astype(np.int32).take(data.orns.tribe)
    return _motionless(np.array([data.state.cursor], np.float32), index)


def _visitor(data: Data) -> Targets:
    head = data.state.visitor
    if head is None:
        return _nothing(len(data.orns))
    return _point(head.position, data)._replace(velocity=np.array([head.velocity], np.float32))


def _food(data: Data) -> Targets:
    ripe: Integers = (data.state.ripe_at <= data.time).nonzero()[0]
    searches = [(data.orns.rows_of(), ripe)]
    return nearest_in_sight(data.bodies, data.traits, data.model.world, searches, data.model.food)


def _nearest_related(relation: str, data: Data) -> Targets:
    """The nearest Orn in sight of a tribe to which the looker's has this relation."""
    rows_of = data.orns.rows_of
    searches = [(rows_of(who), rows_of(whom)) for who, whom in data.model.traits.searches(relation)]
    return nearest_in_sight(data.bodies, data.traits, data.model.world, searches)


def _nearest_of_tribe(tribe: int, in_sight: bool, data: Data) -> Targets:
    searches = [(data.orns.rows_of(), data.orns.rows_of((tribe,)))]
    traits = data.traits
    if not in_sight:  # Everyone sees without limit, and all round.
        traits = TraitRows(data.model.traits.records[:1].copy(), _repeated(0, len(data.orns)))
        traits.table["senses"] = 1e15, 360
    return nearest_in_sight(
        data.bodies, traits, data.model.world, searches, blocked_by_obstacles=in_sight
    )


def _threat(data: Data) -> Targets:
    """The nearest Orn that it flees, or the cursor's threat, which is felt from every side."""
    seen, cursor = _nearest_related("flee", data), locate(data, "cursor_threat")
    if not len(cursor.points):
        return seen
    world = data.model.world
    table, index = data.traits
    offsets = world.shortest(cursor.points - data.orns.position) * world.free
    distance = np.linalg.norm(offsets, axis=1)
    reach = np.maximum(table["senses"]["sight"].take(index), THREAT_REACH * world.radius)
    nearer = (cursor.index >= 0) & (distance < np.minimum(reach, seen.reading))
    seen.index[nearer] = len(seen.points)
    seen.reading[nearer] = distance[nearer]
    return seen._replace(
        points=np.vstack([seen.points, cursor.points]),
        velocity=np.vstack([seen.velocity, cursor.velocity]),
    )


FINDERS: dict[str, Callable[[Data], Targets]] = {
    "food": _food,
    "threat": _threat,
    "prey": partial(_nearest_related, "chase"),
    "mate": partial(_nearest_related, "own"),
    "sound": lambda data: loudest(data.orns.position, data.model.world, data.state.sounds),
    "light": lambda data: strongest(data.orns.position, data.model.world, data.model.lights, True),
    "home": lambda data: _motionless(data.model.homes, data.orns.tribe),
    "cursor": _cursor,
    "lure": partial(_cursor_in_mode, "lure"),
    "cursor_threat": partial(_cursor_in_mode, "threat"),
}
