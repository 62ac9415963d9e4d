"""The last half minute of a flight, for rewinding."""

import math
from collections import deque

from orndroids.simulation import Simulation, Snapshot

SECONDS = 30.0
MOST_BYTES = 256_000_000
FINEST, COARSEST = 0.1, 0.5  # Seconds between snapshots: coarser first, and then fewer.


class History:
    """Snapshots by simulated time. Flying on from an earlier one forgets those after it."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._most_bytes = most_bytes
        self._kept: deque[tuple[float, Snapshot]] = deque()
        self._latest, self._interval = -math.inf, FINEST
        self.nbytes = 0

    def span(self, now: float) -> tuple[float, float]:
        """The earliest and latest times that can be returned to."""
        return (self._kept[0][0], max(now, self._kept[-1][0])) if self._kept else (now, now)

    def follow(self, sim: Simulation) -> None:
        """Call before each tick. It takes a snapshot when one is due."""
        if not 0 <= sim.time - self._latest < self._interval - 1e-9:
            self.keep(sim)

    def keep(self, sim: Simulation) -> None:
        """Make the simulation's present the latest packet."""
        while self._kept and self._kept[-1][0] >= sim.time:
            self.nbytes -= self._kept.pop()[1].nbytes
        self._latest, snapshot = sim.time, sim.snapshot()
        self._kept.append((sim.time, snapshot))
        self.nbytes += snapshot.nbytes
        self._interval = min(max(SECONDS * snapshot.nbytes / self._most_bytes, FINEST), COARSEST)
        while self._kept and (
            self.nbytes > self._most_bytes or self._kept[0][0] < sim.time - SECONDS - FINEST
        ):
            self.nbytes -= self._kept.popleft()[1].nbytes

    def nearest(self, seconds: float) -> Snapshot | None:
        """The snapshot closest to a time."""
        if not self._kept:
            return None
        return min(self._kept, key=lambda kept: abs(kept[0] - seconds))[1]
