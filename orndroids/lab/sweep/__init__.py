"""Many runs of one scene, over some keys and several seeds."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from operator import index
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import real_path
from orndroids.base.frame import import_pandas
from orndroids.base.outputs import check_output, indirect_inputs, stopping_like_ctrl_c, streaming
from orndroids.lab.plots import check_plot, is_our_plot
from orndroids.lab.sweep.columns import USUAL, Measure, Measured, OwnCode
from orndroids.lab.sweep.plots import plot_sweep
from orndroids.lab.sweep.results import Results, Row
from orndroids.lab.sweep.spec import Axis, SweepSpec
from orndroids.lab.sweep.workers import Workers, local_workers
from orndroids.scene import Scene, load_scene
from orndroids.scene.plugins import PluginCode

if TYPE_CHECKING:
    from pandas import DataFrame


log = logging.getLogger("orndroids")


def sweep_to_file(
    spec: SweepSpec,
    workers: Workers,
    output: Path,
    plot: Path | None,
    plotted: Sequence[str],
    *,
    overwrite: bool,
) -> None:
    """Simulate the runs that `output` lacks, and plot it. Failures raise once all are saved."""
    source = str(spec.source)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: a sweep's table is CSV. End the name in .csv.")
    check_output(output)
    runs = spec.runs()
    inputs = [Path(source), *dict.fromkeys(path for run in runs for path in run.inputs)]
    check_output(output, *inputs)
    if plot:
        check_plot(plot, output, *inputs)
    else:
        plot = _default_plot(output, inputs)
    parents = [path.parent for path in inputs]
    folders = [*parents, *map(real_path, parents), Path.cwd(), Path.home()]

    with stopping_like_ctrl_c(), streaming(output, extend=not overwrite) as table:
        results = Results(table, runs, folders)
        pending = results.pending()
        if len(pending) < len(runs):
            log.info("Resuming: %d of %d runs are done.", len(runs) - len(pending), len(runs))
        try:
            for run, outcome in workers.outcomes(pending):
                indirect_inputs.update(outcome.read)
                results.add(run, outcome)
        except KeyboardInterrupt:
            how = f"With -o {table} and no --force, it" if overwrite else "The same command"
            log.warning("%d runs are in %s. %s resumes.", len(results.rows()), table, how)
            raise
        results.rewrite()
        if table != output and all(row["error"] for row in results.rows()):
            raise OrndroidsError(
                f"Every run failed, so {output} is left as it was. {table} has the errors. "
                f"The first: {results.rows()[0]['error']}"
            )

    rows, keys = results.rows(), [axis.key for axis in spec.axes]
    _warn_of_idle_keys(rows, keys, runs[0].columns)
    if plot:
        title = Path(source).stem
        if len(spec.seeds) > 1:
            title += f": mean of {len(spec.seeds)} seeds" + " ± standard deviation" * (
                len(keys) < 2
            )
        plot_sweep(plot, title, keys, plotted, rows)
    print(f"{len(rows)} runs are in {output}" + (f", and plotted in {plot}." if plot else "."))
    if failed := [row for row in rows if row["error"]]:
        lines = [
            f"  {' '.join(f'{key}={row[key]}' for key in (*keys, 'seed'))}: {row['error']}"
            for row in failed[:10]
        ]
        heading = f"{len(failed)} of {len(rows)} runs failed. The table's error column says why."
        raise OrndroidsError("\n".join([heading, *lines]))


def _warn_of_idle_keys(rows: list[Row], keys: list[str], columns: Sequence[str]) -> None:
    """Flights that differ at all soon differ in their measures, so equal rows mean no effect."""
    flown = [row for row in rows if not row["error"]]
    for key in keys:
        others = [name for name in (*keys, "seed") if name != key]
        points = {tuple(row[name] for name in others) for row in flown}
        results = {tuple(row.get(name) for name in (*others, *columns)) for row in flown}
        if len(results) == len(points) < len(flown):
            message = "Warning: every value of %s gave the same measures. Is it overridden?"
            log.warning(message, key)


def _default_plot(table: Path, inputs: list[Path]) -> Path | None:
    """A PNG beside the table. None, with a warning, if it cannot be made or the name is taken."""
    plot = table.with_suffix(".png")
    try:
        if plot.exists() and not is_our_plot(plot):
            raise InputError(f"{plot} is some other picture. Name the plot with --plot.")
        check_plot(plot, *inputs)
    except OrndroidsError as error:
        log.warning("There will be no plot. %s", error)
        return None
    return plot


# A sweep from Python.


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
