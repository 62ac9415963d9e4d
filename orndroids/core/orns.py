"""The table of Orns: a column for everything that changes, a row for each Orn.

Rows are kept near their neighbours in space, so they move about. Identity is the `id` column.
"""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from orndroids.core.frame import Floats, Integers

MAX_ORNS = 5_000_000
NO_STATE = -1

CORE_COLUMNS: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {
    "position": (np.float32, (3,)),
    "velocity": (np.float32, (3,)),
    "heading": (np.float32, (3,)),
    "acceleration": (np.float32, (3,)),
    "tribe": (np.int32, ()),
    "state": (np.int32, ()),
    "id": (np.int64, ()),
}


def _core(name: str) -> Any:
    return property(lambda orns: orns.columns[name])


class Orns:
    """Columns of equal length. Any beyond the core ones appear, as zeros, when first asked for."""

    position: Floats = _core("position")
    velocity: Floats = _core("velocity")
    heading: Floats = _core("heading")
    acceleration: Floats = _core("acceleration")
    tribe: Integers = _core("tribe")
    state: Integers = _core("state")
    id: Integers = _core("id")

    def __init__(self, columns: dict[str, np.ndarray] | None = None, next_id: int = 0) -> None:
        empty = {name: np.zeros((0, *shape), kind) for name, (kind, shape) in CORE_COLUMNS.items()}
        self.columns = columns or empty
        self.next_id = next_id
        self._derived: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.columns["id"])

    def column(self, name: str, dtype: DTypeLike = np.float32, shape: tuple[int, ...] = ()) -> Any:
        """A column to read and write in place."""
        if name not in self.columns:
            self.columns[name] = np.zeros((len(self), *shape), dtype)
        return self.columns[name]

    def add(self, tribes: Integers) -> Integers:
        """Add an Orn to each of `tribes`, with a new id and no state. Returns their rows."""
        rows = np.arange(len(self), len(self) + len(tribes))
        for name, column in self.columns.items():
            blank = np.zeros((len(rows), *column.shape[1:]), column.dtype)
            self.columns[name] = np.concatenate([column, blank])
        self.id[rows] = self.next_id + np.arange(len(rows))
        self.next_id += len(rows)
        self.state[rows] = NO_STATE
        self.set_tribes(rows, tribes)
        return rows

    def keep(self, rows: Integers) -> None:
        """Keep only these rows, in this order."""
        for name, column in self.columns.items():
            self.columns[name] = column.take(rows, axis=0)
        self._derived.clear()

    def set_tribes(self, rows: Integers, tribes: Integers) -> None:
        self.tribe[rows] = tribes
        self._derived.clear()

    def by_id(self) -> Integers:
        """The rows in order of id."""
        if "by_id" not in self._derived:
            self._derived["by_id"] = np.argsort(self.id)
        return self._derived["by_id"]

    def counts(self, tribes: int) -> Integers:
        """How many Orns each of the tribes has."""
        if "counts" not in self._derived:
            self._derived["counts"] = np.bincount(self.tribe, minlength=tribes)
        return self._derived["counts"]

    def row_of(self, number: int) -> int | None:
        """The row of the living Orn with this id."""
        rows = np.flatnonzero(self.id == number)
        return int(rows[0]) if len(rows) else None

    def rows_of(self, tribes: tuple[int, ...]) -> Integers:
        """The rows of these tribes' Orns."""
        if tribes not in self._derived:
            wanted = np.zeros(max(self.tribe.max(initial=0), *tribes, 0) + 1, bool)
            wanted[list(tribes)] = True
            self._derived[tribes] = np.flatnonzero(wanted.take(self.tribe))
        return self._derived[tribes]
