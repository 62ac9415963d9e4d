"""Running the neighbour pass: how far to search, and searching wider for those who need it."""

import numpy as np

from orndroids.frame import Floats
from orndroids.kernels.grid import sort_into_tubes
from orndroids.kernels.neighbours import (
    MAX_NEAREST,
    NEAREST,
    RADIUS,
    WHOLE_TRIBE,
    sum_neighbours,
)
from orndroids.kernels.threads import share
from orndroids.orns import Orns
from orndroids.settings import MIN_LENGTH
from orndroids.world import World

_NEEDS = np.dtype([("radius", "f4"), ("nearest", "i4"), ("ignores", "i4")])
_WIDER = 2.0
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
        self.refresh()

    def refresh(self) -> None:
        """Follow a change to the table's radii."""
        dodge = self._table["dodge"]
        radius, nearest = np.zeros(len(dodge)), np.zeros(len(dodge), int)
        self._needs_extras = False
        for name in ("cohesion", "separation", "alignment"):
            rule = self._table[name]
            inner = 0 if name == "separation" else rule["inner_radius"]
            special = (rule["field_of_view"] < 360) | (rule["normalise"] != 0) | (inner > 0)
            self._needs_extras |= bool(special.any())
            kind = np.where(rule["enabled"], rule["neighbourhood"], -1)
            by_radius = (kind == RADIUS) | ((kind == WHOLE_TRIBE) & (name == "separation"))
            radius = np.maximum(radius, rule["radius"] * by_radius)
            nearest = np.maximum(nearest, rule["nearest"] * (kind == NEAREST))
        self._needs["radius"] = radius
        self._nearest = nearest if nearest.any() else None
        self.radius = float(
            max(radius.max(), (dodge["radius"] * dodge["enabled"]).max(), MIN_LENGTH)
        )

    def run(self, orns: Orns, stream: np.uint64, guess: float) -> tuple[Floats, float]:
        """The (4, N, 3) sums, and a better `guess` at how far away the k nearest lie."""
        if self._sums.shape[1] != len(orns):
            self._sums = np.zeros((4, len(orns), 3), np.float32)
        pending = np.ones(len(orns), bool)
        if self._nearest is None:
            self._search(orns, self.radius, stream, pending)
            return self._sums, guess

        mates = np.bincount(orns.tribe, minlength=len(self._table)) - 1
        self._needs["nearest"] = np.clip(mates, 0, self._nearest)
        radius = guess = max(guess, self.radius)
        self._search(orns, radius, stream, pending)
        misses = np.count_nonzero(pending) / len(orns)
        while pending.any():
            radius *= _WIDER
            self._search(orns, radius, stream, pending)
        return self._sums, guess * max((misses / _AIMED_MISSES) ** 0.1, 0.8)

    def _search(self, orns: Orns, radius: float, stream: np.uint64, pending: np.ndarray) -> None:
        grid = sort_into_tubes(orns.position, radius, self._world.period)
        columns = orns.position, orns.velocity, orns.heading, orns.tribe, orns.id
        rules = self._table, self._needs, self._ignored, self._world.record
        extras = grid.layout if self._needs_extras or grid.layout["fold"] else None
        arguments = extras, *grid, *columns, *rules, stream, pending, self._sums

        def sum_share(start: int, stop: int) -> None:
            best = None if self._nearest is None else np.zeros(MAX_NEAREST + 1, np.float32)
            sum_neighbours(start, stop, *grid.scratch(), best, *arguments)

        share(sum_share, len(orns), grain=1024)
