"""The readings of a flock that the panel plots. Times are simulated seconds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from orndroids.base.frame import Frame
from orndroids.lab.measures import Measures
from orndroids.render.rows import counts, sample_of, take

INTERVAL = 0.25  # between readings
WINDOW = 30.0  # of readings that are kept
LONGEST_REGROUPING = 90.0  # after a scatter, beyond which it is no longer timed
MOST_ORNS = 800  # in the sample that is measured
REGROUPED_POLARIZATION, REGROUPED_PURITY = 0.9, 0.95


class Reading:
    """The measures of one instant. One that has no meaning there is NaN, which plots as a gap.

    Taking a reading only copies a sample of the flock. Nothing is measured until it is asked for.
    """

    def __init__(self, frame: Frame) -> None:
        self.time = frame.time
        self.populations = counts(frame.tribe, len(frame.stage.tribes))
        self.states = counts(frame.state, len(frame.state_names))
        self.sample = take(frame, sample_of(frame, MOST_ORNS))

    @cached_property
    def polarization(self) -> float:
        """The mean of the tribes' own polarizations, weighted by their sizes."""
        flock = Measures(self.sample)
        values, sizes = [], []
        for index in np.unique(self.sample.tribe):
            tribe = flock.tribe(int(index))
            if tribe.polarization is not None:
                values.append(tribe.polarization)
                sizes.append(tribe.count)
        return float(np.average(values, weights=sizes)) if values else np.nan

    @cached_property
    def purity(self) -> float:
        """The share of Orns whose nearest neighbour is of their own tribe."""
        purity = Measures(self.sample).purity
        return np.nan if purity is None else purity

    @property
    def regrouped(self) -> bool:
        """Whether each tribe is aligned, and apart from the others."""
        if not self.polarization >= REGROUPED_POLARIZATION:
            return False
        return bool(np.isnan(self.purity) or self.purity >= REGROUPED_PURITY)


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
        now = frame.time
        log = self._rewound_to(now)
        if log.recent and now < log.recent[-1].time + INTERVAL - 1e-9:
            return log
        reading = Reading(frame)
        if log.scattered_at is not None and now <= log.scattered_at + LONGEST_REGROUPING:
            log = replace(log, since_scatter=(*log.since_scatter, reading))
        kept = round(WINDOW / INTERVAL) + 1
        return replace(log, recent=(*log.recent[-kept:], reading))

    def until(self, time: float) -> tuple[Reading, ...]:
        """The recent readings up to a time, or the first one if all are later."""
        return _until(self.recent, time) or self.recent[:1]

    def regrouping_seconds(self) -> float | None:
        """From the last scatter until the tribes had re-formed, if they have."""
        if self.scattered_at is None:
            return None
        for reading in self.since_scatter:
            if reading.regrouped:
                return reading.time - self.scattered_at
        return None

    def _rewound_to(self, time: float) -> "MeasureLog":
        log = self
        if log.scattered_at is not None and time < log.scattered_at:
            log = MeasureLog(log.recent)
        if log.recent and time < log.recent[-1].time:
            recent, since_scatter = _until(log.recent, time), _until(log.since_scatter, time)
            log = MeasureLog(recent, log.scattered_at, since_scatter)
        return log


def _until(readings: tuple[Reading, ...], time: float) -> tuple[Reading, ...]:
    return tuple(reading for reading in readings if reading.time <= time)
