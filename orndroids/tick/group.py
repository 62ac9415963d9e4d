"""What every behaviour, sensor, action, mover and state is handed, built in or not."""

from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from orndroids.core import rng
from orndroids.core.columns import Column
from orndroids.core.errors import InputError, suggest
from orndroids.core.frame import Floats, Vector
from orndroids.core.settings import MAX_LENGTH, MIN_LENGTH
from orndroids.kernels.arguments import Targets
from orndroids.tick import summaries, targets
from orndroids.tick.state import VisitorHead
from orndroids.tick.view import RowView
from orndroids.world import sounds
from orndroids.world.neighbours import Neighbours, find_neighbours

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
        return self._tick.cached("sums", summaries.neighbour_sums)

    def tribe_summary(self) -> Floats:
        """(6, tribes, 3) each tribe's centre, velocity and so on, for the flock's rules."""
        return self._tick.cached("summary", summaries.tribe_summary)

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
