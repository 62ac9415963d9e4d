"""Measures over time, for the panel's plots.

Recording only copies a sample of the flock. Nothing is measured until somebody looks.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orndroids.core.frame import Frame
from orndroids.lab.measures import Measures
from orndroids.render.rows import counts, sample_of, take

INTERVAL, WINDOW = 0.25, 30.0  # simulated seconds
LONGEST_REGROUPING = 90.0
MOST_ORNS = 800
REGROUPED_POLARIZATION, REGROUPED_PURITY = 0.9, 0.95


class Reading:
    """One instant. A measure that has no meaning there is NaN, which plots as a gap."""

    def __init__(self, frame: Frame) -> None:
        self.time = frame.time
        self.populations = counts(frame.tribe, len(frame.stage.tribes))
        self._sample = take(frame, sample_of(frame, MOST_ORNS))

    @cached_property
    def polarization(self) -> float:
        """Within tribes, each counted by its size. One that has none is left out."""
        whole = Measures(self._sample)
        tribes = [whole.tribe(int(index)) for index in np.unique(self._sample.tribe)]
        known = [(t.polarization, t.count) for t in tribes if t.polarization is not None]
        values, counts = np.reshape(known, (-1, 2)).T
        return float(np.average(values, weights=counts)) if known else np.nan

    @cached_property
    def purity(self) -> float:
        """The share of Orns whose nearest neighbour is of their own tribe."""
        purity = Measures(self._sample).purity
        return np.nan if purity is None else purity

    @property
    def regrouped(self) -> bool:
        """Whether the tribes fly as one and apart."""
        aligned = self.polarization >= REGROUPED_POLARIZATION
        return aligned and not self.purity < REGROUPED_PURITY


@dataclass(frozen=True)
class MeasureLog:
    """The last half minute of readings, and those since the last scatter."""

    recent: tuple[Reading, ...] = ()
    scattered_at: float | None = None
    since_scatter: tuple[Reading, ...] = ()

    def scattered(self, time: float) -> "MeasureLog":
        """The log with the timing of the regrouping started again."""
        return MeasureLog(self.recent, time)

    def recorded(self, frame: Frame) -> "MeasureLog":
        """The log with a reading of the frame if one is due, and none from after it."""
        log, now = self, frame.time
        if log.scattered_at is not None and now < log.scattered_at:
            log = MeasureLog(log.recent)
        if log.recent and now < log.recent[-1].time:
            log = MeasureLog(
                _until(log.recent, now), log.scattered_at, _until(log.since_scatter, now)
            )
        if log.recent and now < log.recent[-1].time + INTERVAL - 1e-9:
            return log
        reading = Reading(frame)
        if log.scattered_at is not None and now <= log.scattered_at + LONGEST_REGROUPING:
            log = replace(log, since_scatter=(*log.since_scatter, reading))
        return replace(log, recent=(*log.recent[-round(WINDOW / INTERVAL) - 1 :], reading))

    def until(self, time: float) -> tuple[Reading, ...]:
        """The recent readings up to a time, of which there is always one."""
        return _until(self.recent, time) or self.recent[:1]

    def regrouping_seconds(self) -> float | None:
        """From the last scatter until the tribes had re-formed, if they have."""
        done = next((reading for reading in self.since_scatter if reading.regrouped), None)
        return None if done is None or self.scattered_at is None else done.time - self.scattered_at


def _until(readings: tuple[Reading, ...], time: float) -> tuple[Reading, ...]:
    return tuple(reading for reading in readings if reading.time <= time)
