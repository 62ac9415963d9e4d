"""The presets that are written with expressions over neighbours, by their outcomes."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from orndroids import Simulation, load_scene
from tests.simulation.flocks import frames, speed

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))]


def flashes(sim):
    """(ticks, N) who is lit, over a little more than one cycle."""
    return np.array([f.state == f.state_names.index("lit") for f in frames(sim, 48, every=3)])


@pytest.mark.parametrize("seed", SEEDS)
def test_fireflies_fall_into_step_in_waves_and_again_after_a_click(seed):
    sim = Simulation(load_scene("fireflies", seed=seed))
    for _ in range(2):
        sim.step(30)
        lit = flashes(sim).mean(axis=1)
        assert lit.min() > 0.05 and lit.max() < 0.4
        sim.step(1500)
        lit = flashes(sim).mean(axis=1)
        assert lit.min() < 0.01 and lit.max() > 0.6

        # A wave: neighbours flash together, and it takes a visible time to cross them all.
        clock, position = np.exp(1j * sim.variable("phase")), sim.frame().position
        lag = np.angle(clock / clock.mean()) / sim.variable("pace")
        nearest = cKDTree(position).query(position, 2)[1][:, 1]
        assert np.corrcoef(lag, lag[nearest])[0, 1] > 0.8 and np.ptp(lag) > 0.25
        sim.scatter()


def test_fireflies_that_heed_nobody_stay_out_of_step():
    sim = Simulation(load_scene("fireflies", numB=500, **{"globals.heed": 0}))
    sim.step(1200)
    assert flashes(sim).mean(axis=1).max() < 0.4


@pytest.mark.parametrize("seed", SEEDS)
def test_particles_make_cells_that_move_and_chase(seed):
    sim = Simulation(load_scene("particle-life", seed=seed))

    def cells(frame):
        """Each Orn's cell, of tribe-mates that touch, and whether it has 20 or more."""
        tree = cKDTree(frame.position.astype(float) % size, boxsize=size + 1e-6)
        links = tree.sparse_distance_matrix(tree, 0.7, output_type="coo_matrix")
        links.data = frame.tribe[links.row] == frame.tribe[links.col]
        links.eliminate_zeros()
        cell = connected_components(links)[1]
        return cell, np.bincount(cell)[cell] >= 20

    size = sim.frame().stage.size
    assert not cells(sim.frame())[1].any()
    sim.step(900)
    frame = sim.frame()
    cell, large = cells(frame)
    assert large.mean() > 0.4 and len(set(cell[large])) >= 8
    drift = [frame.velocity[cell == each].mean(axis=0) for each in set(cell[large])]
    assert np.median(np.linalg.norm(drift, axis=1)) > 1.5

    # The next tribe lies ahead, and the one before lies behind.
    offset = frame.position[None] - frame.position[:, None]
    offset -= size * np.rint(offset / size)
    near = (np.linalg.norm(offset, axis=2) < 3) & (speed(frame) > 1)[:, None]
    ahead = np.einsum("ijk,ik->ij", offset, frame.heading) > 0
    relation = (frame.tribe[None] - frame.tribe[:, None]) % 5
    assert ahead[near & (relation == 1)].mean() > 0.7 > 0.3 > ahead[near & (relation == 4)].mean()
