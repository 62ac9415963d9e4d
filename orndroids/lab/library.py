"""The lab from Python: what the commands do, as dicts and DataFrames."""

from collections.abc import Sequence
from typing import Any

from orndroids.core.dataframes import import_pandas
from orndroids.core.frame import Frame
from orndroids.lab.measures import MEASURES
from orndroids.lab.series import measure_series
from orndroids.trajectory import open_trajectory

load_trajectory = open_trajectory


def measure(
    source: Frame | Sequence[Frame],
    *,
    by_tribe: bool = False,
    every: int = 1,
    skip: float = 0,
    min_count: int = 0,
) -> Any:
    """A frame's measures as a dict, or a DataFrame with a row for each of a sequence of frames."""
    if isinstance(source, Frame):
        return measure_series([source]).means()
    pandas = import_pandas()
    rows = measure_series(source, every, skip, min_count).rows(by_tribe=by_tribe)
    return pandas.DataFrame(rows).astype({name: float for name in MEASURES if name != "groups"})
