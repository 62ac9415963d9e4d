"""The measures of a trajectory: choosing its frames, measuring each, and the means' uncertainty."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from orndroids.base import __version__
from orndroids.base.errors import InputError
from orndroids.base.frame import Frame, Stage
from orndroids.base.measures import AXES, USUAL
from orndroids.formats.trajectory import Trajectory
from orndroids.lab.console import progress
from orndroids.lab.measures import MEASURES, Doubles, Measures, Values, measure_frame
from orndroids.lab.motion import Samples, in_stretches, make_samples, usual_block
from orndroids.lab.smoothing import Smoother, differenced

_CACHED_ROWS = 1_000_000  # of the frames that a Selection keeps: about 100 MB
_FRAME_OVERHEAD = 50  # A frame takes as much memory as this many more rows.
_PROBES = 100  # frames that `Selection.typical` looks at
_MOST_SAMPLES = 300_000  # that `Selection.samples` gives, unless that would be too few steps
_FEWEST_STEPS, _MOST_STEPS = 40, 6000
_STRETCHES = 10  # into which it splits frames that are too many, at most

Limits = tuple[float, float]  # The least and the most that a measure can be.
UNLIMITED, NOT_NEGATIVE = (-math.inf, math.inf), (0.0, math.inf)
FRACTIONS = ("polarization", "milling", "purity")
_LIMITS: dict[str, Limits] = {
    **dict.fromkeys((*USUAL, *AXES, "turning_rate", "spacings_per_second"), NOT_NEGATIVE),
    **dict.fromkeys(FRACTIONS, (0, 1)),
    "axis_angle": (0, 90),
}


@dataclass(frozen=True)
class Selection:
    """The frames to measure: each `every`-th after `skip` seconds, if it has `min_count` Orns."""

    frames: Sequence[Frame]
    every: int = 1
    skip: float = 0
    min_count: int = 0
    tribe: int | None = None  # whose members are measured, or everyone
    max_delay: float | None = None  # the seconds over which a follower is looked for
    smooth: float = 0  # the seconds over which each track is smoothed
    difference: int = 0  # Velocities come from the positions this many frames before and after.
    # A table may go through the frames several times, so the first of them are read only once.
    _cached: dict[int, Frame] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.every, int | np.integer) or self.every < 1:
            raise InputError(f"every: must be a whole number from 1, not {self.every!r}.")
        if self.max_delay is not None and not self.max_delay > 0:
            raise InputError(f"--max-delay: must be above 0 seconds, not {self.max_delay}.")
        if not 0 <= self.smooth < math.inf:
            raise InputError(f"--smooth: must be 0 or more seconds, not {self.smooth}.")
        if not len(self.frames):
            raise InputError("There is no frame to measure.")

    @cached_property
    def name(self) -> str:
        """The file's name, if the frames are a file's."""
        return self.frames.path.name if isinstance(self.frames, Trajectory) else "frames"

    @cached_property
    def stage(self) -> Stage:
        return self.frames.stage if isinstance(self.frames, Trajectory) else self.frames[0].stage

    @cached_property
    def times(self) -> Doubles:
        """The times of all the frames, chosen or not, in seconds."""
        if isinstance(self.frames, Trajectory):
            return self.frames.times
        return np.array([frame.time for frame in self.frames])

    @cached_property
    def indices(self) -> range:
        """The numbers of the chosen frames, before `min_count` is applied."""
        late = np.flatnonzero(self.times >= self.times[0] + self.skip - 1e-9)
        first = late[0] if len(late) else len(self.times)
        return range(first, len(self.times), self.every)

    @cached_property
    def interval(self) -> float:
        """The usual seconds from one chosen frame to the next, or 0 if there is only one."""
        steps = np.diff(self.times[self.indices])
        return float(np.median(steps)) if len(steps) else 0.0

    @cached_property
    def frame_interval(self) -> float:
        """Likewise from one frame to the next, chosen or not."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    @cached_property
    def _smoother(self) -> Smoother | None:
        if not self.smooth or len(self.times) < 3:
            return None
        interval = self.frame_interval
        each_way = round(min(self.smooth / interval / 2 + 0.01, len(self.times)))  # frames
        if not each_way:
            message = "%s is not smoothed, since its frames are %.3g s apart. Raise --smooth."
            logging.getLogger("orndroids").warning(message, self.name, interval)
            return None
        return Smoother(self.frames, interval, 2 * each_way + 1)

    def frame(self, index: int) -> Frame:
        """One of the frames, chosen or not, with any smoothing."""
        if index in self._cached:
            return self._cached[index]
        if self._smoother:
            return self._smoother.frame(index)
        if self.difference:
            around = np.clip(index + self.difference * np.array([-1, 0, 1]), 0, len(self.times) - 1)
            return differenced(*(self.frames[at] for at in around.tolist()))
        return self.frames[index]

    def samples(self) -> Samples:
        """Everyone's motion, never smoothed. Too many frames give stretches from across them."""
        block, indices = usual_block(self.interval), self.indices
        probes = indices[:: len(indices) // _STRETCHES + 1]
        count = max([1, *(len(self.frames[index].id) for index in probes)])
        steps = int(np.clip(_MOST_SAMPLES // count, _FEWEST_STEPS, _MOST_STEPS))
        wanted = in_stretches(indices, steps, block, min(steps // _FEWEST_STEPS, _STRETCHES))
        raw = replace(self, smooth=0, _cached={})
        frames = (frame for _, frame in raw.among(wanted))
        return make_samples(frames, self.stage, self.interval or 1, block, self.tribe)

    def name_of(self, individual: int) -> str:
        """What its file calls the individual with this id."""
        names = self.frames.names if isinstance(self.frames, Trajectory) else {}
        return names.get(individual, str(individual))

    def members(self) -> Iterator[tuple[int, Measures]]:
        """Each frame's number, and the tribe or the whole flock in it."""
        return ((index, Measures(frame, self.tribe)) for index, frame in self)

    def typical(self, measure: Callable[[Measures], Any], fewest: int) -> float:
        """The median of a function, over some of the frames that have `fewest` members; or 0."""
        found, due = [], 0.0
        for at, (_, members) in enumerate(self.members()):
            if at >= due and members.count >= fewest:
                found.append(float(measure(members)))
                due = at + len(self.indices) / _PROBES
        return float(np.median(found or [0.0]))

    def __iter__(self) -> Iterator[tuple[int, Frame]]:
        return self.among(self.indices)

    def among(self, indices: Sequence[int]) -> Iterator[tuple[int, Frame]]:
        """Each of these frames that has enough members, with its number, read one at a time."""
        found, rows = False, 0
        with progress("Measuring", len(indices)) as advance:
            for index in indices:
                frame = self.frame(index)
                rows += len(frame.id) + _FRAME_OVERHEAD
                if rows < _CACHED_ROWS and not frame.scents:
                    self._cached[index] = frame
                if len(frame.stage.tribes) != len(self.stage.tribes):
                    raise InputError(f"Frame {index} has other tribes. Measure each part alone.")
                if len(frame.id) >= self.min_count:
                    found = True
                    yield index, frame
                advance(1)
        if not found:
            raise InputError(
                f"{self.name}: none of its {len(self.times)} frames, over "
                f"{np.ptp(self.times):g} s, is left to measure. Lower --skip or --min-count."
            )


def flock_summary(
    stage: Stage, whole: dict[str, Any], tribes: list[dict[str, Any]]
) -> dict[str, Any]:
    """The whole flock's measures, with each tribe's under `tribes`, as `--json` prints them."""
    named = zip(stage.tribes, tribes, strict=True)
    return {**whole, "tribes": [{"name": tribe.name, **values} for tribe, values in named]}


@dataclass(frozen=True)
class Series:
    """The measures of some of a trajectory's frames, whose numbers are `indices`."""

    name: str
    stage: Stage
    individuals: int
    indices: list[int]
    times: list[float]
    whole: list[Values]
    tribes: list[list[Values]]  # by frame, then by tribe

    def means(self) -> dict[str, Any]:
        """What was measured, and each measure's mean over the frames, with its uncertainty."""
        tribes = [_means(tribe) for tribe in zip(*self.tribes, strict=True)]
        return {
            "version": __version__,
            "frames": len(self.times),
            "individuals": self.individuals,
            "duration": float(np.ptp(self.times)),
            **flock_summary(self.stage, _means(self.whole), tribes),
        }

    def rows(self, *, by_tribe: bool) -> list[dict[str, Any]]:
        """A row for each frame, or for each tribe in each frame."""
        rows = []
        for at, index in enumerate(self.indices):
            when: dict[str, Any] = {"frame": index, "time": self.times[at]}
            if by_tribe:
                for tribe, values in zip(self.stage.tribes, self.tribes[at], strict=True):
                    rows.append(when | {"tribe": tribe.name} | values)
            else:
                rows.append(when | self.whole[at])
        return rows


def _means(series: Sequence[Values]) -> dict[str, Any]:
    """Each measure's mean, with the rest of its Estimate under `uncertainty`."""
    means, uncertainty = {}, {}
    for name in series[0]:
        estimate = estimate_mean((values[name] for values in series), limits_of(name))._asdict()
        means[name] = estimate.pop("mean")
        uncertainty[name] = estimate
    if len(series) == 1:  # One frame's counts stay whole numbers.
        means = series[0]
    own = {name: mean for name, mean in means.items() if name not in USUAL}
    return {name: means[name] for name in USUAL} | {"measures": own, "uncertainty": uncertainty}


def series_of(chosen: Selection) -> Series:
    """Measure the whole flock, and each tribe, in each of the frames."""
    seen: set[int] = set()
    indices, wholes, tribes = [], [], []
    for index, frame in chosen:
        whole, by_tribe = measure_frame(frame)
        seen.update(frame.id.tolist())
        indices.append(index)
        wholes.append(whole)
        tribes.append(by_tribe)
    _fill_gaps(wholes)
    _fill_gaps([tribe for by_tribe in tribes for tribe in by_tribe])
    note_missing_values({name: [whole[name] for whole in wholes] for name in MEASURES})
    times = chosen.times[indices].tolist()
    return Series(chosen.name, chosen.stage, len(seen), indices, times, wholes, tribes)


def note_missing_values(columns: Mapping[str, Any], prefix: str = "") -> None:
    """Give a notice for each built-in measure that has no value in over a tenth of the frames."""
    for name in MEASURES:
        known = np.isfinite(np.array(columns[name], float))
        if 0 < known.mean() < 0.9:
            message = "%s%s has a value in only %d of %d frames. Its mean is of those."
            logging.getLogger("orndroids").info(message, prefix, name, known.sum(), len(known))


def _fill_gaps(rows: list[Values]) -> None:
    """Give all the rows every name, since a scene may gain or lose a measure in mid-flight."""
    for name in dict.fromkeys(name for row in rows for name in row):
        for row in rows:
            row.setdefault(name, None)


def limits_of(name: str) -> Limits:
    """The range of a built-in measure. A scene's own may be anything."""
    return _LIMITS.get(name, UNLIMITED)


class Estimate(NamedTuple):
    """A mean. The true one is from `low` to `high` 95% of the time, if the flock is steady."""

    mean: float | None = None
    standard_error: float | None = None
    margin: float | None = None  # from the mean to the further of `low` and `high`
    independent_frames: float | None = None  # how many would give as small an error
    low: float | None = None
    high: float | None = None

    def within(self, limits: Limits) -> "Estimate":
        """With the interval that its margin gives, cut off at the ends of a measure's range."""
        if self.mean is None or self.margin is None:
            return self
        low = float(max(self.mean - self.margin, limits[0]))
        high = float(min(self.mean + self.margin, limits[1]))
        margin = min(self.margin, max(self.mean - limits[0], limits[1] - self.mean))
        return self._replace(margin=margin, low=low, high=high)


def estimate_mean(series: Iterable[float | None], limits: Limits = UNLIMITED) -> Estimate:
    """The mean of a time series, each of whose values is much like the last. Gaps are left out.

    Its variance is the sum of the autocovariances, taken in pairs of lags while those are positive
    and made to fall (Geyer's initial monotone sequence). The margin is Student's, with a degree of
    freedom for each window of that width. Fewer than four values give no error.
    """
    values = np.array(list(series), float)
    values = values[np.isfinite(values)]
    count = len(values)
    if count < 4:
        return Estimate(float(values.mean()) if count else None)
    mean = float(values.mean())
    if np.ptp(values) <= 1e-6 * abs(mean):  # Only float32's rounding.
        return Estimate(mean, 0.0, 0.0, float(count)).within(limits)
    power = np.abs(np.fft.rfft(values - mean, 2 * count)) ** 2
    covariance = np.fft.irfft(power)[: count - count % 2] / count
    pairs = np.minimum.accumulate(covariance.reshape(-1, 2).sum(axis=1))
    pairs = pairs[pairs > 0]
    window = min(max(1, 4 * len(pairs) - 1), 0.75 * count)
    # Departures from the series' own mean are too small, by that mean's variance at every lag.
    variance = max(2 * pairs.sum() - covariance[0], covariance[0]) / (count - window)
    error = float(np.sqrt(variance))
    margin = student_margin(error, count / window)
    return Estimate(mean, error, margin, float(max(1, covariance[0] / variance))).within(limits)


def student_margin(standard_error: float, degrees_of_freedom: float) -> float:
    """Half the width of a 95% confidence interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975) * standard_error)
