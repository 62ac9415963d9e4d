"""Numbers as people write them. What could mean two things is refused."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from orndroids.trajectory.sequence import MAX_MAGNITUDE
from orndroids.trajectory.table import MISSING, TextTable

_TIDY = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None, " ": None, "'": None, "’": None})
_SWAP_MARKS = str.maketrans(",.", ".,")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}


def contains(table: TextTable, column: int, text: str) -> NDArray[np.intp]:
    """The rows whose cell in this column holds the text."""
    return np.fromiter((row for row, _ in table.cells[column].containing(text)), np.intp)


def decimal_mark(table: TextTable, columns: list[int]) -> str:
    """A comma, if some number can only be read so, or if the table's style says so."""
    ambiguous = None
    for at in columns:
        for row, written in table.cells[at].containing(","):
            cell = written.strip().translate(_TIDY)
            if not _GROUPED["."].fullmatch(cell):
                if re.fullmatch(r"[-+]?[\d.]*,\d*([eE][-+]?\d+)?", cell):
                    return ","
            elif "." in cell or cell.count(",") > 1:
                return "."
            ambiguous = ambiguous or (at, row)
    if ambiguous is None:
        return "."
    points = (cell.strip() for at in columns for _, cell in table.cells[at].containing("."))
    if any(not _GROUPED[","].fullmatch(cell) for cell in points):
        return "."
    if table.separator == ";":
        return ","
    why = "whose comma may mark decimals or thousands. Save it with points and no grouping."
    raise table.fault(*ambiguous, why)


def read_numbers(
    table: TextTable, column: int, mark: str, limit: float = MAX_MAGNITUDE / 10
) -> NDArray[np.float64]:
    """A column as (rows,) floats with this decimal mark, and NaN where a value is missing."""

    def parsed() -> Iterator[float]:
        for row, cell in enumerate(table.cells[column]):
            try:
                yield float(cell.translate(_SWAP_MARKS) if mark == "," else cell)
            except ValueError:
                try:
                    yield _number(cell, mark)
                except ValueError as error:
                    raise table.fault(column, row, str(error)) from None

    numbers = np.fromiter(parsed(), float, len(table.lines))
    numbers[np.isinf(numbers)] = np.nan  # Some trackers write inf for "not seen".
    if (huge := (numbers >= limit) | (numbers <= -limit)).any():
        raise table.fault(column, huge.argmax(), "which is too large. Use a larger unit.")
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
