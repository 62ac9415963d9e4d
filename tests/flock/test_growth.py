"""Large tribes fly as enlargements of the default ones."""

import numpy as np
import pytest

from orndroids import Scene, Simulation, load_scene
from orndroids.scene import preset_names, save_scene
from tests.flock.liveliness import liveliness


@pytest.mark.parametrize(
    ("changes", "growth"),
    [
        ({"numB": 400, "numTribes": 1}, 1),
        ({"numB": 3200}, 2),
        ({"numB": 3200, "numTribes": 40}, 1),
        ({"numB": 3600, "world.plane": "xz"}, 3),
        ({"numB": 100_000, "separation.weight": 8}, 6.3),
        ({"numB": 100_000, "tick_rate": 27}, 3),
        ({"numB": 100_000, "cruise.speed": 8}, 2),
        ({"numB": 100_000, "motion.max_speed": 3}, 1),
        ({"numB": 100_000, "motion.max_force": 160}, 2),
        ({"numB": 100_000, "world.size": 200}, 1),
        ({"numB": 100_000, "brain": "roam"}, 1),
    ],
    ids=str,
)
def test_omitted_speeds_grow_and_given_ones_stand(changes, growth):
    scene = load_scene(**changes)
    assert scene.growth == growth
    assert scene.cruise.speed == pytest.approx(changes.get("cruise.speed", 4 * growth))
    assert scene.motion.max_speed == pytest.approx(changes.get("motion.max_speed", 6.5 * growth))
    assert Scene(**scene.model_dump()).growth == growth


def test_no_preset_grows_as_it_comes():
    assert {load_scene(name).growth for name in preset_names()} == {1}


def test_grown_speeds_go_on_following_the_count_after_a_change_or_a_save(tmp_path):
    (path := tmp_path / "s.toml").write_text("numB = 400\n")
    large = load_scene(path).changed({"numB": 3200, "cruise.weight": 2})
    save_scene(large, path)
    assert "speed" not in path.read_text() and load_scene(path) == large
    assert large.changed({"numB": 400}).cruise.speed == Scene().cruise.speed == 4


def test_large_tribes_are_as_lively_as_small_ones():
    def measured(count, seed):
        sim = Simulation(load_scene(numB=count, seed=seed))
        sim.step(600)
        return liveliness(sim, 15)

    small = np.mean([measured(400, seed) for seed in range(2)], axis=0)
    assert (measured(4000, 0) > 0.8 * small).all()
