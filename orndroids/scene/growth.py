"""Keeping a large flock as lively as the default one.

A tribe of 20,000 is six times as wide as one of 80. At the same speed it would take six times as
long to travel its own length, and currents that stretch the small one would hardly dent it. So a
plain flock flies as an enlargement of the default scene, which takes the same time over each move.
"""

from typing import TYPE_CHECKING, Any

from orndroids.base.settings import Settings

if TYPE_CHECKING:
    from orndroids.scene.schema import Scene


MAX_GROWTH = 150  # The grown keys are then still within their own limits.
_USUAL_COUNT, _USUAL_TRIBE = 400, 80  # Orns in the default scene, and in each of its tribes
_TICKS_PER_GROWTH = 9  # Ticks a second. With fewer, separation overshoots.

# The keys whose defaults grow, and by what power of the growth.
GROWING = {("cruise", "speed"): 1, ("motion", "max_speed"): 1, ("motion", "max_force"): 2}


def usual_growth(scene: "Scene") -> float:
    """The `growth` of a scene that omits it. A speed or a force that is given holds it back."""
    if not _is_plain(scene):
        return 1.0
    times_as_many = min(scene.numB / _USUAL_COUNT, scene.numB / scene.numTribes / _USUAL_TRIBE)
    dimensions = 3 if scene.world.plane == "none" else 2
    limits = [times_as_many ** (1 / dimensions), scene.tick_rate / _TICKS_PER_GROWTH]
    for (name, key), power in GROWING.items():
        if not is_omitted(scene, (name, key)):
            table = getattr(scene, name)
            limits.append((getattr(table, key) / _default(table, key)) ** (1 / power))
    return round(max(min(limits), 1.0), 2)


def grown_tables(scene: "Scene") -> dict[str, Settings]:
    """Tables whose omitted keys are grown. They stay omitted, and so go on following numB."""
    tables = {name: getattr(scene, name).model_copy() for name, _ in GROWING}
    for (name, key), power in GROWING.items():
        if is_omitted(scene, (name, key)):
            tables[name].__dict__[key] = round(_default(tables[name], key) * scene.growth**power, 6)
    return tables


def is_omitted(scene: "Scene", key: tuple[str, str]) -> bool:
    """Whether a scene leaves out a table's key."""
    return key[1] not in getattr(scene, key[0]).model_fields_set


def _default(table: Settings, key: str) -> Any:
    return type(table).model_fields[key].default


def _is_plain(scene: "Scene") -> bool:
    """Whether whole tribes rove a world that grows, with nothing in it that has a fixed size."""
    world = scene.world
    own = (t.brain or t.steering or t.relations or t.overrides() for t in scene.tribes)
    return (
        (world.edges, world.size, world.neighbours) == ("soft", None, None)
        and (scene.cohesion.neighbourhood, scene.alignment.neighbourhood) == ("tribe", "tribe")
        and scene.roving.enabled
        and scene.motion.mover == "force"
        and not (scene.brain or scene.steering or scene.obstacles or any(own))
    )
