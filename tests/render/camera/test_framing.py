"""Level worlds fill a picture of any shape."""

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.render import OrbitController
from tests.render.frames import frame_of, stage_of

SIZES = [(1280, 720), (2560, 1080), (800, 600), (700, 700), (720, 1280)]


def on_picture(frame, points, size):
    """Where points are, from 0 to 1."""
    orbit = OrbitController(size)
    orbit.follow(frame, 0)
    return orbit.camera.view((0, 0, *size)).project(points)[:, :2] / size


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("edges", ["soft", "wrap"])
def test_a_level_world_is_whole_and_fills_the_picture(size, edges):
    angles = np.radians(np.arange(360))
    rim = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    rim = 5 * rim / (np.abs(rim).max(axis=1, keepdims=True) if edges == "wrap" else 1)
    at = on_picture(frame_of([], stage=stage_of(size=10, edges=edges, plane="xz")), rim, size)
    assert at.min() > -0.002 and at.max() < 1.002
    wide, high = np.ptp(at, axis=0)
    assert max(wide, high) > 0.93
    assert min(wide, high) > (0.5 if size[0] < size[1] else 0.8)


def test_a_drag_outlasts_a_change_of_shape():
    orbit, frame = OrbitController((1600, 900)), frame_of([], stage=stage_of(plane="xz"))
    orbit.follow(frame, 0)
    orbit.orbit(0, 0.1)
    dragged, orbit.size = orbit.settings(), (500, 900)
    orbit.follow(frame, 0)
    assert orbit.settings() == dragged != {}


@pytest.mark.parametrize(
    "preset", ["ants", "ecosystem", "foragers", "herbivores", "roam", "sentries", "sheepdog"]
)
def test_the_animals_of_a_preset_are_in_the_picture_and_large_enough_to_make_out(preset):
    sim = Simulation(load_scene(preset))
    sim.step(120)
    frame = sim.frame()
    at = on_picture(frame, frame.position, SIZES[0])
    assert ((at > 0) & (at < 1)).all(axis=1).mean() > 0.98
    length = min(tribe.length for tribe in frame.stage.tribes) * frame.stage.look.scale
    ends = on_picture(frame, [(0, 0, 0), (length, 0, 0)], SIZES[0])
    assert np.ptp(ends[:, 0]) * 1280 > 28
