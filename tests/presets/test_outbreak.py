"""The preset `outbreak`, by how many catch it."""

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import brentq

from orndroids import Simulation, load_scene
from orndroids.base.files import PRESETS


def share_caught(sim):
    """Fly until nobody is sick."""
    started = sim.time
    sim.step(3)
    while sim.frame().measures["sick"]:
        sim.step(round(sim.scene.tick_rate))
        assert sim.time - started < 200
    return sim.frame().measures["immune"] / sim.scene.numB


def mean_share(seeds, **changes):
    scenes = (load_scene("outbreak", seed=seed, **changes) for seed in range(seeds))
    return np.mean([share_caught(Simulation(scene)) for scene in scenes])


@pytest.mark.parametrize(
    ("seeds", "tick_rate"), [(2, 20), pytest.param(5, 60, marks=pytest.mark.slow)]
)
def test_the_same_share_catch_it_in_a_small_crowd_and_a_large(seeds, tick_rate):
    small = mean_share(4 * seeds, numB=300, tick_rate=tick_rate)
    large = mean_share(seeds, numB=5000, tick_rate=tick_rate)
    assert small == approx(large, abs=0.03) and 0.8 < large < 0.97


@pytest.mark.parametrize("r0", [0.5, 1.6, 2.5])
def test_with_fast_mixing_it_is_the_final_size_of_the_sir_model(r0):
    contacts, seconds_sick = 1.3 * 1.5**2, 5  # as the preset has them
    fast = {"motion.max_speed": 40, "motion.max_force": 200, "cruise.speed": 40, "tick_rate": 5}
    changes = fast | {"separation.weight": 0, "globals.rate": r0 / (contacts * seconds_sick)}
    expected = brentq(lambda share: share - 1 + 0.99 * np.exp(-r0 * share), 0, 1)
    assert mean_share(4, numB=3000, **changes) == approx(expected, abs=0.03)


def test_a_click_starts_another():
    assert len((PRESETS / "outbreak.toml").read_text().splitlines()) <= 40
    sim = Simulation(load_scene("outbreak", tick_rate=20))
    first = share_caught(sim)
    assert "It is over" in sim.frame().captions[1]
    sim.scatter()
    sim.step(3)
    assert sim.frame().measures == {
        "well": approx(396, abs=2),
        "sick": approx(4, abs=2),
        "immune": 0,
    }
    assert share_caught(sim) == approx(first, abs=0.1)
