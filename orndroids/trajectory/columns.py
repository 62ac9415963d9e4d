"""Telling from a table's header which column is which."""

import re
from collections.abc import Sequence
from pathlib import Path

from orndroids.core.errors import InputError, suggest

_WHO = "(?:track(?:let|er)?|traj(?:ectory)?|individual|indiv|ind|animal|object|obj|particle|agent|"
_WHO += "bird|fish|orn|boid|subject|target|tag)"
_NUMBERED = "(?:id|no|nr|num|number|index|idx|localidentifier)"
_PLACE = "(?:pos|position|coord|coordinate|loc|location|cent(?:er|re|roid)|spline|splined|"
_PLACE += "smooth|smoothed|filtered|p|r)"
_SMOOTHED = "(?:spline|splined|smooth|smoothed|filtered)?"

# For each role, patterns in order of preference, over names in lower case without punctuation.
_PATTERNS = {
    "id": (f"{_WHO}{_NUMBERED}|id{_WHO}", "id|identity|identifier", _WHO, "name|label"),
    "time": ("time|t|seconds|secs?|elapsed(?:time)?|positiont", "timestamp|datetime"),
    "frame": (f"(?:frame|tick|step|timestep){_NUMBERED}?|frames",),
    **{axis: (axis, f"{_PLACE}{axis}|{axis}{_PLACE}") for axis in "xyz"},
    **{
        f"v{axis}": (f"(?:v|vel|velo|velocity|speed){axis}{_SMOOTHED}|{axis}vel(?:ocity)?",)
        for axis in "xyz"
    },
    **{f"h{axis}": (f"h(?:eading)?{axis}",) for axis in "xyz"},
    "tribe": ("tribe", "species", "group|flock"),
    "state": ("state|behaviou?r",),
    "orndroids": ("orndroids",),
}
ROLES = tuple(role for role in _PATTERNS if role != "orndroids")
_TIME_UNITS = {
    "ns nsec nanosecond": 1e-9,
    "us μs usec μsec microsecond": 1e-6,
    "ms msec milli millisec millisecond": 1e-3,
    "s sec second": 1.0,
    "min minute": 60.0,
    "h hr hour": 3600.0,
    "day": 86400.0,
}
_SECONDS = {
    name + plural: seconds
    for names, seconds in _TIME_UNITS.items()
    for name in names.split()
    for plural in ("", "s")
}
_UNITS = {*_SECONDS, "m", "cm", "mm", "um", "km", "px", "pixel", "pixels", "mps", "per"}


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())  # Which also makes the two mus one.


def _bare(name: str) -> str:
    """A name without its case, punctuation or unit."""
    words = _words(re.sub(r"[(\[].*", "", name[:100]))
    while len(words) > 1 and words[-1] in _UNITS:
        words.pop()
    return "".join(words)


def seconds_per_unit(name: str) -> float | None:
    """What a time column counts, from a name such as `time (ms)`. None if it does not say."""
    return _SECONDS.get(_words(name)[-1]) if _words(name) else None


def counts_frames(name: str) -> bool:
    """Whether a time column, such as `time (frames)`, is really a frame number."""
    return any(re.fullmatch("(frame|tick|step)s?", word) for word in _words(name)[-1:])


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


def _named(header: Sequence[str], name: str) -> list[int]:
    """The columns that a user's choice means: by name, or else by number from 1."""
    for spelling in (str.strip, _words, _bare):
        if found := [at for at, cell in enumerate(header) if spelling(cell) == spelling(name)]:
            return found
    return [int(name) - 1] if re.fullmatch("[1-9][0-9]{0,5}", name) else []


def _recognised(bare: Sequence[str], role: str) -> list[int]:
    for pattern in _PATTERNS[role]:
        if found := [at for at, name in enumerate(bare) if re.fullmatch(pattern, name)]:
            return found
    return []


def likeness(row: Sequence[str], choices: dict[str, str]) -> int:
    """How many roles a row names: the header is the row that names most."""
    bare = [_bare(cell) for cell in row]
    chosen = sum(_bare(name) in bare for name in choices.values() if name and not name.isdigit())
    return chosen + sum(bool(_recognised(bare, role)) for role in _PATTERNS)


def choose_columns(
    where: str | Path, header: Sequence[str], choices: dict[str, str]
) -> dict[str, int]:
    """Each role's column. Where that is not certain, the error says how to settle it."""
    names = [cell.strip() for cell in header]
    chosen = {}
    for role, name in choices.items():
        found = _named(names, name) if name else []
        if name and (not found or found[0] >= len(names)):
            raise InputError(f'{where}: there is no column "{name}". {suggest(name, names[:40])}')
        if found:
            chosen[role] = _only(where, role, found, names)
    bare = ["" if at in chosen.values() else _bare(name) for at, name in enumerate(names)]
    for role in _PATTERNS:
        if role not in choices and (found := _recognised(bare, role)):
            chosen[role] = _only(where, role, found, names)
    missing = [role for role in ("x", "y") if role not in chosen]
    missing += [] if {"time", "frame"} & chosen.keys() else ["time"]
    if missing:
        raise InputError(
            f"{where}: cannot tell which column is {' or '.join(missing)} among "
            f"{', '.join(name[:30] for name in names[:30])}. Name or number them, as in --columns "
            + ",".join(f"{role}=NAME" for role in missing)
        )
    return {role: chosen[role] for role in _PATTERNS if role in chosen}


def _only(where: str | Path, role: str, found: list[int], names: Sequence[str]) -> int:
    if len(found) > 1:
        rivals = " or ".join(f'"{names[at]}" (column {at + 1})' for at in found[:4])
        raise InputError(
            f"{where}: {role} could be {rivals}. Choose, as in --columns {role}={found[0] + 1}"
        )
    return found[0]
