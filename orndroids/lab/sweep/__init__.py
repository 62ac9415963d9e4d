"""Many runs of one scene, over some keys and several seeds.

`sweep` is the function, and `sweep_to_file` is the command. Both list their runs with `spec`,
hand them to `workers`, and keep a table with `_fill_table`.
"""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import replace
from functools import partial
from operator import index
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import loky
import numpy as np

from orndroids.base.errors import InputError, OrndroidsError
from orndroids.base.files import real_path
from orndroids.base.frame import import_pandas
from orndroids.base.measures import USUAL
from orndroids.base.outputs import check_output, indirect_inputs, stopping_like_ctrl_c, streaming
from orndroids.formats.tracks.own_csv import as_text
from orndroids.lab.plots import check_plot, is_our_plot
from orndroids.lab.sweep.code import NotPortable, UserCode, checksum_of
from orndroids.lab.sweep.columns import Measure, Measured
from orndroids.lab.sweep.plots import plot_sweep
from orndroids.lab.sweep.results import Results, Row
from orndroids.lab.sweep.spec import Run, SweepSpec, axis_of, columns_of
from orndroids.lab.sweep.workers import Outcomes, Processes, outcomes
from orndroids.scene import Scene, load_scene
from orndroids.scene.plugins import PluginCode

if TYPE_CHECKING:
    from pandas import DataFrame


log = logging.getLogger("orndroids")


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
    executor: Executor | None = None,
    output: str | Path | None = None,
    force: bool = False,
) -> "DataFrame":
    """Fly a scene with every combination of some keys' values, and measure each run.

    Parameters
    ----------
    scene
        A Scene, a preset's name or a TOML file.
    vary
        The values to try, by dotted key. Keys that are joined by + take each value together.
    seeds
        How many seeds at each point, counting up from the scene's, or else a list of them.
    steps
        How many ticks each run flies.
    measures
        More columns: by name, functions that take a Frame and give a number or None. A list may
        hold named functions, the names of the scene's globals, states and tribes, and names from
        the table "shape", such as "major". The scene's own `measures` are always there.
    average
        Each measure is a mean over this many last ticks. Omitted: a quarter of the run.
    by_tribe
        Add the built-in measures of each tribe, in columns such as "TRIBE.speed".
    workers
        How many processes share the runs. Omitted: one for each core. With 1, they are flown in
        this process, as they are if your code cannot be pickled. A script needs no main guard.
    executor
        Fly the runs on this `concurrent.futures.Executor` instead, such as Dask's
        `client.get_executor()`. It is left running. Its workers need this version of Orndroids,
        and the scene's files at the same paths. Lambdas and your script's classes are sent to them.
    output
        Keep the table in this .csv file, as the command does. Runs that it holds are not flown
        again, and are all returned. It is refused if the scene or your code has changed.
    force
        Start afresh, replacing that table.

    Returns
    -------
    pandas.DataFrame
        A row for each run, with its keys' values, `seed`, the measures and `error`, which is empty
        unless the run failed. Lengths are in the scene's units, and speeds in units per second.

    Examples
    --------
    >>> top = {"top": lambda frame: frame.position[:, 1].max()}
    >>> table = sweep("classic", {"numB": [10, 20]}, seeds=1, steps=8, measures=top, workers=1)
    >>> table["count"].tolist()
    [10.0, 20.0]
    """
    pandas = import_pandas()
    vary = vary or {}
    if not isinstance(scene, Scene | str | PathLike):
        raise InputError(f"scene: give a Scene, a preset or a path, not {type(scene).__name__}.")
    if not isinstance(vary, Mapping):
        raise InputError(f'vary: write {{"key": [values]}}, not {vary!r}.')
    _check_count("steps", steps)
    _check_count("average", average)
    _check_count("workers", workers)
    if executor is not None and not isinstance(executor, Executor):
        raise InputError(
            "executor: give a concurrent.futures.Executor, such as Dask's client.get_executor(), "
            f"not a {type(executor).__name__}."
        )
    if executor and workers:
        raise InputError("Give workers or an executor, not both. An executor has its own workers.")
    if isinstance(seeds, Iterable):
        seed_list: Sequence[int] = [index(seed) for seed in seeds]
    else:
        _check_count("seeds", seeds)
        first = scene.seed if isinstance(scene, Scene) else load_scene(scene).seed
        seed_list = range(first, first + seeds)

    names, functions = _name_measures(measures or (), vary)
    spec = SweepSpec(
        source=scene if isinstance(scene, Scene) else str(scene),
        assignments=(),
        plugins=tuple(path for path in PluginCode.in_use().paths if path.is_file()),
        axes=tuple(axis_of(key, values) for key, values in vary.items()),
        seeds=seed_list,
        steps=int(steps),
        average=int(average or max(1, steps // 4)),
        measured=Measured.named(names, functions, by_tribe=by_tribe),
        folder=Path(output).absolute().parent if output else None,
        functions=checksum_of(functions) if output and functions else "",
    )
    runs = spec.runs()
    one_for_each_point = runs[:: len(seed_list)]
    code = UserCode(functions, "".join(str(run.scene) for run in one_for_each_point))
    count = workers or loky.cpu_count()
    fly = partial(_outcomes_anywhere, code=code, executor=executor, count=count)
    if output:
        flown = _fill_table(Path(output), spec, runs, fly, overwrite=force).outcomes()
    else:
        found = {run.fingerprint: outcome for run, outcome in fly(runs)}
        flown = [(run, found[run.fingerprint]) for run in runs]

    errors = [outcome.error for _, outcome in flown]
    if all(errors):
        raise OrndroidsError(f"Every run failed. The first: {errors[0]}")
    if failed := [error for error in errors if error]:
        message = "%d of %d runs failed, as the column `error` says. The first: %s"
        log.warning(message, len(failed), len(flown), failed[0])
    runs = [run for run, _ in flown]
    points = {axis.key: [axis.value_of(run.point[axis.key]) for run in runs] for axis in spec.axes}
    table = pandas.DataFrame(points | {"seed": [run.seed for run in runs]})
    values = [outcome.values for _, outcome in flown]
    measured = pandas.DataFrame(values, table.index, columns_of(runs), dtype=float)
    return pandas.concat([table, measured.assign(error=errors)], axis=1)


def _check_count(name: str, count: object) -> None:
    if count is not None and (not isinstance(count, int | np.integer) or count < 1):
        raise InputError(f"{name}: must be a whole number from 1, not {count!r}.")


def _name_measures(measures: Any, keys: Iterable[str]) -> tuple[list[str], dict[str, Measure]]:
    """The names of all the measures asked for, and the user's own functions by name."""
    if isinstance(measures, str) or callable(measures):
        measures = [measures]
    if isinstance(measures, Mapping):
        pairs = list(measures.items())
    else:  # A built-in measure is given as its name, and so is paired with itself.
        pairs = [(getattr(each, "__name__", each), each) for each in measures]
    functions = {name: function for name, function in pairs if function != name}
    for name, function in functions.items():
        if not callable(function) or not isinstance(name, str) or name == "<lambda>":
            raise InputError(f'measures: write {{"name": function}}, not {name!r}: {function!r}.')
        if name in USUAL or name in keys:
            raise InputError(f'The table has its own "{name}". Give your measure another name.')
    return [name for name, _ in pairs], functions


def _outcomes_anywhere(
    runs: list[Run], code: UserCode, executor: Executor | None, count: int
) -> Outcomes:
    """Fly on the executor, and whatever is left on `count` processes, or else in this one."""
    left = {run.fingerprint: replace(run, code=code) for run in runs}

    def fly_the_rest(workers: Executor | None) -> Outcomes:
        for run, outcome in outcomes(list(left.values()), workers):
            yield left.pop(run.fingerprint), outcome

    if executor:
        try:
            yield from fly_the_rest(executor)
        except BrokenExecutor as problem:
            log.warning("The executor broke, so new processes fly the other runs. %s", problem)
        except NotPortable as problem:
            raise InputError(
                f"Your code cannot reach the executor's workers: {problem}. Install your modules "
                "there, or define the code in the script. It can hold no open file or lock."
            ) from None
    if left and (executor or min(count, len(runs)) > 1):
        try:
            code.pickled()
            with Processes(count) as processes:
                yield from fly_the_rest(processes)
        except NotPortable as why:
            log.warning("Your code cannot go to other processes, so it runs in this one. %s", why)
    if left:
        yield from fly_the_rest(None)


def sweep_to_file(
    spec: SweepSpec,
    executor: Executor,
    output: Path,
    plot: Path | None,
    plotted: Sequence[str],
    *,
    overwrite: bool,
) -> None:
    """Simulate the runs that the table `output` lacks, and plot the measures named in `plotted`.

    With none named, it plots the scene's own, or else polarization and milling.
    If any run fails, that is raised once all the rows are saved.
    """
    runs = spec.runs()
    inputs = _inputs(spec, runs)
    if plot:
        check_plot(plot, output, *inputs)
    else:
        plot = _default_plot(output, inputs)

    fly = partial(outcomes, executor=executor)
    rows = _fill_table(output, spec, runs, fly, overwrite=overwrite).rows()
    keys = [axis.key for axis in spec.axes]
    _warn_of_idle_keys(rows, keys, columns_of(runs))
    if plot:
        title = Path(str(spec.source)).stem
        seeds = Counter(tuple(row[key] for key in keys) for row in rows).values()
        if max(seeds) > 1:
            title += f": mean of {'up to ' * (min(seeds) < max(seeds))}{max(seeds)} seeds"
            if len(keys) < 2:
                title += " ± standard deviation"
        names = plotted or runs[0].measured.of_scene or ("polarization", "milling")
        plot_sweep(plot, title, keys, [as_text(name) for name in names], rows)
        print(f"{len(rows)} runs are in {output}, and plotted in {plot}.")
    else:
        print(f"{len(rows)} runs are in {output}.")

    planned = {run.fingerprint for run in runs}
    if failed := [row for row in rows if row["error"] and row["run"] in planned]:
        lines = [f"{len(failed)} of {len(runs)} runs failed. The table's error column says why."]
        for row in failed[:10]:
            point = " ".join(f"{key}={row[key]}" for key in [*keys, "seed"])
            lines.append(f"  {point}: {row['error']}")
        raise OrndroidsError("\n".join(lines))


def _inputs(spec: SweepSpec, runs: list[Run]) -> list[Path]:
    source = [Path(spec.source)] if isinstance(spec.source, str) else []
    return [*source, *dict.fromkeys(path for run in runs for path in run.inputs)]


def _fill_table(
    output: Path,
    spec: SweepSpec,
    runs: list[Run],
    fly: Callable[[list[Run]], Outcomes],
    *,
    overwrite: bool,
) -> Results:
    """Add each run that the file lacks, as it ends."""
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: a sweep's table is CSV. End the name in .csv.")
    inputs = _inputs(spec, runs)
    check_output(output, *inputs)
    parents = [path.parent for path in inputs]
    private_folders = [*parents, *map(real_path, parents), Path.cwd(), Path.home()]
    with stopping_like_ctrl_c(), streaming(output, extend=not overwrite) as table:
        results = Results(table, spec, runs, private_folders)
        pending = results.pending()
        if len(pending) < len(runs):
            log.info("Resuming: %d of %d runs are done.", len(runs) - len(pending), len(runs))
        try:
            for run, outcome in fly(pending):
                indirect_inputs.update(outcome.read)
                results.add(run, outcome)
        except KeyboardInterrupt:
            how = f"With -o {table} and no --force, it" if overwrite else "The same command"
            log.warning("%d runs are in %s. %s resumes.", len(results.rows()), table, how)
            raise
        results.rewrite()
        rows = results.rows()
        if table != output and all(row["error"] for row in rows):
            raise OrndroidsError(
                f"Every run failed, so {output} is left as it was. {table} has the errors. "
                f"The first: {rows[0]['error']}"
            )
    return results


def _warn_of_idle_keys(rows: list[Row], keys: list[str], columns: Sequence[str]) -> None:
    """Warn of a key that had no effect. Flights that differ at all soon differ in measures."""
    flown = [row for row in rows if not row["error"]]

    def distinct(names: list[str]) -> int:
        return len({tuple(map(row.get, names)) for row in flown})

    for key in keys:
        others = [name for name in [*keys, "seed"] if name != key]
        was_varied = distinct(others) < len(flown)
        if was_varied and distinct([*others, *columns]) == distinct(others):
            log.warning("Warning: every value of %s gave the same measures. Is it overridden?", key)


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
