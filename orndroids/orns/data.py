"""Data: all that changes as a simulation runs. What never changes is in its Model."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from orndroids.base import rng
from orndroids.base.columns import STATE
from orndroids.base.frame import Floats, Integers
from orndroids.base.settings import Point
from orndroids.flock.grid import GridScratch
from orndroids.flock.sums import SumsScratch
from orndroids.jit.records import Bodies, TraitRows
from orndroids.orns.table import Orns
from orndroids.orns.traits import IndividualTraits
from orndroids.world.sounds import SILENCE

if TYPE_CHECKING:
    from orndroids.simulation.model import Model

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Finite = Annotated[float, Field(ge=0, lt=1e15)]
_Speed = Annotated[float, Field(gt=-1e15, lt=1e15)]
_body_arrays = itemgetter(*Bodies._fields)
NO_NEWCOMERS = np.zeros((0, 0))


class Data:
    """The state of a simulation at one tick, with what has been sensed of it.

    Between ticks it is frozen, so frames and snapshots can share its arrays. To change it, take a
    `copy`, change that, and `freeze` it. If anything fails on the way, the original is still whole.
    """

    __slots__ = (
        "_cache",
        "_start",
        "_traits",
        "event",
        "force_parts",
        "model",
        "orns",
        "scratch",
        "state",
        "time",
        "watched_row",
    )

    time: float  # In seconds.
    force_parts: dict[str, Floats]  # The named parts of the last force on the watched Orn.

    def __init__(
        self,
        model: "Model",
        orns: Orns,
        state: "GlobalState",
        scratch: "Scratch",
        start: "Data | None" = None,
    ) -> None:
        self.model = model
        self.orns = orns  # A row for each Orn.
        self.state = state  # All that belongs to no one Orn.
        self.scratch = scratch
        self.time = start.time if start else state.time(model.dt)
        self.event = state.events[0] if state.events and not start else None
        self.watched_row = -1
        self._start = start
        self._traits: TraitRows | None = None
        self._cache: dict[Any, Any] = {}

    @property
    def start(self) -> "Data":
        """The frozen data that this is a copy of, which is what Orns sense. Or else itself."""
        return self._start or self

    def copy(self) -> "Data":
        """A copy to change. It shares each array until that is first written to."""
        return Data(self.model, self.orns.fork(), self.state.copy(), self.scratch, self)

    def freeze(self) -> "Data":
        """Finish changing it, and forget what was sensed. From now on it can only be read."""
        state = self.state
        self.orns.freeze()
        self.time = state.time(self.model.dt)
        self.event = state.events[0] if state.events else None
        self.watched_row = -1
        self._start = self._traits = None
        self._cache = {}
        return self

    def with_model(self, model: "Model") -> "Data":
        """The same frozen state at the same time, under another model."""
        state = self.state
        if model.dt != self.model.dt:
            state = replace(state, time_base=(state.tick, self.time))
        return Data(model, self.orns, state, self.scratch)

    def writable_state(self) -> "GlobalState":
        self.orns.check_unfrozen()
        return self.state

    def sense_again(self) -> None:
        """Make the present state the `start`, after Orns have come, gone or changed rows."""
        self._start = Data(self.model, self.orns, self.state.copy(), self.scratch)
        self._start.event = self.event
        self.orns = self.orns.fork()
        self._cache.clear()
        self.traits_changed()

    def cached(self, key: object, work: Callable[["Data"], Any]) -> Any:
        """The result of `work(self)`, which is done at most once."""
        cache = self._cache
        if key not in cache:
            cache[key] = work(self)
        return cache[key]

    def stream(self, purpose: str) -> np.uint64:
        """The key of this tick's random draws for one purpose."""
        return rng.key(self.model.seed, purpose, self.state.tick)

    @property
    def bodies(self) -> Bodies:
        # This skips the named tuple's own constructor, which is slow Python.
        return tuple.__new__(Bodies, _body_arrays(self.orns.arrays))

    @property
    def traits(self) -> TraitRows:
        """Each Orn's settings in force."""
        if self._traits is None:
            self._traits = self.model.traits.for_orns(self.orns, self.scratch.individual_traits)
        return self._traits

    def traits_changed(self) -> None:
        """Call this when Orns have changed their states, or come or gone."""
        self._traits = None

    def rows_by_state(self) -> dict[int, Integers]:
        """The rows of the Orns in each state that has any, by the state's number."""
        states, scratch = self.orns.state, self.scratch
        if states is scratch.grouped_states:
            return scratch.rows_by_state
        occupied = np.bincount(states + 1).nonzero()[0] - 1
        rows = {number: (states == number).nonzero()[0] for number in occupied.tolist()}
        if self.orns.is_shared(STATE):  # Nobody writes to a shared array, so the rows stay right.
            scratch.grouped_states, scratch.rows_by_state = states, rows
        return rows


class Scratch:
    """Working memory that is kept from tick to tick. It saves time and changes no result.

    No frame or snapshot holds any of it.
    """

    def __init__(self) -> None:
        self.sums = SumsScratch()
        self.individual_traits = IndividualTraits()
        self.grouped_states: Integers | None = None  # The column that `rows_by_state` is of.
        self.rows_by_state: dict[int, Integers] = {}
        self.contacts_grid = GridScratch()
        self._arrays: dict[str, np.ndarray] = {}

    def array(self, name: str, shape: tuple[int, ...], dtype: type = np.float32) -> np.ndarray:
        """An array to fill, which is the same as last time unless its shape has changed."""
        if name not in self._arrays or self._arrays[name].shape != shape:
            self._arrays[name] = np.empty(shape, dtype)
        return self._arrays[name]


class VisitorHead(NamedTuple):
    """The head of someone who stands among the Orns, and the radius that they keep clear."""

    position: Point
    radius: _Finite
    last_position: Point  # at the end of the last tick
    velocity: tuple[_Speed, _Speed, _Speed] = (0.0, 0.0, 0.0)  # smoothed


@dataclass
class GlobalState:
    """The part of the data that belongs to no one Orn.

    A snapshot stores these fields, and checks a file's against their types. Copies share the
    values, so a field is replaced and never changed in place.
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
    newcomers: np.ndarray = field(default_factory=lambda: NO_NEWCOMERS)  # See requests.py.

    def time(self, dt: float) -> float:
        """Simulated seconds since the start, if ticks are now `dt` long."""
        base_tick, base_time = self.time_base
        return base_time + (self.tick - base_tick) * dt

    def copy(self) -> "GlobalState":
        twin = object.__new__(GlobalState)
        twin.__dict__ = self.__dict__.copy()
        return twin
