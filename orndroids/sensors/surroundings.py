"""The environment as Orns sense it during one tick. Each sense is worked out when first asked."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from orndroids.core import rng
from orndroids.core.frame import Floats, Vector
from orndroids.core.orns import Orns
from orndroids.kernels import tribes
from orndroids.kernels.flocking import RULES
from orndroids.kernels.neighbours import WHOLE_TRIBE
from orndroids.sensors import sight, sounds
from orndroids.sensors.neighbours import NeighbourPass
from orndroids.sensors.sight import Sighting
from orndroids.world import Light, World

Relation = Literal["avoid", "chase", "flee", "ignore"]
Landmark = Literal["food", "threat", "prey", "mate", "sound", "light", "home"]


@dataclass
class Circumstances:
    """All that changes in a simulation, apart from the Orns' columns."""

    tick: int = 0
    time_base: tuple[int, float] = (0, 0.0)  # The tick and time when the tick rate was last set.
    scatters: int = 0
    nearest_guess: float = 2.0
    events: list[str] = field(default_factory=list)  # Delivered one to a tick.
    hand: tuple[Vector, bool] | None = None  # Where the cursor is, and whether it threatens.
    sounds: np.ndarray = field(default_factory=lambda: sounds.SILENCE)
    calls: np.ndarray = field(default_factory=lambda: sounds.SILENCE)  # Heard from the next tick.
    ripe_at: np.ndarray = field(default_factory=lambda: np.zeros(0))  # A time for each morsel.


@dataclass
class Surroundings:
    """One scene's fixed facts, its Orns and circumstances, and this tick's sensings."""

    orns: Orns
    now: Circumstances
    world: World
    seed: int
    dt: float
    table: np.ndarray  # A record of traits for each tribe.
    relations: np.ndarray  # (tribes, tribes) of Relation: how the row's treats the column's.
    homes: Floats
    lights: tuple[Light, ...]
    food: Floats

    def __post_init__(self) -> None:
        self.everyone = tuple(range(len(self.table)))
        self.avoids = np.isin(self.relations, ("avoid", "flee"))
        np.fill_diagonal(self.avoids, False)
        self.neighbours = NeighbourPass(self.table, self.avoids, self.world)
        self.event: str | None = None
        self.watched_row = -1
        self.rule_forces = np.zeros((len(RULES), 3), np.float32)  # Of the watched row.
        self._sensed: dict[Any, Any] = {}
        self._needs_summary = any(
            (self.table[name]["enabled"] & (self.table[name]["neighbourhood"] == WHOLE_TRIBE)).any()
            for name in ("cohesion", "alignment")
        ) or any(self.table[name]["enabled"].any() for name in ("territory", "roving"))

    @property
    def time(self) -> float:
        tick, time = self.now.time_base
        return time + (self.now.tick - tick) * self.dt

    def stream(self, purpose: str) -> np.uint64:
        """The key of this tick's random draws for one purpose."""
        return rng.key(self.seed, purpose, self.now.tick)

    def forget(self) -> None:
        """Drop what was sensed, since the Orns have moved or changed rows."""
        self._sensed.clear()

    def once(self, name: object, work: Callable[[], Any]) -> Any:
        """The result of `work`, which is done at most once until the next `forget`."""
        if name not in self._sensed:
            self._sensed[name] = work()
        return self._sensed[name]

    def neighbour_sums(self) -> Floats:
        return self.once("sums", self._sum_neighbours)

    def tribe_summary(self) -> Floats:
        return self.once("summary", self._summarise)

    def sighting(self, what: Landmark) -> Sighting:
        return self.once(("sighting", what), lambda: self._find(what))

    def _sum_neighbours(self) -> Floats:
        stream, guess = self.stream("same spot"), self.now.nearest_guess
        sums, self.now.nearest_guess = self.neighbours.run(self.orns, stream, guess)
        return sums

    def _summarise(self) -> Floats:
        count, orns = len(self.table), self.orns
        summary = np.zeros((6, count, 3), np.float32)
        if self._needs_summary:
            tribes.summarise(
                *(orns.position, orns.velocity, orns.tribe, self.table, self.avoids),
                *(self.world.record, self.time, rng.key(self.seed, "roving", self.now.scatters)),
                *(np.zeros((count, 7)), summary),
            )
        return summary

    def _find(self, what: Landmark) -> Sighting:
        orns, world = self.orns, self.world
        match what:
            case "home":
                offsets = world.shortest(self.homes[orns.tribe] - orns.position) * world.free
                distance = np.linalg.norm(offsets, axis=1)
                return Sighting(self.homes, 0 * self.homes, orns.tribe, distance)
            case "sound":
                return sight.receive(orns, world, self.now.sounds, shaded=False)
            case "light":
                lamps = [(*lamp.position, lamp.brightness, lamp.carry) for lamp in self.lights]
                return sight.receive(orns, world, np.reshape(lamps, (-1, 5)), shaded=True)
            case "food":
                search = orns.rows_of(self.everyone), np.flatnonzero(self.now.ripe_at <= self.time)
                return sight.look(orns, self.table, world, [search], self.food)
            case "mate":
                sought = np.eye(len(self.table), dtype=bool)
            case _:
                sought = self.relations == ("flee" if what == "threat" else "chase")
        lookers = defaultdict(list)
        for tribe in np.flatnonzero(sought.any(axis=1)).tolist():
            lookers[tuple(np.flatnonzero(sought[tribe]).tolist())].append(tribe)
        searches = [(orns.rows_of(tuple(who)), orns.rows_of(whom)) for whom, who in lookers.items()]
        return sight.look(orns, self.table, world, searches)
