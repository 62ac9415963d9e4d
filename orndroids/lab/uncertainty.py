"""The uncertainty of a mean over frames, each of which is much like the last."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Estimate(NamedTuple):
    """A mean. The true one is within `margin` of it 95% of the time, if the flock is steady."""

    mean: float | None = None
    standard_error: float | None = None
    margin: float | None = None
    independent_frames: float | None = None  # how many would give as small an error


def estimate_mean(series: Iterable[float | None]) -> Estimate:
    """The mean of values in order of time, without any None or NaN.

    Its variance is the sum of the autocovariances, taken in pairs of lags while those are positive
    and made to fall (Geyer's initial monotone sequence). The margin is Student's, with a degree of
    freedom for each window of that width. Fewer than four values give no error.
    """
    values = np.array(list(series), float)
    values = values[np.isfinite(values)]
    if (count := len(values)) < 4:
        return Estimate(float(values.mean()) if count else None)
    mean = float(values.mean())
    if np.ptp(values) <= 1e-6 * abs(mean):  # Only float32's rounding.
        return Estimate(mean, 0.0, 0.0, float(count))
    power = np.abs(np.fft.rfft(values - mean, 2 * count)) ** 2
    covariance = np.fft.irfft(power)[: count - count % 2] / count
    pairs = np.minimum.accumulate(covariance.reshape(-1, 2).sum(axis=1))
    pairs = pairs[pairs > 0]
    window = min(max(1, 4 * len(pairs) - 1), 0.75 * count)
    # Departures from the series' own mean are too small, by that mean's variance at every lag.
    variance = max(2 * pairs.sum() - covariance[0], covariance[0]) / (count - window)
    error = float(np.sqrt(variance))
    margin = student_margin(error, count / window)
    return Estimate(mean, error, margin, float(max(1, covariance[0] / variance)))


def student_margin(standard_error: float, degrees_of_freedom: float) -> float:
    """Half the width of a 95% confidence interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, 0.975) * standard_error)
