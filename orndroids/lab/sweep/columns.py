"""What a sweep measures in each run, with the user's own code on its way to the workers."""

import math
import pickle
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from orndroids.base.errors import InputError, OrndroidsError, import_extra, suggest
from orndroids.base.frame import Frame
from orndroids.base.registry import Registered
from orndroids.lab.measures import MEASURES, SHAPE, Measures, Values, shape
from orndroids.scene.plugins import PluginCode, plugin_error

USUAL = ("count", *MEASURES)
RESERVED = ("seed", "error", "steps", "average", "command", "run", "read", "version", "format")
Measure = Callable[[Frame], Any]


@dataclass(frozen=True)
class Measured:
    """The usual measures, any of the shape's, and the user's own. With `by_tribe`, each tribe's."""

    of_shape: tuple[str, ...] = ()
    own: tuple[str, ...] = ()
    by_tribe: bool = False

    @classmethod
    def named(cls, names: Iterable[str], own: Mapping[str, Any], *, by_tribe: bool) -> "Measured":
        """Those with these names, which are built in or are among the user's `own`."""
        names = [name for name in dict.fromkeys(names) if name not in USUAL]
        for name in names:
            if name not in (*SHAPE, *own):
                raise InputError(
                    f'--measure: "{name}" is unknown. {suggest(name, (*USUAL, *SHAPE, *own))} '
                    "One of your own is a function of a frame, in --plugin FILE.py."
                )
            if name in RESERVED:
                raise InputError(f'The table has its own "{name}". Give your measure another name.')
        of_shape = tuple(name for name in names if name not in own)
        return cls(of_shape, tuple(name for name in names if name in own), by_tribe)

    def columns(self, tribes: Iterable[str]) -> tuple[str, ...]:
        """Their names, given every tribe's. A tribe's speed is TRIBE.speed."""
        built_in = *USUAL, *self.of_shape
        each = [f"{tribe}.{name}" for tribe in dict.fromkeys(tribes) for name in built_in]
        return (*built_in, *self.own, *each * self.by_tribe)

    def values(self, frame: Frame, functions: Mapping[str, Measure]) -> Values:
        """Of one instant."""
        whole = Measures(frame)
        found = self._built_in(whole)
        found |= {name: _number(name, functions[name], frame) for name in self.own}
        for index, tribe in enumerate(frame.stage.tribes if self.by_tribe else ()):
            values = self._built_in(whole.tribe(index))
            found |= {f"{tribe.name}.{name}": value for name, value in values.items()}
        return found

    def _built_in(self, members: Measures) -> Values:
        form = shape(members) if self.of_shape else {}
        return members.values() | {name: form[name] for name in self.of_shape}


def plugin_functions(paths: Sequence[Any]) -> dict[str, Measure]:
    """The public functions that those plugins, which are loaded, define or import."""
    modules = dict(zip((code := PluginCode.in_use()).paths, code.modules.values(), strict=True))
    return {
        name: member
        for path in paths
        for name, member in vars(modules[path]).items()
        if callable(member) and not isinstance(member, type) and name[0] != "_" and name != "print"
    }


def _number(name: str, function: Measure, frame: Frame) -> float | None:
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


# A notebook's or a script's functions and classes, on their way to other processes.


class NotPortable(Exception):
    """The code works only in the process that it came from."""


class OwnCode:
    """The user's measures, and the behaviours, sensors and so on that no plugin file holds.

    cloudpickle sends them by value, so lambdas and closures arrive whole.
    """

    def __init__(self, measures: Mapping[str, Measure], scenes_text: str) -> None:
        of_plugins = PluginCode.in_use().kinds.values()
        classes = [
            member
            for family in Registered.__subclasses__()
            for kind, member in family.kinds.items()
            if not member.is_built_in() and member not in of_plugins
            if member.__module__ == "__main__" or kind in scenes_text
        ]
        self._code: Any = dict(measures), classes
        self._pickled = b""

    def __getstate__(self) -> dict[str, Any]:
        try:
            if any(self._code) and not self._pickled:
                self._pickled = import_extra("cloudpickle", "pandas", "That").dumps(self._code)
        except Exception as error:  # Such as a closure that holds an open file.
            raise NotPortable(str(error)) from None
        return {"_code": None if self._pickled else self._code, "_pickled": self._pickled}

    def measures(self) -> dict[str, Measure]:
        """The functions, by name. In another process, this also defines the classes."""
        try:
            self._code = self._code or pickle.loads(self._pickled)
        except Exception as error:  # Such as a function of a module that cannot be imported.
            raise NotPortable(str(error)) from None
        return self._code[0]
