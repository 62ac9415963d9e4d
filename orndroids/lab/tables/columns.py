"""A table as arrays by name, with NaN for no value: making, joining and writing one."""

import csv
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base import __version__
from orndroids.base.outputs import replacing
from orndroids.formats.tracks.own_csv import as_text

Columns = dict[str, NDArray]


def from_rows(rows: Sequence[Mapping[str, Any]], names: Iterable[str] = ()) -> Columns:
    """Rows as columns: those named, or else all. What a row lacks is NaN."""
    table = {}
    for name in names or dict.fromkeys(name for row in rows for name in row):
        table[name] = np.array([np.nan if row.get(name) is None else row[name] for row in rows])
    return table


def stacked(parts: Sequence[Columns]) -> Columns:
    """Tables with the same columns, one below another."""
    # An empty column may have the wrong dtype.
    filled = [part for part in parts if row_count(part)]
    if not filled:
        return dict(parts[0])
    return {name: np.concatenate([part[name] for part in filled]) for name in filled[0]}


def row_count(table: Columns) -> int:
    """How many rows."""
    return len(next(iter(table.values())))


def rows_of(table: Columns) -> Iterator[dict[str, Any]]:
    """Each row in plain Python values, with None for no value."""
    for row in zip(*(column.tolist() for column in table.values()), strict=True):
        known = (None if isinstance(v, float) and math.isnan(v) else v for v in row)
        yield dict(zip(table, known, strict=True))


def cell(value: float | None) -> str:
    """A measure as text in a CSV file: empty where it has no value."""
    return "" if value is None else f"{value:.9g}"


def write_csv(path: Path, table: Columns) -> None:
    """Write the table, with a last column for our version. Times and ids keep every digit."""

    def text(name: str, value: Any) -> str:
        if isinstance(value, str):
            return as_text(value)
        return repr(value) if name == "time" or isinstance(value, int) else cell(value)

    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*map(as_text, table), "version"])
        for row in rows_of(table):
            cells = [text(name, value) for name, value in row.items()]
            writer.writerow([*cells, __version__])
