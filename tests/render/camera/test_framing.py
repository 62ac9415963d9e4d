"""The flock, or a level world, fills a picture of any shape."""

from dataclasses import replace

import numpy as np
import pytest

from orndroids import Simulation, load_scene
from orndroids.render import Camera, CameraRig, OrbitController
from orndroids.render.camera.ground import GroundController
from orndroids.render.rows import drawn_lengths
from orndroids.scene.reading import preset_names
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
    length = drawn_lengths(frame).min()
    ends = on_picture(frame, [(0, 0, 0), (length, 0, 0)], SIZES[0])
    assert np.ptp(ends[:, 0]) * 1280 > 28


def flight(sim, seconds, click_at=None):
    """Five frames a second."""
    for index in range(5 * seconds):
        if index / 5 == click_at:
            sim.scatter()
        yield sim.frame()
        sim.step(round(sim.scene.tick_rate / 5))


def seen(camera, frame, size):
    """The places in the picture, from 0 to 1, and the depths, of the Orns that are in it."""
    x, y, depth = camera.view((0, 0, *size)).project(frame.position).T
    places = np.column_stack([x, y]) / size
    inside = (depth > 0) & ((places >= 0) & (places <= 1)).all(axis=1)
    return places[inside], depth[inside]


def whole_world(frame, elevation=9, zoom=1):
    """The shot of 1.1, worked by hand: a 40 degree lens holds 0.93 of the world."""
    distance = 0.93 * frame.stage.size / 2 / np.tan(np.radians(20)) / zoom
    angle = np.radians(elevation)
    return Camera(distance * np.array([0, np.sin(angle), np.cos(angle)]), np.zeros(3))


@pytest.mark.parametrize(("count", "seed"), [(25, 0), (25, 1), (400, 2), (400, 3), (5000, 4)])
def test_the_default_flock_is_large_whole_and_against_the_sky_with_a_calm_camera(count, seed):
    frames = list(flight(Simulation(load_scene("default", numB=count, seed=seed)), 20, click_at=14))
    for size in SIZES[0], SIZES[3], SIZES[4]:
        orbit, cameras, areas = OrbitController(size), [], []
        for frame in frames:
            orbit.follow(frame, 0.2)
            cameras.append(camera := orbit.camera)
            _, depths = seen(camera, frame, size)
            assert len(depths) >= 0.95 * count
            assert 0 < camera.target[1] - camera.eye[1] < camera.height_at_target / 2
            _, before = seen(whole_world(frame), frame, size)
            areas.append(np.sum((frame.stage.look.scale / depths) ** 2) / np.sum(before**-2))
        # There is less to gain where the flock was already large in the picture.
        in_wide = 1.5 if count <= 400 else 1.4
        assert np.mean(areas) > (in_wide if size[0] > size[1] else 1.25)
        heights = np.array([camera.height_at_target for camera in cameras])
        pans = np.linalg.norm(np.diff([camera.target for camera in cameras], axis=0), axis=1)
        assert (pans / heights[1:]).max() < 0.2 / 5  # pictures in a second
        assert np.median(abs(np.diff(np.log(heights)))) < 0.08 / 5


# These two are seen from inside the flock.
@pytest.mark.parametrize("preset", sorted(set(preset_names()) - {"aquarium", "film"}))
def test_no_preset_crops_its_flock_or_leaves_half_the_picture_empty(preset):
    sim, size = Simulation(load_scene(preset)), SIZES[0]
    rig, spans = CameraRig(GroundController(size)), []
    for frame in flight(sim, 12 if sim.scene.numB < 2000 else 7):
        rig.update(frame, 0.2)
        places, _ = seen(rig.camera, frame, size)
        assert len(places) >= 0.95 * len(frame.id)
        things = [*frame.food, *frame.position[:500]]
        for each in (*frame.stage.obstacles, *frame.stage.places):
            if each.shape != "ground":
                things += [np.add(each.centre, np.multiply(each.half_size, s)) for s in (-1, 1)]
        places, _ = seen(rig.camera, replace(frame, position=np.array(things)), size)
        spans.append([places.min(axis=0), places.max(axis=0)])
    low, high = np.median(spans, axis=0)
    assert (high - low).max() > 0.55
    assert (low < 0.55).all() and (high > 0.5).all()


@pytest.mark.parametrize("look", [{"zoom": 1.5}, {"zoom": 0.8, "elevation": -40}])
def test_a_scene_that_zooms_holds_its_shot(look):
    orbit = OrbitController(SIZES[0])
    for frame in flight(Simulation(load_scene("classic", look=look)), 2):
        orbit.follow(frame, 0.2)
        assert orbit.camera.eye == pytest.approx(whole_world(frame, **look).eye)


def test_a_fixed_camera_holds_the_whole_world():
    orbit = OrbitController(SIZES[0])
    for frame in flight(Simulation(load_scene("classic", look={"fixed_camera": True})), 2):
        orbit.follow(frame, 0.2)
        assert orbit.camera.eye == pytest.approx(whole_world(frame).eye)


def test_a_flock_at_rest_is_whole_and_the_camera_rests_with_the_clock():
    line = np.linspace((-17, 0, 0), (17, 3, 0), 300)
    orbit, frame = OrbitController(SIZES[3]), frame_of(line, (0, 0, 0), stage_of())
    orbit.follow(frame, 0)
    eye = orbit.camera.eye
    assert len(seen(orbit.camera, frame, SIZES[3])[1]) == 300
    orbit.follow(replace(frame, position=frame.position / 2), 5)
    assert (orbit.camera.eye == eye).all()


@pytest.mark.parametrize("mode", ["orbit", "follow", "chase"])
@pytest.mark.parametrize(
    ("preset", "ground"), [("obstacles", -9), ("flat", -0.94), ("classic", None)]
)
def test_no_drag_takes_the_eye_under_the_ground(preset, ground, mode):
    frame, rig = Simulation(preset).frame(), CameraRig(mode=mode)
    ground = ground or -0.85 * frame.stage.size / 2
    rig.update(frame, 0)
    rig.controller.orbit(0, -5)
    rig.controller.zoom(-20)
    rig.controller.pan(0, -0.2)
    rig.update(frame, 0)
    assert ground < rig.camera.eye[1] < ground + 1
