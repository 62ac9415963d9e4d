"""The command that flies a scene many times."""

import os
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter, validators

from orndroids.cli.options import NO_FLAGS, Count, Output, SceneFlags


def sweep(
    scene: str = "default",
    /,
    *,
    vary: tuple[str, ...],
    output: Output = Path("results.csv"),
    seeds: Count = 3,
    steps: Count = 1200,
    average: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
    plot: Path | None = None,
    measure: tuple[str, ...] = ("polarization", "milling"),
    by_tribe: bool = False,
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=1024))] = None,
    mpi: bool = False,
    force: bool = False,
    flags: SceneFlags = NO_FLAGS,
) -> None:
    """Fly a scene over a range of some keys, and tabulate and plot its measures.

    Parameters
    ----------
    scene
        A preset's name or a TOML file.
    vary
        KEY=START:STOP:COUNT or KEY=A,B,C. Repeat it for more keys: two give a phase diagram.
    output
        The table. If it holds part of this sweep, the sweep resumes.
    seeds
        How many seeds at each point, counting up from the scene's.
    steps
        How many ticks each run flies.
    average
        Average the measures over this many last ticks. Omitted: a quarter of the run.
    plot
        A .png, .svg or .pdf file. Omitted: a PNG beside the table.
    measure
        What to plot: a measure, or the name of a function of a frame in a --plugin, which gets a
        column too. Repeat it for more.
    by_tribe
        Add columns for each tribe.
    workers
        How many processes. Omitted: one for each core.
    mpi
        Use MPI's ranks. Under mpiexec this is the default.
    force
        Start afresh, replacing the table.
    """
    if "numba" not in sys.modules:  # Each core flies a run of its own, so threads would only clash.
        os.environ.setdefault("NUMBA_NUM_THREADS", "1")
    from orndroids.lab.sweep import sweep_to_file
    from orndroids.lab.sweep.columns import Measured, plugin_functions
    from orndroids.lab.sweep.spec import SweepSpec, parse_axis
    from orndroids.lab.sweep.workers import start_workers

    with start_workers(workers, mpi=mpi) as team:
        if team is None:
            return
        first = flags.load(scene).seed
        counts = {"numB": flags.numB, "numTribes": flags.numTribes}
        plugins = tuple(path.resolve() for path in flags.plugin)
        plan = SweepSpec(
            source=scene,
            assignments=(*flags.set, *(f"{key}={n}" for key, n in counts.items() if n)),
            plugins=plugins,
            axes=tuple(map(parse_axis, vary)),
            seeds=range(first, first + seeds),
            steps=steps,
            average=average or max(1, steps // 4),
            measured=Measured.named(measure, plugin_functions(plugins), by_tribe=by_tribe),
            folder=output.absolute().parent,
        )
        sweep_to_file(plan, team, output, plot, measure, overwrite=force)


def register(app: App) -> None:
    app.command(sweep)
