"""The uncertainty of a mean, on AR(1) series whose true mean and error are known."""

import numpy as np
import pytest
from scipy.signal import lfilter

from orndroids.lab.series import Estimate, estimate_mean
from orndroids.lab.sweep.plots import plot_sweep
from orndroids.lab.tables.plots import plot_table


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


def test_error_bars_and_bands_stop_at_the_ends_of_a_range(tmp_path, monkeypatch):
    pages = []
    monkeypatch.setattr("orndroids.lab.plots.save_page", lambda page, path: pages.append(page))

    def ends(panel, axis):
        points = np.vstack(
            [path.vertices for path in pages[-1].axes[panel].collections[0].get_paths()]
        )
        return points[:, axis].min(), points[:, axis].max()

    rows = [{"key": "1", "milling": value} for value in ("0.01", "0.99")]
    plot_sweep(tmp_path / "a.png", "", ["key"], ["milling"], rows)
    assert ends(0, 1) == pytest.approx((0, 1))

    curve = {"distance": [1, 2], "correlation": [0.9, -0.9], "margin": [0.5, 0.5]}
    curve = {name: np.array(column) for name, column in curve.items()}
    plot_table(tmp_path / "a.png", "correlation", curve, "", by_tribe=False)
    assert ends(0, 1) == pytest.approx((-1, 1))

    one = {"name": np.array(["a"]), "lead": np.zeros(1)}
    for name in "speed", "spacing", "turning_rate", "ahead":
        one |= {name: np.ones(1), f"{name}_margin": np.full(1, 3.0)}
    plot_table(tmp_path / "a.png", "individuals", one, "", by_tribe=False)
    assert [ends(panel, 0) for panel in range(4)] == [(0, 4)] * 3 + [(-2, 4)]
