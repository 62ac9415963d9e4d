"""Real animals' tracks, and our own CSV: a row for each individual at each time."""

import json
import logging
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError, suggest
from orndroids.core.frame import Plane
from orndroids.trajectory import clock
from orndroids.trajectory.about import MAX_KINDS, About, fitted_about, read_about, spread
from orndroids.trajectory.columns import counts_frames, parse_choices, seconds_per_unit
from orndroids.trajectory.csv_file import from_text
from orndroids.trajectory.numbers import MISSING, read_numbers
from orndroids.trajectory.playback import Rows, Source
from orndroids.trajectory.table import Table, read_table

log = logging.getLogger("orndroids")

FRAME_RATE = 30.0
_LABELS = ("id", "tribe", "state", "orndroids")
# Rotations, never mirrors, so that a mill keeps its sense. Each row is where a data axis goes.
_UPRIGHT = {
    "y": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
    "-y": [[1, 0, 0], [0, -1, 0], [0, 0, -1]],
    "z": [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
    "-z": [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    "x": [[0, 1, 0], [-1, 0, 0], [0, 0, 1]],
    "-x": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
}


def upright(up: str) -> NDArray[np.float64]:
    """The row-vector rotation that turns the data's `up` axis to +y."""
    if up.lower() not in _UPRIGHT:
        raise InputError(f'--up: "{up}" is no axis. {suggest(up, _UPRIGHT)}')
    return np.array(_UPRIGHT[up.lower()], float)


def read_tracks(path: Path, columns: str | None, up: str, rate: float | None) -> Source:
    """Read the whole table, and sort it into frames."""
    rotation = upright(up)
    table = read_table(path, parse_choices(columns))
    about = _own_about(table) if up.lower() == "y" else None
    if about is None:
        chosen = ", ".join(f"{role}={repr(name)[1:-1]}" for role, name in table.names.items())
        log.info("%s: columns %s%s.", path, chosen, "" if "z" in table.names else ", and no z")
    table, rows = _placed(table, _numeric_columns(table, rate))
    rows["id"] = _identities(table)
    listed = [tribe.name for tribe in about.stage.tribes] if about else None
    rows["tribe"], tribes = _kinds(table, "tribe", listed)
    rows["state"], states = _kinds(table, "state", list(about.states) if about else None)
    rows = _completed(path, _by_individual(table, rows))
    if about and table.cut_short:  # Its last frame may lack some Orns.
        rows = _taken(rows, rows["time"] < rows["time"].max())
    if about is None:
        middle = (rows["position"].min(axis=0) + rows["position"].max(axis=0)) / 2
        rows["position"] -= middle  # In float32, map coordinates would lose their detail.
        for name in {"position", "velocity", "heading"} & rows.keys():
            rows[name] = rows[name] @ rotation

    rows = _taken(rows, np.argsort(rows["time"], kind="stable"))
    times, starts = np.unique(rows.pop("time"), return_index=True)
    ticks = rows.pop("tick")[starts] if "tick" in rows else np.arange(len(times))
    ends = np.append(starts[1:], len(rows["id"]))

    def frame(index: int) -> Rows:
        return _taken(rows, slice(starts[index], ends[index]))

    if about is None:
        samples = ((at["position"], at["velocity"]) for at in map(frame, spread(len(times))))
        flat = np.ptp(rows["position"], axis=0) == 0
        plane: Plane = "xy" if flat[2] else "xz" if flat[1] else "none"
        about = fitted_about(path, samples, tribes, states, plane)
    return Source(times, ticks.astype(np.int64), frame, about)


def _taken(rows: Rows, which: NDArray | slice) -> Rows:
    return {name: column[which] for name, column in rows.items()}


def _own_about(table: Table) -> About | None:
    cells = table.cells.get("orndroids")
    if cells is None or not (filled := np.flatnonzero(np.strings.startswith(cells, "{"))).size:
        return None
    try:
        written = json.loads(cells[filled[0]])
    except (ValueError, RecursionError):
        raise table.fault("orndroids", filled[0], "which is damaged. Empty that cell.") from None
    return read_about(table.path, written)


def _numeric_columns(table: Table, rate: float | None) -> Rows:
    numbers = read_numbers(table, [role for role in table.cells if role not in _LABELS])
    if "z" in numbers and np.isnan(numbers["z"]).all():
        del numbers["z"]
    axes = "xyz" if "z" in numbers else "xy"
    rows = {}
    for name, prefix in (("position", ""), ("velocity", "v"), ("heading", "h")):
        if all(prefix + axis in numbers for axis in axes):
            rows[name] = np.zeros((len(table.lines), 3))
            rows[name][:, : len(axes)] = np.column_stack([numbers[prefix + a] for a in axes])
    if "time" in numbers and counts_frames(table.names["time"]):
        numbers["frame"] = numbers.pop("time")
    if "frame" in numbers:
        rows["tick"] = np.nan_to_num(numbers["frame"])
    if "time" in numbers and not (rate and "frame" in numbers):
        rows["time"] = numbers["time"] * _time_unit(table, numbers["time"])
    else:
        if rate is None:
            log.info("With no time column, frames are taken as 30 a second. --rate changes that.")
        rows["time"] = numbers["frame"] / (rate or FRAME_RATE)
    rows["time"] = np.where(np.abs(rows["time"]) < 1e-12, 0, rows["time"])
    return rows


def _time_unit(table: Table, times: NDArray[np.float64]) -> float:
    name = table.names["time"]
    if (unit := seconds_per_unit(name)) is not None:
        return unit
    if (huge := np.abs(times) > 1e11).any():  # Seconds since 1970 are far fewer.
        why = f"which is too large for seconds. Name the unit in its header, as `{name} (ms)`."
        raise table.fault("time", int(huge.argmax()), why)
    if re.search(r"[(\[]", name):
        log.warning("%s: the unit of %r is unknown, so it is taken as seconds.", table.path, name)
    return 1.0


def _placed(table: Table, rows: Rows) -> tuple[Table, Rows]:
    """Without the rows that do not say who was where, and when."""
    placed = ~np.isnan(rows["position"]).any(axis=1) & ~np.isnan(rows["time"])
    if "id" in table.cells:
        placed &= ~np.isin(np.strings.lower(table.cells["id"]), list(MISSING))
    if placed.all():
        return table, rows
    if not placed.any():
        raise InputError(f"{table.path}: no row has an id, time and position. Check --columns.")
    message = "%s: rows that lack an id, time or position are left out: %d, the first on line %d."
    log.warning(message, table.path, np.count_nonzero(~placed), table.lines[placed.argmin()])
    return table.only(placed), _taken(rows, placed)


def _identities(table: Table) -> NDArray[np.int64]:
    """The file's own numbers, or where it uses names their rank."""
    if "id" not in table.cells:
        return np.zeros(len(table.lines), np.int64)
    names, which = np.unique(table.cells["id"], return_inverse=True)
    numbered = [re.fullmatch(r"\+?([0-9]{1,15})(?:[.,]0{1,2})?", name) for name in names]
    return np.array([int(m[1]) for m in numbered if m])[which] if all(numbered) else which


def _kinds(table: Table, role: str, known: list[str] | None) -> tuple[NDArray, list[str]]:
    """Each row's tribe or state as an index, and their names."""
    if role not in table.cells:
        return np.zeros(len(table.lines), np.int32), ["tracks" if role == "tribe" else "moving"]
    cells, first, which = np.unique(table.cells[role], return_index=True, return_inverse=True)
    if len(cells) > MAX_KINDS:
        raise InputError(
            f"{table.path}: {table.names[role]} has over {MAX_KINDS} values, too many for a "
            f"{role}. Leave it out with --columns {role}="
        )
    found = [from_text(cell) for cell in cells]
    if known is None:
        return which, [name or "unnamed" for name in found]
    index = {_spaced(name): at for at, name in enumerate(known)}
    for name, row in zip(found, first, strict=True):
        if _spaced(name) not in index:
            why = "which the orndroids column does not list. Mend it, or delete that column."
            raise table.fault(role, row, why)
    return np.array([index[_spaced(name)] for name in found])[which], known


def _spaced(name: str) -> str:
    """As a name comes back from a table, which keeps neither padding nor kinds of newline."""
    return re.sub(r"\r\n?", "\n", name).strip()


def _by_individual(table: Table, rows: Rows) -> Rows:
    """Sorted by individual and time, without rows that repeat another."""
    order = np.lexsort((rows["time"], rows["id"]))
    rows = _taken(rows, order)
    again = (np.diff(rows["id"]) == 0) & (np.diff(rows["time"]) < 1e-9)
    if (clash := again & np.diff(rows["position"], axis=0).any(axis=1)).any():
        first, second = sorted(table.lines[order[clash.argmax() :][:2]])
        raise InputError(
            f"{table.path}, line {second}: one individual is in two places at once, here and on "
            f"line {first}. Say which columns tell them apart, as in --columns id=NAME,time=NAME"
        )
    return _taken(rows, np.append(True, ~again))


def _completed(path: Path, rows: Rows) -> Rows:
    """With every velocity and heading, and on one clock."""
    interval = clock.usual_interval(rows)
    if interval < 1e-4 and 30_000 < rows["time"][0] < 70_000:
        log.warning("%s: if its times are a spreadsheet's dates, head them `time (days)`.", path)
    given = rows.get("velocity", np.full_like(rows["position"], np.nan))
    unknown = np.isnan(given).any(axis=1, keepdims=True)
    rows["velocity"] = np.where(unknown, clock.velocities(rows, interval), given)
    if not clock.shares_one_clock(rows, interval):
        log.info("%s: its clocks differ, so it is resampled at %.4g Hz.", path, 1 / interval)
        rows = clock.resampled(rows, interval)
    rows["heading"] = np.nan_to_num(rows["heading"]) if "heading" in rows else clock.headings(rows)
    return rows
