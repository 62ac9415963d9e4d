"""Eating, starving, hunting and breeding."""

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from tests.brains.test_brains import machine
from tests.senses.test_senses import readings
from tests.simulation.flocks import bare, frames

ALL_ROUND = {"field_of_view": 360}


def always(*actions):
    return machine(a={"on_update": list(actions)})


def test_only_the_nearest_gets_a_morsel_and_it_grows_back():
    sim = bare(3, brain=always("eat"), food={"count": 1, "regrow": 1}, senses=ALL_ROUND)
    (morsel,) = sim.frame().food
    sim.place(position=morsel + np.diag([0.5, 0.2, 0.8]), velocity=np.zeros((3, 3)))
    sim.step()
    assert readings(sim, "ate").tolist() == [0, 1, 0] and not len(sim.frame().food)
    sim.place(position=np.full((3, 3), 500))
    assert 29 <= sum(not len(frame.food) for frame in frames(sim, 120)) <= 90


def test_a_tie_feeds_one():
    sim = bare(50, brain=always("eat"), food={"count": 1}, senses=ALL_ROUND)
    sim.place(position=np.repeat(sim.frame().food, 50, axis=0), velocity=np.zeros((50, 3)))
    sim.step()
    assert readings(sim, "ate").sum() == 1


def test_hunger_grows_then_starves_and_an_empty_world_goes_on():
    sim = bare(5, life={"hunger_rate": 0.25, "starvation": 0.5})
    hunger, orn = readings(sim, "hunger"), sim.orn(0)
    sim.step(60)
    assert readings(sim, "hunger") == pytest.approx(hunger + 0.25, abs=1e-4)
    deaths = np.sum([np.isin(range(5), frame.id) for frame in frames(sim, 400)], axis=0)
    assert 1 + deaths / 60 == pytest.approx((1 - hunger) / 0.25 + 2, abs=0.05)
    assert not orn.alive and sim.frame().position.shape == (0, 3)
    sim.scatter()
    sim.apply(sim.scene.changed({"numB": 3}))
    assert sim.frame().id.tolist() == [5, 6, 7]


def test_bites_wound_then_kill_and_the_nearest_biter_eats():
    hunters = {"count": 2, "brain": always("attack"), "relations": {"prey": "chase"}}
    sim = bare(3, 2, tribes=[hunters, {"name": "prey"}], life={"bite": 3.1}, senses=ALL_ROUND)
    sim.place(position=[[0.6, 0, 0], [0, 0, 0], [-0.3, 0, 0]], velocity=np.zeros((3, 3)))
    sim.step(6)
    assert readings(sim, "health") == pytest.approx([1, 0.38, 1], abs=1e-4)
    assert readings(sim, "hurt").tolist() == [0, 1, 0]
    sim.step(4)
    assert sim.frame().id.tolist() == [0, 2] and readings(sim, "ate").tolist() == [0, 1]


def test_damage_taken_heals():
    brain = machine(a={"on_enter": [{"kind": "take_damage", "amount": 0.5}]})
    sim = bare(1, brain=brain, life={"healing": 0.1})
    sim.step(121)
    assert readings(sim, "health") == pytest.approx([0.7], abs=1e-3)


def test_births_follow_their_rate_and_stop_at_the_cap():
    life = {"birth_rate": 0.5, "maturity": 0, "birth_cost": 0, "max_population": 3000}
    sim = bare(1000, brain=always("breed"), life=life)
    assert len(next(frames(sim, 1, 60)).id) == pytest.approx(1000 * np.exp(0.5), rel=0.06)
    assert len(next(frames(sim, 1, 120)).id) == 3000


def test_ids_are_never_reused_in_a_living_ecosystem():
    sim, gone, before = Simulation(load_scene("ecosystem", seed=11)), set(), set()
    for frame in frames(sim, 90, every=40):
        now = set(frame.id.tolist())
        assert len(now) == len(frame.id) and not now & gone
        gone |= before - now
        before = now
    assert gone and max(now) >= 126 and set(frame.tribe) == {0, 1}


def test_ages_survive_new_counts_and_a_new_tick_rate():
    sim = bare(2)
    sim.step(600)
    sim.apply(sim.scene.changed({"numB": 3, "tick_rate": 10}))
    sim.step(10)
    assert readings(sim, "age") == pytest.approx([11, 11, 1])


def test_hunger_follows_a_ramp_down_to_nothing():
    sim = bare(1, ramps=[{"key": "life.hunger_rate", "start": 0.2, "seconds": 2}])
    sim.step(200)
    assert readings(sim, "hunger") == pytest.approx([0.2], abs=0.005)
