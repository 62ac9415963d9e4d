"""Show files: scenes and recordings to play in turn."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError, field_validator, model_validator

from orndroids.base.errors import InputError
from orndroids.base.files import SHOWS, read_text
from orndroids.base.look import CameraMode
from orndroids.base.paths import located, relative_to
from orndroids.base.settings import (
    KeyProblem,
    Settings,
    dotted,
    normalise_key,
    problems,
    refuse_newer,
    setting,
)
from orndroids.formats.opening import is_trajectory
from orndroids.scene.reading import MAX_BYTES, preset_names
from orndroids.scene.timeline import dotted_keys
from orndroids.scene.toml import is_show, line_of, parse_toml

VERSION = 1
MAX_SCENES = 200
DURATION = 60.0  # seconds that a scene plays for, unless the show says


class ShowEntry(Settings):
    """One of a show's `[[scenes]]`. It may be written as just a name."""

    scene: str = setting(..., "A preset, a scene file or a recording.", min_length=1)
    duration: float | None = setting(
        None, "With both fades. A shorter recording repeats.", unit="s", ge=0.01, le=1e6
    )
    start: float = setting(0.0, "How far into the flight it starts.", unit="s", ge=0, le=3600)
    camera: CameraMode | None = setting(None, "Omitted: the scene's own.")
    set: dict[str, Any] = setting({}, "New values, by dotted key.")

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"scene": given} if isinstance(given, str) else given

    @field_validator("scene")
    @classmethod
    def _locate(cls, name: str) -> str:
        is_preset = normalise_key(name) in map(normalise_key, preset_names())
        path = name if is_preset else located(name.strip())
        # A mistyped preset stays a name, for which loading suggests the right one.
        is_path = Path(path).suffix or Path(path).exists() or is_trajectory(path)
        return path if is_path else name

    @field_validator("set")
    @classmethod
    def _flatten(cls, given: dict[str, Any]) -> dict[str, Any]:
        return dotted_keys(given)


class Show(Settings):
    """Scenes that play in turn, and then start again."""

    version: int = setting(VERSION, "The version of the show format.", ge=1)
    duration: float | None = setting(
        None, "Of each scene. Omitted: 60, or a recording's length.", unit="s", ge=0.01, le=1e6
    )
    fade: float = setting(1.0, "In from black, and out again. 0 cuts.", unit="s", ge=0, le=600)
    scenes: tuple[ShowEntry, ...] = setting(..., "What plays, in order.")

    @model_validator(mode="before")
    @classmethod
    def _refuse_newer(cls, given: Any) -> Any:
        refuse_newer(given, "show", VERSION)
        return given

    @model_validator(mode="after")
    def _check_length(self) -> "Show":
        if not 1 <= len(self.scenes) <= MAX_SCENES:
            raise KeyProblem(("scenes",), f"list from 1 to {MAX_SCENES} scenes.")
        return self


def find_show(argument: str | Path) -> Path | None:
    """The file of a bundled show's name, or the argument if it is a TOML file that lists scenes."""
    if argument in [path.stem for path in SHOWS.glob("*.toml")]:
        return SHOWS / f"{argument}.toml"
    if argument in preset_names():
        return None
    path = Path(argument)
    with suppress(InputError, OSError):  # Loading it as a scene will say what is wrong.
        if path.is_file() and is_show(parse_toml(read_text(path, MAX_BYTES), "")):
            return path
    return None


def load_show(path: Path) -> Show:
    """Read a show, but not yet its scenes. An InputError names the file, the line and the key."""
    text = read_text(path, MAX_BYTES)
    try:
        with relative_to(path.parent):
            return Show.model_validate(parse_toml(text, str(path)))
    except ValidationError as error:
        key, why = problems(error)[0]
        line = line_of(text, key)
        place = f"{path}, line {line}" if line else path
        raise InputError(f"{place}: {dotted(key)}: {why}") from None
