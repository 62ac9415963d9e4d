"""What a sweep measures in each run: its table's columns."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from orndroids.core.errors import InputError, OrndroidsError, suggest
from orndroids.core.frame import Frame
from orndroids.lab.measures import MEASURES, Measures, Values
from orndroids.lab.shape import SHAPE, shape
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
