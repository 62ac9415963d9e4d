"""What every behaviour, sensor, action, mover and state is handed, built in or not."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base import orientation, rng
from orndroids.base.columns import (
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
from orndroids.base.errors import InputError, suggest
from orndroids.base.frame import Floats, Integers, Vector
from orndroids.base.settings import MAX_LENGTH, MIN_LENGTH
from orndroids.flock.neighbours import Neighbours, find_neighbours
from orndroids.flock.tribes import CENTRE, sum_angles, sum_tribes, summarise
from orndroids.jit.records import Bodies, Targets, TraitRows
from orndroids.jit.threads import GRAIN, parallel_for
from orndroids.orns import targets
from orndroids.orns.data import Tick, VisitorHead
from orndroids.world import sounds
from orndroids.world.space import World

# Some Orns' columns, read and written as arrays.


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


# What the flock's rules read of other Orns: sums over neighbours, and each tribe as a whole.


_LAST_REACH = Column("last_reach")  # Of the k nearest. It saves time, and changes no result.
_UNUSED = np.zeros(0, np.float32)
_MOST_PARTS = 32  # Rows are summed in parts that the count fixes, and never the threads.


def _sum_neighbours(tick: Tick) -> Floats:
    """(4, N, 3) sums over the neighbours as they were at the start, by the rules in force."""
    search, counts = tick.trait_table.neighbour_sums, tick.orns.counts(len(tick.constants.homes))
    sums, tick.state.nearest_guess = search.run(
        tick.start.bodies,
        tick.trait_table.rows_for(tick.orns),
        counts,
        tick.stream("same spot"),
        tick.orns.writable(_LAST_REACH) if search.by_rank else _UNUSED,
        tick.state.nearest_guess,
    )
    return sums


def _summarise_tribes(tick: Tick) -> Floats:
    """(6, tribes, 3) vectors for each tribe as it was at the start. See `kernels.tribes`."""
    table, count = tick.trait_table, len(tick.constants.homes)
    summary = np.zeros((6, count, 3), np.float32)
    if not table.needs_summary:
        return summary
    bodies, world = tick.start.bodies, tick.world
    parts = min(len(bodies.id) // (2 * GRAIN) + 1, _MOST_PARTS)
    sums = np.zeros((parts, count, 7))
    if world.period:  # Start from the circular mean, which a wrapping face does not tear apart.
        parallel_for(sum_angles, parts, bodies, world.period, sums, grain=1)
        angles, sums = sums.sum(axis=0), np.zeros_like(sums)
        summary[CENTRE] = np.arctan2(angles[:, :3], angles[:, 3:6]) * world.period / (2 * np.pi)
    parallel_for(sum_tribes, parts, bodies, world.record, summary[CENTRE], sums, grain=1)
    stream = rng.key(tick.constants.seed, "roving", tick.state.scatters)
    scene = table.records, table.avoids, table.joins, world.record, tick.time, stream
    summarise(*scene, sums.sum(axis=0) if parts > 1 else sums[0], summary)
    return summary


COASTING = Column("coasting", bool, resets="tick")


class Group(RowView):
    """`len(group)` Orns: their columns, what they sense, and what they can do to the world."""

    __slots__ = ()

    @property
    def time(self) -> float:
        """Seconds since the start."""
        return self._tick.time

    @property
    def tick(self) -> int:
        """Ticks since the start."""
        return self._tick.state.tick

    @property
    def dt(self) -> float:
        """Seconds in a tick."""
        return self._tick.constants.dt

    @property
    def event(self) -> str | None:
        """The event that this tick delivers."""
        return self._tick.event

    @property
    def tribe_names(self) -> tuple[str, ...]:
        """The name of each tribe, by its number."""
        return self._tick.constants.tribe_names

    @property
    def globals(self) -> dict[str, float]:
        """The scene's own numbers, by name."""
        changed = self._tick.state.globals
        return {
            name: changed.get(name, first) for name, first in self._tick.constants.globals.items()
        }

    @property
    def visitor(self) -> VisitorHead | None:
        """In the Cube or a headset, the visitor's head: its `position`, `velocity` and `radius`."""
        return self._tick.start.state.visitor

    def trait(self, section: str, key: str) -> np.ndarray:
        """(n,) each Orn's value of a setting, such as `trait("motion", "max_speed")`."""
        table, index = self._tick.traits
        try:
            return table[section][key].take(index.take(self.rows))
        except (ValueError, KeyError):
            known = [
                f"{name}.{key}" for name in table.dtype.names for key in table[name].dtype.names
            ]
            wanted = f"{section}.{key}"
            raise InputError(f'There is no trait "{wanted}". {suggest(wanted, known)}') from None

    # Sensing. All of it reads the state as it was at the start of the tick.

    def sense(self, sensor: str) -> np.ndarray:
        """(n,) readings of a sensor, such as "hunger" or "threat_distance"."""
        got = self.reading(sensor)
        return got if got.ndim else np.full(len(self), got)

    def reading(self, sensor: str) -> np.ndarray:
        """The same, but just one number where the sensor has one for the whole scene."""
        tick = self._tick
        reader = tick.constants.sensors[sensor]
        readings = reader.read(self if reader.live else Group(tick.start, self.rows, self.owner))
        got = np.asarray(readings)
        if got.shape not in ((), self.rows.shape) or got.dtype.kind not in "biuf":
            fault = "None" if readings is None else f"{got.dtype} of shape {got.shape}"
            name = type(reader).__name__
            raise InputError(f"The sensor {name} returned {fault}; it must be ({len(self)},).")
        return got

    def locate(self, target: str | Vector, in_sight: bool = False) -> Targets:
        """The points that a target may mean, and which each Orn attends to. Only read them."""
        return targets.locate(self._tick, target, in_sight)

    def offset_to(self, what: str | Vector) -> Floats:
        """(n, 3) from each Orn to its nearest "food", "threat" and so on, or zero if none."""
        found = self.locate(what)
        if not len(found.points):
            return np.zeros((len(self), 3), np.float32)
        index = found.index.take(self.rows)
        offsets = self.world.shortest(found.points.take(index, axis=0) - self.position)
        return offsets * self.world.free * (index >= 0)[:, None]

    def smell(self, scent: str, points: Floats | None = None) -> Floats:
        """A scent's level at each Orn, or at (m, 3) other points."""
        grid, levels = self._tick.constants.scents, self._tick.start.state.scents
        return grid.smelt(levels, scent, self.position if points is None else points)

    def neighbours(
        self,
        radius: float | None = None,
        nearest: int | None = None,
        tribes: str | Sequence[str] = "own",
    ) -> Neighbours:
        """The other Orns within `radius` of each, or its `nearest` few, or the few within it.

        `tribes` is "own", "mates" (with those that it joins), "others", "all", or a list of names.
        For example, to match velocity:

            near = group.neighbours(radius=3.0)
            force = near.mean(near.velocity - group.velocity[near.owner])
        """
        if radius is None and nearest is None:
            raise InputError("group.neighbours needs radius=, nearest= or both.")
        if radius is not None and not (isinstance(radius, Real) and radius > 0):
            raise InputError(f"group.neighbours needs one radius above 0, not {radius!r}.")
        if nearest is not None and not (isinstance(nearest, Integral) and nearest > 0):
            raise InputError(f"group.neighbours needs a whole nearest above 0, not {nearest!r}.")
        bodies, counted, own = self._tick.start.bodies, self._counted(tribes), self.tribe
        searches = [
            (places, wanted.take(bodies.tribe))
            for wanted in np.unique(counted, axis=0)
            if len(places := np.flatnonzero((counted == wanted).all(axis=1).take(own)))
        ]
        reach = radius and min(max(float(radius), MIN_LENGTH / 100), 1e3 * MAX_LENGTH)
        most = nearest and min(int(nearest), len(bodies.id))
        return find_neighbours(bodies, self.world, self.rows, searches, reach, most)

    def _counted(self, tribes: str | Sequence[str]) -> np.ndarray:
        """(tribes, tribes) whether the row's tribe counts the column's."""
        names, own = self.tribe_names, self._tick.trait_table.relations == "own"
        sets = {"own": own, "others": ~own, "all": own | True}
        sets["mates"] = own | self._tick.trait_table.joins
        if isinstance(tribes, str) and tribes in sets:
            return sets[tribes]
        listed = [tribes] if isinstance(tribes, str) else list(tribes)
        for name in (name for name in listed if name not in names):
            raise InputError(f'There is no tribe "{name}". {suggest(str(name), [*names, *sets])}')
        return np.tile([name in listed for name in names], (len(names), 1))

    def tribes_avoided(self) -> list[str]:
        """The names of the tribes that any of them keeps clear of."""
        constants = self._tick.constants
        avoided: Any = constants.traits.avoids[np.unique(self.tribe)].any(axis=0)
        return [name for name, avoid in zip(constants.tribe_names, avoided, strict=True) if avoid]

    def neighbour_sums(self) -> Floats:
        """(4, N, 3) everyone's sums for the flock's rules, from one fused pass."""
        return self._tick.cached("sums", _sum_neighbours)

    def tribe_summary(self) -> Floats:
        """(6, tribes, 3) each tribe's centre, velocity and so on, for the flock's rules."""
        return self._tick.cached("summary", _summarise_tribes)

    def once(self, key: object, work: Callable[["Group"], Any]) -> Any:
        """`work(everyone)` for the start of the tick, done once however many groups ask."""
        return self._tick.start.cached(key, lambda start: work(Group(start, start.orns.rows_of())))

    # Randomness.

    def stream(self, purpose: str, tick: int | None = None) -> np.uint64:
        """The key of one purpose's draws, in this tick or another, for `core.rng` and kernels."""
        return rng.key(self._tick.constants.seed, purpose, self.tick if tick is None else tick)

    def random(self, purpose: str) -> np.ndarray:
        """(n,) draws in [0, 1), fixed by the seed, the purpose, the tick and each id."""
        return rng.uniform(self.stream(purpose), self.id)[0]

    def random_directions(self, purpose: str) -> Floats:
        """(n, 3) unit vectors, in the plane if the world is flat."""
        return rng.directions(self.stream(purpose), self.id, self.world.flat_axis)

    # Acting.

    def coast(self) -> None:
        """Apply no steering to them in this tick."""
        self.set(COASTING, True)

    def send(self, event: str) -> None:
        """Send an event to everyone, unless it is already on its way."""
        state = self._tick.changing()
        state.events += (str(event),) * (event not in state.events)

    def call(self, loudness: float, carry: float, half_life: float) -> None:
        """Make a sound at each Orn. It halves in `carry` units, and in `half_life` seconds."""
        state, calls = self._tick.changing(), sounds.made(self.position, loudness, carry, half_life)
        state.calls = np.vstack([state.calls, calls])

    def lay(self, scent: str, amount: ArrayLike) -> None:
        """Leave (n,) amounts of a scent where they are, or the same for all."""
        grid, state = self._tick.constants.scents, self._tick.changing()
        state.scents = grid.laid(
            state.scents, scent, self.position, np.broadcast_to(amount, len(self))
        )

    def set_global(self, name: str, value: float) -> None:
        """Change one of the scene's `globals`."""
        if name not in self.globals:
            raise InputError(f'There is no global "{name}". {suggest(name, self.globals)}')
        state = self._tick.changing()
        state.globals = state.globals | {name: float(value)}

    # The inspector.

    @property
    def watched_row(self) -> int:
        """The row of the Orn that is being inspected, in this group or not, or else -1."""
        return self._tick.watched_row

    def label_forces(self, parts: dict[str, Floats]) -> None:
        """Have the inspector show the watched Orn's force as these named (3,) parts."""
        self._tick.force_parts = parts
