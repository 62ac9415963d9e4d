"""The one way to declare a setting: its type, default, unit, range and sentence.

The scene reader, its errors, `init`'s comments, the sliders and the reference all read these.
"""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)
from pydantic.fields import FieldInfo

from orndroids.base.errors import SceneError, suggest

KeyPath = tuple[str | int, ...]

MAX_LENGTH = 1e6  # Beyond this, float32 positions are coarser than a tick's travel.
Coordinate = Annotated[float, Field(ge=-MAX_LENGTH, le=MAX_LENGTH)]
MIN_LENGTH = 1e-4
Length = Annotated[float, Field(ge=MIN_LENGTH, le=MAX_LENGTH)]
Seconds = Annotated[float, Field(ge=0, le=1e6)]
Point = tuple[Coordinate, Coordinate, Coordinate]
_LENGTH_FAULTS = "too_long", "too_short", "string_too_long", "string_too_short"


class KeyProblem(ValueError):
    """Raised by a validator to blame a key at or below the settings being checked."""

    def __init__(self, path: KeyPath, message: str) -> None:
        super().__init__(message)
        self.path = path


class Reference(str):
    """Text in a setting that names another part of the scene. The scene checks that it exists."""

    role = ""  # What it must name, such as a "place".

    def names(self) -> dict[str, str]:
        """The role of each name in it."""
        return {str(self): self.role}


def setting(
    default: Any,
    sentence: str,
    *,
    unit: str = "",
    slider: tuple[float, float] | None = None,
    varies: bool = False,
    only_with: tuple[str, str] | None = None,
    **limits: Any,
) -> Any:
    """Declare a field. `limits` (ge, gt, le…) are enforced; `slider` is the useful range.

    A field that `varies` may be a distribution. With `only_with=(key, value)`, it acts only while
    another key of its table has that value.
    """
    given = {"unit": unit, "slider": slider, "varies": varies, "only_with": only_with}
    extra: Any = {key: list(v) if isinstance(v, tuple) else v for key, v in given.items() if v}
    return Field(default, description=sentence, json_schema_extra=extra, **limits)


def extra_of(field: FieldInfo) -> dict[str, Any]:
    """What `setting` was told of a field's unit, slider and so on."""
    return dict(field.json_schema_extra) if isinstance(field.json_schema_extra, dict) else {}


@lru_cache(maxsize=512)  # Few, since every unknown key that OSC brings takes a place too.
def normalise_key(key: str) -> str:
    """One spelling for keys that differ in case, separators, or British and American spelling."""
    plain = re.sub(r"[-_\s]", "", key).lower()
    return plain.replace("our", "or").replace("centre", "center").replace("alize", "alise")


def dotted(path: KeyPath) -> str:
    """A key as messages show it, such as `tribes.0.count`."""
    return ".".join(map(str, path))


def refuse_newer(tables: Any, what: str, version: int) -> None:
    """Refuse a file of a later format. Call this first, so that its new keys are not blamed."""
    if not isinstance(tables, Mapping):
        return
    for key, value in tables.items():
        is_version = normalise_key(str(key)) == "version"
        if is_version and re.fullmatch(r"\s*\d+\.?\d*\s*", str(value)) and float(value) > version:
            message = f"this is {what} format {value}, and we read up to {version}."
            raise KeyProblem((key,), f"{message} Upgrade Orndroids.")


def problems(error: ValidationError) -> list[tuple[KeyPath, str]]:
    """Each fault that pydantic found, as a key and a plain sentence."""
    found = []
    for fault in error.errors(include_url=False):
        path, message = tuple(at for at in fault["loc"] if at != "[key]"), fault["msg"]
        cause = fault.get("ctx", {}).get("error")
        if isinstance(cause, KeyProblem):
            path, message = path + cause.path, str(cause)
        elif cause is not None:
            message = str(cause)
        elif fault["type"] == "missing":
            message = "this is missing. Add it."
        elif fault["type"] == "too_short" and len(fault["input"]) >= fault["ctx"]["min_length"]:
            continue  # pydantic does not count the entries that have faults of their own.
        elif fault["type"] in _LENGTH_FAULTS:
            message = _wrong_length(fault["ctx"], fault["input"])
        else:
            message = _plain(fault["type"], message) + f", not {_shown(fault['input'])}."
        found.append((path, message))
    return found


def _wrong_length(limits: dict[str, Any], given: Any) -> str:
    things = "characters" if isinstance(given, str) else "entries"
    if "max_length" in limits:
        most = limits["max_length"]
        return f"this has {len(given):,} {things}, and the limit is {most:,}. Remove some."
    if not len(given):
        return "this is empty. Fill it in, or leave it out."
    return f"this needs at least {limits['min_length']:,} {things}. Add some."


def _plain(kind: str, message: str) -> str:
    """What a value must be, from the type and the message of pydantic's error."""
    wanted = {
        "int": "a whole number",
        "float": "a number",
        "finite": "a finite number",
        "bool": "true or false",
        "tuple": "a list in [ ]",
        "model": "a table of keys",
        "dict": "a table of keys",
    }.get(kind.split("_")[0])
    return f"must be {wanted}" if wanted else re.sub(r"^\w+ should", "must", message)


def _shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 40 else text[:39] + "…"


if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)


class _RaisesSceneError(ModelMetaclass):
    """Settings built in Python fail with the same error as those read from a file."""

    def __call__(cls, *args: Any, **keys: Any) -> Any:
        try:
            return super().__call__(*args, **keys)
        except ValidationError as error:
            lines = (f"{dotted((cls.__name__, *at))}: {why}" for at, why in problems(error))
            raise SceneError("\n".join(lines)) from None


class Settings(BaseModel, metaclass=_RaisesSceneError):
    """A frozen table of settings that forgives spelling and refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, given: Any) -> Any:
        names = _names_by_normalised_key(cls)
        if isinstance(given, cls):
            return given
        if not isinstance(given, Mapping):
            raise ValueError(f"must be a table, with keys among: {', '.join(names.values())}.")
        spelt: dict[str, Any] = {}
        for key, value in given.items():
            name = names.get(normalise_key(str(key)))
            if name is None:
                raise KeyProblem((key,), f"unknown key. {suggest(str(key), names.values())}")
            if name in spelt:
                raise KeyProblem((key,), f"{name} is given twice, in two spellings. Keep one.")
            spelt[name] = _respell_value(key, value, cls.model_fields[name].annotation)
        return spelt


@cache
def _names_by_normalised_key(settings: type[Settings]) -> dict[str, str]:
    return {normalise_key(name): name for name in settings.model_fields}


def _respell_value(key: str, value: Any, annotation: Any) -> Any:
    """A value with each choice in its usual spelling, and with "5e2" as a number."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is dict and get_origin(parts[1]) is Literal and isinstance(value, Mapping):
        return {name: _respell_value(key, held, parts[1]) for name, held in value.items()}
    if origin is tuple and get_origin(parts[0]) is Literal and isinstance(value, list | tuple):
        return [_respell_value(key, held, parts[0]) for held in value]
    if type(None) in parts and get_origin(parts[0]) is Literal:
        return _respell_value(key, value, parts[0])
    if origin is Literal and isinstance(value, str):
        choices = {normalise_key(choice): choice for choice in parts}
        if normalise_key(value) not in choices:
            raise KeyProblem((key,), f'"{value}" is unknown. {suggest(value, choices.values())}')
        return choices[normalise_key(value)]
    if annotation in (int, float, int | None, float | None):
        if isinstance(value, bool):
            raise KeyProblem((key,), f"must be a number, not {str(value).lower()}.")
        if isinstance(value, str) and re.fullmatch(r"\s*[\d.]+[eE][-+]?\d+\s*", value):
            return float(value)
    return value


def _read_colour(value: Any) -> str:
    from PIL import ImageColor

    try:
        if isinstance(value, str):
            channels = list(ImageColor.getrgb(value.strip())[:3])
        else:
            scale = 1 if max(value) > 1 else 255
            channels = [round(channel * scale) for channel in value]
        red, green, blue = bytes(channels)
    except (ValueError, TypeError, OverflowError):
        raise ValueError(
            f'{_shown(value)} is not a colour. Write "#3fa7ff", "teal" or [0.2, 0.6, 1.0].'
        ) from None
    return f"#{red:02x}{green:02x}{blue:02x}"


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"the lower limit comes first: write [{span[1]:g}, {span[0]:g}].")
    return span


Colour = Annotated[str, BeforeValidator(_read_colour, str | list[float])]
# [lower, upper], to draw from evenly. One number stands for both.
Span = Annotated[
    tuple[Seconds, Seconds],
    AfterValidator(_ordered),
    BeforeValidator(
        lambda given: (given, given) if isinstance(given, int | float | str) else given,
        float | list[float],
    ),
]
