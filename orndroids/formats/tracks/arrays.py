"""Tables that are in memory already: DataFrames and arrays of positions."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.tracks.header import bare_name, names_a_trial, roles_of, spaced
from orndroids.formats.tracks.points import BODY_PART
from orndroids.formats.tracks.table import Cells, Table, factorise

Columns = list[tuple[str, NDArray]]  # Names may repeat.
_TIMES, _AXES = {"time", "date", "frame"}, {"x", "y", "z", "lon", "lat"}


class _ArrayCells(Cells):
    def __init__(self, values: NDArray) -> None:
        self.values, self.is_numeric = values, values.dtype.kind in "iuf"

    def __iter__(self) -> Iterator[str]:
        return map(as_cell, self.values)

    def __getitem__(self, row: int | np.integer) -> str:
        return as_cell(self.values[row])

    def containing(self, text: str) -> Iterator[tuple[int, str]]:
        cells = () if self.is_numeric else enumerate(self)
        return ((row, cell) for row, cell in cells if text in cell)


class ArrayTable(Table):
    """Named arrays of one length. Numbers stay numbers, and anything else is read as its text."""

    def __init__(self, path: Path, columns: Columns, above: Sequence[list[str]] = ()) -> None:
        if not columns or not len(columns[0][1]):
            raise InputError(f"{path}: it is empty, or all its positions are missing.")
        super().__init__(path, [name for name, _ in columns], above)
        self._columns = [_ArrayCells(values) for _, values in columns]
        self.lines = np.arange(len(columns[0][1]), dtype=np.int32)
        self.unit = "row"  # what the `lines` count

    def read(self, columns: Iterable[int]) -> None:
        self.cells = {at: self._columns[at] for at in columns}

    def place(self, row: int | np.integer) -> str:
        return f"{self.unit} {self.lines[row]}"

    def numbers(self, column: int, mark: str) -> NDArray[np.float64]:
        cells = self._columns[column]
        return cells.values.astype(float) if cells.is_numeric else super().numbers(column, mark)

    def distinct(self, column: int) -> tuple[list[str], NDArray[np.int32]]:
        if not self._columns[column].is_numeric:
            return super().distinct(column)
        values, which = np.unique(self._columns[column].values, return_inverse=True)
        labels, rank = factorise(list(map(as_cell, values)))
        return labels, rank[which]


def as_cell(value: Any) -> str:
    """A value as a table's text. A whole number has no point, since it may be an id."""
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    return "" if value is None or str(value) in ("NaT", "<NA>") else str(value)


def array_table(path: Path, array: Any, names: Sequence[str] = ()) -> ArrayTable:
    """The table of (frames, individuals, 2 or 3) positions, which are NaN where one is absent."""
    array = np.ma.asarray(array)
    if array.ndim != 3 or array.shape[2] not in (2, 3) or array.dtype.kind not in "fiu":
        raise InputError(
            f"{path}: it holds {array.dtype} of shape {array.shape}. Give numbers of shape "
            "(frames, individuals, 2 or 3)."
        )
    if array.shape[1] > array.shape[0] > 1:
        known = np.ma.masked_invalid(array.astype(float))
        moves, gaps = (np.ma.median(abs(np.diff(known, axis=axis))) for axis in (0, 1))
        if 0 < 5 * gaps < moves:
            message = "%s looks like (individuals, frames, axes). If it is, use its swapaxes(0, 1)."
            logging.getLogger("orndroids").warning(message, path)
    seen = np.isfinite(array).filled(False).all(axis=2)
    who, frame = (index.astype(np.int32) for index in np.nonzero(seen.T))
    columns = [("frame", frame), ("id", np.array(names, object)[who] if len(names) else who)]
    columns += zip("xyz", array.data[frame, who].T, strict=False)
    table = ArrayTable(path, columns)
    table.lines, table.unit, table.implied = frame, "frame", {"id": "id"}
    return table


# DataFrames


def dataframe_table(path: Path, data: Any) -> ArrayTable:
    """The table of a DataFrame, from pandas or a library like it. Its index becomes columns."""
    if not hasattr(data, "iloc"):
        return ArrayTable(path, [_column(name, data[name]) for name in data.columns])
    levels = [list(map(as_cell, level)) for level in data.columns.to_frame().to_numpy().T]
    if "bodyparts" in data.columns.names:  # DeepLabCut's, which is laid out as in its CSV.
        columns = [("coords", np.asarray(data.index)), *_columns_of(data, levels[-1])]
        above = [
            [str(name), *level] for name, level in zip(data.columns.names, levels, strict=True)
        ]
        return ArrayTable(path, columns, above[:-1])
    if len(levels) > 1:
        return ArrayTable(path, _unpivoted(path, data, levels))
    return ArrayTable(path, _with_index(data.index, _columns_of(data, levels[0])))


def _columns_of(data: Any, names: Iterable[str]) -> Columns:
    return [_column(name, data.iloc[:, at]) for at, name in enumerate(names)]


def _column(name: str, series: Any) -> tuple[str, NDArray]:
    """A column's name and values. Dates become text, and durations seconds."""
    is_dated = getattr(series.dtype, "kind", "") == "M"  # NumPy would make objects of time zones.
    values = np.asarray(series, "datetime64[us]" if is_dated else None)
    if values.dtype.kind == "m":
        return f"{name} (s)", values / np.timedelta64(1, "s")
    if values.dtype.kind == "M":
        return name, np.datetime_as_string(values, "auto" if bare_name(name) == "date" else "us")
    return name, values


def _with_index(index: Any, columns: Columns) -> Columns:
    """The columns and an index's levels. Where no name gives a role, a type may."""
    names = [name for name, _ in columns]
    roles = roles_of([*names, *map(str, index.names)])
    has_time = bool(_TIMES & roles)
    # Row numbers are no frames in a long table, whose times may only have a strange name.
    is_wide = not {"id", *_AXES} & roles or set(map(bare_name, names)) <= _AXES
    columns = list(columns)
    for at, name in enumerate(index.names):
        values, is_last = index.get_level_values(at), at == index.nlevels - 1
        kind = values.dtype.kind
        if name is None and kind in "fmM" and not has_time:
            name = "time"
        elif name is None and not is_last and (kind == "O" or has_time):
            name = "name"  # as `pandas.concat` makes of its keys
        elif name is None and is_last and kind in "iu" and is_wide and not has_time:
            name = "frame"
        if name not in names:
            columns.append(_column(f"level_{at}" if name is None else str(name), values))
    dated = [values for _, values in columns if values.dtype.kind == "U"]
    if len(dated) == 1 and not has_time and "time" not in dict(columns):
        columns.append(("time", dated[0]))
    return columns


def _unpivoted(path: Path, data: Any, levels: list[list[str]]) -> Columns:
    """A row for each individual, from columns such as ("x", "Ada") or ("Ada", "head", "x")."""
    labels = [list(set(level)) for level in levels]
    axes = int(np.argmax([len(roles_of(each) & _AXES) / len(each) for each in labels]))
    if len(roles_of(labels[axes]) & _AXES) < 2:
        raise InputError(f"{path}: no level of its columns has x and y. Rename them so.")
    others = [at for at in range(len(levels)) if at != axes]
    is_shared = (np.array(levels) != "").sum(axis=0) == 1  # such as ("time", "")
    shared_names = np.array(list(map("".join, zip(*levels, strict=True))))[is_shared].tolist()
    shared = _with_index(data.index, _columns_of(data.loc[:, is_shared], shared_names))
    long = data.loc[:, ~is_shared].reset_index(drop=True)
    long = long.stack(others, future_stack=True).dropna(how="all")
    row = np.asarray(long.index.get_level_values(0))
    columns = [(name, values[row]) for name, values in shared]
    if not _TIMES & roles_of([name for name, _ in shared] + levels[axes]):
        columns.append(("frame", row))
    for number, at in enumerate(others, 1):
        name = str(data.columns.names[at])
        if not (roles_of([name]) or names_a_trial(name)):
            is_part = any(BODY_PART.search(spaced(label)) for label in levels[at])
            name = "keypoint" if is_part or "id" in roles_of(list(dict(columns))) else "id"
        columns.append(_column(name, long.index.get_level_values(number)))
    return columns + _columns_of(long, map(str, long.columns))
