"""One tick's context: the scene's constants, the state, and what has been sensed of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any, Literal

import numpy as np

from orndroids.core import rng
from orndroids.core.columns import Column
from orndroids.core.frame import Floats, Integers
from orndroids.core.orns import Orns
from orndroids.kernels.arguments import Bodies, TraitRows
from orndroids.tick.state import GlobalState
from orndroids.tick.traits import TraitTable
from orndroids.world.scent import ScentGrid
from orndroids.world.space import World

_BODIES = itemgetter(*Bodies._fields)
Relation = Literal["avoid", "chase", "flee", "ignore", "join"]


@dataclass(frozen=True)
class Constants:
    """What follows from a scene, for the ticks that fly it."""

    world: World
    seed: int
    dt: float
    traits: TraitTable
    tribe_names: tuple[str, ...]
    state_names: tuple[str, ...]
    name_of_state: Integers  # For each number in the state column, its place in `state_names`.
    homes: Floats  # (tribes, 3)
    lights: np.ndarray  # rows of x, y, z, brightness and carry
    food: Floats  # (morsels, 3)
    scents: ScentGrid
    walking_movers: tuple[int, ...]  # As the traits number them.
    variables: Mapping[str, Column]
    globals: Mapping[str, float]  # As they start.
    sensors: Mapping[str, Any]  # A Sensor for each name.


class Tick:
    """The state as it is, beside the state as it was at the `start`, which is what is sensed.

    Between ticks the state is frozen, and is its own start. `begin` gives a copy to change, which
    can be thrown away if the tick fails.
    """

    def __init__(
        self, constants: Constants, orns: Orns, state: GlobalState, start: "Tick | None" = None
    ) -> None:
        self.constants, self.orns, self.state, self._start = constants, orns, state, start
        self.world = constants.world
        self.event: str | None = state.events[0] if state.events and start is None else None
        self.time = state.time(constants.dt)
        self.trait_table = constants.traits.at(self.time)  # The tribes' traits at this time.
        self.watched_row = -1
        self.force_parts: dict[str, Floats] = {}  # Of the last force on the watched row.
        self._traits: TraitRows | None = None
        self._cache: dict[Any, Any] = {}

    @property
    def start(self) -> "Tick":
        return self._start or self

    def under(self, constants: Constants) -> "Tick":
        """The same state at the same time, in another scene."""
        state = self.state
        if constants.dt != self.constants.dt:
            state = replace(state, time_base=(state.tick, self.time))
        return Tick(constants, self.orns, state)

    def begin(self) -> "Tick":
        return Tick(self.constants, self.orns.fork(), self.state.copy(), self)

    def finish(self) -> "Tick":
        return Tick(self.constants, self.orns.freeze(), self.state)

    def changing(self) -> GlobalState:
        """The global state, to assign to."""
        self.orns.check_unfrozen()
        return self.state

    def sense_again(self) -> None:
        """Take the state as it is for the start, since Orns have come, gone or changed rows."""
        self._start = Tick(self.constants, self.orns, self.state.copy())
        self._start.event, self.orns = self.event, self.orns.fork()
        self._cache.clear()
        self.traits_changed()

    def cached(self, key: object, work: Callable[["Tick"], Any]) -> Any:
        """The result of `work(self)`, which is done at most once."""
        if key not in self._cache:
            self._cache[key] = work(self)
        return self._cache[key]

    def stream(self, purpose: str) -> np.uint64:
        """The key of this tick's random draws for one purpose."""
        return rng.key(self.constants.seed, purpose, self.state.tick)

    @property
    def bodies(self) -> Bodies:
        return tuple.__new__(Bodies, _BODIES(self.orns.arrays))

    @property
    def traits(self) -> TraitRows:
        """Each Orn's traits at this time."""
        if self._traits is None:
            self._traits = self.trait_table.for_orns(self.orns)
        return self._traits

    def traits_changed(self) -> None:
        """Call this when Orns have changed their states, or come or gone."""
        self._traits = None
