"""Scenes that no preset is like, written from the manual with no Python, and their outcomes."""

from pathlib import Path

import numpy as np
import pytest

from orndroids import Simulation, load_scene, load_trajectory, measure, record, sweep

SCENES = Path(__file__).parent / "by-hand"


@pytest.mark.parametrize("seed", range(2))
def test_three_hits_bring_a_plane_down(seed):
    sim = Simulation(load_scene(SCENES / "dogfight.toml", seed=seed))
    most_shots = 0
    for _ in range(30):
        sim.step(10)
        most_shots = max(most_shots, sim.frame().measures["shots"])
    health = sim.variable("health")[sim.sense("not is_shots")]
    lost = 30 - len(health)
    assert 5 < lost < 30 and 5 < most_shots <= 60
    assert sim.variable("hits") == 3 * lost + np.rint((1 - health) / 0.34).sum()


def test_voters_agree_with_their_neighbours_unless_they_doubt():
    runs = sweep(SCENES / "voters.toml", {"globals.doubt": [0, 3]}, seeds=2, steps=150, workers=1)
    sure, doubting = runs.groupby("globals.doubt").agreement.mean()
    assert sure > 0.75 and doubting == pytest.approx(0.5, abs=0.04)
    assert (runs["count"] == 400).all()


def test_a_forest_grows_and_burns_and_its_recording_shows_it(tmp_path):
    record(Simulation(SCENES / "forest-fire.toml"), tmp_path / "fire.gsd", seconds=12, fps=3)
    tracks = load_trajectory(tmp_path / "fire.gsd")
    table = measure(tracks)
    assert (table.green + table.burning == table["count"]).all()
    assert table.burning.max() > 50 and (table.green.cummax() - table.green).max() > 100
    assert tracks[-1].id.max() - 300 == pytest.approx(12 * 100, rel=0.1)
