"""Making a table of measures and its figure, for the command `measure` and for the function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, import_pandas
from orndroids.base.outputs import check_output
from orndroids.formats.opening import open_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.plots import plot_series
from orndroids.lab.series import Selection, Series, measure_series, series_of
from orndroids.lab.tables import make_table, table_name
from orndroids.lab.tables.columns import Columns, from_rows
from orndroids.lab.tables.plots import check_table_plot, plot_table


def measure_table(
    name: str, chosen: Selection, plot: Path | None, *, by_tribe: bool
) -> tuple[Columns, Series | None]:
    """The table and, if it is that of frames, their series, which also has every tribe's."""
    if plot and isinstance(chosen.frames, Trajectory) and chosen.frames.metadata.version:
        from orndroids.scene.inputs import recording_inputs  # Other people's tracks need no scene.

        check_output(plot, *recording_inputs(chosen.frames))
    if name == "frames":
        series = series_of(chosen)
        if plot:
            plot_series(plot, series)
        return from_rows(series.rows(by_tribe=by_tribe)), series
    table = make_table(name, chosen, by_tribe=by_tribe)
    if plot:
        plot_table(plot, name, table, chosen.name, by_tribe=by_tribe)
    return table, None


# `measure` from Python: what the command gives, as a dict or a DataFrame.


load_trajectory = open_trajectory


def measure(
    source: Frame | Sequence[Frame] | str | Path,
    table: str | None = None,
    *,
    by_tribe: bool = False,
    every: int = 1,
    skip: float = 0,
    min_count: int = 0,
    max_delay: float | None = None,
    plot: str | Path | None = None,
) -> Any:
    """Measure a frame, giving a dict, or tracks, giving a DataFrame with a row for each frame.

    Tracks are what `load_trajectory` gives, a list of frames, or a file's path. `table` asks for
    another DataFrame: "means", "shape", "distributions", "correlation", "neighbours", "leaders",
    "individuals" or "samples". The other arguments are the flags of `orndroids measure`.
    """
    if isinstance(source, Frame) and not table and not plot:
        return measure_series([source]).means()
    pandas, name = import_pandas(), table_name(table or "frames")
    if plot:
        check_table_plot(name, Path(plot))
    chosen = Selection(as_frames(source), every, skip, min_count, max_delay=max_delay)
    columns, _ = measure_table(name, chosen, Path(plot) if plot else None, by_tribe=by_tribe)
    return pandas.DataFrame(columns)


def as_frames(source: Any) -> Sequence[Frame]:
    """A sequence of frames, from a file's path, a frame or anything that yields frames."""
    if isinstance(source, str | Path):
        return open_trajectory(source)
    if isinstance(source, Frame):
        return [source]
    frames = (
        source if isinstance(source, Sequence) or not hasattr(source, "__iter__") else [*source]
    )
    if not isinstance(frames, Sequence) or (frames and not isinstance(frames[0], Frame)):
        raise InputError(
            f"This {type(source).__name__} is not frames. Give sim.frame(), a list of frames, or "
            "what load_trajectory gives."
        )
    return frames
