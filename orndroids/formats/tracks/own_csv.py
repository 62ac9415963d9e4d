"""What our own CSV holds beyond tracks: metadata, counts, extra numbers and empty frames."""

import json
import logging
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from orndroids.formats.metadata import Metadata, Rows, parse_metadata
from orndroids.formats.tracks.header import count_roles
from orndroids.formats.tracks.points import unnumbered
from orndroids.formats.tracks.samples import keep
from orndroids.formats.tracks.table import MISSING, Table
from orndroids.formats.trajectory import (
    EXTRA,
    NUMBERS,
    FrameReader,
    from_text_file,
    unescaped,
)

log = logging.getLogger("orndroids")


_FORMULA = re.compile(r"\s*[=+\-@]|['\t\r]")


def read_metadata(table: Table, column: int | None) -> Metadata | None:
    """The metadata in a table's `orndroids` column, if it has any."""
    if column is None:
        return None
    row, cell = next(table.cells[column].containing('"format"'), (0, ""))
    if not cell:
        return None
    try:
        stored = json.loads(cell)
    except (ValueError, RecursionError):
        raise table.fault(column, row, "which is damaged. Empty that cell.") from None
    return parse_metadata(table.path, stored)


def whole_frames(table: Table, column: int, metadata: Metadata, rows: Rows) -> NDArray[np.bool_]:
    """(samples,) False for those of a last frame that was cut short.

    It is cut if it lacks rows and the frame before does not, since people also filter rows out.
    """
    times = np.unique(rows["time"])
    if len(times) < 2:
        return np.ones(len(rows["time"]), bool)
    before = np.flatnonzero(rows["time"] == times[-2])
    last = np.flatnonzero(rows["time"] == times[-1])

    def lacks_rows(frame: NDArray[np.intp]) -> bool:
        cells = "".join(table.cells[column][row] for row in rows["row"][frame])
        stated = re.search(r'"count":(\d{1,9})', cells)
        return not stated or len(frame) < int(stated[1])

    if metadata.format == 1:  # It has no counts, so a cut shows only as a lack of the last ids.
        earlier, ids = np.sort(rows["id"][before]), np.sort(rows["id"][last])
        lacks_last_ids = len(ids) < len(earlier) and np.array_equal(ids, earlier[: len(ids)])
        cut = table.cut_short or lacks_last_ids
    else:
        cut = lacks_rows(last) and not lacks_rows(before)
    if not cut:
        return np.ones(len(rows["time"]), bool)
    log.warning("%s: the last frame is cut short, and is left out.", table.path)
    return rows["time"] != times[-1]


def take_empty_frames(table: Table, column: int, rows: Rows) -> Rows:
    """Take out the rows that each stand for a frame with nobody in it, and return them."""
    stated = [row for row, _ in table.cells[column].containing('"count":0}')]
    is_empty = np.isin(rows["row"], stated) & np.isfinite(rows["time"])
    empty = {name: values[is_empty] for name, values in rows.items()}
    if is_empty.any():
        keep(rows, ~is_empty)
    return empty


def with_empty_frames(reader: FrameReader, empty: Rows) -> FrameReader:
    """The reader with the frames of `take_empty_frames` among its own."""
    count = len(reader.times)
    times, order = np.unique(np.append(reader.times, empty["time"]), return_index=True)
    ticks = np.append(reader.ticks, empty.get("tick", np.zeros(len(empty["time"]))))

    def rows(index: int) -> Rows:
        if (at := order[index]) < count:
            return reader.rows(at)
        numbers = {name: empty[name][at - count :] for name in empty if name.startswith(NUMBERS)}
        return numbers | {"position": np.zeros((0, 3))}

    return replace(reader, times=times, ticks=ticks[order].astype(np.int64), rows=rows)


def extra_columns(table: Table) -> list[int]:
    """In a table of ours, the columns that have a name and no role."""
    if "orndroids" not in table.names:
        return []
    return [at for at, name in enumerate(table.names) if name and not names_a_role(name)]


def read_extra(table: Table, columns: list[int]) -> Rows:
    """Those of the columns that hold numbers, NaN where empty. Others may be people's notes."""
    rows = {}
    for at in columns:
        cells = (cell.strip().lower().replace(",", ".") for cell in table.cells[at])
        numbers = (np.nan if cell in MISSING else float(cell) for cell in cells)
        with suppress(ValueError):
            name = unescaped(from_text(table.names[at]))
            values = np.fromiter(numbers, float)
            if name.startswith(NUMBERS):
                rows[name] = values
            else:
                rows[EXTRA + name] = from_text_file(values)
    return rows


def names_a_role(heading: str) -> bool:
    """Whether a column so headed would be read as a position, a time or the like."""
    return bool(count_roles([heading, unnumbered(heading)], {}))


def as_text(name: str) -> str:
    """A name that no spreadsheet takes for a formula, by the usual leading apostrophe."""
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    """The name that `as_text` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell
