"""How kernels take their data: named tuples of arrays, and settings as NumPy records."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.frame import Floats, Integers
from orndroids.base.registry import choices_of, family_of
from orndroids.base.settings import Settings

Record = Any  # One row of a structured array. In a kernel, its fields are attributes.
Records = Any  # A structured array.


class Bodies(NamedTuple):
    """The columns of all N Orns that most kernels read."""

    position: Floats  # (N, 3)
    velocity: Floats  # (N, 3)
    heading: Floats  # (N, 3)
    tribe: Integers  # (N,)
    id: Integers  # (N,)


class Kinematics(NamedTuple):
    """The columns that moving replaces in each tick: (N, 3), but (N, 4) for orientation."""

    position: Floats
    velocity: Floats
    heading: Floats
    acceleration: Floats
    orientation: Floats


class TraitRows(NamedTuple):
    """Each Orn's settings: those of the Orn in row i are `table[index[i]]`."""

    table: Records
    index: Integers  # type: ignore[assignment]


class Targets(NamedTuple):
    """M points, and which of them each of the N Orns attends to."""

    points: Floats  # (M, 3)
    velocity: Floats  # (M, 3)
    index: Integers  # type: ignore[assignment]  # (N,) int32, or -1 for none
    reading: Floats  # (N,) the distance of what is seen, or the level of a light or sound; or empty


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
            if value not in members:
                members.append(value)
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
    """One record of settings that are all plain numbers. Equal settings share a record."""
    names = _layout(kind).names or ()
    return _record(kind, tuple(getattr(settings, name) for name in names))


@lru_cache(maxsize=1024)
def _record(kind: type[Settings], values: tuple) -> Record:
    return np.array([values], _layout(kind))[0]
