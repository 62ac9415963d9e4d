"""Checking the names that a scene's settings give to its other parts."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from orndroids.core.errors import suggest
from orndroids.core.settings import KeyPath, KeyProblem, Reference, Settings, normalise_key


def walk(value: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Everything that was set in or below some settings, with its key."""
    yield path, value
    children: Any = ()
    if isinstance(value, Settings):
        children = ((name, held) for name, held in value if name in value.model_fields_set)
    elif isinstance(value, dict):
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
    """Refuse a name that is not among those `known` for its role. Sensors forgive spelling."""
    spellings: dict[str, set[str]] = {}
    for path, name, role in references(settings):
        spelt = normalise_key if role in ("sensor", "colouring") else str
        if role not in spellings:
            spellings[role] = set(map(spelt, known[role]()))
        if spelt(name) not in spellings[role]:
            raise KeyProblem(path, f'there is no {role} "{name}". {suggest(name, known[role]())}')
