"""The timeline's camera, and adding keyframes to it."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids import Scene, Simulation, load_scene
from orndroids.formats.opening import load_trajectory
from orndroids.formats.recordings.writing import write_trajectory
from orndroids.render import CameraRig
from orndroids.viewer.player.live import LiveSource
from orndroids.viewer.player.player import Player
from orndroids.viewer.player.recorded import RecordedSource
from tests.viewer.player.players import fly, player_of

SQUARE = [[0, 0, 10], [10, 2, 0], [0, 0, -10], [-10, 2, 0]]


def key(at, position, over=0, **camera):
    return {"at": at, "over": over, "camera": {"position": position, **camera}}


def scene_of(*cues):
    return Scene(numB=12, numTribes=2, tick_rate=10, timeline=cues)


def cameras(cues, times):
    frame, found = Simulation(scene_of(*cues)).frame(), []
    for time in times:
        (rig := CameraRig()).update(replace(frame, time=time), 0)
        found.append(rig.camera)
    return found


def ordinary_eye():
    """In a scene with keyframes, the orbit holds 0.93 of the world in 40 degrees, from 9 above."""
    distance = 0.93 * scene_of().stage.size / 2 / np.tan(np.radians(20))
    return distance * np.array([0, np.sin(np.radians(9)), np.cos(np.radians(9))])


def eyes(cues, times):
    return np.array([camera.eye for camera in cameras(cues, times)])


def test_it_passes_through_its_keyframes_with_no_jolt():
    times = np.array([1, 2, 5, 6.0])
    cues = [key(t, p, look_at=[t, 0, 0], fov=10 * t) for t, p in zip(times, SQUARE, strict=True)]
    for camera, time, position in zip(cameras(cues, times), times, SQUARE, strict=True):
        assert [*camera.eye, *camera.target, camera.fov] == [*position, time, 0, 0, 10 * time]
    before, now, after = (eyes(cues, times + step) for step in (-1e-5, 0, 1e-5))
    assert (now - before) / 1e-5 == pytest.approx((after - now) / 1e-5, abs=1e-2)
    assert np.linalg.norm(after - now, axis=1)[1:3].min() > 1e-5  # It does not stop at them.
    assert eyes(cues, [0, 9]).tolist() == [SQUARE[0], SQUARE[-1]]


def test_over_rests_first_and_two_keyframes_at_once_are_a_cut():
    cues = key(0, [0, 0, 4]), key(2, [0, 0, 8], over=2), key(6, [0, 0, 9]), key(6, [0, 0, 1], fov=9)
    depth = eyes(cues, np.arange(0, 7, 0.05))[:, 2]
    assert (depth[:41] == 4).all() and (np.diff(depth[40:120]) > 0).all() and depth[119] < 9
    assert depth[80] == pytest.approx(8) and (depth[120:] == 1).all()


def test_a_cut_comes_with_the_tick_that_brings_its_switches():
    frame = Simulation(scene_of(key(0, [0, 0, 4]), key(1, [0, 0, 8]), key(1, [0, 0, 1]))).frame()
    (rig := CameraRig()).update(replace(frame, time=1), 0, lag=0.05)
    assert rig.camera.eye.tolist() == [0, 0, 1]


def test_a_first_keyframe_with_over_leaves_from_the_ordinary_camera():
    ordinary = ordinary_eye()
    found = eyes([key(1, [9, 9, 9], over=2)], [0, 1, 2, 3])
    assert found == pytest.approx(np.array([ordinary, ordinary, (ordinary + 9) / 2, [9, 9, 9]]))


@pytest.mark.parametrize("closing", [[], [key(4, SQUARE[0])]], ids=["open", "closed"])
def test_a_loop_flies_round_without_a_seam(closing):
    cues = [*map(key, range(4), SQUARE), *closing, {"at": 4, "loop": True}]
    times = np.array([0, 0.3, 0.9, 1.7])
    assert eyes(cues, times + 6) == pytest.approx(eyes(cues, times) * (-1, 1, -1))
    assert eyes(cues, times + 3) == pytest.approx(eyes(cues, times + 1) * (-1, 1, -1))


def test_it_follows_a_tribe():
    cues = [key(0, [0, 3, 4], look_at="tribe 2", follow=True), key(1, [0, 3, 4], look_at="flock")]
    frame, (near, far) = Simulation(scene_of()).frame(), cameras(cues, [0, 1])
    assert near.target == pytest.approx(frame.position[frame.tribe == 1].mean(axis=0), abs=1e-5)
    assert near.eye - near.target == pytest.approx([0, 3, 4]) and far.eye.tolist() == [0, 3, 4]
    assert far.target == pytest.approx(frame.position.mean(axis=0), abs=1e-5)


@pytest.mark.parametrize(
    "cues",
    [
        [*map(key, range(4), SQUARE)],
        [{"at": 0, "over": 3, "set": {"look.azimuth": 90, "look.elevation": 70}}],
    ],
    ids=["keyframes", "look"],
)
def test_it_is_the_same_at_any_frame_rate_after_a_rewind_and_in_a_recording(cues, tmp_path):
    def eye_after(player, steps, until=1.25):
        rig, start = CameraRig(), player.state.frame.time
        for time in np.linspace(start, until, steps + 1):
            player.run_to(time)
            rig.update(player.state.frame, (until - start) / steps, player.state.lag)
        return rig.camera.eye

    def live():
        return Player(LiveSource(Simulation(scene_of(*cues))))

    sim = Simulation(scene_of(*cues))
    with write_trajectory(tmp_path / "a.gsd") as write:
        for _ in range(3):
            write(sim.frame())
            sim.step(10)
    rewound = fly(live(), 2)
    rewound.send("seek", 0.5)
    rewound.advance(0)
    rewound.send("toggle_pause")
    rewound.advance(0)
    recorded = Player(RecordedSource(load_trajectory(tmp_path / "a.gsd")))
    wanted = eye_after(live(), 2)
    for player in (live(), rewound, recorded):
        assert eye_after(player, 37) == pytest.approx(wanted)
    early, late = (eye_after(live(), 1, until) for until in (1.21, 1.29))  # within one tick
    assert np.linalg.norm(late - early) > 0.5
    assert np.linalg.norm(eye_after(live(), 1, 0.01) - eye_after(live(), 1, 0)) < 0.05


def test_a_drag_takes_the_camera_from_where_it_is_and_the_key_gives_it_back():
    frame, rig = Simulation(scene_of(key(0, [0, 0, 10]), key(1, [0, 0, 20]))).frame(), CameraRig()
    rig.update(frame, 0)
    rig.controller.orbit(-np.pi / 7, 0)
    rig.update(later := replace(frame, time=1), 1)
    assert rig.camera.eye == pytest.approx([10, 0, 0])
    rig.choose("timeline")
    rig.update(later, 9)
    assert rig.camera.eye.tolist() == [0, 0, 20]
    (orbit := CameraRig(mode="orbit")).update(frame, 0)
    assert orbit.camera.eye == pytest.approx(ordinary_eye())


@pytest.mark.parametrize(
    "text",
    [
        "# Mine.\nnumB = 10\n",
        "numB = 10\n[[timeline]] # fade\nat = 0\nover = 9\nset.look.fog = 1\n[cruise]\nspeed = 3",
        "numB = 10\ntimeline = [\n  { at = 0, over = 9, set.look.fog = 1 }, # fade\n]\n",
        "numB = 10\nTimeline = [{ at = 0, set = { numB = 20 } }]\n",
        "numB = 10\ntimeline = []\n",
    ],
    ids=["none", "headers", "list", "line", "empty"],
)
def test_saving_adds_the_keyframes_and_nothing_that_the_timeline_did(text, tmp_path):
    (path := tmp_path / "a.toml").write_text(text)
    before, player = load_scene(path), player_of(path)
    for seconds, x in ((0.5, 1), (0.5, 2), (0, 3)):
        fly(player, seconds).send("add_keyframe", [x, 2.00001, 30], [0, 0, 0], 50)
        player.advance(0)
    player.send("save")
    player.advance(0)
    saved = load_scene(path)
    added = [(cue.at, cue.camera.position) for cue in saved.timeline if cue.camera]
    assert added == [(0.5, (1, 2, 30)), (1, (3, 2, 30))]
    assert saved.changed({"timeline": saved.timeline[:-2]}) == before
    letters = iter(path.read_text())
    assert all(letter in letters for letter in text)


def test_solo_sets_aside_the_cues_for_what_it_replaces():
    cue = {"at": 0, "set": {"steering.0.weight": 2, "look.fog": 1}}
    player = player_of(steering=["wind"], timeline=[cue])
    player.send("set_solo", "cohesion")
    assert fly(player, 0.1).state.solo == "cohesion" and player.state.frame.stage.look.fog == 1
