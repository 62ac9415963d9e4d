"""Some Orns' columns, read and written as arrays."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core import orientation
from orndroids.core.columns import (
    ACCELERATION,
    HEADING,
    ID,
    ORIENTATION,
    POSITION,
    STATE,
    TRIBE,
    VELOCITY,
    Column,
)
from orndroids.core.errors import InputError
from orndroids.core.frame import Floats, Integers
from orndroids.kernels.arguments import Bodies, TraitRows
from orndroids.tick.context import Tick
from orndroids.world.space import World

VARIABLE = Column("variable", np.float64)


def _read_only(column: Column, sentence: str) -> Any:
    return property(lambda view: view.get(column), doc=sentence)


class RowView:
    """The Orns in some `rows`. Arrays read from it are copies, with a row for each of them.

    `owner` tells apart the users of one kind of behaviour or condition, so that each can have
    columns and random draws of its own.
    """

    __slots__ = ("_tick", "owner", "rows")

    tribe: Integers = _read_only(TRIBE, "(n,) each Orn's tribe, numbered from 0.")
    id: Integers = _read_only(ID, "(n,) each Orn's id.")
    acceleration: Floats = _read_only(ACCELERATION, "(n, 3), smoothed over a quarter second.")
    orientation: Floats = _read_only(ORIENTATION, "(n, 4) quaternions, as in a frame.")

    def __init__(self, tick: Tick, rows: Integers, owner: str = "") -> None:
        self._tick, self.rows, self.owner = tick, rows, owner

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, mask: ArrayLike) -> Self:
        """Those for whom `mask` is true."""
        mask = np.asarray(mask, bool)
        if mask.shape != self.rows.shape:
            mask = np.broadcast_to(mask, len(self))
        return type(self)(self._tick, self.rows[mask], self.owner)

    def take(self, places: Integers) -> Self:
        """Those at these places in the group, in this order."""
        return type(self)(self._tick, self.rows.take(places), self.owner)

    def owned_by(self, owner: str) -> Self:
        """The same Orns, for another owner."""
        return self if owner == self.owner else type(self)(self._tick, self.rows, owner)

    # Columns.

    def get(self, column: Column) -> np.ndarray:
        """(n, …) the values of a declared column."""
        orns = self._tick.orns
        if column.name not in orns.arrays:
            return column.blank(len(self.rows))
        return orns[column].take(self.rows, 0)

    def set(self, column: Column, values: ArrayLike) -> None:
        """Give a declared column (n, …) values, or one for all."""
        self.writable(column)[self.rows] = values

    def recall(self, name: str, width: int | None = None) -> np.ndarray:
        """(n,) or (n, width) numbers that each Orn keeps, and that snapshots hold.

        They start at 0, unless the scene's `variables` give another value.
        """
        column, orns = self._variable(name, () if width is None else (width,)), self._tick.orns
        if column not in orns and not orns.frozen:  # The first use fixes its width.
            orns.writable(column)
        return self.get(column)

    def remember(self, name: str, values: ArrayLike) -> None:
        """Set what `recall` gives."""
        self.set(self._variable(name, np.shape(values)[1:]), values)

    def _variable(self, name: str, shape: tuple[int, ...]) -> Column:
        held = self._tick.orns.columns.get(column := f"{VARIABLE.name}/{name}")
        return (
            held
            or self._tick.constants.variables.get(name)
            or Column(column, VARIABLE.dtype, shape)
        )

    @property
    def position(self) -> Floats:
        """(n, 3). Assign to it to move them outright."""
        return self.get(POSITION)

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self.set(POSITION, self.world.shortest(self._vectors(value, "position")))

    @property
    def velocity(self) -> Floats:
        """(n, 3). Assign to it to set the velocity outright."""
        return self.get(VELOCITY)

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self.set(VELOCITY, self._vectors(value, "velocity"))

    @property
    def heading(self) -> Floats:
        """(n, 3) unit vectors. Assign to it to turn outright and level, keeping the speed."""
        return self.get(HEADING)

    @heading.setter
    def heading(self, value: ArrayLike) -> None:
        wished = self._vectors(value, "heading")
        length = np.linalg.norm(wished, axis=1, keepdims=True)
        heading = np.divide(wished, length, out=self.heading, where=length > 0)
        self.set(HEADING, heading)
        self.roll = 0
        self.velocity = heading * np.linalg.norm(self.velocity, axis=1, keepdims=True)

    @property
    def roll(self) -> Any:
        """(n,) degrees to the right from level. Assign to it, and it eases back to the bank."""
        return np.degrees(orientation.roll_of(self.orientation, self.world.settings.plane))

    @roll.setter
    def roll(self, value: ArrayLike) -> None:
        if np.shape(value) not in ((), (len(self),)) or not np.isfinite(value).all():
            raise InputError(f"roll must be finite numbers of shape ({len(self)},).")
        plane = self.world.settings.plane
        self.set(ORIENTATION, orientation.from_heading(self.heading, plane, np.radians(value)))

    def in_state(self, name: str) -> np.ndarray:
        """(n,) whether each is in the state of this name."""
        constants = self._tick.constants
        named = np.array(
            [each.rpartition(".")[2] == name or each == name for each in constants.state_names]
        )
        return np.append(named.take(constants.name_of_state), False).take(self.get(STATE))

    def _vectors(self, value: ArrayLike, name: str) -> np.ndarray:
        vectors = np.asarray(value, float)
        if vectors.shape not in ((), (3,), (len(self), 3)) or not (abs(vectors) < 1e15).all():
            raise InputError(f"{name} must be finite numbers of shape ({len(self)}, 3).")
        return np.broadcast_to(vectors, (len(self), 3)) * self.world.free

    # Whole columns with no copying, for compiled code, which picks the group out by `rows`.

    @property
    def bodies(self) -> Bodies:
        """Everyone's position, velocity, heading, tribe and id. Do not write to them."""
        return self._tick.bodies

    @property
    def traits(self) -> TraitRows:
        """Everyone's settings in force."""
        return self._tick.traits

    @property
    def world(self) -> World:
        """The world's size, edges and obstacles."""
        return self._tick.world

    def by_terrain(self, work: Callable[[Self, Bodies, World], Floats]) -> Floats:
        """(n, 3) `work(group, bodies, world)`, where walkers get the world's flat footprint."""
        world, (table, index) = self.world, self.traits
        if not (walking := self._tick.constants.walking_movers):
            return work(self, self.bodies, world)
        walks = np.isin(table["motion"]["mover"], walking).take(index.take(self.rows))
        flat = self.bodies._replace(position=self.bodies.position * world.footprint.free)
        result = np.empty((len(self), 3), np.float32)
        for mask, terrain in ((~walks, (self.bodies, world)), (walks, (flat, world.footprint))):
            if mask.any():
                result[mask] = work(self.where(mask), *terrain)
        return result

    def writable(self, column: Column) -> np.ndarray:
        """(N, …) everyone's values of a declared column, to write to in place."""
        return self._tick.orns.writable(column)
