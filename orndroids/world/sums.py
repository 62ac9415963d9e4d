"""The sums over neighbours that the flock's rules need: how far to search, and for whom again."""

from typing import Any

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import MIN_LENGTH
from orndroids.kernels.arguments import Bodies, Records, TraitRows
from orndroids.kernels.grid import sort_into_tubes
from orndroids.kernels.sums import (
    MAX_NEAREST,
    NEAREST,
    RADIUS,
    WHOLE_TRIBE,
    Progress,
    Search,
    sum_neighbours,
)
from orndroids.kernels.threads import parallel_for
from orndroids.world.space import World

_NEEDS = np.dtype([("radius", "f4"), ("widest", "f4"), ("nearest", "i4")])
_WIDER = 2.0
_WORTH_TWO_SEARCHES = 2000  # Orns.
_AIMED_MISSES = 0.04  # The share of Orns that a well-sized first search leaves for the second.


class NeighbourSums:
    """The neighbour pass for a table of traits. `avoids` and `joins` are (tribes, tribes)."""

    def __init__(self, table: Records, avoids: np.ndarray, joins: np.ndarray, world: World) -> None:
        self._table, self._world = table, world
        self._sums = np.empty((4, 0, 3), np.float32)
        lists = np.array([~avoids & ~np.eye(len(avoids), dtype=bool), joins])
        self._listed = np.argsort(~lists, axis=2, kind="stable").astype(np.float32)
        self._counts = np.vstack([lists.sum(axis=2), np.zeros(len(avoids), int)])
        self._mates = joins + np.eye(len(joins), dtype=int) if joins.any() else None
        radius, nearest = np.zeros(len(table)), np.zeros(len(table), int)
        self._needs_extras = self._mates is not None
        self._local: bool | None = None
        for name in ("cohesion", "separation", "alignment"):
            rule = table[name]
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
        widest = np.maximum(radius, table["dodge"]["radius"] * table["dodge"]["enabled"])
        self._needs = np.rec.fromarrays([radius, widest.clip(MIN_LENGTH), nearest], _NEEDS).view(
            _NEEDS, np.ndarray
        )
        self._widest, self.by_rank = float(self._needs["widest"].max()), bool(nearest.any())
        self._all_alike = self._needs["widest"].min() == self._widest

    def usual_radius(self, index: np.ndarray) -> float:
        """A radius that serves nearly everyone, so that a few far-sighted Orns slow nobody down.

        `index` is each Orn's row of the table.
        """
        radii = self._needs["widest"]
        if self._all_alike or len(index) < _WORTH_TWO_SEARCHES:
            return self._widest
        counts = np.bincount(index, minlength=len(radii))
        return float(np.quantile(radii, 0.95, weights=counts, method="inverted_cdf"))

    def run(
        self,
        bodies: Bodies,
        index: np.ndarray,
        members: np.ndarray,
        stream: np.uint64,
        last_reach: Floats,
        guess: float,
    ) -> tuple[Floats, float]:
        """The (4, N, 3) sums, and a better `guess` at how far away the k nearest lie.

        `index` is each Orn's row of the table, and `members` is each tribe's count.
        """
        count, radius = len(index), self.usual_radius(index)
        if self._sums.shape[1] != count:  # A fresh array each tick would cost page faults.
            self._sums = np.empty((4, count, 3), np.float32)
        progress = Progress(self._sums, np.zeros(count, bool), last_reach)
        search = Search(self._needs, self._listed, self._counts.copy())
        search.counts[2] = members if self._mates is None else self._mates @ members
        shared = bodies, TraitRows(self._table, index), search, self._world.record, stream, progress
        if self.by_rank:
            radius = guess = max(guess, radius)
        self._search(bodies.position, radius, shared)
        misses = (count - np.count_nonzero(progress.served)) / count
        while misses and not progress.served.all():
            radius = radius * _WIDER if self.by_rank else self._widest
            self._search(bodies.position, radius, shared)
        if self.by_rank:
            guess *= max((misses / _AIMED_MISSES) ** 0.1, 0.8)
        return progress.sums, guess

    def _search(self, position: Floats, radius: float, shared: tuple) -> None:
        grid = sort_into_tubes(position, radius, self._world.period)
        extras = (
            grid.layout
            if self._needs_extras or (self._world.period and grid.layout["wrap_each"])
            else None
        )

        def sum_chunk(start: int, stop: int) -> None:
            best = np.zeros(MAX_NEAREST + 1, np.float32) if self.by_rank else None
            scratch = grid.scratch(self._local)
            sum_neighbours(start, stop, scratch, best, self._local, extras, grid, *shared)

        parallel_for(sum_chunk, len(position), grain=1024, chunks=12)
