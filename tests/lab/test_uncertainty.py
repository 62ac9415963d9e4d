"""The uncertainty of a mean, on AR(1) series whose true mean and error are known."""

import numpy as np
import pytest
from scipy.signal import lfilter

from orndroids.lab.series import Estimate, estimate_mean


@pytest.mark.parametrize(("length", "correlation_time"), [(200, 0.01), (100, 5), (2000, 30)])
def test_the_margin_holds_the_true_mean_95_times_in_100(length, correlation_time):
    kept = np.exp(-1 / correlation_time)
    noise = np.random.default_rng(0).normal(size=(500, length + 300))
    series = 7 + lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise)[:, 300:]
    mean, error, margin, independent, *_ = np.array([estimate_mean(each) for each in series]).T
    assert 0.92 <= np.mean(np.abs(mean - 7) < margin) <= 0.985
    true_count = length * (1 - kept) / (1 + kept)
    assert np.median(error) == pytest.approx(true_count**-0.5, rel=0.15)
    assert np.median(independent) == pytest.approx(true_count, rel=0.2)


def test_gaps_constants_short_series_and_drift():
    assert estimate_mean([None, np.nan]) == Estimate()
    assert estimate_mean([1, None, 3]) == Estimate(2)
    assert estimate_mean([0.1] * 9)[1:4] == (0, 0, 9)
    assert estimate_mean([0, 1] * 8).standard_error > 0
    drift = estimate_mean(np.linspace(0, 1, 1000))
    assert drift.independent_frames < 2 and drift.margin > 0.5
