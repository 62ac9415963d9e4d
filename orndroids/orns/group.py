"""The Group: what every behaviour, sensor, action, mover and state is handed, built in or not."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from orndroids.base import orientation, rng
from orndroids.base.columns import HEADING, ORIENTATION, POSITION, VELOCITY, Column
from orndroids.base.errors import InputError, notify_once, suggest
from orndroids.base.frame import Floats, Integers, Vector
from orndroids.flock.grid import Grid, sort_into_tubes
from orndroids.flock.neighbours import Neighbours
from orndroids.flock.sums import neighbour_sums
from orndroids.flock.tribes import tribe_summary
from orndroids.jit.records import Bodies, Targets, TraitRows
from orndroids.jit.vectors import fill_uniform
from orndroids.orns import requests, targets
from orndroids.orns.data import Data, VisitorHead
from orndroids.orns.neighbours import neighbours_of
from orndroids.orns.table import MAX_ORNS
from orndroids.orns.traits import TraitTable
from orndroids.world import sounds
from orndroids.world.formations import Formation
from orndroids.world.space import World

if TYPE_CHECKING:
    from orndroids.senses.sensors import SensorNames

VARIABLE = Column("variable", np.float64)  # One for each name that `remember` is given.
COASTING = Column("coasting", bool, resets="tick")

_Result = TypeVar("_Result")


class Group:
    """Some Orns during a tick: their state, what they sense, and what they can do.

    The engine hands one to each behaviour, sensor, action, mover and state. Its arrays are copies,
    with a row for each of its n = `len(group)` Orns, in an order that changes from tick to tick:
    tell Orns apart by `id`. Whatever it senses of other Orns is as it was at the start of the tick.
    A sensor's group can only be read.

    Attributes
    ----------
    rows : (n,) ints
        Where its Orns are in the whole columns, such as `bodies`.
    owner : str
        Tells apart the users of one kind of behaviour or condition, so that each can have
        columns and random draws of its own.

    Examples
    --------
    >>> high = group.where(group.position[:, 1] > 0)
    >>> high.velocity = [0, -1, 0]
    >>> len(group), group.position.shape
    (25, (25, 3))
    """

    __slots__ = ("_data", "owner", "rows")

    def __init__(self, data: Data, rows: Integers, owner: str = "") -> None:
        self._data = data
        self.rows = rows
        self.owner = owner

    def __len__(self) -> int:
        return len(self.rows)

    # Other groups.

    def where(self, mask: ArrayLike) -> "Group":
        """The group of those for whom an (n,) `mask` is true.

        Examples
        --------
        >>> len(group.where(group.tribe == 0))
        9
        """
        if isinstance(mask, str):  # NumPy would take any text as true.
            raise InputError(f'group.where needs a mask, not text. Write group.sense("{mask}").')
        mask = np.asarray(mask, bool)
        if mask.shape != self.rows.shape:
            mask = np.broadcast_to(mask, len(self))
        return Group(self._data, self.rows[mask], self.owner)

    def take(self, places: Integers) -> "Group":
        """The group of those at these (m,) `places` in this one, in that order.

        Examples
        --------
        >>> group.take(np.argsort(group.id)[:2]).id.tolist()
        [0, 1]
        """
        return Group(self._data, self.rows.take(places), self.owner)

    def owned_by(self, owner: str) -> "Group":
        """The same Orns, for another `owner`."""
        return self if owner == self.owner else type(self)(self._data, self.rows, owner)

    def everyone(self) -> "Group":
        """All the Orns as they were at the start of the tick, in the order of their rows.

        Examples
        --------
        >>> len(group.where(group.tribe == 0).everyone())
        25
        """
        start = self._data.start
        return Group(start, start.orns.rows_of(), self.owner)

    # Their bodies.

    @property
    def id(self) -> Integers:
        """(n,) each Orn's id, which never changes and is never reused."""
        return self._data.orns.arrays["id"].take(self.rows)

    @property
    def tribe(self) -> Integers:
        """(n,) each Orn's tribe, as a place in `tribe_names`."""
        return self._data.orns.arrays["tribe"].take(self.rows)

    @property
    def position(self) -> Floats:
        """(n, 3) positions, in units. Assign (n, 3) or (3,) to move the Orns at once.

        Examples
        --------
        >>> group.position = group.position + [0, 1, 0]
        """
        return self._data.orns.arrays["position"].take(self.rows, 0)

    @position.setter
    def position(self, value: ArrayLike) -> None:
        self.set(POSITION, self.world.shortest(self._vectors(value, "position")))

    @property
    def velocity(self) -> Floats:
        """(n, 3) velocities, in units/s. Assign (n, 3), (3,) or 0 to set them at once.

        Examples
        --------
        >>> group.velocity = group.velocity / 2
        """
        return self._data.orns.arrays["velocity"].take(self.rows, 0)

    @velocity.setter
    def velocity(self, value: ArrayLike) -> None:
        self.set(VELOCITY, self._vectors(value, "velocity"))

    @property
    def heading(self) -> Floats:
        """(n, 3) unit vectors. Assign any directions to turn and level at once, at the same speed.

        Examples
        --------
        >>> group.heading = [2, 0, 0]
        >>> group.heading[0].tolist()
        [1.0, 0.0, 0.0]
        """
        return self._data.orns.arrays["heading"].take(self.rows, 0)

    @heading.setter
    def heading(self, value: ArrayLike) -> None:
        wished = self._vectors(value, "heading")
        length = np.linalg.norm(wished, axis=1, keepdims=True)
        heading = np.divide(wished, length, out=self.heading, where=length > 0)
        self.set(HEADING, heading)
        self.roll = 0
        self.velocity = heading * np.linalg.norm(self.velocity, axis=1, keepdims=True)

    @property
    def acceleration(self) -> Floats:
        """(n, 3) accelerations in units/s², smoothed over a quarter of a second."""
        return self._data.orns.arrays["acceleration"].take(self.rows, 0)

    @property
    def orientation(self) -> Floats:
        """(n, 4) quaternions x, y, z, w that turn +x to the heading and +y to the body's up."""
        return self.get(ORIENTATION)

    @property
    def roll(self) -> Floats:
        """(n,) degrees to the right from level. Assign to it, and it eases back to the bank.

        Examples
        --------
        >>> group.roll = 30
        >>> round(float(group.roll[0]))
        30
        """
        return np.degrees(orientation.roll_of(self.orientation, self.world.settings.plane))

    @roll.setter
    def roll(self, value: ArrayLike) -> None:
        if np.shape(value) not in ((), (len(self),)) or not np.isfinite(value).all():
            raise InputError(f"roll must be finite numbers of shape ({len(self)},).")
        plane = self.world.settings.plane
        self.set(ORIENTATION, orientation.from_heading(self.heading, plane, np.radians(value)))

    def _vectors(self, value: ArrayLike, name: str) -> np.ndarray:
        """(n, 3) a user's vectors, checked, and laid in the world's plane."""
        vectors = np.asarray(value, float)
        if vectors.shape not in ((), (3,), (len(self), 3)) or not (abs(vectors) < 1e15).all():
            raise InputError(f"{name} must be finite numbers of shape ({len(self)}, 3).")
        return np.broadcast_to(vectors, (len(self), 3)) * self.world.free

    def in_state(self, name: str) -> np.ndarray:
        """(n,) whether each is in the state of its brain that has this `name`.

        Examples
        --------
        >>> bool(group.in_state("flocking").all())
        True
        """
        data = self._data
        return data.model.states_named(name).take(data.orns.state.take(self.rows))

    def trait(self, section: str, key: str) -> np.ndarray:
        """(n,) each Orn's value in force of the setting `key` in the table `section`.

        Examples
        --------
        >>> float(group.trait("motion", "max_speed")[0])
        6.5
        """
        table, index = self._data.traits
        try:
            return table[section][key].take(index.take(self.rows))
        except (ValueError, KeyError):
            known = []
            for name in table.dtype.names:
                known += [f"{name}.{each}" for each in table[name].dtype.names]
            wanted = f"{section}.{key}"
            raise InputError(f'There is no trait "{wanted}". {suggest(wanted, known)}') from None

    # State of your own.

    def get(self, column: Column) -> np.ndarray:
        """(n, *column.shape) the values of a `Column`.

        Examples
        --------
        >>> group.get(Column("fuel", initial=1)).shape
        (25,)
        """
        orns = self._data.orns
        if column.name not in orns.arrays:
            return column.blank(len(self.rows))
        return orns[column].take(self.rows, 0)

    def has(self, column: Column) -> bool:
        """Whether a `Column` has been set for any Orn. If not, it costs nothing to leave it out.

        Examples
        --------
        >>> group.has(Column("fuel"))
        False
        """
        return column.name in self._data.orns.arrays

    def set(self, column: Column, values: ArrayLike) -> None:
        """Give a `Column` (n, *column.shape) `values`, or one for all.

        Examples
        --------
        >>> FUEL = Column("fuel", initial=1)
        >>> group.set(FUEL, group.get(FUEL) - 0.1 * group.dt)
        """
        self._data.orns.writable(column)[self.rows] = values

    def recall(self, name: str, width: int | None = None) -> np.ndarray:
        """The numbers that each Orn keeps under a name. Snapshots hold them.

        Parameters
        ----------
        name : str
            One of the scene's `variables`, or a new name, whose numbers start at 0.
        width : int, optional
            How many numbers each Orn keeps, if more than one. The first use fixes it.

        Returns
        -------
        (n,) or (n, width) floats

        Examples
        --------
        >>> group.recall("goal", 3).shape
        (25, 3)
        """
        column = self._variable(name, () if width is None else (width,))
        orns = self._data.orns
        if column not in orns and not orns.frozen:
            orns.writable(column)  # This declares it, and so fixes its width.
        return self.get(column)

    def remember(self, name: str, values: ArrayLike) -> None:
        """Set what `recall(name)` gives, from (n,) or (n, width) `values`, or one for all.

        Examples
        --------
        >>> group.remember("laps", group.recall("laps") + 1)
        """
        self.set(self._variable(name, np.shape(values)[1:]), values)

    def _variable(self, name: str, shape: tuple[int, ...]) -> Column:
        column_name = f"{VARIABLE.name}/{name}"
        if held := self._data.orns.columns.get(column_name):
            return held
        model = self._data.model
        if name in model.globals:
            fix = "Use group.globals and group.set_global."
            notify_once(f'Warning: recall and remember do not reach the global "{name}". {fix}')
        return model.variables.get(name) or Column(column_name, VARIABLE.dtype, shape)

    # The scene.

    @property
    def time(self) -> float:
        """Simulated seconds since the start."""
        return self._data.time

    @property
    def tick(self) -> int:
        """Ticks since the start."""
        return self._data.state.tick

    @property
    def dt(self) -> float:
        """Seconds in a tick."""
        return self._data.model.dt

    @property
    def event(self) -> str | None:
        """The event that this tick delivers, if any."""
        return self._data.event

    @property
    def tribe_names(self) -> tuple[str, ...]:
        """The name of each tribe, by its number."""
        return self._data.model.tribe_names

    @property
    def sensor_names(self) -> "SensorNames":
        """The scene's sensors, by name."""
        return self._data.model.sensors

    @property
    def globals(self) -> dict[str, float]:
        """A copy of the scene's `globals` as they are now, by name."""
        changed = self._data.state.globals
        return {name: changed.get(name, first) for name, first in self._data.model.globals.items()}

    @property
    def formations(self) -> Mapping[str, Formation]:
        """The scene's `formations` as its timeline now has them, by name."""
        return self._data.model.scene.formations

    @property
    def visitor(self) -> VisitorHead | None:
        """In the Cube or a headset, the visitor's head: its `position`, `velocity` and `radius`."""
        return self._data.start.state.visitor

    @property
    def world(self) -> World:
        """The world's size, edges and obstacles."""
        return self._data.model.world

    # Sensing. All of it reads the state as it was at the start of the tick.

    def sense(self, sensor: str) -> np.ndarray:
        """(n,) readings of the `sensor` with this name, such as "hunger", or of an expression.

        Examples
        --------
        >>> fast = group.where(group.sense("speed") > 4)
        """
        readings = self.reading(sensor)
        return readings if readings.ndim else np.full(len(self), readings)

    def reading(self, sensor: str) -> np.ndarray:
        """As `sense`, but of shape () where the sensor has one number for the whole scene."""
        data = self._data
        reader = data.model.sensors[sensor]
        result = reader.read(self if reader.live else Group(data.start, self.rows, self.owner))
        readings = np.asarray(result)
        if readings.shape not in (self.rows.shape, ()) or readings.dtype.kind not in "biuf":
            fault = "None" if result is None else f"{readings.dtype} of shape {readings.shape}"
            name = type(reader).__name__
            raise InputError(f"The sensor {name} returned {fault}; it must be ({len(self)},).")
        return readings

    def offset_to(self, what: str | Vector | Floats) -> Floats:
        """The way from each Orn to a target, the short way round in a world that wraps.

        Parameters
        ----------
        what : str, (x, y, z) or (n, 3) floats
            A point, one for each Orn, a place, a tribe, or a target such as "food" or "home".

        Returns
        -------
        (n, 3) floats
            In units. Zero for an Orn that has no such target.

        Examples
        --------
        >>> np.allclose(group.offset_to((0, 0, 0)), -group.position)
        True
        """
        if isinstance(what, np.ndarray) and what.ndim > 1:
            return self.world.shortest(self._vectors(what, "A target") - self.position)
        found = self.locate(what)  # type: ignore[arg-type]
        if not len(found.points):
            return np.zeros((len(self), 3), np.float32)
        world, index = self.world, found.index.take(self.rows)
        offsets = world.shortest(found.points.take(index, axis=0) - self.position)
        return offsets * world.free * (index >= 0)[:, None]

    def smell(self, scent: str, points: Floats | None = None) -> Floats:
        """(n,) the level of one of the scene's `scents` at each Orn, or (m,) at (m, 3) `points`.

        Examples
        --------
        >>> on_trail = group.smell("trail") > 0.1  # doctest: +SKIP
        """
        grid, levels = self._data.model.scents, self._data.start.state.scents
        return grid.levels_at(levels, scent, self.position if points is None else points)

    def neighbours(
        self,
        radius: float | None = None,
        nearest: int | None = None,
        tribes: str | Sequence[str] = "own",
    ) -> Neighbours:
        """Find the other Orns near each of these. Give `radius`, `nearest` or both.

        A search that finds more than 50 million pairs is refused.

        Parameters
        ----------
        radius : float, optional
            Count only those within this distance, in units.
        nearest : int, optional
            Count only this many of the nearest.
        tribes : str or list of str
            "own", "mates" (with the tribes that it joins), "others", "all", or tribes' names.

        Returns
        -------
        Neighbours
            Arrays with a row for each pair of an Orn and a neighbour.

        Examples
        --------
        The alignment rule:

        >>> near = group.neighbours(radius=3.0)
        >>> force = near.mean(near.velocity - group.velocity[near.owner])
        """
        return neighbours_of(self._data, self.rows, self.everyone().sense, radius, nearest, tribes)

    # Randomness.

    def random(self, purpose: str) -> np.ndarray:
        """(n,) draws in [0, 1), fixed by the seed, the tick, each id and a `purpose` of your own.

        Examples
        --------
        >>> lucky = group.where(group.random("luck") < 0.1)
        """
        draws = np.empty(len(self))
        fill_uniform(self._data.stream(purpose), self._draw_ids(), draws)
        return draws

    def random_directions(self, purpose: str) -> Floats:
        """(n, 3) unit vectors, drawn as by `random`, and in the plane if the world is flat.

        Examples
        --------
        >>> group.heading = group.random_directions("tumble")
        """
        return rng.directions(self._data.stream(purpose), self._draw_ids(), self.world.flat_axis)

    def _draw_ids(self) -> Integers:
        return self.id

    def stream(self, purpose: str, tick: int | None = None) -> np.uint64:
        """The key of one purpose's draws, in this tick or another, for `base.rng` and kernels."""
        data = self._data
        return rng.key(data.model.seed, purpose, data.state.tick if tick is None else tick)

    # Acting.

    def coast(self) -> None:
        """Apply no steering to them in this tick.

        Examples
        --------
        >>> group.where(group.sense("y") > 5).coast()
        """
        self.set(COASTING, True)

    def send(self, event: str) -> None:
        """Send an `event` to every brain, unless it is already on its way.

        Examples
        --------
        >>> group.send("alarm")
        """
        state = self._data.writable_state()
        if event not in state.events:
            state.events += (str(event),)

    def call(self, loudness: float, carry: float, half_life: float) -> None:
        """Make a sound at each Orn, which the `sound` sensor hears from the next tick.

        Parameters
        ----------
        loudness : float
            The reading beside the caller, at first.
        carry : float
            The distance at which it halves, in units.
        half_life : float
            The time in which it halves, in seconds.

        Examples
        --------
        >>> group.call(loudness=1, carry=6, half_life=0.5)
        """
        state = self._data.writable_state()
        calls = sounds.make_sounds(self.position, loudness, carry, half_life)
        state.calls = np.vstack([state.calls, calls])

    def lay(self, scent: str, amount: ArrayLike) -> None:
        """Leave one of the scene's `scents` where they are: an (n,) `amount`, or one for all.

        Examples
        --------
        >>> group.lay("trail", 2 * group.dt)  # doctest: +SKIP
        """
        state = self._data.writable_state()
        amounts = np.broadcast_to(amount, len(self))
        state.scents = self._data.model.scents.lay(state.scents, scent, self.position, amounts)

    def set_global(self, name: str, value: float) -> None:
        """Give one of the scene's `globals` a new `value`.

        Examples
        --------
        >>> group.set_global("store", group.globals["store"] + len(group))  # doctest: +SKIP
        """
        if name not in self.globals:
            raise InputError(f'There is no global "{name}". {suggest(name, self.globals)}')
        state = self._data.writable_state()
        state.globals = state.globals | {name: float(value)}

    # Coming and going. Each of these takes effect at the end of the tick.

    def spawn(
        self,
        tribe: str | None = None,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        variables: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Have each of them add one new Orn, while `life.max_population` allows.

        Parameters
        ----------
        tribe : str, optional
            The newcomers' tribe. Omitted: each spawner's.
        position, velocity : (n, 3) or (3,) floats, optional
            In units and units/s. Omitted: each spawner's.
        variables : dict, optional
            For any of the scene's variables, "health" or "hunger": (n,) values, or one for all.

        Examples
        --------
        >>> splitting = group.where(group.random("split") < 0.1)
        >>> splitting.spawn(velocity=-splitting.velocity)
        """
        rows = requests.newcomer_rows(
            self._data,
            self.tribe if tribe is None else requests.tribe_number(tribe, self.tribe_names),
            self.position if position is None else self._vectors(position, "position"),
            self.velocity if velocity is None else self._vectors(velocity, "velocity"),
            variables or {},
        )
        rows[:, requests.TURN] = self.id
        at_rest = ~rows[:, requests.HEADING].any(axis=1)
        rows[at_rest, requests.HEADING] = self.heading[at_rest]
        requests.request_newcomers(self._data, rows)

    def remove(self) -> None:
        """Take them out of the simulation.

        Examples
        --------
        >>> group.where(group.sense("age") > 3).remove()
        """
        if len(self):
            self.set(requests.REMOVED, True)

    def convert(self, tribe: str) -> None:
        """Move them into the `tribe` of this name. They keep their ids and variables.

        Examples
        --------
        >>> group.where(group.sense("y") < 0).convert("tribe 2")
        """
        number = requests.tribe_number(tribe, self.tribe_names)
        changing = self.where((self.tribe != number) | (self.get(requests.CONVERTED_TO) >= 0))
        if len(changing):
            changing.set(requests.CONVERTED_TO, number)

    # For compiled behaviours: all N Orns' arrays, with no copying. `rows` picks the group out.

    @property
    def bodies(self) -> Bodies:
        """Everyone's position, velocity, heading, tribe and id. Do not write to them."""
        return self._data.bodies

    @property
    def traits(self) -> TraitRows:
        """Everyone's settings in force."""
        return self._data.traits

    @property
    def trait_table(self) -> TraitTable:
        """The settings of each tribe, and the relations between tribes."""
        return self._data.model.traits

    @property
    def worlds(self) -> np.ndarray:
        """(1,) `world.record` in an array, which a kernel takes in faster than a record."""
        return self._data.model.worlds

    def writable(self, column: Column) -> np.ndarray:
        """(N, *column.shape) everyone's values of a `Column`, to write to in place."""
        return self._data.orns.writable(column)

    def locate(self, target: str | Vector, in_sight: bool = False) -> Targets:
        """The points that a target may mean, and which each Orn attends to. Only read them."""
        return targets.locate(self._data, target, in_sight)

    def neighbour_sums(self) -> Floats:
        """(4, N, 3) everyone's sums for the flock's rules. The next tick overwrites them."""
        return self._data.cached("sums", neighbour_sums)

    def grid(self, width: float) -> Grid:
        """Everyone at the start of the tick, labelled by row, for searches of about `width`."""
        return self._data.start.cached(("grid", width), lambda start: _grid(start, width))

    def tribe_summary(self) -> Floats:
        """(6, tribes, 3) each tribe's centre, velocity and so on, for the flock's rules."""
        return self._data.cached("summary", tribe_summary)

    def once(self, key: object, work: Callable[["Group"], _Result]) -> _Result:
        """`work(everyone)` for the start of the tick, done once however many groups ask."""
        return self._data.start.cached(key, lambda start: work(everyone(start)))

    def by_terrain(self, work: Callable[["Group", Bodies, World], Floats]) -> Floats:
        """(n, 3) `work(group, bodies, world)`, where walkers get the world's flat footprint."""
        data = self._data
        world, bodies = data.model.world, data.bodies
        if not data.model.walking_movers:
            return work(self, bodies, world)
        walks = np.isin(self.trait("motion", "mover"), data.model.walking_movers)
        result = np.empty((len(self), 3), np.float32)
        if not walks.all():
            result[~walks] = work(self.where(~walks), bodies, world)
        if walks.any():
            flat = bodies._replace(position=bodies.position * world.footprint.free)
            result[walks] = work(self.where(walks), flat, world.footprint)
        return result

    # For the inspector.

    @property
    def watched_row(self) -> int:
        """The row of the Orn that is being inspected, in this group or not, or else -1."""
        return self._data.watched_row

    def label_forces(self, parts: dict[str, Floats]) -> None:
        """Have the inspector show the watched Orn's force as these named (3,) parts."""
        self._data.force_parts = parts


class Spawners(Group):
    """Each Orn once for each of its newcomers, with different random draws for each."""

    __slots__ = ()

    @classmethod
    def of(cls, group: Group, counts: Integers) -> "Spawners":
        return cls(group._data, np.repeat(group.rows, counts), group.owner)

    def _draw_ids(self) -> Integers:
        _, eldest, family = np.unique(self.rows, return_index=True, return_inverse=True)
        return self.id * MAX_ORNS + np.arange(len(self)) - eldest[family]

    def points_in(self, place: str, purpose: str) -> Floats:
        """(n, 3) points anywhere in a place."""
        return self.world.within(self.world.places[place], self.stream(purpose), self._draw_ids())


def _grid(data: Data, width: float) -> Grid:
    # They go in by id, so that the order of a sum does not depend on that of the rows.
    rows = data.orns.by_id()
    labels = data.orns.derived("labels by id", lambda: rows.astype(np.int32))
    return sort_into_tubes(data.orns.position.take(rows, 0), labels, width, data.model.world.period)


def everyone(data: Data) -> Group:
    """The group of all the Orns, in the order of their rows."""
    return Group(data, data.orns.rows_of())


def everyone_by_id(data: Data) -> Group:
    """The group of all the Orns, in a frame's order."""
    return Group(data, data.orns.by_id())
