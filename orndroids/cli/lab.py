"""The commands that give numbers: `run`, `measure`, `compare`, `fit` and `sweep`."""

import os
import sys
from contextlib import nullcontext
from dataclasses import replace
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from orndroids.base.errors import InputError, command_line
from orndroids.base.files import PRESETS
from orndroids.base.outputs import check_output, locked, stopping_like_ctrl_c, unfinished_path
from orndroids.cli.options import (
    NO_FLAGS,
    NO_TRACK_FLAGS,
    TWO_GROUPS,
    Count,
    OptionalOutput,
    Output,
    SceneFlags,
    Steps,
    TrackFlags,
    as_one,
    as_two,
    opener_of,
    refuse_existing,
)

if TYPE_CHECKING:
    from orndroids.lab.tables.columns import Columns

ROWS_SHOWN = 40


def run(
    scene: str = "default",
    /,
    *,
    steps: Steps = 600,
    output: OptionalOutput = None,
    every: Count = 1,
    force: bool = False,
    json: bool = False,
    flags: SceneFlags = NO_FLAGS,
) -> None:
    """Fly a scene with no window, and measure its last instant.

    Parameters
    ----------
    scene
        A preset's name or a TOML file.
    steps
        How many ticks to fly.
    output
        Record the flight in a .gsd, .csv or .xyz file.
    every
        Record the start, and then one tick in this many.
    force
        Replace the output even if it is not one of our recordings.
    json
        Print the measures as JSON.
    """
    from orndroids.formats.recordings.writing import check_format
    from orndroids.lab import running
    from orndroids.scene.inputs import scene_inputs

    loaded = opener_of(flags).scene(scene)
    if output:
        check_format(output)
        check_output(output, scene, *scene_inputs(loaded), kind="recording", force=force)
    found = running.run(loaded, steps, output, every)
    title = f"After {steps:,} ticks ({found['time']:g} s), seed {found['seed']}."
    if output:
        title += f" {found['frames']:,} frames are in {output}."
    _print_measures(title, {"scene": scene, **found}, json)


def measure(
    file: str,
    /,
    *more: str,
    table: str = "frames",
    output: OptionalOutput = None,
    by_tribe: bool = False,
    plot: Path | None = None,
    every: Count = 1,
    skip: Annotated[float, Parameter(validator=validators.Number(gte=0))] = 0,
    min_count: Steps = 0,
    max_delay: float | None = None,
    smooth: float = 0,
    force: bool = False,
    json: bool = False,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Measure a recording, or real animals' tracks.

    Parameters
    ----------
    file
        A recording or a file of tracks, or a folder or a pattern with a file for each animal.
    more
        The other files of a group that has one for each animal.
    table
        What to find: frames, means, shape, distributions, correlation, neighbours, forces,
        leaders, individuals or samples.
    output
        Write the table as CSV.
    by_tribe
        Measure each tribe alone, in rows of its own.
    plot
        Plot the table in a .png, .svg or .pdf file.
    every
        Measure one frame in this many.
    skip
        Leave out this many seconds at the start.
    min_count
        Leave out frames with fewer individuals than this.
    max_delay
        The most seconds by which a follower may turn after its leader. Omitted: 2.
    smooth
        Smooth each track over this many seconds first, against a tracker's noise.
    force
        Replace the output even if it is not one of our tables of measures.
    json
        Print the frames' means, or any other table's rows, as JSON.
    """
    from orndroids.lab.measuring import measure_table
    from orndroids.lab.series import Selection
    from orndroids.lab.tables import table_name
    from orndroids.lab.tables.columns import write_csv
    from orndroids.lab.tables.plots import check_table_plot

    name, file = table_name(table), as_one(file, *more)
    if output:
        _check_table_output(output, file, force)
    if plot:
        check_table_plot(name, plot, Path(file))
    with locked(output) if output else nullcontext():
        recording = opener_of(tracks=tracks).recording(file)
        for path in filter(None, (output, plot)):
            check_output(path)  # A group's files are known only now.
        chosen = Selection(recording, every, skip, min_count, max_delay=max_delay, smooth=smooth)
        columns, series = measure_table(name, chosen, plot, by_tribe=by_tribe)
        if output:
            write_csv(output, columns)
    if series is None:
        _print_rows(columns, output, json)
        return
    found = series.means()
    title = "Means of {frames:,} frames over {duration:g} s, with {individuals:,} individuals."
    _print_measures(title.format(**found), found, json)


def compare(
    a: str,
    b: str,
    /,
    *more: str,
    json: bool = False,
    plot: Path | None = None,
    names: tuple[str, str] | None = None,
    settle: float = 30,
    seconds: float | None = None,
    interval: float | None = None,
    skip: float = 0,
    min_count: Steps = 0,
    smooth: float = 0,
    flags: SceneFlags = NO_FLAGS,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Set two scenes, recordings or tracks side by side, in a table and a figure.

    Parameters
    ----------
    a
        A preset's name, a TOML file, a recording or tracks.
    b
        Another.
    more
        Beside a scene, the other files of a group that has one for each animal.
    json
        Print the table as JSON.
    plot
        Draw the figure in a .png, .svg or .pdf file.
    names
        Two names for the figure. Omitted: the files'.
    settle
        How many seconds a scene flies before it is measured.
    seconds
        For how many seconds it is then measured. Omitted: 20.
    interval
        Seconds between the frames that are measured. Omitted: about 0.1.
    skip
        Leave out this many seconds at the start of a file.
    min_count
        Leave out a file's frames with fewer individuals than this.
    smooth
        Smooth the tracks of both sides over this many seconds first.
    """
    from orndroids.lab import compare as comparing
    from orndroids.lab.plots import check_plot

    a, other = as_two(a, b, *more)
    if other is None:
        raise InputError(TWO_GROUPS)
    b = other
    if plot:
        check_plot(plot, a, b)
    found = comparing.compare(
        *_open_both(a, b, flags, tracks),
        plot=plot,
        names=names or (Path(a).name, Path(b).name),
        settle=settle,
        seconds=seconds,
        interval=interval,
        skip=skip,
        min_count=min_count,
        smooth=smooth,
    )
    print(dumps(found.to_dict(), indent=2) if json else found)


def fit(
    file: str,
    /,
    *more: str,
    output: Output = Path("fitted.toml"),
    plot: Path | None = None,
    scene: str | None = None,
    effort: Annotated[float, Parameter(validator=validators.Number(gt=0, lte=100))] = 1.0,
    plugin: tuple[Path, ...] = (),
    force: bool = False,
    json: bool = False,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Learn how some real animals steer, and write it as a scene.

    Parameters
    ----------
    file
        Tracks or a recording, as for `measure`.
    more
        The other files of a group that has one for each animal.
    output
        The scene to write.
    plot
        Draw the learned curves, with their margins, in this .png, .svg or .pdf file.
    scene
        A preset or a TOML file to start from. The three rules' weights and radii are fitted, and
        its other keys are kept.
    effort
        How much work to do. 0.05 gives a rough fit in seconds.
    plugin
        A Python file that the scene needs, which is run. Repeat it for more.
    force
        Replace the output if it exists.
    json
        Print the report as JSON.
    """
    file = as_one(file, *more)
    check_output(output, file, scene, *plugin, *PRESETS.glob("*.toml"))
    if output.suffix.lower() != ".toml":
        raise InputError(f"{output}: -o writes a scene, so end it in .toml.")
    refuse_existing(output, force)
    from orndroids.lab import fit as fitting
    from orndroids.lab.plots import check_plot

    if plot:
        check_plot(plot, file, scene, *plugin)
    opener = opener_of(SceneFlags(plugin=plugin), tracks)
    opener.run_plugins()
    with stopping_like_ctrl_c():
        result = fitting.fit(opener.recording(file), scene, effort=effort)
    if result.interrupted:  # Half a fit must not replace a whole one.
        output = unfinished_path(output)
    result.save(output, force=force)
    if plot and not result.interrupted:
        result.plot(plot)
    if json:
        print(dumps({"output": str(output), **result.report}, indent=2))
    else:
        print(f"{result}\nWrote {output}. To watch it: {command_line('orndroids', output)}")
    if result.interrupted:
        raise KeyboardInterrupt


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
    measure: tuple[str, ...] = (),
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
        KEY+KEY=… moves two keys together. In a range, counts such as numB are rounded.
    output
        The table. If it holds runs of this sweep, they are kept, and only new ones are flown.
    seeds
        How many seeds at each point, counting up from the scene's.
    steps
        How many ticks each run flies.
    average
        Average the measures over this many last ticks. Omitted: a quarter of the run.
    plot
        A .png, .svg or .pdf file. Omitted: a PNG beside the table.
    measure
        What to plot: a measure, a global, a state or a tribe to count, or a function of a frame in
        a --plugin. Repeat it for more. Omitted: the scene's measures, or polarization and milling.
    by_tribe
        Add columns for each tribe, such as TRIBE.speed.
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
        if team is None:  # This process was one of MPI's workers, and its work is done.
            return
        first_seed = opener_of(flags).scene(scene).seed
        plugins = tuple(path.resolve() for path in flags.plugin)
        plan = SweepSpec(
            source=scene,
            assignments=replace(flags, seed=None).assignments(),
            plugins=plugins,
            axes=tuple(map(parse_axis, vary)),
            seeds=range(first_seed, first_seed + seeds),
            steps=steps,
            average=average or max(1, steps // 4),
            measured=Measured.named(measure, plugin_functions(plugins), by_tribe=by_tribe),
            folder=output.absolute().parent,
        )
        sweep_to_file(plan, team, output, plot, measure, overwrite=force)


def _open_both(a: str, b: str, flags: SceneFlags, tracks: TrackFlags) -> list[Any]:
    from orndroids.scene.opening import is_recording

    if not (is_recording(a) and is_recording(b)):
        opener = opener_of(flags, tracks)
        return [opener.scene_or_recording(a), opener.scene_or_recording(b)]
    if flags != NO_FLAGS:
        raise InputError(f"{a} and {b} are not scenes, so leave out the flags that change one.")
    return opener_of(tracks=tracks).recordings_to_compare(a, b)


def _check_table_output(output: Path, measured: str, force: bool) -> None:
    check_output(output, measured)
    if output.suffix.lower() != ".csv":
        raise InputError(f"{output}: -o writes CSV, so end it in .csv. A picture is --plot.")
    check_output(output, kind="table of measures", force=force)


def _print_rows(table: "Columns", output: Path | None, as_json: bool) -> None:
    from orndroids.lab.console import table_text
    from orndroids.lab.tables.columns import row_count, rows_of

    count = row_count(table)
    if as_json:
        print(dumps(list(rows_of(table)), indent=2))
    elif output:
        print(f"{count:,} rows are in {output}.")
    else:
        first = {name: column[:ROWS_SHOWN] for name, column in table.items()}
        print(table_text(list(table), (row.values() for row in rows_of(first))), end="")
        if count > ROWS_SHOWN:
            print(f"These are {ROWS_SHOWN} of {count:,} rows. -o FILE.csv writes them all.")


def _print_measures(title: str, found: dict[str, Any], as_json: bool) -> None:
    from orndroids.lab.console import print_measures

    if as_json:
        print(dumps(found, indent=2))
    else:
        print_measures(title, found)
