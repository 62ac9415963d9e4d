"""The spectator of `look.from_ground`."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids.base.frame import Volume
from orndroids.render import OrbitController
from orndroids.render.camera.ground import GroundController
from tests.render.frames import frame_of, stage_of

VIEWPORT = 0, 0, 1280, 720
BALL = np.random.default_rng(0).uniform(-1, 1, (200, 3))


def wheeling(time, size=400.0, **look):
    """A flock a third of the world long that circles at 10 m/s, and swells and shrinks."""
    reach = 0.7 * (60 + 0.3 * size)
    centre = reach * np.array([np.sin(10 * time / reach), 0, np.cos(10 * time / reach)])
    shape = size / 6 * np.array([1, 0.3 + 0.15 * np.sin(time / 3), 0.5])
    stage = stage_of(size=size, edges="open", length=0.2, look={"from_ground": True} | look)
    return frame_of(centre + BALL * shape, stage=stage, time=time)


def watching(*frames, seconds=0.0):
    spectator = GroundController()
    for frame in frames:
        spectator.follow(frame, seconds)
    return spectator


def seen(spectator, points):
    return spectator.camera.view(VIEWPORT).project(points)[..., :2]


@pytest.mark.parametrize("size", [74, 160, 750])
def test_it_stands_still_and_level_and_keeps_the_flock_and_the_horizon_in_view(size):
    spectator, eyes = GroundController(), set()
    for time in np.arange(0, 110, 0.5):
        frame = wheeling(time, size)
        spectator.follow(frame, 0.5)
        eye = spectator.camera.eye
        eyes.add(tuple(eye))
        birds = seen(spectator, frame.position)
        assert ((birds > 0) & (birds < VIEWPORT[2:])).all(axis=1).mean() > 0.95
        assert np.ptp(birds[:, 0]) > 200
        ahead = (spectator.camera.target - eye) * (1, 0, 1)
        left, right = seen(spectator, eye + ahead + np.cross([(0, 1, 0), (0, -1, 0)], ahead))
        assert left[1] == pytest.approx(right[1])
        assert 20 < left[1] < 240
    ((_, height, _),) = eyes
    assert height == pytest.approx(-12 - 0.12 * size + 2.6)


def test_it_is_the_same_at_any_frame_rate():
    ends = [
        watching(*map(wheeling, np.arange(5 * rate + 1) / rate), seconds=1 / rate)
        for rate in (4, 60)
    ]
    birds = wheeling(5).position
    assert seen(ends[0], birds) == pytest.approx(seen(ends[1], birds), abs=0.5)


def test_it_starts_gently_and_does_not_overshoot_when_the_flock_jumps():
    spectator, moved, xs = watching(wheeling(0)), wheeling(4), []
    for _ in range(200):
        xs.append(seen(spectator, moved.position)[:, 0].mean())
        spectator.follow(moved, 1 / 25)
    steps = -np.diff(xs)
    assert steps[0] < 0.2 * steps.max()
    assert xs[-1] == pytest.approx(seen(watching(moved), moved.position)[:, 0].mean(), abs=1)
    assert min(xs) > xs[-1] - 15


def test_the_wheel_is_a_lens_and_a_pan_follows_the_cursor():
    frame = wheeling(30)
    spectator = watching(frame)
    eye, before = spectator.camera.eye, seen(spectator, frame.position)
    spectator.zoom(6)
    after = seen(spectator, frame.position)
    assert after.std(axis=0) == pytest.approx(before.std(axis=0) * 1.12**6, rel=0.02)
    assert after.mean(axis=0) == pytest.approx(before.mean(axis=0), abs=25)
    spectator.pan(0.2, 0.1)
    moved = (seen(spectator, frame.position) - after).mean(axis=0)
    assert moved == pytest.approx((144, -72), rel=0.1)
    assert np.array_equal(spectator.camera.eye, eye)


@pytest.mark.parametrize("theme", ["default", "marsh"])
def test_a_drag_walks_and_rises_at_once_never_sinks_and_can_be_saved(theme):
    frame = wheeling(30, theme=theme)
    spectator = watching(frame)
    start = spectator.camera.eye
    spectator.orbit(0.8, -0.5)
    assert spectator.camera.eye[0] < -50
    assert spectator.camera.eye[1] == start[1]
    spectator.orbit(0, 0.3)
    assert spectator.camera.eye[1] > start[1] + 50
    assert seen(spectator, frame.position)[:, 0].mean() == pytest.approx(640, abs=40)
    look = frame.stage.look.changed(spectator.settings())
    reopened = watching(replace(frame, stage=replace(frame.stage, look=look)))
    assert seen(reopened, frame.position) == pytest.approx(seen(spectator, frame.position), abs=1)
    spectator.reset()
    assert np.array_equal(spectator.camera.eye, start)


def test_it_stands_on_a_ground_obstacle_in_a_small_world():
    ground = Volume("ground", (0, -7, 0), (1, 1, 1))
    frame = frame_of(5 * BALL, stage=stage_of(look={"from_ground": True}, obstacles=(ground,)))
    assert -7 < watching(frame).camera.eye[1] < -5


def test_it_walks_after_a_flock_that_leaves_and_outlasts_one_that_dies():
    frame = wheeling(0)
    gone = replace(frame, position=frame.position + np.float32([9000, 0, 0]))
    camera = watching(frame, *[gone] * 5, frame_of([], stage=frame.stage), seconds=9).camera
    assert 100 < np.linalg.norm(camera.eye - gone.position.mean(axis=0)) < 1200
    assert np.isfinite(watching(frame_of([], stage=frame.stage)).camera.view(VIEWPORT).matrix).all()


def test_without_the_setting_it_orbits():
    frame, orbit = wheeling(3, from_ground=False), OrbitController()
    orbit.follow(frame, 0)
    assert np.array_equal(watching(wheeling(3), frame).camera.eye, orbit.camera.eye)
