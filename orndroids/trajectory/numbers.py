"""Numbers as people write them. What could mean two things is refused."""

import re

import numpy as np
from numpy.typing import NDArray

from orndroids.trajectory.sequence import MAX_MAGNITUDE
from orndroids.trajectory.table import MISSING, TextTable

_TIDY = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None, " ": None, "'": None, "’": None})
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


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
