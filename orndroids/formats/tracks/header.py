"""Telling from a table's header which columns could have which role."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orndroids.base.errors import InputError, suggest

# The units that a column's name states, and the frame rate that a comment states.


DEFAULT_RATE = 30.0  # frames per second


def _by_spelling(sizes: dict[str, float]) -> dict[str, float]:
    return {n + s: size for names, size in sizes.items() for n in names.split() for s in ("", "s")}


SECONDS = _by_spelling(
    {
        "ns nsec nanosecond": 1e-9,
        "us μs usec μsec microsecond": 1e-6,
        "ms msec milli millisec millisecond": 1e-3,
        "s sec second": 1.0,
        "min minute": 60.0,
        "h hr hour": 3600.0,
        "day": 86400.0,
    }
)
METRES = {"um": 1e-6, "μm": 1e-6, "micron": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1.0, "km": 1e3}
METRES |= {"ft": 0.3048, "feet": 0.3048}
FRAMES = _by_spelling({"frame tick step": 1.0})
LENGTHS = {*METRES, "px", "pixel", "pixels"}
UNITS = {*SECONDS, *LENGTHS, "mps", "per", "deg", "degrees"}

_RATE = r"(\d{1,7}(?:[.,]\d+)?)(?:/([1-9]\d{0,6}))?"
_RATE_NAME = r"fps|frames? per second|frames?/s(?:ec)?"
_STATED_RATES = (
    rf"(?:frame|sampl(?:e|ing))[ _-]?(?:rate|frequency)(?: ?[(\[]\w+[)\]])?[^\w\n]{{0,6}}{_RATE}",
    rf"\b(?:{_RATE_NAME})[ \"]*[:=,;\t][^\w\n]{{0,4}}{_RATE}",
    rf"(?<![\d.]){_RATE} ?(?:{_RATE_NAME})\b",
    rf"\b(?:{_RATE_NAME}) +{_RATE}",
    rf"\b(?:recorded|sampled|filmed|tracked|captured) at {_RATE} ?hz\b",
    rf"^(?:trajectories|objects|segments)\W+{_RATE}\b",  # Vicon's first two lines.
)


def words(name: str) -> list[str]:
    """A name's words, in lower case and without punctuation."""
    return re.findall(r"[^\W_]+", name.casefold())  # Which also makes the two mus one.


def unit_of(name: str) -> str:
    """The last word of a name such as `time (ms)`, which is where a unit stands."""
    return "".join(words(name)[-1:])


def is_per_second(velocity: str, position: str) -> bool:
    """Whether a velocity's name allows that it is in the unit of a position's name, per second."""
    lengths = [{*words(name)} & LENGTHS for name in (velocity, position)]
    other_time = {*words(velocity)} & {*FRAMES, "ms", "min", "h", "hr", "day"}
    return not other_time and (lengths[0] == lengths[1] or not all(lengths))


def stated_rate(comments: str) -> float | None:
    """The frames per second that comments state, if they do."""
    for pattern in _STATED_RATES:
        for number, divisor in re.findall(pattern, comments.lower()):
            if (rate := float(number.replace(",", ".")) / int(divisor or 1)) > 1e-6:
                return rate
    return None


def frame_rate(given: float | None, comments: str = "") -> float:
    """Frames per second: the user's, or else what the comments state, or else the default."""
    log = logging.getLogger("orndroids")
    if given:
        return given
    if rate := stated_rate(comments):
        log.info("The file states %g frames a second. --rate changes that.", rate)
        return rate
    log.info("With no times in the file, frames are taken as 30 a second. --rate changes that.")
    return DEFAULT_RATE


_TRACK = "(?:track(?:let|er)?|traj(?:ectory)?)"
_WHO = f"(?:{_TRACK}|individual|indiv|ind|animal|object|obj|particle|agent|bird|fish|orn|boid|"
_WHO += "subject|target|pers|person|ped|pedestrian)"
_NUMBERED = "(?:id|no|nr|num|number|index|idx|localidentifier)"
_SMOOTHED = "(?:spline|splined|smooth|smoothed|filtered)"
_PLACE = f"(?:pos|position|coord|coordinate|loc|location|w?cent(?:er|re|roid)|{_SMOOTHED}|p|r)"
_GPS = "(?:location|gps|decimal)?"

# For each role, patterns in order of preference, over names in lower case without punctuation.
_PATTERNS = {
    "id": (
        "individuallocalidentifier",
        f"{_WHO}{_NUMBERED}|id{_WHO}",
        f"tag{_NUMBERED}|idtag",
        "id|identity|identifier",
        _WHO,
        "tag",
        "name|label",
    ),
    "time": ("time|t|seconds|secs?|elapsed(?:time)?|positiont", "timestamp|datetime", "trialtime"),
    "date": ("date",),
    "frame": (f"(?:frame|tick|step|timestep){_NUMBERED}?|frames", "fr|coords|imagenumber"),
    **{axis: (axis, f"{_PLACE}{axis}|{axis}{_PLACE}") for axis in "xyz"},
    "lon": (f"{_GPS}(?:lon|long|lng|longitude)",),
    "lat": (f"{_GPS}(?:lat|latitude)",),
    "alt": (
        f"{_GPS}alt(?:itude)?",
        *("heightabovemsl", "heightaboveellipsoid", "heightraw", "height", "elevation|ele"),
    ),
    **{
        f"v{axis}": (f"(?:v|vel|velo|velocity|speed){axis}{_SMOOTHED}?|{axis}vel(?:ocity)?",)
        for axis in "xyz"
    },
    **{f"h{axis}": (f"h(?:eading)?{axis}",) for axis in "xyz"},
    "tribe": ("tribe", "species|individualtaxoncanonicalname", "group|flock"),
    "state": ("state|behaviou?r",),
    "keypoint": ("keypoint|bodyparts?|node",),
    "visible": ("visible",),
    "orndroids": ("orndroids",),
}
_TRIAL_WORD = "(?:trial|session|run|replicate|rep|experiment|video|movie|recording|arena|tank|well)"
_TRIAL = f"{_TRIAL_WORD}(?:{_NUMBERED}|name)?"
# The file or footage that a row came from. It may also be one picture, and so no trial.
_FOOTAGE = f"(?:{_TRIAL_WORD}|vid|clip|film|scene|sequence|dataset)"
_SOURCE = f"(?:{_FOOTAGE}|(?:{_FOOTAGE}|source|input|data)?(?:file|path|filepath)|f(?=name))"
_SOURCE += f"(?:{_NUMBERED}|name)?"
ROLES = (*(role for role in _PATTERNS if role != "orndroids"), "part", "likelihood", "trial")

Candidates = dict[str, list[list[int]]]
"""For each role, groups of columns in order of preference. A group's names fit equally well."""


def bare_name(name: str) -> str:
    """A name without its case, punctuation or unit."""
    found = words(re.sub(r"[(\[].*", "", name[:100]))
    while len(found) > 1 and found[-1] in UNITS:
        found.pop()
    return "".join(found)


def parse_choices(text: str | None) -> dict[str, str]:
    """`--columns id=bird,x=east` as roles and names. An empty name switches a role off."""
    choices = {}
    for part in filter(str.strip, re.split(r",(?=\s*\w+\s*=)", text or "")):
        role, equals, name = (word.strip() for word in part.partition("="))
        role = "time" if role.lower() == "t" else role.lower()
        if not equals:
            raise InputError(f'--columns: "{part}" is not ROLE=NAME. Write id=bird,time=t,x=east.')
        if role not in ROLES:
            raise InputError(f'--columns: "{role}" is no role. {suggest(role, ROLES)}')
        choices[role] = name
    return choices


def named_columns(where: str, header: Sequence[str], name: str) -> list[int]:
    """The columns that a user's choice means: by name, or else by number from 1."""
    for spelling in (str.strip, words, bare_name):
        if found := [at for at, cell in enumerate(header) if spelling(cell) == spelling(name)]:
            return found
    if found := [at for at in range(len(header)) if str(at + 1) == name]:
        return found
    raise InputError(f'{where}: there is no column "{name}". {suggest(name, header[:40])}')


def trial_columns(header: Sequence[str]) -> list[int]:
    """The columns that are named like a trial, and then those named like the rows' source file."""
    found = [at for at, name in enumerate(header) if re.fullmatch(_SOURCE, bare_name(name))]
    return sorted(found, key=lambda at: not names_a_trial(header[at]))


def names_a_trial(name: str) -> bool:
    """Whether a column is named like a trial, and not merely like a file."""
    return bool(re.fullmatch(_TRIAL, bare_name(name)))


def count_roles(row: Sequence[str], choices: dict[str, str]) -> int:
    """How many roles a row of cells names."""
    bare = {bare_name(cell) for cell in row}
    chosen = sum(
        bare_name(name) in bare for name in choices.values() if name and not name.isdigit()
    )
    patterns = ("|".join(each) for each in _PATTERNS.values())
    return chosen + sum(any(map(re.compile(each).fullmatch, bare)) for each in patterns)


def find_candidates(
    where: str, header: Sequence[str], choices: dict[str, str], known: Mapping[str, Sequence[str]]
) -> Candidates:
    """The columns that the user chose for each role, or else those whose names fit it.

    The patterns that are `known` for a tracker are tried before the general ones.
    """
    chosen = {
        role: [named_columns(where, header, name)]
        for role, name in choices.items()
        if name and role in _PATTERNS
    }
    taken = {at for (group,) in chosen.values() for at in group}
    bare = ["" if at in taken else bare_name(name) for at, name in enumerate(header)]

    def fitting(patterns: Sequence[str]) -> list[list[int]]:
        groups = ([at for at, name in enumerate(bare) if re.fullmatch(p, name)] for p in patterns)
        return list(filter(None, groups))

    for role, patterns in _PATTERNS.items():
        if role not in choices and (found := fitting(known.get(role, ())) or fitting(patterns)):
            chosen[role] = found
    return {role: chosen[role] for role in _PATTERNS if role in chosen}


# Wide tables, which have columns of x and y for each individual, or for each body part.


_BODY_PART = re.compile(
    r"\b(?:(?:left|right|front|fore|hind|mid|upper|lower) ?)?(?:head|nose|snout|beak|eye|ear|neck|"
    r"body|thorax|abdomen|spine|back|hip|shoulder|tail|tailbase|wing|fin|leg|paw|foot|antenna)\b"
)
_SIDE = re.compile(r"left|right|front|fore|hind|mid|upper|lower|[lr]|[lr][fh]|[fh][lr]")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=\d)|(?<=pos)(?=[xyz])")
_NOT_POSITION = re.compile(
    r"v|vel|velo|velocity|speed|acc|accel|acceleration|heading|dir|direction|err|error|sd|std|var|"
    r"sigma|size|delta|diff|raw|fit|fitted|pred|predicted|true|est|corrected|cam|world|image|"
    r"rot|rotation|quat|quaternion|orientation|angle|angular|euler|gyro|magnetometer|force|gaze|"
    r"step|displacement|shift|offset|scale|axis|ellipse|interest"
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
        """Its individual and its part."""
        return f"{self.individual} {self.part}".strip()


def unnumbered(name: str) -> str:
    """A name without the `.1` that pandas and R add to one that is repeated."""
    return re.sub(r"\.\d+$", "", name)


def _split(name: str) -> list[str]:
    """The words and numbers of a name such as `X_Arena0_Ind1`, without a unit in brackets."""
    spaced = _WORD_BREAK.sub(" ", name[:100])
    return words(re.sub(r"[(\[]\s*[^\W\d]+\s*[)\]]", "", spaced))


def geographic_axis(name: str) -> str:
    """x for a name of a longitude, y for a latitude, z for an altitude, or else nothing."""
    return "".join(_DEGREES.get(word, "") for word in _split(name))


def axis_columns(header: Sequence[str]) -> list[tuple[str, dict[str, int]]]:
    """Each x and y of a header such as `x1,y1,x2,y2` or `x,y,x,y`: its name, and its columns."""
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
                ignored = axes[0], units[0], "pos", "position"
                key = " ".join(word for word in split if word not in ignored)
                found.setdefault((key, repeats[name]), {})[axes[0]] = at
    return [(key, columns) for (key, _), columns in found.items() if {"x", "y"} <= columns.keys()]


def _is_quaternion(header: Sequence[str], columns: dict[str, int]) -> bool:
    """Whether an x, y and z have a w of the same name before or after them."""
    if "z" not in columns:
        return False
    w = ["w" if word == "z" else word for word in _split(unnumbered(header[columns["z"]]))]
    beside = [at for at in (columns["x"] - 1, columns["z"] + 1) if 0 <= at < len(header)]
    return any(_split(unnumbered(header[at])) == w for at in beside)


def find_points(header: Sequence[str], above: Sequence[Sequence[str]] = ()) -> list[Point]:
    """The points of a header that no known tracker wrote. The row `above` it may name them."""
    found = axis_columns(header)
    names = [name for name, _ in found]
    if len(set(names)) < len(names):
        over = [*(above[-1] if above else ()), *[""] * len(header)]
        names = [over[columns["x"]] for _, columns in found]
        if len(set(names)) < len(names) or not all(map(_split, names)):
            names = [str(at + 1) for at in range(len(names))]
    points = [Point(name, "", columns) for name, (_, columns) in zip(names, found, strict=True)]
    return by_owner([point for point in points if not _is_quaternion(header, point.columns)])


def by_owner(points: list[Point]) -> list[Point]:
    """Each point as an individual, unless its name is a body part's: `Ada head`, or `Ada:LTOE`."""
    if all(":" in point.name for point in points):
        split = (point.name.rpartition(":") for point in points)
        return [
            point._replace(individual=owner, part=part)
            for point, (owner, _, part) in zip(points, split, strict=True)
        ]
    names = [" ".join(_split(point.name)) for point in points]
    # What stands before a body part's name is its owner, who also owns other names that start so.
    owners = {name[: match.start()] for name in names if (match := _BODY_PART.search(name))}
    owned = [max(filter(name.startswith, owners), key=len, default=name) for name in names]
    return [
        point._replace(individual=owner.strip(), part=name.removeprefix(owner))
        for point, name, owner in zip(points, names, owned, strict=True)
    ]


def as_several_bodies(points: list[Point]) -> list[Point]:
    """One body's points, dealt to the owners that their names give: `m1_nose`, or `Nose_1`."""
    points = by_owner([point._replace(individual="") for point in points])
    if len({point.individual for point in points}) > 1:
        return points
    regrouped = []
    for point in points:
        part, _, owner = point.part.rpartition(" ")
        if not part or _SIDE.fullmatch(owner) or _BODY_PART.fullmatch(owner):
            return points
        regrouped.append(point._replace(individual=owner, part=part))
    return regrouped


def is_chosen(where: str, names: list[str], part: str | None) -> NDArray[np.bool_]:
    """Which of the body parts' names `--columns part=` takes: all, unless it gives one."""
    wanted = "".join(words(part or "all"))
    chosen = np.array([wanted in ("all", "".join(words(name))) for name in names])
    if not chosen.any():
        raise InputError(f'{where}: there is no body part "{part}". {suggest(wanted, names[:40])}')
    return chosen


def chosen_points(where: str, points: list[Point], part: str | None, has_id: bool) -> list[Point]:
    """Those of `--columns part=`.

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
