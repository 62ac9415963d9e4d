"""What a timeline does to a simulation, and what it refuses."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from orndroids import Scene, SceneError, Simulation, load_scene
from orndroids.base.timeline import Change, Timeline, Track
from orndroids.formats.opening import load_trajectory
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.render.themes import THEMES
from orndroids.scene import save_scene
from orndroids.scene.keys import found_at
from orndroids.scene.tribes import TRAIT_NUMBERS
from orndroids.simulation.model import compile_scene, model_at

BRAIN = {
    "start": "a",
    "from_any": [{"on": "go", "to": "b"}],
    "states": {
        "a": {"steering": ["flock"]},
        "b": {"steering": ["flock"], "motion": {"max_speed": 2}},
    },
}
SHOW = [
    {"at": 0, "caption": "{count(speed > -1)} Orns", "camera": {"position": [0, 0, 30]}},
    {"at": 0.2, "over": 1, "set": {"numB": 30, "alignment.weight": 0, "look.azimuth": 90}},
    {"at": 0.5, "over": 1, "set": {"world.size": 20, "obstacles.0.centre": [0, 5, 0]}},
    {"at": 0.7, "scatter": True, "set": {"brain": "two", "look.theme": "dusk", "numTribes": 3}},
    {"at": 1, "over": 0.5, "send": "go", "set": {"tribes.1.colour": "#ff0000"}},
    {"at": 2, "loop": True},
]


def directed(*cues, **keys):
    return Simulation(Scene(**{"numB": 12, "numTribes": 2, "tick_rate": 20} | keys, timeline=cues))


def show():
    return directed(*SHOW, brains={"two": BRAIN}, obstacles=[{"centre": [0, -5, 0]}])


def at(sim, time):
    sim.step(round(time * sim.scene.tick_rate) - sim.tick)
    return sim


def weights(sim, *times):
    return [float(at(sim, time).trait("alignment", "weight")[0]) for time in times]


@pytest.mark.parametrize(
    "ease, quarter", [("smooth", 0.15625), ("linear", 0.25), ("in", 0.0625), ("out", 0.4375)]
)
@pytest.mark.parametrize("tick_rate", [4, 60])
def test_a_number_eases_from_its_value_in_the_scene(ease, quarter, tick_rate):
    cue = {"at": 0.5, "over": 1, "ease": ease, "set": {"Alignment": {"WEIGHT": 6}}}
    sim = directed(cue, alignment={"weight": 2}, tick_rate=tick_rate)
    assert weights(sim, 0, 0.5, 0.75, 1.5, 2) == pytest.approx([2, 2, 2 + 4 * quarter, 6, 6])
    assert sim.scene.alignment.weight == 2


def test_a_later_cue_takes_over_an_ease_and_a_loop_starts_again():
    sim = directed(
        {"at": 4, "loop": True},
        {"at": 1, "over": 1, "ease": "linear", "set": {"alignment.weight": 8}},
        {"at": 0, "over": 4, "ease": "linear", "set": {"alignment.weight": 4}},
        alignment={"weight": 0},
    )
    assert weights(sim, 1, 1.5, 2, 3.95, 4, 5.5) == pytest.approx([1, 4.75, 8, 8, 0, 4.75])


@pytest.mark.parametrize("searched", [False, True])
def test_a_change_at_once_flies_as_the_same_edit_does(searched):
    changes = {"cohesion.neighbourhood": "radius", "cursor.lure": 1}
    for key in TRAIT_NUMBERS:
        if key.endswith(("radius", "field_of_view")) == searched and key != "motion.max_speed":
            changes[key] = 0.8 * found_at(Scene(), key)[1]
    sim, edited = directed({"at": 0.3, "set": changes}), at(directed(), 0.3)
    edited.apply(edited.scene.changed(changes))
    assert np.array_equal(at(sim, 1).frame().position, at(edited, 1).frame().position)
    assert not np.array_equal(sim.frame().position, at(directed(), 1).frame().position)


def test_tribes_and_states_keep_their_own_keys_and_a_tribe_is_set_by_name():
    sim = directed(
        {"at": 0, "set": {"motion.max_speed": 10}},
        {"at": 1, "over": 1, "set": {"tribes.late.motion.max_speed": 20}},
        {"at": 2, "send": "go"},
        tribes=[{"motion": {"max_speed": 3}}, {"name": "late"}, {}],
        numTribes=3,
        brain=BRAIN,
    )
    speeds = [at(sim, time).trait("motion", "max_speed")[:3].tolist() for time in (0, 1.5, 2, 2.05)]
    assert speeds == [[3, 10, 10], [3, 15, 10], [3, 20, 10], [2, 2, 2]]


def test_each_orn_eases_from_its_own_draw_to_its_own_draw():
    first, last = {"uniform": [2, 4]}, {"normal": [9, 1]}
    ends = [directed(motion={"max_speed": v}).trait("motion", "max_speed") for v in (first, last)]
    sim = directed(
        {"at": 0, "over": 1, "set": {"motion.max_speed": last}}, motion={"max_speed": first}
    )
    assert at(sim, 0.5).trait("motion", "max_speed") == pytest.approx(np.mean(ends, axis=0))
    assert at(sim, 1).trait("motion", "max_speed") == pytest.approx(ends[1])


def test_a_ramp_changes_every_tribe_and_the_last_in_force_wins():
    ramps = [
        {"key": "alignment.weight", "start": start, "seconds": s} for start, s in ((0, 4), (8, 1))
    ]
    sim = directed(ramps=ramps, tribes=[{"alignment": {"weight": 4}}])
    assert weights(sim, 0, 0.5, 1, 3, 4) == [8, 6, 1, 3, 4]


def test_vectors_colours_counts_and_choices():
    sim = at(show(), 0.7)
    frame = sim.frame()
    assert len(frame.id) == 21 and frame.stage.look.azimuth == pytest.approx(45)
    assert frame.stage.look.theme == "dusk" and set(frame.tribe) == {0, 1, 2}
    assert at(sim, 1).frame().stage.obstacles[0].centre == pytest.approx((0, 0, 0))
    own = bytes.fromhex(THEMES["dusk"].tribes[1][1:])
    halfway = bytes.fromhex(at(sim, 1.25).frame().stage.tribes[1].colour[1:])
    assert list(halfway) == pytest.approx(np.add(list(own), (255, 0, 0)) / 2, abs=0.51)
    frame = at(sim, 2).frame()
    assert (len(frame.id), frame.stage.look.theme, frame.captions) == (12, "default", ("12 Orns",))


def test_events_and_scatters_come_once_a_lap_at_any_tick_rate():
    for tick_rate in (7, 60):
        cues = {"at": 0, "send": "a"}, {"at": 0.3, "scatter": True}, {"at": 1, "loop": True}
        sim, sent = directed(*cues, tick_rate=tick_rate), []
        for _ in range(3 * tick_rate):
            sent += [sim.tick] * len(sim.snapshot().state.events)
            sim.step()
        assert sent == [0, tick_rate, 2 * tick_rate] and sim.snapshot().state.scatters == 3


def test_a_caption_lasts_for_over_or_until_the_next():
    cues = [(0.1, 0, "one"), (0.3, 0.2, "two"), (0.7, 0, "three"), (0.9, 0, "")]
    sim = directed(*({"at": a, "over": o, "caption": text} for a, o, text in cues))
    shown = ["".join(at(sim, time / 10).frame().captions) for time in range(10)]
    assert shown == ["", "one", "one", "two", "two", "", "", "three", "three", ""]


@pytest.mark.parametrize("time", [0.7, 1.95])
def test_a_snapshot_goes_on_as_the_flight_did(time, tmp_path):
    sim = at(show(), time)
    snapshot, copy = sim.snapshot(), pickle.loads(pickle.dumps(sim))
    sim.save(tmp_path / "a.npz")
    wanted = at(sim, 3.2).frame()
    sim.restore(snapshot)
    for resumed in (sim, copy, Simulation.load(tmp_path / "a.npz")):
        frame = at(resumed, 3.2).frame()
        assert np.array_equal(frame.position, wanted.position) and frame.stage == wanted.stage
        assert np.array_equal(frame.state, wanted.state)


def test_easing_traits_and_the_picture_rebuilds_nothing_else():
    changes = {"cohesion.weight": 0, "tribes.1.length": 3, "look.pan": [1, 0, 0], "look.fog": 1}
    sim = directed({"at": 0, "over": 1, "set": changes})
    first = compile_scene(sim.scene)
    later = model_at(first, 0.5)
    assert later.world is first.world and later.runners is first.runners
    assert first.stage.tribes[1].length == pytest.approx(1.2)
    assert later.stage.tribes[1].length == pytest.approx(2.1)
    finished = model_at(later, 2)
    assert model_at(finished, 3) is finished
    assert at(sim, 0.5).frame().stage.tribes[1].length == pytest.approx(2.1)
    assert sim.trait("body", "length")[:2] == pytest.approx([1.2, 2.1])


@pytest.mark.parametrize("suffix", ["gsd", "csv", "xyz"])
def test_a_recording_is_directed_between_its_frames_too(suffix, tmp_path):
    sim, path = show(), tmp_path / f"a.{suffix}"
    flown = [at(sim, tick / 20).frame() for tick in range(41)]
    with write_trajectory(path) as write:
        for frame in flown[::5]:
            write(frame)
    recording = load_trajectory(path)
    for frame in flown:
        stage = recording.at(frame.time).stage
        assert stage.look == frame.stage.look and stage.timeline == frame.stage.timeline
        assert [t.colour for t in stage.tribes] == [t.colour for t in frame.stage.tribes]
    for stored, frame in zip(recording, flown[::5], strict=True):
        assert np.array_equal(stored.state, frame.state) and len(stored.id) == len(frame.id)
        assert suffix != "gsd" or (stored.stage, stored.captions) == (frame.stage, frame.captions)


@pytest.mark.parametrize(
    "key, value", [("look.theme", "neon"), ("look.x", 1), ("tribes.9.shape", 0)]
)
def test_a_recordings_damaged_timeline_is_refused(key, value, tmp_path):
    frame, track = directed().frame(), Track(key, None, (Change(1, 0, value),))
    frame = replace(frame, stage=replace(frame.stage, timeline=Timeline((track,))))
    with (
        pytest.raises(ValueError, match="cannot set"),
        write_trajectory(tmp_path / "a.gsd") as write,
    ):
        write(frame)


@pytest.mark.parametrize(
    "entry, message",
    [
        ('set = { "cohesion.wieght" = 1 }', r'line 6: timeline.1.set.cohesion.wieght: .*"weight"'),
        ("set = { look.fog = 2 }", "line 6: .*look.fog: must be less than or equal to 1"),
        ('set = { "look.theme" = "dsuk" }', 'line 6: .*Did you mean "dusk"'),
        ('set = { "look.colour_by" = "mood" }', 'there is no colouring "mood"'),
        ('set = { "tribes.7.colour" = "red" }', "line 6: .*must number one of"),
        ('set = { brain = "none" }', "line 6: timeline.1.set.brain"),
        ("set = { tick_rate = 30 }", "cannot change during a flight"),
        ("set = { numB = 3 }", "5 tribes need 5 Orns"),
        ("set = { numB = 900, numTribes = 800 }", "numTribes: must be less"),
        ("set = { numTribes = 200 }", "at 1 s, numTribes"),
        ('set = { look.fog = 1, "look.fog" = 0 }', "given twice"),
        ('caption = "{mood}"', 'line 6: timeline.1.caption: there is no sensor "mood"'),
        ('camera = { position = [0, 0, 9], look_at = "hawks" }', 'there is no tribe "hawks"'),
        ("camera = { position = [0, 0, 9], look_at = [1, 2] }", "look_at: must be a point"),
        ("camera = { position = [0, 0, 0] }", "at the point that it looks at"),
        ("loop = true", "timeline.0.over: this ends after the timeline starts again"),
    ],
)
def test_a_wrong_entry_is_refused_when_the_scene_is_read(entry, message, tmp_path):
    first = "[[timeline]]\nat = 0\nover = 9\nset.numB = 400\n"
    (tmp_path / "a.toml").write_text(f"{first}[[timeline]]\n{entry}\nat = 1\n")
    with pytest.raises(SceneError, match=message):
        load_scene(tmp_path / "a.toml", numB=10)


def test_a_model_is_found_beside_the_scene_and_saved_as_it_was_written(tmp_path):
    path, text = (
        tmp_path / "a.toml",
        'numB = 5\ntimeline = [{ at = 0.1, set.look.model = "a.obj" }]\n',
    )
    path.write_text(text)
    with pytest.raises(SceneError, match=r"line 2: timeline.0.set: .*a\.obj"):
        load_scene(path)
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 1\nv 0 1 0\nf 1 2 3\n")
    scene = load_scene(path).changed({"numB": 6})
    assert at(Simulation(scene), 0.1).frame().stage.look.model == str(tmp_path / "a.obj")
    save_scene(scene, path)
    assert path.read_text() == text.replace("5", "6")
