"""`measure` from Python: what the command gives, as a dict or a DataFrame."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from orndroids.core.dataframes import import_pandas
from orndroids.core.errors import InputError
from orndroids.core.frame import Frame
from orndroids.lab.measuring import measure_table
from orndroids.lab.selection import Selection
from orndroids.lab.series import measure_series
from orndroids.lab.tables import table_name
from orndroids.lab.tables.plots import check_table_plot
from orndroids.trajectory import open_trajectory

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
