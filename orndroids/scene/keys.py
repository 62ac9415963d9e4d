"""Finding and setting values in a scene's nested tables by dotted keys, in any spelling."""

from collections.abc import Mapping
from typing import Any

from orndroids.core.errors import SceneError
from orndroids.core.registry import Registered
from orndroids.core.settings import KeyPath, Settings, normalise_key


def spelling_in(table: Mapping[str, Any], key: str) -> str:
    """How `table` spells a key, which is `key` itself if it lacks it."""
    return (
        key
        if key in table
        else next((own for own in table if normalise_key(own) == normalise_key(key)), key)
    )


def as_written(data: Any, path: KeyPath) -> KeyPath:
    """The longest prefix of a path that exists in nested tables and lists, in their spelling."""
    if not path:
        return ()
    step = spelling_in(data, str(path[0])) if isinstance(data, Mapping) else path[0]
    steps = (
        data if isinstance(data, Mapping) else range(len(data)) if isinstance(data, list) else ()
    )
    return (step, *as_written(data[step], path[1:])) if step in steps else ()


def found_at(settings: Settings, key: str) -> tuple[str, Any]:
    """A dotted key in its usual spelling, and its value or None. A vector's part is the vector."""
    data: Any = settings
    steps = []
    for step in key.split("."):
        if isinstance(data, tuple) and all(isinstance(part, float) for part in data) and data:
            break
        table = vars(data) if isinstance(data, Settings) else data
        table = table if isinstance(table, Mapping) else {}
        if isinstance(data, tuple):
            table, step = {str(at): item for at, item in enumerate(data)}, str(int(step))
        steps.append(spelling_in(table, step))
        data = getattr(data, "kind", None) if steps[-1] == "kind" else table.get(steps[-1])
    return ".".join(steps), data


def with_changes(data: Any, changes: Mapping[str, Any]) -> Any:
    """A copy of settings, or of their raw tables, with some dotted keys set."""
    for key, value in changes.items():
        data = _set(data, key.split("."), value, key)
    return data


def _set(data: Any, steps: list[str], value: Any, key: str) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if data is None:  # An omitted table, as a full dump has it.
        data = {}
    if isinstance(data, Settings):
        kind = {"kind": data.kind} if isinstance(data, Registered) else {}
        data = kind | {name: held for name, held in data if name in data.model_fields_set}
    if isinstance(data, list | tuple):
        if not (step.isdecimal() and int(step) < len(data)):
            raise SceneError(f'{key}: "{step}" must number one of {len(data)} entries, from 0.')
        at = int(step)
        return [*data[:at], _set(data[at], rest, value, key), *data[at + 1 :]]
    if not isinstance(data, Mapping):
        raise SceneError(f'{key}: {data!r} is not a table, so it has no key "{step}".')
    step = spelling_in(data, step)
    return {**data, step: _set(data.get(step, {}), rest, value, key)}
