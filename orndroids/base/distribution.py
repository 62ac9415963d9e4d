"""Settings that may differ from Orn to Orn: `{ uniform = [4, 8] }` or `{ normal = [6, 1] }`."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import (
    ValidationError,
    WithJsonSchema,
    WrapSerializer,
    WrapValidator,
    field_serializer,
    field_validator,
)
from pydantic.fields import FieldInfo

from orndroids.base import rng
from orndroids.base.frame import Integers
from orndroids.base.settings import Settings, extra_of, normalise_key, problems

_DEVIATIONS = 4  # A normal draw is cut off at this many.
_FORMS = "Write { uniform = [low, high] } or { normal = [mean, deviation] }."
_PAIR = {"type": "array", "items": {"type": "number"}, "minItems": 2, "maxItems": 2}
_JSON_SCHEMA = {
    "type": ["number", "object"],
    "additionalProperties": False,
    "properties": {"uniform": _PAIR, "normal": _PAIR},
}


class Distribution(float):
    """A value that is drawn once for each Orn. As a number, it is its mean."""

    shape: str  # "uniform" or "normal"
    parameters: tuple[float, float]

    def __new__(cls, shape: str, first: float, second: float) -> Self:
        made = super().__new__(cls, (first + second) / 2 if shape == "uniform" else first)
        made.shape, made.parameters = shape, (first, second)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        return Distribution, (self.shape, *self.parameters)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Distribution) and self.as_table() == other.as_table()

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.shape, self.parameters))

    def __repr__(self) -> str:
        return repr(self.as_table())

    def as_table(self) -> dict[str, list[float]]:
        """As a scene file has it."""
        return {self.shape: list(self.parameters)}

    def draw(self, stream: np.uint64, ids: Integers) -> np.ndarray:
        """(n,) a value for each id."""
        (first, second), (u, v) = self.parameters, rng.uniform(stream, ids, 2)
        if self.shape == "uniform":
            return first + (second - first) * u
        standard = np.sqrt(-2 * np.log1p(-u)) * np.cos(2 * np.pi * v)
        return first + second * standard.clip(-_DEVIATIONS, _DEVIATIONS)


def largest(value: float) -> float:
    """The most that a number, or any draw from a distribution, can be."""
    if not isinstance(value, Distribution):
        return value
    first, second = value.parameters
    return second if value.shape == "uniform" else first + _DEVIATIONS * second


def limits_of(field: FieldInfo) -> tuple[float, float]:
    """The least and the most that a numeric setting may be."""
    found = {}
    for constraint in field.metadata:
        for name in ("ge", "gt", "le"):
            if hasattr(constraint, name):
                found[name] = getattr(constraint, name)
    return found.get("ge", found.get("gt", -np.inf) + 1e-6), found.get("le", np.inf)


def _read_distribution(table: Mapping[str, Any]) -> tuple[str, float, float]:
    """The shape and the two numbers of a table such as `{ uniform = [4, 8] }`."""
    unreadable = ValueError(f"this is no distribution. {_FORMS}")
    try:
        ((name, pair),) = table.items()
        shape = normalise_key(name)
        first, second = map(float, pair)
    except (ValueError, TypeError):
        raise unreadable from None
    if shape not in ("uniform", "normal") or not isinstance(pair, list | tuple):
        raise unreadable
    if shape == "uniform" and not first <= second:
        raise ValueError(f"the lower limit comes first. {_FORMS}")
    if shape == "normal" and not 0 <= second < 1e9:
        raise ValueError(f"a deviation is 0 or more. {_FORMS}")
    return shape, first, second


def _read_varied(given: Any, check: Any) -> float:
    """A number or a distribution, whose numbers must pass the `check` of a plain one."""
    given = given.as_table() if isinstance(given, Distribution) else given
    if isinstance(given, list):
        raise ValueError(f"must be a number or a distribution. {_FORMS}")
    if not isinstance(given, Mapping):
        return check(given)
    shape, first, second = _read_distribution(given)
    try:
        check(first)
        if shape == "uniform":
            check(second)
    except ValidationError as error:
        raise ValueError(problems(error)[0][1]) from None
    return Distribution(shape, first, second)


def _write_varied(value: Any, write: Any) -> Any:
    return value.as_table() if isinstance(value, Distribution) else write(value)


# A number or a distribution, where it is not a field of `VariedSettings`.
Varied = Annotated[
    float, WrapValidator(_read_varied), WrapSerializer(_write_varied), WithJsonSchema(_JSON_SCHEMA)
]


class VariedSettings(Settings):
    """Settings of which those declared with `varies=True` may be distributions."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _parse(cls, given: Any, check: Any, info: Any) -> Any:
        field = cls.model_fields[info.field_name]
        if extra_of(field).get("varies"):
            return _read_varied(given, check)
        if field.annotation is float and isinstance(given, Mapping | Distribution):
            raise ValueError("must be one number. This key cannot differ from Orn to Orn.")
        return check(given)

    @field_serializer("*", mode="wrap")
    def _write(self, value: Any, write: Any) -> Any:
        return _write_varied(value, write)

    @classmethod
    def __get_pydantic_json_schema__(cls, core: Any, handler: Any) -> Any:
        schema = handler(core)
        for key in handler.resolve_ref_schema(schema).get("properties", {}).values():
            if key.get("varies"):
                key |= _JSON_SCHEMA
        return schema
