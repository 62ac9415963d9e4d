"""What a sweep measures in each run, and how the user's own code reaches the workers."""

import math
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from orndroids.base.errors import InputError, OrndroidsError, suggest
from orndroids.base.frame import Frame
from orndroids.base.registry import Registered
from orndroids.lab.measures import MEASURES, SHAPE, Measures, Values, shape
from orndroids.scene.plugins import PluginCode, plugin_error

USUAL = ("count", *MEASURES)  # Every sweep has these columns.
_RESERVED = ("seed", "error", "steps", "average", "command", "run", "read", "version", "format")

Measure = Callable[[Frame], Any]


@dataclass(frozen=True)
class Measured:
    """The measures of a sweep: the usual ones, any of the group's shape, and the user's own.

    With `by_tribe`, those that are built in are also taken of each tribe.
    """

    of_shape: tuple[str, ...] = ()
    own: tuple[str, ...] = ()
    by_tribe: bool = False

    @classmethod
    def named(cls, names: Iterable[str], own: Mapping[str, Any], *, by_tribe: bool) -> "Measured":
        """The measures with these names, which are built in or are among the user's `own`."""
        names = [name for name in dict.fromkeys(names) if name not in USUAL]
        for name in names:
            if name not in SHAPE and name not in own:
                raise InputError(
                    f'--measure: "{name}" is unknown. {suggest(name, (*USUAL, *SHAPE, *own))} '
                    "One of your own is a function of a frame, in --plugin FILE.py."
                )
            if name in _RESERVED:
                raise InputError(f'The table has its own "{name}". Give your measure another name.')
        return cls(
            of_shape=tuple(name for name in names if name not in own),
            own=tuple(name for name in names if name in own),
            by_tribe=by_tribe,
        )

    def columns(self, tribes: Iterable[str]) -> tuple[str, ...]:
        """The columns' names, given the tribes'. A tribe's speed is TRIBE.speed."""
        built_in = USUAL + self.of_shape
        columns = built_in + self.own
        if self.by_tribe:
            for tribe in dict.fromkeys(tribes):
                columns += tuple(f"{tribe}.{name}" for name in built_in)
        return columns

    def values(self, frame: Frame, functions: Mapping[str, Measure]) -> Values:
        """Each column's value in one frame."""
        whole = Measures(frame)
        values = self._built_in(whole)
        for name in self.own:
            values[name] = _call_measure(name, functions[name], frame)
        if self.by_tribe:
            for index, tribe in enumerate(frame.stage.tribes):
                for name, value in self._built_in(whole.tribe(index)).items():
                    values[f"{tribe.name}.{name}"] = value
        return values

    def _built_in(self, members: Measures) -> Values:
        values = members.values()
        if self.of_shape:
            of_shape = shape(members)
            values |= {name: of_shape[name] for name in self.of_shape}
        return values


def _call_measure(name: str, function: Measure, frame: Frame) -> float | None:
    """The number that a user's function gives, or None if it is not finite."""
    try:
        value = function(frame)
    except Exception as error:
        why = plugin_error(error) or f"{type(error).__name__}: {error}"
        raise OrndroidsError(f'the measure "{name}" failed: {why}') from error
    if value is None:
        return None
    if getattr(value, "ndim", 0) or not hasattr(value, "__float__"):
        kind = f"an array of shape {value.shape}" if hasattr(value, "shape") else repr(value)[:40]
        raise OrndroidsError(f'the measure "{name}" gave {kind}. Give one number, or None.')
    return float(value) if math.isfinite(value) else None


def plugin_functions(paths: Sequence[Path]) -> dict[str, Measure]:
    """The public functions that some loaded plugins define or import, by name."""
    plugins = PluginCode.in_use()
    modules = dict(zip(plugins.paths, plugins.modules.values(), strict=True))
    functions = {}
    for path in paths:
        for name, member in vars(modules[path]).items():
            is_public = not name.startswith("_") and name != "print"  # `print` is the loader's.
            if is_public and callable(member) and not isinstance(member, type):
                functions[name] = member
    return functions


class NotPortable(Exception):
    """The user's code works only in the process that it came from."""


class UserCode:
    """A script's or notebook's measures, and the behaviours, sensors and so on that it defines.

    They are pickled by value, so lambdas and closures arrive whole. A worker unpickles them only
    when it asks for `measures`, since they may refer to plugins that it has yet to load.
    """

    def __init__(self, measures: Mapping[str, Measure], scenes_text: str) -> None:
        self._code: Any = (dict(measures), _user_classes(scenes_text))
        self._pickled = b""

    def pickled(self) -> bytes:
        """The code as bytes. Raises NotPortable if it cannot be pickled."""
        if not self._pickled:
            try:
                self._pickled = cloudpickle.dumps(self._code)
            except Exception as error:  # Such as a closure that holds an open file.
                raise NotPortable(str(error)) from None
        return self._pickled

    def __getstate__(self) -> dict[str, Any]:
        return {"_code": None, "_pickled": self.pickled()}

    def measures(self) -> dict[str, Measure]:
        """The functions, by name. In a worker, this also defines the classes."""
        if self._code is None:
            try:
                self._code = pickle.loads(self._pickled)
            except Exception as error:  # Such as a function of a module that cannot be imported.
                raise NotPortable(str(error)) from None
        functions, _ = self._code
        return functions


def _user_classes(scenes_text: str) -> list[type]:
    """The registered classes of no plugin that the main script defines, or that the scenes name."""
    of_plugins = PluginCode.in_use().kinds.values()
    classes = []
    for family in Registered.__subclasses__():
        for kind, member in family.kinds.items():
            if member.is_built_in() or member in of_plugins:
                continue
            if member.__module__ == "__main__" or kind in scenes_text:
                classes.append(member)
    return classes
