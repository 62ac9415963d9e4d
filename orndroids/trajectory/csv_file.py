"""Our own CSV, which spreadsheets open as it is, and which is read back as a table of tracks."""

import json
import logging
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orndroids.core.frame import Frame
from orndroids.trajectory.extra import escaped, number_format, scalar_extra
from orndroids.trajectory.header import count_roles
from orndroids.trajectory.metadata import Metadata, Rows, parse_metadata
from orndroids.trajectory.numbers import contains
from orndroids.trajectory.points import unnumbered
from orndroids.trajectory.table import TextTable

log = logging.getLogger("orndroids")

VECTORS = {"position": "", "velocity": "v", "heading": "h"}  # The prefixes of their x, y and z.
_AXES = [prefix + axis for prefix in VECTORS.values() for axis in "xyz"]
_HEADER = f"tick,time,id,tribe,state,{','.join(_AXES)},orndroids"
_PLAIN = r"[\w.]+"
_FORMULA = re.compile(r"\s*[=+\-@]|['\t\r]")


def as_text(name: str) -> str:
    """A name that no spreadsheet takes for a formula, by the usual leading apostrophe."""
    return f"'{name}" if _FORMULA.match(name) else name


def from_text(cell: str) -> str:
    """The name that `as_text` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def names_a_role(heading: str) -> bool:
    """Whether a column so headed would be read as a position, a time or the like."""
    return bool(count_roles([heading, unnumbered(heading)], {}))


def headings(extra: Sequence[str]) -> str:
    """The header's cells for these of a frame's `extra`, each after a comma."""
    cells = (as_text(escaped(name, names_a_role)) for name in extra)
    return "".join(f",{cell if re.fullmatch(_PLAIN, cell) else _quoted(cell)}" for cell in cells)


def csv_text(frame: Frame, metadata: Metadata | None, extra: Sequence[str] = ()) -> str:
    """One frame's rows, with columns for the `extra` named.

    Its first row holds its count as JSON, with any `metadata`.
    """
    tribes = np.array([_quoted(as_text(tribe.name)) for tribe in frame.stage.tribes], object)
    states = np.array([_quoted(as_text(name)) for name in frame.state_names], object)
    names = [frame.id.astype(object), tribes[frame.tribe], states[frame.state]]
    stored = (metadata.as_json(with_scene=False) if metadata else {}) | {"count": len(frame.id)}
    last = np.full(len(frame.id), "", object)
    last[:1] = _quoted(json.dumps(stored, separators=(",", ":")))
    scalars = scalar_extra(frame)
    further = [scalars[name] for name in extra if name in scalars]
    table = np.column_stack([*names, *(getattr(frame, name) for name in VECTORS), last, *further])
    row = f"{frame.tick},{frame.time!r},%d,%s,%s" + ",%.9g" * len(_AXES) + ",%s"
    row += "".join(f",{number_format(scalars[n])}" if n in scalars else "," for n in extra) + "\n"
    header = f"{_HEADER}{headings(extra)}\n" if metadata else ""
    return header + row * len(table) % tuple(table.ravel().tolist())


def read_metadata(table: TextTable, column: int | None) -> Metadata | None:
    """The metadata in a table's `orndroids` column, if it has any."""
    if column is None or not len(rows := contains(table, column, '"format"')):
        return None
    try:
        stored = json.loads(table.cells[column][rows[0]])
    except (ValueError, RecursionError):
        raise table.fault(column, rows[0], "which is damaged. Empty that cell.") from None
    return parse_metadata(table.path, stored)


def whole_frames(
    table: TextTable, column: int, metadata: Metadata, rows: Rows
) -> NDArray[np.bool_]:
    """(samples,) False for those of a last frame that was cut short.

    It is cut if it lacks rows and the frame before does not, since people also filter rows out.
    """
    times = np.unique(rows["time"])
    if len(times) < 2:
        return np.ones(len(rows["time"]), bool)
    before, last = (np.flatnonzero(rows["time"] == time) for time in times[-2:])

    def lacks_rows(frame: NDArray[np.intp]) -> bool:
        cells = "".join(table.cells[column][row] for row in rows["row"][frame])
        stated = re.search(r'"count":(\d{1,9})', cells)
        return not stated or len(frame) < int(stated[1])

    if metadata.format == 1:  # It has no counts, so a cut shows only as a lack of the last ids.
        earlier, ids = np.sort(rows["id"][before]), np.sort(rows["id"][last])
        cut = table.cut_short or (len(ids) < len(earlier) and (ids == earlier[: len(ids)]).all())
    else:
        cut = lacks_rows(last) and not lacks_rows(before)
    if cut:
        log.warning("%s: the last frame is cut short, and is left out.", table.path)
    return (rows["time"] != times[-1]) | (not cut)
