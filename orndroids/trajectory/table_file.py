"""Reading tracks from a text table: a tracker's, or our own CSV."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.trajectory.coordinates import local_metres
from orndroids.trajectory.csv_extra import extra_columns, read_extra
from orndroids.trajectory.csv_file import VECTORS, from_text, read_metadata, whole_frames
from orndroids.trajectory.header import parse_choices
from orndroids.trajectory.labels import NOBODY, point_ids, read_ids, read_names
from orndroids.trajectory.likelihood import likelihood_columns, unlikely
from orndroids.trajectory.metadata import Rows
from orndroids.trajectory.numbers import contains, read_numbers
from orndroids.trajectory.points import is_chosen
from orndroids.trajectory.roles import ColumnRoles, read_roles
from orndroids.trajectory.sequence import FrameReader, ReadOptions
from orndroids.trajectory.table import TextTable
from orndroids.trajectory.times import read_times
from orndroids.trajectory.tracks import by_track, step_speeds, take, tracks_reader, without_lost
from orndroids.trajectory.units import METRES, is_per_second, unit_of

log = logging.getLogger("orndroids")


def read_table(path: Path, options: ReadOptions) -> FrameReader:
    """Read the whole table, as a sample for each point of each row, and sort those into frames."""
    choices = parse_choices(options.columns)
    table = TextTable(path, choices)
    extra = extra_columns(table)
    roles = read_roles(table, choices, [*extra, *likelihood_columns(table)])
    columns = dict(roles.columns)
    own = read_metadata(table, columns.get("orndroids")) if options.up == "y" else None
    rows, positions = _numbers(table, roles, options.rate)
    rows |= {"row": np.arange(len(positions)), "id": np.zeros(len(positions), np.int64)}
    rows |= read_extra(table, extra)
    if roles.ids:
        first_point = {"time": rows["time"], "position": positions[:, 0]}
        columns["id"], rows["id"] = read_ids(table, roles.ids, first_point)
    if "visible" in columns:  # Movebank's mark for an outlier.
        labels, which = table.distinct(columns["visible"])
        positions[np.array([label.strip().lower() == "false" for label in labels])[which]] = np.nan
    positions[unlikely(table, roles.points, choices.get("likelihood"))] = np.nan
    rows = _samples(table, roles, rows, positions)
    called = _individuals_names(table, roles, columns.get("id"), rows)
    if "keypoint" in columns:  # A row for each body part.
        parts, which = table.distinct(columns["keypoint"])
        rows["part"] = rows["part"] * len(parts) + which[rows["row"]]
        rows = take(rows, is_chosen(table.where, parts, choices.get("part"))[which[rows["row"]]])
    names: dict[str, Sequence[str]] = {"tribe": ["tracks"], "state": ["moving"]}
    if own:
        names = {"tribe": [tribe.name for tribe in own.stage.tribes], "state": own.states}
        rows = take(rows, whole_frames(table, columns["orndroids"], own, rows))
    else:
        _announce(table, roles, columns)
        rows = without_lost(path, rows)
    for role in names.keys() & columns.keys():
        known = names[role] if own else None
        rows[role], names[role] = read_names(table, columns[role], rows["row"], role, known)
    if not len(rows["id"]):
        raise InputError(f"{path}: that body part has no position in any row. Choose another.")
    rows = _without_repeats(table, rows)
    if roles.geographic:
        rows["position"][:, :2] = _projected(table, rows)
    up = "z" if roles.geographic else options.up
    return replace(tracks_reader(path, rows, up, own, names["tribe"], names["state"]), names=called)


def _individuals_names(
    table: TextTable, roles: ColumnRoles, column: int | None, rows: Rows
) -> dict[int, str]:
    """By id, what the table calls each individual."""
    ids, first = np.unique(rows["id"], return_index=True)
    if len({point.individual for point in roles.points}) > 1:
        called = [roles.points[part].individual for part in rows["part"][first]]
    elif column is not None:
        called = [from_text(table.cells[column][row].strip()) for row in rows["row"][first]]
    else:
        return {}
    return dict(zip(ids.tolist(), called, strict=True))


def _announce(table: TextTable, roles: ColumnRoles, columns: dict[str, int]) -> None:
    """Say which columns were chosen."""
    axes = roles.points[0].columns
    said = dict(
        zip(("lon", "lat", "alt") if roles.geographic else "xyz", axes.values(), strict=False)
    )
    early = {role: columns[role] for role in ("id", "time", "date", "frame") if role in columns}
    text = ", ".join(f"{role}={table.names[at]}" for role, at in (early | said | columns).items())
    if (individuals := len({point.individual for point in roles.points})) > 1:
        text += f", and likewise for {individuals} individuals"
    if len(parts := dict.fromkeys(point.part or "?" for point in roles.points)) > 1:
        text += f", as the mean of {', '.join(parts)} (--columns part=NAME takes one)"
    log.info("%s: columns %s%s.", table.path, repr(text)[1:-1], "" if "z" in axes else ", and no z")


def _numbers(table: TextTable, roles: ColumnRoles, rate: float | None) -> tuple[Rows, NDArray]:
    """Each row's time, tick, velocity and heading, and (rows, points, 3) positions."""
    columns, time = roles.columns, roles.columns.get("time")
    numeric = [at for role, at in columns.items() if re.fullmatch("frame|[vh][xyz]", role)]
    numeric += [] if time is None or len(contains(table, time, ":")) else [time]
    numeric += [at for point in roles.points for at in point.columns.values()]
    numbers = read_numbers(table, numeric, time)

    def vectors(axes: Collection[int]) -> NDArray[np.float64]:
        """(rows, 3), with each axis in the unit of x, or beside degrees in metres."""
        units = [METRES.get(unit_of(table.names[at])) for at in axes]
        base = 1.0 if roles.geographic else units[0]
        scales = [unit / base if unit and base else 1.0 for unit in units]
        stacked = np.column_stack([numbers[at] for at in axes]) * scales
        return np.pad(stacked, ((0, 0), (0, 3 - len(axes))))

    rows, axes = read_times(table, columns, numbers, rate), roles.points[0].columns
    for name, prefix in VECTORS.items():
        given = [columns.get(prefix + axis, -1) for axis in axes]
        # Velocities in other units, such as pixels a frame, are derived afresh.
        alike = is_per_second(table.names[given[0]], table.names[axes["x"]])
        if -1 not in given and alike and not roles.geographic:
            rows[name] = vectors(given)
    return rows, np.stack([vectors(point.columns.values()) for point in roles.points], axis=1)


def _samples(table: TextTable, roles: ColumnRoles, rows: Rows, positions: NDArray) -> Rows:
    """A row for each point of each of the table's rows that says who was where, and when."""
    row, part = np.indices(positions.shape[:2]).reshape(2, -1)
    rows = take(rows, row) | {"position": positions.reshape(-1, 3), "part": part}
    if len({point.individual for point in roles.points}) > 1:
        rows["id"] = point_ids([point.individual for point in roles.points])[part]
    lacking = np.isnan(rows["position"]).any(axis=1) | np.isnan(rows["time"])
    lacking |= rows["id"] == NOBODY
    if lacking.all():
        raise InputError(f"{table.path}: no row has an id, time and position. Check --columns.")
    if not lacking.any():
        return rows
    message = "%s: samples that lack an id, time or position are left out: %d, from line %d."
    log.warning(message, table.path, np.count_nonzero(lacking), table.lines[row[lacking.argmax()]])
    return take(rows, ~lacking)


def _without_repeats(table: TextTable, rows: Rows) -> Rows:
    """Without samples that repeat another. One that contradicts another is refused."""
    rows, joined = by_track(rows)
    again = joined & (np.diff(rows["time"]) <= 1e-9)
    if (clash := again & (step_speeds(rows) > 0)).any():
        first, second = sorted(table.lines[rows["row"][clash.argmax() :][:2]])
        raise InputError(
            f"{table.path}, line {second}: one individual is in two places at once, here and on "
            f"line {first}. If a column tells individuals apart, give --columns id=NAME. If one "
            "tells instants apart, give time=NAME, or frame=NAME with --rate. Or delete a row."
        )
    return take(rows, np.append(True, ~again))


def _projected(table: TextTable, rows: Rows) -> NDArray[np.float64]:
    """(S, 2) metres east and north, from positions in degrees."""
    degrees = rows["position"][:, :2]
    if (outside := (np.abs(degrees) > (360, 90)).any(axis=1)).any():
        line = table.lines[rows["row"][outside].min()]
        raise InputError(
            f"{table.path}, line {line}: this is no longitude and latitude in degrees. "
            "If they are lengths, head their columns x and y."
        )
    metres, stretch = local_metres(degrees)
    if stretch > 0.01:
        message = "%s: so much of the Earth is not flat: lengths far out are up to %.0f%% too long."
        log.warning(message, table.path, 100 * stretch)
    return metres
