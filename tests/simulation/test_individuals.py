"""Traits that differ from Orn to Orn, from state to state, and tribes that join."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from orndroids import InputError, Scene, SceneError, Simulation, load_scene
from orndroids.scene import save_scene
from orndroids.simulation.model import VARYING
from tests.brains.test_brains import at_heights, goes, machine
from tests.flock.test_neighbours import LOCAL, RULE_SETS, brute_force
from tests.simulation.flocks import accelerations, bare, frames, same, speed

GALE = {"kind": "wind", "push": [500, 0, 0]}


@pytest.mark.parametrize(
    ("given", "law"),
    [({"uniform": [4, 8]}, stats.uniform(4, 4)), ({"normal": [6, 1]}, stats.norm(6, 1))],
)
def test_each_orn_keeps_its_own_draw_and_flies_by_it(given, law):
    sim = bare(3000, motion={"max_speed": given}, steering=[GALE])
    drawn = sim.trait("motion", "max_speed")
    assert stats.kstest(drawn, law.cdf).pvalue > 1e-3
    frame = next(frames(sim, 1, 130))  # Rows have been sorted twice by then.
    assert_allclose(speed(frame), drawn, rtol=1e-5)
    assert np.array_equal(frame.extra["motion.max_speed"], drawn)
    assert drawn.max() <= frame.stage.tribes[0].max_speed
    sim.apply(sim.scene.changed({"numB": 3500}))
    assert np.array_equal(sim.trait("motion", "max_speed")[:3000], drawn)


def test_the_numbers_that_may_vary():
    scene = Scene()
    numbers = [
        f"{t}.{k}" for t in ("motion", "senses") for k, v in getattr(scene, t) if type(v) is float
    ]
    weights = [f"{name}.weight" for name, table in scene if hasattr(table, "weight")]
    assert set(VARYING) == {*numbers, *weights, "cruise.speed", "body.length"}
    varied = scene.changed({key: {"uniform": [1, 2]} for key in VARYING if key != "body.length"})
    sim = Simulation(varied.changed({"tribes": [{"length": {"uniform": [1, 2]}}], "numTribes": 1}))
    draws = np.array([sim.trait(*key.split(".")) for key in VARYING])
    assert draws.min() >= 1 and draws.max() <= 2
    assert np.abs(np.corrcoef(draws) - np.eye(len(draws))).max() < 0.2


def test_a_normal_draw_stays_within_the_keys_limits():
    sight = bare(2000, senses={"field_of_view": {"normal": [350, 300]}}).trait(
        "senses", "field_of_view"
    )
    assert sight.min() > 0 and sight.max() == 360


def test_weights_and_sight_act_for_each_orn():
    sim = bare(3, cohesion={}, senses={"field_of_view": 360})
    sim.set_trait("cohesion", "weight", [1, 2, 7])
    sim.set_trait("senses", "sight", [1, 500, 1])
    assert_allclose(
        accelerations(sim, [[90, 0, 0], [99, 0, 0], [-189, 0, 0]])[:, 0], [-1, -2, 7], atol=1e-3
    )
    assert [sim.orn(at).sense("sees_mate") for at in range(3)] == [0, 1, 0]


def test_set_traits_survive_sorting_saving_and_a_change_of_scene(tmp_path):
    sim = Simulation(load_scene(numB=2500, **{"motion.max_speed": 6.5}))
    values = np.linspace(2, 9, 2500, dtype=np.float32)
    before = sim.snapshot()
    sim.set_trait("motion", "max_speed", values)
    sim.step(70)
    sim.save(tmp_path / "kept")
    twin = Simulation.load(tmp_path / "kept")
    assert same(next(frames(sim, 1, 70)), next(frames(twin, 1, 70)))
    twin.apply(twin.scene.changed({"numB": 2501}))
    assert twin.trait("motion", "max_speed").tolist() == [*values, 6.5]
    twin.set_trait("motion", "max_speed", None)
    assert set(twin.trait("motion", "max_speed")) == {6.5}
    sim.restore(before)
    assert set(sim.trait("motion", "max_speed")) == {6.5}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("motion", "max_sped", 1), 'Did you mean "motion.max_speed"'),
        (("cohesion", "radius", 1), "cannot differ"),
        (("motion", "max_speed", [1, 2]), r"shape \(25,\)"),
        (("motion", "max_speed", [-1] * 25), "from 0.0001 to 10,000"),
        (("motion", "max_speed", [np.nan] * 25), "must be numbers"),
    ],
)
def test_a_bad_trait_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Simulation("classic").set_trait(*arguments)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("motion.max_speed", {"uniform": [8, 4]}, "lower limit comes first"),
        ("motion.max_speed", {"uniform": [-1, 4]}, "greater than or equal to 0.0001"),
        ("motion.max_speed", {"gauss": [6, 1]}, "Write { uniform"),
        ("motion.max_speed", {"normal": [6]}, "no distribution"),
        ("motion.max_speed", {"normal": [6, -1]}, "deviation"),
        ("cohesion.radius", {"uniform": [1, 2]}, "cannot differ"),
    ],
)
def test_a_bad_distribution_is_refused(key, value, message):
    with pytest.raises(SceneError, match=f"{key}.*{re.escape(message)}"):
        Scene().changed({key: value})


def test_distributions_and_overrides_are_saved_as_written(tmp_path):
    state = {"cruise": {"speed": {"normal": [3, 0.5]}}, "alignment": {"enabled": False}}
    scene = Scene(
        motion={"max_speed": {"uniform": [4, 8]}},
        tribes=[{"length": {"uniform": [1, 2]}, "senses": {"sight": {"normal": [9, 1]}}}],
        brain=machine(a=state),
    )
    save_scene(scene, tmp_path / "s.toml")
    again = load_scene(tmp_path / "s.toml")
    assert again.model_dump(mode="json") == scene.model_dump(mode="json")
    assert again.brain.states["a"].overrides().keys() == state.keys()
    assert scene.motion != scene.changed({"motion.max_speed": {"uniform": [5, 7]}}).motion


def test_a_state_overrides_motion_over_tribe_and_individual_and_lets_go():
    slow = {"motion": {"max_speed": 1}, **goes("a", when="height < 1")}
    sim = bare(2, brain=machine(a=goes("b", when="height > 1"), b=slow), steering=[GALE])
    sim.set_trait("motion", "max_speed", [3, 4])
    for heights, speeds in (((0, 5), (3, 1)), ((5, 0), (1, 4))):
        at_heights(sim, *heights)
        assert_allclose(speed(sim.frame()), speeds, rtol=1e-4)


def test_a_state_overrides_a_rules_neighbourhood():
    wide = {"steering": ["flock"], "separation": {"radius": 6}}
    brain = machine(a={"steering": ["flock"], **goes("b", when="x > 0")}, b=wide)
    sim = bare(2, separation={"weight": 1}, brain=brain)
    assert_allclose(accelerations(sim, [[-1, 0, 0], [2, 0, 0]])[:, 0], [0, 1], atol=1e-3)


JOINED = [{"name": "a", "relations": {"b": "join"}}, {"name": "b"}, {"name": "c"}]


@pytest.mark.parametrize("rules", ["radius", "nearest"])
@pytest.mark.parametrize("edges", ["open", "wrap"])
def test_joining_counts_the_others_in_the_local_rules_one_way(rules, edges):
    keys = dict.fromkeys(("cohesion", "separation", "alignment"), LOCAL | RULE_SETS[rules])
    sim = bare(450, 3, tribes=JOINED, world={"edges": edges, "size": 5, "start": "uniform"}, **keys)
    frame = sim.frame()
    got, apart = accelerations(sim, frame.position, frame.velocity * 1e-3), frame.tribe > 0
    frame.velocity[:] *= 1e-3
    assert_allclose(got[apart], brute_force(frame, sim.scene)[apart], rtol=2e-3, atol=5e-3)
    frame.tribe[frame.tribe == 1] = 0
    assert_allclose(got[~apart], brute_force(frame, sim.scene)[~apart], rtol=2e-3, atol=5e-3)


def test_joining_counts_the_others_in_the_whole_tribe_rules_and_nobody_dodges():
    sim = bare(
        3, 3, tribes=JOINED, cohesion={"weight": 3}, alignment={"weight": 2}, territory={}, dodge={}
    )
    got = accelerations(
        sim, [[0, 0, 0], [60, 0, 0], [0, 900, 0]], [[0, 0, 0], [0, 0, 4], [0, 0, 0]]
    )
    assert_allclose(got, [[3, 0, 4], [0, 0, 0], [0, 0, 0]], atol=2e-3)
    assert not accelerations(sim, [[0, 0, 0], [0.1, 0, 0], [0, 900, 0]]).any()


@pytest.mark.parametrize(
    "name", ["motion.max_speed", "Motion.MaxSpeed", "length", "hunger", "mood"]
)
def test_a_frame_carries_what_orns_are_coloured_by(name):
    expected = {"length": 1.2, "hunger": 0, "mood": 3}.get(name, 6.5)
    frame = Simulation(Scene(look={"colour_by": name}, variables={"mood": 3})).frame()
    assert_allclose(frame.extra[name], expected)


def test_the_inspector_counts_those_that_an_orn_joins():
    sim = bare(3, 3, tribes=JOINED, separation={})
    sim.place(position=np.eye(3))
    sim.watch(0)
    assert sim.inspect().neighbours.tolist() == [1]
