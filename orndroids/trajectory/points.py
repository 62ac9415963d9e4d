"""Wide tables, which have columns of x and y for each individual, or for each body part."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.core.errors import InputError, suggest
from orndroids.trajectory.units import LENGTHS, unit_of, words

_BODY_PART = re.compile(
    r"\b(?:(?:left|right|front|fore|hind|mid|upper|lower) ?)?(?:head|nose|snout|beak|eye|ear|neck|"
    r"body|thorax|abdomen|spine|back|hip|shoulder|tail|tailbase|wing|fin|leg|paw|foot|antenna)\b"
)
_NOT_POSITION = re.compile(
    r"v|vel|velo|velocity|speed|acc|accel|acceleration|heading|dir|direction|err|error|sd|std|var|"
    r"sigma|size|delta|diff|raw|fit|fitted|pred|predicted|true|est|corrected|cam|world|image"
)


_DEGREES = dict.fromkeys(("lon", "long", "lng", "longitude"), "x")
_DEGREES |= {"lat": "y", "latitude": "y", "alt": "z", "altitude": "z"}


class Point(NamedTuple):
    """One tracked point, and its columns by axis: x, y and perhaps z."""

    individual: str
    part: str
    columns: dict[str, int]


def unnumbered(name: str) -> str:
    """A name without the `.1` that pandas and R add to one that is repeated."""
    return re.sub(r"\.\d+$", "", name)


def _split(name: str) -> list[str]:
    """The words and numbers of a name such as `X_Arena0_Ind1`, without a unit in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=pos)", " ", name[:100])
    return words(re.sub(r"[(\[]\s*[^\W\d]+\s*[)\]]", "", spaced))


def geographic_axis(name: str) -> str:
    """x for a name of a longitude, y for a latitude, z for an altitude, or else nothing."""
    return "".join(_DEGREES.get(word, "") for word in _split(name))


def find_points(header: Sequence[str], above: Sequence[Sequence[str]] = ()) -> list[Point]:
    """The points of a header such as `x1,y1,x2,y2`, `head.x,head.y` or `x,y,x,y`.

    The rows `above` it may name them, as DeepLabCut's `individuals` and `bodyparts` do.
    """
    found: dict[tuple[str, int], dict[str, int]] = {}
    repeats: Counter[str] = Counter()
    units: list[str] = []
    degrees = not any("x" in _split(name) for name in header)
    for at, name in enumerate(map(unnumbered, header)):
        split = [_DEGREES.get(word, word) if degrees else word for word in _split(name)]
        axes = [word for word in split if word in ("x", "y", "z")]
        if len(axes) == 1 and not any(map(_NOT_POSITION.fullmatch, split)):
            units.append(unit_of(name) if unit_of(name) in LENGTHS - {"m"} else "")
            if units[-1] == units[0]:  # Others are the same points again, say in pixels.
                repeats[name] += 1
                key = " ".join(word for word in split if word not in (axes[0], units[0], "pos"))
                found.setdefault((key, repeats[name]), {})[axes[0]] = at
    found = {key: columns for key, columns in found.items() if {"x", "y"} <= columns.keys()}
    full = [[""] * len(header), *(row for row in above if len(row) == len(header))]
    marks = {"bodyparts", "likelihood"} & {cell.strip().lower() for cell in (*full[-1], *header)}
    if marks and len(full) > 1 and len({key for key, _ in found}) == 1:
        who, parts = full[-2:]  # For one animal, `who` is the row that names the scorer.
        points = [Point(who[at["x"]].strip(), parts[at["x"]].strip(), at) for at in found.values()]
        # DeepLabCut keeps landmarks, such as the arena's corners, under "single".
        return [point for point in points if point.individual != "single"] or points
    names = [key for key, _ in found]
    if len(set(names)) < len(names):
        over = [*(above[-1] if above else ()), *[""] * len(header)]
        names = [" ".join(_split(over[columns["x"]])) for columns in found.values()]
        if len(set(names)) < len(names) or not all(names):
            names = [str(at + 1) for at in range(len(names))]
    # What stands before a body part's name is its owner, who also owns other names that start so.
    owners = {name[: match.start()] for name in names if (match := _BODY_PART.search(name))}
    owned = [max(filter(name.startswith, owners), key=len, default=name) for name in names]
    return [
        Point(owner.strip(), name.removeprefix(owner), columns)
        for name, owner, columns in zip(names, owned, found.values(), strict=True)
    ]


def is_chosen(where: str, names: list[str], part: str | None) -> NDArray[np.bool_]:
    """Which of the body parts' names `--columns part=` takes: all, unless it gives one."""
    wanted = "".join(words(part or "all"))
    chosen = np.array([wanted in ("all", "".join(words(name))) for name in names])
    if not chosen.any():
        raise InputError(f'{where}: there is no body part "{part}". {suggest(wanted, names[:40])}')
    return chosen


def chosen_points(where: str, points: list[Point], part: str | None, has_id: bool) -> list[Point]:
    """Those of `--columns part=`: one body part, or with `all` every point as part of one body."""
    names = [point.part or point.individual for point in points]
    if part == "all":
        return [point._replace(individual="") for point in points]
    points = list(compress(points, is_chosen(where, names, part)))
    if has_id and len({point.individual for point in points}) > 1:
        raise InputError(
            f"{where}: it has a column of ids, and several points in each row "
            f"({', '.join(names[:6])}). If they are parts of one body, give --columns part=all for "
            "their mean, or part=NAME for one. If each is an individual, give --columns id="
        )
    return points
