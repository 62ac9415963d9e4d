"""A visitor's head: Orns swerve round it, never cross it, and can sense it."""

import numpy as np
import pytest

from orndroids import InputError, Scene, Simulation
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from tests.rooms.cube import approach

SHY = {
    "start": "calm",
    "states": {
        "calm": {"steering": [], "transitions": [{"to": "shy", "when": "visitor_distance < 5"}]},
        "shy": {
            "steering": [{"kind": "flee", "target": "visitor"}],
            "transitions": [{"to": "calm", "when": "not sees_visitor"}],
        },
    },
}


def alone(position, velocity, **keys):
    """Orns of length 1 that only fly on."""
    still = {"start": "on", "states": {"on": {"steering": []}}}
    keys = {"world": {"edges": "open"}, "brains": {"own": still}} | keys
    sim = Simulation(Scene(numB=len(position), numTribes=1, brain="own", **keys))
    sim.place(position, velocity)
    return sim


def closest(sim, path, radius):
    """How near any Orn comes to a head that follows a path, between ticks as well."""
    least, share = np.inf, np.linspace(0, 1, 41)[:, None, None]
    before = sim.frame().position - path[0]
    for point in path:
        if radius is not None:
            sim.visit(point, radius)
        sim.step()
        after = sim.frame().position - point
        least = min(least, np.linalg.norm(before + share * (after - before), axis=2).min())
        before = after
    return least


@pytest.mark.parametrize("mover", ["force", "constant"])
def test_an_orn_that_flies_straight_at_the_head_swerves_with_no_need_of_a_push(mover):
    motion, path = {"mover": mover, "max_speed": 6}, np.zeros((240, 3))
    assert closest(alone([[-12, 0, 0]], [[6, 0, 0]], motion=motion), path, None) < 0.01
    sim = alone([[-12, 0, 0]], [[6, 0, 0]], motion=motion)
    assert 1.6 < closest(sim, path, 1.0) < 4
    assert sim.frame().position[0, 0] > 3, "it flies on past"

    sim = alone([[-12, 0, 0]], [[6, 0, 0]], motion=motion)
    for point in path:  # A push would move it by more than its velocity accounts for.
        before = sim.frame().position
        sim.visit(point, 1.0)
        sim.step()
        flown = sim.frame().velocity / sim.scene.tick_rate
        np.testing.assert_allclose(sim.frame().position - before, flown, atol=1e-5)


@pytest.mark.parametrize("plane", ["none", "xz"])
@pytest.mark.parametrize(("orn_speed", "head_speed"), [(600, 0), (1, 200), (300, 100)])
def test_nobody_crosses_the_head_between_ticks_however_fast(plane, orn_speed, head_speed):
    def flock():
        places = np.random.default_rng(0).normal((-30, 0, 0), (4, 0.7, 0.7), (60, 3))
        motion, world = {"max_speed": orn_speed, "max_force": 1}, {"edges": "open", "plane": plane}
        return alone(places, [[orn_speed, 0, 0]] * 60, motion=motion, world=world)

    path = np.outer(np.arange(20) / 60, (-head_speed, 0, 0)) + np.array([0, 0.3, 0])
    assert closest(flock(), path, None) < 0.4
    assert closest(flock(), path, 1.0) > 1.6 - 1e-3  # The radius, and the Orn's nose.


def test_a_head_that_comes_down_on_walkers_parts_them_and_buries_none():
    places = np.random.default_rng(0).normal((0, 0.2, 0), (0.3, 0, 0.3), (20, 3))
    ground = {"shape": "ground", "centre": [0, 0, 0]}
    sim = alone(places, 0 * places, motion={"mover": "walk", "max_force": 0.01}, obstacles=[ground])
    closest(sim, np.linspace((0, 3, 0), (0, 0.6, 0), 20), 1.0)
    assert np.linalg.norm(sim.frame().position - (0, 0.6, 0), axis=1).min() > 1.6 - 1e-3
    assert sim.frame().position[:, 1].min() > 0


def test_a_head_that_jumps_sweeps_nobody_along():
    sim = alone([[0, 0, 0]], [[0, 0, 0]])
    closest(sim, np.array([(-50, 0, 0), (50, 0, 0), (50, 0, 0)]), 1.0)
    assert not sim.frame().position.any()


def test_a_visitor_who_is_far_off_or_gone_or_has_no_radius_changes_no_flight():
    sims = [Simulation(Scene(numB=40)) for _ in range(4)]
    sims[1].visit((0, 0, 0), 0)
    sims[2].visit((0, 0, 0))
    sims[2].visit(None)
    sims[3].visit((900, 0, 0))
    for sim in sims:
        sim.step(20)
    for sim in sims[1:3]:
        np.testing.assert_array_equal(sim.frame().position, sims[0].frame().position)
    np.testing.assert_allclose(sims[3].frame().position, sims[0].frame().position, atol=1e-4)


def test_brains_sense_the_visitor():
    sim = alone([[4, 0, 0], [0, 0, 6]], np.zeros((2, 3)), brains={"own": SHY})

    def states():
        sim.step(30)
        return [sim.frame().state_names[state] for state in sim.frame().state]

    assert states() == ["calm", "calm"]
    sim.visit((0, 0, 0), 0)
    assert states() == ["shy", "calm"]
    assert sim.frame().velocity[0, 0] > 1
    sim.visit(None)
    assert states() == ["calm", "calm"]


def test_a_scenes_own_visitor_keeps_its_meaning():
    places = {"visitor": {"centre": [7, 0, 0], "radius": 1}}
    sim = alone([[4, 0, 0]], [[0, 0, 0]], brains={"own": SHY}, places=places)
    sim.visit((0, 0, 0), 0)
    sim.step(30)
    assert sim.frame().velocity[0, 0] < -1


def test_a_saved_visit_goes_on_bit_for_bit(tmp_path):
    path, sim = np.outer(np.arange(30), (0.1, 0, 0)), Simulation(Scene(numB=40))
    closest(sim, path[:15], 2.0)
    sim.save(tmp_path / "visit.npz")
    again = Simulation.load(tmp_path / "visit.npz")
    assert closest(sim, path[15:], 2.0) == closest(again, path[15:], 2.0)
    np.testing.assert_array_equal(sim.frame().position, again.frame().position)


def test_after_a_rewind_the_head_is_where_the_visitor_now_stands():
    player = Player(LiveSource(sim := Simulation(Scene(numB=5))))
    for call in ("visit", (1, 0, 0), 1), ("step",), ("step",), ("visit", (90, 0, 0), 1), ("step",):
        player.send(*call)
    player.send("seek", 0.0)
    player.send("step")
    player.advance(0)
    head = sim.snapshot().state.visitor
    assert (sim.tick, head.position, head.velocity) == (1, (90, 0, 0), (0, 0, 0))


@pytest.mark.parametrize("wrong", [((1, 2),), ((0, 0, 0), -1), ((0, 0, 0), np.nan)])
def test_a_wrong_point_or_radius_is_refused(wrong):
    with pytest.raises(InputError, match="must"):
        Simulation(Scene(numB=5)).visit(*wrong)


@pytest.mark.parametrize("preset", ["default", "starlings", "vicsek", "obstacles"])
def test_in_the_cube_orns_keep_clear_of_a_visitor_who_flies_walks_and_stands(preset):
    assert approach.closest(preset, noticed=False).min() < 0.05
    assert approach.closest(preset, noticed=True).min() > 0.2
