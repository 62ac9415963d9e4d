"""The commands that give numbers of one flight: run and measure."""

from contextlib import nullcontext
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter, validators

from orndroids.cli.options import (
    NO_FLAGS,
    NO_TRACK_FLAGS,
    Count,
    OptionalOutput,
    SceneFlags,
    Steps,
    TrackFlags,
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
    from orndroids.base.outputs import check_output
    from orndroids.formats.recordings.writing import check_format
    from orndroids.lab import running
    from orndroids.scene.inputs import scene_inputs

    loaded = flags.load(scene)
    if output:
        check_format(output)
        check_output(output, scene, *scene_inputs(loaded), kind="recording", force=force)
    found = running.run(loaded, steps, output, every)
    title = f"After {steps:,} ticks ({found['time']:g} s), seed {found['seed']}."
    if output:
        title += f" {found['frames']:,} frames are in {output}."
    _report(title, {"scene": scene, **found}, json)


def measure(
    file: Path,
    /,
    *,
    table: str = "frames",
    output: OptionalOutput = None,
    by_tribe: bool = False,
    plot: Path | None = None,
    every: Count = 1,
    skip: Annotated[float, Parameter(validator=validators.Number(gte=0))] = 0,
    min_count: Steps = 0,
    max_delay: float | None = None,
    force: bool = False,
    json: bool = False,
    tracks: TrackFlags = NO_TRACK_FLAGS,
) -> None:
    """Measure a recording, or real animals' tracks.

    Parameters
    ----------
    file
        A .gsd, .xyz or .npy file, or a table such as .csv. Any may end in .gz.
    table
        What to find: frames, means, shape, distributions, correlation, neighbours, leaders,
        individuals or samples.
    output
        Write the table as CSV.
    by_tribe
        Give the table rows for each tribe.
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
    force
        Replace the output even if it is not one of our tables of measures.
    json
        Print the frames' means, or any other table's rows, as JSON.
    """
    from orndroids.base.errors import InputError
    from orndroids.base.outputs import check_output, locked
    from orndroids.lab.measuring import measure_table
    from orndroids.lab.series import Selection
    from orndroids.lab.tables import table_name
    from orndroids.lab.tables.columns import write_csv
    from orndroids.lab.tables.plots import check_table_plot

    name = table_name(table)
    if output:
        check_output(output, file)
        if output.suffix.lower() != ".csv":
            raise InputError(f"{output}: -o writes CSV, so end it in .csv. A picture is --plot.")
        check_output(output, kind="table of measures", force=force)
    if plot:
        check_table_plot(name, plot, file)
    with locked(output) if output else nullcontext():
        chosen = Selection(tracks.open(file), every, skip, min_count, max_delay=max_delay)
        columns, series = measure_table(name, chosen, plot, by_tribe=by_tribe)
        if output:
            write_csv(output, columns)
    if series is None:
        _report_rows(columns, output, json)
        return
    found = series.means()
    title = "Means of {frames:,} frames over {duration:g} s, with {individuals:,} individuals."
    _report(title.format(**found), found, json)


def _report_rows(table: "Columns", output: Path | None, as_json: bool) -> None:
    from orndroids.lab.console import table_text
    from orndroids.lab.tables.columns import length, rows_of

    count = length(table)
    if as_json:
        print(dumps(list(rows_of(table)), indent=2))
    elif output:
        print(f"{count:,} rows are in {output}.")
    else:
        first = {name: column[:ROWS_SHOWN] for name, column in table.items()}
        print(table_text(list(table), (row.values() for row in rows_of(first))), end="")
        if count > ROWS_SHOWN:
            print(f"These are {ROWS_SHOWN} of {count:,} rows. -o FILE.csv writes them all.")


def _report(title: str, found: dict[str, Any], as_json: bool) -> None:
    from orndroids.lab.console import print_measures

    if as_json:
        print(dumps(found, indent=2))
    else:
        print_measures(title, found)


def register(app: App) -> None:
    for command in (run, measure):
        app.command(command)
