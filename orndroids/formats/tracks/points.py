"""The points of a wide table, which has an x and a y for each individual, or each body part."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError, suggest
from orndroids.formats.tracks.header import LENGTHS, last_word, words

BODY_PART = re.compile(
    r"\b(?:(?:left|right|front|fore|hind|mid|upper|lower) ?)?(?:head|nose|snout|beak|eye|ear|neck|"
    r"body|thorax|abdomen|spine|back|hip|shoulder|tail|tailbase|wing|fin|leg|paw|foot|antenna)\b"
)
_SIDE = re.compile(r"left|right|front|fore|hind|mid|upper|lower|[lr]|[lr][fh]|[fh][lr]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=pos)(?=[xyz])")
_NOT_POSITION = re.compile(
    r"v|vel|velo|velocity|speed|acc|accel|acceleration|heading|dir|direction|err|error|sd|std|var|"
    r"sigma|size|delta|diff|raw|fit|fitted|pred|predicted|true|est|corrected|cam|world|image|"
    r"rot|rotation|quat|quaternion|orientation|angle|angular|euler|gyro|magnetometer|force|gaze|"
    r"step|displacement|shift|offset|scale|axis|ellipse|interest|stimulus|stim"
)
_DEGREES = dict.fromkeys(("lon", "long", "lng", "longitude"), "x")
_DEGREES |= {"lat": "y", "latitude": "y", "alt": "z", "altitude": "z"}


class Point(NamedTuple):
    """One tracked point, and its columns by axis: x, y and perhaps z."""

    individual: str
    part: str
    columns: dict[str, int]
    likelihood: int | None = None  # the column that says how sure the tracker was

    @property
    def name(self) -> str:
        return f"{self.individual} {self.part}".strip()


def find_points(header: Sequence[str], above: Sequence[Sequence[str]] = ()) -> list[Point]:
    """The points of a header that no known tracker wrote. The row `above` it may name them."""
    found = axis_columns(header)
    names = [name for name, _ in found]
    if len(set(names)) < len(names):
        titles = dict(enumerate(above[-1])) if above else {}
        names = [titles.get(columns["x"], "") for _, columns in found]
        if len(set(names)) < len(names) or not all(map(_pieces, names)):
            names = [str(at + 1) for at in range(len(names))]
    points = [Point(name, "", columns) for name, (_, columns) in zip(names, found, strict=True)]
    return _by_owner([point for point in points if not _is_quaternion(header, point.columns)])


def axis_columns(header: Sequence[str]) -> list[tuple[str, dict[str, int]]]:
    """Each x and y of a header such as `x1,y1,x2,y2` or `x,y,x,y`: its name, and its columns."""
    found: dict[tuple[str, int], dict[str, int]] = {}
    repeats: Counter[str] = Counter()
    first_unit = None
    has_x = any("x" in _pieces(name) for name in header)
    for at, name in enumerate(map(unnumbered, header)):
        pieces = _pieces(name)
        if not has_x:
            pieces = [_DEGREES.get(piece, piece) for piece in pieces]
        axes = [piece for piece in pieces if piece in ("x", "y", "z")]
        if len(axes) != 1 or any(map(_NOT_POSITION.fullmatch, pieces)):
            continue
        unit = last_word(name) if last_word(name) in LENGTHS - {"m"} else ""
        if first_unit is None:
            first_unit = unit
        if unit != first_unit:  # These are the same points again, say in pixels.
            continue
        repeats[name] += 1
        ignored = axes[0], unit, "pos", "position"
        key = " ".join(piece for piece in pieces if piece not in ignored)
        found.setdefault((key, repeats[name]), {})[axes[0]] = at
    return [(key, columns) for (key, _), columns in found.items() if {"x", "y"} <= columns.keys()]


def chosen_points(where: str, points: list[Point], part: str | None, has_id: bool) -> list[Point]:
    """The points that `--columns part=` takes.

    It names one body part. With `all`, every point is part of one body. Left empty, it says that
    the points are not, so that their names say whose they are.
    """
    if part == "all":
        return [point._replace(individual="", part=point.name) for point in points]
    if part == "" and len({point.individual for point in points}) == 1:
        points = as_several_bodies(points)
    names = [point.part or point.individual for point in points]
    points = list(compress(points, is_chosen(where, names, part)))
    if has_id and len({point.individual for point in points}) > 1:
        raise InputError(
            f"{where}: it has a column of ids, and several points in each row "
            f"({', '.join(names[:6])}). If they are parts of one body, give --columns part=all for "
            "their mean, or part=NAME for one. If each is an individual, give --columns id="
        )
    return points


def is_chosen(where: str, names: list[str], part: str | None) -> NDArray[np.bool_]:
    """Which of the body parts' names `--columns part=` takes: all, unless it gives one."""
    wanted = "".join(words(part or "all"))
    chosen = np.array([wanted in ("all", "".join(words(name))) for name in names])
    if not chosen.any():
        raise InputError(f'{where}: there is no body part "{part}". {suggest(wanted, names[:40])}')
    return chosen


def as_several_bodies(points: list[Point]) -> list[Point]:
    """One body's points, dealt to the owners that their names give: `m1_nose`, or `Nose_1`."""
    points = _by_owner([point._replace(individual="") for point in points])
    if len({point.individual for point in points}) > 1:
        return points
    regrouped = []
    for point in points:
        part, _, owner = point.part.rpartition(" ")
        if not part or _SIDE.fullmatch(owner) or BODY_PART.fullmatch(owner):
            return points
        regrouped.append(point._replace(individual=owner, part=part))
    return regrouped


def geographic_axis(name: str) -> str:
    """x for a name of a longitude, y for a latitude, z for an altitude, or else nothing."""
    return "".join(_DEGREES.get(word, "") for word in _pieces(name))


def unnumbered(name: str) -> str:
    """A name without the `.1` that pandas and R add to one that is repeated."""
    return re.sub(r"\.\d+$", "", name)


def _by_owner(points: list[Point]) -> list[Point]:
    """Each point as an individual, unless its name is a body part's: `Ada head`, or `Ada:LTOE`."""
    owned = []
    if all(":" in point.name for point in points):
        for point in points:
            owner, _, part = point.name.rpartition(":")
            owned.append(point._replace(individual=owner, part=part))
        return owned
    names = [" ".join(_pieces(point.name)) for point in points]
    # What stands before a body part's name is its owner, who also owns other names that start so.
    owners = {name[: match.start()] for name in names if (match := BODY_PART.search(name))}
    for point, name in zip(points, names, strict=True):
        owner = max(filter(name.startswith, owners), key=len, default=name)
        owned.append(point._replace(individual=owner.strip(), part=name.removeprefix(owner)))
    return owned


def _is_quaternion(header: Sequence[str], columns: dict[str, int]) -> bool:
    """Whether an x, y and z have a w of the same name before or after them."""
    if "z" not in columns:
        return False
    w = ["w" if word == "z" else word for word in _pieces(unnumbered(header[columns["z"]]))]
    beside = [at for at in (columns["x"] - 1, columns["z"] + 1) if 0 <= at < len(header)]
    return any(_pieces(unnumbered(header[at])) == w for at in beside)


def _pieces(name: str) -> list[str]:
    """The words and numbers of a name such as `X_Arena0_Ind1`, without a unit in brackets."""
    spaced = _WORD_BREAK.sub(" ", name[:100])
    return words(re.sub(r"[(\[]\s*[^\W\d]+\s*[)\]]", "", spaced))
