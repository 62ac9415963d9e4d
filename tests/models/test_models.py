"""The presets behave as the published models do. docs/models.md has the long version."""

import math

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from tests.models import experiments, murmuration
from tests.models.experiments import SEEDS, STATES


def on_four_seeds_of_five(holds):
    """Stops flying as soon as the answer is known."""
    outcomes = []
    for seed in SEEDS:
        outcomes.append(holds(seed))
        if outcomes.count(True) == 4 or outcomes.count(False) == 2:
            break
    return outcomes.count(True) == 4


@pytest.mark.parametrize("state", STATES)
def test_couzins_states(state):
    _, holds = STATES[state]
    assert on_four_seeds_of_five(lambda seed: holds(*experiments.couzin(state, seed)))


@pytest.mark.slow
def test_couzins_group_remembers_where_it_came_from():
    def remembers(seed):
        rising, _, falling = experiments.hysteresis(seed, (2, 4, 2))
        return STATES["torus"][1](*rising) and STATES["parallel"][1](*falling)

    assert on_four_seeds_of_five(remembers)


def test_vicseks_order_falls_with_noise():
    found = [experiments.vicsek(eta, 0, steps=1500) for eta in (0.5, 2, 3, 4.5)]
    assert found == pytest.approx([0.99, 0.78, 0.51, 0.12], abs=0.08)


@pytest.mark.parametrize("eta", [1, 3, 5])
def test_vicsek_with_everyone_in_range_gives_the_exact_value(eta):
    found = experiments.vicsek(eta, 0, steps=100, **{"alignment.radius": 8})
    assert found == pytest.approx(math.sin(eta / 2) / (eta / 2), abs=0.02)


def test_starlings_fly_as_those_in_the_field_do():
    assert not murmuration.misses(murmuration.flight(2000, 0), 2000)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2000, 30_000])
def test_they_do_on_other_seeds_and_in_a_large_flock(count):
    assert on_four_seeds_of_five(
        lambda seed: not murmuration.misses(murmuration.flight(count, seed), count)
    )


@pytest.mark.parametrize("speed", [12, 30])
def test_the_speed_of_a_front_is_measured_from_tracks(speed):
    random = np.random.default_rng(0)
    position = random.uniform(0, 1, (1000, 3)) * [40, 5, 20]
    since = np.arange(240)[:, None] / 30 - 2 - np.linalg.norm(position, axis=1) / speed
    signal = 8 * (1 - np.exp(-since.clip(0)[..., None])) + random.normal(0, 0.02, (240, 1000, 1))
    found = murmuration.front_speed(np.tile(position, (240, 1, 1)), signal, 1 / 30, 0.6, 2.5)
    assert found == pytest.approx(speed, rel=0.05)


def test_200_starlings_gather_again_from_a_cloud_while_the_falcon_stoops():
    sim, random = Simulation(load_scene("starlings", numB=200)), np.random.default_rng(0)
    assert sim.scene.counts == (199, 1)
    sim.place(position=random.normal(0, 25, (200, 3)), velocity=random.normal(0, 6, (200, 3)))
    sim.step(450)
    frames = []
    for _ in range(150):
        sim.step(6)
        frames.append(sim.frame())
    found = [murmuration.instant(frame) for frame in frames]
    assert np.mean([each["together"] for each in found]) > 0.8
    assert np.mean([each["polarization"] for each in found]) > 0.94
    assert max(np.abs(frame.position[frame.tribe == 0]).max() for frame in frames) < 120
    falcon = {frame.state_names[frame.state[frame.tribe == 1][0]] for frame in frames}
    assert falcon == {"climb", "stoop", "strike", "leave"}
