"""The presets behave as the published models do. docs/models.md has the long version."""

import math

import numpy as np
import pytest
from scipy.spatial import KDTree

from orndroids import Simulation, load_scene
from orndroids.lab.measures import Measures
from tests.models import experiments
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


def agreement_with_nearest(frame):
    nearest = KDTree(frame.position).query(frame.position, 2)[1][:, 1]
    return np.sum(frame.heading * frame.heading[nearest], axis=1)[frame.tribe == 0].mean()


@pytest.mark.parametrize("count", [30, 2000])
def test_starlings_follow_their_neighbours_over_the_roost_while_the_falcon_stoops(count):
    sim = Simulation(load_scene("starlings", numB=count))
    assert sim.scene.counts == (count - 1, 1)
    frames = []
    for _ in range(60):
        sim.step(15)
        frames.append(sim.frame())
    flocks = [Measures(frame).tribe(0) for frame in frames]
    # Parts that have split off go their own ways, so the order that always holds is local.
    assert np.mean([agreement_with_nearest(frame) for frame in frames]) > 0.97
    assert np.median([flock.polarization for flock in flocks]) > 0.6
    assert all(0.5 < flock.nearest_neighbour_distance < 4 for flock in flocks)
    assert max(np.abs(frame.position[frame.tribe == 0]).max() for frame in frames) < 120
    falcon = {frame.state_names[frame.state[frame.tribe == 1][0]] for frame in frames}
    assert falcon == {"climb", "stoop", "strike"}
