"""Views and the camera's framing."""

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.render import Camera, OrbitController
from tests.render.frames import frame_of, stage_of

VIEWPORT = (0, 0, 1280, 720)


def framing(frame, orbit=None, viewport=VIEWPORT):
    """The share of the Orns in the picture, and how much of its shorter side they span."""
    if orbit is None:
        orbit = OrbitController()
        orbit.follow(frame, 0)
    x, y, depth = orbit.camera.view(viewport).project(frame.position).T
    inside = (depth > 0) & (x >= 0) & (x <= viewport[2]) & (y >= 0) & (y <= viewport[3])
    return inside.mean(), max(np.ptp(x), np.ptp(y)) / min(viewport[2:])


def test_a_projection_matches_hand_worked_values():
    view = Camera(np.array([0, 0, 10]), np.zeros(3), fov=90).view((100, 0, 400, 200))
    assert view.project([[0, 0, 0], [5, 10, 0]]) == pytest.approx(
        np.array([[300, 100, 10], [350, 200, 10]])
    )
    assert view.project([0, 0, 11])[2] < 0
    eye, direction = view.ray((400, 100))
    assert eye == pytest.approx([0, 0, 10])
    assert direction == pytest.approx(np.array([1, 0, -1]) / np.sqrt(2))


@pytest.mark.parametrize("eye", [(0, 5, 0), (0, -5, 0), (0, 0, 0)])
def test_looking_straight_down_or_at_the_eye_itself_is_still_a_view(eye):
    assert np.isfinite(Camera(np.array(eye), np.zeros(3)).view((0, 0, 0, 0)).matrix).all()


@pytest.mark.parametrize(
    ("preset", "count"),
    [("default", 25), ("default", 400), ("default", 3000), ("flat", 200), ("crowd", 500)],
)
def test_real_flocks_stay_in_the_picture_and_fill_it(preset, count):
    sim, shares = Simulation(load_scene(preset, numB=count)), []
    for _ in range(20):
        sim.step(45)
        shares.append(framing(sim.frame()))
    inside, filled = np.mean(shares, axis=0)
    assert inside > 0.97
    assert filled > 0.5


@pytest.mark.parametrize("viewport", [VIEWPORT, (0, 0, 300, 900)])
@pytest.mark.parametrize("plane", ["none", "xz", "xy"])
def test_a_wrapping_world_is_framed_to_its_corners(plane, viewport):
    axes = [plane == "none" or axis in plane for axis in "xyz"]
    position = np.random.default_rng(0).choice([-5, 5], (200, 3)) * axes
    frame = frame_of(position, stage=stage_of(size=10, edges="wrap", plane=plane))
    inside, filled = framing(frame, viewport=viewport)
    assert inside == 1
    assert filled > 0.8


@pytest.mark.parametrize("size", [1e-3, 1e4])
def test_in_an_open_world_the_camera_keeps_up(size):
    cloud = np.random.default_rng(0).normal(size=(300, 3)) * size / 6
    stage, orbit = stage_of(size=size, edges="open", length=size / 50), OrbitController()
    for time in np.arange(300) / 30:
        frame = frame_of(cloud + np.array([2 * size * time, 0, 0]), stage=stage)
        orbit.follow(frame, 1 / 30)
        inside, filled = framing(frame, orbit)
        assert inside > 0.97
        assert filled > 0.5


def test_the_world_follows_a_drag():
    orbit = OrbitController()
    orbit.follow(frame_of([], stage=stage_of()), 0)
    where = lambda point: orbit.camera.view(VIEWPORT).project(point)  # noqa: E731
    start = where([0, 0, 5])

    orbit.orbit(0.1, 0.1)
    assert where([0, 0, 5])[0] > start[0]
    assert where([0, 0, 5])[1] < start[1]
    orbit.pan(0.25, 0.1)
    assert where([0, 0, 0])[:2] == pytest.approx((640 + 180, 360 - 72))
    depth = where([0, 0, 0])[2]
    orbit.zoom(3)
    assert where([0, 0, 0])[2] < depth
    orbit.orbit(0, 1e6)
    orbit.zoom(-1e9)
    assert np.isfinite(where([0, 0, 5])).all()
    orbit.reset()
    assert where([0, 0, 5]) == pytest.approx(start)
