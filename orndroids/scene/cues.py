"""The entries of a scene's `[[timeline]]`."""

import math
from collections.abc import Iterator, Mapping
from os.path import isfile
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    field_serializer,
    field_validator,
    model_validator,
)

from orndroids.core.paths import located, map_files, written_path
from orndroids.core.settings import KeyProblem, Point, Reference, Settings, normalise_key, setting
from orndroids.core.timeline import Ease
from orndroids.sensors.captions import CaptionText

MAX_CUES = 500
_VALUE_TABLES = {"kind", "uniform", "normal"}  # A table with one of these keys is one value.


class _Subject(Reference):
    role = "tribe"


class CameraCue(Settings):
    """A keyframe of the camera, which flies a smooth curve through all of them."""

    position: Point = setting(..., "Where the camera is.", unit="units")
    look_at: Annotated[
        Point | str, AfterValidator(lambda to: _Subject(to) if isinstance(to, str) else to)
    ] = setting((0.0, 0.0, 0.0), 'A point, or the middle of a named tribe or of the "flock".')
    fov: float | None = setting(
        None,
        "The field of view across the shorter side. Omitted: the last keyframe's, or 40.",
        unit="°",
        ge=1,
        le=170,
    )
    follow: bool = setting(False, "Measure the position from look_at, and so travel with it.")

    @field_validator("look_at", mode="wrap")
    @classmethod
    def _one_message(cls, given: Any, check: Any) -> Any:
        try:
            return check(given)
        except ValueError:
            raise ValueError('must be a point [x, y, z], a tribe\'s name or "flock".') from None

    @model_validator(mode="after")
    def _check_direction(self) -> Self:
        if self.position == ((0, 0, 0) if self.follow else self.look_at):
            raise KeyProblem(("position",), "the camera is at the point that it looks at. Move it.")
        return self


class Cue(Settings):
    """What happens at one time. Entries may come in any order."""

    at: float = setting(..., "When, in simulated time.", unit="s", ge=0, le=1e9)
    over: float = setting(0.0, "How long it takes. 0 is at once.", unit="s", ge=0, le=1e9)
    ease: Ease = setting("smooth", "Slow at both ends, even, slow to start, or slow to finish.")
    set: dict[str, Any] = setting(
        {}, "New values, by dotted key. Numbers, vectors and colours ease. The rest switch."
    )
    send: str | None = setting(None, "An event for every brain.", min_length=1, max_length=100)
    scatter: bool = setting(False, "Scatter the flock, as a click does.")
    caption: CaptionText | None = setting(
        None, 'Shown for `over` seconds, or else until the next. "" clears it.', max_length=300
    )
    camera: CameraCue | None = setting(None, "The camera is here when `over` has passed.")
    loop: bool = setting(False, "Start the timeline again from 0. The Orns fly on.")

    @field_validator("set")
    @classmethod
    def _flatten(cls, given: dict[str, Any]) -> dict[str, Any]:
        return dotted_keys(given)

    @field_serializer("set", mode="wrap")
    def _write_files(self, changes: dict[str, Any], write: Any) -> Any:
        return write(map_files(changes, written_path))


def dotted_keys(given: Mapping[str, Any]) -> dict[str, Any]:
    """A `set` table by dotted key, which TOML reads as tables within tables if it has no quotes."""
    flat: dict[str, Any] = {}
    for key, value in _leaves(given):
        if normalise_key(key) in map(normalise_key, flat):
            raise KeyProblem((key,), "this is given twice. Keep one.")
        flat[key] = value
    return map_files(flat, _found)


def _found(name: str) -> str:
    """A file is found as the scene is read, while its folder is known."""
    path = located(name)
    return path if isfile(path) else name  # noqa: PTH113  It may be too long to be a name.


def with_keyframe(
    cues: tuple[Cue, ...], at: float, position: list[float], look_at: list[float], fov: float
) -> tuple[Cue, ...]:
    """The cues with one more keyframe, which replaces the last that they have for that time."""
    digits = 3 - math.floor(math.log10(math.dist(position, look_at) or 1))
    eye, target = ([round(x, digits) + 0.0 for x in point] for point in (position, look_at))
    camera = CameraCue.model_validate({"position": eye, "look_at": target, "fov": round(fov, 2)})
    for place, cue in reversed(list(enumerate(cues))):
        if cue.camera and cue.at + cue.over == at:
            return (*cues[:place], cue.model_copy(update={"camera": camera}), *cues[place + 1 :])
    return (*cues, Cue(at=at, camera=camera))


def _leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, Mapping) and value and not _VALUE_TABLES & set(map(_plain, value)):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _plain(key: object) -> str:
    return normalise_key(str(key))
