"""Settling which of a table's columns has which role."""

from dataclasses import dataclass
from operator import eq

from orndroids.core.errors import InputError
from orndroids.trajectory.header import Candidates, find_candidates
from orndroids.trajectory.points import Point, chosen_points, geographic_axis, unnumbered
from orndroids.trajectory.table import TextTable
from orndroids.trajectory.trackers import Tracker, recognise


@dataclass(frozen=True)
class ColumnRoles:
    """A table's columns, by their indices."""

    tracker: Tracker
    columns: dict[str, int]  # by role, without the id and the positions
    ids: list[int]  # those that may tell individuals apart, in order of preference
    empty_ids: list[int]  # those that would, if they held anything
    other_times: list[int]  # those that could also be the time
    points: list[Point]
    geographic: bool  # whether x and y are longitude and latitude


def read_roles(table: TextTable, choices: dict[str, str], also: list[int]) -> ColumnRoles:
    """Read the columns that could have a role, and `also` others, and choose among the first.

    An error says how to settle a doubt.
    """
    tracker = recognise(table.names, table.above)
    found = find_candidates(table.where, table.names, choices, tracker.columns)
    geographic = _degrees_as_axes(found, choices)
    if not geographic:
        _two_axes_as_x_and_y(found, choices)
    wide = not geographic and not choices.get("x")
    wide &= tracker.is_wide or not _has_one_point(table, found)
    named = tracker.points(table.names, table.above)
    if points := named if wide else []:
        found = {role: groups for role, groups in found.items() if role[-1] not in "xyz"}
    elif tracker.is_wide and wide:
        found.pop("x", None)
    _check_complete(table, tracker, {*found}, choices, bool(points))
    likelihoods = {point.columns["x"]: point.likelihood for point in named}
    wanted = {at for groups in found.values() for group in groups for at in group}
    wanted |= {at for point in points for at in point.columns.values()}
    wanted |= {at for at in likelihoods.values() if at is not None}
    table.read(wanted | {*also})

    columns, ids, other_times = {}, [], []
    empty_ids = [at for group in found.get("id", []) for at in group if table.is_empty(at)]
    for role, groups in found.items():
        filled = [[at for at in group if not table.is_empty(at)] for group in groups]
        if groups := list(filter(None, filled)) or (groups if role in ("x", "y") else []):
            if role == "id":
                ids = [at for group in groups for at in group]
            else:
                columns[role] = _only(table, role, groups[0])
            if role == "time":
                other_times = [at for group in groups[1:] for at in group]
    # Again, since a column may have been empty.
    _check_complete(table, tracker, {*columns, *(["id"] if ids else [])}, choices, bool(points))
    if points:
        points = chosen_points(table.where, points, choices.get("part"), has_id=bool(ids))
    else:
        axes = {axis: columns.pop(axis) for axis in "xyz" if axis in columns}
        points = [Point("", "", axes, likelihoods.get(axes["x"]))]
    x, y = (table.names[points[0].columns[axis]] for axis in "xy")
    if (degrees := geographic_axis(x) + geographic_axis(y)) == "yx":
        raise InputError(f"{table.where}: {x} and {y} are degrees. Give them as lat= and lon=.")
    geographic |= degrees == "xy"
    depths = [point.columns.get("z", -1) for point in points]
    if choices.get("z") == "" or -1 in depths or all(map(table.is_empty, depths)):
        points = [p._replace(columns={axis: p.columns[axis] for axis in "xy"}) for p in points]
    if not geographic:
        columns.pop("visible", None)
    return ColumnRoles(tracker, columns, ids, empty_ids, other_times, points, geographic)


def _degrees_as_axes(found: Candidates, choices: dict[str, str]) -> bool:
    """Make lon, lat and alt the x, y and z, if they are chosen or the only positions. Say if so."""
    degrees = {"x": found.pop("lon", []), "y": found.pop("lat", []), "z": found.pop("alt", [])}
    preferred = choices.get("lon") or choices.get("lat") or not {"x", "y"} <= found.keys()
    if not (degrees["x"] and degrees["y"] and preferred):
        return False
    found |= {axis: groups for axis, groups in degrees.items() if groups and axis not in choices}
    return True


def _two_axes_as_x_and_y(found: Candidates, choices: dict[str, str]) -> None:
    """Take a lone x and z, or y and z, for x and y, with their velocities and headings."""
    axes = [axis for axis in "xyz" if axis in found]
    if len(axes) == 2 and axes[1] == "z" and len(choices.keys() & axes) != 1:
        for prefix in "", "v", "h":
            columns = {axis: found.pop(prefix + axis, []) for axis in "xyz"}
            pairs = zip("xy", axes, strict=True)
            found |= {prefix + new: columns[old] for new, old in pairs if columns[old]}


def _has_one_point(table: TextTable, found: Candidates) -> bool:
    """Whether there is a plain x and y, and x is not repeated for further individuals."""
    names = list(map(unnumbered, table.names))
    return {"x", "y"} <= found.keys() and names.count(names[found["x"][0][0]]) == 1


def _check_complete(
    table: TextTable, tracker: Tracker, found: set[str], choices: dict[str, str], wide: bool
) -> None:
    if choices.get("part") and not wide and "keypoint" not in found:
        raise InputError(f"{table.where}: it has no columns for body parts. Leave out part=.")
    missing = [role for role in "xy" if role not in found and not wide]
    if missing and tracker.no_positions:
        raise InputError(f"{table.where}: {tracker.no_positions}")
    # With a row for each frame, and no ids, the rows' order serves.
    if not {"time", "date", "frame"} & found and ("id" in found or not wide):
        missing.append("time")
    if missing:
        raise InputError(
            f"{table.where}: cannot tell which column is {' or '.join(missing)} among "
            f"{', '.join(name[:30] for name in table.names[:30])}. Name or number them, as in "
            f"--columns {','.join(f'{role}=NAME' for role in missing)}. For frame numbers the "
            "role is frame, for degrees lon and lat, and for individuals id."
        )


def _only(table: TextTable, role: str, group: list[int]) -> int:
    """The first of columns whose names fit a role equally well, if they hold the same."""
    if not all(all(map(eq, table.cells[group[0]], table.cells[at])) for at in group[1:]):
        rivals = " or ".join(f'"{table.names[at]}" (column {at + 1})' for at in group[:4])
        flag = f"--columns {role}={group[0] + 1}"
        raise InputError(f"{table.where}: {role} could be {rivals}. Choose, as in {flag}")
    return group[0]
