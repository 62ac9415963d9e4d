"""Settings as NumPy records, which kernels read by the same names."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from orndroids.core.registry import choices_of, family_of
from orndroids.core.settings import Settings
from orndroids.kernels.arguments import Record, Records


@cache
def _layout(kind: type[Settings]) -> np.dtype:
    """Numbers become float32 or int32, and a choice becomes its place among the choices."""
    fields: list[tuple[str, Any]] = []
    for name, field in kind.model_fields.items():
        declared = field.annotation
        if declared is float:
            fields.append((name, "f4"))
        elif declared in (int, bool) or choices_of(field):
            fields.append((name, "i4"))
        elif isinstance(declared, type) and issubclass(declared, Settings):
            fields.append((name, _layout(declared)))
    return np.dtype(fields)


def _values(settings: Settings, layout: np.dtype, members: list[Any]) -> tuple[Any, ...]:
    values = []
    for name in layout.names or ():
        value, field = getattr(settings, name), type(settings).model_fields[name]
        if layout[name].names:
            value = _values(value, layout[name], members)
        elif family_of(field):
            members += [value] * (value not in members)
            value = members.index(value)
        elif isinstance(value, str):
            value = choices_of(field).index(value)
        values.append(value)
    return tuple(values)


def tabulate(kind: type[Settings], rows: Sequence[Settings], members: list[Any]) -> Records:
    """A structured array of the numeric settings that `kind` declares.

    A member of a registry, such as a mover, becomes its place in `members`, which is added to.
    """
    layout = _layout(kind)
    return np.array([_values(row, layout, members) for row in rows], layout)


def record_of(kind: type[Settings], settings: Settings) -> Record:
    """The same for one table of plain numbers, which is made once."""
    return _record(kind, tuple(getattr(settings, name) for name in _layout(kind).names or ()))


@lru_cache(maxsize=1024)
def _record(kind: type[Settings], values: tuple) -> Record:
    return np.array([values], _layout(kind))[0]
