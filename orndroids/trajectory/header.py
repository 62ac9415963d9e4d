"""Telling from a table's header which columns could have which role."""

import re
from collections.abc import Mapping, Sequence

from orndroids.core.errors import InputError, suggest
from orndroids.trajectory.units import UNITS, words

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
_TRIAL = "(?:trial|session|run|replicate|rep|experiment|video|movie|recording|arena|tank|well)"
_TRIAL += f"(?:{_NUMBERED}|name)?"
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
    """The columns whose names say that they tell trials apart."""
    return [at for at, name in enumerate(header) if re.fullmatch(_TRIAL, bare_name(name))]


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
