"""Numbers and clock times as people write them. What could mean two things is refused."""

import re
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from orndroids.trajectory.playback import MAX_MAGNITUDE
from orndroids.trajectory.table import Table

MISSING = {"", "-", "–", "—", "?", ".", "na", "n/a", "#n/a", "nan", "null", "none"}
_TIDY = str.maketrans({"−": "-", "\u00a0": None, "\u202f": None, " ": None, "'": None, "’": None})
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d(?:[.,]\d+)?)")


def read_numbers(table: Table, roles: list[str]) -> dict[str, NDArray[np.float64]]:
    """Those roles' columns, NaN where a value is missing. They share one decimal mark."""
    dated = [role for role in roles if role == "time" and _has(table, role, ":").any()]
    plain = [role for role in roles if role not in dated]
    mark = _decimal_mark(table, plain)
    return {role: _column(table, role, mark) for role in plain} | {
        role: _clock_times(table, role) for role in dated
    }


def _has(table: Table, role: str, character: str) -> NDArray[np.bool_]:
    return np.strings.find(table.cells[role], character) >= 0


def _decimal_mark(table: Table, roles: list[str]) -> str:
    """A comma, if some number can only be read so, or if the table's style says so."""
    doubtful = None
    for role in roles:
        for row in np.flatnonzero(_has(table, role, ",")):
            cell = table.cells[role][row].translate(_TIDY)
            if not _GROUPED["."].fullmatch(cell):
                if re.fullmatch(r"[-+]?[\d.]*,\d*([eE][-+]?\d+)?", cell):
                    return ","
            elif "." in cell or cell.count(",") > 1:
                return "."
            doubtful = doubtful or (role, int(row))
    if doubtful is None:
        return "."
    points = (cell for role in roles for cell in table.cells[role][_has(table, role, ".")])
    if any(not _GROUPED[","].fullmatch(cell) for cell in points):
        return "."
    if table.separator == ";":
        return ","
    why = "whose comma may mark decimals or thousands. Save it with points and no grouping."
    raise table.fault(*doubtful, why)


def _column(table: Table, role: str, mark: str) -> NDArray[np.float64]:
    cells = table.cells[role]
    try:
        if mark == "," and _has(table, role, ".").any():
            raise ValueError
        with np.errstate(over="ignore"):
            numbers = (np.strings.replace(cells, ",", ".") if mark == "," else cells).astype(float)
    except ValueError:
        numbers = np.array([_number(table, role, row, mark) for row in range(len(cells))])
    numbers[np.isinf(numbers)] = np.nan  # Some trackers write inf for "not seen".
    # Clocks may count nanoseconds since 1970.
    if (huge := np.abs(numbers) >= MAX_MAGNITUDE * (1e4 if role == "time" else 0.1)).any():
        raise table.fault(role, int(huge.argmax()), "which is too large. Use a larger unit.")
    return numbers


def _number(table: Table, role: str, row: int, mark: str) -> float:
    cell = table.cells[role][row].translate(_TIDY)
    if cell.lower() in MISSING:
        return np.nan
    other = "," if mark == "." else "."
    if _GROUPED[mark].fullmatch(cell):
        cell = cell.replace(other, "")
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        raise table.fault(role, row, "which is not a number. Mend it or leave it empty.") from None
    if other in cell:
        raise table.fault(
            role, row, f'but other numbers mark decimals with "{mark}". Use one mark.'
        )
    return number


def _clock_times(table: Table, role: str) -> NDArray[np.float64]:
    """Seconds from the earliest of times such as 12:00:01.5 or 2024-05-01 12:00:01.5."""
    distinct, first, which = np.unique(table.cells[role], return_index=True, return_inverse=True)
    seconds = np.full(len(distinct), np.nan)
    # Within one day, it does not matter how the date is written.
    dates = {cell.rpartition(" ")[0] for cell in distinct if ":" in cell}
    date = dates.pop() if len(dates) == 1 else ""
    for at, cell in enumerate(distinct):
        if clock := _CLOCK.fullmatch(cell.removeprefix(date).strip()):
            hours, minutes, rest = clock.groups("0")
            seconds[at] = 3600 * int(hours) + 60 * int(minutes) + float(rest.replace(",", "."))
        elif cell.lower() not in MISSING:
            try:
                moment = datetime.fromisoformat(cell.replace("/", "-").removesuffix(" UTC"))
            except ValueError:
                why = "which is not a time. Write seconds, 12:00:01.5 or 2024-05-31 12:00:01.5."
                raise table.fault(role, first[at], why) from None
            seconds[at] = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not date and np.nanmin(seconds) < 3600 and 23 * 3600 < np.nanmax(seconds) < 24 * 3600:
        # Times of day at both ends, with most of the day empty between, have passed midnight.
        ordered = np.sort(seconds[~np.isnan(seconds)])
        if (gaps := np.diff(ordered)).max() > 12 * 3600:
            seconds[seconds <= ordered[gaps.argmax()]] += 24 * 3600
    return np.round(seconds - np.nanmin(seconds), 6)[which]
