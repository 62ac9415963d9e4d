"""What a sweep measures in each run."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from orndroids.base.errors import InputError, OrndroidsError, suggest
from orndroids.base.frame import Frame
from orndroids.base.measures import SHAPE, SWEEP_COLUMNS, USUAL
from orndroids.lab.measures import Measures, Values, own_columns, shape
from orndroids.scene import Scene
from orndroids.scene.plugins import PluginCode, plugin_error
from orndroids.simulation.model import compile_scene

Measure = Callable[[Frame], Any]


@dataclass(frozen=True)
class Measured:
    """A sweep's measures: the usual ones, any of the group's shape, the scene's and the user's.

    With `by_tribe`, those that are built in are also taken of each tribe.
    """

    of_shape: tuple[str, ...] = ()
    of_scene: tuple[str, ...] = ()
    own: tuple[str, ...] = ()
    by_tribe: bool = False
    functions: tuple[str, ...] = ()  # All the user's, for suggesting one.

    @classmethod
    def named(cls, names: Iterable[str], own: Mapping[str, Any], *, by_tribe: bool) -> "Measured":
        """The measures with these names, which are the user's `own`, built in, or the scene's."""
        names = [name for name in dict.fromkeys(names) if name not in USUAL]
        for name in names:
            if name in SWEEP_COLUMNS:
                raise InputError(f'The table has its own "{name}". Give your measure another name.')
        return cls(
            of_shape=tuple(name for name in names if name in SHAPE and name not in own),
            of_scene=tuple(name for name in names if name not in SHAPE and name not in own),
            own=tuple(name for name in names if name in own),
            by_tribe=by_tribe,
            functions=tuple(own),
        )

    def in_scene(self, scene: Scene) -> "Measured":
        """With all the measures that a scene declares. Any other name must mean something there."""
        if undeclared := [name for name in self.of_scene if name not in scene.measures]:
            model = compile_scene(scene)
            tables: dict[str, Iterable[str]] = {
                "measures": scene.measures,
                "globals": scene.globals,
                "states": model.state_names,
                "tribes": [tribe.name for tribe in model.stage.tribes],
            }
            known = own_columns({table: dict.fromkeys(names, 0) for table, names in tables.items()})
            for name in undeclared:
                if name not in known:
                    fix = suggest(name, (*USUAL, *SHAPE, *known, *self.functions))
                    raise InputError(
                        f'--measure: "{name}" is unknown. {fix} One of your own is an expression '
                        "in the scene's `measures`, or a function of a frame in --plugin FILE.py."
                    )
        declared = [name for name in scene.measures if name not in self.own]
        return replace(self, of_scene=(*declared, *undeclared))

    def columns(self, tribes: Iterable[str]) -> tuple[str, ...]:
        """The columns' names, given the tribes'. A tribe's speed is TRIBE.speed."""
        built_in = USUAL + self.of_shape
        columns = built_in + self.of_scene + self.own
        if self.by_tribe:
            for tribe in dict.fromkeys(tribes):
                columns += tuple(f"{tribe}.{name}" for name in built_in)
        return columns

    def values(self, frame: Frame, functions: Mapping[str, Measure]) -> Values:
        """Each column's value in one frame."""
        whole = Measures(frame)
        values = self._built_in(whole)
        of_scene = whole.own_values(with_tribes=True)
        values |= {name: of_scene.get(name) for name in self.of_scene}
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
