"""Settling which of a table's columns has which role."""

from dataclasses import dataclass

import numpy as np

from orndroids.core.errors import InputError
from orndroids.trajectory.header import find_candidates, has_role
from orndroids.trajectory.points import Point, chosen_points, find_points, unnumbered
from orndroids.trajectory.table import TextTable

_DEGREES = {"lon": "x", "lat": "y", "alt": "z"}


@dataclass(frozen=True)
class ColumnRoles:
    """A table's columns, by their indices."""

    columns: dict[str, int]  # by role, without the id and the positions
    ids: list[int]  # those that may tell individuals apart, in order of preference
    points: list[Point]
    geographic: bool  # whether x and y are longitude and latitude


def read_roles(table: TextTable, choices: dict[str, str]) -> ColumnRoles:
    """Read the columns that could have a role, and choose. An error says how to settle a doubt."""
    found = find_candidates(table.where, table.names, choices)
    chose_xy, has_xy = bool(choices.get("x") or choices.get("y")), {"x", "y"} <= found.keys()
    geographic = {"lon", "lat"} <= found.keys() and not chose_xy
    geographic &= not has_xy or bool(choices.get("lon") or choices.get("lat"))
    for role, axis in _DEGREES.items():
        groups = found.pop(role, None)
        if geographic and groups and choices.get(axis) != "" and axis not in ({"z"} & {*choices}):
            found[axis] = groups
    points = []
    plain = [unnumbered(table.names[at]) for at in found.get("x", [[]])[0]]
    repeated = plain and sum(unnumbered(name) == plain[0] for name in table.names) > 1
    if not geographic and not chose_xy and (repeated or not has_xy):
        points = find_points(table.names, table.above)
    if points:
        found = {role: groups for role, groups in found.items() if role[-1] not in "xyz"}
    elif choices.get("part"):
        raise InputError(f"{table.where}: it has no columns for body parts. Leave out part=.")
    missing = [] if points else [role for role in "xy" if role not in found]
    if not points and not {"time", "date", "frame"} & found.keys():
        missing.append("time")
    if missing:
        raise InputError(
            f"{table.where}: cannot tell which column is {' or '.join(missing)} among "
            f"{', '.join(name[:30] for name in table.names[:30])}. Name or number them, as in "
            f"--columns {','.join(f'{role}=NAME' for role in missing)}. For frame numbers the "
            "role is frame, for degrees lon and lat, and for individuals id."
        )
    wanted = {at for groups in found.values() for group in groups for at in group}
    table.read(wanted | {at for point in points for at in point.columns.values()})

    columns, ids = {}, []
    for role, groups in found.items():
        filled = [[at for at in group if not table.is_empty(at)] for group in groups]
        needed = role in ("x", "y", "orndroids")
        if groups := list(filter(None, filled)) or groups[: int(needed)]:
            columns[role] = _only(table, role, groups[0])
            ids += [group[0] for group in groups if role == "id"]
    if points:
        points = chosen_points(table.where, points, choices.get("part"), has_id=bool(ids))
    else:
        points = [Point("", "", {axis: columns.pop(axis) for axis in "xyz" if axis in columns})]
        x, y = (table.names[points[0].columns[axis]] for axis in "xy")
        if has_role(x, "lat") and has_role(y, "lon"):
            raise InputError(f"{table.where}: {x} and {y} are degrees. Give them as lat= and lon=.")
        geographic |= has_role(x, "lon") and has_role(y, "lat")
    if (
        choices.get("z") == ""
        or any("z" not in p.columns for p in points)
        or all(table.is_empty(point.columns["z"]) for point in points)
    ):
        points = [p._replace(columns={axis: p.columns[axis] for axis in "xy"}) for p in points]
    columns.pop("id", None)
    return ColumnRoles(columns, ids, points, geographic)


def _only(table: TextTable, role: str, group: list[int]) -> int:
    """The first of columns whose names fit a role equally well, if they hold the same."""
    if not all(np.array_equal(table.cells[group[0]], table.cells[at]) for at in group[1:]):
        rivals = " or ".join(f'"{table.names[at]}" (column {at + 1})' for at in group[:4])
        flag = f"--columns {role}={group[0] + 1}"
        raise InputError(f"{table.where}: {role} could be {rivals}. Choose, as in {flag}")
    return group[0]
