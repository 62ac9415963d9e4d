"""Declarations of per-Orn state. Snapshots, frames, files and MPI packets derive from them."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from orndroids.base.errors import InputError

NO_STATE = -1
_RESERVED: set[str] = set()


@dataclass(frozen=True, eq=False)
class Column:
    """An array with a row for each Orn.

    Every Orn starts with `initial`. With `resets="scatter"` it gets that again at every
    scatter, and with `resets="tick"` at the end of every tick. An `exported` column is in every
    frame. One with a `half_life` fades toward 0.
    """

    name: str
    dtype: DTypeLike = np.float32
    shape: tuple[int, ...] = ()  # of one row
    initial: Any = 0
    resets: Literal["never", "scatter", "tick"] = "never"
    exported: bool = False
    half_life: float = 0.0  # seconds

    def __post_init__(self) -> None:
        if self.name in _RESERVED:
            raise InputError(f'Every Orn has a column "{self.name}" already. Choose another name.')
        if np.dtype(self.dtype).kind not in "biuf" or self.resets not in (
            "never",
            "scatter",
            "tick",
        ):
            raise InputError(
                f'The column "{self.name}" must hold numbers or truth values, and its `resets` '
                'must be "never", "scatter" or "tick".'
            )

    def blank(self, count: int) -> np.ndarray:
        """(count, *shape) initial values."""
        return np.full((count, *self.shape), self.initial, self.dtype)

    def of(self, owner: str) -> "Column":
        """A separate column of the same kind for one owner. No owner gives this column."""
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

# Body lengths, as drawn, which set the pace of a model's clip. Only scenes with models count them.
TRAVELLED = Column("lengths_travelled", np.float64, exported=True)

# From 0, spread, to 1, folded. A frame has it among its `extra` once any Orn has folded them.
WING_FOLD = Column("wing_fold", resets="scatter", exported=True, half_life=0.06)
