"""Declarations of per-Orn state. Snapshots, frames, files and MPI packets derive from them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import DTypeLike

from orndroids.base.errors import InputError

NO_STATE = -1
_Resets = Literal["never", "scatter", "tick"]
_RESERVED: set[str] = set()


@dataclass(frozen=True, eq=False)
class Column:
    """The declaration of some state that every Orn has: an array with a row for each.

    Declare one beside the code that uses it, and read and write it through a Group. It follows
    its Orns through births, deaths and sorting, and snapshots hold it.

    Parameters
    ----------
    name : str
        Columns of one name are one column, so choose a name that nothing else uses.
    dtype : NumPy dtype
        Of numbers or truth values.
    shape : tuple of int
        Of one Orn's value: () for a number, (3,) for a vector.
    initial : number or tuple
        What every Orn starts with.
    resets : "never", "scatter" or "tick"
        When every Orn gets `initial` again: at each scatter, or at the end of each tick.
    exported : bool
        Whether frames have it, in their `extra`.
    half_life : float
        The seconds in which its values fade halfway to 0. With 0, they do not fade.

    Examples
    --------
    >>> LAPS = Column("laps", np.int32, resets="scatter")
    >>> group.set(LAPS, group.get(LAPS) + 1)
    """

    name: str
    dtype: DTypeLike = np.float32
    shape: tuple[int, ...] = ()
    initial: Any = 0
    resets: _Resets = "never"
    exported: bool = False
    half_life: float = 0.0

    def __post_init__(self) -> None:
        if self.name in _RESERVED:
            raise InputError(f'Every Orn has a column "{self.name}" already. Choose another name.')
        if np.dtype(self.dtype).kind not in "biuf" or self.resets not in get_args(_Resets):
            raise InputError(
                f'The column "{self.name}" must hold numbers or truth values, and its `resets` '
                'must be "never", "scatter" or "tick".'
            )

    def blank(self, count: int) -> np.ndarray:
        """(count, *shape) initial values, for `count` Orns.

        Examples
        --------
        >>> Column("goal", shape=(3,)).blank(10).shape
        (10, 3)
        """
        return np.full((count, *self.shape), self.initial, self.dtype)

    def of(self, owner: str) -> "Column":
        """A separate column of the same kind for one `owner`. An empty name gives this column.

        With `group.owner`, each use of a behaviour gets a column of its own.

        Examples
        --------
        >>> Column("timer").of("2").name
        'timer/2'
        """
        return _owned(self, owner) if owner else self


@lru_cache(maxsize=4096)
def _owned(column: Column, owner: str) -> Column:
    return replace(column, name=f"{column.name}/{owner}")


POSITION = Column("position", np.float32, (3,), exported=True)
VELOCITY = Column("velocity", np.float32, (3,), exported=True)
HEADING = Column("heading", np.float32, (3,), exported=True)
ACCELERATION = Column("acceleration", np.float32, (3,), resets="scatter", exported=True)
ORIENTATION = Column("orientation", np.float32, (4,), initial=(0, 0, 0, 1), exported=True)
TRIBE = Column("tribe", np.int32, exported=True)
ID = Column("id", np.int64, exported=True)
STATE = Column("state", np.int32, initial=NO_STATE, exported=True)

# Every Orn has these, and each is an attribute of a Frame.
FRAME_COLUMNS = (POSITION, VELOCITY, HEADING, ACCELERATION, ORIENTATION, TRIBE, ID, STATE)
_RESERVED.update(column.name for column in FRAME_COLUMNS)

# Body lengths, as drawn, which set the pace of a body model's clip. Counted only for those.
TRAVELLED = Column("lengths_travelled", np.float64, exported=True)

# From 0, spread, to 1, folded. A frame has it among its `extra` once any Orn has folded them.
WING_FOLD = Column("wing_fold", resets="scatter", exported=True, half_life=0.06)

# The colour of an Orn's slot in a formation, as packed RGBA bytes. With 0, it has its usual colour.
# It is gone by the next tick unless `form` sets it again, so an Orn that leaves loses it.
SLOT_COLOUR = Column("slot_colour", np.uint32, resets="scatter", exported=True, half_life=1e-9)
