"""Orientations, against SciPy's rotations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from orndroids import Action, Simulation, load_scene
from orndroids.base.orientation import banked, from_heading, roll_of, rotate
from tests.simulation.flocks import bare, frames


def test_headings_and_rolls_agree_with_scipy():
    angles = np.random.default_rng(1).uniform(-1, 1, (500, 3)) * [3, 1.5, 3]
    turns = Rotation.from_euler("YZX", angles)
    orientation = from_heading(turns.apply([1, 0, 0]), "none", angles[:, 2])
    assert (Rotation.from_quat(orientation) * turns.inv()).magnitude().max() < 1e-5
    assert_allclose(rotate(orientation, [1, 2, 3]), turns.apply([1, 2, 3]), atol=1e-5)
    assert_allclose(roll_of(orientation, "none"), angles[:, 2], atol=1e-4)


@pytest.mark.parametrize(("plane", "up"), [("xz", [0, 1, 0]), ("xy", [0, 0, 1])])
def test_a_level_body_faces_out_of_its_plane(plane, up):
    orientation = bare(50, world={"plane": plane}).frame().orientation
    assert_allclose(rotate(orientation, [0, 1, 0]), [up] * 50, atol=1e-6)


@pytest.mark.parametrize("preset", ["default", "obstacles", "roam", "vicsek"])
@pytest.mark.parametrize("count", [7, 8, 9001])
def test_the_orientation_follows_the_heading(preset, count):
    sim = Simulation(load_scene(preset, numB=count))
    for frame in [sim.frame(), *frames(sim, 8, every=7)]:
        assert_allclose(
            Rotation.from_quat(frame.orientation).apply([1, 0, 0]), frame.heading, atol=2e-3
        )
        assert_allclose(np.linalg.norm(frame.orientation, axis=1), 1, atol=1e-5)


def test_a_frame_without_orientations_banks_into_its_turns():
    up = rotate(banked([[1, 0, 0]], [[5, 5, 1]], "none"), [0, 1, 0])
    assert_allclose(up, [[0, 0.5**0.5, 0.5**0.5]], atol=1e-6)


def circling(turn_rate, target, velocity):
    motion = {"mover": "constant", "max_speed": 4, "turn_rate": turn_rate}
    sim = bare(1, steering=[{"kind": "seek", "target": target}], motion=motion)
    sim.place(position=[[0, 0, 0]], velocity=[velocity])
    return sim


def test_a_steady_turn_settles_at_the_bank_of_its_acceleration():
    frame = next(frames(circling(30, [0, 0, 7.6], [4, 0, 0]), 1, 200))
    # Acceleration over speed is the rate of turn.
    assert np.tan(roll_of(frame.orientation, "none")) == pytest.approx(np.radians(30), rel=0.03)


def test_a_loop_through_the_vertical_has_no_sudden_flip():
    seen = list(frames(circling(90, [0, 2.5, 0], [4, 0, 0.01]), 300))
    turns = Rotation.from_quat([frame.orientation[0] for frame in seen])
    assert max(frame.heading[0, 1] for frame in seen) > 0.999
    assert np.degrees((turns[1:] * turns[:-1].inv()).magnitude()).max() < 12


def test_roll_is_state_that_an_action_sets_and_that_eases_back():
    class Tip(Action):
        def act(self, group):
            group.roll = 80

    sim = bare(
        9, world={"plane": "xz"}, brain={"start": "a", "states": {"a": {"on_enter": [Tip()]}}}
    )
    rolls = np.degrees([roll_of(f.orientation, "none") for f in [sim.frame(), *frames(sim, 60)]])
    assert_allclose(rolls[0], 80, atol=0.01)
    assert (np.diff(rolls, axis=0) < 0).all() and (rolls[5] > 30).all() and (rolls[-1] < 0.1).all()
