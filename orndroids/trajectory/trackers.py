"""The trackers that are known by their headers, and what their columns mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from orndroids.trajectory.header import bare_name
from orndroids.trajectory.points import Point, axis_columns, find_points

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
