"""Settling which of a table's columns has which role."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import eq

from orndroids.base.errors import InputError
from orndroids.formats.tracks.header import (
    Candidates,
    Point,
    axis_columns,
    bare_name,
    chosen_points,
    find_candidates,
    find_points,
    geographic_axis,
    unnumbered,
)
from orndroids.formats.tracks.table import TextTable

# The trackers that are known by their headers, and what their columns mean.


Header = Sequence[str]
Above = Sequence[Sequence[str]]  # the rows above a header


@dataclass(frozen=True)
class Tracker:
    """A program's tables. Patterns are over names in lower case, without punctuation or unit."""

    name: str
    header: tuple[str, ...]  # patterns, each of which fits some column's name
    header_rows: tuple[str, ...] = ()  # and each of these, some cell above those names
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # patterns by role
    points: Callable[[Header, Above], list[Point]] = find_points
    is_wide: bool = False  # whether even a lone x and y are among those points
    no_positions: str = ""  # what to say if it has none
    divides: bool = False  # whether a cell's daughters keep its id


def _one_body(header: Header, above: Above) -> list[Point]:
    """Every point in a row is part of one animal, whatever it is called."""
    return [Point("", name, columns) for name, columns in axis_columns(header)]


def _full_rows(header: Header, above: Above) -> list[list[str]]:
    """The rows above the header that have a cell for each of its columns."""
    return [[cell.strip() for cell in row] for row in above if len(row) >= len(header)]


def _deeplabcut_points(header: Header, above: Above) -> list[Point]:
    """Two rows name each point's individual and part. For one animal, the first is the scorer."""
    blank = [""] * len(header)
    individuals, parts = [blank, blank, *_full_rows(header, above)][-2:]
    likelihoods = {at for at, name in enumerate(header) if name.lower().startswith("likelihood")}
    points = []
    for _, columns in axis_columns(header):
        following = max(columns.values()) + 1
        likelihood = following if following in likelihoods else None
        points.append(Point(individuals[columns["x"]], parts[columns["x"]], columns, likelihood))
    # It keeps landmarks, such as the arena's corners, under "single".
    return [point for point in points if point.individual != "single"] or points


def _motive_points(header: Header, above: Above) -> list[Point]:
    """The positions of rigid bodies and skeletons, or with neither, those of markers."""
    rows = _full_rows(header, above)
    types, names = (
        next(row for row in rows if label in map(bare_name, row)) for label in ("type", "name")
    )
    bodies: list[Point] = []
    markers: list[Point] = []
    for _, columns in axis_columns(header):
        at = columns["x"]
        if any(row[at].lower() == "position" for row in rows):
            individual, _, part = names[at].partition(":")
            is_marker = "marker" in types[at].lower()
            (markers if is_marker else bodies).append(Point(individual, part, columns))
    return bodies or [marker for marker in markers if marker.part] or markers


def _vicon_points(header: Header, above: Above) -> list[Point]:
    """TX, TY and TZ, whose object and segment are named above the rotation RX before them."""
    names = above[-1] if above else []
    points: list[Point] = []
    for at in (at for at, name in enumerate(header[:-2]) if bare_name(name) == "tx"):
        name = next(filter(None, reversed(names[: at + 1])), str(len(points)))
        individual, _, part = name.removeprefix("Global Angle").strip().partition(":")
        points.append(Point(individual, part, {"x": at, "y": at + 1, "z": at + 2}))
    return points


_TRACKERS = (
    Tracker("DeepLabCut", ("x",), ("bodyparts",), points=_deeplabcut_points, is_wide=True),
    # The same, saved without its first column.
    Tracker("DeepLabCut", ("x", "likelihood"), (".+",), points=_deeplabcut_points),
    Tracker(
        "Motive",
        ("x",),
        ("type", "name", "rigidbody.*|bone.*|marker"),
        points=_motive_points,
        is_wide=True,
        no_positions="this export from Motive has no positions. Export it again with them.",
    ),
    Tracker("Vicon", ("subframe", "tx"), points=_vicon_points, is_wide=True),
    Tracker("SLEAP", ("frameidx", "track|instancescore"), points=_one_body),
    Tracker("Anipose", (".+ncams",), columns={"frame": ("fnum",)}, points=_one_body),
    Tracker("Bonsai", (r"(?:item\d+|value).*x",), columns={"time": (".*timestamp",)}),
    Tracker(
        "TRex",  # Its plain X and Y are the head's.
        ("x[wp]centroid",),
        columns={axis: (f"{axis}wcentroid", f"{axis}pcentroid") for axis in "xy"},
    ),
    Tracker(
        "TrackMate",
        ("trackid", "positionx", "positiont|frame"),
        columns={"id": ("trackid",)},
        divides=True,
    ),
    Tracker(
        "CellProfiler",
        ("imagenumber", "objectnumber|.*trackobjects.*"),
        columns={
            "id": (r".*trackobjectslabel\d*",),
            **{axis: (f".*locationcenter{axis}", f".*areashapecenter{axis}") for axis in "xyz"},
        },
        points=lambda header, above: [],
        no_positions="this table from CellProfiler has no positions: TrajectoryX and TrajectoryY "
        "are steps. Export Location_Center_X and Location_Center_Y too, or name the positions "
        "with --columns x=NAME,y=NAME.",
        divides=True,
    ),
)
_UNKNOWN = Tracker("", ())


def recognise(header: Header, above: Above) -> Tracker:
    """The tracker that writes such a header, or one with no name, which goes by general rules."""
    names = set(map(bare_name, header))
    cells = {bare_name(cell) for row in _full_rows(header, above) for cell in set(row)}

    def all_fit(patterns: Sequence[str], found: set[str]) -> bool:
        return all(any(re.fullmatch(pattern, name) for name in found) for pattern in patterns)

    known = (t for t in _TRACKERS if all_fit(t.header, names) and all_fit(t.header_rows, cells))
    return next(known, _UNKNOWN)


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
