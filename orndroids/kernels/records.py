"""Settings as NumPy records, which kernels read by the same names."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin

import numpy as np

from orndroids.core.settings import Settings


@cache
def _layout(kind: type[Settings]) -> np.dtype:
    """Numbers become float32 or int32, and a choice becomes its place among the choices."""
    fields: list[tuple[str, Any]] = []
    for name, field in kind.model_fields.items():
        declared = field.annotation
        if declared is float:
            fields.append((name, "f4"))
        elif declared in (int, bool) or get_origin(declared) is Literal:
            fields.append((name, "i4"))
        elif isinstance(declared, type) and issubclass(declared, Settings):
            fields.append((name, _layout(declared)))
    return np.dtype(fields)


def _values(settings: Settings, layout: np.dtype) -> tuple[Any, ...]:
    values = []
    for name in layout.names or ():
        value = getattr(settings, name)
        if isinstance(value, Settings):
            value = _values(value, layout[name])
        elif isinstance(value, str):
            value = get_args(type(settings).model_fields[name].annotation).index(value)
        values.append(value)
    return tuple(values)


def tabulate(kind: type[Settings], rows: Sequence[Settings]) -> np.ndarray:
    """A structured array of the numeric settings that `kind` declares."""
    layout = _layout(kind)
    return np.array([_values(row, layout) for row in rows], layout)
