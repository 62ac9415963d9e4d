"""Measures over time, for the plots.

Recording only copies a sample of the flock. Nothing is measured until somebody looks.
"""

from collections import deque
from functools import cached_property

import numpy as np

from orndroids.core.frame import Frame
from orndroids.lab.measures import Group
from orndroids.viewer.selection import sample_rows, take

INTERVAL, WINDOW = 0.25, 30.0  # simulated seconds
LONGEST_REGROUPING = 90.0
MOST_ORNS = 800
REGROUPED_POLARIZATION, REGROUPED_SEPARATION = 0.9, 0.95


class Reading:
    """One instant. A measure that has no meaning there is NaN, which plots as a gap."""

    def __init__(self, frame: Frame) -> None:
        self.time = frame.time
        self.populations = np.bincount(frame.tribe, minlength=len(frame.stage.tribes))
        self._sample = take(frame, sample_rows(len(frame.id), MOST_ORNS))

    @cached_property
    def polarization(self) -> float:
        """Within tribes, each counted by its size."""
        whole = Group(self._sample)
        tribes = [whole.tribe(int(index)) for index in np.unique(self._sample.tribe)]
        total = sum(tribe.count * (tribe.polarization or 0) for tribe in tribes)
        return total / whole.count if whole.count else np.nan

    @cached_property
    def separation(self) -> float:
        """The share of Orns whose nearest neighbour is of their own tribe."""
        purity = Group(self._sample).purity
        return np.nan if purity is None else purity

    @property
    def regrouped(self) -> bool:
        """Whether the tribes fly as one and apart."""
        aligned = self.polarization >= REGROUPED_POLARIZATION
        return aligned and not self.separation < REGROUPED_SEPARATION


class Gauges:
    """The last half minute of readings, and those since the last scatter."""

    def __init__(self) -> None:
        self.recent: deque[Reading] = deque(maxlen=round(WINDOW / INTERVAL) + 2)
        self.scattered_at: float | None = None
        self._since_scatter: list[Reading] = []

    def scattered(self, seconds: float) -> None:
        """Start timing the regrouping."""
        self.scattered_at, self._since_scatter = seconds, []

    def record(self, frame: Frame) -> None:
        """Take a reading if one is due. After a rewind, the future is forgotten."""
        for readings in (self.recent, self._since_scatter):
            while readings and readings[-1].time > frame.time:
                readings.pop()
        if self.scattered_at is not None and frame.time < self.scattered_at:
            self.scattered_at = None
        if self.recent and frame.time < self.recent[-1].time + INTERVAL - 1e-9:
            return
        self.recent.append(Reading(frame))
        if self.scattered_at is not None and frame.time <= self.scattered_at + LONGEST_REGROUPING:
            self._since_scatter.append(self.recent[-1])

    def until(self, seconds: float) -> list[Reading]:
        """The recent readings up to a time, of which there is always one."""
        return [reading for reading in self.recent if reading.time <= seconds] or [self.recent[0]]

    def regrouping_seconds(self) -> float | None:
        """From the last scatter until the tribes had re-formed, if they have."""
        done = next((reading for reading in self._since_scatter if reading.regrouped), None)
        return None if done is None or self.scattered_at is None else done.time - self.scattered_at
