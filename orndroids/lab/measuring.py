"""Making a table and its figure, for the command `measure` and for the function."""

from pathlib import Path

from orndroids.lab.plots import plot_series
from orndroids.lab.selection import Selection
from orndroids.lab.series import Series, series_of
from orndroids.lab.tables import make_table
from orndroids.lab.tables.columns import Columns, from_rows
from orndroids.lab.tables.plots import plot_table


def measure_table(
    name: str, chosen: Selection, plot: Path | None, *, by_tribe: bool
) -> tuple[Columns, Series | None]:
    """The table and, if it is that of frames, their series, which also has every tribe's."""
    if name == "frames":
        series = series_of(chosen)
        if plot:
            plot_series(plot, series)
        return from_rows(series.rows(by_tribe=by_tribe)), series
    table = make_table(name, chosen, by_tribe=by_tribe)
    if plot:
        plot_table(plot, name, table, chosen.name, by_tribe=by_tribe)
    return table, None
