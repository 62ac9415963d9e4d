"""A sweep from Python."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import replace
from operator import index
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from orndroids.core.dataframes import import_pandas
from orndroids.core.errors import InputError, OrndroidsError
from orndroids.lab.sweep.columns import USUAL, Measure, Measured
from orndroids.lab.sweep.own_code import OwnCode
from orndroids.lab.sweep.spec import Axis, SweepSpec
from orndroids.lab.sweep.workers import local_workers
from orndroids.scene import Scene, load_scene
from orndroids.scene.plugins import PluginCode

if TYPE_CHECKING:
    from pandas import DataFrame


def sweep(
    scene: Scene | str | Path = "default",
    vary: Mapping[str, Iterable[Any]] | None = None,
    seeds: int | Iterable[int] = 3,
    steps: int = 1200,
    measures: Mapping[str, Measure | str] | Iterable[Measure | str] | None = None,
    *,
    average: int | None = None,
    by_tribe: bool = False,
    workers: int | None = None,
) -> "DataFrame":
    """Fly a scene with every combination of some keys' values, and give a row for each run.

    `seeds` is how many, counting up from the scene's, or a list. Each measure is a mean over the
    last `average` ticks, or else the last quarter. `measures` adds columns: by name, functions that
    take a Frame and give a number. A run that fails has its reason under `error`.

        sweep("classic", {"numB": [10, 20]}, measures={"top": lambda f: f.position[:, 1].max()})

    Runs are shared among `workers` processes, one for each core unless it is given. With 1 they
    are flown in this process.
    """
    pandas = import_pandas()
    if not isinstance(scene, Scene | str | PathLike):
        raise InputError(f"scene: give a Scene, a preset or a path, not {type(scene).__name__}.")
    if not isinstance(vary := vary or {}, Mapping):
        raise InputError(f'vary: write {{"key": [values]}}, not {vary!r}.')
    counts = {"steps": steps, "average": average, "workers": workers}
    for name, count in (counts | ({} if isinstance(seeds, Iterable) else {"seeds": seeds})).items():
        if count is not None and (not isinstance(count, int | np.integer) or count < 1):
            raise InputError(f"{name}: must be a whole number from 1, not {count!r}.")
    first = (scene if isinstance(scene, Scene) else load_scene(scene)).seed
    names, own = _named(measures or (), vary)
    spec = SweepSpec(
        source=scene,
        assignments=(),
        plugins=tuple(path for path in PluginCode.in_use().paths if path.is_file()),
        axes=tuple(_axis(key, values) for key, values in vary.items()),
        seeds=[*map(index, seeds)] if isinstance(seeds, Iterable) else range(first, first + seeds),
        steps=int(steps),
        average=int(average or max(1, steps // 4)),
        measured=Measured.named(names, own, by_tribe=by_tribe),
    )
    runs = spec.runs()
    code = OwnCode(own, "".join(str(run.scene) for run in runs[:: len(spec.seeds)]))
    runs = [replace(run, code=code) for run in runs]
    with local_workers(workers, len(runs)) as team:
        found = {id(run): outcome for run, outcome in team.outcomes(runs)}
    errors = [found[id(run)].error for run in runs]
    if all(errors):
        raise OrndroidsError(f"Every run failed. The first: {errors[0]}")
    if failed := [error for error in errors if error]:
        message = "%d of %d runs failed, as the column `error` says. The first: %s"
        logging.getLogger("orndroids").warning(message, len(failed), len(runs), failed[0])
    values = [found[id(run)].values for run in runs]
    points = pandas.DataFrame([run.point | {"seed": run.seed} for run in runs])
    figures = pandas.DataFrame(values, points.index, runs[0].columns, dtype=float)
    return pandas.concat([points, figures.assign(error=errors)], axis=1)


def _axis(key: str, values: Iterable[Any]) -> Axis:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f'vary: give "{key}" a list of values, not {values!r}.')
    plain = (v.tolist() if isinstance(v, np.generic | np.ndarray) else v for v in values)
    return Axis(key, tuple(plain), is_text=False)


def _named(measures: Any, keys: Iterable[str]) -> tuple[list[str], dict[str, Measure]]:
    """The names of all the measures asked for, and the user's own functions."""
    if isinstance(measures, Mapping):
        pairs = list(measures.items())
    else:
        listed = [measures] if isinstance(measures, str) or callable(measures) else measures
        pairs = [(getattr(each, "__name__", each), each) for each in listed]
    own = {name: function for name, function in pairs if function != name}
    for name, function in own.items():
        if not callable(function) or not isinstance(name, str) or name == "<lambda>":
            raise InputError(f'measures: write {{"name": function}}, not {name!r}: {function!r}.')
        if name in (*USUAL, *keys):
            raise InputError(f'The table has its own "{name}". Give your measure another name.')
    return [name for name, _ in pairs], own
