"""Several files or sheets as one table, if they hold one group and are not separate trials."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError
from orndroids.formats.metadata import Rows
from orndroids.formats.streams import HDF5, WORKBOOK, check_readable, ending
from orndroids.formats.tracks import header
from orndroids.formats.tracks.arrays import array_table, dataframe_table
from orndroids.formats.tracks.binary import hdf5_table, npy_table, sheets_as_csv
from orndroids.formats.tracks.header import spaced
from orndroids.formats.tracks.identity import Names, separate_trials
from orndroids.formats.tracks.points import Point, axis_columns
from orndroids.formats.tracks.table import Cells, Table, TextTable, decimal_mark

log = logging.getLogger("orndroids")


def open_table(path: Path, sources: Sequence[Any], columns: str | None) -> Table:
    """The one table of some files or DataFrames. Those that hold no tracks are left out."""
    choices = header.parse_choices(columns)
    tables = _tables(path, sources, choices)
    if len(tables) == 1:
        return tables.popitem()[1]
    left_out = [name for name, table in tables.items() if not _has_positions(table, choices)]
    if len(left_out) == len(tables):
        raise InputError(
            f"{path}: no file or sheet has columns of positions. Name them, as in "
            "--columns x=NAME,y=NAME."
        )
    if left_out:
        log.warning("%s: these have no positions, and are left out: %s.", path, _some(left_out))
    tables = {name: tables[name] for name in tables if name not in left_out}

    choice, trials = choices.get("trial"), _trials(tables)
    chosen = [name for name in tables if choice and _is_called(choice, name, trials[name])]
    trials = {name: trials[name] for name in chosen or tables}
    if len(trials) == 1:
        table = tables[next(iter(trials))]
    elif choice not in ("all", "") and len(set(trials.values())) > 1:
        raise _trials_error(path, "their names or headers differ by trial", trials.values())
    else:
        table = GroupTable(path, {name: tables[name] for name in trials}, choice)
    if chosen or (choice == "all" and not header.trial_columns(table.names)):
        table.implied = table.implied | {"trial": ""}
    return table


def _tables(path: Path, sources: Sequence[Any], choices: dict[str, str]) -> dict[str, Table]:
    """The table of each file, sheet or DataFrame, by a name that tells it from the others."""
    if not isinstance(sources[0], Path):
        if len(sources) > 1:
            named = enumerate(sources)
            return {str(at): dataframe_table(Path(f"DataFrame {at}"), each) for at, each in named}
        convert = dataframe_table if hasattr(sources[0], "columns") else array_table
        return {"": convert(path, sources[0])}
    folder = os.path.commonpath([file.absolute().parent for file in sources])
    tables: dict[str, Table] = {}
    for file in sorted(sources, key=_natural_order):
        name = file.absolute().relative_to(folder).as_posix()
        name = re.sub(r"\.\w+(\.gz)?$", "", name, flags=re.IGNORECASE)
        if name in tables:
            raise InputError(
                f"{path}: {name} is there twice. Name one, or a pattern such as *.csv."
            )
        kind = check_readable(file, (HDF5, WORKBOOK))
        if kind == WORKBOOK:
            sheets = sheets_as_csv(file)
            for sheet, text in sheets.items():
                label = f"{name}/{sheet}" if len(sheets) > 1 else name
                table = TextTable(Path(f"{file} ({sheet})"), choices, text)
                tables[label if len(sources) > 1 else sheet] = table
        elif kind == HDF5:
            tables[name] = hdf5_table(file)
        else:
            tables[name] = npy_table(file) if ending(file) == ".npy" else TextTable(file, choices)
    return tables


def _natural_order(path: Path) -> str:
    """A key by which fish2 comes before fish10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(path).casefold())


def _has_positions(table: Table, choices: dict[str, str]) -> bool:
    """Whether a table could hold tracks, as notes and lists of animals do not."""
    axes = {role: choices[role] for role in ("x", "y", "lon", "lat") if choices.get(role)}
    try:
        found = header.find_candidates(table.where, table.names, axes, {})
    except InputError:
        return False
    return bool({"x", "y", "lon"} & found.keys() or axis_columns(table.names))


# Trials


def _trials(tables: dict[str, Table]) -> dict[str, str]:
    """By each table's name, its trial. They are all the same if nothing shows several."""
    stated = [_stated_trials(table) for table in tables.values()]
    named = [header.trials_named_in(name) for name in tables]
    # If an individual is in several files, the rest of their names tells the trials apart.
    parts = [header.without_individual(name) for name in tables]
    if not any(who for who, _ in parts):
        parts = [(Path(name).name, spaced(str(Path(name).parent))) for name in tables]
    repeats = 1 < len({who for who, _ in parts}) < len(parts)
    others = [rest.split() if repeats else [] for _, rest in parts]
    labels = max(map(_differences, (stated, named, others)), key=lambda each: len(set(each)))
    return dict(zip(tables, labels, strict=True))


def _stated_trials(table: Table) -> list[str]:
    """What the rows above the header give as `Trial name` or `Arena name`, as EthoVision's do."""
    rows = [row for row in table.above if len(row) > 1 and header.names_a_trial(row[0])]
    return [spaced(row[1]) for row in rows if header.last_word(row[0]) != "id"]


def _differences(labels: list[list[str]]) -> list[str]:
    """Each list of words as text, without the words that all have in that place."""
    shared = set.intersection(*(set(enumerate(label)) for label in labels))
    kept = ([word for at, word in enumerate(label) if (at, word) not in shared] for label in labels)
    return list(map(" ".join, kept))


def _is_called(choice: str, name: str, trial: str) -> bool:
    """Whether `trial=` names a table, or its trial, or that trial's number."""
    return spaced(choice) in (spaced(name), trial, re.sub(r"^\D*0*(?=\d+$)", "", trial))


def _trials_error(path: Path, why: str, trials: Iterable[str]) -> InputError:
    names = [name for name in dict.fromkeys(trials) if name]
    return InputError(
        f"{path}: these may be separate trials, since {why} ({_some(names)}). Choose one, as in "
        f'--columns "trial={names[0]}", or give trial=all to read them as one group. If they are '
        "pieces of one recording, give trial="
    )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


# The joined table


class _JoinedCells(Cells):
    def __init__(self, pieces: list[Cells], starts: NDArray) -> None:
        self._pieces, self._starts = pieces, starts

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._pieces)

    def __getitem__(self, row: int | np.integer) -> str:
        at = np.searchsorted(self._starts, row, "right") - 1
        return self._pieces[at][row - self._starts[at]]

    def containing(self, text: str) -> Iterator[tuple[int, str]]:
        for start, piece in zip(self._starts, self._pieces, strict=True):
            yield from ((start + row, cell) for row, cell in piece.containing(text))


class GroupTable(Table):
    """Tables end to end, with columns matched by name. `trial` is the user's choice, if any."""

    def __init__(self, path: Path, tables: dict[str, Table], trial: str | None) -> None:
        self._labels, self._tables, self._trial = list(tables), list(tables.values()), trial
        own = list(map(_keyed_columns, self._tables))
        names: dict[tuple[str, int], str] = {}
        for table, columns in zip(self._tables, own, strict=True):
            names |= {key: table.names[at] for key, at in columns.items() if key not in names}
        # For each of our columns, its index in each table, or None.
        self._sources = [[columns.get(key) for columns in own] for key in names]
        super().__init__(path, list(names.values()), self._tables[0].above)
        self.comments = self._tables[0].comments
        self.implied = {"orndroids": ""}  # One recording's metadata does not describe the rest.
        rates = {header.stated_rate(table.comments) for table in self._tables}
        if len(rates) > 1 and "time" not in header.roles_of(self.names):
            raise InputError(f"{path}: they state different frame rates. Add a column of times.")

    def _pieces(self, column: int) -> Iterator[tuple[Table, int]]:
        for table, at in zip(self._tables, self._sources[column], strict=True):
            if at is None:
                raise self._mismatch(table, column)
            yield table, at

    def _mismatch(self, table: Table, column: int) -> InputError:
        return InputError(
            f'{table.path}: it has no column "{self.names[column]}", as others have. Give them one '
            "header and one unit, or choose one file or sheet with --columns trial=NAME."
        )

    def read(self, columns: Iterable[int]) -> None:
        pieces = {column: list(self._pieces(column)) for column in columns}
        for number, table in enumerate(self._tables):
            table.read(each[number][1] for each in pieces.values())
        self.lines = np.concatenate([table.lines for table in self._tables])
        self._starts = np.cumsum([0] + [len(table.lines) for table in self._tables[:-1]])
        for column, each in pieces.items():
            self.names[column] = each[0][0].names[each[0][1]]  # It may have gained its unit.
            for table, at in each:
                if header.words(table.names[at]) != header.words(self.names[column]):
                    raise self._mismatch(table, column)
            cells = [table.cells[at] for table, at in each]
            self.cells[column] = _JoinedCells(cells, self._starts)

    def _table_of(self, rows: Any) -> Any:
        return np.searchsorted(self._starts, rows, "right") - 1

    def place(self, row: int | np.integer) -> str:
        at = self._table_of(row)
        return f"{self._tables[at].place(row - self._starts[at])} of {self._tables[at].path.name}"

    def ranks(self) -> NDArray[np.float64]:
        return np.concatenate([table.ranks() for table in self._tables])

    def numbers(self, column: int, mark: str) -> NDArray[np.float64]:
        """Each table has its own decimal mark, since one may have been saved again elsewhere."""
        pieces = self._pieces(column)
        return np.concatenate([each.numbers(at, decimal_mark(each, [at])) for each, at in pieces])

    def numbers_rows(self, column: int) -> bool:
        """Whether a column has another value in every row of each table."""
        pieces = self._pieces(column)
        return all(len(set(each.cells[at])) == len(each.lines) for each, at in pieces)

    def tell_apart(self, rows: Rows, names: Names, points: list[Point]) -> Names:
        """Give each table's individual its own id, unless the tables' ids do that already."""
        table = self._table_of(rows["row"])
        pairs = np.unique(rows["id"].astype(np.int64) * len(self._tables) + table)
        present, counts = np.unique(pairs % len(self._tables), return_counts=True)
        is_wide = len({point.individual for point in points}) > 1
        has_several = is_wide or counts.max() > 1
        if self._trial not in ("all", ""):
            if has_several:
                raise _trials_error(self.path, "each holds several individuals", self._labels)
            self._check_overlap(table, rows["time"], present)
            # Nothing in the files shows trials that were filmed alike, and timed from 0.
            message = "%s: read as one group, with an animal in each of %d files or sheets: %s."
            log.warning(
                message, self.path, len(present), _some([self._labels[at] for at in present])
            )
        has_own_ids = has_several or rows["id"].min() != rows["id"].max()
        if has_own_ids and self._trial != "all":
            return names
        rows["trial"] = table
        return separate_trials(rows, names if has_own_ids else {}, self._labels)

    def _check_overlap(self, table: NDArray, time: NDArray, present: NDArray) -> None:
        """Refuse tables of which some start after all the earlier ones have ended."""
        first = np.searchsorted(table, present)
        starts, ends = np.minimum.reduceat(time, first), np.maximum.reduceat(time, first)
        order = np.argsort(starts)
        late = starts[order][1:] > np.maximum.accumulate(ends[order])[:-1]
        if late.any():
            names = [self._labels[at] for at in present[order[np.append(True, late)]]]
            raise _trials_error(self.path, "their times do not overlap", names)


def _keyed_columns(table: Table) -> dict[tuple[str, int], int]:
    """A table's columns, by their words and by how many times those have come before."""
    seen: Counter[str] = Counter()
    keyed = {}
    for at, name in enumerate(map(spaced, table.names)):
        keyed[name, seen[name]] = at
        seen[name] += 1
    return keyed
