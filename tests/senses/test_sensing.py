"""Sensing is a stage, and no two conditions or behaviours share hidden state."""

from collections import Counter

import numpy as np
import pytest

from orndroids import InputError, Scene, Sensor, Simulation, State, load_scene
from orndroids.steering import TimedWander
from tests.brains.test_brains import PLANNER, TREE, TURNSTILE, goes, machine, names, table
from tests.simulation.flocks import bare, frames, same


@pytest.mark.parametrize("sensor", ["food_distance", "mate_distance", "sound", "light", "chance"])
def test_a_transition_that_is_never_true_changes_nothing(sensor):
    def flown(*transitions):
        state = {
            "on_update": ["turn_randomly", "call", "eat"],
            "steering": [{"kind": "seek", "target": name} for name in ("food", "mate", "light")],
            "transitions": [
                *transitions,
                {"to": "b", "when": "chance < 0.01"},
                {"to": "b", "after": [0.1, 2]},
            ],
        }
        keys = {"food": {"count": 200}, "senses": {"field_of_view": 90}, "lights": [{}]}
        return next(frames(Simulation(Scene(numB=80, brain=machine(a=state, b={}), **keys)), 1, 40))

    assert same(flown(), flown({"to": "b", "when": f"{sensor} < 0", "after": [1, 2]}))


def test_sensors_read_the_start_of_the_tick_whatever_is_done_in_it():
    seen = []

    class Jump(State):
        def update(self, group):
            group.position, group.velocity = np.outer(group.id, [50, 50, 0]), 0
            near = group.neighbours(nearest=1)
            seen.extend([*map(group.sense, ("speed", "height", "mate_distance")), near.distance])

    sim = bare(2, brain=machine(a=Jump()), senses={"field_of_view": 360})
    sim.place(position=[[0, 1, 0], [0, 4, 0]], velocity=[[2, 0, 0]] * 2)
    sim.step()
    assert np.array(seen).tolist() == [[2, 2], [1, 4], [3, 3], [3, 3]]


def test_time_in_state_restarts_on_entry():
    seen = []

    class Timed(State):
        def update(self, group):
            seen.append(group.sense("time_in_state")[0])

    bare(1, brain=machine(a=goes("b", after=1), b=Timed()), tick_rate=2).step(5)
    assert seen == [0, 0.5, 1]


def test_a_sensor_cannot_change_anything():
    class Meddler(Sensor):
        def read(self, group):
            group.velocity = 0

    sim = bare(3, brain=machine(a=goes("a", when="meddler")))
    before = sim.frame()
    with pytest.raises(InputError, match="can only be read"):
        sim.step()
    assert same(sim.frame(), before)


@pytest.mark.parametrize("key", [{"when": "chance < 0.01"}, {"after": [0.1, 9]}])
def test_two_exits_with_the_same_odds_share_the_orns_evenly(key):
    sim = bare(
        2000, brain=machine(a={"transitions": [{"to": to, **key} for to in "bc"]}, b={}, c={})
    )
    sim.step(200)
    counts = Counter(names(sim))
    assert counts["b"] > 400 and counts["b"] == pytest.approx(counts["c"], rel=0.15)


def test_each_way_out_of_a_python_state_has_its_own_chance():
    class Fickle(State):
        def next(self, group):
            for name in "bc":
                yield name, group.sense("chance") < 0.01

    sim = bare(2000, brain=machine(a=Fickle(), b={}, c={}))
    sim.step(200)
    assert names(sim).count("b") == pytest.approx(names(sim).count("c"), rel=0.15)


def test_each_question_and_percept_has_its_own_chance():
    half = "chance < 0.5"
    questions = {
        "p": {"ask": half, "yes": "q", "no": "rest"},
        "q": {"ask": half, "yes": "up", "no": "down"},
    }
    tree = table() | {"kind": "tree", "start": "p", "questions": questions}
    rows = {"yes yes": "up", "yes no": "down"}
    for brain in (tree, table(percepts=[half, half], rows=rows, otherwise="rest")):
        counts = Counter(names(bare(4000, brain=brain)))
        assert [counts[name] for name in ("up", "down")] == pytest.approx([1000] * 2, rel=0.1)


def test_one_condition_has_one_chance():
    sim = bare(4000, brain=machine(a=goes("b", when="chance > 0.2 and chance < 0.4"), b={}))
    sim.step()
    assert names(sim).count("b") == pytest.approx(800, rel=0.1)


class Dawdle(TimedWander):
    pass


@pytest.mark.parametrize("first", ["timed_wander", "dawdle"])
def test_two_timed_wanders_have_a_timer_each(first):
    def wander(interval, kind="timed_wander"):
        return [{"kind": kind, "interval": interval, "steady": 0, "smoothing": 0}]

    slow = {"steering": wander(100, first), **goes("b", after=0.5)}
    sim = bare(20, brain=machine(a=slow, b={"steering": wander(0.2)}))
    sim.step(40)
    headings = np.array([frame.heading for frame in frames(sim, 120)])
    turns = np.sum(headings[1:] * headings[:-1], axis=2) < 0.99
    assert set(turns.sum(axis=0)) <= {9, 10}


@pytest.mark.parametrize(
    ("brain", "fired"),
    [
        (TURNSTILE, "on coin"),
        (TREE, "height > 5"),
        (PLANNER, "glide, for done"),
        (table(percepts=["height > 5"], rows={"yes": "up"}, otherwise="rest"), "yes"),
    ],
)
def test_the_reason_for_a_state_survives_saving(brain, fired, tmp_path):
    sim = bare(1, brain=brain, brains={"gate": TURNSTILE})
    sim.place(position=[[0, 9, 0]])
    sim.send("coin")
    sim.step()
    sim.save(tmp_path / "kept")
    sim = Simulation.load(tmp_path / "kept")
    sim.watch(0)
    assert sim.inspect().fired == fired


def test_the_inspector_shows_a_ramps_radius_as_it_is_in_force():
    sim = Simulation(load_scene("couzin-torus"))
    sim.watch(0)
    sim.step(100)
    assert sim.inspect().radii["alignment"] == pytest.approx(1.25)


def test_the_inspector_shows_only_the_rules_that_the_state_uses():
    sim = bare(2, separation={}, brain=machine(a={"steering": ["wind"]}))
    sim.watch(0)
    assert not sim.inspect().radii and not len(sim.inspect().neighbours)
