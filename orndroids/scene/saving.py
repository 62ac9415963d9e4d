"""Writing a scene out: into the user's own file, in full for `check`, and as `init`'s template."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from orndroids.base.errors import InputError, SceneError
from orndroids.base.files import PRESETS, read_text
from orndroids.base.outputs import check_output, write_text
from orndroids.base.paths import relative_to
from orndroids.base.settings import KeyPath, Settings, extra_of
from orndroids.scene.growth import GROWING, is_omitted
from orndroids.scene.keys import as_written
from orndroids.scene.reading import MAX_BYTES, scene_from_text, scene_text
from orndroids.scene.schema import VERSION, Scene
from orndroids.scene.toml import append_table, parse_toml, set_key
from orndroids.scene.tribes import Traits

_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
THREE_RULES = {
    "cohesion": "Gather: steer toward the middle of the tribe.",
    "separation": "Keep apart: steer away from any that come too close.",
    "alignment": "Fly together: match the speed and direction of the tribe.",
}
_TOTALS = ("numB", "numTribes")

Values = dict[str, Any]


def save_scene(scene: Scene, path: Path, *, since: Scene | None = None) -> None:
    """Edit a file's own text, writing only the keys in which `scene` differs from `since`.

    `since` is by default what the file holds. Comments, order, spelling, line ends and all other
    keys stay as they are. A file that does not exist gets the whole scene.
    """
    check_output(path)
    if path.resolve().is_relative_to(PRESETS.resolve()):
        raise InputError(f"{path}: this is a bundled preset. Save under another name.")
    if path.exists():
        text = read_text(path, MAX_BYTES)
    else:
        text = re.sub("^#.*", "# A scene saved from the viewer.", short_text("default"))
        since = None
    with relative_to(path.parent):
        write_text(path, edited_text(text, str(path), scene, since))


def edited_text(text: str, source: str, scene: Scene, since: Scene | None = None) -> str:
    """The text of a scene file, with the changes from `since` to `scene` made in it."""
    in_file = scene_from_text(text, source)
    since = since or in_file
    held, wanted, base = _values(in_file), _values(scene), _values(since)
    # A default that follows numB is not written, or it would stop following.
    following: set[KeyPath] = {
        key for key in GROWING if is_omitted(scene, key) and is_omitted(since, key)
    }
    if "growth" not in scene.model_fields_set | since.model_fields_set:
        following.add(("growth",))
    changes = [key for key in _differences(base, wanted) if key not in following]
    if any(key[0] == "tribes" and key[2:] in ((), ("count",)) for key in changes):
        changes += [(name,) for name in _TOTALS]  # Left out of the file, they follow the tribes.
    # `since` may have other counts than the file, from flags. Counts depend on each other, so if
    # the changes alone do not fit, the counts are written too.
    counts = [key for key in _differences(held, wanted) if key[-1] in (*_TOTALS, "count")]
    for keys in (changes, changes + counts):
        with suppress(SceneError, LookupError):
            places = {key: _same_place(key, base, held) for key in keys}
            edited = _with_keys(text, scene, places)
            result = _values(scene_from_text(edited, source))
            if all(_at(result, place) == _at(wanted, key) for key, place in places.items()):
                return edited
    raise InputError(f"{source}: these changes conflict with what it holds. Save to a new file.")


def _with_keys(text: str, scene: Scene, places: dict[KeyPath, KeyPath]) -> str:
    """Write each of the scene's keys to its place in the text."""
    given, complete = _values(scene, exclude_unset=True), _values(scene)
    data = parse_toml(text, "")
    for key, place in places.items():
        written = as_written(data, place)
        if key[0] == "timeline" and len(written) < len(key) == 2:
            text = append_table(text, str(written[0]) if written else "timeline", _at(given, key))
            continue
        if not isinstance(_at(data, written), dict):  # Such as a name that stands for a table.
            key = key[: len(written)]
        elif place[0] == "brains" and len(place) == 2:  # Brains' names are matched exactly.
            written = written[:1]
        value = _at(given, key)
        if value is None and len(written) == len(key) and _at(complete, key) not in ([], {}):
            value = _at(complete, key)  # Writing the default keeps the line and its comment.
        if len(written) < len(key) or repr(value) != repr(_at(data, written)):
            text = set_key(text, (*written, *key[len(written) :]), value)
    return text


def _values(scene: Scene, exclude_unset: bool = False) -> dict[str, Any]:
    return scene.model_dump(mode="json", exclude_none=True, exclude_unset=exclude_unset)


def _differences(old: Any, new: Any, path: KeyPath = ()) -> Iterator[KeyPath]:
    """The deepest keys that differ between two scenes' values."""
    if len(path) == 3 and path[0] == "tribes" and path[2] in Traits.model_fields:
        old, new = old or {}, new or {}
    if isinstance(old, dict) and isinstance(new, dict) and _are_comparable_tables(old, new, path):
        for key in {**new, **old}:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif _are_tables(old) and _are_tables(new) and _are_comparable_lists(old, new, path):
        for index, pair in enumerate(zip_longest(old, new)):
            yield from _differences(*pair, (*path, index))
    elif repr(old) != repr(new):  # Unlike ==, this sees the order of a table's keys.
        yield path


def _are_comparable_tables(old: dict[str, Any], new: dict[str, Any], path: KeyPath) -> bool:
    """Whether tables can be edited key by key. Within a brain, the order of names matters."""
    if "brain" in path or (len(path) > 1 and path[0] == "brains") or "relations" in path:
        return list(old) == list(new) and old.get("kind") == new.get("kind")
    return path == ("brains",) or old.get("kind") == new.get("kind")


def _are_comparable_lists(old: list[Any], new: list[Any], path: KeyPath) -> bool:
    """Whether lists can be edited entry by entry. Keyframes are added after what is written."""
    return len(old) <= len(new) if path == ("timeline",) else len(old) == len(new)


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _same_place(path: KeyPath, old: Any, new: Any) -> KeyPath:
    """Where a key of `old` is in `new`, whose lists may be in another order.

    Raises LookupError if its entry has been removed.
    """
    if not path:
        return ()
    step = moved = path[0]
    if isinstance(step, int) and step >= len(old):
        return (len(new or ()) + step - len(old),)
    if isinstance(step, int) and old != new:
        identity = [item.get("name", item) for item in new or ()]
        own = old[step].get("name", old[step])
        if own in identity:
            moved = identity.index(own) if identity.count(own) == 1 else step
        elif len(identity) != len(old):
            raise LookupError(path)
    return (moved, *_same_place(path[1:], _at(old, (step,)), _at(new, (moved,))))


def _at(data: Any, path: KeyPath) -> Any:
    for step in path:
        data = data[step] if isinstance(step, int) else (data or {}).get(step)
    return data


# Every key written out, as `check` prints it and as a recording keeps it.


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
    """All keys but those that follow from others.

    The tables that the timeline changes stay as they were given, since a default of one kind of
    behaviour or shape may not suit the next.
    """
    values = scene.model_dump(mode="json", exclude_none=exclude_none)
    given = scene.model_dump(mode="json", exclude_none=exclude_none, exclude_unset=True)
    changed = {track.key.partition(".")[0] for track in scene.schedule.others}
    as_given = {name for name in changed if isinstance(values.get(name), dict | list)} | {"growth"}
    if scene.counts_are_own:
        as_given.add("numB")
    for table, key in GROWING:
        if is_omitted(scene, (table, key)):
            del values[table][key]
    return {
        name: given[name] if name in as_given else value
        for name, value in values.items()
        if name in given or name not in as_given
    }


# What `init` writes: a preset with the three rules, or with every other key as a comment.


def short_text(preset: str) -> str:
    """A preset's text, with the weight of each of the three rules that it does not mention."""
    text = scene_text(preset)
    scene = scene_from_text(text, preset)
    rules = "".join(
        f"{f'{name}.weight = {getattr(scene, name).weight:g}':<24}# {meaning}\n"
        for name, meaning in THREE_RULES.items()
        if name not in scene.model_fields_set
    )
    heading = "# How strongly each rule acts. 0 switches it off.\n" if rules else ""
    more = "# `orndroids init --full -o full.toml` writes a file with every key.\n"
    return _above_tables(text, f"{heading}{rules}\n{more}".lstrip())


def template_text(preset: str) -> str:
    """A preset's text, with every key that it leaves out shown as a comment."""
    text = scene_text(preset).rstrip() + "\n"
    scene = scene_from_text(text, preset)
    dotted = commented_keys(scene, "")
    for name in tables():
        top, bracket, rest = text.partition("\n[")
        inline_table = rf"(?m)^({name} *= *\{{.*\}})( *#.*|)$"
        text = re.sub(inline_table, _as_dotted_keys, top) + bracket + rest
        header = re.search(rf"(?m)^\[{name}\].*\n(.+\n)*", text)
        if header:
            comments = commented_keys(getattr(scene, name), "")
            text = text[: header.end()] + comments + text[header.end() :]
        else:
            table = getattr(scene, name)
            dotted += f"\n## {table.__doc__.splitlines()[0]}\n{commented_keys(table, name + '.')}"
    guide = "## Take the # from the start of a line below to change that key.\n"
    return _above_tables(text, guide + dotted)


def _as_dotted_keys(inline_table: re.Match[str]) -> str:
    """TOML lets no key be added to a table in braces, so its comments could not be switched on."""
    import tomlkit

    assignment, comment = inline_table.groups()
    ((name, table),) = tomlkit.parse(assignment).items()
    lines = [f"{name}.{key} = {table.item(key).as_string().strip()}" for key in table]
    return "\n".join(lines) + comment


def _above_tables(text: str, lines: str) -> str:
    """Dotted keys must stand above the first table, and above the comment that introduces it."""
    first_table = re.search(r"(?m)(^#.*\n)*^\[", text)
    at = first_table.start() if first_table else len(text)
    return f"{text[:at].rstrip()}\n\n{lines}\n{text[at:]}".rstrip() + "\n"


def tables() -> dict[str, type[Settings]]:
    """The scene's plain tables, such as `[world]`."""
    fields = Scene.model_fields.items()
    return {name: type(f.default) for name, f in fields if isinstance(f.default, Settings)}


def unit_of(field: FieldInfo) -> str:
    """A setting's unit, or "" if it has none."""
    return str(extra_of(field).get("unit", ""))


def allowed(annotation: Any, limits: list[Any]) -> list[str]:
    """A setting's choices, or its bounds such as "≥ 0"."""
    if get_origin(annotation) is Literal:
        return [json.dumps(choice) for choice in get_args(annotation)]
    found = [
        f"{sign} {getattr(limit, name):,.15g}"
        for limit in limits
        for name, sign in _SIGNS.items()
        if getattr(limit, name, None) is not None
    ]
    if type(None) in get_args(annotation):
        found += allowed(get_args(annotation)[0], [])
    return found


def commented_keys(settings: Settings, prefix: str) -> str:
    """A commented-out line for each plain key that `settings` leaves at its default."""
    lines = []
    for name, field in type(settings).model_fields.items():
        if name in settings.model_fields_set | {"version", "numB", "numTribes"}:
            continue
        if isinstance(field.default, Settings) or field.default in (None, (), {}):
            continue
        choices = " | ".join(allowed(field.annotation, []))
        detail = unit_of(field) or choices
        note = f" ({detail})" if detail else ""
        assignment = f"# {prefix}{name} = {json.dumps(field.default)}"
        lines.append(f"{assignment:<38}# {field.description}{note}\n")
    return "".join(lines)
