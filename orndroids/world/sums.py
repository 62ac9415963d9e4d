"""The sums over neighbours that the flock's rules need: what each rule reaches, and the search."""

import numpy as np

from orndroids.core.frame import Floats
from orndroids.core.settings import MIN_LENGTH
from orndroids.kernels import sums
from orndroids.kernels.arguments import Bodies, Records
from orndroids.kernels.clusters import room_for
from orndroids.kernels.grid import Grid, sort_into_tubes
from orndroids.kernels.simd import LANES
from orndroids.kernels.sums import APART, DODGE, FLOW, NEAREST, OFFSET, RADIUS, WHOLE_TRIBE
from orndroids.kernels.threads import parallel_for
from orndroids.world.space import World

_SAMPLE = 256  # Orns that stand for all in choosing the width of the grid's tubes.


class NeighbourSums:
    """The neighbour pass for a table of traits. `avoids` and `joins` are (tribes, tribes)."""

    def __init__(self, table: Records, avoids: np.ndarray, joins: np.ndarray, world: World) -> None:
        self._world, self._sums = world, np.empty((4, 0, 3), np.float32)
        lists = np.array([~avoids.T & ~np.eye(len(avoids), dtype=bool), joins.T])
        self._listed = np.argsort(~lists, axis=2, kind="stable").astype(np.float32)
        self._counts = np.vstack([lists.sum(axis=2), np.zeros(len(avoids))]).astype(np.float32)
        self._mates = joins + np.eye(len(joins), dtype=int) if joins.any() else None
        self._rules = rules = _rules(table)
        self._radii = np.sqrt(rules[:, sums.REACH].max(axis=0)).clip(MIN_LENGTH)
        self._widest, self.by_rank = float(self._radii.max()), bool(rules[:, sums.RANK].any())
        self._all_alike = self._radii.min() == self._widest
        used = (rules[:, sums.REACH] > 0) | (rules[:, sums.RANK] > 0)
        special = (rules[:, sums.COSINE] > -2) | (rules[:, sums.UNIT] + rules[:, sums.INNER] > 0)
        self._local = bool(used[[OFFSET, FLOW]].any()) or None
        self._extras = bool(joins.any() or special[:DODGE][used[:DODGE]].any()) or None

    def grid(self, bodies: Bodies, index: np.ndarray, guess: float) -> Grid:
        """Tubes that suit nearly everyone, so that a few far-sighted Orns slow nobody down."""
        width = self._widest if self._all_alike else _usual(self._radii.take(_sample(index)))
        velocity = bodies.velocity if self._local else None
        width = max(width, guess) if self.by_rank else width
        return sort_into_tubes(bodies.position, bodies.tribe, width, self._world.period, velocity)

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
        if self._sums.shape[1] != len(index):  # A fresh array each tick would cost page faults.
            self._sums = np.empty((4, len(index), 3), np.float32)
        grid, counts = self.grid(bodies, index, guess), self._counts
        if self.by_rank:
            counts = counts.copy()
            counts[2] = (members if self._mates is None else self._mates @ members) - 1
        search = sums.Search(self._rules, index, self._listed, counts)
        shared = grid, bodies, search, self._world.record, stream, guess, last_reach, self._sums

        def sum_chunk(start: int, stop: int) -> None:
            best = np.empty(sums.MAX_NEAREST * LANES, np.float32) if self.by_rank else None
            sums.sum_neighbours(
                start, stop, room_for(grid), best, self._local, self._extras, *shared
            )

        parallel_for(sum_chunk, len(index), grain=1024, chunks=5)
        if self.by_rank:
            guess = max(1.2 * _usual(_sample(last_reach)), MIN_LENGTH)
        return self._sums, guess


def _rules(table: Records) -> Floats:
    """(4, 6, rows) what the pass reads of each rule. One that needs no neighbours reaches -1."""
    rules = np.zeros((4, 6, len(table)), np.float32)
    for place, name in ((OFFSET, "cohesion"), (FLOW, "alignment"), (APART, "separation")):
        rule, into = table[name], rules[place]
        kind = np.where(rule["enabled"], rule["neighbourhood"], -1)
        narrowed = (kind == RADIUS) & (rule["field_of_view"] < 360)
        if place == APART:
            kind[kind == WHOLE_TRIBE] = RADIUS  # Beyond that, nobody pushes.
        else:
            into[sums.INNER] = rule["inner_radius"] ** 2
        into[sums.REACH] = np.where(kind == RADIUS, rule["radius"] ** 2, -1)
        into[sums.RANK] = rule["nearest"] * (kind == NEAREST)
        into[sums.COSINE] = np.where(narrowed, np.cos(np.radians(rule["field_of_view"]) / 2), -2)
        into[sums.UNIT] = rule["normalise"]
    rules[DODGE, sums.REACH] = table["dodge"]["radius"] ** 2 * table["dodge"]["enabled"]
    rules[FLOW, sums.OWN] = table["alignment"]["include_self"]
    rules[APART, sums.OWN] = table["separation"]["radius"]
    rules[DODGE, sums.OWN] = table["separation"]["enabled"] == 0
    return rules


def _sample(column: np.ndarray) -> np.ndarray:
    return column[:: len(column) // _SAMPLE + 1]


def _usual(lengths: np.ndarray) -> float:
    return float(np.sort(lengths)[len(lengths) * 9 // 10])
