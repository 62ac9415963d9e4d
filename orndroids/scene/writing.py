"""Writing scene files, keeping whatever the user has written in them."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from orndroids.core.assets import PRESETS
from orndroids.core.errors import InputError
from orndroids.core.files import check_output, replacing
from orndroids.core.settings import KeyPath
from orndroids.scene.hints import commented_keys, tables
from orndroids.scene.keys import spelling_in
from orndroids.scene.reading import scene_from_text, scene_text
from orndroids.scene.schema import Scene


def starter_text(preset: str) -> str:
    """A preset's text, with every key that it leaves out shown as a comment."""
    text = scene_text(preset).rstrip() + "\n"
    scene = scene_from_text(text, preset, {})
    loose = commented_keys(scene, "")
    for name in tables():
        header = re.search(rf"(?m)^\[{name}\].*\n(.+\n)*", text)
        if header:
            hints = commented_keys(getattr(scene, name), "")
            text = text[: header.end()] + hints + text[header.end() :]
        else:
            table = getattr(scene, name)
            loose += f"\n## {table.__doc__.splitlines()[0]}\n{commented_keys(table, name + '.')}"
    # Dotted keys must stand above the first table, and above the comment that introduces it.
    first_table = re.search(r"(?m)(^#.*\n)*^\[", text)
    at = first_table.start() if first_table else len(text)
    guide = "\n\n## Take the # from the start of a line below to change that key.\n"
    return (text[:at].rstrip() + guide + loose + "\n" + text[at:]).rstrip() + "\n"


def save_scene(scene: Scene, path: Path) -> None:
    """Make a file describe `scene`, changing only the keys that differ."""
    if path.resolve().is_relative_to(PRESETS.resolve()):
        raise InputError(f"{path}: this is a bundled preset. Save under another name.")
    check_output(path)
    blank = re.sub("^#.*", "# A scene saved from the viewer.", starter_text("default"))
    write_scene(scene, scene_text(path) if path.exists() else blank, path)


def write_scene(scene: Scene, text: str, path: Path) -> None:
    """Write `text` to a file, edited to describe `scene`."""
    import tomlkit

    wanted = scene.model_dump(mode="json")
    before = scene_from_text(text, str(path), {}).model_dump(mode="json")
    brief = scene.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    document = tomlkit.parse(text)
    for key in _differences(before, wanted, ()):
        _put(document, key, _at(brief, key))
    edited = tomlkit.dumps(document)
    if scene_from_text(edited, str(path), {}).model_dump(mode="json") != wanted:
        raise InputError(f"{path}: these settings cannot be merged into it. Save to a new file.")
    windows_lines = path.is_file() and b"\r" in path.read_bytes()
    with replacing(path) as draft:
        draft.write_text(edited, encoding="utf-8", newline="\r\n" if windows_lines else "\n")


def _differences(old: Any, new: Any, path: KeyPath) -> Iterator[KeyPath]:
    if isinstance(old, dict) and isinstance(new, dict) and path != ("brains",):
        for key in {**new, **old}:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif path == ("tribes",) and len(old) == len(new):
        for place, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(*pair, (*path, place))
    elif old != new:
        yield path


def _at(data: Any, path: KeyPath) -> Any:
    for step in path:
        data = data[step] if isinstance(step, int) else (data or {}).get(step)
    return data


def _put(table: Any, path: KeyPath, value: Any) -> None:
    """Set a key, or remove it for None."""
    import tomlkit

    step, *rest = path
    key = spelling_in(table, step) if isinstance(step, str) else step
    if rest and (isinstance(key, int) or isinstance(table.get(key), Mapping | list)):
        _put(table[key], tuple(rest), value)
    elif value is None or value in ([], {}):
        table.pop(key, None)
    elif rest:
        table.pop(key, None)
        table.append(tomlkit.key([str(part) for part in path]), value)
    else:
        table[key] = value
