"""Spawning, removing and converting Orns, tribes that start empty, and restarting."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from orndroids import Action, InputError, Scene, SceneError, Simulation
from orndroids.base.errors import notify_once

COLUMNS = "id", "tribe", "position", "velocity", "heading", "orientation"


def doing(*actions, when="on_update", **state):
    """A brain that does some actions, and does not steer."""
    return {"start": "a", "states": {"a": {when: list(actions), "reflexes": False, **state}}}


def two_tribes(brain=None, count=4, second=None, **keys):
    """A scene in which "guns" have a brain, and "shots" start empty and only drift."""
    guns = {"name": "guns", "count": count, "brain": brain or doing()}
    shots = {"name": "shots", "count": 0, "brain": doing()} | (second or {})
    return Scene(tribes=[guns, shots], **{"world": {"edges": "open", "size": 40}} | keys)


def populations(sim):
    frame = sim.frame()
    return np.bincount(frame.tribe, minlength=len(frame.stage.tribes)).tolist()


def assert_alike(first, second):
    a, b = first.frame(), second.frame()
    assert (a.tick, a.time, a.captions, a.state_names) == (
        b.tick,
        b.time,
        b.captions,
        b.state_names,
    )
    for name in (*COLUMNS, "state", "food"):
        assert getattr(a, name).tobytes() == getattr(b, name).tobytes(), name
    assert a.extra.keys() == b.extra.keys()
    assert all(np.array_equal(a.extra[name], b.extra[name]) for name in a.extra)


@pytest.fixture
def notices(caplog):
    notify_once.cache_clear()
    return caplog


# Variables and sensing.


def test_variables_are_drawn_at_the_start_at_a_click_and_for_each_newcomer():
    variables = {"phase": {"uniform": [2, 6]}, "size": {"normal": [10, 2]}}
    sim = Simulation(Scene(numB=1500, variables=variables))
    phase, size = sim.variable("phase"), sim.variable("size")
    assert 2 <= phase.min() < 2.05 and 5.95 < phase.max() < 6
    assert (size.mean(), size.std()) == pytest.approx((10, 2), abs=0.2)
    sim.scatter()
    assert abs(np.corrcoef([phase, sim.variable("phase"), size])[0, 1:]).max() < 0.1
    sim.spawn(0, np.zeros((50, 3)))
    assert len(set(sim.variable("phase"))) == 1550
    assert Scene(**sim.scene.as_given()) == sim.scene


def test_sense_gives_any_expression_in_a_frames_order():
    sim = Simulation(Scene(numB=2500))  # So many are stored in order of place.
    frame = sim.frame()
    assert np.array_equal(sim.sense("x > 0"), frame.position[:, 0] > 0)
    assert sim.sense("count(is_tribe_1)").tolist() == [500] * 2500
    for wrong, words in (("hungre", "hunger"), ("x >", "cannot be read"), (3, "takes text")):
        with pytest.raises(InputError, match=words):
            sim.sense(wrong)


def test_health_and_hunger_can_be_set():
    heal = {"kind": "add", "variable": "health", "amount": 0.25}
    feed = {"kind": "set", "variable": "hunger", "to": "hunger - 0.5"}
    sim = Simulation(two_tribes(doing(heal, feed), life={"healing": 0}))
    sim.set_variable("health", [0.25, 0.5, 1, 7])
    sim.set_variable("hunger", 0.75)
    sim.step()
    assert sim.sense("health").tolist() == sim.variable("health").tolist() == [0.5, 0.75, 1, 1]
    assert sim.sense("hunger").tolist() == [0.25] * 4
    sim.apply(two_tribes(doing({"kind": "set", "variable": "health", "to": "health > 0.6"})))
    sim.step()
    assert sim.frame().id.tolist() == [1, 2, 3]


# Spawning.


def test_newcomers_start_at_their_spawner_with_its_velocity():
    sim = Simulation(two_tribes(doing({"kind": "spawn", "tribe": "shots", "count": 2})))
    before = sim.frame()
    sim.step()
    after = sim.frame()
    assert after.id.tolist() == list(range(12)) and populations(sim) == [4, 8]
    assert np.array_equal(after.position[4:], before.position.repeat(2, axis=0))
    assert np.array_equal(after.velocity[4:], before.velocity.repeat(2, axis=0))
    assert np.allclose(sim.sense("age")[4:], 1 / 60)


@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_spread_fills_a_cone_evenly(plane):
    shot = {"kind": "spawn", "tribe": "shots", "count": 1500, "speed": 3, "spread": 60, "ahead": 2}
    sim = Simulation(two_tribes(doing(shot), 1, world={"edges": "open", "plane": plane}))
    gun = sim.frame()
    sim.step()
    velocity, position = sim.frame().velocity[1:], sim.frame().position[1:]
    assert np.allclose(np.linalg.norm(velocity, axis=1), 3, atol=1e-4)
    assert np.allclose(position, gun.position + velocity * 2 / 3, atol=1e-4)
    angles = np.degrees(np.arccos((velocity @ gun.heading[0] / 3).clip(-1, 1)))
    within_half = (1 - np.cos(np.pi / 6)) / 0.5 if plane == "none" else 0.5
    assert angles.max() < 60.01 and np.mean(angles < 30) == pytest.approx(within_half, abs=0.04)
    assert np.linalg.norm(np.cross(velocity.mean(axis=0), gun.heading[0])) < 0.12


def test_a_spawner_at_rest_still_spreads_its_newcomers():
    shot = {"kind": "spawn", "tribe": "shots", "count": 200, "spread": 180}
    second = {"brain": doing("go_straight", when="on_enter")}
    sim = Simulation(two_tribes(doing("stop", shot), 1, second))
    sim.step()
    velocity = sim.frame().velocity[1:]
    assert np.allclose(np.linalg.norm(velocity, axis=1), sim.scene.cruise.speed)
    assert np.linalg.norm(velocity.mean(axis=0)) < 1


def test_a_fractional_count_is_a_rate_and_a_place_is_filled():
    rain = {"kind": "spawn", "tribe": "shots", "count": "15 * dt", "at": "cloud", "speed": 0}
    places = {"cloud": {"centre": [0, 30, 0], "radius": 3}}
    sim = Simulation(two_tribes(doing(rain), 60, places=places))
    sim.step(60)
    assert populations(sim)[1] == pytest.approx(900, abs=90)
    drops = sim.frame().position[60:]
    assert np.linalg.norm(drops - (0, 30, 0), axis=1).max() <= 3
    assert len(np.unique(drops, axis=0)) == len(drops)


def test_newcomers_inherit_only_the_variables_that_are_named():
    child = {"kind": "spawn", "variables": {"depth": "depth + 1", "health": 0.5}}
    sim = Simulation(two_tribes(doing(child), 1, variables={"depth": 0, "load": 3}))
    sim.set_variable("load", 9)
    sim.step()
    assert sim.variable("health").tolist() == [1, 0.5]
    sim.step()
    assert sim.variable("depth").tolist() == [0, 1, 1, 2]
    assert sim.variable("load").tolist() == [9, 3, 3, 3]


def test_siblings_each_have_their_own_chance():
    spawn = {"kind": "spawn", "tribe": "shots", "count": 500, "speed": "4 * chance"}
    spawn["variables"] = {"size": "id + chance", "crowd": "neighbour_count + sum_near(1, 99)"}
    sim = Simulation(two_tribes(doing(spawn), 2, variables={"size": 0, "crowd": 0}))
    crowd = sim.sense("neighbour_count + 1")
    sim.step()
    size, speed = sim.variable("size")[2:], sim.sense("speed")[2:]
    assert size.astype(int).tolist() == [0] * 500 + [1] * 500
    assert np.array_equal(sim.variable("crowd")[2:], np.repeat(crowd, 500))
    draws = np.array([size[:500], size[500:] - 1, speed[:500] / 4, speed[500:] / 4])
    assert draws.std(axis=1) == pytest.approx(12**-0.5, abs=0.03)
    assert abs(np.corrcoef(draws) - np.eye(4)).max() < 0.15


@pytest.mark.parametrize("when", ["on_enter", "on_update"])
@pytest.mark.parametrize("count", [3, 1e30])
def test_runaway_spawning_stops_at_the_limit_with_one_notice(notices, when, count):
    sim = Simulation(two_tribes(doing({"kind": "spawn", "count": count}, when=when)))
    sim.step(12)
    assert populations(sim) == [10_000, 0]
    assert notices.text.count("guns: no more are spawned beyond 10,000. Set life.max_pop") == 1


def test_passing_newcomers_to_another_tribe_does_not_escape_the_limits(notices):
    brain = doing({"kind": "spawn", "count": 30}, {"kind": "convert", "tribe": "shots"})
    sim = Simulation(two_tribes(brain, life={"max_population": 50}))
    sim.step(20)
    assert sum(populations(sim)) == 100 and "beyond 100 Orns in all" in notices.text


def test_newcomers_are_lifted_out_of_obstacles():
    rock = {"shape": "sphere", "centre": [30, 0, 0], "radius": 4}
    spawn = {"kind": "spawn", "tribe": "shots", "at": "core"}
    places = {"core": {"centre": [30, 0, 0], "radius": 2}}
    sim = Simulation(two_tribes(doing(spawn), obstacles=[rock], places=places))
    sim.step()
    sim.spawn("shots", (31, 0, 0))
    distances = np.linalg.norm(sim.frame().position[4:] - (30, 0, 0), axis=1)
    assert len(distances) == 5 and distances.min() >= 4


def test_solid_newcomers_make_room_round_their_spawner():
    spawn = {"kind": "spawn", "tribe": "shots", "count": 12}
    sim = Simulation(two_tribes(doing("stop", spawn), 1, motion={"radius": 0.5}))
    gun = sim.orn(0).position
    sim.step()
    position = sim.frame().position
    assert len(position) == 13 and pdist(position).min() > 0.9
    assert np.linalg.norm(position - gun, axis=1).max() < 3


# Removing and converting.


def brain_of_kind(kind, first, second):
    """A brain that goes from one state to another after 0.1 s."""
    states, late = {"first": first, "second": second}, "time > 0.1"
    if kind == "machine":
        states["first"] = first | {"transitions": [{"to": "second", "when": late}]}
        return {"start": "first", "states": states}
    if kind == "tree":
        questions = {"late": {"ask": late, "yes": "second", "no": "first"}}
        keys = {"start": "late", "questions": questions}
    elif kind == "table":
        keys = {"percepts": [late], "rows": {"yes": "second"}, "otherwise": "first"}
    else:
        steps = {"second": {"needs": {"late": True}, "gives": {"done": True}, "until": "false"}}
        goals = [{"done": True}]
        keys = {"facts": {"late": late}, "steps": steps, "goals": goals, "otherwise": "first"}
    return {"kind": kind, "states": states, **keys}


@pytest.mark.parametrize("kind", ["machine", "tree", "table", "planner"])
@pytest.mark.parametrize("when", ["on_enter", "on_update", "on_exit"])
def test_each_action_works_at_each_moment_in_each_kind_of_brain(kind, when):
    convert = {"kind": "convert", "tribe": "shots"}
    spawn = {"kind": "spawn", "tribe": "shots", "count": 2}
    cases = [["remove"], [convert], [spawn, "remove"], [convert, "remove"]]
    for actions, counts in zip(cases, [[0, 0], [0, 4], [0, 8], [0, 0]], strict=True):
        states = ({when: actions}, {}) if when == "on_exit" else ({}, {when: actions})
        sim = Simulation(two_tribes(brain_of_kind(kind, *states)))
        sim.step(6)
        assert populations(sim) == [4, 0]
        sim.step(3)
        assert populations(sim) == counts


def test_a_convert_keeps_its_state_only_under_the_same_brain():
    brain = {"start": "a", "states": {"a": {"transitions": [{"to": "b"}]}, "b": {}}}
    tribes = [
        {"name": "one", "count": 3},
        {"name": "twin", "count": 0, "steering": ["wander"], "motion": {"max_speed": 2}},
        {"name": "other", "count": 0, "brain": "roam"},
    ]
    sim = Simulation(Scene(brain=brain, tribes=tribes, variables={"load": {"uniform": [0, 1]}}))
    sim.step()
    load, before = sim.variable("load"), sim.frame()
    sim.convert([1], "twin")
    sim.convert(2, "other")
    assert [sim.orn(id).state for id in range(3)] == ["b", "b", "idle"]
    assert sim.trait("motion", "max_speed").tolist() == [6.5, 2, 6.5]
    assert np.array_equal(load, sim.variable("load"))
    assert np.array_equal(before.position, sim.frame().position)


def test_a_plugins_action_does_the_same_through_its_group():
    class Fission(Action):
        def act(self, group):
            odd = group.where(group.id % 2 == 1)
            odd.spawn("shots", position=(1, 2, 3), variables={"mother": odd.id})
            odd.remove()
            group.where(group.id == 0).convert("shots")

    sim = Simulation(two_tribes(doing(Fission()), variables={"mother": -1}))
    sim.step()
    frame = sim.frame()
    assert frame.id.tolist() == [0, 2, 4, 5] and frame.tribe.tolist() == [1, 0, 1, 1]
    assert sim.variable("mother").tolist() == [-1, -1, 1, 3]
    assert frame.position[2:].tolist() == [[1, 2, 3]] * 2


def busy_scene(backwards=False, **keys):
    """Two tribes, empty at first, that spawn, convert and remove at random."""

    def brain(other):
        spawn = {"kind": "spawn", "tribe": other, "spread": 90, "count": 1.5}
        ways = [{"to": "parent", "when": "chance < 0.1"}, {"to": "gone", "after": [0.1, 0.3]}]
        states = {
            "young": {"transitions": ways},
            "parent": {"on_enter": [spawn], "transitions": [{"to": "turncoat"}]},
            "turncoat": {"on_enter": [{"kind": "convert", "tribe": other}]},
            "gone": {"on_update": ["remove"]},
        }
        return {"start": "young", "states": dict(list(states.items())[:: -1 if backwards else 1])}

    tribes = [{"name": a, "count": 0, "brain": brain(b)} for a, b in ("xy", "yx")]
    keys = {"life": {"max_population": 1400}, "world": {"edges": "wrap", "size": 60}} | keys
    return Scene(tribes=tribes[:: -1 if backwards else 1], **keys)


def test_the_order_of_tribes_states_and_rows_changes_nothing():
    points = np.random.default_rng(0).uniform(-30, 30, (2, 1100, 3))
    sims = [Simulation(busy_scene(backwards)) for backwards in (False, True)]
    for sim in sims:
        sim.spawn("x", points[0], velocity=(1, 0, 0))
        sim.spawn("y", points[1], velocity=(0, 2, 0))
    shuffled = sims[1].snapshot()
    orns = shuffled.orns.fork()
    orns.keep(np.random.default_rng(1).permutation(len(orns)))
    sims[1].restore(type(shuffled)(shuffled.scene, orns, shuffled.state))
    for sim in sims:
        sim.step(25)
    a, b = (sim.frame() for sim in sims)
    assert a.id.max() > 3000 and np.array_equal(a.id, b.id)
    assert np.array_equal(a.tribe, 1 - b.tribe) and np.array_equal(a.position, b.position)


def test_a_snapshot_keeps_the_requests_of_first_states(tmp_path):
    actions = {"kind": "spawn", "spread": 90}, {"kind": "convert", "tribe": "shots"}
    sim = Simulation(two_tribes(doing(*actions, when="on_enter"), variables={"load": 1}))
    sim.step(3)
    sim.save(tmp_path / "kept.npz")
    loaded = Simulation.load(tmp_path / "kept.npz")
    for each in (sim, loaded):
        each.step(3)
    assert populations(sim) == [4, 24]
    assert_alike(sim, loaded)
    sim.apply(Scene(numB=3, numTribes=1))  # Its requests name what is no longer there.
    sim.step()
    assert populations(sim) == [3]


# From Python.


def test_the_default_limit_does_not_hold_a_program_back(notices):
    sim = Simulation(two_tribes())
    points = np.random.default_rng(0).uniform(-99, 99, (25_000, 3))
    assert len(sim.spawn("shots", points)) == 25_000 and len(sim.spawn("shots", points[0])) == 1
    sim.remove({0, 1})
    sim.step()
    assert populations(sim) == [2, 25_001] and not notices.text


def test_methods_act_at_once_and_leave_earlier_frames_alone(notices):
    sim = Simulation(two_tribes(second={"life": {"max_population": 3}}))
    shared = sim.shared_frame()
    points = np.arange(12).reshape(4, 3)
    ids = sim.spawn("shots", position=points, velocity=points[::-1] / 4)
    assert ids.tolist() == [4, 5, 6] and "shots: no more are spawned beyond 3" in notices.text
    assert sim.orn(5).position.tolist() == [3, 4, 5]
    assert sim.orn(5).velocity.tolist() == [1.5, 1.75, 2]
    sim.remove([0, 6, 6])
    sim.convert([1], "shots")
    sim.remove([])
    assert sim.spawn("guns", []).tolist() == [] and sim.spawn("guns", (0, 0, 0)).tolist() == [7]
    assert np.linalg.norm(sim.orn(7).heading) == pytest.approx(1)
    assert sim.frame().tribe.tolist() == [1, 0, 0, 1, 1, 0] and shared.tribe.tolist() == [0] * 4


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda sim: sim.spawn("shot", (0, 0, 0)), "shots"),
        (lambda sim: sim.spawn(2, (0, 0, 0)), "no tribe"),
        (lambda sim: sim.spawn(0, [[0, 0]]), "shape"),
        (lambda sim: sim.spawn(0, (0, np.nan, 0)), "position must be numbers"),
        (lambda sim: sim.spawn(0, np.zeros((3, 3)), np.zeros((2, 3))), "velocity must have"),
        (lambda sim: sim.spawn(0, (0, 0, 0), variables={"helth": 1}), "health"),
        (lambda sim: sim.spawn(0, (0, 0, 0), variables={"health": [1, 1]}), "one number"),
        (lambda sim: sim.remove([1, 99]), "id 99"),
        (lambda sim: sim.remove(np.ones(4, bool)), "mask"),
        (lambda sim: sim.convert([1], "nobody"), "no tribe"),
        (lambda sim: sim.restart(seed=-1), "seed"),
    ],
)
def test_a_wrong_call_is_refused_and_changes_nothing(call, words):
    sim = Simulation(two_tribes())
    with pytest.raises(InputError, match=words):
        call(sim)
    assert_alike(sim, Simulation(two_tribes()))


@pytest.mark.parametrize(
    ("action", "words"),
    [
        ({"kind": "spawn", "tribe": "shot"}, 'no tribe "shot"'),
        ({"kind": "convert", "tribe": "flock"}, 'no tribe "flock"'),
        ({"kind": "spawn", "at": "nest"}, 'no place "nest"'),
        ({"kind": "spawn", "variables": {"score": 1}}, 'no variable of an Orn "score"'),
        ({"kind": "spawn", "variables": {"health": "helth"}}, 'no sensor "helth"'),
    ],
)
def test_a_wrong_name_is_refused_when_the_scene_is_read(action, words):
    with pytest.raises(SceneError, match=words):
        two_tribes(doing(action), globals={"score": 0})


# Counts.


@pytest.mark.parametrize("start", ["uniform", "sheet"])
def test_an_empty_scene_goes_on_and_can_be_filled(start):
    keys = {"captions": ["{count(true)} at {speed}"], "scents": {"musk": {}}}
    scene = two_tribes(count=0, world={"start": start}, **keys)
    sim = Simulation(Scene(**scene.model_dump()))
    sim.send("stale")
    sim.scatter()
    sim.step(70)
    assert sim.frame().captions == ("0 at –",) and sim.sense("speed").shape == (0,)
    assert not sim.snapshot().state.events
    sim.apply(scene.changed({"numB": 5}))
    assert populations(sim) == [3, 2]
    assert two_tribes().changed({"numB": 1}).counts == (1, 0)


@pytest.mark.parametrize(
    ("changes", "counts"),
    [
        ({"tribes.2.count": 15}, [4, 12, 15]),
        ({"tribes.2.count": 0}, [4, 12, 0]),
        ({"tribes.0.count": 11}, [11, 12, 10]),
        ({"tribes.0.count": 9}, [9, 12, 10]),
        ({"tribes.1.count": 11}, [4, 12, 10]),
    ],
)
@pytest.mark.parametrize("by_timeline", [False, True])
def test_changing_a_count_leaves_the_other_tribes_as_they_are(changes, counts, by_timeline):
    timeline = [{"at": 0.05, "set": changes}] if by_timeline else []
    sim = Simulation(Scene(tribes=[{"count": 10}] * 3, timeline=timeline))
    sim.remove([0, 3, 6, 9])
    sim.convert([12, 15], 1)
    if not by_timeline:
        sim.apply(sim.scene.changed(changes))
    sim.step(5)
    assert populations(sim) == counts and sim.orn(12).tribe == 1


def test_a_tribe_that_takes_the_rest_does_not_get_its_dead_back():
    sim = Simulation(Scene(numB=30, tribes=[{}, {"count": 10}]))
    frame = sim.frame()
    sim.remove(frame.id[frame.tribe == 0][:15])
    sim.apply(sim.scene.changed({"tribes.1.count": 8}))
    assert populations(sim) == [7, 8] and sim.frame().id.max() < 30


# Restarting.


@pytest.mark.parametrize("seed", [None, 5])
def test_a_restart_equals_a_new_simulation(seed):
    count = {"kind": "add", "variable": "score"}
    scene = two_tribes(
        doing("eat", "call", count, {"kind": "spawn", "tribe": "shots", "count": 0.1}),
        20,
        food={"count": 3000},
        life={"lifespan": 0.5, "hunger_rate": 0.5},
        globals={"score": 0},
        variables={"phase": {"uniform": [0, 1]}},
        captions=["{score} {sound}"],
        timeline=[{"at": 0, "scatter": True}, {"at": 0.2, "set": {"tribes.0.count": 30}}],
    )
    sim = Simulation(scene)
    sim.step(30)
    sim.scatter()
    sim.beckon((1, 2, 3))
    sim.send("late")
    sim.set_trait("motion", "max_speed", 1)
    sim.restart(seed)
    new = Simulation(scene.changed({"seed": seed or 0}))
    for ticks in (0, 30):
        sim.step(ticks)
        new.step(ticks)
        assert_alike(sim, new)


def test_a_restart_goes_back_to_the_frame_that_it_started_from():
    start = Simulation(Scene(numB=12, seed=3)).frame()
    sim, new = Simulation("classic", start=start), Simulation("classic", start=start)
    start.position[:] = 0
    sim.step(5)
    sim.restart()
    assert_alike(sim, new)
