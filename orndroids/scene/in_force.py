"""A scene with every key written out, as `check` prints it and as a recording keeps it."""

from typing import Any

from orndroids.core.errors import SceneError
from orndroids.scene.growth import GROWING, is_omitted
from orndroids.scene.schema import VERSION, Scene

Values = dict[str, Any]


def settings_in_force(scene: Scene, *, exclude_none: bool = False) -> Values:
    """Plain values for all keys, which make a scene that flies bit for bit like this one.

    Keys that follow from others, such as `world.size` and `growth`, have the values in use. But if
    the timeline would then do something else, as when it changes numB, they are left out.
    """
    values = _all_fixed(scene, exclude_none)
    if scene.schedule.others and not _change_alike(scene, values):
        values = _still_following(scene, exclude_none)
    return values | {"version": VERSION}


def _all_fixed(scene: Scene, exclude_none: bool = False) -> Values:
    counted = zip(scene.all_tribes, scene.counts, strict=True)
    fixed = {
        "tribes": tuple(tribe.model_copy(update={"count": count}) for tribe, count in counted),
        "world": scene.world.model_copy(update={"size": scene.stage.size, "neighbours": None}),
    }
    return scene.model_copy(update=fixed).model_dump(mode="json", exclude_none=exclude_none)


def _change_alike(scene: Scene, values: Values) -> bool:
    """Whether the timeline makes the same of a scene with these values as of this one."""
    try:
        ours, theirs = scene.schedule, Scene(**values).schedule
        return all(
            _all_fixed(ours.scene_at(time)) == _all_fixed(theirs.scene_at(time))
            for time in ours.key_times()
        )
    except SceneError:
        return False


def _still_following(scene: Scene, exclude_none: bool) -> Values:
    """All keys but those that follow from others. The tables that the timeline changes stay as
    they were given, since a default of one kind of behaviour or shape may not suit the next."""
    values = scene.model_dump(mode="json", exclude_none=exclude_none)
    given = scene.model_dump(mode="json", exclude_none=exclude_none, exclude_unset=True)
    changed = {track.key.partition(".")[0] for track in scene.schedule.others}
    as_given = {name for name in changed if isinstance(values.get(name), dict | list)} | {"growth"}
    if all(tribe.count for tribe in scene.all_tribes):
        as_given.add("numB")
    for table, key in GROWING:
        if is_omitted(scene, (table, key)):
            del values[table][key]
    return {
        name: given[name] if name in as_given else value
        for name, value in values.items()
        if name in given or name not in as_given
    }
