"""Loading a scene from a preset or a file."""

import logging
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from orndroids.base.errors import InputError, SceneError, suggest
from orndroids.base.files import PRESETS, read_text
from orndroids.base.paths import relative_to
from orndroids.base.settings import KeyPath, dotted, normalise_key, problems
from orndroids.scene.inputs import model_problems
from orndroids.scene.schema import Scene
from orndroids.scene.toml import is_show, line_of, parse_toml
from orndroids.scene.tribes import TRAIT_NUMBERS
from orndroids.scene.warnings import scene_warnings
from orndroids.steering import Flock

MAX_BYTES = 1_000_000
_MAX_ERRORS = 5
OVERRULED = "the timeline sets this at 0 s, so no other value acts. Take it out of the timeline."


def preset_names() -> list[str]:
    """The bundled scenes, `default` first."""
    return sorted((path.stem for path in PRESETS.glob("*.toml")), key=lambda n: (n != "default", n))


def _file_of(source: str | Path) -> Path:
    if not isinstance(source, str):
        return source
    presets = {normalise_key(name): PRESETS / f"{name}.toml" for name in preset_names()}
    return presets.get(normalise_key(source), Path(source))


def scene_text(source: str | Path) -> str:
    """The text of a preset, or of a file. A Path always means a file."""
    path = _file_of(source)
    if path.suffix.lower() == ".npz":
        fix = "If it is a snapshot, resume it in Python with Simulation.load."
        raise SceneError(f"{source}: an .npz file is not a scene. {fix}")
    try:
        return read_text(path, MAX_BYTES)
    except InputError as error:
        if isinstance(error.__cause__, FileNotFoundError) and not path.suffix:
            fix = suggest(str(source), preset_names())
            raise SceneError(f"{source}: there is no such preset or file. {fix}") from None
        raise SceneError(str(error)) from None


def load_scene(source: str | Path = "default", /, **changes: Any) -> Scene:
    """Read a preset or a scene file.

    Parameters
    ----------
    source
        A preset's name, or the path of a TOML file. A Path always means a file.
    **changes
        Keys to replace, such as `numB=25`. A dotted key goes in `**{"cohesion.weight": 2}`.

    Returns
    -------
    The checked scene. A fault raises SceneError, which names the file, the line and the key.

    Examples
    --------
    >>> load_scene("classic", numB=30).counts
    (10, 10, 10)
    """
    text = scene_text(source)
    with relative_to(_file_of(source).parent, typed=texts_in(changes)):
        scene = scene_from_text(text, str(source), changes)
    if problem := next(model_problems(scene.stage), None):
        path, why = problem
        raise SceneError(f"{source}{_where_given(text, path, changes)}: {dotted(path)}: {why}")
    overruled = [((key,), OVERRULED) for key in changes if scene.schedule.overrules(key)]
    for path, why in (*scene_warnings(scene), *overruled):
        place = f"{source}{_where_given(text, path, changes)}: {dotted(path)}"
        logging.getLogger("orndroids").warning("Warning: %s: %s", place, why)
    return scene


def texts_in(value: Any) -> set[str]:
    """All the text among nested values."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return {text for item in value for text in texts_in(item)}
    return {str(value)}


def scene_from_text(text: str, source: str, changes: Mapping[str, Any] = {}) -> Scene:
    """The scene in TOML text, with some dotted keys replaced. `source` names it in errors."""
    tables = parse_toml(text, source)
    if is_show(tables):
        raise SceneError(f"{source}: this is a show, which only view and cube play. Name a scene.")
    try:
        return Scene.with_changes(tables, changes)
    except ValidationError as error:
        lines = [
            f"{source}{_where_given(text, path, changes)}: {dotted(path)}: {_with_fix(path, why)}"
            for path, why in problems(error)[:_MAX_ERRORS]
        ]
        raise SceneError("\n".join(lines)) from None


def _with_fix(path: KeyPath, why: str) -> str:
    """A top-level key added at the end of a file lands in whatever table comes last."""
    top_level = {normalise_key(name) for name in Scene.model_fields}
    misplaced = len(path) > 1 and normalise_key(str(path[-1])) in top_level
    is_in_a_state = len(path) >= 3 and path[-3] == "states"
    if is_in_a_state and path[-1] in ("senses", "cursor", "life"):
        return "a state can set only `motion` and the rules. Give this to the tribe."
    if misplaced and why.startswith("unknown key"):
        return "this key belongs at the top level. Move it above the first [table]."
    is_in_a_tribe = len(path) == 3 and path[0] == "tribes"
    homes = [key for key in TRAIT_NUMBERS if (key.partition(".")[2],) == path[-1:]]
    if homes and why.startswith("unknown") and (len(path) == 1 or is_in_a_tribe or is_in_a_state):
        return f"unknown key. Write it with its table: {' or '.join(homes)}."
    if why == f"unknown key. Choose from: {', '.join(Flock.model_fields)}.":
        return f"{why} Set a rule's own keys in the state or tribe, as in wander.jitter = 90."
    return why


def _where_given(text: str, path: KeyPath, changes: Mapping[str, Any]) -> str:
    """Where a key was given, as words to follow the file's name."""
    key = normalise_key(dotted(path)) + "."
    for changed in changes:
        other = normalise_key(changed) + "."
        if key.startswith(other) or other.startswith(key):
            return ", as overridden"
    line = line_of(text, path)
    if line is None and path in (("numB",), ("numTribes",)):  # The other one is at fault.
        line = line_of(text, ("numB",)) or line_of(text, ("tribes",))
    return f", line {line}" if line else ""


def parse_assignment(text: str) -> tuple[str, Any]:
    """The key and value of `key=value`. The value is TOML, or else plain text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise SceneError(f'"{text}" is not KEY=VALUE. Write it as cohesion.weight=2.')
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except (ValueError, RecursionError):
        return key, value
