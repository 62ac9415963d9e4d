"""The named tuples in which kernels take their arrays."""

from typing import Any, NamedTuple

from orndroids.core.frame import Floats, Integers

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
    """The columns that moving makes anew."""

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
