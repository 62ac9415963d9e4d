"""What the names in a table's header say: which column could have which role, and in what unit."""

import logging
import re
from collections.abc import Mapping, Sequence

from orndroids.base.errors import InputError, suggest

log = logging.getLogger("orndroids")


DEFAULT_RATE = 30.0  # frames per second

_SECONDS = {
    "ns nsec nanosecond": 1e-9,
    "us μs usec μsec microsecond": 1e-6,
    "ms msec milli millisec millisecond": 1e-3,
    "s sec second": 1.0,
    "min minute": 60.0,
    "h hr hour": 3600.0,
    "day": 86400.0,
}
SECONDS = {name: size for names, size in _SECONDS.items() for name in names.split()}
SECONDS |= {f"{name}s": size for name, size in SECONDS.items()}
METRES = {"um": 1e-6, "μm": 1e-6, "micron": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1.0, "km": 1e3}
METRES |= {"ft": 0.3048, "feet": 0.3048}
FRAMES = {"frame", "frames", "tick", "ticks", "step", "steps"}
LENGTHS = {*METRES, "px", "pixel", "pixels"}
_UNITS = {*SECONDS, *LENGTHS, "mps", "per", "deg", "degrees"}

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
        "heightabovemsl",
        "heightaboveellipsoid",
        "heightraw",
        "height",
        "elevation|ele",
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
_ROLES = (*(role for role in _PATTERNS if role != "orndroids"), "part", "likelihood", "trial")

Candidates = dict[str, list[list[int]]]
"""For each role, groups of columns in order of preference. A group's names fit equally well."""


# Roles


def find_candidates(
    where: str, header: Sequence[str], choices: dict[str, str], known: Mapping[str, Sequence[str]]
) -> Candidates:
    """The columns that the user chose for each role, or else those whose names fit it.

    The patterns that are `known` for a tracker are tried before the general ones.
    """
    found: Candidates = {}
    taken = set()
    for role, name in choices.items():
        if name and role in _PATTERNS:
            columns = named_columns(where, header, name)
            found[role] = [columns]
            taken.update(columns)
    bare = {at: bare_name(name) for at, name in enumerate(header) if at not in taken}

    def fitting(patterns: Sequence[str]) -> list[list[int]]:
        groups = []
        for pattern in patterns:
            if group := [at for at, name in bare.items() if re.fullmatch(pattern, name)]:
                groups.append(group)
        return groups

    for role, patterns in _PATTERNS.items():
        if role not in choices:
            found[role] = fitting(known.get(role, ())) or fitting(patterns)
    return {role: found[role] for role in _PATTERNS if found.get(role)}


def count_roles(row: Sequence[str], choices: dict[str, str]) -> int:
    """How many roles a row of cells names."""
    bare = {bare_name(cell) for cell in row}
    count = sum(bare_name(name) in bare for name in choices.values() if name and not name.isdigit())
    for patterns in _PATTERNS.values():
        pattern = re.compile("|".join(patterns))
        count += any(pattern.fullmatch(name) for name in bare)
    return count


def roles_of(header: Sequence[str]) -> set[str]:
    """The roles that some column's name fits."""
    return set(find_candidates("", header, {}, {}))


def parse_choices(text: str | None) -> dict[str, str]:
    """`--columns id=bird,x=east` as roles and names. An empty name switches a role off."""
    choices = {}
    for part in filter(str.strip, re.split(r",(?=\s*\w+\s*=)", text or "")):
        role, equals, name = (word.strip() for word in part.partition("="))
        role = "time" if role.lower() == "t" else role.lower()
        if not equals:
            raise InputError(f'--columns: "{part}" is not ROLE=NAME. Write id=bird,time=t,x=east.')
        if role not in _ROLES:
            raise InputError(f'--columns: "{role}" is no role. {suggest(role, _ROLES)}')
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


def trials_named_in(name: str) -> list[str]:
    """The trials that a file's name gives, such as `trial 2` and `tank b`."""
    return re.findall(rf"\b{_TRIAL_WORD} (?:\d+|[a-z])\b", spaced(name))


def without_individual(name: str) -> tuple[str, str]:
    """A file's name in two parts: the last words such as `fish 3`, if it has any, and the rest."""
    found = re.fullmatch(rf"(.*)\b((?:{_WHO}|id|tag|mouse|rat|fly) \d+)\b(.*)", spaced(name))
    return (found[2], spaced(found[1] + found[3])) if found else ("", spaced(name))


def names_a_trial(name: str) -> bool:
    """Whether a column is named like a trial, and not merely like a file."""
    return bool(re.fullmatch(_TRIAL, bare_name(name)))


# Names and units


def words(name: str) -> list[str]:
    """A name's words, in lower case and without punctuation."""
    return re.findall(r"[^\W_]+", name.casefold())  # Folding also makes the micro sign a mu.


def spaced(name: str) -> str:
    """A name's words and numbers, in lower case and parted by spaces."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", name.casefold()))


def bare_name(name: str) -> str:
    """A name without its case, punctuation or unit."""
    found = words(re.sub(r"[(\[].*", "", name[:100]))
    while len(found) > 1 and found[-1] in _UNITS:
        found.pop()
    return "".join(found)


def last_word(name: str) -> str:
    """The last word of a name such as `time (ms)`, which is where a unit stands."""
    found = words(name)
    return found[-1] if found else ""


def is_per_second(velocity: str, position: str) -> bool:
    """Whether a velocity's name allows that it is in the unit of a position's name, per second."""
    if set(words(velocity)) & {*FRAMES, "ms", "min", "h", "hr", "day"}:
        return False
    velocity_unit = LENGTHS.intersection(words(velocity))
    position_unit = LENGTHS.intersection(words(position))
    return not velocity_unit or not position_unit or velocity_unit == position_unit


def frame_rate(given: float | None, comments: str = "") -> float:
    """Frames per second: the user's, or else what the comments state, or else the default."""
    if given:
        return given
    if rate := stated_rate(comments):
        log.info("The file states %g frames a second. --rate changes that.", rate)
        return rate
    log.warning("With no times in the file, frames are taken as 30 a second. --rate changes that.")
    return DEFAULT_RATE


def stated_rate(comments: str) -> float | None:
    """The frames per second that comments state, if they do."""
    for pattern in _STATED_RATES:
        for number, divisor in re.findall(pattern, comments.lower()):
            rate = float(number.replace(",", ".")) / int(divisor or 1)
            if rate > 1e-6:
                return rate
    return None
