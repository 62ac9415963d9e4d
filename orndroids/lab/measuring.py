"""`measure`: a table of measures and its figure, for the function and for the command."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, import_pandas
from orndroids.base.outputs import check_output
from orndroids.formats.opening import TrackSource, load_trajectory
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.plots import plot_series
from orndroids.lab.series import Selection, Series, series_of
from orndroids.lab.tables import make_table, table_name
from orndroids.lab.tables.columns import Columns, from_rows
from orndroids.lab.tables.plots import check_table_plot, plot_table

if TYPE_CHECKING:
    from pandas import DataFrame


@overload
def measure(source: Frame, *, by_tribe: bool = False) -> dict[str, Any]: ...


@overload
def measure(
    source: "Frame | Sequence[Frame] | TrackSource",
    table: str | None = None,
    *,
    by_tribe: bool = False,
    every: int = 1,
    skip: float = 0,
    min_count: int = 0,
    max_delay: float | None = None,
    smooth: float = 0,
    plot: str | Path | None = None,
) -> "DataFrame": ...


def measure(
    source: "Frame | Sequence[Frame] | TrackSource",
    table: str | None = None,
    *,
    by_tribe: bool = False,
    every: int = 1,
    skip: float = 0,
    min_count: int = 0,
    max_delay: float | None = None,
    smooth: float = 0,
    plot: str | Path | None = None,
) -> "dict[str, Any] | DataFrame":
    """Measure the order, speed, spacing and size of a flock, in one frame or over time.

    Parameters
    ----------
    source
        A Frame, a list of frames, what `load_trajectory` gives, or anything that it takes.
    table
        Which table to make: "frames", "means", "shape", "distributions", "correlation",
        "neighbours", "forces", "leaders", "individuals" or "samples". Omitted: "frames".
    by_tribe
        Measure each tribe alone, and add the column `tribe`.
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
    plot
        Draw the table in this .png, .svg or .pdf file.

    Returns
    -------
    dict or pandas.DataFrame
        A single Frame, with no `table` or `plot`, gives a dict of the measures, with a list of
        each tribe's under "tribes". Anything else gives the table. Lengths are in the frames'
        units, times in seconds and angles in degrees. Unknown is None in a dict, and NaN in a
        table.

    Examples
    --------
    >>> sim = Simulation("classic")
    >>> first = sim.frame()
    >>> measure(first)["count"]
    25
    >>> sim.step(30)
    >>> measure([first, sim.frame()])["time"].tolist()
    [0.0, 0.5]
    """
    if isinstance(source, Frame) and not table and not plot:
        return series_of(Selection([source])).means()
    pandas = import_pandas()
    name = table_name(table or "frames")
    plot = Path(plot) if plot else None
    if plot:
        check_table_plot(name, plot)
    chosen = Selection(
        as_frames(source), every, skip, min_count, max_delay=max_delay, smooth=smooth
    )
    columns, _ = measure_table(name, chosen, plot, by_tribe=by_tribe)
    return pandas.DataFrame(columns)


def measure_table(
    name: str, chosen: Selection, plot: Path | None, *, by_tribe: bool
) -> tuple[Columns, Series | None]:
    """Make a table and plot it. The table "frames" also gives its Series, with every tribe."""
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


def as_frames(source: Any) -> Sequence[Frame]:
    """A sequence of frames, from frames or from anything that `load_trajectory` takes."""
    if isinstance(source, Frame):
        return [source]
    is_table = isinstance(source, np.ndarray) or hasattr(source, "columns")
    if is_table or isinstance(source, str | PathLike):
        return load_trajectory(source)
    if not isinstance(source, Iterable):
        raise InputError(
            f"This {type(source).__name__} is not frames. Give sim.frame(), a list of frames, or "
            "what load_trajectory gives."
        )
    frames = source if isinstance(source, Sequence) else list(source)
    if frames and not isinstance(frames[0], Frame):
        return load_trajectory(frames)
    return frames
