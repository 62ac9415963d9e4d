"""Landing, perching, taking off and walking."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from orndroids import Scene, Simulation
from orndroids.base.orientation import rotate
from tests.brains.test_brains import goes, machine, names
from tests.simulation.flocks import bare, frames, same, speed

GROUND = {"shape": "ground", "centre": [0, -8, 0]}
TABLE = {"shape": "box", "centre": [4, -3, 0], "size": [6, 10, 4]}
WIRE = {"shape": "box", "centre": [-7, 3, 0], "size": [0.1, 0.1, 9], "rotation": 30}
STANDING = 0.16 * 1.2 + 0.03


def birds(on, plane="none", **keys):
    brain = machine(
        "flying",
        flying={"steering": ["flock"], **goes("landing", on="down")},
        landing={"steering": [{"kind": "land", "on": on}], **goes("perched", when="grounded")},
        perched={"on_update": ["perch"], **goes("flying", when="sees_threat")}
        | {"on_exit": ["take_off"]},
    )
    world = {"size": 44, "plane": plane}
    sim = Simulation(
        Scene(numB=80, brain=brain, obstacles=[GROUND, TABLE, WIRE], world=world, **keys)
    )
    sim.step(120)
    sim.send("down")
    sim.step(900)
    return sim


@pytest.mark.parametrize("plane", ["none", "xy"])
@pytest.mark.parametrize(
    ("on", "shares"),
    [("ground", (0.8, 0, 0)), ("obstacles", (0, 0.3, 0.2)), ("anything", (0.2, 0.1, 0.06))],
)
def test_all_land_and_perch_level_on_top_with_wings_folded(on, shares, plane):
    """While there is room elsewhere, the wire takes only five or six."""
    sim = birds(on, plane)
    frame = sim.frame()
    assert set(names(sim)) == {"perched"} and not speed(frame).any()
    on_top = np.abs(frame.position[:, 1:2] - STANDING - [-8, 2, 3.05]) < 0.01
    assert on_top.any(axis=1).all() and (on_top.mean(axis=0) >= shares).all()
    assert not frame.heading[:, 1].any() and frame.extra["wing_fold"].min() > 0.99
    if plane == "none":
        assert_allclose(rotate(frame.orientation, [0, 1, 0]), [[0, 1, 0]] * 80, atol=1e-3)


def test_they_land_in_a_place():
    lawn = {"shape": "box", "centre": [0, -7, 10], "size": [8, 2, 3]}
    position = birds("lawn", places={"lawn": lawn}).frame().position
    assert np.mean((np.abs(position - lawn["centre"]) < [4.5, 1, 2]).all(axis=1)) > 0.9


def test_the_threat_sends_them_up_with_wings_spread_and_a_rewind_brings_them_back():
    sim = birds("obstacles")
    snapshot, before = sim.snapshot(), sim.frame()
    sim.beckon([4, 1, 0], threat=True)
    after, near = next(frames(sim, 1, 30)), np.linalg.norm(before.position - [4, 1, 0], axis=1) < 5
    assert near.sum() > 20 and (after.position[near, 1] > before.position[near, 1] + 0.5).all()
    assert after.extra["wing_fold"][near].max() < 0.01
    sim.restore(snapshot)
    assert same(sim.frame(), before) and sim.frame().extra["wing_fold"].min() > 0.99


def test_perch_does_nothing_in_mid_air():
    sim = bare(5, brain=machine(a={"on_update": ["perch"]}), obstacles=[GROUND])
    assert speed(next(frames(sim, 1))).min() > 0


def walker(obstacles, start):
    steering = [{"kind": "seek", "target": [99, 50, 0]}]
    brain = machine(a={"reflexes": False, "steering": steering})
    sim = bare(1, brain=brain, obstacles=obstacles, motion={"mover": "walk", "max_speed": 9})
    sim.place(position=[start], velocity=[[0, 0, 0]])
    return np.array([frame.position[0] for frame in frames(sim, 240)])


def test_a_walker_keeps_to_a_top_falls_from_its_edge_and_does_not_bounce():
    path = walker([GROUND, TABLE], [2, 2.3, 0])
    assert_allclose(path[(path[:, 0] > 2.5) & (path[:, 0] < 6.8), 1], 2 + STANDING, atol=0.01)
    assert np.diff(path[:, 1]).max() < 1e-3 and path[-1, 0] > 15
    assert path[-1, 1] == pytest.approx(-8 + STANDING, abs=0.01)


def test_a_walker_climbs_a_ramp():
    ramp = {"shape": "box", "centre": [10, -8.5, 0], "size": [80, 1, 9], "rotation": [0, 0, 15]}
    x, y, _ = walker([GROUND, ramp], [4, -7.7, 0])[-1]
    slope = np.radians(15)
    assert x > 20 and y == pytest.approx(
        -8.5 + 0.5 / np.cos(slope) + (x - 10) * np.tan(slope) + STANDING, abs=0.02
    )


def test_a_herd_walks_on_the_ground_of_a_3d_world():
    sim = Simulation(Scene(numB=150, obstacles=[GROUND], motion={"mover": "walk"}))
    frame = next(frames(sim, 1, 400))
    assert_allclose(frame.position[:, 1], -8 + STANDING, atol=0.01)
    inside = (
        np.linalg.norm(frame.position, axis=1) < frame.stage.size / 2 - 0.5
    )  # The rim is a mirror.
    assert speed(frame).mean() > 2 and np.abs(frame.heading[inside, 1]).max() < 0.05


@pytest.mark.parametrize("plane", ["none", "xy"])
@pytest.mark.parametrize("size", [[12, 0.5, 12], [20, 0.2, 0.2]])
def test_they_come_out_from_under_a_raised_obstacle_to_land_on_it(size, plane):
    landing = {"steering": [{"kind": "land", "on": "obstacles"}], **goes("b", when="grounded")}
    sim = Simulation(
        Scene(
            numB=100,
            world={"size": 40, "plane": plane},
            obstacles=[GROUND, {"shape": "box", "size": size}],
            brain=machine(a=landing, b={"on_update": ["perch"]}),
        )
    )
    sim.step(900)
    assert set(names(sim)) == {"b"} and np.mean(sim.frame().position[:, 1] > 0) > 0.9


@pytest.mark.parametrize(
    ("kind", "plane", "obstacle"),
    [
        ("go_to", "none", {"centre": [0, -7, 0], "size": [2, 2, 8]}),
        ("arrive", "xy", {"centre": [0, -8, 0], "size": [10, 1, 5], "rotation": [0, 0, 20]}),
    ],
)
def test_a_walker_goes_round_a_low_wall_and_over_a_ramp(kind, plane, obstacle):
    sim = bare(
        1,
        steering=[{"kind": kind, "target": [12, -8, 0]}],
        obstacles=[GROUND, {"shape": "box", **obstacle}],
        motion={"mover": "walk", "max_speed": 5, "max_force": 40},
        world={"plane": plane},
    )
    sim.place(position=[[-12, -7.7, 0]], velocity=[[1, 0, 0]])
    assert_allclose(next(frames(sim, 1, 900)).position, [[12, -8 + STANDING, 0]], atol=0.1)
