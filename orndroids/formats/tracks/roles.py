"""Settling which of a table's columns has which role, by its tracker or by general rules."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import ne

from orndroids.base.errors import InputError
from orndroids.formats.tracks.header import Candidates, bare_name, find_candidates
from orndroids.formats.tracks.points import (
    Point,
    axis_columns,
    chosen_points,
    find_points,
    geographic_axis,
    unnumbered,
)
from orndroids.formats.tracks.table import Table

Header = Sequence[str]
Above = Sequence[Sequence[str]]  # the rows above a header


@dataclass(frozen=True)
class TrackerLayout:
    """How one tracker lays out its tables. Patterns are over what `bare_name` gives."""

    tracker: str  # the program's name
    header: tuple[str, ...]  # patterns, each of which fits some column's name
    header_rows: tuple[str, ...] = ()  # and each of these, some cell above those names
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # patterns by role
    points: Callable[[Header, Above], list[Point]] = find_points
    is_wide: bool = False  # whether even a lone x and y are among those points
    no_positions: str = ""  # what to say if it has none
    divides: bool = False  # whether a cell's daughters keep its id


@dataclass(frozen=True)
class ColumnRoles:
    """A table's columns, by their indices."""

    layout: TrackerLayout
    columns: dict[str, int]  # by role, without the id and the positions
    ids: list[int]  # those that may tell individuals apart, in order of preference
    empty_ids: list[int]  # those that would, if they held anything
    other_times: list[int]  # those that could also be the time
    points: list[Point]
    geographic: bool  # whether x and y are longitude and latitude


def read_roles(table: Table, choices: dict[str, str], also: list[int]) -> ColumnRoles:
    """Have the table read the columns that could have a role, and choose among them.

    The columns in `also` are read too. An error says how to settle a doubt.
    """
    layout = _recognise(table.names, table.above)
    found = find_candidates(table.where, table.names, choices, layout.columns)
    geographic = _degrees_as_axes(found, choices)
    if not geographic:
        _two_axes_as_x_and_y(found, choices)

    named = layout.points(table.names, table.above)
    points: list[Point] = []  # of a wide table
    if not geographic and not choices.get("x"):
        if layout.is_wide or not _has_one_point(table, found):
            points = named
        if points:
            found = {role: groups for role, groups in found.items() if role[-1] not in "xyz"}
        elif layout.is_wide:
            found.pop("x", None)
    _check_complete(table, layout, set(found), choices, bool(points))

    likelihoods = {point.columns["x"]: point.likelihood for point in named}
    wanted = set(also)
    for groups in found.values():
        wanted.update(*groups)
    for point in points:
        wanted.update(point.columns.values())
    wanted.update(at for at in likelihoods.values() if at is not None)
    table.read(wanted)

    empty_ids = [at for group in found.get("id", []) for at in group if table.is_empty(at)]
    found = _without_empty(table, found)
    columns = {role: _only(table, role, found[role][0]) for role in found if role != "id"}
    _check_complete(table, layout, set(found), choices, bool(points))
    ids = [at for group in found.get("id", []) for at in group]
    other_times = [at for group in found.get("time", [])[1:] for at in group]

    if points:
        points = chosen_points(table.where, points, choices.get("part"), has_id=bool(ids))
    else:
        axes = {axis: columns.pop(axis) for axis in "xyz" if axis in columns}
        points = [Point("", "", axes, likelihoods.get(axes["x"]))]
    geographic |= _is_named_in_degrees(table, points[0])
    if choices.get("z") == "" or _is_flat(table, points):
        points = [point._replace(columns=_x_and_y(point)) for point in points]
    if not geographic:
        columns.pop("visible", None)
    return ColumnRoles(layout, columns, ids, empty_ids, other_times, points, geographic)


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
    if axes not in (["x", "z"], ["y", "z"]) or len(choices.keys() & axes) == 1:
        return
    for prefix in "", "v", "h":
        columns = {axis: found.pop(prefix + axis, []) for axis in "xyz"}
        for new, old in zip("xy", axes, strict=True):
            if columns[old]:
                found[prefix + new] = columns[old]


def _has_one_point(table: Table, found: Candidates) -> bool:
    """Whether there is a plain x and y, and x is not repeated for further individuals."""
    if "x" not in found or "y" not in found:
        return False
    names = list(map(unnumbered, table.names))
    best, *_ = found["x"]
    return names.count(names[best[0]]) == 1


def _check_complete(
    table: Table, layout: TrackerLayout, found: set[str], choices: dict[str, str], wide: bool
) -> None:
    """Refuse a table whose `found` roles give no positions, or no times."""
    if choices.get("part") and not wide and "keypoint" not in found:
        raise InputError(f"{table.where}: it has no columns for body parts. Leave out part=.")
    missing = [role for role in "xy" if role not in found and not wide]
    if missing and layout.no_positions:
        raise InputError(f"{table.where}: {layout.no_positions}")
    # With a row for each frame, and no ids, the rows' order serves.
    has_only_axes = len(table.names) == len(found & set("xyz"))
    if not {"time", "date", "frame"} & found and ("id" in found or not (wide or has_only_axes)):
        missing.append("time")
    if missing:
        raise InputError(
            f"{table.where}: cannot tell which column is {' or '.join(missing)} among "
            f"{', '.join(name[:30] for name in table.names[:30])}. Name or number them, as in "
            f"--columns {','.join(f'{role}=NAME' for role in missing)}. For frame numbers the "
            "role is frame, for degrees lon and lat, and for individuals id."
        )


def _without_empty(table: Table, found: Candidates) -> Candidates:
    """The candidates that hold anything. An empty x or y stays, to be reported as such."""
    filled: Candidates = {}
    for role, groups in found.items():
        for group in groups:
            if kept := [at for at in group if not table.is_empty(at)]:
                filled.setdefault(role, []).append(kept)
        if role in ("x", "y"):
            filled.setdefault(role, groups)
    return filled


def _only(table: Table, role: str, group: list[int]) -> int:
    """The first of columns whose names fit a role equally well, if they hold the same."""
    first = table.cells[group[0]]
    if any(any(map(ne, first, table.cells[at])) for at in group[1:]):
        rivals = " or ".join(f'"{table.names[at]}" (column {at + 1})' for at in group[:4])
        flag = f"--columns {role}={group[0] + 1}"
        raise InputError(f"{table.where}: {role} could be {rivals}. Choose, as in {flag}")
    return group[0]


def _is_named_in_degrees(table: Table, point: Point) -> bool:
    """Whether a point's x and y are headed as a longitude and a latitude."""
    x, y = table.names[point.columns["x"]], table.names[point.columns["y"]]
    axes = geographic_axis(x) + geographic_axis(y)
    if axes == "yx":
        raise InputError(f"{table.where}: {x} and {y} are degrees. Give them as lat= and lon=.")
    return axes == "xy"


def _is_flat(table: Table, points: list[Point]) -> bool:
    """Whether some point has no z, or every z is empty."""
    if any("z" not in point.columns for point in points):
        return True
    return all(table.is_empty(point.columns["z"]) for point in points)


def _x_and_y(point: Point) -> dict[str, int]:
    return {"x": point.columns["x"], "y": point.columns["y"]}


# The trackers that are known by their headers


def _recognise(header: Header, above: Above) -> TrackerLayout:
    """The layout of the tracker that writes such a header, or else one with general rules."""
    names = set(map(bare_name, header))
    cells = {bare_name(cell) for row in _full_rows(header, above) for cell in set(row)}
    for layout in _LAYOUTS:
        if _all_fit(layout.header, names) and _all_fit(layout.header_rows, cells):
            return layout
    return TrackerLayout("", ())


def _all_fit(patterns: Sequence[str], names: set[str]) -> bool:
    """Whether each pattern fits one of the names."""
    return all(any(re.fullmatch(pattern, name) for name in names) for pattern in patterns)


def _full_rows(header: Header, above: Above) -> list[list[str]]:
    """The rows above the header that have a cell for each of its columns."""
    return [[cell.strip() for cell in row] for row in above if len(row) >= len(header)]


def _one_body(header: Header, above: Above) -> list[Point]:
    """Every point in a row is part of one animal, whatever it is called."""
    return [Point("", name, columns) for name, columns in axis_columns(header)]


def _deeplabcut_points(header: Header, above: Above) -> list[Point]:
    """Two rows name each point's individual and part. For one animal, the first is the scorer."""
    blank = [""] * len(header)
    rows = _full_rows(header, above)
    parts = rows[-1] if rows else blank
    individuals = rows[-2] if len(rows) > 1 else blank
    likelihoods = {at for at, name in enumerate(header) if name.lower().startswith("likelihood")}
    points = []
    for _, columns in axis_columns(header):
        following = max(columns.values()) + 1
        likelihood = following if following in likelihoods else None
        points.append(Point(individuals[columns["x"]], parts[columns["x"]], columns, likelihood))
    # It keeps landmarks, such as the arena's corners, under "single".
    animals = [point for point in points if point.individual != "single"]
    return animals or points


def _motive_points(header: Header, above: Above) -> list[Point]:
    """The positions of rigid bodies and skeletons, or with neither, those of markers."""
    rows = _full_rows(header, above)
    types = next(row for row in rows if "type" in map(bare_name, row))
    names = next(row for row in rows if "name" in map(bare_name, row))
    bodies: list[Point] = []
    markers: list[Point] = []
    for _, columns in axis_columns(header):
        at = columns["x"]
        if any(row[at].lower() == "position" for row in rows):
            individual, _, part = names[at].partition(":")
            kind = markers if "marker" in types[at].lower() else bodies
            kind.append(Point(individual, part, columns))
    if bodies:
        return bodies
    labelled = [marker for marker in markers if marker.part]
    return labelled or markers


def _vicon_points(header: Header, above: Above) -> list[Point]:
    """TX, TY and TZ, whose object and segment are named above the rotation RX before them."""
    names = above[-1] if above else []
    points: list[Point] = []
    for at, heading in enumerate(header[:-2]):
        if bare_name(heading) != "tx":
            continue
        name = next(filter(None, reversed(names[: at + 1])), str(len(points)))
        individual, _, part = name.removeprefix("Global Angle").strip().partition(":")
        points.append(Point(individual, part, {"x": at, "y": at + 1, "z": at + 2}))
    return points


_LAYOUTS = (
    TrackerLayout("DeepLabCut", ("x",), ("bodyparts",), points=_deeplabcut_points, is_wide=True),
    # The same, saved without its first column.
    TrackerLayout("DeepLabCut", ("x", "likelihood"), (".+",), points=_deeplabcut_points),
    TrackerLayout(
        "Motive",
        ("x",),
        ("type", "name", "rigidbody.*|bone.*|marker"),
        points=_motive_points,
        is_wide=True,
        no_positions="this export from Motive has no positions. Export it again with them.",
    ),
    TrackerLayout("Vicon", ("subframe", "tx"), points=_vicon_points, is_wide=True),
    TrackerLayout("SLEAP", ("frameidx", "track|instancescore"), points=_one_body),
    TrackerLayout("Anipose", (".+ncams",), columns={"frame": ("fnum",)}, points=_one_body),
    TrackerLayout("Bonsai", (r"(?:item\d+|value).*x",), columns={"time": (".*timestamp",)}),
    TrackerLayout(
        "TRex",  # Its plain X and Y are the head's.
        ("x[wp]centroid",),
        columns={axis: (f"{axis}wcentroid", f"{axis}pcentroid") for axis in "xy"},
    ),
    TrackerLayout(
        "TrackMate",
        ("trackid", "positionx", "positiont|frame"),
        columns={"id": ("trackid",)},
        divides=True,
    ),
    TrackerLayout(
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
