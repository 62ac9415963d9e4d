"""Reading tracks from a text table: a tracker's, or our own CSV."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError
from orndroids.trajectory.coordinates import local_metres
from orndroids.trajectory.csv_file import VECTORS, read_metadata, whole_frames
from orndroids.trajectory.header import parse_choices
from orndroids.trajectory.labels import NOBODY, point_ids, read_ids, read_names
from orndroids.trajectory.metadata import Rows
from orndroids.trajectory.numbers import contains, read_clock_times, read_numbers
from orndroids.trajectory.roles import ColumnRoles, read_roles
from orndroids.trajectory.sequence import FrameReader, ReadOptions
from orndroids.trajectory.table import TextTable
from orndroids.trajectory.tracks import by_track, step_speeds, take, tracks_reader, without_lost
from orndroids.trajectory.units import FRAMES, METRES, SECONDS, frame_rate, unit_of, words

log = logging.getLogger("orndroids")


def read_table(path: Path, options: ReadOptions) -> FrameReader:
    """Read the whole table, as a sample for each point of each row, and sort those into frames."""
    choices = parse_choices(options.columns)
    table = TextTable(path, choices)
    roles = read_roles(table, choices)
    columns = dict(roles.columns)
    own = read_metadata(table, columns.get("orndroids")) if options.up == "y" else None
    rows, positions = _numbers(table, roles, options.rate)
    rows["id"] = np.zeros(len(table.lines), np.int64)
    if roles.ids:
        first_point = {"time": rows["time"], "position": positions[:, 0]}
        column, rows["id"] = read_ids(table, roles.ids, first_point)
        columns = {"id": column} | columns
    names: dict[str, Sequence[str]] = {"tribe": ["tracks"], "state": ["moving"]}
    if own:
        names = {"tribe": [tribe.name for tribe in own.stage.tribes], "state": own.states}
    for role in names.keys() & columns.keys():
        rows[role], names[role] = read_names(
            table, columns[role], role, names[role] if own else None
        )
    if own:
        rows["time"][~whole_frames(table, columns["orndroids"], own, rows)] = np.inf
    else:
        _announce(table, roles, columns)
    if roles.geographic and "visible" in columns:  # Movebank's mark for an outlier.
        labels, which = table.distinct(columns["visible"])
        positions[np.array([label.strip().lower() == "false" for label in labels])[which]] = np.nan

    rows = _samples(table, roles, rows, positions)
    rows = _without_repeats(path, rows if own else without_lost(path, rows))
    if roles.geographic:
        rows["position"][:, :2] = _projected(path, rows)
    up = "z" if roles.geographic else options.up
    return tracks_reader(path, rows, up, own, names["tribe"], names["state"])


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
    clock = [columns[role] for role in ("date", "time") if role in columns]
    if (time is not None and not len(contains(table, time, ":"))) or (
        time is None and "frame" in columns
    ):
        clock = []
    numeric = [at for role, at in columns.items() if re.fullmatch("time|frame|[vh][xyz]", role)]
    numeric += [at for point in roles.points for at in point.columns.values()]
    numbers = read_numbers(table, [at for at in numeric if at not in clock], time)

    def vectors(axes: dict[str, int]) -> NDArray[np.float64]:
        """(rows, 3), with each axis in the unit of x, or with degrees in metres."""
        units = [METRES.get(unit_of(table.names[at])) for at in axes.values()]
        base = 1.0 if roles.geographic else units[0]
        scales = [unit / base if unit and base else 1.0 for unit in units]
        stacked = np.column_stack([numbers[at] for at in axes.values()]) * scales
        return np.pad(stacked, ((0, 0), (0, 3 - len(axes))))

    rows, axes = {}, roles.points[0].columns
    for name, prefix in VECTORS.items():
        given = {axis: columns.get(prefix + axis, -1) for axis in axes}
        # Velocities in other units, such as pixels a frame, are derived afresh.
        units = {*words(table.names[given["x"]])} & {*METRES, *FRAMES, "px", "ms", "min"}
        alike = units <= {*words(table.names[axes["x"]])} or (
            units <= {*METRES} and not {*words(table.names[axes["x"]])} & {*METRES, "px"}
        )
        if -1 not in given.values() and alike and not roles.geographic:
            rows[name] = vectors(given)

    frames = numbers[columns["frame"]] if "frame" in columns else None
    seconds = read_clock_times(table, clock) if clock else None
    if time is not None and not clock:
        if unit_of(table.names[time]) in FRAMES:
            frames = numbers[time]
        else:
            seconds = numbers[time] * _time_unit(table, time, numbers[time])
    if seconds is None and frames is None:
        frames = np.arange(len(table.lines), dtype=float)
    if frames is not None:
        rows["tick"] = np.nan_to_num(frames)
        if seconds is None or rate:
            seconds = frames / frame_rate(rate, table.comments)
        else:
            seconds = _unrounded(seconds, frames)
    elif rate:
        log.warning("%s: it has times and no frame numbers, so --rate is not used.", table.path)
    assert seconds is not None
    rows["time"] = np.where(np.abs(seconds) < 1e-12, 0, seconds)
    return rows, np.stack([vectors(point.columns) for point in roles.points], axis=1)


def _time_unit(table: TextTable, column: int, times: NDArray[np.float64]) -> float:
    """The seconds that a time column counts in."""
    name = table.names[column]
    if unit := SECONDS.get(unit_of(name)):
        return unit
    if (huge := np.abs(times) > 1e11).any():  # Seconds since 1970 are far fewer.
        why = f"which is too large for seconds. Name the unit in its header, as `{name} (ms)`."
        raise table.fault(column, int(huge.argmax()), why)
    if re.search(r"[(\[]", name):
        log.warning("%s: the unit of %r is unknown, so it is taken as seconds.", table.path, name)
    return 1.0


def _unrounded(seconds: NDArray, frames: NDArray) -> NDArray:
    """Even times, where they are only rounded, as 0.03, 0.07, 0.1 are. That would jitter speeds."""
    if np.isfinite(seconds + frames).all() and np.ptp(frames) > 1:
        ends = [frames.argmin(), frames.argmax()]
        even = np.interp(frames, frames[ends], seconds[ends])
        for digits in (2, 3):
            rounded = np.array_equal(seconds.round(digits), seconds)
            if rounded and 1e-6 < np.abs(even - seconds).max() < 10**-digits:
                return even
    return seconds


def _samples(table: TextTable, roles: ColumnRoles, rows: Rows, positions: NDArray) -> Rows:
    """A row for each point of each of the table's rows that says who was where, and when."""
    row, part = np.indices(positions.shape[:2]).reshape(2, -1)
    rows = take(rows | {"line": table.lines}, row)
    rows |= {"position": positions.reshape(-1, 3), "part": part}
    if len({point.individual for point in roles.points}) > 1:
        rows["id"] = point_ids([point.individual for point in roles.points])[part]
    lacking = np.isnan(rows["position"]).any(axis=1) | np.isnan(rows["time"])
    lacking |= rows["id"] == NOBODY
    if not (kept := ~lacking & np.isfinite(rows["time"])).any():
        raise InputError(f"{table.path}: no row has an id, time and position. Check --columns.")
    if lacking.any():
        message = "%s: samples that lack an id, time or position are left out: %d, from line %d."
        log.warning(message, table.path, np.count_nonzero(lacking), rows["line"][lacking.argmax()])
    return take(rows, kept)


def _without_repeats(path: Path, rows: Rows) -> Rows:
    """Without samples that repeat another. One that contradicts another is refused."""
    rows, joined = by_track(rows)
    again = joined & (np.diff(rows["time"]) <= 1e-9)
    if (clash := again & (step_speeds(rows) > 0)).any():
        first, second = sorted(rows["line"][clash.argmax() :][:2])
        raise InputError(
            f"{path}, line {second}: one individual is in two places at once, here and on line "
            f"{first}. If a column tells individuals apart, give --columns id=NAME. If one tells "
            "the instants apart, give time=NAME, or frame=NAME with --rate. Or delete a row."
        )
    return take(rows, np.append(True, ~again))


def _projected(path: Path, rows: Rows) -> NDArray[np.float64]:
    """(S, 2) metres east and north, from positions in degrees."""
    degrees = rows["position"][:, :2]
    if (outside := (np.abs(degrees) > (360, 90)).any(axis=1)).any():
        raise InputError(
            f"{path}, line {rows['line'][outside].min()}: this is no longitude and latitude in "
            "degrees. If they are lengths, rename the columns x and y."
        )
    metres, stretch = local_metres(degrees)
    if stretch > 0.01:
        message = "%s: so much of the Earth is not flat: lengths far out are up to %.0f%% too long."
        log.warning(message, path, 100 * stretch)
    return metres
