"""The commands that give numbers: run, measure and sweep."""

import os
import sys
from dataclasses import dataclass
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter, validators

from orndroids.cli.options import NO_FLAGS, OptionalOutput, Output, SceneFlags

if TYPE_CHECKING:
    from orndroids.playback.recorded import RecordedSource
    from orndroids.trajectory import Trajectory

Count = Annotated[int, Parameter(validator=validators.Number(gte=1, lte=10**12))]
Steps = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=10**12))]


@Parameter(name="*", group="Tracks")
@dataclass(frozen=True, kw_only=True)
class TrackFlags:
    """How to read real animals' tracks, and other programs' files.

    Parameters
    ----------
    columns
        Which column is which, by name or number, such as id=bird,time=t,x=east,y=north.
        part=NAME takes one body part, and not their mean.
    up
        The axis of the data that points up: x, y, z, -x, -y or -z. Omitted: y, but flat tracks
        are shown level, from above.
    rate
        Frames per second, for a file that only numbers its frames.
    """

    columns: str | None = None
    up: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    rate: float | None = None

    def open(self, path: str | Path) -> "Trajectory":
        """Open a recording or tracks."""
        from orndroids.trajectory import open_trajectory

        return open_trajectory(path, self.columns, "y" if self.up is None else self.up, self.rate)

    def play(self, path: str | Path, changes: dict[str, Any]) -> "RecordedSource":
        """Open a recording or tracks to be shown, with changes to the look and the room."""
        from orndroids.playback.recorded import RecordedSource

        source = RecordedSource(self.open(path), keep_up=self.up is not None)
        source.edit(changes)
        return source


NO_TRACK_FLAGS = TrackFlags()


def run(
    scene: str = "default",
    /,
    *,
    steps: Steps = 600,
    output: OptionalOutput = None,
    every: Count = 1,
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
    json
        Print the measures as JSON.
    """
    from orndroids.core.files import check_output
    from orndroids.lab import running
    from orndroids.trajectory import check_format

    if output:
        check_output(output, scene, *flags.plugin)
        check_format(output)
    found = running.run(flags.load(scene), steps, output, every)
    title = f"After {steps:,} ticks ({found['time']:g} s), seed {found['seed']}."
    if output:
        title += f" {found['frames']:,} frames are in {output}."
    _report(title, {"scene": scene, **found}, json)


def measure(
    file: Path,
    /,
    *,
    output: OptionalOutput = None,
    by_tribe: bool = False,
    plot: Path | None = None,
    every: Count = 1,
    skip: Annotated[float, Parameter(validator=validators.Number(gte=0))] = 0,
    min_count: Steps = 0,
    json: bool = False,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Measure a recording, or real animals' tracks.

    Parameters
    ----------
    file
        A .gsd, .xyz or .npy file, or a table such as .csv. Any may end in .gz.
    output
        Write a CSV with a row for each frame.
    by_tribe
        Give that CSV a row for each tribe in each frame.
    plot
        Plot the measures against time in a .png, .svg or .pdf file.
    every
        Measure one frame in this many.
    skip
        Leave out this many seconds at the start.
    min_count
        Leave out frames with fewer individuals than this.
    json
        Print the means as JSON.
    """
    from orndroids.core.errors import InputError
    from orndroids.core.files import check_output
    from orndroids.lab.plots import check_plot, plot_series
    from orndroids.lab.series import measure_series

    if output:
        check_output(output, file)
        if output.suffix.lower() != ".csv":
            raise InputError(f"{output}: -o writes CSV, so end it in .csv. A picture is --plot.")
    if plot:
        check_plot(plot, file)
    series = measure_series(tracks.open(file), every, skip, min_count)
    if output:
        series.write_csv(output, by_tribe=by_tribe)
    if plot:
        plot_series(plot, series)
    found = series.means()
    title = "Means of {frames:,} frames over {duration:g} s, with {individuals:,} individuals."
    _report(title.format(**found), found, json)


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
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=1024))] = None,
    mpi: bool = False,
    force: bool = False,
    flags: SceneFlags = NO_FLAGS,
) -> None:
    """Fly a scene over a range of one or two keys, and tabulate and plot its measures.

    Parameters
    ----------
    scene
        A preset's name or a TOML file.
    vary
        KEY=START:STOP:COUNT or KEY=A,B,C. Give it twice for a phase diagram.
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
        What to plot. Repeat it for more.
    workers
        How many processes. Omitted: one for each core.
    mpi
        Use MPI's ranks. Under mpiexec this is the default.
    force
        Start afresh, replacing the table.
    """
    if "numba" not in sys.modules:  # Each core flies a run of its own, so threads would only clash.
        os.environ.setdefault("NUMBA_NUM_THREADS", "1")
    from orndroids.lab import sweep as sweeping
    from orndroids.lab.sweep.spec import SweepSpec, parse_axis
    from orndroids.lab.sweep.workers import start_workers

    with start_workers(workers, mpi=mpi) as team:
        if team is None:
            return
        first = flags.load(scene).seed
        counts = {"numB": flags.numB, "numTribes": flags.numTribes}
        plan = SweepSpec(
            source=scene,
            assignments=(*flags.set, *(f"{key}={n}" for key, n in counts.items() if n)),
            plugins=tuple(path.resolve() for path in flags.plugin),
            axes=tuple(map(parse_axis, vary)),
            seeds=range(first, first + seeds),
            steps=steps,
            average=average or max(1, steps // 4),
        )
        sweeping.sweep(plan, team, output, plot, measure, overwrite=force)


def _report(title: str, found: dict[str, Any], as_json: bool) -> None:
    from orndroids.lab.console import print_measures

    if as_json:
        print(dumps(found, indent=2))
    else:
        print_measures(title, found)


def register(app: App) -> None:
    for command in (run, measure, sweep):
        app.command(command)
