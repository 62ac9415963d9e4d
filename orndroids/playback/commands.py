"""Commands: calls by name with plain arguments, which every kind of input sends."""

from collections.abc import Callable
from typing import Any, TypeVar

Commands = dict[str, Callable[..., None]]
Send = Callable[..., None]
"""`send(name, *arguments)`, such as `send("edit", {"numB": 50})`."""

_Method = TypeVar("_Method", bound=Callable[..., None])


def command(method: _Method) -> _Method:
    """Mark a method as the command of the same name."""
    method.is_command = True  # type: ignore[attr-defined]
    return method


def commands_of(*owners: Any) -> Commands:
    """The marked methods of some objects, by name."""
    return {name: getattr(owner, name) for owner in owners for name in command_names(type(owner))}


def command_names(kind: type) -> list[str]:
    """The names of a class's marked methods."""
    return [name for name in dir(kind) if hasattr(getattr(kind, name), "is_command")]
