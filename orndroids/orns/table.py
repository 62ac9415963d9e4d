"""The table of Orns: a row for each Orn, and an array for each declared column.

Rows are kept near their neighbours in space, so they move about. Identity is the `id` column.
"""

from typing import Any

import numpy as np

from orndroids.base.columns import FRAME_COLUMNS, ID, TRIBE, Column
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers

MAX_ORNS = 5_000_000
MAX_TRIBES = 256


def _array(name: str) -> Any:
    return property(lambda orns: orns.arrays[name])


class Orns:
    """Columns of equal length. One that has never been written reads as its initial value.

    A `fork` shares the arrays, and copies each at its first write. The original is then frozen.
    """

    position: Floats = _array("position")
    velocity: Floats = _array("velocity")
    heading: Floats = _array("heading")
    tribe: Integers = _array("tribe")
    state: Integers = _array("state")
    id: Integers = _array("id")

    def __init__(self, arrays: dict[Column, np.ndarray] | None = None, next_id: int = 0) -> None:
        arrays = arrays or {column: column.blank(0) for column in FRAME_COLUMNS}
        self.columns = {column.name: column for column in arrays}
        self.arrays = {column.name: array for column, array in arrays.items()}
        self.next_id = next_id
        self._private: set[str] = set()  # The arrays that nobody shares.
        self.frozen = False
        self._derived: dict[Any, Any] = {}  # What follows from the ids and tribes alone.

    def fork(self) -> "Orns":
        twin = Orns.__new__(Orns)
        twin.columns, twin.arrays = self.columns.copy(), self.arrays.copy()
        twin.next_id, twin._derived = self.next_id, self._derived
        twin._private, twin.frozen = set(), False
        self.freeze()
        return twin

    def freeze(self) -> "Orns":
        self._private, self.frozen = set(), True
        return self

    def check_unfrozen(self) -> None:
        if self.frozen:
            raise InputError(
                "This group can only be read: it is a sensor's, or its tick is over. "
                "Make changes in an action or a state."
            )

    def __len__(self) -> int:
        return len(self.arrays["id"])

    def __contains__(self, column: Column) -> bool:
        return column.name in self.arrays

    def has_any(self, family: Column) -> bool:
        """Whether any owner has a column of this kind."""
        return f"\n{family.name}/" in "\n".join(self.arrays)

    def __getitem__(self, column: Column) -> Any:
        """A column's array, which must not be written to."""
        held = self.columns.get(column.name)
        if held is None:
            return column.blank(len(self))
        if held is not column and (held.shape, held.dtype) != (column.shape, column.dtype):
            raise InputError(
                f'"{column.name}" holds {np.dtype(held.dtype)} of shape {held.shape} for each Orn, '
                f"not {np.dtype(column.dtype)} of shape {column.shape}. Use another name."
            )
        return self.arrays[column.name]

    def __setitem__(self, column: Column, array: np.ndarray) -> None:
        """Replace a column with an array that nobody else holds."""
        self.check_unfrozen()
        self.columns[column.name], self.arrays[column.name] = column, array
        self._private.add(column.name)

    def replace(self, arrays: dict[str, np.ndarray]) -> None:
        """The same for several existing columns, by name."""
        self.check_unfrozen()
        self.arrays.update(arrays)
        self._private.update(arrays)

    def writable(self, column: Column) -> Any:
        """A column's array, to write to in place."""
        array = self[column]
        if column.name not in self._private:
            self[column] = array = array.copy()
        return array

    def reset(self, when: str) -> None:
        """Give everyone the initial values of the columns that reset at a "scatter" or a "tick"."""
        for column in [column for column in self.columns.values() if column.resets == when]:
            if column.exported:
                self[column] = column.blank(len(self))
            else:
                del self.columns[column.name], self.arrays[column.name]
                self._private.discard(column.name)

    def fade(self, seconds: float) -> None:
        """Let the columns that have a half-life fade."""
        for column in [column for column in self.columns.values() if column.half_life]:
            faded = self[column] * 0.5 ** (seconds / column.half_life)
            self[column] = np.where(np.abs(faded) > 1e-6, faded, 0).astype(column.dtype)

    def add(self, tribes: Integers) -> Integers:
        """Add an Orn with a new id to each of `tribes`. Returns their rows."""
        rows = np.arange(len(self), len(self) + len(tribes))
        for name, column in self.columns.items():
            self[column] = np.concatenate([self.arrays[name], column.blank(len(rows))])
        self.writable(ID)[rows] = self.next_id + np.arange(len(rows))
        self.next_id += len(rows)
        self.set_tribes(rows, tribes)
        return rows

    def keep(self, rows: Integers) -> None:
        """Keep only these rows, in this order."""
        for name, column in self.columns.items():
            self[column] = self.arrays[name].take(rows, axis=0)
        self._derived = {}

    def set_tribes(self, rows: Integers, tribes: Integers) -> None:
        self.writable(TRIBE)[rows] = tribes
        self._derived = {}

    def by_id(self) -> Integers:
        """The rows in order of id."""
        if "by_id" not in self._derived:
            self._derived["by_id"] = np.argsort(self.id)
        return self._derived["by_id"]

    def counts(self, tribes: int) -> Integers:
        """How many Orns each of the tribes has."""
        if tribes not in self._derived:
            self._derived[tribes] = np.bincount(self.tribe, minlength=tribes)
        return self._derived[tribes]

    def row_of(self, number: int | None) -> int | None:
        """The row of the living Orn with this id."""
        rows: Any = () if number is None else np.flatnonzero(self.id == number)
        return int(rows[0]) if len(rows) else None

    def rows_of(self, tribes: tuple[int, ...] | None = None) -> Integers:
        """The rows of these tribes' Orns, or of all."""
        if tribes not in self._derived:
            wanted = np.full(MAX_TRIBES, tribes is None)
            wanted[list(tribes or ())] = True
            self._derived[tribes] = np.flatnonzero(wanted.take(self.tribe))
        return self._derived[tribes]
