"""Running the neighbour pass: how far to search, and searching wider for those who need it."""

from typing import Any

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.orns import Orns
from orndroids.core.settings import MIN_LENGTH
from orndroids.kernels.grid import sort_into_tubes
from orndroids.kernels.neighbours import (
    MAX_NEAREST,
    NEAREST,
    RADIUS,
    WHOLE_TRIBE,
    sum_neighbours,
)
from orndroids.kernels.threads import share
from orndroids.world import World

_NEEDS = np.dtype([("radius", "f4"), ("widest", "f4"), ("nearest", "i4"), ("ignores", "i4")])
_WIDER = 2.0
_WORTH_TWO_SEARCHES = 2000  # Orns.
_AIMED_MISSES = 0.04  # The share of Orns that a well-sized first search leaves for the second.


class NeighbourPass:
    """The sums over neighbours that the rules of `table` call for."""

    def __init__(self, table: np.ndarray, avoids: np.ndarray, world: World) -> None:
        self._table, self._world = table, world
        ignores = ~avoids & ~np.eye(len(table), dtype=bool)
        self._ignored = np.argsort(~ignores, axis=1, kind="stable").astype(np.float32)
        self._needs = np.zeros(len(table), _NEEDS)
        self._needs["ignores"] = ignores.sum(axis=1)
        self._sums = np.zeros((4, 0, 3), np.float32)
        self._hints = np.zeros(0, np.float32)
        self.refresh()

    def refresh(self) -> None:
        """Follow a change to the table's radii."""
        dodge = self._table["dodge"]
        radius, nearest = np.zeros(len(dodge)), np.zeros(len(dodge), int)
        self._needs_extras = False
        self._local: bool | None = None
        for name in ("cohesion", "separation", "alignment"):
            rule = self._table[name]
            kind = np.where(rule["enabled"], rule["neighbourhood"], -1)
            inner: Any = 0
            if name == "separation":
                kind[kind == WHOLE_TRIBE] = RADIUS  # Beyond that, nobody pushes.
            else:
                inner = rule["inner_radius"]
                self._local = True if (kind > WHOLE_TRIBE).any() else self._local
            special = (rule["field_of_view"] < 360) | (rule["normalise"] != 0) | (inner > 0)
            self._needs_extras |= bool(special[kind > WHOLE_TRIBE].any())
            radius = np.maximum(radius, rule["radius"] * (kind == RADIUS))
            nearest = np.maximum(nearest, rule["nearest"] * (kind == NEAREST))
        self._needs["radius"] = radius
        self._needs["widest"] = np.maximum(radius, dodge["radius"] * dodge["enabled"]).clip(
            MIN_LENGTH
        )
        self._nearest = nearest if nearest.any() else None
        self._widest = float(self._needs["widest"].max())

    def usual_radius(self, orns: Orns) -> float:
        """A radius that serves nearly everyone, so that a few far-sighted Orns slow nobody down."""
        if len(orns) < _WORTH_TWO_SEARCHES:
            return self._widest
        radii, counts = self._needs["widest"], orns.counts(len(self._table))
        return float(np.quantile(radii, 0.95, weights=counts, method="inverted_cdf"))

    def run(self, orns: Orns, stream: np.uint64, guess: float) -> tuple[Floats, float]:
        """The (4, N, 3) sums, and a better `guess` at how far away the k nearest lie."""
        if len(self._hints) != len(orns):
            self._sums = np.zeros((4, len(orns), 3), np.float32)
            self._hints = np.zeros(len(orns), np.float32)
        pending, radius = np.ones(len(orns), bool), self.usual_radius(orns)
        if self._nearest is not None:
            self._needs["nearest"] = np.clip(orns.counts(len(self._table)) - 1, 0, self._nearest)
            radius = guess = max(guess, radius)
        self._search(orns, radius, stream, pending)
        misses = np.count_nonzero(pending) / len(orns)
        while misses and pending.any():
            radius = self._widest if self._nearest is None else radius * _WIDER
            self._search(orns, radius, stream, pending)
        if self._nearest is not None:
            guess *= max((misses / _AIMED_MISSES) ** 0.1, 0.8)
        return self._sums, guess

    def _search(self, orns: Orns, radius: float, stream: np.uint64, pending: np.ndarray) -> None:
        grid = sort_into_tubes(orns.position, radius, self._world.period)
        columns = orns.position, orns.velocity, orns.heading, orns.tribe, orns.id
        rules = self._table, self._needs, self._ignored, self._world.record
        extras = grid.layout if self._needs_extras or grid.layout["fold"] else None
        arguments = extras, *grid, *columns, *rules, stream, self._hints, pending, self._sums

        def sum_share(start: int, stop: int) -> None:
            best = None if self._nearest is None else np.zeros(MAX_NEAREST + 1, np.float32)
            sum_neighbours(start, stop, *grid.scratch(self._local), best, self._local, *arguments)

        share(sum_share, len(orns), grain=1024, turns=12)
