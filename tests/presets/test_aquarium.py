"""The bait ball, and the behaviour that makes it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from orndroids import Simulation, load_scene
from orndroids.render import OrbitController
from tests.presets.aquarium import on_each_wall
from tests.simulation.flocks import bare, frames


@pytest.mark.parametrize(("plane", "way"), [("none", 1), ("xz", -1)])
def test_an_orbit_keeps_its_radius_and_turns_as_its_swirl_says(plane, way):
    orbit = {"kind": "orbit", "target": [5, 0, 0], "radius": 12, "swirl": [0, 2 * way, 0]}
    sim = bare(40, cruise={}, world={"plane": plane}, steering=[orbit])
    frame = next(frames(sim, 1, 900))
    offset = frame.position - (5, 0, 0)
    assert np.abs(np.linalg.norm(offset, axis=1) - 12).max() < 1.2
    assert (way * np.cross(offset / 12, frame.heading)[:, 1] > 0.7).all()


def test_an_orbit_of_nothing_is_no_force():
    sim = bare(5, steering=[{"kind": "orbit", "target": "cursor", "swirl": [0, 1, 0]}])
    before = sim.frame().velocity
    assert next(frames(sim, 1, 10)).velocity == pytest.approx(before)


def test_the_ball_closes_round_the_viewer_and_parts_for_the_tuna():
    sim = Simulation(load_scene("aquarium", seed=1))
    flight = list(frames(sim, 40, every=30))
    assert np.min([on_each_wall(frame) for frame in flight]) >= 10

    orbit, near_tuna, opposite = OrbitController(), 0, 0
    for frame in flight[12:]:
        orbit.follow(frame, 0.5)
        sardines, tuna = (frame.position[frame.tribe == tribe] for tribe in (0, 2))
        assert np.linalg.norm(orbit.camera.eye) < np.quantile(
            np.linalg.norm(sardines, axis=1), 0.01
        )
        assert (np.linalg.norm(sardines, axis=1) < 12).mean() > 0.9
        near_tuna += (cdist(tuna, sardines) < 2).sum()
        opposite += (cdist(-tuna, sardines) < 2).sum()
    assert near_tuna < 0.5 * opposite > 20
