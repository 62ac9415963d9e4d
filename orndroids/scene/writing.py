"""Writing scene files, keeping whatever the user has written in them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

from orndroids.core.assets import PRESETS
from orndroids.core.errors import InputError, SceneError
from orndroids.core.files import read_text
from orndroids.core.outputs import check_output, write_text
from orndroids.core.paths import relative_to
from orndroids.core.settings import KeyPath
from orndroids.scene import toml_text
from orndroids.scene.growth import GROWING, is_omitted
from orndroids.scene.keys import as_written
from orndroids.scene.reading import MAX_BYTES, scene_from_text
from orndroids.scene.schema import Scene
from orndroids.scene.template import short_text
from orndroids.scene.toml_edit import append_table, set_key
from orndroids.scene.tribes import Traits

_TOTALS = ("numB", "numTribes")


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
        text, since = (
            re.sub("^#.*", "# A scene saved from the viewer.", short_text("default")),
            None,
        )
    with relative_to(path.parent):
        write_text(path, edited_text(text, str(path), scene, since))


def edited_text(text: str, source: str, scene: Scene, since: Scene | None = None) -> str:
    """The text of a scene file, with the changes from `since` to `scene` made in it."""
    own = scene_from_text(text, source)
    held, wanted = _values(own), _values(scene)
    base = _values(since) if since else held
    # A default that grows with numB is not written, or it would stop growing.
    growing: set[KeyPath] = {
        key for key in GROWING if is_omitted(scene, key) and is_omitted(since or own, key)
    }
    if "growth" not in scene.model_fields_set | (since or own).model_fields_set:
        growing.add(("growth",))
    changes = [key for key in _differences(base, wanted) if key not in growing]
    if any(key[0] == "tribes" and key[2:] in ((), ("count",)) for key in changes):
        changes += [(name,) for name in _TOTALS]  # Left out of the file, they follow the tribes.
    # `since` may have other counts than the file, from flags, and they all depend on each other.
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
    data = toml_text.parse(text, "")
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
    if isinstance(old, dict) and isinstance(new, dict) and _comparable(old, new, path):
        for key in {**new, **old}:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif _are_tables(old) and _are_tables(new) and _grown(old, new, path):
        for index, pair in enumerate(zip_longest(old, new)):
            yield from _differences(*pair, (*path, index))
    elif repr(old) != repr(new):  # Unlike ==, this sees the order of a table's keys.
        yield path


def _comparable(old: dict[str, Any], new: dict[str, Any], path: KeyPath) -> bool:
    """Whether tables can be edited key by key. Within a brain, the order of names matters."""
    if "brain" in path or (len(path) > 1 and path[0] == "brains") or "relations" in path:
        return list(old) == list(new) and old.get("kind") == new.get("kind")
    return path == ("brains",) or old.get("kind") == new.get("kind")


def _grown(old: list[Any], new: list[Any], path: KeyPath) -> bool:
    """Whether lists can be edited entry by entry. Keyframes are added after what is written."""
    return len(old) <= len(new) if path == ("timeline",) else len(old) == len(new)


def _are_tables(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _same_place(path: KeyPath, old: Any, new: Any) -> KeyPath:
    """Where a key of `old` is in `new`, whose lists may be in another order. Or LookupError."""
    if not path:
        return ()
    step = moved = path[0]
    if isinstance(step, int) and step >= len(old):
        return (len(new or ()) + step - len(old),)
    if isinstance(step, int) and old != new:
        identity = [item.get("name", item) for item in new or ()]
        if (own := old[step].get("name", old[step])) in identity:
            moved = identity.index(own) if identity.count(own) == 1 else step
        elif len(identity) != len(old):
            raise LookupError(path)
    return (moved, *_same_place(path[1:], _at(old, (step,)), _at(new, (moved,))))


def _at(data: Any, path: KeyPath) -> Any:
    for step in path:
        data = data[step] if isinstance(step, int) else (data or {}).get(step)
    return data
