"""One tick's context: the scene's constants, the state, and what has been sensed of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from orndroids.base import rng
from orndroids.base.columns import Column
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Point
from orndroids.jit.records import Bodies, TraitRows
from orndroids.orns.table import Orns
from orndroids.orns.traits import TraitTable
from orndroids.world.scent import ScentGrid
from orndroids.world.sounds import SILENCE
from orndroids.world.space import World

# The state of a simulation that belongs to no one Orn.


_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Finite = Annotated[float, Field(ge=0, lt=1e15)]
_Speed = Annotated[float, Field(gt=-1e15, lt=1e15)]


class VisitorHead(NamedTuple):
    """The head of someone who stands among the Orns, and the radius that they keep clear."""

    position: Point
    radius: _Finite
    last_position: Point  # at the end of the last tick
    velocity: tuple[_Speed, _Speed, _Speed] = (0.0, 0.0, 0.0)  # smoothed


@dataclass
class GlobalState:
    """A snapshot stores these fields, and checks a file's against their types.

    Ticks share the values, so a field is replaced and never changed in place.
    """

    tick: _Count = 0
    time_base: tuple[_Count, _Finite] = (0, 0.0)  # The tick and time when the rate was last set.
    scatters: _Count = 0
    nearest_guess: Annotated[_Finite, Field(gt=0)] = 2.0  # How far off most k-th nearest lie.
    events: tuple[str, ...] = ()  # Delivered one to a tick.
    cursor: Point | None = None
    cursor_mode: Literal["idle", "lure", "threat"] = "idle"
    visitor: VisitorHead | None = None
    globals: dict[str, float] = field(default_factory=dict)  # Those changed since the start.
    sounds: np.ndarray = field(default_factory=lambda: SILENCE)
    calls: np.ndarray = field(default_factory=lambda: SILENCE)  # Heard from the next tick.
    ripe_at: np.ndarray = field(default_factory=lambda: np.zeros(0))  # A time for each morsel.
    scents: np.ndarray = field(default_factory=lambda: np.zeros(0))  # (scents, x, y, z) levels

    def time(self, dt: float) -> float:
        """Simulated seconds since the start, if ticks are now `dt` long."""
        return self.time_base[1] + (self.tick - self.time_base[0]) * dt

    def copy(self) -> "GlobalState":
        return GlobalState(**vars(self))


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
