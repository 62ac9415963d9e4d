"""One scene means one flight: as `check` prints it, through a snapshot, in a sweep and a viewer."""

import csv
import json
import random

import gsd.hoomd
import numpy as np
import pytest
import tomlkit

from orndroids import Scene, SceneError, Simulation, load_scene
from orndroids.scene import preset_names
from tests.viewer.player.players import player_of

TICKS = 45
BRAIN = {
    "start": "a",
    "states": {
        "a": {"steering": ["flock"], "transitions": [{"to": "b", "after": [0.05, 0.2]}]},
        "b": {"steering": ["wander"], "motion": {"max_speed": 3}, "on_update": ["call"]},
    },
}
# Each is one way to set a scene up, or one thing for a timeline to do to it.
SETTINGS = [
    {"numTribes": 2},
    {"numTribes": 7},
    {"growth": 1.7},
    {"tick_rate": 45},
    {"world": {"plane": "xz"}},
    {"world": {"edges": "wrap", "neighbours": 0.2}},
    {"world": {"size": 70}},
    {"cruise": {"speed": 5}},
    {"motion": {"max_speed": {"uniform": [6, 9]}}},
    {"tribes": [{"name": "few", "count": 20}, {"cohesion": {"weight": 3}}]},
    {"tribes": [{"count": 300}, {"count": 500}]},
    {"tribes": [{"colour": "teal"}, {}]},
    {"obstacles": [{"centre": [5, 0, 0]}]},
    {"steering": [{"kind": "wind"}, {"kind": "arrive", "target": [1, 2, 3]}]},
    {"brain": BRAIN},
    {"ramps": [{"key": "cruise.speed", "start": 1, "seconds": 0.5}]},
]
CHANGES = [
    {"numB": 1300},
    {"numB": 150},
    {"numTribes": 3},
    {"growth": 2.5},
    {"tribes.0.count": 90},
    {"tribes.1.alignment.weight": 0.5},
    {"cruise.speed": 7.5},
    {"motion.max_force": 25},
    {"motion.mover": "constant"},
    {"cohesion.weight": {"normal": [2, 0.3]}},
    {"roving.enabled": False},
    {"world.size": 55},
    {"world.plane": "xy"},
    {"world.edges": "wrap"},
    {"world.neighbours": 0.1},
    {"obstacles": [{"shape": "box", "size": 5}]},
    {"obstacles.0.shape": "box"},
    {"steering.1.kind": "flee"},
    {"steering": ["circle_wander"]},
    {"brain": BRAIN},
    {"brain": "roam"},
    {"look.theme": "dusk", "look.scale": 1.5},
]


def random_scene(seed):
    """The keys of a valid scene with a timeline. Some are large enough to grow."""
    draw = random.Random(seed)
    while True:
        keys = {"seed": seed} | draw.choice([{}, {"numB": 60}, {"numB": 900}, {"numB": 2100}])
        for setting in draw.sample(SETTINGS, draw.randrange(4)):
            keys |= setting
        keys["timeline"] = [
            {
                "at": draw.choice([0, 0.1, 0.25, 0.4]),
                "over": draw.choice([0, 0, 0.15]),
                "set": change,
            }
            for change in draw.sample(CHANGES, draw.randrange(1, 4))
        ]
        keys["timeline"] += draw.choice(
            [[], [{"at": 0.3, "scatter": True}], [{"at": 0.6, "loop": True}]]
        )
        try:
            Scene(**keys)
        except SceneError:
            continue
        return keys


def flight(sim, ticks=TICKS):
    """All that a frame holds of the Orns, once so many ticks have passed in all."""
    sim.step(ticks - sim.tick)
    return state_of(sim.frame())


def state_of(frame):
    order = np.argsort(frame.id)
    names = "id", "tribe", "state", "position", "velocity", "orientation"
    return [getattr(frame, name)[order].tobytes() for name in names], frame.stage.size


@pytest.mark.parametrize("seed", range(60))
def test_every_copy_of_a_random_scene_flies_bit_for_bit_alike(seed, command, tmp_path):
    (path := tmp_path / "scene.toml").write_text(tomlkit.dumps(random_scene(seed)))
    original = Simulation(path)
    original.step(seed % 30)
    original.save(tmp_path / "saved.npz")
    expected = flight(original)

    assert flight(Simulation.load(tmp_path / "saved.npz")) == expected
    (printed := tmp_path / "printed.toml").write_text(command("check", path).stdout)
    assert flight(Simulation(printed)) == expected
    if seed % 3 == 0:
        as_json = json.loads(command("check", path, "--json").stdout)
        assert flight(Simulation(Scene(**as_json))) == expected


@pytest.mark.parametrize("seed", range(100, 130))
def test_a_viewer_flies_it_too_through_a_keyframe_and_a_change_of_look(seed, tmp_path):
    (path := tmp_path / "scene.toml").write_text(tomlkit.dumps(random_scene(seed)))
    player = player_of(path)
    for tick in range(TICKS):
        if tick == seed % 30:
            player.send("add_keyframe", [0, 9, 30], [0, 0, 0], 40)
            player.send("edit", {"look.fog": 0.3})
        player.send("step")
        player.advance(0)
    assert state_of(player.state.frame) == flight(Simulation(path))


@pytest.mark.parametrize("preset", preset_names())
def test_what_check_prints_of_a_preset_flies_like_it(preset, command, tmp_path):
    flags = ["--numB", 300] * (load_scene(preset).numB > 2000)
    (printed := tmp_path / "printed.toml").write_text(
        command("check", preset, *flags).stdout, "utf-8"
    )
    original = load_scene(preset, **({"numB": 300} if flags else {}))
    assert flight(Simulation(printed), 12) == flight(Simulation(original), 12)


def test_check_prints_the_speeds_that_a_large_flock_flies(command):
    printed = json.loads(command("check", "default", "--numB", 5000, "--json").stdout)
    found = printed["growth"], printed["cruise"]["speed"], printed["motion"]["max_speed"]
    assert found == (2.32, 9.28, 15.08)
    assert printed["world"]["size"] > 0 and [t["count"] for t in printed["tribes"]] == [1000] * 5


def test_a_given_growth_outlasts_an_obstacle_and_a_size():
    scene = Scene(numB=3200, growth=2, obstacles=[{}], world={"size": 90})
    assert (scene.cruise.speed, scene.motion.max_speed, scene.motion.max_force) == (8, 13, 160)
    plain = Scene(numB=3200)
    sized = plain.changed({"growth": 2, "world.size": plain.stage.size})
    assert flight(Simulation(sized)) == flight(Simulation(plain))
    assert plain.changed({"growth": 1}).cruise.speed == 4


def test_a_solo_keeps_a_large_flocks_speed(tmp_path):
    (tmp_path / "large.toml").write_text("numB = 3200")
    player = player_of(tmp_path / "large.toml")
    player.send("set_solo", "alignment")
    player.advance(0)
    assert {tribe.max_speed for tribe in player.state.frame.stage.tribes} == {13}


GROWING = "numB = 400\n[[timeline]]\nat = 0.2\nset = { numB = 3200 }\n"


def test_run_and_sweep_agree_on_a_flock_that_grows_in_flight(command, tmp_path):
    (tmp_path / "grow.toml").write_text(GROWING)
    ran = json.loads(command("run", "grow.toml", "--steps", 60, "--json").stdout)
    once = "--seeds", 1, "--steps", 60, "--average", 1, "--workers", 1
    command("sweep", "grow.toml", "--vary", "look.fog=0.5", *once)
    (row,) = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert ran["count"] == 3200
    for name in ("speed", "polarization", "extent"):
        assert float(row[name]) == pytest.approx(ran[name], rel=1e-8)


def test_the_scene_in_a_recording_flies_that_recording(command, tmp_path):
    (tmp_path / "grow.toml").write_text(GROWING)
    command("run", "grow.toml", "--steps", 30, "--every", 30, "-o", "a.gsd")
    with gsd.hoomd.open(tmp_path / "a.gsd") as frames:
        sim = Simulation(Scene(**json.loads(bytes(frames[0].log["orndroids/scene"]))))
        sim.step(30)
        assert np.array_equal(sim.frame().position, frames[1].particles.position)


@pytest.mark.parametrize(
    ("cue", "key"),
    [
        ('"cohesion.weight" = 2', "cohesion.weight"),
        ("cohesion.weight = 2", "alignment.weight+Cohesion.Weight"),
        ('"tribes.gulls.cruise.speed" = 2', "tribes.0.cruise.speed"),
        ("obstacles = [{ radius = 1 }]", "obstacles.0.radius"),
    ],
)
def test_a_sweep_of_a_key_that_the_timeline_holds_is_refused(cue, key, command, tmp_path):
    text = 'numB = 30\nobstacles = [{}]\ntribes = [{ name = "gulls" }]\n[[timeline]]\nat = 0\n'
    (tmp_path / "held.toml").write_text(f"{text}set = {{ {cue} }}\n")
    done = command("sweep", "held.toml", "--vary", f"{key}=1,5", status=2)
    assert f"{key.split('+')[-1]}: the timeline sets this at 0 s" in done.stderr
    assert not (tmp_path / "results.csv").exists()
    assert (
        "the timeline sets"
        in command("check", "held.toml", "--set", f"{key.split('+')[-1]}=1").stderr
    )


def test_a_key_that_the_timeline_takes_later_is_swept_with_a_warning(command, tmp_path):
    cue = '[[timeline]]\nat = 0.1\nset = { "cohesion.weight" = 2 }\n'
    (tmp_path / "later.toml").write_text(f"numB = 30\n{cue}")
    brief = "--seeds", 1, "--steps", 12, "--workers", 1
    done = command("sweep", "later.toml", "--vary", "cohesion.weight=0,9", *brief)
    assert "takes this key over at 0.1 s" in done.stderr
    rows = list(csv.DictReader((tmp_path / "results.csv").read_text().splitlines()))
    assert rows[0]["speed"] != rows[1]["speed"]


def test_a_sweep_of_a_key_that_every_tribe_overrides_says_so(command, tmp_path):
    (tmp_path / "own.toml").write_text("numB = 9\ntribes = [{ cohesion.weight = 2 }]")
    axes = "--vary", "cohesion.weight=0,9", "--vary", "alignment.weight=0,9"
    said = command("sweep", "own.toml", *axes, "--seeds", 1, "--steps", 9, "--workers", 1).stderr
    assert "every value of cohesion.weight gave the same" in said and "alignment" not in said
