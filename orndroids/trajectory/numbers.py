"""Numbers and clock times as people write them. What could mean two things is refused."""

import re
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from orndroids.trajectory.sequence import MAX_MAGNITUDE
from orndroids.trajectory.table import MISSING, TextTable, factorise

_TIDY = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None, " ": None, "'": None, "’": None})
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d(?:[.,]\d+)?)")


def read_numbers(table: TextTable, columns: list[int], time: int | None) -> dict[int, NDArray]:
    """Those columns as (rows,) floats, NaN where a value is missing. They share a decimal mark."""
    mark = _decimal_mark(table, columns)
    # Clocks may count nanoseconds since 1970.
    return {
        at: _column(table, at, mark, MAX_MAGNITUDE * (1e4 if at == time else 0.1)) for at in columns
    }


def contains(table: TextTable, column: int, character: str) -> NDArray[np.intp]:
    """The rows whose cell in this column has the character."""
    return np.flatnonzero(np.strings.find(table.cells[column], character) >= 0)


def _decimal_mark(table: TextTable, columns: list[int]) -> str:
    """A comma, if some number can only be read so, or if the table's style says so."""
    ambiguous = None
    for at in columns:
        for row in contains(table, at, ","):
            cell = table.cells[at][row].strip().translate(_TIDY)
            if not _GROUPED["."].fullmatch(cell):
                if re.fullmatch(r"[-+]?[\d.]*,\d*([eE][-+]?\d+)?", cell):
                    return ","
            elif "." in cell or cell.count(",") > 1:
                return "."
            ambiguous = ambiguous or (at, int(row))
    if ambiguous is None:
        return "."
    points = (table.cells[at][row].strip() for at in columns for row in contains(table, at, "."))
    if any(not _GROUPED[","].fullmatch(cell) for cell in points):
        return "."
    if table.separator == ";":
        return ","
    why = "whose comma may mark decimals or thousands. Save it with points and no grouping."
    raise table.fault(*ambiguous, why)


def _column(table: TextTable, column: int, mark: str, limit: float) -> NDArray[np.float64]:
    cells = table.cells[column]
    try:
        if mark == "," and len(contains(table, column, ".")):
            raise ValueError
        numbers = (np.strings.replace(cells, ",", ".") if mark == "," else cells).astype(float)
    except ValueError:
        numbers = np.empty(len(cells))
        for row, cell in enumerate(cells.tolist()):
            try:
                numbers[row] = _number(cell, mark)
            except ValueError as error:
                raise table.fault(column, row, str(error)) from None
    numbers[np.isinf(numbers)] = np.nan  # Some trackers write inf for "not seen".
    if (huge := np.abs(numbers) >= limit).any():
        raise table.fault(column, int(huge.argmax()), "which is too large. Use a larger unit.")
    return numbers


def _number(cell: str, mark: str) -> float:
    cell = cell.strip().translate(_TIDY)
    if cell.lower() in MISSING:
        return np.nan
    other = "," if mark == "." else "."
    if other in cell and _GROUPED[mark].fullmatch(cell):
        cell = cell.replace(other, "")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        raise ValueError("which is not a number. Fix it or leave it empty.") from None
    if other in cell:
        raise ValueError(f'but other numbers mark decimals with "{mark}". Use one mark.')
    return number


def read_clock_times(table: TextTable, columns: list[int]) -> NDArray[np.float64]:
    """(rows,) seconds from the earliest of times such as 12:00:01.5 or 2024-05-01 12:00:01.5.

    The date and the time of day may be two columns.
    """
    parts = (map(str.strip, table.cells[at].tolist()) for at in columns)
    distinct, which = factorise([" ".join(cells).strip() for cells in zip(*parts, strict=True)])
    seconds = np.full(len(distinct), np.nan)
    # Within one day, it does not matter how the date is written.
    dates = {cell.rpartition(" ")[0] for cell in distinct if ":" in cell}
    date = dates.pop() if len(dates) == 1 else ""
    for at, cell in enumerate(distinct):
        if clock := _CLOCK.fullmatch(cell.removeprefix(date).strip()):
            hours, minutes, rest = clock.groups("0")
            seconds[at] = 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
        elif cell.removeprefix(date).strip().lower() not in MISSING:
            try:
                moment = datetime.fromisoformat(cell.replace("/", "-").removesuffix(" UTC"))
            except ValueError:
                why = "which is not a time. Write seconds, 12:00:01.5 or 2024-05-31 12:00:01.5."
                raise table.fault(columns[0], int(np.argmax(which == at)), why) from None
            seconds[at] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    ordered = np.sort(seconds[~np.isnan(seconds)])
    if not date and len(ordered) and ordered[0] < 3600 and 23 * 3600 < ordered[-1] < 24 * 3600:
        # Times of day at both ends, with most of the day empty between, have passed midnight.
        gaps = np.diff(ordered)
        seconds[seconds <= ordered[gaps.argmax()]] += 24 * 3600 * (gaps.max() > 12 * 3600)
    return np.round(seconds - np.fmin.reduce(seconds), 6)[which]
