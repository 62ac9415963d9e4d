"""Variables, places, captions and the cursor."""

import logging
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from orndroids import Action, InputError, Scene, SceneError, Simulation, load_scene
from tests.brains.test_brains import at_heights, goes, machine, names
from tests.senses.test_senses import readings
from tests.simulation.flocks import accelerations, bare, frames


def test_actions_set_variables_in_order_and_conditions_read_them(tmp_path):
    load = {"kind": "add", "variable": "cargo", "amount": "height"}
    unload = [
        {"kind": "add", "variable": "store", "amount": "cargo"},
        {"kind": "set", "variable": "cargo", "to": 0},
    ]
    brain = machine(
        a={"on_update": [load], **goes("b", when="cargo > 4")},
        b={"on_enter": unload, **goes("c", when="store >= 22")},
        c={},
    )
    sim = bare(3, brain=brain, variables={"cargo": 1}, globals={"store": 10})
    assert at_heights(sim, 0, 2, 6) == ["a"] * 3 and sim.variable("cargo").tolist() == [1, 3, 7]
    sim.step()
    sim.save(tmp_path / "kept")
    sim = Simulation.load(tmp_path / "kept")
    assert (sim.variable("store"), sim.variable("cargo").tolist()) == (17, [1, 5, 0])
    sim.step(2)
    assert sim.variable("store") == 22 and names(sim) == ["a", "c", "c"]


def test_variables_are_the_store_of_recall_and_remember():
    class Double(Action):
        def act(self, group):
            group.remember("size", 2 * group.recall("size"))

    sim = bare(2, brain=machine(a={"on_update": [Double()]}), variables={"size": 3})
    sim.step()
    sim.set_variable("size", sim.variable("size") + np.arange(2))
    sim.apply(sim.scene.changed({"numB": 3, "variables.size": 50}))
    sim.step()
    assert sim.variable("size").tolist() == sim.frame().extra["size"].tolist() == [12, 14, 100]
    with pytest.raises(InputError, match='Did you mean "size"'):
        sim.variable("sise")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("height > mean(height)", "aabb"),
        ("count(height > 0) == 3 and total(height) == 6", "bbbb"),
        ("abs(height - 2) < max(0.5, min(0, 9))", "aaba"),
        ("sin(height) > 0.85", "aaba"),
        ("is_tribe_2", "abab"),
    ],
)
def test_functions_in_conditions(condition, expected):
    sim = bare(4, 2, brain=machine(a=goes("b", when=condition), b={}))
    assert "".join(at_heights(sim, 0, 1, 2, 3)) == expected


def test_a_sensor_with_settings_has_a_name_of_its_own():
    sim = bare(3, sensors={"crowding": {"kind": "neighbour_count", "radius": 1.5}})
    at_heights(sim, 0, 1, 2)
    assert readings(sim, "crowding").tolist() == [1, 2, 1]
    assert readings(sim, "neighbour_count").tolist() == [2, 2, 2]


def test_captions_show_live_counts_and_keep_their_text():
    captions = [
        "{count(in_pen)} of {count(true)} penned <b>%s",
        {"text": "Mean {height}, {count(is_b)} high, {1 / 0}", "when": "is_b"},
    ]
    brain = machine(a=goes("b", when="height > 5"), b={})
    sim = bare(3, brain=brain, places={"pen": {"radius": 2}}, captions=captions)
    at_heights(sim, 0, 1, 3)
    assert sim.frame().captions == ("2 of 3 penned <b>%s",)
    at_heights(sim, 0, 3, 7)
    assert sim.frame().captions == ("1 of 3 penned <b>%s", "Mean 3.33, 1 high, –")


SHAPES = {
    "sphere": ({"radius": 3}, lambda p: np.linalg.norm(p, axis=1) / 3),
    "box": ({"size": [8, 2, 4]}, lambda p: (np.abs(p) / [4, 1, 2]).max(axis=1)),
    "cylinder": (
        {"radius": 2, "height": 7},
        lambda p: np.maximum(np.hypot(*p.T[::2]) / 2, np.abs(p[:, 1]) / 3.5),
    ),
}
TURN = [20, 50, -35]


def extent_in(shape, points):
    """1 on the surface of a turned shape at (4, 0, 1), and less inside it."""
    turn = Rotation.from_euler("xyz", TURN, degrees=True)
    return SHAPES[shape][1](turn.inv().apply(points - [4, 0, 1]))


def turned(shape):
    return {"shape": shape, "centre": [4, 0, 1], "rotation": TURN, **SHAPES[shape][0]}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_place_is_a_spawn_point_a_food_patch_and_a_sensor(shape):
    keys = {"tribes": [{"spawn": "the den"}, {}], "food": {"count": 900, "places": ["the den"]}}
    sim = bare(600, 2, places={"the den": turned(shape)}, **keys)
    frame = sim.frame()
    for points in (frame.position[frame.tribe == 0], frame.food):
        extent = extent_in(shape, points)
        assert extent.max() < 1.001 and np.mean(extent < 0.5 ** (1 / 3)) == pytest.approx(
            0.5, abs=0.07
        )
    assert np.array_equal(readings(sim, "in_the_den"), extent_in(shape, frame.position) < 1)
    distance = np.linalg.norm(frame.position - [4, 0, 1], axis=1)
    assert_allclose(readings(sim, "the_den_distance"), distance, atol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_orns_touch_a_turned_obstacle_and_never_enter_it(shape):
    blind = {"reflexes": False, "steering": [{"kind": "seek", "target": [4, 0, 1]}]}
    sim = bare(200, obstacles=[turned(shape)], brain=machine(a=blind), motion={"max_speed": 5})
    extents = np.array([extent_in(shape, frame.position) for frame in frames(sim, 300)])
    assert extents.min() >= 1 and np.median(extents.min(axis=0)) < 1.05


def test_places_and_tribes_are_targets_however_far_away():
    def chasing(target):
        return {"steering": [{"kind": "seek", "target": target, "weight": 1}]}

    tribes = [chasing("barn"), chasing("cats"), {"name": "cats", "count": 2}]
    sim = bare(
        4, 3, tribes=tribes, places={"barn": {"centre": [0, 0, 70]}}, motion={"max_speed": 5}
    )
    got = accelerations(sim, [[0, 0, 0], [0, 0, 0], [0, -80, 0], [90, 0, 0]])
    assert_allclose(got[:2], [[0, 0, 5], [0, -5, 0]], atol=1e-3)
    assert (sim.orn(1).sense("sees_cats"), round(sim.orn(1).sense("cats_distance"))) == (0, 80)


def test_a_waypoint_inside_an_obstacle_gets_a_warning(tmp_path, caplog):
    (path := tmp_path / "s.toml").write_text(
        "obstacles = [{ radius = 3 }]\n"
        'steering = [{ kind = "patrol", waypoints = [[9,0,0], [1,0,0]] }]'
    )
    with caplog.at_level(logging.WARNING):
        load_scene(path)
    assert re.fullmatch(
        r".*line 2: steering\.0\.waypoints\.1: .*inside an obstacle.*\n", caplog.text
    )


def test_the_threat_and_the_lure_are_sensed_by_the_tribes_that_notice():
    tribes = [{}, {"cursor": {"enabled": False}}, {"cursor": {"threat": 0, "lure": 0}}]
    sim = bare(3, 3, tribes=tribes, motion={"max_speed": 5})
    for threat, sensor, force in ((True, "threat", -25), (False, "lure", 10)):
        sim.beckon([3, 0, 0], threat=threat)
        sim.place(position=np.zeros((3, 3)), velocity=[[-1e-6, 0, 0]] * 3)
        assert readings(sim, f"{sensor}_distance").tolist() == [3, np.inf, 3]
        assert_allclose(accelerations(sim, np.zeros((3, 3)))[:, 0], [force, 0, 0], atol=1e-3)
    sim.beckon(None)
    assert not readings(sim, "sees_threat").any() and not readings(sim, "sees_cursor").any()


def test_the_cursor_is_a_target_without_luring():
    dog = {"steering": [{"kind": "seek", "target": "cursor", "weight": 1}]}
    sim = bare(2, 2, tribes=[dog, {}], motion={"max_speed": 5})
    assert not accelerations(sim, np.zeros((2, 3))).any()
    sim.hover([0, 9, 0])
    assert_allclose(accelerations(sim, np.zeros((2, 3))), [[0, 5, 0], [0, 0, 0]], atol=1e-3)


def test_the_inspector_shows_every_sensor_that_the_brain_tests():
    inner = machine(a=goes("a", when="z > 3 or in_pen"))
    tree = {
        "kind": "tree",
        "start": "q",
        "questions": {"q": {"ask": "x > 1", "yes": "i", "no": "i"}},
    }
    sim = bare(1, brain=tree, brains={"i": inner}, places={"pen": {}})
    sim.place(position=[[1, 0, 0.5]])
    sim.watch(0)
    assert sim.inspect().senses.items() >= {"x": 1, "z": 0.5, "in_pen": 1}.items()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"variables": {"speed": 0}}, "variables.speed: another sensor has this name"),
        ({"variables": {"a": 0}, "globals": {"A": 0}}, "another sensor has this name"),
        ({"variables": {"my load": 0}}, "Use one word"),
        ({"places": {"food": {}}}, "places.food: this name already means a target"),
        (
            {"places": {"pen": {}}, "tribes": [{"spawn": "penn"}]},
            'no place "penn". Did you mean "pen"',
        ),
        ({"steering": [{"kind": "seek", "target": "foood"}]}, 'Did you mean "food"'),
        ({"steering": [{"kind": "follow_scent", "scent": "musk"}]}, 'no scent "musk"'),
        ({"brain": machine(a={"on_enter": [{"kind": "add", "variable": "n"}]})}, 'no variable "n"'),
        ({"captions": ["{count(in_pen)}"]}, 'captions.0.text: there is no sensor "in_pen"'),
        ({"captions": ["{__import__('os')}"]}, "not allowed"),
        ({"keys": {"escape": "stay"}}, "cannot be bound"),
        ({"look": {"colour_by": "trbe"}}, 'Did you mean "tribe"'),
    ],
)
def test_a_name_that_means_nothing_or_two_things_is_refused(keys, message):
    with pytest.raises(SceneError, match=re.escape(message)):
        Scene(**keys)


def test_scene_format_2_opens_whole():
    sim = Simulation(Path(__file__).parents[1] / "formats" / "scene-v2.toml")
    assert sim.frame().captions[0] in ("38 stored, 19 inside", "38 stored, 20 inside")
    assert sim.scene.keys == {"c": "clap"} and sim.scene.obstacles[0].rotation == (0, 30, 0)
    assert sorted(sim.trait("cruise", "speed")) == [1] * 19 + [4]
    assert next(frames(sim, 1, 5)).scents["musk"].any()


def test_a_new_first_value_is_for_newcomers_and_a_removed_global_is_forgotten():
    sim = bare(1, variables={"size": 1}, globals={"score": 0})
    sim.set_variable("score", 4)
    sim.apply(sim.scene.changed({"numB": 2, "variables.size": 5, "globals": {}}))
    sim.apply(sim.scene.changed({"globals.score": 9}))
    assert (sim.variable("size").tolist(), sim.variable("score")) == ([1, 5], 9)
    with pytest.raises(InputError, match='Did you mean "size"'):
        sim.set_variable("sise", 3)


def test_a_scatter_starts_variables_and_scents_again():
    work = [{"kind": "add", "variable": name} for name in ("load", "score")]
    keys = {"variables": {"load": 2}, "globals": {"score": 5}, "scents": {"musk": {}}}
    sim = bare(1, brain=machine(a={"on_update": [*work, {"kind": "lay", "scent": "musk"}]}), **keys)
    sim.step(3)
    sim.scatter()
    assert (sim.variable("load"), sim.variable("score")) == ([2], 5)
    assert not sim.frame().scents["musk"].any()


def test_captions_go_on_in_an_empty_world():
    captions = ["{score} at {time}", {"when": "count(true) == 0", "text": "Game over"}]
    sim = bare(3, globals={"score": 7}, life={"lifespan": 0.1}, captions=captions)
    assert next(frames(sim, 1, 60)).captions == ("7 at 1", "Game over")


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('keys.c = "clap"', 'keys.c: no transition has on = "clap"'),
        ('steering = ["land"]', "nothing to stand on"),
        ('motion.mover = "walk"', "nothing to stand on"),
        ('brain = { start = "a", states.a.on_enter = ["perch"] }', "Put it in on_update"),
    ],
)
def test_a_piece_that_can_do_nothing_gets_a_warning(text, warning, tmp_path, caplog):
    (path := tmp_path / "s.toml").write_text(text)
    load_scene(path)
    assert warning in caplog.text
