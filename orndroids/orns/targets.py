"""Finding the thing that a target's name means for each Orn."""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Integers, Vector
from orndroids.base.settings import Settings, setting
from orndroids.jit.records import Targets, TraitRows
from orndroids.orns.data import Tick
from orndroids.world.sight import nearest_in_sight, strongest
from orndroids.world.sounds import loudest

THREAT_REACH = 0.45  # Of the cursor's threat, as a share of the world's radius.
VISITOR = "visitor"  # Not among the FINDERS, since a place or a tribe may have this name.
_NO_READING = np.zeros(0, np.float32)


class Cursor(Settings):
    """What the lure and the threat that the user holds at the cursor do to a tribe."""

    enabled: bool = setting(True, "Whether it notices them at all.")
    lure: float = setting(2.0, "How hard it seeks the lure. 0 only senses it.", ge=0, le=1e4)
    threat: float = setting(5.0, "How hard it flees the threat. 0 only senses it.", ge=0, le=1e4)


def locate(tick: Tick, target: str | Vector, in_sight: bool = False) -> Targets:
    """Where a point or a named target was for every Orn at the start of the tick.

    A tribe means its nearest member, wherever that is, unless it must be `in_sight`.
    """
    if not isinstance(target, str):
        return _at(target, tick)
    if target in FINDERS:
        return tick.start.cached(target, FINDERS[target])
    places, tribes = tick.world.places, tick.constants.tribe_names
    if target in places:
        return _at(places[target].centre, tick)
    if target in tribes:
        return tick.start.cached(
            (target, in_sight), partial(_tribe, tribes.index(target), in_sight)
        )
    if target == VISITOR:
        return tick.start.cached(target, _visitor)
    known = [*FINDERS, *places, *tribes, VISITOR]
    raise InputError(f'"{target}" cannot be found. {suggest(target, known)}')


def _at(point: Vector, tick: Tick) -> Targets:
    return _fixed(np.array([point], np.float32), _repeated(0, len(tick.orns)))


@lru_cache(maxsize=4)
def _repeated(index: int, count: int) -> Integers:
    return np.full(count, index, np.int32)


def _fixed(points: Floats, index: Integers) -> Targets:
    return Targets(points, np.zeros(points.shape, np.float32), index, _NO_READING)


@lru_cache(maxsize=4)
def _nothing(count: int) -> Targets:
    return _fixed(np.zeros((0, 3), np.float32), _repeated(-1, count))


def _cursor(mode: str | None, tick: Tick) -> Targets:
    """The cursor, for everyone; or only while it is in one mode, for the tribes that notice."""
    if tick.state.cursor is None or mode not in (None, tick.state.cursor_mode):
        return _nothing(len(tick.orns))
    notices = tick.trait_table.records["cursor"]["enabled"] | (mode is None)
    return _fixed(np.array([tick.state.cursor], np.float32), (notices - 1).take(tick.orns.tribe))


def _visitor(tick: Tick) -> Targets:
    if (head := tick.state.visitor) is None:
        return _nothing(len(tick.orns))
    return _at(head.position, tick)._replace(velocity=np.array([head.velocity], np.float32))


def _food(tick: Tick) -> Targets:
    search = tick.orns.rows_of(), np.flatnonzero(tick.state.ripe_at <= tick.time)
    return nearest_in_sight(tick.bodies, tick.traits, tick.world, [search], tick.constants.food)


def _orns(relation: str, tick: Tick) -> Targets:
    """The nearest Orn in sight of a tribe to which the looker's has this relation."""
    sought = tick.trait_table.relations == relation
    lookers = defaultdict(list)
    for tribe in np.flatnonzero(sought.any(axis=1)).tolist():
        lookers[tuple(np.flatnonzero(sought[tribe]).tolist())].append(tribe)
    rows_of = tick.orns.rows_of
    searches = [(rows_of(tuple(who)), rows_of(whom)) for whom, who in lookers.items()]
    return nearest_in_sight(tick.bodies, tick.traits, tick.world, searches)


def _tribe(tribe: int, in_sight: bool, tick: Tick) -> Targets:
    searches, traits = [(tick.orns.rows_of(), tick.orns.rows_of((tribe,)))], tick.traits
    if not in_sight:
        traits = TraitRows(tick.trait_table.records[:1].copy(), _repeated(0, len(tick.orns)))
        traits.table["senses"] = 1e15, 360
    return nearest_in_sight(tick.bodies, traits, tick.world, searches, hidden=in_sight)


def _threat(tick: Tick) -> Targets:
    """The nearest Orn that it flees, or the cursor's threat, which is felt from every side."""
    seen, cursor = _orns("flee", tick), locate(tick, "cursor_threat")
    if not len(cursor.points):
        return seen
    offsets = tick.world.shortest(cursor.points - tick.orns.position) * tick.world.free
    distance, (table, index) = np.linalg.norm(offsets, axis=1), tick.traits
    reach = np.maximum(table["senses"]["sight"].take(index), THREAT_REACH * tick.world.radius)
    nearer = (cursor.index >= 0) & (distance < np.minimum(reach, seen.reading))
    seen.index[nearer], seen.reading[nearer] = len(seen.points), distance[nearer]
    points, velocity = (np.vstack(pair) for pair in zip(seen[:2], cursor[:2], strict=True))
    return seen._replace(points=points, velocity=velocity)


FINDERS: dict[str, Callable[[Tick], Targets]] = {
    "food": _food,
    "threat": _threat,
    "prey": partial(_orns, "chase"),
    "mate": partial(_orns, "own"),
    "sound": lambda tick: loudest(tick.orns.position, tick.world, tick.state.sounds),
    "light": lambda tick: strongest(tick.orns.position, tick.world, tick.constants.lights, True),
    "home": lambda tick: _fixed(tick.constants.homes, tick.orns.tribe),
    "cursor": partial(_cursor, None),
    "lure": partial(_cursor, "lure"),
    "cursor_threat": partial(_cursor, "threat"),
}
