"""A scene's nested values: finding and setting them by dotted keys, and the names that they use."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from orndroids.base.errors import SceneError, suggest
from orndroids.base.registry import Registered
from orndroids.base.settings import KeyPath, KeyProblem, Reference, Settings, normalise_key
from orndroids.senses.grammar import misplaced

_FIGURES = "text", "file", "shape"


def spelling_in(table: Mapping[str, Any], key: str) -> str:
    """How `table` spells a key, or `key` itself if the table lacks it."""
    if key in table:
        return key
    return next((own for own in table if normalise_key(own) == normalise_key(key)), key)


def as_written(data: Any, path: KeyPath) -> KeyPath:
    """The longest prefix of a path that exists in nested tables and lists, in their spelling."""
    written = []
    for step in path:
        if isinstance(data, Mapping):
            step = spelling_in(data, str(step))
            exists = step in data
        else:
            exists = isinstance(data, list) and step in range(len(data))
        if not exists:
            break
        written.append(step)
        data = data[step]
    return tuple(written)


def found_at(settings: Settings, key: str) -> tuple[str, Any]:
    """A dotted key in its usual spelling, and its value or None.

    For a part of a vector, such as "look.pan.0", they are the whole vector's.
    """
    data: Any = settings
    steps = []
    for step in key.split("."):
        if _is_vector(data):
            break
        if isinstance(data, tuple):
            step = str(int(step))
        children = _children(data)
        step = spelling_in(children, step)
        steps.append(step)
        data = getattr(data, "kind", None) if step == "kind" else children.get(step)
    return ".".join(steps), data


def _is_vector(value: Any) -> bool:
    return isinstance(value, tuple) and bool(value) and all(isinstance(x, float) for x in value)


def _children(value: Any) -> Mapping[str, Any]:
    """What settings, a table or a list hold, by the next step of a dotted key."""
    if isinstance(value, Settings):
        return vars(value)
    if isinstance(value, tuple):
        return {str(index): item for index, item in enumerate(value)}
    return value if isinstance(value, Mapping) else {}


def with_displaced(changes: Mapping[str, Any]) -> dict[str, Any]:
    """The changes, in which a formation's new text, file or shape also clears the other two."""
    cleared: dict[str, None] = {}
    for key, value in changes.items():
        table, _, name = key.rpartition(".")
        if table.startswith("formations.") and name in _FIGURES and value is not None:
            cleared |= {f"{table}.{other}": None for other in _FIGURES}
    return {**cleared, **changes}


def with_changes(data: Any, changes: Mapping[str, Any]) -> Any:
    """A copy of settings, or of their raw tables, with some dotted keys set."""
    for key, value in with_displaced(changes).items():
        data = _set(data, key.split("."), value, key)
    return data


def _set(data: Any, steps: list[str], value: Any, key: str) -> Any:
    if not steps:
        return value
    step, *rest = steps
    if data is None:  # An omitted table, as a full dump has it.
        data = {}
    if isinstance(data, Settings):
        given = {name: held for name, held in data if name in data.model_fields_set}
        data = {"kind": data.kind, **given} if isinstance(data, Registered) else given
    if isinstance(data, list | tuple):
        if not (step.isdecimal() and int(step) < len(data)):
            raise SceneError(f'{key}: "{step}" must number one of {len(data)} entries, from 0.')
        at = int(step)
        return [*data[:at], _set(data[at], rest, value, key), *data[at + 1 :]]
    if not isinstance(data, Mapping):
        raise SceneError(f'{key}: {data!r} is not a table, so it has no key "{step}".')
    step = spelling_in(data, step)
    return {**data, step: _set(data.get(step, {}), rest, value, key)}


def walk(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Everything that was set in or below some settings, with its key."""
    yield path, value
    children: Any = ()
    if isinstance(value, Settings):
        children = ((name, held) for name, held in value if name in value.model_fields_set)
    elif isinstance(value, dict):
        yield from (((*path, key), key) for key in value if isinstance(key, Reference))
        children = value.items()
    elif isinstance(value, tuple):
        children = enumerate(value)
    for key, child in children:
        yield from walk(child, (*path, key))


def references(settings: Any) -> Iterator[tuple[KeyPath, str, str]]:
    """The key, the name and the role, such as "sensor", of each name that settings use."""
    for path, value in walk(settings):
        if isinstance(value, Reference):
            yield from ((path, name, role) for name, role in value.names().items())


def check_references(
    settings: Settings, known: Mapping[str, Callable[[], Collection[str]]]
) -> None:
    """Refuse a name that is not `known` for its role. A sensor's may be in any spelling."""
    spellings: dict[str, set[str]] = {}
    for path, name, role in references(settings):
        spelt = normalise_key if role in ("sensor", "colouring") else str
        if role not in spellings:
            spellings[role] = set(map(spelt, known[role]()))
        if spelt(name) not in spellings[role]:
            noun, _, _ = role.partition("/")  # One noun may have several lists of names.
            fix = (role == "sensor" and misplaced(name)) or suggest(name, known[role]())
            raise KeyProblem(path, f'there is no {noun} "{name}". {fix}')
