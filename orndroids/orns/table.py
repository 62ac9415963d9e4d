"""The table of Orns: a row for each Orn, and an array for each declared column.

Rows are kept near their neighbours in space, so they move about. Identity is the `id` column.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from orndroids.base.columns import FRAME_COLUMNS, ID, TRIBE, Column
from orndroids.base.errors import InputError
from orndroids.base.frame import Floats, Integers
from orndroids.jit.records import Kinematics

MAX_ORNS = 5_000_000
MAX_TRIBES = 256
OWN_TRAIT = Column("trait", initial=np.nan)  # One for each key that `set_trait` was given.

_KINEMATICS = frozenset(Kinematics._fields)
_OWN_TRAIT_PREFIX = f"{OWN_TRAIT.name}/"


class _SpecialColumns(NamedTuple):
    """The columns that every tick must attend to, listed so that it need not look for them."""

    fading: list[Column]
    lasting_a_tick: list[Column]
    own_traits: list[Column]


def _array(name: str) -> Any:
    return property(lambda orns: orns.arrays[name])


class Orns:
    """Columns of equal length. One that has never been written reads as its initial value.

    A `fork` shares the arrays, and copies each at its first write. The original is then frozen.
    """

    __slots__ = ("_derived", "_private", "arrays", "columns", "frozen", "next_id", "special")

    position: Floats = _array("position")
    velocity: Floats = _array("velocity")
    heading: Floats = _array("heading")
    tribe: Integers = _array("tribe")
    state: Integers = _array("state")
    id: Integers = _array("id")

    def __init__(self, arrays: dict[Column, np.ndarray] | None = None, next_id: int = 0) -> None:
        arrays = arrays or {column: column.blank(0) for column in FRAME_COLUMNS}
        self._declare({column.name: column for column in arrays})
        self.arrays = {column.name: array for column, array in arrays.items()}
        self.next_id = next_id
        self.frozen = False
        self._private: set[str] = set()  # The arrays that nobody shares.
        self._derived: dict[Any, Any] = {}  # What follows from the ids and tribes alone.

    def _declare(self, columns: dict[str, Column]) -> None:
        """Forks share the declarations, so these are replaced and never changed in place."""
        self.columns = columns
        self.special = _SpecialColumns(
            [column for column in columns.values() if column.half_life],
            [column for column in columns.values() if column.resets == "tick"],
            [column for name, column in columns.items() if name.startswith(_OWN_TRAIT_PREFIX)],
        )

    def fork(self) -> "Orns":
        twin = object.__new__(Orns)
        twin.columns = self.columns
        twin.special = self.special
        twin.arrays = self.arrays.copy()
        twin.next_id = self.next_id
        twin.frozen = False
        twin._private = set()
        twin._derived = self._derived
        if not self.frozen:
            self.freeze()
        return twin

    def freeze(self) -> "Orns":
        self._private.clear()
        self.frozen = True
        return self

    def check_unfrozen(self) -> None:
        if self.frozen:
            raise InputError(
                "This group can only be read: it is a sensor's, or its tick is over. "
                "Make changes in an action or a state."
            )

    # Columns.

    def __len__(self) -> int:
        return len(self.arrays["id"])

    def __contains__(self, column: Column) -> bool:
        return column.name in self.arrays

    def is_shared(self, column: Column) -> bool:
        """Whether a write would copy the column's array first."""
        return column.name not in self._private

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
        name = column.name
        if self.columns.get(name) is not column:
            self._declare(self.columns | {name: column})
        self.arrays[name] = array
        self._private.add(name)

    def set_kinematics(
        self,
        position: Floats,
        velocity: Floats,
        heading: Floats,
        acceleration: Floats,
        orientation: Floats,
    ) -> None:
        """Replace the columns that moving makes anew, with arrays that nobody else holds."""
        arrays = self.arrays
        arrays["position"], arrays["velocity"], arrays["heading"] = position, velocity, heading
        arrays["acceleration"], arrays["orientation"] = acceleration, orientation
        self._private |= _KINEMATICS

    def writable(self, column: Column) -> Any:
        """A column's array, to write to in place."""
        name = column.name
        if self.frozen or self.columns.get(name) is not column:
            array = self[column]  # This checks its shape, and the next line declares it.
            self[column] = array if name in self._private else array.copy()
        elif name not in self._private:
            self.arrays[name] = self.arrays[name].copy()
            self._private.add(name)
        return self.arrays[name]

    def reset(self, columns: list[Column]) -> None:
        """Give everyone these columns' initial values. Those that no frame shows are dropped."""
        kept = self.columns.copy()
        for column in columns:
            if column.exported:
                self[column] = column.blank(len(self))
            else:
                del kept[column.name], self.arrays[column.name]
                self._private.discard(column.name)
        self._declare(kept)

    def fade(self, seconds: float) -> None:
        """Let the columns that have a half-life fade."""
        for column in self.special.fading:
            faded = self[column] * 0.5 ** (seconds / column.half_life)
            self[column] = np.where(np.abs(faded) > 1e-6, faded, 0).astype(column.dtype)

    # Rows.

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

    def derived(self, key: object, work: Callable[[], np.ndarray]) -> np.ndarray:
        """`work()`, which must follow from the ids and tribes alone, kept until those change."""
        if key not in self._derived:
            self._derived[key] = work()
        return self._derived[key]

    def by_id(self) -> Integers:
        """The rows in order of id."""
        return self.derived("by id", self.id.argsort)

    def counts(self, tribes: int) -> Integers:
        """How many Orns each of the tribes has."""
        return self.derived(("counts", tribes), lambda: np.bincount(self.tribe, minlength=tribes))

    def row_of(self, id: int | None) -> int | None:
        """The row of the living Orn with this id."""
        if id is None:
            return None
        rows = np.flatnonzero(self.id == id)
        return int(rows[0]) if len(rows) else None

    def rows_of(self, tribes: tuple[int, ...] | None = None) -> Integers:
        """The rows of these tribes' Orns, or of all."""
        rows = self._derived.get(tribes)
        if rows is None:
            if tribes is None:
                rows = np.arange(len(self))
            else:
                wanted = np.zeros(MAX_TRIBES, bool)
                wanted[list(tribes)] = True
                rows = np.flatnonzero(wanted.take(self.tribe))
            self._derived[tribes] = rows
        return rows
